"""Run-length encodings. Lengths alternate, and the first is background, so it may be 0 long."""

import re

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from segmentation.arrays import Mask, Shape
from segmentation.errors import InputError

type Lengths = NDArray[np.int64]

DAMAGED = "A run-length mask is damaged: its runs do not add up to its size."


def runs_of(mask: Mask) -> Lengths:
    """Encode a mask row by row."""
    flat = mask.ravel()
    edges = np.flatnonzero(np.diff(flat, prepend=False))
    return np.diff(edges, prepend=0, append=flat.size)


def paint_runs(lengths: ArrayLike, shape: Shape) -> tuple[int, Mask]:
    """Decode runs that go row by row. Return the first row that is not blank, and the rows from it to the last."""
    runs, (rows, columns) = np.array(lengths, np.int64), shape
    if runs.sum() != rows * columns or runs.view(np.uint64).max() > rows * columns:  # So is any negative one.
        raise InputError(DAMAGED)
    first, runs[0] = divmod(int(runs[0]), columns)
    if len(runs) % 2:
        runs[-1] %= columns
    return first, np.frombuffer(b"\0\1" * len(runs), bool, len(runs)).repeat(runs).reshape(-1, columns)


def paint_columns(lengths: ArrayLike, shape: Shape) -> tuple[int, Mask]:
    """Decode runs that go column by column, as `paint_runs` does rows."""
    first, columns = paint_runs(lengths, (shape[1], shape[0]))
    return first, cv2.transpose(columns.view(np.uint8)).view(bool) if columns.size else columns.T


_COCO_TEXT = re.compile(rb"(?:[P-o]{0,6}+[0-O])++")
_COCO_IS_LAST = bytes(code < ord("P") for code in range(256))
_COCO_DIGITS = bytes((code - 48) % 32 + 224 * (ord("@") <= code < ord("P")) for code in range(256))


def unpack_coco(text: bytes) -> Lengths:
    """Read COCO's compressed counts. pycocotools' own reader trusts them, and runs off the end of damaged ones.

    A number is five bits a character, lowest first and signed; from the fourth on it adds to the last but one.
    """
    digits = np.frombuffer(text.translate(_COCO_DIGITS), np.int8)
    (starts,) = np.frombuffer(b"\1" + text[:-1].translate(_COCO_IS_LAST), bool).nonzero()
    first = np.zeros(len(digits), np.int64)
    first[starts] = starts
    runs: Lengths = np.add.reduceat(digits << 5 * (np.arange(len(digits)) - np.maximum.accumulate(first)), starts)
    for alternate in (runs[1::2], runs[2::2]):
        np.add.accumulate(alternate, out=alternate)
    return runs


def checked_coco(text: str) -> bytes:
    if not _COCO_TEXT.fullmatch(encoded := text.encode()):
        raise InputError(DAMAGED)
    return encoded


_CHANNELS = 4
_LENGTH_BITS = (3, 4, 8, 16)


def unpack_brush(content: bytes, shape: Shape) -> Mask:
    """Read Label Studio's brush: RGBA as a stream of bits, in repeated or literal stretches. Alpha is the mask."""
    bits, position = f"{int.from_bytes(content):0{8 * len(content)}b}", 0

    def take(count: int) -> int:
        nonlocal position
        if (position := position + count) > len(bits):
            raise InputError(DAMAGED)
        return int(bits[position - count : position], 2)

    total, value_bits, length_bits = take(32), take(5) + 1, [take(4) + 1 for _ in range(4)]
    if total != _CHANNELS * shape[0] * shape[1]:
        raise InputError(DAMAGED)
    values, ends = [], [0]
    while ends[-1] < total:
        repeated, length = take(1), take(length_bits[take(2)]) + 1
        for _ in range(1 if repeated else length):
            values.append(take(value_bits))
            ends.append(ends[-1] + (length if repeated else 1))
    alphas = np.diff(np.minimum(ends, total) // _CHANNELS)
    levels = np.array(values)
    return np.repeat(levels > levels[alphas > 0].max() / 2, alphas).reshape(shape)


def pack_brush(mask: Mask) -> list[int]:
    fields = [f"{_CHANNELS * mask.size:032b}{8 - 1:05b}", *(f"{count - 1:04b}" for count in _LENGTH_BITS)]
    longest = 1 << _LENGTH_BITS[-1]
    for place, run in enumerate((_CHANNELS * runs_of(mask)).tolist()):
        for start in range(0, run, longest):
            length = min(longest, run - start) - 1
            choice = next(choice for choice, count in enumerate(_LENGTH_BITS) if length < 1 << count)
            fields.append(f"1{choice:02b}{length:0{_LENGTH_BITS[choice]}b}{255 * (place % 2):08b}")
    bits = "".join(fields)
    return list((int(bits, 2) << -len(bits) % 8).to_bytes(-(-len(bits) // 8)))
