"""Predictions that users made elsewhere, taken in as a method of one dataset."""
