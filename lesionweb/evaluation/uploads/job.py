"""The worker's job: turn an import's masks into one version of a method, which appears only when it is whole."""

from collections import Counter
from itertools import batched

from django.db.models import QuerySet

from lesionweb.datasets.deletion import delete_with_files
from lesionweb.datasets.importing import job as cases_job
from lesionweb.datasets.importing.finding import CaseFinder
from lesionweb.datasets.importing.job import Watcher, finish, take_turn, working_imports
from lesionweb.datasets.importing.masks import aligned_mask
from lesionweb.datasets.importing.reading import read_files
from lesionweb.datasets.importing.steps import BATCH_SIZE, State, Steps, save_outcomes, saving, set_aside, timed_batches
from lesionweb.datasets.models import Case, Import, ImportItem
from lesionweb.evaluation.configurations import check_name, fingerprint
from lesionweb.evaluation.models import Configuration, Prediction
from lesionweb.jobs.turns import NotYet, Turn, step
from segmentation.errors import InputError
from segmentation.io.names import parse_name
from segmentation.io.questions import DEFAULT_THRESHOLD
from segmentation.io.sets import find_replicates

type Plan = dict[int, tuple[int, str] | InputError]
"""For each item, its case and replicate, or why it has none."""


@step("Importing")
def take_in(turn: Turn, *, dataset: int) -> Steps:
    yield
    while imports := list(working_imports().filter(dataset=dataset).order_by("pk")):
        if not any((work if each.method else cases_job.work)(each.pk) for each in imports):
            raise NotYet("Waiting for its turn")
        yield
    remove_abandoned()


def work(only: int | None = None, watcher: Watcher | None = None) -> bool:
    # Predictions wait for photos that are on their way in.
    imports = working_imports(only).exclude(method="")
    ready = imports.exclude(dataset__in=working_imports().filter(method="").values("dataset"))
    return take_turn(ready, _steps, watcher) or remove_abandoned()


def _steps(intake: Import) -> Steps:
    if intake.stage == Import.Stage.READING:
        yield from read_files(intake)
    finder = CaseFinder(intake)
    masks = intake.items.filter(role=ImportItem.Role.MASK).order_by("pk")
    plan = _plan(intake, masks, finder)
    digest = fingerprint(
        *sorted(
            fingerprint(plan[pk], sha, answers)
            for pk, sha, answers in masks.values_list("pk", "sha256", "answers").iterator()
            if isinstance(plan[pk], tuple)
        )
    )
    latest = intake.dataset.imports.filter(method=intake.method).exclude(digest="").order_by("version").last()
    if latest and latest.digest == digest and not intake.version:
        with saving(intake, digest=digest, version=latest.version):
            pass  # The newest version holds these very predictions, so it stands for this import too.
    seeds = sorted({place[1] for place in plan.values() if isinstance(place, tuple)})
    configurations: dict[str, Configuration] = {}
    for ids in batched(list(masks.filter(state=State.PENDING).values_list("pk", flat=True)), BATCH_SIZE):
        configurations = configurations or ({} if intake.digest else _configurations(intake, seeds))
        cases = Case.objects.in_bulk({place[0] for pk in ids if isinstance(place := plan[pk], tuple)})
        items = ImportItem.objects.filter(pk__in=ids).order_by("pk")
        for batch in timed_batches((item, _place(item, plan, cases, finder, configurations)) for item in items):
            with saving(intake):
                Prediction.objects.bulk_create(prediction for _, prediction in batch if prediction)
                save_outcomes(item for item, _ in batch)
            yield
    if not masks.filter(state__in=[State.PENDING, State.ASKING]).exists():
        with saving(intake, digest=digest):
            _of(intake).update(ready=True)
    finish(intake)


def _plan(intake: Import, masks: QuerySet[ImportItem], finder: CaseFinder) -> Plan:
    plan: Plan = {}
    found = []
    for pk, path, known in masks.values_list("pk", "path", "case").iterator():
        try:
            if (case := known or finder.find(parse_name(path))) is None:
                raise InputError("No case of the dataset has this name.")
            found.append((pk, path, case))
        except InputError as error:
            plan[pk] = error.with_traceback(None)
    if not found:
        raise InputError(_nothing_matches(intake, masks.first()))
    ids, paths, cases = zip(*found, strict=True)
    places = list(zip(cases, find_replicates(paths, cases), strict=True))
    counts = Counter(places)
    twice = InputError("Another prediction is for the same case, so neither is used.")
    return plan | {pk: place if counts[place] == 1 else twice for pk, place in zip(ids, places, strict=True)}


def _nothing_matches(intake: Import, mask: ImportItem | None) -> str:
    if mask is None:
        return "There is no mask or probability map among the files that could be read."
    if case := intake.dataset.cases.first():
        return f"No prediction is named like a case: compare {mask.path} with {case.name}."
    return "The dataset has no cases yet. Import its photos first."


def _of(intake: Import) -> QuerySet[Configuration]:
    return Configuration.objects.filter(dataset=intake.dataset_id, name=intake.method, version=str(intake.version))


def _configurations(intake: Import, replicates: list[str]) -> dict[str, Configuration]:
    name = check_name(intake.method, intake.dataset, uploaded=True)
    if not replicates:
        raise InputError("Every case has several predictions, and their folders do not tell them apart.")
    earlier = intake.dataset.configurations.filter(name=name).values_list("version", flat=True)
    version = intake.version or 1 + max(map(int, earlier), default=0)
    with saving(intake, version=version):
        return {
            replicate: Configuration.objects.get_or_create(
                fingerprint=fingerprint("upload", intake.dataset_id, intake.pk, replicate),
                defaults={
                    "name": name,
                    "label": name if version == 1 else f"{name} v{version}",
                    "dataset": intake.dataset,
                    "version": str(version),
                    "replicate": replicate,
                    "params": {"threshold": intake.answers.get("threshold", DEFAULT_THRESHOLD)},
                    "ready": False,
                },
            )[0]
            for replicate in replicates
        }


def _place(
    item: ImportItem, plan: Plan, cases: dict[int, Case], finder: CaseFinder, configurations: dict[str, Configuration]
) -> Prediction | None:
    """Decide what becomes of a mask. Without configurations, the newest version has it already."""
    place = plan[item.pk]
    if isinstance(place, InputError):
        set_aside(item, place)
        return None
    (item.case_id, item.group), item.state, item.reason = place, State.UNCHANGED, ""
    if not configurations:
        return None
    case = cases[place[0]]
    try:
        mask = aligned_mask(item, case, finder, predicted=True)
    except InputError as error:
        set_aside(item, error)
        return None
    prediction = Prediction.from_mask(mask, configuration=configurations[item.group], case=case)
    item.state, item.outline = State.IMPORTED, prediction.outline
    return prediction


def remove_abandoned() -> bool:
    """Delete what a discarded import had stored."""
    for unready in Configuration.objects.filter(ready=False, method="").defer("fitted_on"):
        imports = Import.objects.filter(dataset=unready.dataset_id or 0, method=unready.name, version=unready.version)
        if not imports.exists():
            delete_with_files(Configuration.objects.filter(pk=unready.pk))
            return True
    return False
