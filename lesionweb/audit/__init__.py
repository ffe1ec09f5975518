"""The audit: copies, leaks between splits, and broken references."""
