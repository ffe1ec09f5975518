import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from scipy import ndimage

from lesionweb.review.run_length_encoding import encode_rle
from tests.installation import PASSWORD, Installation
from tests.review.clinic import SPOT, Desk, block, first_reference


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, migrated_folder):
    """One server for these tests, each of which has cases of its own."""
    installation = Installation(shutil.copytree(migrated_folder, tmp_path_factory.mktemp("clinic") / "data"))
    facts = json.loads(installation.python("from tests.review.clinic import make_rows; make_rows()"))
    with installation.serving():
        yield SimpleNamespace(url=installation.url, **facts)


@pytest.fixture
def desk(page, clinic):
    return Desk(page, clinic)


@pytest.mark.parametrize("name", ["upright", "rotated"])
def test_editor_paints_under_the_pointer_while_zoomed_and_panned(desk, page, name):
    desk.open(name)
    *spot, fitted = desk.find_spot()
    page.mouse.move(*spot)
    page.mouse.wheel(0, -600)
    desk.drag((700, 400), (790, 330), button="middle")
    x, y, scale = desk.find_spot()
    assert (x, y) == pytest.approx((spot[0] + 90, spot[1] - 70), abs=4)
    assert scale == pytest.approx(4 * fitted, rel=0.15)

    desk.press("b")
    desk.drag((x - 30, y), (x, y), (x + 30, y))
    desk.drag((x + 200, y), (x + 200, y + 50))
    desk.press("Control+z", "Control+z", "Control+Shift+z")
    desk.press_and_leave("Enter")

    saved, first = desk.history(name)
    rows, columns = np.nonzero(saved != first)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(SPOT, abs=0.7)
    assert np.ptp(columns) - np.ptp(rows) == pytest.approx(60 / scale, abs=2.5)
    assert np.array_equal(saved, first_reference() | (saved & block(280, 410, 320, 430)))


def test_editor_tools_store_exactly_what_they_enclose(desk, page):
    desk.open("tools").press("d")
    desk.encircle(480, 300, 600, 350)
    desk.encircle(180, 130, 250, 200, button="right")
    desk.press("p", "x")
    for corner in (300, 380), (350, 380), (700, 20), None, (350, 450), (300, 450):
        page.mouse.click(*desk.on_screen(*corner)) if corner else desk.press("z")
    desk.press("Enter", "k", "o", "m")
    desk.drag(desk.on_screen(100, 500), desk.on_screen(400, 100))
    page.get_by_label("millimetres").fill("50")
    desk.press("Enter")
    expected = (block(200, 150, 500, 400) | block(480, 300, 600, 350)) & ~block(180, 130, 250, 200)
    expected &= ~block(300, 380, 350, 450)
    expect(page.locator("#area")).to_have_text(f"{expected.sum() * 0.1**2:.1f} mm²")
    desk.ready().press_and_leave("Enter")
    assert np.array_equal(desk.history("tools")[0], expected)

    desk.ready().press_and_leave("c")
    desk.ready().press("e")
    page.mouse.click(*desk.on_screen(350, 270))
    desk.press_and_leave("Enter")
    erased = expected & ~desk.history("tools")[0]
    assert ndimage.center_of_mass(erased) == pytest.approx((269.5, 349.5), abs=0.2)

    with page.expect_navigation():
        page.get_by_role("button", name="Restore").last.click()
    assert np.array_equal(desk.history("tools")[0], first_reference())


def test_editor_box_replaces_only_its_inside_and_marks_the_reference(desk, page):
    found = block(420, 320, 580, 380)

    def answer(route):
        assert "400,300,600,500" in route.request.post_data
        assert route.fetch().json()["width"] == 800
        route.fulfill(json=encode_rle(found))  # What the network makes of a blank photo is beside the point.

    page.route("**/box/", answer)
    desk.open("boxed").press("?", "Escape", "n")
    desk.drag(desk.on_screen(600, 500), desk.on_screen(400, 300))
    expect(page.locator("#derived")).to_be_visible()
    desk.ready().press_and_leave("Enter")
    assert np.array_equal(desk.history("boxed")[0], first_reference() & ~block(400, 300, 600, 500) | found)
    expect(page.locator(".history")).to_contain_text("from Network")


