"""Keep the last few photos that are being clicked on in this process's memory, so that later clicks are quick."""

import json
import threading
from collections.abc import Callable, Hashable
from typing import Any, cast

from segmentation.arrays import Shape
from segmentation.clicks.refining import Click, read_clicks
from segmentation.errors import InputError

MOST_KEPT = 16
"""Each takes a few megabytes, whatever the photo's size."""

_kept: dict[Hashable, Any] = {}
_lock = threading.Lock()


def remembered[T](key: Hashable, make: Callable[[], T]) -> T:
    with _lock:
        value = _kept.pop(key, None)
    value = make() if value is None else value
    with _lock:
        _kept[key] = value
        while len(_kept) > MOST_KEPT:
            del _kept[next(iter(_kept))]
    return cast(T, value)


def sent_clicks(text: str, shape: Shape) -> tuple[Click, ...]:
    try:
        listed = json.loads(text or "[]")
    except ValueError, RecursionError:
        raise InputError("clicks is a JSON list, such as [[120, 80, true], [300, 95, false]].") from None
    return read_clicks(listed, shape)
