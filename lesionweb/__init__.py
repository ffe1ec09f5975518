"""The site: one Django app per domain."""
