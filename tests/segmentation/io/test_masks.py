import gzip
from io import BytesIO

import cv2
import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from matplotlib import colormaps
from PIL import Image

from segmentation import InputError
from segmentation.io.masks import align_mask, decode_mask, encode_mask, read_mask
from segmentation.io.questions import Question, Reading
from tests.made_up import disc, jaccard, npy, photo, saved, skin

LESION = disc()
SECOND = disc(centre=(0.6, 0.8), radius=0.15)


def painted(lesion, ink, paper=(0, 0, 0)):
    return np.where(lesion[..., None], ink, paper).astype(np.uint8)


def paletted(indices, palette, **options):
    image = Image.fromarray(indices.astype(np.uint8), "P")
    image.putpalette(palette)
    return saved(image, **options)


def tiff(values, **options):
    tifffile.imwrite(buffer := BytesIO(), values, **options)
    return buffer.getvalue()


EXACT = {
    "int64 TIFF": lambda m: tiff(m.astype(np.int64)),
    "1-bit PNG": lambda m: saved(m),
    "1-bit BMP": lambda m: saved(m, "BMP"),
    "1-bit TIFF": lambda m: saved(m, "TIFF", compression="group4"),
    "0/1": lambda m: saved(m.astype(np.uint8)),
    "0/255": lambda m: saved(m * np.uint8(255)),
    "0/100": lambda m: saved(m * np.uint8(100)),
    "16-bit 0/1": lambda m: saved(m.astype(np.uint16)),
    "16-bit 0/255": lambda m: saved(m * np.uint16(255)),
    "16-bit": lambda m: saved(m * np.uint16(65535), "TIFF"),
    "16-bit RGB 0/1": lambda m: cv2.imencode(".png", np.dstack([m] * 3).astype(np.uint16))[1].tobytes(),
    "float TIFF": lambda m: saved(m.astype(np.float32), "TIFF"),
    "white RGB": lambda m: saved(painted(m, (255, 255, 255))),
    "blue": lambda m: saved(painted(m, (0, 0, 255))),
    "0/1 in the red channel": lambda m: saved(painted(m, (1, 0, 0))),
    "red on white": lambda m: saved(painted(m, (255, 0, 0), (255, 255, 255))),
    "viridis": lambda m: saved(painted(m, (253, 231, 36, 255), (68, 1, 84, 255))),
    "alpha only": lambda m: saved(painted(m, (0, 0, 0, 255), (0, 0, 0, 0))),
    "translucent on clear white": lambda m: saved(painted(m, (0, 200, 0, 128), (255, 255, 255, 0))),
    "grey and alpha": lambda m: saved(painted(m, (255, 255), (0, 255))),
    "white at index 0": lambda m: paletted(~m, [255, 255, 255, 0, 0, 0]),
    "VOC palette": lambda m: paletted(m, [0, 0, 0, 128, 0, 0, 0, 128, 0]),
    "clear palette entry": lambda m: paletted(m, [255, 255, 255, 0, 0, 0], transparency=0),
    "GIF": lambda m: saved(m * np.uint8(255), "GIF"),
    "npy": npy,
    "our own": encode_mask,
}
two_valued = arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=5, max_side=24)).filter(
    lambda m: m.any() and not m.all()
)


def read(data, **answers):
    return read_mask(BytesIO(data), Reading(**answers))


def predicted(data, **answers):
    return read_mask(BytesIO(data), Reading(**answers), predicted=True)


@pytest.mark.parametrize("encoding", EXACT)
def test_encoding_gives_the_drawn_mask(encoding):
    assert np.array_equal(read(EXACT[encoding](LESION)), LESION)
    assert np.array_equal(predicted(EXACT[encoding](LESION)), LESION)


@given(two_valued)
def test_any_mask_survives_every_lossless_encoding(lesion):
    for name, encode in EXACT.items():
        assert np.array_equal(read(encode(lesion)), lesion), name


@pytest.mark.parametrize("encoding", [name for name in EXACT if name != "viridis"])
def test_empty_mask_is_empty(encoding):
    if encoding == "red on white":  # A white page alone is a full mask.
        assert read(EXACT[encoding](LESION & False)).all()
    else:
        assert not read(EXACT[encoding](LESION & False)).any()


@given(st.integers(30, 100), st.sampled_from([(255, 255, 255), (255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 0, 0)]))
def test_jpeg_noise_does_not_change_a_mask(quality, ink):
    lesion = disc((120, 160))
    assert jaccard(read(saved(painted(lesion, ink), "JPEG", quality=quality)), lesion) > 0.95


@pytest.mark.parametrize("factor", [2, 8])
@pytest.mark.parametrize("ink", [(255, 255, 255), (255, 0, 0)])
def test_anti_aliased_edges_are_cut_half_way(factor, ink):
    soft = Image.fromarray(painted(disc((48 * factor, 64 * factor)), ink)).reduce(factor)
    assert jaccard(read(saved(soft)), LESION) > 0.94


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (saved((LESION + 2 * SECOND).astype(np.uint8)), ("1", "2")),
        (saved((128 * LESION + 255 * SECOND).astype(np.uint8)), ("128", "255")),
        (saved((LESION + 255 * SECOND).astype(np.uint8)), ("1", "255")),
        (paletted(LESION + 2 * SECOND, [0, 0, 0, 128, 0, 0, 0, 128, 0]), ("#800000", "#008000")),
    ],
    ids=["1 and 2", "grey and white", "1 and 255", "VOC"],
)
def test_several_labels_are_a_question_that_can_be_answered(data, labels):
    for reader in (read, predicted):
        with pytest.raises(Question) as asked:
            reader(data)
        assert sorted(asked.value.options) == sorted(labels)
        assert np.array_equal(reader(data, labels="all"), LESION | SECOND)
        assert np.array_equal(reader(data, labels=labels[0]), LESION)


