import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.made_up import disc, mask, photo, write, zipped


@pytest.fixture
def upload_page(site, page):
    site.create_first_admin(page)
    page.get_by_label("Name of the new dataset").fill("Synthetic")
    page.get_by_role("button", name="New dataset").click()
    page.wait_for_url("**/import/")
    return page


def drop(page, path):
    """Drag a file or folder in from outside the browser."""
    page.wait_for_load_state()
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})


def assert_accessible(page):
    results = Axe().run(page)
    assert not results.violations_count, results.generate_snapshot()


def test_upload_resumes_after_a_dropped_connection_and_a_reload(upload_page, tmp_path):
    page, requests = upload_page, []
    files = {"a.jpg": photo(), "notes.pdf": os.urandom(20 << 20), "a_mask.png": mask()}
    archive = write(tmp_path, {"set.zip": zipped(files, compression=0)}) / "set.zip"

    def drop_all_but_the_third(route):
        requests.append(route)
        route.continue_() if len(requests) == 3 else route.abort()

    page.route("**/part/", drop_all_but_the_third)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Choose files").set_input_files(archive)
    expect(page.get_by_role("status")).to_contain_text("8.0 MB of 20.0 MB · the connection is lost")
    page.reload()
    page.unroute("**/part/")
    expect(page.get_by_text("Choose the same files again")).to_be_visible()
    assert_accessible(page)

    requests.clear()
    page.on("request", lambda request: request.url.endswith("/part/") and requests.append(request))
    page.get_by_label("Choose files").set_input_files(archive)
    expect(page.get_by_text("1 new case and 1 new mask.")).to_be_visible()
    assert len(requests) == 2


def test_upload_of_a_folder_a_question_predictions_and_kept_photos(upload_page, tmp_path):
    page = upload_page
    files = {f"images/{at}.jpg": photo(at) for at in range(110)} | {"masks/7.png": mask(~disc()), "bad.jpg": b"text"}
    drop(page, write(tmp_path / "set", files))
    expect(page.get_by_text("110 new cases and 0 new masks.")).to_be_visible()
    expect(page.get_by_role("row", name="set/bad.jpg")).to_contain_text("holds text")
    assert_accessible(page)
    page.get_by_label("Black is the lesion").check()
    page.get_by_role("button", name="Answer").click()
    expect(page.get_by_text("110 new cases and 1 new mask.")).to_be_visible()

    page.get_by_role("link", name="Import more").click()
    page.get_by_label("My model's predictions").check()
    page.get_by_label("Method's name").fill("my net")
    page.get_by_label("Choose a folder").set_input_files(write(tmp_path / "out", {"7_pred.png": mask()}))
    expect(page.get_by_text("my net, version 1: 1 prediction.")).to_contain_text("Missing: 109 cases")
    page.get_by_role("link", name="Score my net").click()
    expect(page.get_by_label("my net")).to_be_checked()

    page.get_by_role("link", name="Outline a photo").click()
    page.get_by_label("Choose photos").set_input_files(tmp_path / "set/images/7.jpg")
    page.get_by_label("Name", exact=True).fill("Kept")
    page.get_by_role("button", name="Keep these photos").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Kept")
    expect(page.get_by_text("from Network")).to_be_visible()
