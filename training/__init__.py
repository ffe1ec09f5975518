"""The recipe behind the built-in network: train, export, calibrate and evaluate, on one CPU core."""
