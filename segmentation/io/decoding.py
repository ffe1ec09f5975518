"""Open a picture file, within the limits, with an error that names the cause. Photos and masks both start here."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from segmentation.arrays import Shape
from segmentation.errors import InputError
from segmentation.io.limits import Limits

type PictureFile = str | PathLike[str] | IO[bytes]

# Only these decoders ever see a file. `Image.open` would offer it to forty, and has a size limit of its own.
_DECODERS = {
    rb"\xff\xd8\xff": "PIL.JpegImagePlugin:JpegImageFile",
    rb"\x89PNG": "PIL.PngImagePlugin:PngImageFile",
    rb"BM.{12}[\x0c-\x7c]\0": "PIL.BmpImagePlugin:BmpImageFile",
    rb"II[*+]\0|MM\0[*+]": "PIL.TiffImagePlugin:TiffImageFile",
    rb"RIFF....WEBP": "PIL.WebPImagePlugin:WebPImageFile",
    rb"GIF8[79]a": "PIL.GifImagePlugin:GifImageFile",
    rb"....ftyp(hei|hev|mif1|msf1)": "pillow_heif:HeifImageFile",
}


def decoder_for(head: bytes) -> str:
    """Name the decoder for a file that starts with `head`, whatever its extension says."""
    for signature, decoder in _DECODERS.items():
        if re.match(signature, head, re.DOTALL):
            return decoder
    if not head:
        raise InputError("The file is empty.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError("The file is a Git LFS pointer, not a picture; run `git lfs pull` first.")
    what = "holds text, not a picture" if re.fullmatch(rb"[\t\r\n -~]+", head) else "is not a picture"
    raise InputError(f"The file {what} in a known format (JPEG, PNG, BMP, TIFF, WebP, HEIC).")


@contextmanager
def open_file(source: PictureFile) -> Iterator[IO[bytes]]:
    """Give a path or an open file as a file at its start, refusing one past the size limit."""
    with ExitStack() as stack:
        if isinstance(source, str | PathLike):
            try:
                source = stack.enter_context(Path(source).open("rb"))
            except OSError as error:
                raise InputError(f"Cannot read {source}: {error.strerror}.") from error
        source.seek(0, os.SEEK_END)
        Limits.current().check_file(source.tell())
        source.seek(0)
        yield source


@contextmanager
def open_picture(source: PictureFile | Image.Image) -> Iterator[Image.Image]:
    """Read a picture's header. A decoder's failure inside the block becomes an `InputError`."""
    with ExitStack() as stack:
        try:
            if not isinstance(source, Image.Image):
                file = stack.enter_context(open_file(source))
                module, _, name = decoder_for(file.read(64)).partition(":")
                file.seek(0)
                source = getattr(import_module(module), name)(file)
            assert isinstance(source, Image.Image)
            Limits.current().check_pixels(*source.size)
            yield source
        except InputError, MemoryError:
            raise
        except Exception as error:  # Decoders raise a dozen unrelated types on damaged data.
            cause = "truncated" if "truncated" in str(error).lower() else "damaged or truncated"
            raise InputError(f"The picture is {cause}, and cannot be decoded.") from error


def exif_orientation(image: Image.Image) -> int:
    """Return the EXIF code, 1 to 8, of the turn from the stored picture to the upright one. Ask before decoding."""
    code = image.info.get("original_orientation") or image.getexif().get(ExifTags.Base.Orientation)
    return int(code) if code and code in range(1, 9) else 1


def pending_turn(image: Image.Image) -> int:
    """Return the turn that is left to apply after decoding: the TIFF and HEIF decoders apply theirs."""
    return 1 if image.format in ("TIFF", "HEIF") else exif_orientation(image)


def turn_upright(values: NDArray[Any], orientation: int) -> NDArray[Any]:
    """Apply an EXIF orientation to an array of rows × columns."""
    if orientation >= 5:
        values = values.swapaxes(0, 1)
    rows = -1 if orientation in (3, 4, 7, 8) else 1
    columns = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(values[::rows, ::columns])


def turned_shape(shape: Shape, orientation: int) -> Shape:
    return (shape[1], shape[0]) if orientation >= 5 else shape


def to_array(image: Image.Image) -> NDArray[Any]:
    """Decode to grey, grey and alpha, RGB or RGBA, keeping the depth of grey pictures."""
    if image.mode in ("L", "RGB") and "transparency" in image.info:
        image = image.convert(image.mode + "A")
    elif image.mode == "1":
        image = image.convert("L")
    elif image.mode not in ("L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    values = np.asarray(image)
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def channels_last(values: NDArray[Any]) -> NDArray[Any]:
    """Check that an array is a picture, and return it as rows × columns, or rows × columns × 2, 3 or 4."""
    if values.ndim == 3 and values.shape[2] > 4 and values.shape[0] <= 4:
        values = np.moveaxis(values, 0, 2)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    if values.ndim not in (2, 3) or values.shape[2:] > (4,) or not values.size:
        raise InputError(f"An array of shape {values.shape} is not a picture: give rows × columns, with any channels.")
    if values.dtype.kind not in "buif":
        raise InputError(f"The array holds {values.dtype}, not numbers.")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError("The array holds NaN or infinite values.")
    return values
