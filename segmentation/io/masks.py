"""Decode and encode masks and probability maps, and line a mask up with its photo."""

import struct
import zlib
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from segmentation.arrays import Mask, Pixels, Shape
from segmentation.errors import InputError
from segmentation.io.decoding import (
    channels_last,
    decoder_for,
    open_file,
    open_picture,
    pending_turn,
    to_array,
    turn_upright,
    turned_shape,
)
from segmentation.io.levels import find_lesion
from segmentation.io.limits import Limits
from segmentation.io.pictures import PhotoSource, read_picture
from segmentation.io.questions import Question, Reading

NPY_SIGNATURE = b"\x93NUMPY"
DRAWING_SIGNATURE = b"\x93DRAWING"
"""Starts one photo's shapes from an annotation file, which become pixels once the photo's size is known."""
UNANSWERED = Reading()


def read_mask(source: PhotoSource, reading: Reading = UNANSWERED, *, predicted: bool = False) -> Mask:
    """Decode a mask at its own size. With `predicted`, it may be a map of probabilities, cut at the threshold.

    Raises `Question` for a mask with several labels, unless `reading` says which are lesion.
    """
    values, lossy = _decode(source)
    mask = find_lesion(channels_last(values), reading, lossy=lossy, predicted=predicted)
    return ~mask if reading.lesion == "black" else mask


def preview_mask(source: PhotoSource, longest: int) -> Pixels:
    """Show a mask as it was saved, brightened so that labels as low as 1 and 2 can be seen."""
    values = _decode(source)[0]
    step = max(1, max(values.shape[:2]) // longest)
    sample = values[::step, ::step].astype(np.float32)
    return read_picture((sample * (255 / (sample.max() or 1))).astype(np.uint8), longest).pixels


def check_start(head: bytes) -> None:
    """Refuse a file that starts like neither a picture nor an array."""
    if not head.startswith(NPY_SIGNATURE):
        decoder_for(head)


def encode_mask(mask: Mask) -> bytes:
    """Return an 8-bit PNG, lesion white."""
    levels = cv2.compare(np.ascontiguousarray(mask, bool).view(np.uint8), np.zeros(mask.shape, np.uint8), cv2.CMP_GT)
    return cv2.imencode(".png", levels, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()


def looks_inverted(mask: Mask) -> bool:
    """Tell whether the lesion seems to surround the skin: it holds most of the frame, and less of the middle."""
    rows, columns = mask.shape
    frame = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean()
    return bool(
        frame > 0.75 and mask[rows // 8 : rows - rows // 8, columns // 8 : columns - columns // 8].mean() < frame
    )


def question_inverted(inverted: int, total: int) -> Question | None:
    """Return the question to ask of a set of `total` masks, if most of them look inverted."""
    if inverted * 2 <= total:
        return None
    return Question(
        "lesion",
        f"The set looks inverted: {inverted} of {total} masks are white around a black middle. Which is lesion?",
    )


def align_mask(mask: Mask, shape: Shape, orientation: int, drawn_on: str = "", *, stretch: bool = False) -> Mask:
    """Turn a mask to match a photo of upright `shape` and EXIF `orientation`. The mask keeps its own scale.

    `stretch` accepts another aspect ratio, as networks with square inputs give.
    """
    upright = _same_aspect(mask.shape, shape)
    stored = _same_aspect(mask.shape, turned_shape(shape, orientation))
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


def _same_aspect(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Allow 1%, or the pixel that rounding costs a small copy."""
    slack = max(0.01, 1 / min(*first, *second))
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= slack


def _decode(source: PhotoSource) -> tuple[NDArray[Any], bool]:
    """Return upright values, and whether a lossy format held them."""
    if isinstance(source, np.ndarray):
        return source, False
    if isinstance(source, Image.Image):
        return _decode_picture(source, None)
    with open_file(source) as file:
        if file.read(len(NPY_SIGNATURE)) == NPY_SIGNATURE:
            return _decode_npy(file), False
        return _decode_picture(file, file)


def _decode_picture(source: Image.Image | IO[bytes], file: IO[bytes] | None) -> tuple[NDArray[Any], bool]:
    with open_picture(source) as image:
        deep = image.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in getattr(image, "tile", ()))
        turn = pending_turn(image) if image.format != "PNG" or "exif" in image.info else 1  # Looking further decodes.
        plain_bits = image.format == "PNG" and image.mode == "1" and not image.info.get("interlace")
        if plain_bits and file:
            return turn_upright(_decode_bits(file, *image.size), turn), False
        values = to_array(image)
        if deep and file and image.format in ("PNG", "TIFF"):  # Pillow drops the low byte, which may hold the mask.
            file.seek(0)
            if (full := cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)) is not None:
                values = full[..., [2, 1, 0, 3][: full.shape[2]]]
        return turn_upright(values, turn), image.format in ("JPEG", "HEIF")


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


def _decode_npy(file: IO[bytes]) -> NDArray[Any]:
    try:
        file.seek(0)
        old = np.lib.format.read_magic(file) == (1, 0)
        shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise InputError("The array holds pickled Python objects, which are never loaded; save plain numbers.")
        Limits.current().check_pixels(*sorted((1, 1, *shape))[-2:])
        Limits.current().check_file(int(np.prod(shape, dtype=float)) * dtype.itemsize)
        file.seek(0)
        values = np.lib.format.read_array(file, allow_pickle=False)
    except InputError:
        raise
    except Exception as error:  # The header is Python source, so its parser fails in many ways.
        raise InputError("The .npy file is damaged or truncated.") from error
    values = channels_last(values[0] if values.ndim == 4 and len(values) == 1 else values)
    if values.ndim == 3 and values.shape[2] == 2:
        if not np.allclose(values.sum(axis=2), 1, atol=0.02):
            raise InputError("The array has two channels that do not sum to 1; save the lesion's probability alone.")
        values = values[..., 1]
    return values.astype(np.float32 if values.dtype.kind == "f" else values.dtype.newbyteorder("="), copy=False)
