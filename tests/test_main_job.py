import csv
import re
import zipfile
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect

import segmentation
from segmentation.synthetic import draw_lesion
from tests.factories import png


def test_from_the_first_admin_link_through_upload_run_gallery_and_chart_to_a_csv(site, page, tmp_path):
    download, expected = tmp_path / "download.zip", {}
    with zipfile.ZipFile(download, "w") as archive:
        for seed in range(6):
            name, (pixels, truth), photo = f"drawn_{seed}", draw_lesion(seed, kind="hair"), BytesIO()
            Image.fromarray(pixels).save(photo, "JPEG")
            archive.writestr(f"Data/{name}.jpg", photo.getvalue())
            archive.writestr(f"GroundTruth/{name}_segmentation.png", png(truth))
            for method in ("threshold", "kmeans"):
                found = segmentation.segment(BytesIO(photo.getvalue()), method=method)
                expected[name, method] = (found & truth).sum() / (found | truth).sum()
        archive.writestr("Data/broken.jpg", "not a picture")

    site.create_first_admin(page)
    page.get_by_label("Name of the new dataset").fill("Drawn")
    page.get_by_role("button", name="New dataset").click()
    page.get_by_label("Choose files").set_input_files(download)
    expect(page.get_by_role("row", name="broken.jpg")).to_contain_text("picture")

    page.get_by_role("link", name="Run methods").click()
    for method in ("network", "threshold", "kmeans"):
        page.locator(f"[name=method][value={method}]").set_checked(method != "network")
    page.get_by_role("button", name="Start run").click()
    expect(page.get_by_text(re.compile("6 cases.*finished", re.S))).to_be_visible()
    expect(page.locator(".gallery path.prediction")).to_have_count(12)

    page.get_by_role("link", name="Worst first").click()
    worst = min((name for name, _ in expected), key=lambda name: expected[name, "threshold"])
    expect(page.locator(".gallery .name").first).to_have_text(worst)

    page.get_by_role("link", name="Charts").click()
    expect(page.locator("#cumulative svg.drawing")).to_be_visible()

    page.get_by_role("link", name="Downloads").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Per-case CSV").click()
    with saved.value.path().open(encoding="utf-8-sig") as file:
        rows = {(row["case"], row["method"]): float(row["jaccard"]) for row in csv.DictReader(file)}
    assert rows == pytest.approx(expected)
