"""Overlap and boundary metrics, and the one table that describes them."""
