"""Summaries of per-case scores, and sound comparisons between methods. A missing value is NaN throughout."""
