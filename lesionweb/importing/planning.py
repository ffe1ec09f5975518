"""The first step: make the plan, and store it as one row for each file."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import batched

from django.db.models import FilteredRelation, Q

from lesionweb.datasets.models import Case, Import, ImportItem
from lesionweb.importing.exports import BUNDLED
from lesionweb.importing.items import (
    BATCH_SIZE,
    OPEN,
    PLACED,
    Role,
    Source,
    State,
    Step,
    in_hand,
    reading_of,
    save_items,
    set_aside,
    settle,
    stored_entry,
)
from lesionweb.importing.reading import orientations_of
from lesionweb.jobs.turns import Turn
from segmentation.errors import InputError
from segmentation.formats.writing import safe_stem
from segmentation.io.mistakes import Trial, question_mistake, sample_of
from segmentation.io.names import Name, parse_name
from segmentation.io.plan import File, Known, Plan, Planned, make_plan
from segmentation.io.questions import Question, Reading
from segmentation.io.roles import Expected, look_at

LIKE_OUTPUT = re.compile(r"(?i)(^|[^a-z])(pred(s|icted|ictions?)?|outputs?|probs?|results?)([^a-z]|$)")


def known_cases(intake: Import, *, own: bool = True) -> list[Known]:
    """List a dataset's cases by the paths that their photos came under, and by their own names."""
    photo = FilteredRelation(
        "import_items",
        condition=Q(import_items__role=Role.PHOTO, import_items__state__in=PLACED),
    )
    rows = intake.dataset.cases.annotate(item=photo).order_by("pk")
    made = (
        set() if own else set(intake.items.filter(role=Role.PHOTO, state=State.IMPORTED).values_list("case", flat=True))
    )
    names: dict[tuple[int, str], dict[Name, None]] = defaultdict(dict)
    for pk, case, path, declared in rows.values_list("pk", "name", "item__path", "item__declared"):
        if pk not in made:
            name = parse_name(path or "")
            if not name.extension:
                name = replace(parse_name(f"{case}.png"), extension="")
            if declared and declared.get("split"):  # An annotation file's word goes before the folder's.
                name = replace(name, place=replace(name.place, split=declared["split"]))
            # An export writes `a/1` as `a_1`.
            for stem in (name.stem, case.rpartition("/")[2], safe_stem(case)):
                names[pk, case][
                    name if stem in (name.stem, name.case) else replace(name, stem=stem, nameless=False)
                ] = None
    return [Known(pk, case, list(each)) for (pk, case), each in names.items()]


def plan_import(turn: Turn, intake: Import, source: Source) -> None:
    _withdraw_earlier_copies(turn, intake, source)
    files, items = _listing(intake, source)
    expected: Expected = "predictions" if intake.method else "dataset"
    known, looks = known_cases(intake, own=not source.entries), look_at(files, expected)
    source.uploaded.raise_failure()
    placed = ImportItem.objects.filter(intake__dataset=intake.dataset_id, state=State.IMPORTED).exclude(rule="")
    trusted = set(placed.order_by().values_list("rule", flat=True).distinct())
    plan = make_plan(files, expected, known=known, looks=looks, trusted=trusted)
    rows = dict(zip(plan.files, items, strict=True))
    if intake.method:
        _check_predictions(intake, plan, rows, source)
    # Photos come first, so that masks can point at them. A true mask comes before one named like a model's output.
    photos = plan.of_role("photo")
    rest = sorted(
        (each for each in plan.files if each.role != "photo"), key=lambda each: bool(LIKE_OUTPUT.search(each.path))
    )
    copies = [each for each in photos if isinstance(each.photo, Planned)]
    for share in ([each for each in photos if not isinstance(each.photo, Planned)], copies + rest):
        for batch in batched(share, 5 * BATCH_SIZE):
            with turn.saving():
                save_items(rows[each] for each in batch if _adopt(rows[each], each, rows))
    if source.entries:
        Import.objects.filter(pk=intake.pk).update(total_count=len(source.entries))


def _withdraw_earlier_copies(turn: Turn, intake: Import, source: Source) -> None:
    """Files that come again bring their own answers, so the questions about their earlier copies go."""
    alike = ImportItem.objects.filter(intake__dataset=intake.dataset_id, intake__method=intake.method)
    copies = []
    for item in alike.filter(state__in=[State.WAITING, State.ASKING]).exclude(intake=intake) if source.entries else ():
        with suppress(InputError):
            if (
                item.path in source.entries
                and hashlib.sha256(source.entries[item.path].read()).hexdigest() == item.sha256
            ):
                settle(item, State.PASSED, "It was imported again later.")
                copies.append(item)
    with turn.saving():
        save_items(copies)