def test_editor_reshapes_as_scipy_does(desk, page):
    random = np.random.default_rng(1)
    masks = [ndimage.gaussian_filter(random.normal(size=(40, 50)), blur) > 0 for blur in (0, 0.7, 1.5, 3)]
    answers = desk.open("tools").page.evaluate(
        """async (masks) => {
            const { grow, shrink, smooth, fillHoles, keepLargest } = await import("/static/review/reshape.js");
            const edges = (row) => [...row, 0].flatMap((value, x) => (value !== (row[x - 1] ?? 0) ? [x] : []));
            const pixels = (row) => Array.from({ length: 50 }, (_, x) => row.filter((edge) => edge <= x).length % 2);
            return masks.map((each) => {
                const mask = { width: 50, height: 40, rows: each.map(edges) };
                const changed = [grow(mask, 3), shrink(mask, 3), smooth(mask, 2), fillHoles(mask), keepLargest(mask)];
                return changed.map(({ rows }) => rows.map(pixels));
            });
        }""",
        np.array(masks, int).tolist(),
    )
    disc = np.hypot(*np.mgrid[-3:4, -3:4]) <= 3
    for mask, (grown, shrunk, smoothed, filled, largest) in zip(masks, np.array(answers, bool), strict=True):
        labels = ndimage.label(mask)[0]
        assert np.array_equal(grown, ndimage.binary_dilation(mask, disc))
        assert np.array_equal(shrunk, ndimage.binary_erosion(mask, disc, border_value=1))
        assert np.array_equal(smoothed[:, 2:-2], ndimage.median_filter(mask, 5, mode="nearest")[:, 2:-2])
        assert np.array_equal(filled, ndimage.binary_fill_holes(mask))
        assert np.array_equal(largest, labels == np.bincount(labels[mask]).argmax())


