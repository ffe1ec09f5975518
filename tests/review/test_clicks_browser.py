"""Correcting by clicks, from the first click to a fitted style, on a server in this process."""

from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

import segmentation
from lesionweb.review.saving import save_mask
from segmentation.clicks.simulation import deepest_click
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, do_all_work, finished_run, png
from tests.made_up import jaccard
from tests.review.clinic import Desk

SHAPE = 192, 256
PIXELS, TRUTH = draw_lesion(3, SHAPE)
ROW = round(np.nonzero(TRUTH)[0].mean())

HOLD_REQUESTS = """() => {
    const { fetch } = window, { promise, resolve } = Promise.withResolvers();
    Object.assign(window, { release: resolve, fetch: (...request) => promise.then(() => fetch(...request)) });
}"""


@pytest.fixture
def desk(admin_tab, admin_client, live_server):
    clinic = SimpleNamespace(url=live_server.url, sessions={"ana": admin_client.session.session_key})
    return Desk(admin_tab, clinic)


def edit(desk, case):
    desk.page.goto(f"/cases/{case.pk}/edit/")
    return desk.ready()


def saved(desk, case):
    desk.ready().press_and_leave("Enter")
    case.refresh_from_db()
    return case.reference.read()


def test_clicks_mend_a_bad_outline_can_be_undone_and_mark_the_reference(desk, dataset):
    bad = TRUTH & (np.arange(SHAPE[1]) < np.nonzero(TRUTH)[1].mean())
    case, page, clicks = add_case(dataset, "a", seed=3, shape=SHAPE, reference=bad), desk.page, []
    edit(desk, case)
    while jaccard(mask := segmentation.refine(PIXELS, clicks, bad), TRUTH) < 0.9:
        clicks.append(deepest_click(mask, TRUTH))
        page.mouse.dblclick(*desk.on_screen(clicks[-1].x + 0.5, clicks[-1].y + 0.5, SHAPE))
        desk.ready()
    assert 1 <= len(clicks) <= 4
    page.mouse.click(*desk.on_screen(5, 5, SHAPE))
    desk.ready().press("z")
    page.reload()
    assert np.array_equal(saved(desk, case), mask)
    assert (case.reference.origin, case.reference.derived_from) == ("edited", "Network")