def test_several_labels_in_a_jpeg_are_a_question_too():
    levels = 128 * disc((120, 160)) + 255 * disc((120, 160), (0.6, 0.8), 0.15)
    with pytest.raises(Question):
        read(saved(levels.astype(np.uint8), "JPEG", quality=95))


def test_an_answer_about_labels_leaves_plain_masks_alone():
    assert np.array_equal(read(EXACT["0/255"](LESION), labels="1"), LESION)


def test_a_photo_is_not_a_mask():
    shaded = (skin() * np.linspace(0.4, 1, 64)[:, None]).astype(np.uint8)
    for data in (saved(shaded), saved(shaded[..., 0]), photo(format="PNG")):
        with pytest.raises(InputError, match="like a photo"):
            read(data)


RAMP = np.tile(np.linspace(0.005, 0.995, 100), (10, 1))
LOGITS = np.log(RAMP / (1 - RAMP))


def npz(**arrays):
    np.savez_compressed(buffer := BytesIO(), **arrays)
    return buffer.getvalue()


def nifti(values):
    return gzip.compress(nibabel.Nifti1Image(values, np.eye(4)).to_bytes())


@pytest.mark.parametrize(
    "data",
    [
        saved((RAMP * 255).round().astype(np.uint8)),
        saved((RAMP * 65535).astype(np.uint16)),
        npy(RAMP),
        npy(RAMP.astype(np.float16)[None, None]),
        npy(np.stack([1 - RAMP, RAMP])),
        npy(LOGITS[None]),
        npy(np.stack([-LOGITS / 2, LOGITS / 2])),
        npz(probabilities=np.stack([1 - RAMP, RAMP])[:, None], spacing=np.ones(3)),
        nifti(RAMP.T[..., None].astype(np.float32)),
        tiff(RAMP),
    ],
    ids=["8-bit", "16-bit", "npy", "batch of one", "softmax", "logits", "two logits", "npz", "NIfTI", "float64 TIFF"],
)
def test_probabilities_are_cut_at_the_threshold(data):
    assert predicted(data).sum() == 500
    assert predicted(data, threshold=0.8).sum() == 200


@pytest.mark.parametrize("name", ["viridis", "plasma", "inferno", "magma", "cividis", "jet", "turbo", "hot"])
def test_probabilities_in_a_colour_map_are_read_back(name):
    data = saved(colormaps[name](RAMP, bytes=True))
    assert (predicted(data).sum(), predicted(data, threshold=0.8).sum()) == (500, 200)
    assert np.array_equal(predicted(saved(colormaps[name](LESION * 1.0, bytes=True))), LESION)


def test_threshold_applies_to_a_map_of_two_faint_values():
    data = saved(np.where(LESION, 40, 3).astype(np.uint8))
    assert not predicted(data).any()
    assert np.array_equal(predicted(data, threshold=0.1), LESION)


def test_tiff_of_several_pages_is_a_question():
    data = tiff(np.stack([LESION, SECOND]).astype(np.uint8), photometric="minisblack")
    with pytest.raises(Question, match="2 pages"):
        read(data)
    assert np.array_equal(read(data, page=2), SECOND)


def test_faint_probabilities_are_not_stretched_into_a_lesion():
    assert not predicted(saved((RAMP * 60).astype(np.uint8))).any()
    assert not predicted(npy(LESION * 0.3)).any()


def test_a_threshold_leaves_hard_masks_alone():
    for encoding in ("0/1", "0/255", "16-bit 0/255", "npy"):
        assert np.array_equal(predicted(EXACT[encoding](LESION), threshold=0.7), LESION), encoding


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy(np.array([{"a": 1}]), allow_pickle=True), "pickled"),
        (nifti(np.zeros((8, 8, 8), np.uint8)), "volume of 8 × 8 × 8"),
        (npz(a=RAMP, b=RAMP), "holds 2 arrays"),
        (npy(RAMP * np.nan), "NaN"),
        (npy(RAMP)[:200], "truncated"),
        (npy(RAMP).replace(b"(10, 100), }    ", b"(50000, 50000),}"), "megapixels"),
        (npy(np.zeros(5)), "not a picture"),
        (saved(LESION)[:-30], "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_prediction_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        predicted(data)


def test_inverted_mask_is_noticed_and_can_be_turned_back():
    assert [decode_mask(each).traits.polarity for each in (~LESION, LESION, LESION | True)] == [-1, 1, 0]
    assert np.array_equal(read(saved(~LESION), lesion="black"), LESION)


def test_mask_follows_a_quarter_turn_whichever_picture_it_was_drawn_on():
    upright = np.rot90(LESION, -1)
    assert np.array_equal(align_mask(LESION, (640, 480), 6), upright)
    assert np.array_equal(align_mask(upright, (640, 480), 6), upright)


def test_half_turn_is_a_question():
    with pytest.raises(Question, match="cannot tell"):
        align_mask(LESION, (48, 64), 3)
    assert np.array_equal(align_mask(LESION, (48, 64), 3, "stored"), LESION[::-1, ::-1])
    assert np.array_equal(align_mask(LESION, (48, 64), 3, "upright"), LESION)


def test_mask_of_another_aspect_ratio_is_refused_unless_it_is_a_prediction():
    with pytest.raises(InputError, match="64 × 48 and its photo 64 × 64"):
        align_mask(LESION, (64, 64), 1)
    assert align_mask(LESION, (64, 64), 1, stretch=True).shape == (48, 64)
