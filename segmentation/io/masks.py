"""Decode and encode masks and probability maps, and line a mask up with its photo."""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from io import BytesIO
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmentation.arrays import Mask, Pixels, Shape
from segmentation.errors import InputError
from segmentation.io.decoding import (
    HEAD,
    channels_last,
    decode_picture,
    is_dicom,
    one_page,
    open_file,
    open_picture,
    pending_turn,
    picture_format,
    turn_upright,
    turned_shape,
    wide_tiff,
)
from segmentation.io.levels import WHITE, Layers, find_layers
from segmentation.io.numeric import is_nifti, is_numeric, read_numeric
from segmentation.io.pictures import PhotoSource, read_picture
from segmentation.io.questions import UNANSWERED, Question, Reading, question_labels

DRAWING_SIGNATURE = b"\x93DRAWING"
"""Starts one photo's shapes from an annotation file, which become pixels once the photo's size is known."""

FRAME_SHARE = 0.75
"""What covers this share of a mask's outermost pixels surrounds the rest."""

_AS_ORIENTATION = {
    "flipped-horizontally": 2,
    "rotated-180": 3,
    "flipped-vertically": 4,
    "transposed": 5,
    "rotated-270": 6,
    "rotated-90": 8,
}


@dataclass(frozen=True, slots=True)
class Traits:
    """What one mask shows that matters to how its set is read."""

    labels: tuple[str, ...] = ()
    named: bool = False
    """The labels are an annotation file's classes."""
    polarity: int = 0
    """1 if background surrounds the lesion, -1 if the lesion seems to surround the background, 0 if neither."""
    white: float = 0
    peak: float = 0


@dataclass(frozen=True)
class Decoded:
    """With a `question`, the mask holds every label."""

    mask: Mask
    traits: Traits
    question: Question | None = None


def read_mask(source: PhotoSource, reading: Reading = UNANSWERED, *, predicted: bool = False) -> Mask:
    """Decode a mask at its own size. With `predicted`, it may hold probabilities or logits, cut at the threshold.

    Raises `Question` for a mask with several labels, unless `reading` says which are lesion.
    """
    decoded = decode_mask(source, reading, predicted=predicted)
    if decoded.question:
        raise decoded.question
    return decoded.mask


def decode_mask(
    source: PhotoSource | bytes,
    reading: Reading = UNANSWERED,
    *,
    predicted: bool = False,
    photo: Shape | None = None,
    orientation: int = 1,
    classes: Iterable[tuple[str, str]] = (),
) -> Decoded:
    """Decode a mask, and line it up if its `photo`'s upright shape is given. `classes` name its labels."""
    if isinstance(source, bytes) and source.startswith(DRAWING_SIGNATURE):
        from segmentation.formats.drawing import rasterise

        drawn = _choose(Layers(rasterise(source, photo, orientation, reading)), reading, {}, named=True)
        return replace(drawn, mask=undo_mistake(drawn.mask, reading.saved_as, photo)) if photo else drawn
    values, lossy = _values(BytesIO(source) if isinstance(source, bytes) else source, reading)
    if photo and isinstance(source, bytes) and is_nifti(source[:HEAD]) and values.shape == photo[::-1] != photo:
        values = values.T  # ITK saves columns first, and nibabel saves an array as it is.
    names = dict(classes)
    layers = find_layers(channels_last(values), reading, lossy=lossy, predicted=predicted)
    decoded = _choose(layers, reading, names, named=bool(names))
    if photo is None:
        return decoded
    try:
        mask = align_mask(decoded.mask, photo, orientation, reading.drawn_on, stretch=predicted)
        return replace(decoded, mask=undo_mistake(mask, reading.saved_as, photo))
    except Question as question:
        return replace(decoded, question=decoded.question or question)


def _choose(layers: Layers, reading: Reading, names: dict[str, str], *, named: bool) -> Decoded:
    masks, everything = layers.masks, reduce(np.logical_or, layers.masks.values())
    polarity = 0 if named and not names else _polarity(everything)
    if reading.lesion == "black":
        # The label around the frame is the skin, and what was taken for background is a label.
        skin = max(masks, key=lambda label: _frame(masks[label]))
        masks = {layers.background: ~everything} | {label: masks[label] for label in masks if label != skin}
        masks = masks if len(masks) > 1 else {WHITE: ~everything}
    shown = {label: " ".join(names.get(label, label).replace(",", " ").split()) for label in masks}
    labels = [*filter(None, dict.fromkeys(shown.values()))]
    traits = Traits(tuple(labels), named and labels != [WHITE], polarity, layers.white, layers.peak)
    chosen = [masks[label] for label in masks if reading.chooses(label) or reading.chooses(shown[label])]
    if reading.only_chosen and not chosen:
        return Decoded(np.zeros_like(everything), traits)
    question = question_labels(labels) if len(labels) > 1 and not chosen else None
    return Decoded(reduce(np.logical_or, chosen if len(labels) > 1 and chosen else masks.values()), traits, question)


def _frame(mask: Mask) -> float:
    edges = mask[0], mask[-1], mask[:, 0], mask[:, -1]
    return float(sum(map(np.count_nonzero, edges))) / (2 * sum(mask.shape))


