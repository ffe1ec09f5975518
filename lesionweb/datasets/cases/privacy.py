"""Attributes that identify a patient. Editors and owners see them; viewers, reports and exports do not."""

import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from lesionweb.accounts.models import User
from lesionweb.datasets.access import role_in
from lesionweb.datasets.models import Dataset, Role
from segmentation.errors import InputError

_IDENTIFYING = re.compile(
    r"""
    (^|_)(
        (patients?_?s?|pat|pt|subject|full|first|last|middle|family|given|maiden|sur|fore|vor|nach)_?name
      | name_of_(the_)?patient | initials
      | dob | birth_?(date|day) | (date|day)_?of_?birth | patient_?birth_?date | born | geburtsdatum
      | mrn | medical_?record | (record|hospital|nhs|chart|accession|insurance|passport)_?(number|num|no|nr|id)
      | ssn | social_?security | national_?id
      | e_?mail | (tele)?phone(_?(number|no))?$ | address | street | post(al)?_?code | zip(_?code)?$
      | gps | latitude | longitude
    )(_|\d|$)
    | ^name$ | ^patient_?mrn$ | ^patient_digest$
    """,
    re.VERBOSE,
)
PSEUDONYM_DIGITS = 12


@dataclass(frozen=True)
class Privacy:
    """Which attributes to leave out: those that an owner chose, and else those whose name gives them away."""

    choices: Mapping[str, bool]
    applies: bool = True

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """For a report or an export, whoever asks for it."""
        return cls(dataset.private_attributes)

    @classmethod
    def towards(cls, user: User, dataset: Dataset) -> Self:
        """For a page or an API answer that shows cases to `user`."""
        role = role_in(user, dataset)
        return cls(dataset.private_attributes, applies=role is None or role < Role.EDITOR)

    def hides(self, name: str) -> bool:
        return self.applies and self.choices.get(name, bool(_IDENTIFYING.search(name)))

    def public[Value](self, attributes: Mapping[str, Value]) -> dict[str, Value]:
        return {name: value for name, value in attributes.items() if not self.hides(name)}

    def check(self, names: Iterable[str]) -> None:
        """Refuse to filter, sort or break down by a hidden attribute, which would tell its values."""
        if name := next(filter(self.hides, names), None):
            raise InputError(f"The attribute {name!r} is private, so it cannot be used here.")


def choose_private(*, dataset: Dataset, choices: Mapping[str, bool]) -> None:
    dataset.private_attributes |= choices
    dataset.save(update_fields=["private_attributes"])


def pseudonymised(dataset: Dataset, attributes: Mapping[str, str]) -> dict[str, str]:
    """Turn the `patient_digest` of a DICOM photo into a `patient_id`.

    Record numbers are few enough to try them all against a plain digest, so this one takes the dataset's secret key.
    """
    kept = dict(attributes)
    if digest := kept.pop("patient_digest", ""):
        code = hmac.new(dataset.pseudonym_key.encode(), digest.encode(), "sha256").hexdigest()
        kept["patient_id"] = f"P{code[:PSEUDONYM_DIGITS]}"
    return kept
