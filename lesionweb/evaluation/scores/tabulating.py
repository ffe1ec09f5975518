"""Turn a run's rows into the columns of its table of scores."""

from collections import Counter
from functools import cache, cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from lesionweb.evaluation.models import Configuration, Run
from lesionweb.evaluation.models.runs import NOT_UPLOADED
from lesionweb.evaluation.scores.corrections import independent_scores
from segmentation.results.scores import MEASURED, Contender, Scores, attribute_columns, measured_columns


class Tabulation(dict[str, Any]):
    """The columns of a run's finished cases. Each part is made when one of its columns is first asked for."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._parts = [self._cases, self._results, self._queues]

    def __missing__(self, name: str) -> Any:
        if not self._parts:
            raise KeyError(name)
        self.update(self._parts.pop(0)())
        return self[name]

    def whole(self) -> dict[str, Any]:
        while self._parts:
            self.update(self._parts.pop(0)())
        return self

    @cached_property
    def _places(self) -> dict[int, int]:
        return {pk: place for place, pk in enumerate(self["run_case_ids"].tolist())}

    def _cases(self) -> dict[str, Any]:
        # JSON is fetched as text and parsed here, several times faster than its field would.
        finished, parse_once = self.run.cases.filter(done=True).order_by("pk"), cache(from_json)
        cases = list(finished.values_list("pk", "case", Cast("attributes", TextField()), "reference__derived_from"))
        return attribute_columns([parse_once(case[2]) for case in cases]) | {
            "count": len(cases),
            "run_case_ids": np.array([case[0] for case in cases], dtype=np.intp),
            "case_ids": np.array([case[1] for case in cases], dtype=np.intp),
            "sources": [case[3] or "" for case in cases],
        }

    def _results(self) -> dict[str, Any]:
        places, rows = self._places, {each.pk: row for row, each in enumerate(self.run.configurations)}
        shape = len(rows), len(places)
        measured, extras = np.full((*shape, len(MEASURED)), np.nan), np.full((*shape, 4), np.nan)
        errors, missing = [], np.zeros(shape, bool)
        results = self.run.results.values_list(
            "run_case",
            "configuration",
            "error",
            Cast("score__values", TextField()),
            "prediction__area",
            "fitted",
            "prediction__seconds",
            "prediction__confidence",
        )
        for run_case, configuration, error, values, *extra in results.iterator():
            if run_case in places:  # Else it finished between the two queries.
                cell = rows[configuration], places[run_case]
                extras[cell], missing[cell] = extra, error == NOT_UPLOADED
                if values:
                    measured[cell] = tuple(map(from_json(values).get, MEASURED))  # An older run lacks a newer metric.
                if error:
                    errors.append((*cell, error))

        corrected, independent = np.zeros(len(places), bool), []
        for run_case, configuration, values in independent_scores(self.run):
            if run_case in places:
                corrected[places[run_case]] = True
                independent.append(((rows[configuration], places[run_case]), tuple(map(values.get, MEASURED))))
        against_corrections = measured_columns(measured[:, corrected], "corrected:")
        for cell, figures in independent:
            if not np.isnan(measured[cell]).all():  # A damaged case has no score against either.
                measured[cell] = figures

        area, fitted, seconds, confidence = np.moveaxis(extras, -1, 0)
        return {
            **measured_columns(measured),
            **against_corrections,
            "scored": ~np.isnan(measured).all(axis=-1),
            "seconds": seconds,
            "confidence": confidence,
            "errors": errors,
            "failed": np.isnan(area) & ~missing,
            "empty": area == 0,
            "missing": missing,
            "fitted": fitted == 1,
            "corrected": corrected,
            "derived": np.array([bool(each) for each in self["sources"]], dtype=bool) & ~corrected,
        }

    def _queues(self) -> dict[str, Any]:
        from segmentation.results.doubt import agreement, doubtful_outlines, doubtful_references

        agreements = np.zeros(len(self._places))
        if len(self.run.configurations) > 1:
            outline = Cast("prediction__outline", TextField())
            rows = self.run.results.order_by("run_case").values_list("run_case", outline)
            for run_case, group in groupby(rows.iterator(), itemgetter(0)):
                if run_case in self._places:
                    agreements[self._places[run_case]] = agreement(from_json(text or "[]") for _, text in group)
        scores = Scores(contenders_of(self.run.configurations), self)
        return {
            "queue:outlines": self["case_ids"][doubtful_outlines(scores, agreements)],
            "queue:references": self["case_ids"][doubtful_references(scores, agreements)],
        }


def contenders_of(configurations: list[Configuration]) -> tuple[Contender, ...]:
    grouped: dict[object, list[int]] = {}
    for row, each in enumerate(configurations):
        grouped.setdefault((each.name, each.version) if each.uploaded else each.pk, []).append(row)
    uses = Counter(configurations[rows[0]].label for rows in grouped.values())
    namesakes = Counter(configurations[rows[0]].name for rows in grouped.values())
    contenders = []
    for position, rows in enumerate(grouped.values()):
        first, *_ = members = tuple(configurations[row] for row in rows)
        label = first.label if uses[first.label] == 1 else f"{first.label} #{position + 1}"
        version = first.version if first.uploaded else first.revision if first.dataset_id else position + 1
        name = first.name if namesakes[first.name] == 1 else f"{first.name}@{version}"
        ids, replicates = tuple(each.pk for each in members), tuple(each.replicate for each in members)
        contenders.append(Contender(name, label, position, tuple(rows), ids, replicates, members))
    return tuple(contenders)