def test_editor_draws_with_a_finger_and_a_pen_and_not_with_a_pinch_or_a_palm(desk, page):
    desk.open("touch").press("d")
    device = page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})

    def touch(*frames):
        for kind, fingers in [("touchStart", frames[0]), *(("touchMove", f) for f in frames[1:]), ("touchEnd", [])]:
            points = [dict(zip("xy", desk.on_screen(*each), strict=True), id=n) for n, each in enumerate(fingers)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    fitted = desk.find_spot()[2]
    touch([(250, 420), (350, 420)], [(225, 420), (375, 420)], [(200, 420), (400, 420)])
    assert desk.find_spot()[2] == pytest.approx(2 * fitted, rel=0.15)
    desk.press("0")
    touch([(600, 100)], [(700, 100)], [(700, 200)], [(600, 200)])
    pen = [(600, 400), (700, 400), (700, 500), (600, 500), (600, 500)]
    for kind, point in zip(["mousePressed", *["mouseMoved"] * 3, "mouseReleased"], pen, strict=True):
        x, y = desk.on_screen(*point)
        event = {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen", "clickCount": 1}
        device.send("Input.dispatchMouseEvent", event | {"buttons": int(kind != "mouseReleased")})
    touch([(50, 450)], [(150, 450)], [(150, 550)])
    desk.press_and_leave("Enter")
    expected = first_reference() | block(600, 100, 700, 200) | block(600, 400, 700, 500)
    assert np.array_equal(desk.history("touch")[0], expected)


def test_editor_draft_survives_a_reload_a_failed_save_and_an_expired_log_in(desk, page):
    desk.open("draft").press("d")
    desk.encircle(600, 100, 700, 200)
    page.reload()
    expect(desk.ready().page.locator("#drafted")).to_contain_text("draft is kept")

    page.context.set_offline(True)
    desk.press("Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    desk.encircle(600, 400, 700, 500)

    page.context.clear_cookies(name="sessionid")
    desk.press("Enter")
    page.get_by_role("link", name="Log in again").click()
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill(PASSWORD)
    desk.press_and_leave("Enter")
    desk.ready().press_and_leave("Enter")
    saved, first = desk.history("draft")
    assert np.array_equal(saved, first | block(600, 100, 700, 200) | block(600, 400, 700, 500))
    expect(desk.open("draft").page.locator("#save")).to_be_disabled()


def test_editor_shows_both_masks_when_two_people_save_at_once(desk, page, browser, clinic):
    with browser.new_context() as elsewhere:
        ben = Desk(elsewhere.new_page(), clinic, "ben")
        for person, box in (desk, (600, 100, 700, 200)), (ben, (600, 400, 700, 500)):
            person.open("shared").press("d")
            person.encircle(*box)
        ben.press_and_leave("Enter")
    page.reload()
    desk.ready().press("Enter")
    conflict = page.get_by_role("dialog", name="ben saved this case")
    expect(conflict.get_by_role("img")).to_have_count(2)
    assert not Axe().run(page, context="#conflict").response["violations"]
    conflict.get_by_role("button", name="Decide later").click()
    assert len(desk.ready().history("shared")) == 2

    desk.press("Enter")
    conflict.get_by_role("button", name="Take theirs").click()
    expect(page.locator("#save")).to_be_disabled()
    desk.ready().press("z")
    desk.press_and_leave("Enter")
    _majority, mine, theirs, first = desk.history("shared")
    assert np.array_equal(mine, first | block(600, 100, 700, 200))
    assert np.array_equal(theirs, first | block(600, 400, 700, 500))


def test_editor_of_a_blind_rater_starts_empty_and_settles_a_conflict_between_tabs(desk, page, clinic):
    tabs = [Desk(page, clinic, "rater"), Desk(page.context.new_page(), clinic, "rater")]
    for tab in tabs:
        tab.open_blind()
    for tab, right in zip(tabs, (350, 500), strict=True):
        tab.press("d")
        tab.encircle(200, 150, right, 400)
    tabs[1].press_and_leave("Enter")
    tabs[0].press("Enter")
    with page.expect_navigation():
        page.get_by_role("button", name="Save mine").click()
    expect(page.locator("#left")).to_have_text("7 left")
    assert any(np.array_equal(mask, block(200, 150, 350, 400)) for mask in Desk(page, clinic).history("blind")[:2])


@pytest.fixture
def gallery(desk, page, clinic):
    """Open a case in the viewer, and return the address of the gallery that it was opened from."""
    address = f"{clinic.url}/runs/{clinic.run}/gallery/?sort=jaccard"
    page.goto(address)
    page.get_by_role("link", name="misplaced").click()
    return address


def test_viewer_zooms_its_panes_in_step(desk, page, gallery):
    desk.ready().press("e", "l", "-")
    page.locator("#opacity").fill("0")
    first, second = (pane.locator("canvas").first for pane in page.locator(".pane").all())
    picture = "async (canvas) => (await new Promise(requestAnimationFrame), canvas.toDataURL())"
    before = first.evaluate(picture)
    desk.drag((300, 400), (380, 440))
    assert before != first.evaluate(picture) == second.evaluate(picture)


def test_viewer_keeps_tags_and_notes(desk, page, gallery):
    desk.ready().press("t")
    page.keyboard.type("Odd <b>\n")
    expect(page.get_by_role("button", name="Remove the tag odd <b>")).to_be_visible()
    desk.press("Escape", "w")
    page.keyboard.type("off centre")
    page.reload()
    expect(page.get_by_label("Notes")).to_have_value("off centre")
    page.evaluate("async () => { while (localStorage.length) await new Promise(requestAnimationFrame); }")
    assert "misplaced" in page.request.get(f"{gallery}&q=centre&tag=odd <b>").text()


def test_viewer_steps_through_the_gallery_and_back_returns_to_it(desk, page, gallery):
    desk.ready().press_and_leave("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text("too wide")
    desk.ready().press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Hold to see the bare photo")
    page.go_back()
    assert page.url == gallery


def test_queue_takes_one_key_a_case_and_rescore_makes_a_new_run(desk, page, clinic):
    heading, left = page.get_by_role("heading", level=1), page.locator("#left")
    page.goto(f"{clinic.url}/datasets/{clinic.dataset}/review/")
    page.get_by_role("link", name="Review references").click()
    expect(heading).to_have_text("misplaced")
    expect(left).to_have_text("3 left")
    desk.ready().press("1")
    desk.ready().press("d")
    desk.encircle(2, 2, 10, 10, shape=(96, 128))
    desk.press_and_leave("c")
    expect(heading).to_have_text("too wide")
    desk.ready().press_and_leave("f")
    expect(left).to_have_text("1 left")
    desk.ready().press_and_leave("a")
    expect(page.locator("#references")).to_contain_text("0 left")
    expect(page.get_by_role("link", name="1 flagged")).to_be_visible()
    page.get_by_role("link", name="Review outlines").click()
    desk.ready().press_and_leave("a")

    corrected, accepted = desk.history("misplaced")[0], desk.history("unlabelled")[0]
    assert corrected[2:10, 2:10].all() and corrected[48, 64] and not corrected[15, 15]
    assert accepted[48, 64] and len(desk.history("fine")) == 1

    old = f"{clinic.url}/runs/{clinic.run}/gallery/?q=unlabelled"
    page.goto(old)
    expect(page.get_by_text("2 references have changed since this run")).to_be_visible()
    page.get_by_role("button", name="Rescore").click()
    expect(page.get_by_role("link", name="unlabelled")).to_contain_text("1.000")
    expect(page.get_by_role("link", name="unlabelled")).to_contain_text("from Threshold", ignore_case=True)
    page.goto(old)
    expect(page.get_by_role("link", name="unlabelled")).to_contain_text("no reference")
