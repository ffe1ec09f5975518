import re
from pathlib import Path

from playwright.sync_api import expect

SET_UP = """
from lesionweb.accounts.models import User
from lesionweb.datasets.services import create_dataset
from tests.factories import finished_run
from tests.installation import PASSWORD
from tests.reports.rectangles import WIDTHS, add_cases, upload
dataset = create_dataset(name="Synthetic", owner=User.objects.create_superuser("admin", password=PASSWORD))
add_cases(dataset)
finished_run(dataset, *(upload(dataset, name, widths).name for name, widths in WIDTHS.items()))
"""


def test_clicking_a_chart_opens_its_cases_and_the_download_follows_the_filter(installation, page):
    installation.python(SET_UP)
    with installation.serving():
        installation.log_in(page)
        page.goto(f"{installation.url}/runs/1/compare/")
        page.locator('#versus a[aria-label^="ISIC_0000000"]').hover()
        expect(page.locator("#tip")).to_have_text("ISIC_0000000: =1+1 1.000, <b>x</b> 0.925")
        page.mouse.down()
        page.mouse.up()
        expect(page.get_by_role("heading", level=1)).to_contain_text("ISIC_0000000")

        page.go_back()
        page.get_by_role("link", name="Charts").click()
        page.locator("#distribution").get_by_label("a_b & 50%: 2 cases, 0.8 to 0.85").click()
        expect(page.get_by_text("ISIC_0000001").first).to_be_visible()
        expect(page.get_by_text("ISIC_0000002").first).to_be_visible()
        expect(page.get_by_text("ISIC_0000003")).to_have_count(0)

        page.goto(f"{installation.url}/runs/1/tables/")
        page.locator(".filters summary").click()
        with page.expect_navigation():
            page.get_by_label("Diagnosis").first.select_option("diagnosis=melanoma")
        with page.expect_download() as download:
            page.get_by_role("link", name="Per-case CSV").click()
        assert len(Path(download.value.path()).read_bytes().splitlines()) == 1 + 4 * 4


def test_charts_that_arrive_late_move_nothing_and_filters_work_before_the_modules_load(installation, page):
    installation.python(SET_UP)
    with installation.serving(workers=0):
        installation.log_in(page)
        page.route(re.compile("chart="), lambda route: None)  # Held until the route is removed.
        page.goto(f"{installation.url}/runs/1/charts/")
        places = "[...document.querySelectorAll('.pending, .drawing')].map(e => e.getBoundingClientRect().toJSON())"
        before = page.evaluate(places)
        page.unroute_all()
        expect(page.locator(".drawing")).to_have_count(5)
        assert page.evaluate(places) == before

        page.route(re.compile("(site|charts).js"), lambda route: route.abort())
        page.goto(f"{installation.url}/runs/1/tables/")
        page.locator(".filters summary").click()
        page.get_by_label("Diagnosis").first.select_option("diagnosis=melanoma")
        expect(page).to_have_url(re.compile("melanoma"))


def test_choices_follow_from_tab_to_tab_no_table_is_cut_off_and_the_nearest_point_wins(admin_tab, live_server, run):
    page, (best, patchy, close, _) = admin_tab, run.configurations
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(
        f"{live_server.url}/runs/{run.pk}/compare/?metric=dice&method={best.pk}&method={patchy.pk}&method={close.pk}"
    )
    page.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)")
    cut_off = (
        "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth).map(e => e.ariaLabel)"
    )
    assert page.evaluate(cut_off) == []
    for tab in ("Gallery", "Tables", "Downloads", "Charts"):
        page.get_by_role("navigation", name="Run").get_by_role("link", name=tab).click()
        expect(page).to_have_url(re.compile(f"{tab.lower()}/.*metric=dice&method={best.pk}&method={patchy.pk}"))
        assert page.evaluate(cut_off) == []

    expect(page.locator(".drawing")).to_have_count(5)
    beneath, above = (page.locator("#cumulative .spots circle").nth(number) for number in (-2, -1))
    above.evaluate(
        "(point, other) => ['cx', 'cy'].forEach(key => point.setAttribute(key, +other.getAttribute(key) + 2))",
        beneath.element_handle(),
    )
    wanted = beneath.evaluate("point => point.parentNode.getAttribute('href')")
    beneath.click(force=True)
    expect(page).to_have_url(live_server.url + wanted)
