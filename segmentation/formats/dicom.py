"""Photos in DICOM files. Only the pixels, their spacing and a digest of the patient's id are ever taken out."""

import hashlib
import math
import posixpath
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError
from segmentation.formats.listing import Listing
from segmentation.io.decoding import exif_orientation, is_dicom, open_picture, to_array
from segmentation.io.entries import Declared
from segmentation.io.limits import Limits
from segmentation.io.names import is_clutter

if TYPE_CHECKING:
    from pydicom import Dataset

_DEFLATED = b"1.2.840.10008.1.2.1.99"
_NO_EXTENSION = re.compile(r"(^|/)[^/.]+(\.\d+)*(\.dicom|\.ima)?$", re.IGNORECASE)


def find_unnamed(listing: Listing) -> None:
    """Devices write DICOM files without `.dcm`, under a counter or a number with dots in it."""
    for entry in listing.unclaimed():
        if entry.chunks and _NO_EXTENSION.search(entry.path) and not is_clutter(entry.path):
            # A file that cannot be read is left to the importer, which passes over what it does not know.
            with suppress(Exception), closing(entry.chunks()) as chunks:
                if not is_dicom(next(chunks, b"")):
                    continue
                name = re.sub(r"(?i)\.(dicom|ima)$", "", posixpath.basename(entry.path))
                if name.upper() == "DICOMDIR":
                    listing.pass_over(entry, "An index of DICOM files.")
                else:
                    listing.declare(entry, Declared("photo", name=name))


def read_dicom(file: IO[bytes]) -> tuple[NDArray[Any], dict[str, str], float | None]:
    """Return RGB or grey pixels, attributes, and millimetres per pixel."""
    with _opened(file) as dataset:
        return _pixels(dataset), _attributes(dataset), _spacing(dataset)


def unwrap(content: bytes) -> tuple[bytes | None, bytes | None]:
    """Return the JPEG inside, if it shows the same colours on its own, and the colour profile."""
    with _opened(BytesIO(content)) as dataset:
        return _jpeg(dataset), dataset.get("ICCProfile")


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[Dataset]:
    """No message of pydicom's is passed on, since it may quote a value."""
    import pydicom

    file.seek(0)
    if _DEFLATED in file.read(4096):  # pydicom would inflate it whole, to whatever size.
        raise InputError("The DICOM file is deflated; save it uncompressed or as JPEG.")
    file.seek(0)
    try:
        dataset = pydicom.dcmread(file)
        if "PixelData" not in dataset or dataset.get("Modality") == "SEG":
            raise InputError("The DICOM file holds no photo, or is truncated. DICOM SEG and reports are not read.")
        if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
            raise InputError(f"The DICOM file holds {frames:,} frames, and not one photo.")
        Limits.current().check_pixels(dataset.Columns, dataset.Rows)
        syntax = dataset.file_meta.TransferSyntaxUID
        if not pydicom.pixels.get_decoder(syntax).is_available:
            raise InputError(f"The DICOM file is in {syntax.name}; save it uncompressed or as baseline JPEG.")
        yield dataset
    except InputError, MemoryError:
        raise
    except Exception:  # Damaged data raises a dozen unrelated types.
        raise InputError("The DICOM file is damaged, truncated or in an encoding that cannot be decoded.") from None


def _jpeg(dataset: Dataset) -> bytes | None:
    from pydicom import encaps, uid

    if dataset.file_meta.TransferSyntaxUID != uid.JPEGBaseline8Bit:
        return None
    frame = next(encaps.generate_frames(dataset.PixelData, number_of_frames=1))
    colours = dataset.PhotometricInterpretation
    with open_picture(BytesIO(frame)) as image:
        # Without a marker of its own, a JPEG is taken for YCbCr. DICOM has no rotation, so none may be left inside.
        says_so = colours == "RGB" and ("jfif" in image.info or "adobe" in image.info)
        plain = colours.startswith("YBR") or colours == "MONOCHROME2" or says_so
        return frame if plain and exif_orientation(image) == 1 else None


def _pixels(dataset: Dataset) -> NDArray[Any]:
    from pydicom.pixels import apply_color_lut

    if jpeg := _jpeg(dataset):
        with open_picture(BytesIO(jpeg)) as image:
            return to_array(image)
    values = dataset.pixel_array
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(values, dataset)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        return np.asarray((1 << dataset.BitsStored) - 1 - values)
    return values


def _attributes(dataset: Dataset) -> dict[str, str]:
    """The id stays raw bytes: pydicom checks a value when it converts it, and quotes it in its warning."""
    elements = (dataset.get_item(keyword) for keyword in ("IssuerOfPatientID", "PatientID"))
    issuer, patient = (bytes(getattr(element, "value", None) or b"").strip(b" \0") for element in elements)
    return {"patient_digest": hashlib.sha256(issuer + b"\0" + patient).hexdigest()} if patient else {}


def _spacing(dataset: Dataset) -> float | None:
    """One scale cannot describe pixels that are not square."""
    try:
        down, across = map(float, dataset.PixelSpacing)
    except AttributeError, TypeError, ValueError:
        return None
    return math.sqrt(down * across) if 0 < down < math.inf and math.isclose(down, across, rel_tol=0.01) else None
