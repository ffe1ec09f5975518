"""Fit a method's parameters to a dataset's references."""
