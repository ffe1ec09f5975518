"""Configurations, predictions, runs and scores."""
