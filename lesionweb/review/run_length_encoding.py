"""Masks in run-length encoding (RLE), as browsers hold them: for each row, where the lesion starts and stops.

The size of this form follows the lesion's height, not the photo's area, and no picture codec or canvas touches it.
"""

import json
from itertools import pairwise
from typing import IO, Any

import numpy as np

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError
from segmentation.run_lengths import Runs

MOST_BYTES = 64 << 20


def encode_rle(mask: Mask | Runs) -> dict[str, Any]:
    runs = mask if isinstance(mask, Runs) else Runs.from_mask(mask)
    return {"width": runs.shape[1], "height": runs.shape[0], "rows": runs.rows()}


def decode_rle(file: IO[bytes], shape: Shape) -> Mask:
    """Read what `encode_rle` gives, as JSON. Refuse a mask that is not of `shape`."""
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
