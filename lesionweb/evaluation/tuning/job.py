"""Tune a method on a dataset's cases, as a job, and keep the winner."""

from collections.abc import Generator, Iterator, Mapping
from typing import Any, cast

from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import QueryDict

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.filters import CaseFilter
from lesionweb.datasets.cases.photos import case_photo
from lesionweb.datasets.models import Case, Dataset, Reference
from lesionweb.evaluation.configurations.services import (
    check_name,
    find_method,
    key_behind,
    method_named,
    save_settings,
)
from lesionweb.evaluation.configurations.train_overlap import identities
from lesionweb.evaluation.models import Tuning
from lesionweb.jobs.control import start_job
from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.files import Damaged
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.methods.network import NetworkParams
from segmentation.photo import Photo
from segmentation.wording import counted

TRIALS, MOST_TRIALS = 80, 10_000

CASES_A_REPORT = 10
"""Moving the progress bar is a commit, which for every case would add a fifteenth to a fit."""
STYLE_CASES = 300
"""A style has so few parameters that more cases than these would only take longer."""

type Finding = Generator[None, None, dict[str, Any]]


def start_tuning(
    *,
    dataset: Dataset,
    start: str,
    name: str = "",
    case_filter: CaseFilter | None = None,
    changes: Mapping[str, object] | None = None,
    trials: int = TRIALS,
    seed: int = 0,
    corrections: int = 0,
    user: User | None = None,
) -> Tuning:
    """Check what is asked, and hand it to the workers. `start` is a key or a saved name, which `changes` alter."""
    method = method_named(start, user, dataset)
    if not type(method.defaults).model_fields:
        raise InputError(f"{method.label} has no parameter to tune.")
    if not 1 <= trials <= MOST_TRIALS:
        raise InputError(f"Tuning takes 1 to {MOST_TRIALS:,} trials.")
    if abs(seed) >= 2**63:
        raise InputError("The seed is too large.")
    tuning = Tuning(
        dataset=dataset,
        created_by=user,
        method=key_behind(start, user, dataset),
        name=check_name(name or f"{start.partition('@')[0].removesuffix('-tuned')}-tuned", dataset, uploaded=False),
        selection=case_filter.query if case_filter else "",
        start=method.params(changes).model_dump(mode="json"),
        trials=trials,
        seed=seed,
        corrections=corrections,
    )
    tuning.fitted_on = sorted(method.fitted_on - find_method(tuning.method).fitted_on)
    if not _cases(tuning).exists():
        raise InputError(f"{dataset} has no case with a reference{f' and {case_filter}' if case_filter else ''}.")
    with transaction.atomic():
        tuning.save()
        tuning.job = start_job(tune, dataset=dataset, args={"tuning": tuning.pk})
        tuning.save(update_fields=["job"])
    return tuning


def keep_result(tuning: Tuning, user: User | None) -> None:
    """Save what a tuning found under its name, as a configuration that remembers its cases."""
    tuning.configuration = save_settings(
        tuning.method, tuning.params, name=tuning.name, dataset=tuning.dataset, user=user, fitted_on=tuning.fitted_on
    )
    tuning.save(update_fields=["configuration"])
    record(user, tuning.dataset, "tuned", f"{tuning.method_name} as {tuning.configuration.address}")


def findings(tuning: Tuning) -> list[str]:
    """Say in sentences what a finished tuning found, and how far to trust it."""
    assert tuning.jaccard is not None
    cases = counted(tuning.case_count, "case")
    if tuning.gain is None:
        said = [f"Mean Jaccard {tuning.jaccard:.3f} on the {cases} that it was tuned on, which is optimistic."]
    else:
        said = [
            f"Cross-validated on {cases}, a fit takes the mean Jaccard from {tuning.jaccard - tuning.gain:.3f} to "
            f"{tuning.jaccard:.3f}: a gain of {tuning.gain:+.3f} (95% interval {tuning.gain_low:+.3f} to "
            f"{tuning.gain_high:+.3f})."
        ]
    try:
        method = find_method(tuning.method)
    except InputError as gone:
        return [*said, str(gone)]
    if not tuning.improved:
        kept = "defaults" if tuning.start == method.defaults.model_dump(mode="json") else "starting values"
        said.append(f"That is no clear gain, so the {kept} are kept.")
    for name, schema in method.defaults.model_json_schema()["properties"].items():
        value = tuning.params.get(name) if tuning.params else None
        if value != tuning.start.get(name) and value in (schema.get("minimum"), schema.get("maximum")):
            said.append(f"{name} stopped at its bound of {value:g}; the references may ask for more.")
    if tuning.damaged_count:
        said.append(f"Left out for a damaged file: {tuning.damaged_count:,}.")
    return said


