import io

import pytest

from tests import made_up
from tests.factories import add_case, finished_run


def refusal(response):
    return response.status_code, response.json()["detail"]


def test_a_misspelt_field_is_refused_with_the_likely_name_and_nothing_is_stored(api, dataset):
    photo = io.BytesIO(made_up.photo())
    status, cause = refusal(api.post("/api/segment", {"photo": photo, "metod": "otsu"}))
    assert (status, "Did you mean method?" in cause) == (422, True)
    sent = {"files": io.BytesIO(made_up.mask()), "name": "mine", "treshold": "0.9"}
    status, cause = refusal(api.post(f"/api/datasets/{dataset.pk}/predictions", sent))
    assert (status, "Did you mean threshold?" in cause, dataset.imports.count()) == (422, True, 0)


@pytest.mark.parametrize("call", ["scores?split=train", "comparisons?metrc=dice", "report?fromat=csv"])
def test_an_unknown_name_in_a_query_is_refused(api, dataset, call):
    add_case(dataset, "a")
    status, cause = refusal(api.get(f"/api/runs/{finished_run(dataset, 'otsu').pk}/{call}"))
    assert (status, "where" in cause) == (422, True)


def test_an_unknown_path_or_method_answers_in_json(api):
    assert refusal(api.post("/api/dataset"))[0] == 404
    assert refusal(api.delete("/api/methods")) == (405, "This path takes GET, not DELETE.")
