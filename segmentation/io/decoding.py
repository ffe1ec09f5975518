"""Open a picture file, within the limits, with an error that names the cause. Photos and masks both start here."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from segmentation.arrays import Shape
from segmentation.errors import InputError
from segmentation.io.limits import Limits
from segmentation.io.questions import Question

type PictureFile = str | PathLike[str] | IO[bytes]

HEAD = 4096
"""Enough of a file's start to tell what it is."""

PNG_DEPTH_AT = 24

# Only these decoders ever see a file, of the forty that Pillow has.
_FORMATS = {
    "JPEG": re.compile(rb"\xff\xd8\xff"),
    "PNG": re.compile(rb"\x89PNG"),
    "BMP": re.compile(rb"BM.{12}[\x0c-\x7c]\0", re.DOTALL),
    "TIFF": re.compile(rb"II[*+]\0|MM\0[*+]"),
    "WEBP": re.compile(rb"RIFF....WEBP", re.DOTALL),
    "GIF": re.compile(rb"GIF8[79]a"),
    "HEIF": re.compile(rb"....ftyp(hei|hev|mif1|msf1)", re.DOTALL),
}


def is_dicom(head: bytes) -> bool:
    return head[128:132] == b"DICM"


def picture_format(head: bytes) -> str:
    """Name the format of a file that starts with `head`, whatever its extension says."""
    for name, signature in _FORMATS.items():
        if signature.match(head):
            return name
    if not head:
        raise InputError("The file is empty.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError("The file is a Git LFS pointer, not a picture; run `git lfs pull` first.")
    what = "holds text, not a picture" if re.fullmatch(rb"[\t\r\n -~]+", head[:64]) else "is not a picture"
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
                source = _open(file)
            Limits.current().check_pixels(*source.size)
            yield source
        except InputError, MemoryError:
            raise
        except Exception as error:  # Decoders raise a dozen unrelated types on damaged data.
            cause = "truncated" if "truncated" in str(error).lower() else "damaged or truncated"
            raise InputError(f"The picture is {cause}, and cannot be decoded.") from error


def _open(file: IO[bytes]) -> Image.Image:
    kind, megapixels = picture_format(file.read(64)), Limits.current().max_megapixels
    if kind == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
    if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit must not come before ours.
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, int(min(megapixels, 1e6) * 1e6))
    file.seek(0)
    try:
        return Image.open(file, formats=[kind])
    except Image.DecompressionBombError:
        raise InputError(
            f"The picture is far over the limit of {megapixels:g} megapixels (LESIONWEB_MAX_MEGAPIXELS)."
        ) from None


def one_page(content: bytes, page: int | None) -> bytes:
    """Return a TIFF's chosen page as a file of its own, and any other file as it is. Previews are not pages."""
    if not _FORMATS["TIFF"].match(content) or is_dicom(content):
        return content
    with _open_tiff(BytesIO(content)) as tiff:
        pages = [each for each in tiff.pages if not (each.is_reduced or each.is_mask)]
        if len(pages) < 2:
            return content
        if page is None or page > len(pages):
            raise Question("page", f"The TIFF has {len(pages):,} pages. Which is meant?")
        chosen, output = pages[page - 1], BytesIO()
        if _is_wide(chosen):
            import tifffile

            tifffile.imwrite(output, _page_values(chosen))
        else:
            with open_picture(BytesIO(content)) as image:
                image.seek(chosen.index)
                Limits.current().check_pixels(*image.size)
                image.copy().save(output, "TIFF", compression="tiff_adobe_deflate")
        return output.getvalue()


def wide_tiff(file: IO[bytes]) -> NDArray[Any] | None:
    """Decode a TIFF of 64-bit numbers, or of others that Pillow lacks. Return None for an ordinary one."""
    with _open_tiff(file) as tiff:
        return _page_values(tiff.pages.first) if _is_wide(tiff.pages.first) else None


@contextmanager
def _open_tiff(file: IO[bytes]) -> Iterator[Any]:
    import tifffile

    file.seek(0)
    try:
        with tifffile.TiffFile(file, name="picture.tif") as tiff:
            yield tiff
    except InputError, MemoryError:
        raise
    except Exception as error:  # Damaged data raises a dozen unrelated types.
        raise InputError("The TIFF is damaged, truncated or compressed in a way that cannot be decoded.") from error


def _is_wide(page: Any) -> bool:
    dtype = np.dtype(page.dtype or np.uint8)
    return bool(dtype.itemsize == 8 or dtype == np.float16 or (dtype.itemsize == 4 and page.samplesperpixel > 1))


def _page_values(page: Any) -> NDArray[Any]:
    Limits.current().check_pixels(page.imagewidth, page.imagelength)
    Limits.current().check_file(math.prod(page.shape) * page.dtype.itemsize)
    return np.asarray(page.asarray())


def decode_picture(image: Image.Image, file: IO[bytes] | None) -> NDArray[Any]:
    """Decode at full depth. Pillow drops the low byte of 16-bit colour, which is all that a dim picture has."""
    if file and image.mode in ("RGB", "RGBA") and _bits_of(image, file) == 16:
        file.seek(0)
        full = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
        if full is not None and full.ndim == 3:
            return full[..., [2, 1, 0, 3][: full.shape[2]]]
    return to_array(image)


def _bits_of(image: Image.Image, file: IO[bytes]) -> int:
    if image.format == "PNG":
        file.seek(PNG_DEPTH_AT)
        return file.read(1)[0]
    return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8))) if image.format == "TIFF" else 8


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
