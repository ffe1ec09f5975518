import pytest

from lesionweb.datasets.cases.filters import attribute_key
from lesionweb.datasets.cases.privacy import Privacy, choose_private, pseudonymised
from lesionweb.datasets.models import Dataset, Role

IDENTIFYING = "patient_name,PatientName,Patient's Name,Surname,date_of_birth,DOB,PatientBirthDate,MRN,NHS No.,E-mail"
HARMLESS = "patient_id,image_name,diagnosis,age_approx,sex,split,lesion_id,birthmark,phone_model,class_name,pattern"


@pytest.mark.parametrize(("columns", "hidden"), [(IDENTIFYING, True), (HARMLESS, False)])
def test_columns_arrive_private_by_their_names(columns, hidden):
    privacy = Privacy.of(Dataset())
    assert [name for name in columns.split(",") if privacy.hides(attribute_key(name)) != hidden] == []


def test_an_owners_choice_comes_first_and_editors_see_everything(owner, dataset):
    attributes = {"mrn": "7", "name": "dermatofibroma", "ward": "B"}
    choose_private(dataset=dataset, choices={"name": False, "ward": True})
    assert Privacy.of(dataset).public(attributes) == {"name": "dermatofibroma"}
    for role, seen in ((Role.EDITOR, attributes), (Role.VIEWER, {"name": "dermatofibroma"})):
        dataset.memberships.update(role=role)
        assert Privacy.towards(owner, dataset).public(attributes) == seen


def test_pseudonym_groups_cases_within_one_dataset_only():
    here, there = Dataset(), Dataset()
    first, again, other = (pseudonymised(here, {"patient_digest": digest}) for digest in "aab")
    assert list(first) == ["patient_id"]
    assert first == again != other
    assert first != pseudonymised(there, {"patient_digest": "a"})
