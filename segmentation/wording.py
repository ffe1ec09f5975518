"""Phrases that messages and reports share."""


def counted(count: int, noun: str) -> str:
    """Return `1 case` or `1,200 cases`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
