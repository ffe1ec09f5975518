"""A photo with two lesions, on the page and in the API."""

import io

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from playwright.sync_api import expect

from lesionweb.accounts.tokens import create_token
from segmentation.synthetic import draw_lesion
from tests.factories import png


@pytest.fixture(scope="module")
def pair():
    """A lesion beside a smaller copy of itself, and the mask of each."""
    pixels, lesion = draw_lesion(0, (300, 300))
    small, spot = (
        cv2.copyMakeBorder(cv2.resize(plane, (240, 240)), 30, 30, 30, 30, cv2.BORDER_REFLECT)
        for plane in (pixels, lesion.view(np.uint8))
    )
    nothing = np.zeros_like(lesion)
    return png(np.hstack([pixels, small])), np.hstack([lesion, nothing]), np.hstack([nothing, spot > 0])


def overlap(content, expected):
    mask = np.array(Image.open(io.BytesIO(content))) > 0
    return (mask & expected).sum() / (mask | expected).sum()


@pytest.fixture
def segment(client, owner):
    headers = {"authorization": f"Bearer {create_token(user=owner, name='t')}"}
    return lambda photo, **fields: client.post(
        "/api/segment", {"photo": SimpleUploadedFile("a.png", photo), **fields}, headers=headers
    )


def test_the_api_reports_the_other_lesion(segment, pair):
    photo, _, small = pair
    [other] = segment(photo, format="json").json()["others"]
    assert (other["number"], other["area"]) == (2, pytest.approx(small.sum(), rel=0.4))
    assert min(other["outline"][0][::2]) > 0.5
    first = segment(photo)
    assert (first["Other-Lesions"], first.get("Reason")) == ("1", None)


def test_the_api_outlines_the_lesion_that_is_asked_for(segment, pair):
    photo, large, small = pair
    assert overlap(segment(photo).getvalue(), large) > 0.75
    assert overlap(segment(photo, lesion=2).getvalue(), small) > 0.7
    assert [other["number"] for other in segment(photo, lesion=2, format="json").json()["others"]] == [1]
    assert "There is no lesion 3" in segment(photo, lesion=3).text


def test_the_api_says_why_a_mask_is_empty(segment):
    skin = png(np.full((200, 300, 3), (214, 170, 150), np.uint8))
    assert segment(skin)["Reason"] == segment(skin, format="json").json()["reason"] == "No lesion found"


def test_a_click_on_the_other_lesion_chooses_it_for_the_download(site, page, pair):
    photo, _, small = pair
    site.create_first_admin(page)
    page.get_by_role("link", name="Outline a photo").click()
    page.locator("input[type=file]").set_input_files({"name": "two.png", "mimeType": "image/png", "buffer": photo})
    expect(page.locator("#photos")).to_contain_text("2 lesions found")
    page.locator("path.other").click()
    expect(page.get_by_role("button", name="Lesion 2")).to_have_attribute("aria-pressed", "true")
    with page.expect_download() as download:
        page.get_by_role("button", name="Mask", exact=True).click()
    assert overlap(download.value.path().read_bytes(), small) > 0.7
