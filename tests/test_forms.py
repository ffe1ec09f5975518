"""What static/forms.js promises of every form, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from lesionweb.accounts.models import Token, User
from lesionweb.datasets.models import Activity, Dataset
from lesionweb.datasets.services import create_dataset
from tests.factories import finished_run
from tests.reports.rectangles import add_cases, upload


@pytest.fixture
def admin_dataset(admin_user):
    return create_dataset(name="Synthetic", owner=admin_user)


def double_click(tab, name):
    """The second press comes while the first is on its way."""
    with tab.expect_navigation():
        tab.get_by_role("button", name=name).evaluate("b => { b.click(); setTimeout(() => b.click(), 5); }")


def test_a_double_click_or_a_reload_acts_once(admin_tab, admin_dataset):
    tab = admin_tab
    tab.goto("/people/")
    tab.get_by_label("Username of the new person").fill("ada")
    double_click(tab, "Invite")
    expect(tab.get_by_label("One-time link")).to_have_value(re.compile("/accounts/welcome/"))
    assert Activity.objects.filter(action="invited").count() == 1

    tab.goto("/accounts/tokens/")
    tab.get_by_label("Name of the new token").fill("training")
    double_click(tab, "New token")
    expect(tab.get_by_label("Your token")).to_have_value(re.compile("^lw_"))
    tab.reload()
    expect(tab.get_by_label("Your token")).to_have_count(0)
    assert Token.objects.count() == 1

    tab.goto(f"/datasets/{admin_dataset.pk}/delete/")
    tab.get_by_label("Type the dataset's name").fill("Synthetic")
    double_click(tab, "Delete for good")
    expect(tab.locator(".notice.success")).to_contain_text("deleted")


def test_a_refusal_stands_beside_its_form_with_what_was_typed(admin_tab, admin_dataset, admin_user):
    tab, other = admin_tab, create_dataset(name="Épaule", owner=admin_user)
    for path, label, text, cause in [
        ("/", "Name of the new dataset", "épaule", "already have"),
        (f"/datasets/{admin_dataset.pk}/settings/", "Name", other.name, "already have"),
        ("/people/", "Username of the new person", "<b> x", "no spaces"),
        (f"/datasets/{admin_dataset.pk}/members/", "Username of the new member", "admin", "already a member"),
    ]:
        tab.goto(path)
        field = tab.locator("main").get_by_label(label)
        field.fill(text)
        field.press("Enter")
        expect(tab.locator("main form", has=tab.get_by_label(label)).get_by_role("alert")).to_contain_text(cause)
        expect(field).to_have_value(text)
        expect(tab).to_have_url(path)
    assert (Dataset.objects.get(pk=admin_dataset.pk).name, User.objects.count()) == ("Synthetic", 1)


def test_back_shows_the_filter_that_the_address_has_and_a_link_follows_a_typed_search(admin_tab, admin_dataset):
    tab = admin_tab
    add_cases(admin_dataset, 6)
    run = finished_run(admin_dataset, upload(admin_dataset, "mine", [30] * 6).name)
    pages = [f"/runs/{run.pk}/{each}/" for each in ("gallery", "tables", "downloads")]
    for path in [f"/datasets/{admin_dataset.pk}/", f"/datasets/{admin_dataset.pk}/export/", *pages]:
        tab.goto(path)
        menu = tab.get_by_label("Diagnosis").first
        with tab.expect_navigation():
            menu.select_option("diagnosis=melanoma", force=True)
        tab.go_back()
        expect(menu).to_have_value("")
        tab.go_forward()
        expect(menu).to_have_value("diagnosis=melanoma")

    tab.goto(pages[-1])
    tab.get_by_label("Search").fill("0000003")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Per-case CSV").click()
    assert len(download.value.path().read_bytes().splitlines()) == 2
