import pytest
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from lesionweb.datasets.cases.facets import facets_in
from lesionweb.datasets.cases.filters import CaseFilter, attribute_key
from lesionweb.datasets.models import Case
from lesionweb.evaluation.scores.stored import scores_of
from segmentation.errors import InputError
from tests.factories import add_case, finished_run


@pytest.fixture
def matching(dataset):
    add_case(dataset, "a_1", diagnosis="Melanoma", split="test", age="055", flag="true", site="Épaule", ita="-3,5")
    add_case(dataset, "b%2", diagnosis="nevus", split="test", age="55.0", ita="41").tags.create(text="Ruler")
    add_case(dataset, "c", diagnosis='x="y" 皮肤', ita="unknown")
    scores = scores_of(finished_run(dataset, "otsu"))

    def names(query):
        """The database and the table of scores must choose alike."""
        chosen = CaseFilter.from_query(QueryDict(query))
        found = sorted(case.name for case in chosen.apply(dataset.cases.all()))
        assert [scores.names[case] for case in chosen.cases(scores)] == found
        return found

    return names


QUERIES = {
    "where=": ["a_1", "b%2", "c"],
    "where=Diagnosis=MELANOMA": ["a_1"],
    "where=diagnosis=melanoma&where=diagnosis=nevus": ["a_1", "b%2"],
    "where=diagnosis=nevus&where=split=train": [],
    "where=diagnosis!=nevus": ["a_1", "c"],
    "where=age=55": ["b%2"],
    "where=age<100": ["a_1", "b%2"],
    "where=ita<41": ["a_1"],
    "where=ita<=41&where=ita>-3": ["b%2"],
    "where=ita=-30..10&where=ita=41..": ["a_1", "b%2"],
    "where=flag=true": ["a_1"],
    "where=site=éPAULE": ["a_1"],
    "where=split=": ["c"],
    'where=diagnosis=x="y" 皮肤': ["c"],
    "where=0=1": [],
    "q=%25": ["b%2"],
    "q=É.": [],
    "tag=ruler": ["b%2"],
}


def test_text_matches_as_text_and_numbers_as_numbers(matching):
    assert {query: matching(query) for query in QUERIES} == QUERIES


def test_a_search_ignores_the_case_of_any_letter(matching, dataset):
    dataset.cases.filter(name="c").update(notes="Épaule (gauche)")
    assert matching("q=épaule (G") == ["c"]


def test_a_condition_without_a_value_is_refused():
    with pytest.raises(InputError, match="attribute=value"):
        CaseFilter.from_query(QueryDict("where=melanoma"))
    with pytest.raises(InputError, match="not a number"):
        CaseFilter.from_query(QueryDict("where=ita<dark"))


def test_menus_count_values_with_split_first(matching, dataset):
    assert next(iter(facets_in(dataset).items())) == ("split", [("test", 2)])


def test_menus_offer_ranges_of_a_quantity_and_follow_new_cases(dataset):
    assert facets_in(dataset) == {}
    cases = (Case(dataset=dataset, name=n, width=1, height=1, attributes={"age": n}) for n in map(str, range(80)))
    Case.objects.bulk_create(cases)
    assert facets_in(dataset) == {"age": [("..20", 20), ("20..40", 20), ("40..60", 20), ("60..", 20)]}


@given(st.text(), st.text().filter(lambda text: "\0" not in text))
def test_a_filter_survives_its_url(key, value):
    again = CaseFilter.from_query(QueryDict(CaseFilter(((key, value),)).query))
    assert again.where == ((attribute_key(key), value, "="),)
