"""The recipe behind the built-in network: train, export and evaluate on one CPU core."""
