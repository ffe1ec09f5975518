"""The record that an export keeps of each case, from which an import makes the same case again."""

from collections.abc import Iterator
from typing import IO, Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from lesionweb.datasets.models import Reference
from segmentation.errors import InputError

RECORDS = ".lesionweb/cases.jsonl"
LONGEST_RECORD = 8 << 20

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Label = Annotated[Text, Field(max_length=200)]
Scale = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)


class DatasetRecord(_Record):
    source: Annotated[Text, Field(max_length=500)]
    licence: Label
    mm_per_pixel: Scale | None
    synthetic: bool


class RevisionRecord(_Record):
    mask: Text
    rater: Label
    origin: Reference.Origin
    derived_from: Label
    created_at: AwareDatetime
    parent: int | None
    """Its place among the case's revisions."""
    confirmed: bool


class CaseRecord(_Record):
    """Paths are relative to the export's root."""

    format: Literal[1] = 1
    dataset: DatasetRecord
    name: Annotated[Text, Field(min_length=1, max_length=500)]
    photo: Text | None
    sha256: Text
    stripped_sha256: Text = ""
    """Of the photo without its metadata, which is how it leaves the site unless an owner asks for the original."""
    mask: Text | None
    """The copy of the reference in force that other programs read, and may have changed."""
    attributes: dict[Text, Text]
    tags: list[Annotated[Text, Field(max_length=100)]]
    notes: Text
    mm_per_pixel: Scale | None
    revisions: list[RevisionRecord]
    in_force: int | None

    def describes(self, sha256: str) -> bool:
        return sha256 in (self.sha256, self.stripped_sha256)

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.photo, self.mask, *(each.mask for each in self.revisions)) if path]

    @model_validator(mode="after")
    def _points_backwards(self) -> Self:
        pointers = [*(each.parent for each in self.revisions), self.in_force]
        if any(pointer is not None and not 0 <= pointer < place for place, pointer in enumerate(pointers)):
            raise ValueError("it names a revision that is not there")
        return self


def read_records(file: IO[bytes]) -> Iterator[CaseRecord]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_RECORD), b""), 1):
        try:
            yield CaseRecord.model_validate_json(line)
        except ValidationError as error:
            cause = error.errors()[0]
            where = ".".join(map(str, cause["loc"])) or "the record"
            raise InputError(f"Line {number} of {RECORDS} is damaged, at {where}: {cause['msg']}.") from error
