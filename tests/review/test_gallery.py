import re
from html import unescape

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from lesionweb.datasets.models import Tag
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, finished_run


@pytest.fixture
def run(dataset):
    """The references of a, b and c hold their whole lesion, none of it, and its upper half."""
    lesion = draw_lesion(0, (96, 128))[1]
    upper = lesion & (np.arange(96) < np.nonzero(lesion)[0].mean())[:, None]
    add_case(dataset, "a", diagnosis="nevus")
    add_case(dataset, "b", reference=np.pad(np.ones((4, 4), bool), ((0, 92), (0, 124))), diagnosis="melanoma")
    add_case(dataset, "c", reference=upper, diagnosis="melanoma")
    add_case(dataset, "d", reference=False)
    return finished_run(dataset, "threshold", "otsu")


def names(response):
    return "".join(re.findall(r'class="name">([^<]*)', response.text))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "abcd"),
        ("sort=jaccard", "bcad"),
        ("sort=hammoude", "bcad"),
        ("sort=hd95&order=best", "acbd"),
        ("where=diagnosis=melanoma&sort=dice&order=best", "cb"),
        ("q=C", "c"),
        ("tag=hairy", "a"),
        ("show=failed", ""),
        ("pick=fail:{0}:{1}", "bc"),
        ("pick=fail:{0}:{1}&sort=jaccard&order=best", "cb"),
        ("pick=score:{0}:jaccard:0.2:inf&where=diagnosis=nevus", "a"),
        ("pick=score:{0}:jaccard:2:3", ""),
    ],
)
def test_gallery_filters_and_sorts(owner_client, run, query, expected):
    Tag.objects.create(case=run.dataset.cases.get(name="a"), text="hairy")
    query = query.format(*(each.pk for each in run.configurations))
    assert names(owner_client.get(f"/runs/{run.pk}/gallery/?{query}")) == expected


def test_gallery_names_the_cause_of_a_bad_link(owner_client, run):
    for query, cause in {"sort=luck": "sort=luck", "by=x": "by=x", "pick=size:1": "size:1"}.items():
        response = owner_client.get(f"/runs/{run.pk}/gallery/?{query}")
        assert response.status_code == 400
        assert cause in response.text


def test_next_case_follows_the_gallerys_order(owner_client, run):
    gallery = owner_client.get(f"/runs/{run.pk}/gallery/?sort=jaccard&where=diagnosis=melanoma")
    link, seen = re.search(r'href="(/cases/[^"]*)"', gallery.text), []
    while link:
        response = owner_client.get(unescape(link[1]))
        seen.append(response.context["case"].name)
        link = re.search(r'rel="next" data-replace href="([^"]*)"', response.text)
    assert seen == ["b", "c"]
    assert "sort=jaccard" in response.context["back"]


def test_lists_open_no_file_and_pages_make_as_many_queries_for_more_cases(owner_client, dataset, monkeypatch):
    def count_queries(numbers):
        case = [add_case(dataset, f"case{number:02}", seed=number, shape=(24, 32)) for number in numbers][1]
        run = finished_run(dataset, "otsu")
        with monkeypatch.context() as patch, CaptureQueriesContext(connection) as queries:
            for url in (f"/cases/{case.pk}/", f"/cases/{case.pk}/?run={run.pk}"):
                assert owner_client.get(url).status_code == 200
            patch.setattr(default_storage, "open", None)
            for url in (dataset.get_absolute_url(), f"/runs/{run.pk}/gallery/?sort=dice"):
                assert owner_client.get(url).status_code == 200
        return len(queries)

    assert count_queries(range(3)) == count_queries(range(3, 12))
