"""Summaries of per-case scores, and sound comparisons between methods. A missing value is NaN throughout.

`scipy.stats` takes a second to import, so it is reached as an attribute of `scipy`, which loads it on first use.
"""
