"""Carry out a plan from `segmentation.io`: photos, masks, tables and predictions take one road."""
