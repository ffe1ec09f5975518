"""Work on one photo may run in a request, but only a few at a time, so that pages stay quick and memory bounded."""

import threading

_TURNS = threading.BoundedSemaphore(2)


def a_turn() -> threading.BoundedSemaphore:
    """Use as `with a_turn():`."""
    return _TURNS
