"""Stored files: where they are kept, how they are checked, and when they go."""
