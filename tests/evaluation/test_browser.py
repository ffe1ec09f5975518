import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import segmentation
from segmentation.synthetic import draw_lesion


@pytest.fixture
def tab(site, page):
    site.create_first_admin(page)
    return page


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.suggested_filename, np.array(Image.open(io.BytesIO(download.value.path().read_bytes())))


def test_changing_a_parameter_redraws_the_stages_and_the_score_and_can_start_a_run(site, tab):
    tab.get_by_role("button", name="Load the synthetic demo").click()
    tab.get_by_role("heading", name="Synthetic demo").wait_for()
    tab.goto(f"{site.url}/cases/1/stages/?method=ncarg")
    pictures = tab.locator(".stages img")
    before, score = pictures.evaluate_all("all => all.map(img => img.src)"), tab.locator("#jaccard").inner_text()
    tab.evaluate("window.samePage = true")

    tab.locator("details.shared summary").click()
    tab.locator("[name='param.margin']").fill("3")

    expect(tab.locator("#jaccard")).not_to_have_text(score)
    assert float(tab.locator("#jaccard").inner_text()) < float(score)
    assert pictures.evaluate_all("all => all.map(img => img.src)") != before
    assert tab.evaluate("window.samePage")

    tab.get_by_label("A name for these settings").fill("Wide margin")
    tab.get_by_role("button", name="Run on the dataset").click()
    expect(tab.get_by_role("heading", name="Wide margin")).to_be_visible()
    expect(tab.get_by_text(re.compile("24 cases.*finished", re.S))).to_be_visible()


def test_outline_a_photo_shows_downloads_and_keeps(site, tab, tmp_path):
    photo, blank, text = tmp_path / "mole.jpg", tmp_path / "skin.png", tmp_path / "notes.jpg"
    Image.fromarray(draw_lesion(3, (600, 900))[0]).save(photo)
    Image.new("RGB", (400, 300), (214, 170, 150)).save(blank)
    text.write_text("not a picture")
    tab.get_by_role("link", name="Outline a photo").click()
    tab.locator("input[type=file]").set_input_files([photo, blank, text])

    mole, skin, notes = (tab.locator("#photos > li", has_text=path.name) for path in (photo, blank, text))
    expect(mole).to_contain_text("Confidence")
    expect(mole.locator("path.prediction")).to_have_attribute("d", re.compile("^M"))
    expect(skin).to_contain_text("No lesion found")
    expect(notes.locator(".error")).to_contain_text("picture")

    name, mask = downloaded(tab, mole.get_by_role("button", name="Mask"))
    assert name == "mole_segmentation.png"
    assert np.array_equal(mask > 0, segmentation.segment(photo, method="network"))

    mole.get_by_role("button", name="otsu", exact=True).click()
    expect(mole.locator("[data-answer]")).to_contain_text("Otsu")
    _, mask = downloaded(tab, mole.get_by_role("button", name="Mask"))
    assert np.array_equal(mask > 0, segmentation.segment(photo, method="otsu"))

    tab.locator("#keep").get_by_label("Name").fill("Clinic")
    tab.get_by_role("button", name="Keep these photos").click()
    expect(tab.get_by_role("heading", name="Clinic")).to_be_visible()
    tab.get_by_role("link", name="Datasets").first.click()
    expect(tab.get_by_role("link", name="Clinic")).to_contain_text("2 cases")
