"""Outline one photo, outside a run, and keep it."""
