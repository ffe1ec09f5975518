"""A table of scores, methods by cases, and the ways to choose and compare its cases."""