@step("Tuning", whole=True)
def tune(turn: Turn, *, tuning: int) -> Steps:
    asked = Tuning.objects.select_related("dataset", "created_by").get(pk=tuning)
    if asked.params is not None:
        return
    reading = _Reading(asked)
    is_network = isinstance(find_method(asked.method).defaults, NetworkParams)
    found = yield from (_fit_style if is_network else _search)(turn, asked, reading)
    counts = {"case_count": reading.count, "damaged_count": reading.damaged, "fitted_on": sorted(reading.seen)}
    with turn.saving():
        Tuning.objects.filter(pk=tuning).update(**found, **counts)
        if not asked.corrections:
            asked.refresh_from_db()
            keep_result(asked, asked.created_by)


def _fit_style(turn: Turn, asked: Tuning, reading: _Reading) -> Finding:
    from segmentation.style import Candidates

    candidates, table = Candidates(cast(NetworkParams, find_method(asked.method).params(asked.start))), []
    turn.report(done=0, total=min(len(reading.ids), STYLE_CASES), unit="case")
    for photo, reference in reading.pairs(STYLE_CASES):
        table.append(candidates.jaccards(photo, reference))
        if len(table) % CASES_A_REPORT == 0:
            turn.report(done=len(table))
        yield
    fit = candidates.choose(table)
    gains = {"gain": fit.gain, "gain_low": fit.interval[0], "gain_high": fit.interval[1]}
    return gains | {"params": fit.params.model_dump(mode="json"), "jaccard": fit.before + fit.gain}


def _search(turn: Turn, asked: Tuning, reading: _Reading) -> Finding:
    from segmentation import tuning

    method = find_method(asked.method)
    turn.report(done=0, total=asked.trials, unit="trial")
    yield
    params, jaccard = tuning.tune(
        method,
        reading.pairs(),
        trials=asked.trials,
        seed=asked.seed,
        start=method.params(asked.start),
        on_trial=lambda done, best: turn.report(done=done, label=f"Tuning, best Jaccard {best:.3f}"),
    )
    return {"params": params.model_dump(mode="json"), "jaccard": jaccard}


def _cases(tuning: Tuning) -> QuerySet[Case]:
    cases = CaseFilter.from_query(QueryDict(tuning.selection)).apply(tuning.dataset.cases.exclude(reference=None))
    if tuning.corrections:  # Accepted outlines count too, or a style would be fitted to the failures alone.
        return cases.filter(~Q(reference__origin=Reference.Origin.IMPORTED) | Q(reference__confirmation__isnull=False))
    return cases


class _Reading:
    """A tuning's cases, and which of them were read."""

    def __init__(self, tuning: Tuning) -> None:
        # By their hashes, the first few are a fair sample, and the same one every time.
        self.ids = list(_cases(tuning).order_by("sha256", "pk").values_list("pk", flat=True))
        self.seen: set[str] = set(tuning.fitted_on)
        self.count = self.damaged = 0

    def pairs(self, most: int | None = None) -> Iterator[tuple[Photo, Mask]]:
        for pk in self.ids[:most]:
            case = Case.objects.select_related("reference").filter(pk=pk).first()
            if not (case and case.reference):
                continue
            try:
                pair = case_photo(case), case.reference.read()
            except Damaged:
                self.damaged += 1
                continue
            self.seen.update(identities(case))
            self.count += 1
            yield pair
