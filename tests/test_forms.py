"""What static/forms.js promises of every form, in a real browser."""

import re

import pytest
from django.urls import reverse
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


def test_a_double_click_invites_once(admin_tab):
    tab = admin_tab
    tab.goto("/people/")
    tab.get_by_label("Username of the new person").fill("ada")
    double_click(tab, "Invite")
    expect(tab.get_by_label("One-time link")).to_have_value(re.compile("/accounts/welcome/"))
    assert Activity.objects.filter(action="invited").count() == 1


def test_a_double_click_or_a_reload_makes_one_token(admin_tab):
    tab = admin_tab
    tab.goto("/accounts/tokens/")
    tab.get_by_label("Name of the new token").fill("training")
    double_click(tab, "New token")
    expect(tab.get_by_label("Your token")).to_have_value(re.compile("^lw_"))
    tab.reload()
    expect(tab.get_by_label("Your token")).to_have_count(0)
    assert Token.objects.count() == 1


def test_a_double_click_deletes_once_and_says_so(admin_tab, admin_dataset):
    tab = admin_tab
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
        tab.locator(".filters summary").click()
        with tab.expect_navigation():
            menu.select_option("diagnosis=melanoma")
        expect(tab.locator(".filters .applied")).to_have_text("diagnosis = melanoma")
        tab.go_back()
        expect(menu).to_have_value("")
        expect(tab.locator(".filters .applied")).to_have_text("all cases")
        tab.go_forward()
        expect(menu).to_have_value("diagnosis=melanoma")

    tab.goto(pages[-1])
    tab.get_by_label("Search").fill("0000003")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Per-case CSV").click()
    assert len(download.value.path().read_bytes().splitlines()) == 2


def test_back_to_stages_shows_the_whole_page(admin_tab, admin_dataset):
    tab, [case] = admin_tab, add_cases(admin_dataset, 1)
    tab.goto(f"/cases/{case.pk}/stages/?method=threshold")
    tab.locator("[name='param.bias']").fill("0.1")
    expect(tab).to_have_url(re.compile("bias=0.1"))
    tab.get_by_role("link", name="Datasets").first.click()
    tab.go_back()
    expect(tab.get_by_role("heading", level=1)).to_contain_text("Stages")
    expect(tab.locator("[name='param.bias']")).to_have_value("0.1")


def test_run_methods_starts_only_when_asked_and_shows_a_bad_value(admin_tab, admin_dataset):
    tab = admin_tab
    add_cases(admin_dataset, 2)
    tab.goto(reverse("evaluation:new_run", args=[admin_dataset.pk]))
    tab.get_by_label("Search").fill("0000001")
    tab.get_by_label("Search").press("Enter")
    expect(tab.locator("#case-count")).to_have_text(re.compile(r"^\s*1 case"))

    bias = tab.locator("[name='threshold.bias']")
    fold = tab.locator("details", has=bias).locator("summary").first
    fold.click()
    bias.fill("7")
    expect(tab.locator("[name=method][value=threshold]")).to_be_checked()
    fold.click()
    tab.get_by_role("button", name="Start run").click()
    expect(bias).to_be_focused()
    assert not admin_dataset.runs.exists()
