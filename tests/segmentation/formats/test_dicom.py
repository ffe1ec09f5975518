from io import BytesIO

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageCms

from segmentation.errors import InputError
from segmentation.formats.dicom import read_dicom
from segmentation.io.metadata import strip_metadata
from tests.annotated import PIXELS, declared, dicom_file, encoded, listed

YBR = pydicom.pixels.convert_color_space(PIXELS, "RGB", "YBR_FULL")
JPEG = encoded(PIXELS, "JPEG", quality=95, comment="SECRET")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
FILES = {
    "rgb": lambda: dicom_file(),
    "planes": lambda: dicom_file(PlanarConfiguration=1, PixelData=PIXELS.transpose(2, 0, 1).tobytes()),
    "ybr": lambda: dicom_file(YBR, "YBR_FULL"),
    "jpeg": lambda: dicom_file(jpeg=JPEG, PhotometricInterpretation="YBR_FULL_422"),
    "ybr jpeg that claims rgb": lambda: dicom_file(jpeg=JPEG),
    "rgb jpeg": lambda: dicom_file(jpeg=encoded(PIXELS, "JPEG", quality=95, keep_rgb=True)),
}


@pytest.mark.parametrize("name", FILES)
def test_colours_are_right_and_leave_without_the_patient(name):
    content = FILES[name]()
    pixels, attributes, _ = read_dicom(BytesIO(content))
    assert np.abs(pixels.astype(int) - PIXELS).mean() < 3
    stripped = strip_metadata(content)
    assert np.array_equal(Image.open(BytesIO(stripped)), pixels)
    assert b"SECRET" not in stripped + str(attributes).encode()
    assert stripped.startswith(b"\xff\xd8") == ("jpeg" in name)
    assert strip_metadata(stripped) == stripped


@pytest.mark.parametrize("jpeg", [None, JPEG], ids=["raw", "jpeg"])
def test_colour_profile_leaves_with_the_photo(jpeg):
    stripped = strip_metadata(dicom_file(jpeg=jpeg, ICCProfile=PROFILE))
    assert Image.open(BytesIO(stripped)).info["icc_profile"] == PROFILE


@pytest.mark.parametrize(("spacing", "scale"), [([0.02, 0.02], 0.02), ([0.02, 0.04], None), ([0, 0], None)])
def test_square_pixel_spacing_is_the_scale(spacing, scale):
    assert read_dicom(BytesIO(dicom_file(PixelSpacing=spacing)))[2] == pytest.approx(scale)


def test_digest_follows_the_patient():
    first, again, other, none = (read_dicom(BytesIO(dicom_file(patient=each)))[1] for each in ("1", "1", "2", ""))
    assert first == again != other != none == {}


def test_files_without_an_extension_are_found():
    files = dict.fromkeys(["IM0001", "study/1.2.840.5", "DICOMDIR"], dicom_file()) | {"LICENSE": "text"}
    assert [each.declared.name for each in declared(listed(files), "photo")] == ["IM0001", "1.2.840.5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: dicom_file()[:-999], "truncated"),
        (lambda: dicom_file(np.stack([PIXELS, PIXELS])), "2 frames"),
        (lambda: dicom_file(Rows=60000, Columns=60000), "megapixels"),
    ],
)
def test_bad_file_gets_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_dicom(BytesIO(content()))
