"""Follow links to every kind of page. Set LESIONWEB_SCREENSHOTS to a folder to keep a picture of each."""

import os
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve
from playwright.sync_api import expect

from segmentation.methods import method_keys
from tests import made_up

LOOKS = {"wide": (1280, "light"), "narrow": (400, "dark")}
LONG_NAME = "Rückenläsionen_der_Universitätsklinik_2019–2026 " + "très long " * 5 + "<b>皮肤</b>"
CUT_OFF = """async () => {
    document.querySelectorAll("details.fold").forEach(fold => fold.open = true);
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    const frames = [...document.querySelectorAll("main table")].map(table => table.parentElement);
    return frames.filter(each => each.scrollWidth > each.clientWidth).map(each => each.ariaLabel);
}"""
SUBMIT_EACH_TWICE = """async () => {
    const forms = [...document.querySelectorAll("form[method=post]")];
    for (const form of [...forms, ...forms]) {
        form.noValidate = true;
        form.requestSubmit();
        await new Promise(done => setTimeout(done, 40));
    }
}"""
AXE = Axe()
NOT_OURS = ("admin:", "api:")
MUST_REACH = {"review:editor", "review:queue", "evaluation:stages", "reports:compare", "importing:report"}


def faults_of(page, name):
    faults = []
    for look, (width, scheme) in LOOKS.items():
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        faults += [f"{name}, {look}: the table {title} is cut off" for title in page.evaluate(CUT_OFF)]
        if folder := os.environ.get("LESIONWEB_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name.replace(':', '-')}-{look}.png"), full_page=True)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{name}, {look}: wider than the window")
        faults += [
            f"{name}, {look}: {violation['id']} at {violation['nodes'][0]['target']}"
            for violation in AXE.run(page).response["violations"]
            if violation["impact"] in {"serious", "critical"}
        ]
    return faults


def sent_twice(page, name):
    """Submit each form that writes twice. The requests are answered here, so that the page stays."""
    sent = []

    def answer(route):
        sent.append((route.request.url, route.request.post_data))
        route.fulfill(status=204)

    page.route("**", lambda route: answer(route) if route.request.method == "POST" else route.continue_())
    page.evaluate(SUBMIT_EACH_TWICE)
    page.unroute_all()
    return [f"{name}: {url} was sent twice" for (url, _), count in Counter(sent).items() if count > 1]


def test_every_page_fits_passes_axe_in_light_and_dark_and_sends_its_forms_once(site, page, tmp_path):
    site.create_first_admin(page)
    faults = faults_of(page, "empty")
    page.get_by_role("button", name="Load the synthetic demo").click()
    page.get_by_role("heading", name="Synthetic demo").wait_for()
    (tmp_path / "stray_mask.png").write_bytes(made_up.mask())
    site.run("import_dataset", tmp_path / "stray_mask.png", "--dataset", "Synthetic demo", check=False)
    methods = method_keys() if os.environ.get("LESIONWEB_SCREENSHOTS") else ["network", "threshold", "otsu"]
    site.python(
        "from lesionweb.evaluation.configurations.services import save_settings;"
        f"Dataset.objects.update(name={LONG_NAME!r}); Case.objects.filter(pk=1).update(name={LONG_NAME!r});"
        f"save_settings('otsu', name={LONG_NAME[:100]!r}, dataset=Dataset.objects.get())"
    )
    site.run("evaluate", "#1", *(f"--method={each}" for each in (*methods, LONG_NAME[:100].strip())))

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
            faults += sent_twice(page, name)

    page.context.clear_cookies()
    page.goto(site.url)
    assert faults + faults_of(page, "login") == []
    assert seen >= MUST_REACH