def test_a_finger_drags_the_border_and_quick_taps_all_count_and_brushwork_stays(desk, dataset):
    case, page = add_case(dataset, "a", seed=3, shape=SHAPE, reference=False), desk.page
    start = segmentation.segment(PIXELS)
    left, right = np.flatnonzero(start[ROW])[[0, -1]]
    edit(desk, case)
    page.get_by_label("Start from another method").select_option(label="Network")
    desk.ready().press("d")
    desk.encircle(left - 6, ROW - 2, left + 4, ROW + 2, SHAPE)
    desk.press("i")
    device = page.context.new_cdp_session(page)
    device.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(*points):
        for number, point in enumerate(points):
            fingers = [dict(zip("xy", desk.on_screen(*point, SHAPE), strict=True))]
            kind = "touchMove" if number else "touchStart"
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.evaluate(HOLD_REQUESTS)
    touch((right + 1, ROW), (right + 6, ROW), (right + 10.5, ROW + 0.5))
    top, bottom = np.flatnonzero(start[:, middle := (left + right) // 2])[[0, -1]] + (-10, 10)
    touch((middle + 0.5, top + 0.5))
    touch((middle + 0.5, bottom + 0.5))
    page.evaluate("release()")
    mask = saved(desk, case)
    assert mask[top, middle] and mask[bottom, middle]
    assert np.flatnonzero(mask[ROW])[-1] == pytest.approx(right + 10, abs=2)
    assert mask[ROW - 2 : ROW + 2, left - 6 : left + 4].all()


def test_ten_corrections_lead_to_a_style_that_the_rest_start_from(desk, dataset, owner):
    cases, page = [add_case(dataset, f"{seed:02}", seed=seed, reference=False) for seed in range(12)], desk.page
    wide = [segmentation.segment(draw_lesion(seed, (96, 128))[0], margin=0.2) for seed in range(12)]
    run = finished_run(dataset, "network")
    for case, mask in zip(cases[:9], wide, strict=False):
        save_mask(case=case, mask=mask, user=owner, based_on=None, start=case.predictions.get())
    assert not dataset.tunings.exists()

    page.goto(f"/cases/{cases[9].pk}/edit/?queue=outlines&run={run.pk}")
    desk.ready()
    x, y, _ = deepest_click(cases[9].predictions.get().read(), wide[9])
    page.mouse.click(*desk.on_screen(x + 0.5, y + 0.5, (96, 128)))
    desk.ready().press_and_leave("Enter")
    do_all_work()
    expect(page.locator("#offer")).to_contain_text("cross-validated on 10 cases")
    with page.expect_navigation():
        page.get_by_role("button", name="Start from this style").click()
    expect(page.locator("#drawing-name")).to_have_text("Synthetic style")
    expect(page.locator("[data-guide]:visible")).to_have_text("Network")
    number = int(page.get_by_role("heading", level=1).inner_text())
    desk.ready().press_and_leave("a")
    cases[number].refresh_from_db()
    reference = cases[number].reference
    assert (reference.origin, reference.derived_from) == ("accepted", "Synthetic style")
    assert jaccard(reference.read(), wide[number]) > 0.92

    for earlier in (number, 9):
        desk.ready().press_and_leave("ArrowLeft")
        expect(page.get_by_role("heading", level=1)).to_have_text(f"{earlier:02}")


def test_keys_rest_behind_their_list_and_undo_brings_back_an_abandoned_polygon(desk, dataset):
    case, page = add_case(dataset, "a", shape=SHAPE, reference=False), desk.page
    edit(desk, case).press("p", "?")
    page.evaluate("document.activeElement.blur()")
    desk.press("b", "Escape")
    expect(page.locator("[data-tool=polygon]")).to_have_attribute("aria-pressed", "true")
    for corner in (10, 10), (50, 10), (50, 30), (10, 30):
        page.mouse.click(*desk.on_screen(*corner, SHAPE))
    desk.press("Escape", "z", "Enter")
    assert saved(desk, case).sum() == 40 * 20
    assert case.reference.origin == "drawn"


def test_a_note_survives_its_tab_and_never_returns_over_a_newer_one(desk, dataset):
    case, page = add_case(dataset, "a"), desk.page
    other = page.context.new_page()
    other.goto(f"/cases/{case.pk}/")
    other.locator("body[data-ready]").wait_for()
    other.get_by_label("Notes").fill("mine")
    other.evaluate(HOLD_REQUESTS)
    other.close()
    type(case).objects.update(notes="newer")

    edit(desk, case)
    expect(page.get_by_label("Notes")).to_have_value("newer")
    page.get_by_role("button", name="Add it").click()
    expect(page.locator("#notes-status")).to_have_text("Notes saved.")
    case.refresh_from_db()
    assert case.notes == "newer\n\nmine"


def test_a_flagged_reference_is_accepted_from_the_flagged_link_and_restore_keeps_the_view(desk, dataset, owner):
    case, page = add_case(dataset, "a", seed=3, shape=SHAPE), desk.page
    run = finished_run(dataset, "otsu")
    case.tags.create(text="flagged")
    page.goto(f"/datasets/{dataset.pk}/review/")
    page.get_by_role("link", name="1 flagged").click()
    page.locator(".tiles a").click()
    desk.ready().press_and_leave("a")
    assert not case.tags.exists() and case.reference.confirmation

    save_mask(case=case, mask=~TRUTH, user=owner, based_on=case.reference, start=case.reference)
    page.goto(view := f"/cases/{case.pk}/?run={run.pk}&q=a")
    with page.expect_navigation():
        page.get_by_role("button", name="Restore").click()
    assert page.url.endswith(view)


def test_a_card_takes_clicks_can_be_removed_and_is_kept_as_shown(desk, dataset, tmp_path):
    page, paths = desk.page, [tmp_path / "mole.png", tmp_path / "spare.png"]
    for path, pixels in zip(paths, (PIXELS, PIXELS[::-1]), strict=True):
        path.write_bytes(png(pixels))
    page.goto("/outline/")
    page.locator("input[type=file]").set_input_files(paths)
    mole, spare = (page.locator("#photos > li", has_text=path.name) for path in paths)
    expect(spare).to_contain_text("Confidence")
    spare.get_by_role("button", name="Remove").click()
    box, right = mole.locator("svg").bounding_box(), np.flatnonzero(segmentation.segment(PIXELS)[ROW])[-1]

    def at(x, y):
        return box["x"] + (x + 0.5) * box["width"] / SHAPE[1], box["y"] + (y + 0.5) * box["height"] / SHAPE[0]

    desk.drag(at(right, ROW), at(right + 12, ROW))
    page.mouse.click(*at(5, 5))
    mole.get_by_role("button", name="Undo click 2").click()
    page.locator("#keep").get_by_label("Dataset").select_option(label="Synthetic")
    with page.expect_navigation():
        page.get_by_role("button", name="Keep these photos").click()
    reference = dataset.cases.get().reference
    assert np.array_equal(reference.read(), segmentation.refine(PIXELS, [(right + 12, ROW, None)]))
