"""Masks as browsers hold them: for each row, the columns where the lesion starts and stops.

The size of this form follows the lesion's height, not the photo's area, and no picture codec or canvas touches it.
"""

import json
from itertools import pairwise
from typing import IO, Any

import numpy as np

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError

MOST_BYTES = 64 << 20


def encode_rows(mask: Mask) -> dict[str, Any]:
    height, width = mask.shape
    framed = np.zeros((height, width + 2), bool)
    framed[:, 1:-1] = mask
    row, column = np.divmod(np.flatnonzero(framed[:, 1:] != framed[:, :-1]), width + 1)
    edges, starts = column.tolist(), np.searchsorted(row, np.arange(height + 1)).tolist()
    return {"width": width, "height": height, "rows": [edges[start:stop] for start, stop in pairwise(starts)]}


def decode_rows(file: IO[bytes], shape: Shape) -> Mask:
    """Read what `encode_rows` gives, as JSON. Refuse a mask that is not of `shape`."""
    try:
        sent = json.loads(file.read(MOST_BYTES))
        if (sent["height"], sent["width"]) != shape or len(sent["rows"]) != shape[0]:
            raise InputError(f"The mask must be {shape[1]} × {shape[0]} pixels. Reload the page; your draft is kept.")
        mask = np.zeros(shape, bool)
        for row, edges in zip(mask, sent["rows"], strict=True):
            if any(left >= right for left, right in pairwise([-1, *edges, shape[1] + 1])):
                raise InputError("The mask has a row whose edges are out of order or outside the picture.")
            for start, stop in zip(edges[::2], edges[1::2], strict=True):
                row[start:stop] = True
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"The mask is malformed, or larger than {MOST_BYTES >> 20} MB.") from error
    return mask
