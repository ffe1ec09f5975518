"""The second stage: make a case of each photo that the dataset does not have yet."""

from collections import defaultdict
from itertools import batched

from lesionweb.datasets.importing.steps import BATCH_SIZE, State, Steps, saving
from lesionweb.datasets.models import Case, Import, ImportItem
from segmentation.io.diagnoses import describe
from segmentation.io.names import Name, parse_name
from segmentation.io.pairing import contradict, name_cases


def make_cases(intake: Import) -> Steps:
    names, repeats = _plan(intake)
    pending = intake.items.filter(state=State.PENDING, role=ImportItem.Role.PHOTO)
    for ids in batched(sorted(names), BATCH_SIZE):
        items = list(ImportItem.objects.filter(pk__in=ids).order_by("pk"))
        with saving(intake):
            cases = Case.objects.bulk_create(_new_case(intake, item, names[item.pk]) for item in items)
            for item, case in zip(items, cases, strict=True):
                _settle(item, case, State.IMPORTED)
        yield
    for ids in batched(repeats, BATCH_SIZE):
        with saving(intake):
            for item in pending.filter(pk__in=ids):
                _join(item, Case.objects.select_for_update().get(dataset=intake.dataset_id, name=repeats[item.pk]))
        yield
    with saving(intake, stage=Import.Stage.PAIRING):
        if intake.items.filter(state=State.IMPORTED).exists():
            earlier = ImportItem.objects.filter(intake__dataset=intake.dataset_id, intake__method="")
            earlier.filter(state=State.WAITING).update(state=State.PENDING)


def _plan(intake: Import) -> tuple[dict[int, str], dict[int, str]]:
    """Return the case's name for each waiting photo: those that are new, and those that repeat another.

    Photos that are already placed take part, so that the names do not depend on where the work was interrupted.
    """
    photos = intake.items.filter(role=ImportItem.Role.PHOTO).order_by("pk")
    own = set(photos.filter(state=State.IMPORTED).values_list("case__name", flat=True))
    known: dict[str, list[tuple[Name, str | int]]] = defaultdict(list)
    taken = set()
    cases = intake.dataset.cases.values_list("name", "sha256", "import_items__path", "import_items__role")
    for case, sha, path, role in cases.order_by("pk").iterator():
        if case not in own:
            taken.add(case)
            known[sha].append((parse_name(path if role == ImportItem.Role.PHOTO else f"{case}.png"), case))

    new: dict[int, Name] = {}
    repeats, waiting = {}, set()
    for pk, path, sha, state in photos.values_list("pk", "path", "sha256", "state").iterator():
        name = parse_name(path)
        twin = next((case for other, case in known[sha] if _alike(name, other)), None)
        if twin is None or state == State.IMPORTED:
            new[pk] = name
            known[sha].append((name, pk))
        else:
            repeats[pk] = twin
        if state == State.PENDING:
            waiting.add(pk)
    names = dict(zip(new, name_cases(list(new.values()), taken), strict=True))
    left = [pk for pk in new if pk in waiting]
    if any(names[pk] in own for pk in left):  # Another import took some of the names meanwhile.
        names |= zip(left, name_cases([new[pk] for pk in left], taken | own), strict=True)
    names |= photos.filter(state=State.IMPORTED).values_list("pk", "case__name")
    return (
        {pk: names[pk] for pk in left},
        {pk: names[twin] if isinstance(twin, int) else twin for pk, twin in repeats.items() if pk in waiting},
    )


def _alike(first: Name, second: Name) -> bool:
    return first.stem.casefold() == second.stem.casefold() and not contradict(first, second)


def _attributes(item: ImportItem) -> dict[str, str]:
    name = parse_name(item.path)
    return ({"split": name.split} if name.split else {}) | describe(name.category)


def _new_case(intake: Import, item: ImportItem, name: str) -> Case:
    return Case(
        dataset_id=intake.dataset_id,
        name=name,
        photo=item.file.name,
        thumbnail=item.thumbnail.name,
        width=item.width,
        height=item.height,
        sha256=item.sha256,
        attributes=_attributes(item),
    )


def _join(item: ImportItem, case: Case) -> None:
    """A photo may come again in a folder that says more about it."""
    if (attributes := _attributes(item) | case.attributes) != case.attributes:
        Case.objects.filter(pk=case.pk).update(attributes=attributes)
    _settle(item, case, State.UNCHANGED)


def _settle(item: ImportItem, case: Case, state: str) -> None:
    ImportItem.objects.filter(pk=item.pk).update(case=case, state=state, file="", thumbnail="")
