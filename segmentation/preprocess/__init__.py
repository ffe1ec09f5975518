"""The steps that the methods without a network share, before and after their own."""
