import numpy as np
import pytest
from scipy import ndimage

import segmentation
from segmentation.errors import InputError
from segmentation.io.pictures import read_photo
from segmentation.methods.network import NETWORK
from segmentation.settings import Settings, read_settings
from segmentation.style import Candidates
from segmentation.synthetic import draw_lesion
from tests.made_up import jaccard

PHOTOS = [draw_lesion(seed, (192, 256))[0] for seed in range(7)]


def drawn_wider(pixels, share):
    mask = segmentation.segment(pixels)
    depth = ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)
    return depth > -share * (mask.sum() / np.pi) ** 0.5


def fit(shares):
    candidates = Candidates(NETWORK.defaults)
    cases = zip(PHOTOS, shares, strict=False)
    return candidates.choose([candidates.jaccards(read_photo(each), drawn_wider(each, share)) for each, share in cases])


@pytest.mark.parametrize("share", [-0.15, 0.2])
def test_a_fitted_style_gains_on_a_new_photo_what_it_promised(share):
    found, reference = fit([share] * 6), drawn_wider(PHOTOS[6], share)
    before, after = (
        jaccard(segmentation.segment(PHOTOS[6], **each.model_dump()), reference)
        for each in (NETWORK.defaults, found.params)
    )
    assert after > 0.94
    assert found.interval[0] > 0
    assert (found.before, found.gain) == pytest.approx((before, after - before), abs=0.05)


def test_defaults_stay_where_the_references_share_no_style():
    found = fit([0.2, -0.1, 0.15, -0.15])
    assert found.params == NETWORK.defaults
    assert found.interval[0] < 0


def test_one_case_is_too_few():
    with pytest.raises(InputError, match="at least 2 cases"):
        fit([0.2])


def test_settings_come_back_from_their_file_and_another_file_is_refused(tmp_path):
    path = tmp_path / "ours.json"
    path.write_bytes(Settings(name="Ours 皮", method="network", params={"margin": 0.1}, fitted_on=["a"]).encode())
    method = read_settings(path).as_method()
    assert (method.label, method.defaults.margin, method.fitted_on - NETWORK.fitted_on) == ("Ours 皮", 0.1, {"a"})
    path.write_text('{"images": []}')
    with pytest.raises(InputError, match="not a file of lesionweb settings"):
        read_settings(path)
