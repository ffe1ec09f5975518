from io import BytesIO

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from segmentation import InputError
from segmentation.io.pictures import encode_jpeg, read_photo, read_picture, read_pixels
from segmentation.io.questions import Question
from segmentation.io.roles import check_photo
from tests.made_up import disc, mask, photo, png_declaring, saved, skin

PIXELS = skin()
GREY = PIXELS[..., 1]


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def heic(pixels, orientation=None):
    pillow_heif.register_heif_opener()
    return saved(pixels, "HEIF", orientation, quality=95)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "TIFF", "WEBP", "HEIF"])
def test_every_format_gives_the_same_pixels(format):
    data = (
        heic(PIXELS)
        if format == "HEIF"
        else saved(PIXELS, format, quality=95)
        if format != "TIFF"
        else saved(PIXELS, format)
    )
    assert difference(read_pixels(BytesIO(data)), PIXELS) < 5


@pytest.mark.parametrize(("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG"), ("P", "PNG")])
def test_other_colour_modes_become_rgb(mode, format):
    image = Image.fromarray(PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert difference(read_pixels(BytesIO(saved(image, format))), PIXELS) < 6


@pytest.mark.parametrize(("factor", "format"), [(257, "PNG"), (257, "TIFF"), (16, "PNG")])
def test_deep_grey_is_scaled_not_clipped(factor, format):
    pixels = read_pixels(BytesIO(saved(GREY.astype(np.uint16) * factor, format)))
    assert difference(pixels, np.dstack([GREY] * 3)) <= 1


def test_transparent_parts_do_not_turn_dark():
    pixels = np.dstack([PIXELS * disc()[..., None], disc() * 255]).astype(np.uint8)
    assert read_pixels(BytesIO(saved(pixels)))[0, -1].tolist() == [255, 255, 255]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_exif_rotation_is_applied_once(format, orientation):
    expected = np.asarray(ImageOps.exif_transpose(Image.open(BytesIO(saved(PIXELS, "PNG", orientation)))))
    picture = read_picture(
        BytesIO(heic(PIXELS, orientation) if format == "HEIF" else saved(PIXELS, format, orientation))
    )
    assert difference(picture.pixels, expected) < 7
    assert picture.full_shape == expected.shape[:2]


def test_file_array_and_pillow_image_give_nearly_the_same_photo():
    data = saved(skin(shape=(1500, 2100)), "JPEG", 6)
    image = Image.open(BytesIO(data))
    from_file, from_image = read_photo(BytesIO(data)), read_photo(image)
    from_array = read_photo(np.asarray(ImageOps.exif_transpose(image)))
    assert from_file.full_shape == from_image.full_shape == from_array.full_shape == (2100, 1500)
    assert max(difference(from_file.pixels, other.pixels) for other in (from_image, from_array)) < 1
    assert image.size == (2100, 1500)


@pytest.mark.parametrize("values", [PIXELS / 255, PIXELS.astype(float), PIXELS.astype(int), np.moveaxis(PIXELS, 2, 0)])
def test_arrays_of_any_usual_type_and_order_are_read(values):
    assert np.array_equal(read_photo(values).pixels, PIXELS)


def test_thumbnail_carries_no_exif():
    thumbnail = encode_jpeg(read_pixels(BytesIO(photo(orientation=6)), 32))
    assert b"Made-up camera" not in thumbnail
    assert Image.open(BytesIO(thumbnail)).size == (24, 32)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (photo()[:800], "truncated"),
        (photo(format="PNG")[:800], "truncated"),
        (photo(format="BMP")[:800], "truncated"),
        (b"not found\n", "holds text"),
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (png_declaring(50_000, 50_000), "over the limit of 100 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_picture_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_photo(BytesIO(data))


def test_limits_are_set_in_the_environment(monkeypatch):
    monkeypatch.setenv("LESIONWEB_MAX_FILE_MB", "0.001")
    with pytest.raises(InputError, match="LESIONWEB_MAX_FILE_MB"):
        read_photo(BytesIO(photo(format="BMP")))
    monkeypatch.setenv("LESIONWEB_MAX_FILE_MB", "lots")
    with pytest.raises(InputError, match="must be a positive number"):
        read_photo(BytesIO(photo()))


def test_masks_look_drawn_and_photos_do_not():
    flat_photo = np.where(disc()[..., None], (90, 55, 40), (215, 170, 150)).astype(np.uint8)
    for drawn in (mask(), saved(disc().astype(np.uint8))):
        with pytest.raises(Question, match="looks like a mask"):
            check_photo(read_picture(BytesIO(drawn)))
    for pixels in (PIXELS, GREY, flat_photo):
        check_photo(read_picture(BytesIO(saved(pixels))))


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("extension", [".png", ".tif"])
def test_colour_of_any_depth_in_a_16_bit_file_keeps_its_brightness(bits, extension):
    deep = (PIXELS[..., ::-1] / 255 * (2**bits - 1)).round().astype(np.uint16)
    assert difference(read_pixels(BytesIO(cv2.imencode(extension, deep)[1].tobytes())), PIXELS) < 1


def test_colour_profile_is_applied():
    """This profile is sRGB with its red and blue primaries exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    assert difference(read_pixels(BytesIO(saved(PIXELS[..., ::-1], icc_profile=profile))), PIXELS) < 1
    assert difference(read_pixels(BytesIO(saved(PIXELS, icc_profile=b"damaged"))), PIXELS) == 0
