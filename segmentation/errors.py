"""The error that bad input raises."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one plain sentence that names the cause."""
