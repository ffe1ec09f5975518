"""Correct an outline by clicks. See docs/clicks.md."""
