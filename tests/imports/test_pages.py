import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from lesionweb.datasets.models import Dataset
from tests.importing import import_files, worked_on
from tests.made_up import disc, mask, photo


def test_report_keeps_file_names_as_text_in_the_page_and_the_download(owner_client, dataset):
    intake = import_files(dataset, {"<b>a.jpg": photo(), "=1+1.jpg": b"text", "t.csv": b"image,age\n<i>,4\n"})
    page = owner_client.get(intake.get_absolute_url()).text
    assert "&lt;b&gt;a" in page and "<b>a" not in page and "Line 2, &lt;i&gt;" in page
    download = owner_client.get(reverse("importing:report_file", args=[intake.pk])).getvalue()
    rows = [(row["file"], row["outcome"]) for row in csv.DictReader(io.StringIO(download.decode("utf-8-sig")))]
    assert rows[:2] == [("<b>a.jpg", "imported"), ("'=1+1.jpg", "could not be used")]
    assert rows[-1] == ("t.csv", "not used")


def test_report_makes_as_many_queries_for_many_cases_as_for_few(owner_client, db, owner):
    def queries(count):
        dataset = Dataset.objects.create(name=str(count))
        dataset.memberships.create(user=owner, role=3)
        files = {f"{at}.jpg": photo(at) for at in range(count)} | {f"{at}_mask.png": mask() for at in range(1, count)}
        url = import_files(dataset, files).get_absolute_url()
        with CaptureQueriesContext(connection) as made:
            assert owner_client.get(url).text.count('<path class="reference"') == count - 1
        return len(made)

    assert queries(2) == queries(12)


def test_question_is_answered_in_the_page(owner_client, dataset):
    intake = import_files(dataset, {"a.jpg": photo(), "a_mask.png": mask(), "a_mask2.png": mask(disc(radius=0.1))})
    url, form = reverse("importing:answer", args=[intake.pk]), {"topic": "second_mask", "group": "mask2"}
    assert 'name="group" value="mask2"' in owner_client.get(reverse("importing:upload", args=[dataset.pk])).text
    assert owner_client.post(url, form).status_code == 400
    assert owner_client.post(url, form | {"answer": "prediction", "name": "threshold"}).status_code == 400
    owner_client.post(url, form | {"answer": "replace"})
    worked_on(intake)
    assert dataset.cases.get().reference.area == disc(radius=0.1).sum()


@pytest.mark.parametrize(
    "pieces", ["", "{}", '[["a", 1, 0]]', '[["a", 1, 0, 2]]', '[["a", 0, 0, 1]]', '[["", 1, 0, 1]]']
)
def test_malformed_part_is_refused(owner_client, dataset, pieces):
    url = owner_client.post(reverse("importing:begin", args=[dataset.pk])).json()["part"]
    assert owner_client.post(url, {"pieces": pieces, "data": io.BytesIO(b"x")}).status_code == 400
    assert not dataset.imports.get().parts.exists()
