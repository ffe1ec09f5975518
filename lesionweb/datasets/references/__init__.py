"""A case's reference masks: revisions, raters and their agreement."""
