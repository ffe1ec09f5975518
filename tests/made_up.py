"""Small synthetic photos, masks and archives, saved as people save them."""

import io
import struct
import tarfile
import zipfile
import zlib

import numpy as np
from PIL import Image

SHAPE = (48, 64)


def disc(shape=SHAPE, centre=(0.4, 0.35), radius=0.25):
    """An off-centre lesion, so that any turn or flip shows."""
    rows, columns = np.indices(shape)
    return np.hypot(rows + 0.5 - centre[0] * shape[0], columns + 0.5 - centre[1] * shape[1]) < radius * min(shape)


def skin(seed=0, shape=SHAPE, lesion=None):
    lesion = disc(shape) if lesion is None else lesion
    noise = np.random.default_rng(seed).integers(-6, 7, (*shape, 3))
    return (np.where(lesion[..., None], (90, 55, 40), (215, 170, 150)) + noise).astype(np.uint8)


def saved(values, format="PNG", orientation=None, **options):
    image = values if isinstance(values, Image.Image) else Image.fromarray(values)
    if orientation:
        exif = Image.Exif()
        exif[0x0112] = orientation
        exif[0x010F] = "Made-up camera"
        options["exif"] = exif.tobytes()
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def photo(seed=0, shape=SHAPE, format="JPEG", **options):
    return saved(skin(seed, shape), format, **options)


def mask(values=None):
    return saved((disc() if values is None else values).astype(np.uint8) * 255)


def npy(values, **options):
    buffer = io.BytesIO()
    np.save(buffer, values, **options)
    return buffer.getvalue()


def png_declaring(width, height):
    data = bytearray(mask())
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return buffer.getvalue()


def tarred(files, compression=""):
    """A value that is text makes a link to that path."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def jaccard(first, second):
    return (first & second).sum() / (first | second).sum()
