"""Follow links to every kind of page. Set LESIONWEB_SCREENSHOTS to a folder to keep a picture of each."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve
from playwright.sync_api import expect

from tests import made_up

LOOKS = {"wide": (1280, "light"), "narrow": (400, "dark")}
NOT_OURS = ("admin:", "api:")
MUST_REACH = {"review:editor", "review:queue", "evaluation:stages", "reports:compare", "importing:report"}


def faults_of(page, name):
    faults = []
    for look, (width, scheme) in LOOKS.items():
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        if folder := os.environ.get("LESIONWEB_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name.replace(':', '-')}-{look}.png"))
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{name}, {look}: wider than the window")
        faults += [
            f"{name}, {look}: {violation['id']} at {violation['nodes'][0]['target']}"
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in {"serious", "critical"}
        ]
    return faults


def test_every_page_fits_400_px_and_passes_axe_in_light_and_dark(site, page, tmp_path):
    site.create_first_admin(page)
    faults = faults_of(page, "empty")
    page.get_by_role("button", name="Load the synthetic demo").click()
    page.get_by_role("heading", name="Synthetic demo").wait_for()
    (tmp_path / "stray_mask.png").write_bytes(made_up.mask())
    site.run("import_dataset", tmp_path / "stray_mask.png", "--dataset", "Synthetic demo", check=False)
    site.run("evaluate", "Synthetic demo", "--method", "network", "--method", "threshold", "--method", "otsu")

    waiting, seen = [f"{site.url}/"], set()
    while waiting:
        url = waiting.pop(0)
        name = resolve(urlsplit(url).path).view_name
        if name in seen or name.startswith(NOT_OURS):
            continue
        seen.add(name)
        answer = page.request.head(url, max_redirects=0)
        assert answer.status < 400, url
        if answer.status > 300:
            waiting.append(site.url + answer.headers["location"])
        elif answer.headers["content-type"].startswith("text/html"):
            page.goto(url, wait_until="networkidle")
            expect(page.locator(".pending")).to_have_count(0)
            faults += faults_of(page, name)
            waiting += [link for link in page.evaluate("[...document.links].map(a => a.href)") if site.url in link]

    page.context.clear_cookies()
    page.goto(site.url)
    assert faults + faults_of(page, "login") == []
    assert seen >= MUST_REACH
