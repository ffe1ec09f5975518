"""Everything in one archive, and back again."""
