"""Go through an export's cases, a batch at a time, and keep the list of those that it lacks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import batched

from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.datasets.models import Case, Reference
from lesionweb.downloads.making import Tally
from lesionweb.evaluation.models import Prediction
from lesionweb.exports.choices import Export
from segmentation.errors import InputError
from segmentation.formats.writing import LEFT_OUT, LEFT_OUT_HEADER, Files, safe_stem
from segmentation.spreadsheets import csv_bytes

BATCH = 200


@dataclass(frozen=True)
class Chosen:
    case: Case
    stem: str
    """Its files' name, which no other case of the export has."""
    mask: Reference | Prediction | None
    attributes: dict[str, str]
    """Without the private ones."""


class Lacking(Exception):
    """The case is sound, but has nothing to give in this format."""


class Cases:
    def __init__(self, export: Export, tally: Tally) -> None:
        self.export, self.tally = export, tally
        self.no_mask = f"No result of {export.configuration}." if export.configuration else "No reference."
        self._lacking: list[tuple[str, str]] = []

    def batches(self) -> Iterator[list[Chosen]]:
        export, privacy, stems = self.export, Privacy.of(self.export.dataset), set[str]()
        for ids in batched(list(export.cases.order_by("name").values_list("pk", flat=True)), BATCH):
            cases = export.dataset.cases.filter(pk__in=ids).select_related("reference").defer("reference__outline")
            predicted = Prediction.objects.filter(configuration=export.configuration, case__in=ids).defer("outline")
            predictions = {each.case_id: each for each in predicted} if export.configuration else {}
            yield [
                Chosen(
                    case,
                    _unused_stem(case.name, stems),
                    predictions.get(case.pk) if export.configuration else case.reference,
                    {name: str(value) for name, value in privacy.public(case.attributes).items()},
                )
                for case in cases.order_by("name")
            ]

    def read[Made](
        self, make: Callable[[Chosen], Made], prepare: Callable[[list[Chosen]], None] = lambda batch: None
    ) -> Iterator[Made]:
        """Give what `make` makes of each case. It reads all of a case's files, so a case is whole or left out."""

        def prepared() -> Iterator[Chosen]:
            for batch in self.batches():
                prepare(batch)
                yield from batch

        for chosen in self.tally.each(prepared()):
            try:
                made = make(chosen)
            except Lacking as reason:
                self._lacking.append((chosen.case.name, str(reason)))
            except InputError as error:
                self.tally.skip(chosen.case.name, error)
            else:
                yield made

    def left_out(self) -> Files:
        if rows := [*self.tally.skipped, *self._lacking]:
            yield LEFT_OUT, csv_bytes(LEFT_OUT_HEADER, rows)


def _unused_stem(name: str, taken: set[str]) -> str:
    base = stem = safe_stem(name)
    number = 1
    while stem.casefold() in taken:
        stem = f"{base}-{(number := number + 1)}"
    taken.add(stem.casefold())
    return stem
