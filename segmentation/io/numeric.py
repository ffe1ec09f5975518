"""Read the files in which programs save a mask as numbers: `.npy`, `.npz` and NIfTI."""

import gzip
import math
import zipfile
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError
from segmentation.io.decoding import channels_last
from segmentation.io.limits import MB, Limits

NPY, ZIP, GZIP = b"\x93NUMPY", b"PK\x03\x04", b"\x1f\x8b"
USUAL_KEYS = (
    "probabilities",
    "softmax",
    "probs",
    "prob",
    "logits",
    "prediction",
    "pred",
    "mask",
    "segmentation",
    "seg",
)
SUM_TOLERANCE = 0.02


def is_numeric(head: bytes) -> bool:
    return head.startswith((NPY, ZIP)) or is_nifti(head)


def is_nifti(head: bytes) -> bool:
    return head.startswith(GZIP) or head[344:348] == b"n+1\0" or head[4:8] == b"n+2\0"


def read_numeric(file: IO[bytes], head: bytes) -> NDArray[Any]:
    """Return rows × columns: labels, probabilities or logits. Three or four channels of bytes stay a picture."""
    kind = ".npy" if head.startswith(NPY) else ".npz" if head.startswith(ZIP) else "NIfTI"
    try:
        values = _npy(file) if kind == ".npy" else _npz(file) if kind == ".npz" else _nifti(file, head)
    except InputError, MemoryError:
        raise
    except Exception as error:  # The .npy header is Python source, so its parser alone fails in many ways.
        raise InputError(f"The {kind} file is damaged or truncated.") from error
    values = channels_last(values.squeeze() if values.ndim > 3 else values)
    values = values.astype(np.float32 if values.dtype.kind == "f" else values.dtype.newbyteorder("="), copy=False)
    return _one_plane(values) if values.ndim == 3 else values


def _one_plane(values: NDArray[Any]) -> NDArray[Any]:
    """Turn a channel for each class, background first, into the lesion's score or into labels."""
    logits = values.dtype.kind == "f" and values.min() < 0
    softmax = np.allclose(values.sum(axis=2), 1, atol=SUM_TOLERANCE)
    if values.shape[2] > 2:
        return values.argmax(axis=2).astype(np.uint8) if logits or softmax else values
    if not (logits or softmax):
        raise InputError("The array has two channels that do not sum to 1; save the lesion's probability alone.")
    background: NDArray[np.float32] = values[..., 0]
    lesion: NDArray[np.float32] = values[..., 1]
    return lesion - background if logits else lesion


def _check_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    Limits.current().check_pixels(*sorted((1, 1, *shape))[-2:])
    Limits.current().check_file(math.prod(shape) * dtype.itemsize)


def _npy(file: IO[bytes]) -> NDArray[Any]:
    file.seek(0)
    old = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError("The array holds pickled Python objects, which are never loaded; save plain numbers.")
    _check_size(shape, dtype)
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)


def _npz(file: IO[bytes]) -> NDArray[Any]:
    with zipfile.ZipFile(file) as archive:
        members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
        key = next(iter(members)) if len(members) == 1 else next((key for key in USUAL_KEYS if key in members), None)
        if key is None:
            raise InputError(f"The file holds {len(members)} arrays: call the lesion's `probabilities` or `mask`.")
        if members[key].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("The .npz file is not compressed as NumPy does it.")
        with archive.open(members[key]) as member:
            return _npy(member)


def _nifti(file: IO[bytes], head: bytes) -> NDArray[Any]:
    import nibabel

    file.seek(0)
    stream = gzip.GzipFile(fileobj=file) if head.startswith(GZIP) else file
    content = BytesIO()
    while chunk := stream.read(MB):
        content.write(chunk)
        Limits.current().check_file(content.tell())
    data = content.getvalue()
    image = (nibabel.Nifti2Image if data[4:7] == b"n+2" else nibabel.Nifti1Image).from_bytes(data)
    _check_size(image.shape, image.get_data_dtype())
    if sum(side > 1 for side in image.shape) > 2:
        raise InputError(f"The NIfTI file holds a volume of {' × '.join(map(str, image.shape))}, not one picture.")
    return np.ascontiguousarray(np.asarray(image.dataobj).squeeze().T)  # Its first axis runs across.