def _polarity(mask: Mask) -> int:
    rows, columns = mask.shape
    frame, middle = _frame(mask), mask[rows // 8 : rows - rows // 8, columns // 8 : columns - columns // 8]
    if not frame:  # As for most masks, which spares counting.
        return int(middle.any())
    inside = np.count_nonzero(middle) / middle.size
    return -1 if frame > max(FRAME_SHARE, inside) else 1 if frame < min(1 - FRAME_SHARE, inside) else 0


def preview_mask(content: bytes, longest: int, photo: Shape | None = None) -> Pixels:
    """Show a mask as it was saved, brightened so that labels as low as 1 and 2 can be seen."""
    if content.startswith(DRAWING_SIGNATURE):
        values: NDArray[Any] = decode_mask(content, photo=photo).mask
    else:
        values = channels_last(_values(BytesIO(content), Reading(page=1))[0])
    step = max(1, max(values.shape[:2]) // longest)
    sample = values[::step, ::step].astype(np.float32)
    sample -= sample.min(initial=0)
    return read_picture((sample * (255 / (sample.max() or 1))).astype(np.uint8), longest).pixels


def check_start(head: bytes) -> None:
    """Refuse a file that starts like no picture, array or drawing."""
    if not (head.startswith(DRAWING_SIGNATURE) or is_numeric(head) or is_dicom(head)):
        picture_format(head)


def encode_mask(mask: Mask) -> bytes:
    """Return an 8-bit PNG, lesion white."""
    levels = cv2.compare(np.ascontiguousarray(mask, bool).view(np.uint8), np.zeros(mask.shape, np.uint8), cv2.CMP_GT)
    return cv2.imencode(".png", levels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()


def read_encoded_mask(content: bytes) -> Mask:
    """Decode what `encode_mask` gave, which has no labels to look for."""
    return _values(BytesIO(content), UNANSWERED)[0].astype(bool)


def align_mask(mask: Mask, shape: Shape, orientation: int, drawn_on: str = "", *, stretch: bool = False) -> Mask:
    """Turn a mask to match a photo of upright `shape` and EXIF `orientation`. The mask keeps its own scale.

    `stretch` accepts another aspect ratio, as networks with square inputs give.
    """
    upright = same_aspect(mask.shape, shape)
    stored = same_aspect(mask.shape, turned_shape(shape, orientation))
    if not (upright or stored or stretch):
        raise InputError(
            f"The mask is {mask.shape[1]} × {mask.shape[0]} and its photo {shape[1]} × {shape[0]}: "
            "another aspect ratio, so they cannot be lined up."
        )
    if orientation == 1 or (upright and not stored):
        return mask
    turned = turn_upright(mask, orientation)
    if (stored and not upright) or drawn_on == "stored":
        return turned
    if drawn_on == "upright" or np.array_equal(mask, turned):
        return mask
    raise Question(
        "drawn_on",
        "The photo has an EXIF rotation, and the sizes cannot tell whether the mask was drawn on the upright or the "
        "stored picture.",
    )


def undo_mistake(mask: Mask, saved_as: str, photo: Shape) -> Mask:
    """Undo one of the `MISTAKES` that move pixels."""
    if saved_as.startswith("letterboxed"):
        scale = min(mask.shape[0] / photo[0], mask.shape[1] / photo[1])
        rows, columns = (max(1, round(side * scale)) for side in photo)
        centred = saved_as == "letterboxed"
        top, left = ((mask.shape[0] - rows) // 2, (mask.shape[1] - columns) // 2) if centred else (0, 0)
        return np.ascontiguousarray(mask[top : top + rows, left : left + columns])
    return turn_upright(mask, _AS_ORIENTATION[saved_as]) if saved_as in _AS_ORIENTATION else mask


def same_aspect(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Allow 1%, or the pixel that rounding costs a small copy."""
    slack = max(0.01, 1 / min(*first, *second))
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= slack


def _values(source: PhotoSource, reading: Reading) -> tuple[NDArray[Any], bool]:
    """Return upright values, and whether a lossy format held them."""
    if isinstance(source, np.ndarray):
        return source, False
    if isinstance(source, Image.Image):
        return _picture_values(source, None)
    with open_file(source) as file:
        if is_numeric(head := file.read(HEAD)):
            return read_numeric(file, head), False
        if is_dicom(head):
            return read_picture(file).pixels, False
        if picture_format(head) == "TIFF":
            file.seek(0)
            file = BytesIO(one_page(file.read(), reading.page))
            if (values := wide_tiff(file)) is not None:
                return values, False
        return _picture_values(file, file)


def _picture_values(source: Image.Image | IO[bytes], file: IO[bytes] | None) -> tuple[NDArray[Any], bool]:
    with open_picture(source) as image:
        turn = pending_turn(image) if image.format != "PNG" or "exif" in image.info else 1  # Looking further decodes.
        if file and image.format == "PNG" and image.mode == "1" and not image.info.get("interlace"):
            return turn_upright(_decode_bits(file, *image.size), turn), False
        return turn_upright(decode_picture(image, file), turn), image.format in ("JPEG", "MPO", "HEIF")


def _decode_bits(file: IO[bytes], width: int, height: int) -> Mask:
    """Decode a 1-bit PNG as an 8-bit one of an eighth the width, whose filters are the same: five times as fast."""
    file.seek(8)
    stream = []
    while (header := struct.unpack(">I4s", file.read(8)))[1] != b"IEND":
        body, checksum = file.read(header[0]), file.read(4)
        if zlib.crc32(body, zlib.crc32(header[1])) != int.from_bytes(checksum):
            raise OSError("bad checksum")
        if header[1] == b"IDAT":
            stream.append(body)
    packed = Image.frombytes("L", (-(-width // 8), height), b"".join(stream), "zip", "L")
    return np.unpackbits(np.asarray(packed), axis=1, count=width).view(bool)