def _listing(intake: Import, source: Source) -> tuple[list[File], list[ImportItem]]:
    """List what has just arrived, after all that is still open and might belong with it."""
    own = {item.path: item for item in intake.items.all()} if source.entries else {}
    # Whether predictions are replicates shows only in all of them together.
    open_items = in_hand(intake).filter(Q(role=Role.MASK) if intake.method else Q(state__in=OPEN))
    waiting = [
        item
        for item in open_items.exclude(role__in=[Role.TABLE, Role.CASE])
        .exclude(state__in=[State.REFUSED, State.PASSED])
        .select_related("photo")
        if not (item.intake_id == intake.pk and item.path in source.entries)
    ]
    # A photo that was refused still keeps its mask from a namesake's case, until it comes again.
    refused = {item.photo.path: item.photo for item in waiting if item.photo and item.photo.state == State.REFUSED}
    again = {_within(entry.path) for entry in source.entries.values()} if refused else set()
    items = waiting + [item for item in refused.values() if _within(item.path) not in again]
    files = [File.of(stored_entry(item), reading_of(item)) for item in items]
    reading = Reading.of(intake.answers)
    for path, entry in source.entries.items():
        items.append(own.get(path) or ImportItem(intake=intake, path=path, answers=intake.answers))
        files.append(File.of(entry, reading_of(items[-1]) if items[-1].pk else reading))
        if path in own and own[path].declared and not entry.declared and own[path].file:
            files[-1] = File.of(stored_entry(own[path]), files[-1].reading)
    return files, items


def _within(path: str) -> tuple[object, ...]:
    name = parse_name(path)
    return name.stem, name.place.split, name.place.folders[-1:] if name.place.folders != (name.place.root,) else ()


def _adopt(item: ImportItem, planned: Planned, rows: dict[Planned, ImportItem]) -> bool:
    """Make an item what the plan says, unless it is settled or its question stands. Say whether it needs saving."""
    declared, partner = planned.file.entry.declared, planned.photo
    if item.state not in OPEN or (item.state == State.ASKING and item.topic not in ("pairing", "role")):
        return False
    if item.topic == "role" and item.role == planned.role:
        return False
    was_idle, before = item.state != State.PENDING, (item.state, item.reason)
    item.role = Role.CASE if declared == BUNDLED else "" if planned.role == "passed" else planned.role
    item.declared = item.declared or (asdict(declared) if declared and not item.pk and item.role else {})
    item.name, item.rule, item.series, item.replicate = planned.case, planned.rule, planned.group, planned.replicate
    item.case_id = partner.key if isinstance(partner, Known) else None
    item.photo_id = rows[partner].pk if isinstance(partner, Planned) else None
    item.step = Step.READ if planned.role in ("photo", "mask") or item.role == Role.CASE else Step.PLACE
    settle(item, State.PENDING, planned.reason)
    if isinstance(question := planned.problem, Question):
        set_aside(item, question, f"{planned.group}: {question.options[0]}" if question.topic == "pairing" else "")
        if planned.reason:
            item.state, item.reason = State.WAITING, planned.reason
    elif planned.problem:
        set_aside(item, planned.problem)
    elif not item.role:
        item.state = State.PASSED
    elif planned.reason and was_idle:
        item.state = State.WAITING
    if item.intake.method and item.state in (State.WAITING, State.PENDING) and planned.reason:
        settle(item, State.REFUSED, planned.reason)
    if item.state == State.REFUSED and planned.file.entry.problem:
        item.role = ""
    return not was_idle or before != (item.state, item.reason)


def _check_predictions(intake: Import, plan: Plan, rows: dict[Planned, ImportItem], source: Source) -> None:
    """Refuse a set that fits no case, and ask about one that seems to have been saved wrongly."""
    masks = plan.of_role("mask")
    paired = [each for each in masks if each.photo and not each.problem]
    if not paired and not any(isinstance(each.problem, Question) and not each.reason for each in masks):
        raise InputError(_nothing_matches(intake, plan))
    if any(rows[each].state in PLACED for each in paired):
        return
    sample = [each for each in sample_of(paired) if rows[each].state == State.PENDING]
    if sample and (question := question_mistake(_trials(sample), sample[0].file.reading)):
        for each in paired:
            each.problem = question
    source.uploaded.raise_failure()


def _trials(sample: list[Planned]) -> Iterator[Trial]:
    keys = [each.photo.key for each in sample if isinstance(each.photo, Known)]
    cases, orientations = Case.objects.select_related("reference").in_bulk(keys), orientations_of(keys)
    for each, key in zip(sample, keys, strict=True):
        case = cases[key]
        try:
            content, reference = each.file.entry.read(), case.reference.read() if case.reference else None
        except InputError:
            continue  # It is reported when it is read for good.
        yield Trial(content, (case.height, case.width), orientations.get(key, 1), reference)


def _nothing_matches(intake: Import, plan: Plan) -> str:
    if refused := next((each for each in plan.files if each.problem and not each.reason), None):
        return f"{refused.path}: {refused.problem}"
    if not (masks := plan.of_role("mask")):
        return "There is no mask or probability map among the files."
    if case := intake.dataset.cases.first():
        return f"No prediction is named like a case: compare {masks[0].path} with {case.name}."
    return "The dataset has no cases yet. Import its photos first."
