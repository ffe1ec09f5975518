"""A run's table of scores: stored when the run ends, and read a column at a time."""

import hashlib
import io
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
from django.core.cache import cache
from django.db import DatabaseError, transaction
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.models import Tag
from lesionweb.evaluation.models import Run, ScoreColumn
from lesionweb.evaluation.scores.tabulating import Tabulation, contenders_of
from segmentation.errors import InputError
from segmentation.results.attributes import Flags, Indices
from segmentation.results.scores import MEASURED, Scores
from segmentation.results.study import Options, Study

LAYOUT = 2
"""Raise it when a column or a statistic changes its meaning. Stored tables are then made again."""

QUICK_CASES = 200
"""Up to this many cases, statistics take a page no time worth saving, so none are stored."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class RunScores(Scores):
    """Names, notes and tags can change after a run, so they are read from the cases."""

    run: Run = field(kw_only=True)
    keeps_statistics: bool = False

    @property
    def case_ids(self) -> Indices:
        return cast(Indices, self.stored["case_ids"])

    @property
    def run_case_ids(self) -> Indices:
        return cast(Indices, self.stored["run_case_ids"])

    def queue(self, part: str) -> Indices:
        """Return the ids of the cases whose `outlines` or `references` are to be reviewed, the most doubtful first."""
        return cast(Indices, self.stored[f"queue:{part}"])

    @cached_property
    def names(self) -> list[str]:
        names = dict(self.run.cases.values_list("pk", "case__name"))
        return [names.get(pk, "") for pk in self.run_case_ids.tolist()]

    @cached_property
    def tags(self) -> dict[str, Flags]:
        cases: dict[str, list[int]] = {}
        for text, case in Tag.objects.filter(case__dataset=self.run.dataset_id).values_list("text", "case"):
            cases.setdefault(text.lower(), []).append(case)
        return {text: np.isin(self.case_ids, cases[text]) for text in sorted(cases)}

    def mentioning(self, text: str) -> Flags:
        found = CaseFilter(search=text).apply(self.run.dataset.cases.all())
        return np.isin(self.case_ids, list(found.values_list("pk", flat=True)))

    def remember[T](self, kind: type[T], compute: Callable[[], T], *identity: object) -> T:
        """What the default view needs is stored with the table. Other views are kept for a while by Django's cache."""
        name = f"statistic:{hashlib.sha256(repr(identity).encode()).hexdigest()}"
        if self.keeps_statistics:
            cast(Tabulation, self.stored)[name] = TypeAdapter(kind).dump_python(found := compute(), mode="json")
            return found

        def find() -> T:
            if isinstance(self.stored, _StoredColumns):
                with suppress(KeyError):
                    return TypeAdapter(kind).validate_python(self.stored[name])
            return compute()

        return super().remember(kind, lambda: cast(T, cache.get_or_set(f"{self.run.cache_key}-{name}", find)), name)


class _StoredColumns(dict[str, Any]):
    def __init__(self, run: Run) -> None:
        self.rows = run.columns.filter(version=_version(run))

    def __missing__(self, name: str) -> Any:
        content = self.rows.filter(name=name).values_list("content", flat=True).first()
        if content is None:
            if "count" in self and not self.rows.exists():
                raise InputError("A case of this run was deleted just now. Try again.")
            raise KeyError(name)
        content = bytes(content)
        self[name] = np.load(io.BytesIO(content)) if content.startswith(b"\x93NUMPY") else from_json(content)
        return self[name]


def scores_of(run: Run) -> RunScores:
    """Return the table of a run's finished cases. That of a run that goes on is made afresh."""
    columns: dict[str, Any] = Tabulation(run)
    if not run.running:
        try:
            (stored := _StoredColumns(run))["count"]
            columns = stored
        except KeyError:
            try:
                _store(run, cast(Tabulation, columns))
            except DatabaseError:  # Such as a full disk, on which results can still be read.
                logger.exception("The scores of run %s could not be stored.", run.pk)
    return RunScores(contenders_of(run.configurations), columns, run=run)


def store_results(pk: int) -> bool:
    """Store an ended run's table, queues and default statistics, if they are lacking. Call it outside transactions."""
    run = Run.objects.filter(pk=pk).first()
    return run is not None and not run.columns.filter(version=_version(run)).exists() and _store(run, Tabulation(run))


def _store(run: Run, columns: Tabulation) -> bool:
    version = _version(run)
    if columns.whole()["count"] > QUICK_CASES:
        study = Study(RunScores(contenders_of(run.configurations), columns, run=run, keeps_statistics=True), Options())
        study.prepare()
    with transaction.atomic():
        # A case that was deleted meanwhile must not live on here.
        if not Run.objects.filter(pk=run.pk).exists() or run.cases.count() != run.case_count - run.deleted_count:
            return False
        run.columns.exclude(version=version).delete()
        rows = (
            ScoreColumn(run=run, version=version, name=name, content=_bytes(each)) for name, each in columns.items()
        )
        ScoreColumn.objects.bulk_create(rows, batch_size=8, ignore_conflicts=True)
    return True


def _version(run: Run) -> str:
    return f"{LAYOUT}-{zlib.crc32(repr(MEASURED).encode()):x}-{run.done_count}-{run.deleted_count}"


def _bytes(column: object) -> bytes:
    if not isinstance(column, np.ndarray):
        return to_json(column)
    np.save(file := io.BytesIO(), np.ascontiguousarray(column), allow_pickle=False)
    return file.getvalue()
