from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from segmentation.errors import InputError
from segmentation.io.decoding import open_picture
from segmentation.io.metadata import strip_metadata
from segmentation.io.pictures import read_picture
from segmentation.synthetic import draw_lesion

PIXELS = draw_lesion(0, (64, 96))[0]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><note>SECRET</note></x:xmpmeta>'


def camera_exif(orientation=6):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = orientation, "SECRET camera"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (52.0, 31.0, 7.0), ExifTags.GPS.GPSMapDatum: "SECRET"}
    return exif.tobytes()


def saved(kind, **options):
    file, options = BytesIO(), {"exif": camera_exif(), "icc_profile": PROFILE, "xmp": XMP} | options
    if kind == "HEIF":
        heif = pillow_heif.from_pillow(Image.fromarray(PIXELS))
        heif.info.update(icc_profile=PROFILE)
        heif.save(file, **options)
    else:
        Image.fromarray(PIXELS).save(file, kind, **options)
    return file.getvalue()


def png_text():
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "SECRET")
    return text


def tiff(**options):
    file, tags = BytesIO(), [(ExifTags.Base.Orientation, "H", 1, 6)]
    pixels = PIXELS.astype(np.uint16) * 257
    tifffile.imwrite(file, pixels, description="SECRET", iccprofile=PROFILE, extratags=tags, **options)
    return file.getvalue()


PHOTOS = {
    "jpeg": lambda: saved("JPEG", comment="SECRET", restart_marker_rows=1),
    "progressive jpeg": lambda: saved("JPEG", progressive=True),
    "rgb jpeg": lambda: saved("JPEG", keep_rgb=True),
    "jpeg with a second picture": lambda: saved("JPEG") + saved("JPEG"),
    "jpeg turned in xmp": lambda: saved("JPEG", exif=b"", xmp=XMP + b'<a tiff:Orientation="6"/>'),
    "png": lambda: saved("PNG", pnginfo=png_text()) + b"SECRET",
    "webp": lambda: saved("WEBP"),
    "lossless webp": lambda: saved("WEBP", lossless=True),
    "tiff": lambda: saved("TIFF"),
    "tiled big-endian tiff": lambda: tiff(byteorder=">", tile=(32, 32), compression="zlib"),
    "bigtiff": lambda: tiff(bigtiff=True, rowsperstrip=8),
    "heic": lambda: saved("HEIF") + b"\0\0\0\x0empvdSECRET",
    "tiled heic": lambda: saved("HEIF", tile_size=64),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_only_pixels_orientation_and_colour_are_left(name):
    original = PHOTOS[name]()
    stripped = strip_metadata(original)
    assert b"SECRET" in original
    assert b"SECRET" not in stripped
    before, after = read_picture(BytesIO(original)), read_picture(BytesIO(stripped))
    assert (after.format, after.orientation, after.full_shape) == (before.format, 6, (96, 64))
    assert np.array_equal(after.pixels, before.pixels)
    with open_picture(BytesIO(stripped)) as image:
        assert image.info["icc_profile"] == PROFILE
        assert not image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
    assert strip_metadata(stripped) == stripped


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "GIF", "BMP"])
def test_upright_photo_keeps_no_exif_at_all(kind):
    original = saved(kind, exif=camera_exif(1), comment="SECRET")
    stripped = strip_metadata(original)
    assert b"SECRET" not in stripped
    assert np.array_equal(read_picture(BytesIO(stripped)).pixels, read_picture(BytesIO(original)).pixels)
    with open_picture(BytesIO(stripped)) as image:
        assert not image.getexif()


def test_camera_set_to_adobe_rgb_still_says_so():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {0xA001: 0xFFFF, 0xA431: "SECRET", ExifTags.IFD.Interop: {1: "R03"}}
    stripped = strip_metadata(saved("JPEG", exif=exif.tobytes(), icc_profile=None))
    assert b"SECRET" not in stripped
    assert Image.open(BytesIO(stripped)).getexif().get_ifd(ExifTags.IFD.Interop) == {1: "R03"}


def test_file_that_cannot_be_taken_apart_is_refused_and_never_passed_on():
    with pytest.raises(InputError, match="damaged"):
        strip_metadata(saved("GIF", comment="SECRET")[:-200])
