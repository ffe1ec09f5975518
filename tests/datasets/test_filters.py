import pytest
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from lesionweb.datasets.filters import CaseFilter, attribute_key, facets_of
from segmentation.errors import InputError
from tests.factories import add_case


@pytest.fixture
def matching(dataset):
    add_case(dataset, "a_1", diagnosis="Melanoma", split="test", age="055", flag="true")
    add_case(dataset, "b%2", diagnosis="nevus", split="test", age="55").tags.create(text="Ruler")
    add_case(dataset, "c", diagnosis='x="y" 皮肤')
    return lambda query: sorted(
        case.name for case in CaseFilter.from_query(QueryDict(query)).apply(dataset.cases.all())
    )


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("where=", ["a_1", "b%2", "c"]),
        ("where=Diagnosis=MELANOMA", ["a_1"]),
        ("where=diagnosis=melanoma&where=diagnosis=nevus", ["a_1", "b%2"]),
        ("where=diagnosis=nevus&where=split=train", []),
        ("where=age=55", ["b%2"]),
        ("where=flag=true", ["a_1"]),
        ("where=split=", ["c"]),
        ('where=diagnosis=x="y" 皮肤', ["c"]),
        ("where=0=1", []),
        ("q=%25", ["b%2"]),
        ("tag=ruler", ["b%2"]),
    ],
)
def test_filter_matches_text_as_text(matching, query, names):
    assert matching(query) == names


def test_a_condition_without_a_value_is_refused():
    with pytest.raises(InputError, match="attribute=value"):
        CaseFilter.from_query(QueryDict("where=melanoma"))


def test_menus_count_values_with_split_first(matching, dataset):
    assert next(iter(facets_of(dataset.cases.all()).items())) == ("split", [("test", 2)])


@given(st.text(), st.text().filter(lambda text: "\0" not in text))
def test_a_filter_survives_its_url(key, value):
    again = CaseFilter.from_query(QueryDict(CaseFilter(((key, value),)).query))
    assert again.where == ((attribute_key(key), value),)
