"""What a blind rater can learn of a case: its pixels, and nothing else."""

import re
from html import unescape

import pytest
from django.test import Client

from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.models import Case, Role
from tests.factories import add_case, finished_run, set_reference
from tests.review.sending import columns, send
from tests.test_access import Lab, routes, rule_for

TELLING = "melanoma"
ADDRESS = re.compile(r'"(/(?!static/)[^"\s]*)"')


@pytest.fixture
def rater(dataset):
    user = User.objects.create_user("rater")
    dataset.memberships.create(user=user, role=Role.BLIND_RATER)
    (client := Client()).force_login(user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(user=user, name='rating')}"
    return client


def all_of(response):
    return f"{response.headers}{response.getvalue().decode('latin-1')}".lower()


def crawl(client, *waiting):
    """Follow every address in every page and script's setup, and return each answer in full."""
    seen, waiting = {}, list(waiting)
    while waiting:
        if (url := waiting.pop()) not in seen:
            response = client.get(url, follow=True)
            seen[url] = all_of(response)
            if not response["Content-Type"].startswith("image/"):
                waiting += [unescape(each) for each in ADDRESS.findall(response.text) if "next=" not in each]
    return seen


@pytest.mark.django_db
def test_no_route_tells_a_blind_rater_a_name_or_answers_to_a_case_number():
    lab = Lab()
    Case.objects.update(name=f"{TELLING}/1", notes=TELLING, attributes={"diagnosis": TELLING})
    Case.objects.get().tags.create(text=TELLING)
    answered = set()
    for name, template in routes():
        stated, _, *extra = rule_for(name)
        for method in {"GET", "POST", stated}:
            response = lab.ask("blind_rater", method, template, *(extra if method == stated else []))
            assert TELLING not in f"{response.headers}{response.body}".lower(), name
            if response.status_code < 400:
                answered.add(template)
    assert any("blind_id" in template for template in answered)
    assert not [template for template in answered if re.search(r"(cases|references|predictions)/%\(pk", template)]


def test_nothing_that_a_blind_rater_is_led_to_holds_a_name_a_number_or_a_checksum(rater, dataset):
    cases = [add_case(dataset, f"{TELLING}/{seed}", seed=seed, diagnosis=TELLING) for seed in range(2)]
    finished_run(dataset, "otsu")
    answers = [send(rater, cases[0], columns(0, width), blind=True) for width in (80, 60)]
    assert [each.status_code for each in answers] == [200, 409]
    seen = crawl(rater, "/", "/api/datasets", f"/api/datasets/{dataset.pk}/cases")
    assert sum(url.endswith(("photo.jpg", "rle.json")) for url in seen) == 3
    everything = " ".join([*seen, *seen.values(), *map(all_of, answers)])
    assert not [text for text in (TELLING, *(case.sha256[:8] for case in cases)) if text in everything]
    assert not re.search(r"(?<!/api)/cases/\d", everything)


def test_order_follows_neither_names_nor_arrival_and_no_filter_narrows_it(rater, dataset):
    first = add_case(dataset, "0")
    names = [f"{TELLING if number < 20 else 'nevus'}/{number:02}" for number in range(40)]
    sizes = {"width": 128, "height": 96, "photo": first.photo, "thumbnail": first.thumbnail}
    cases = Case.objects.bulk_create(Case(dataset=dataset, name=name, **sizes) for name in names)
    first.delete()
    by_id = {str(case.blind_id): case.name for case in cases}

    def listed(url):
        return [by_id[each] for each in re.findall(r"/blind/([\w-]+)/thumbnail", rater.get(url, follow=True).text)]

    order = listed(dataset.get_absolute_url())
    assert order == [by_id[each] for each in sorted(by_id)] != names
    assert listed("/") == order[:4]
    for query in (f"q={TELLING}", f"where=diagnosis={TELLING}", "tag=x", "sort=name"):
        assert listed(f"{dataset.get_absolute_url()}?{query}") == order
        assert listed(f"/datasets/{dataset.pk}/draw/?{query}") == order
    assert f'"after": "/blind/{sorted(by_id)[1]}/' in rater.get(f"/blind/{min(by_id)}/").text


def test_viewers_can_tell_which_case_a_rater_speaks_of(rater, owner_client, dataset):
    case = add_case(dataset, TELLING, reference=False)
    set_reference(case, columns(0, 9))
    heading = re.search(r"<h1>(.*)</h1>", rater.get(f"/blind/{case.blind_id}/").text)[1]
    assert heading in owner_client.get(f"/cases/{case.pk}/").text
