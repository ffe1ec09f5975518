"""Datasets, their members, cases and references."""
