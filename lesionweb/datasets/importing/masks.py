"""The third stage: make each mask a reference of its case."""

from io import BytesIO

import numpy as np
from django.db.models import F, Prefetch, QuerySet

from lesionweb.datasets.importing.answers import reading_of
from lesionweb.datasets.importing.finding import CaseFinder
from lesionweb.datasets.importing.steps import (
    BATCH_SIZE,
    State,
    Steps,
    content_of,
    save_outcomes,
    saving,
    set_aside,
    timed_batches,
)
from lesionweb.datasets.models import Case, Import, ImportItem, Reference
from lesionweb.datasets.raters import MAJORITY, compare_raters
from segmentation.arrays import Mask
from segmentation.errors import InputError
from segmentation.io.masks import align_mask, read_mask
from segmentation.io.names import parse_name
from segmentation.io.questions import Question
from segmentation.io.sets import set_label
from segmentation.outlines import trace

LIKE_OUTPUT = r"(^|[^a-z])(pred(s|icted|ictions?)?|outputs?|probs?|results?)([^a-z]|$)"


def pair_masks(intake: Import, owner: Import, finder: CaseFinder) -> Steps:
    """Place the masks that `owner` brought, as part of the work on `intake`."""
    masks = owner.items.filter(role=ImportItem.Role.MASK).order_by("pk")
    # A name that was given for the second masks is the first masks' too only if they are all of one set.
    one_set = "name" in owner.answers and len(set(map(set_label, masks.values_list("path", flat=True)))) == 1
    pending = masks.filter(state=State.PENDING)
    # Those named like a model's output go last, so that a true mask beside one becomes the reference.
    for some in (pending.exclude(path__iregex=LIKE_OUTPUT), pending):
        yield from _pair(intake, some, finder, one_set)


def _pair(intake: Import, masks: QuerySet[ImportItem], finder: CaseFinder, one_set: bool) -> Steps:
    items: list[ImportItem] = []
    while items := list(masks.filter(pk__gte=items[0].pk if items else 0)[:BATCH_SIZE]):
        found = _find_cases(items, finder)
        references = Prefetch("references", Reference.objects.defer("outline").order_by("pk"))
        cases = Case.objects.prefetch_related(references).in_bulk({item.case_id for item in found})
        first = {item.case_id: item for item in reversed(found)}  # A case's next mask must see what this one did.
        ready = (item for item in items if item.state != State.PENDING or first[item.case_id] is item)
        for batch in timed_batches((item, _place(item, cases, finder, one_set)) for item in ready):
            with saving(intake):
                _store(intake, batch, cases)
            yield


def _find_cases(items: list[ImportItem], finder: CaseFinder) -> list[ImportItem]:
    """Set each item's case, and return those that have one."""
    for item in items:
        try:
            item.case_id, item.reason = item.case_id or finder.find(parse_name(item.path)), ""
        except InputError as error:
            set_aside(item, error)
        if item.case_id is None and item.state == State.PENDING:
            item.state, item.reason = State.WAITING, "No photo has this name. It is paired when one arrives."
    return [item for item in items if item.case_id]


def aligned_mask(item: ImportItem, case: Case, finder: CaseFinder, *, predicted: bool = False) -> Mask:
    """Decode an item's mask and line it up with the case's photo."""
    reading = reading_of(item.answers)
    mask = read_mask(BytesIO(content_of(item)), reading, predicted=predicted)
    orientation = finder.orientations.get(case.pk, 1)
    return align_mask(mask, (case.height, case.width), orientation, reading.drawn_on, stretch=predicted)


def _place(item: ImportItem, cases: dict[int, Case], finder: CaseFinder, one_set: bool) -> Reference | None:
    """Decide what becomes of a mask, and return its reference, unsaved, if it is to be one."""
    if item.case_id is None:
        return None
    case = cases[item.case_id]
    if item.reference_id:  # Stored in an earlier step, beside other masks of the case.
        compare_raters(case)
        item.state = State.IMPORTED
        return None
    try:
        return _new_reference(item, case, aligned_mask(item, case, finder), _rater(item, case, one_set))
    except InputError as error:
        set_aside(item, error)
        if item.topic == "second_mask":
            item.group = set_label(item.path)
        return None


def _rater(item: ImportItem, case: Case, one_set: bool) -> str:
    if item.answers.get("second_mask") != "rater":
        return ""
    if name := item.answers.get("name"):
        return str(name) if case.reference_id or one_set else ""
    label = set_label(item.path)
    return f"{label} (imported)" if label.casefold() == MAJORITY else label


def _new_reference(item: ImportItem, case: Case, mask: Mask, rater: str) -> Reference | None:
    choice, earlier = item.answers.get("second_mask"), list(case.references.all())
    if twin := _twin(mask, _perhaps_the_same(item, case, rater) if rater else earlier):
        item.state, item.reference_id, item.outline = State.UNCHANGED, twin.pk, twin.outline
        if choice != "replace" or twin.pk == case.reference_id:
            return None
    if case.reference_id:
        item.outline = trace(mask)
        if choice is None:
            raise Question("second_mask", "The case already has another mask.")
        if choice == "skip":
            item.state, item.reason = State.PASSED, "The case already has another mask, which was kept."
        if choice in ("skip", "prediction"):
            return None
        if rater and case.import_items.filter(intake=item.intake_id, reference__rater=rater).exists():
            raise InputError(f"Another mask of this case came from the same rater, {rater}.")
    reference = Reference.from_mask(mask, case=case, origin=Reference.Origin.IMPORTED, rater=rater)
    if choice == "replace":
        reference.parent_id = case.reference_id
    item.state, item.outline = State.PENDING if earlier else State.IMPORTED, reference.outline
    return reference


def _perhaps_the_same(item: ImportItem, case: Case, rater: str) -> list[Reference]:
    """Two raters may draw alike, so a rater's mask repeats only their own, or one from the same folder."""
    sources = case.import_items.exclude(reference=None).values_list("reference", "path")
    same_set = {pk for pk, path in sources if set_label(path) == set_label(item.path)}
    return [each for each in case.references.all() if each.rater == rater or each.pk in same_set]


def _twin(mask: Mask, references: list[Reference]) -> Reference | None:
    facts = (*mask.shape, np.count_nonzero(mask))
    alike = (each for each in reversed(references) if (each.height, each.width, each.area) == facts)
    return next((each for each in alike if np.array_equal(each.read(), mask)), None)


def _store(intake: Import, batch: list[tuple[ImportItem, Reference | None]], cases: dict[int, Case]) -> None:
    now = Case.objects.select_for_update().filter(pk__in={item.case_id for item, _ in batch if item.case_id})
    unchanged = {pk for pk, reference in now.values_list("pk", "reference") if reference == cases[pk].reference_id}
    # Where someone saved an edit meanwhile, the item stays as it was, and is looked at again.
    batch = [(item, reference) for item, reference in batch if item.case_id is None or item.case_id in unchanged]
    new = [(item, reference) for item, reference in batch if reference]
    for _, reference in new:
        reference.author_id = intake.created_by_id
    Reference.objects.bulk_create(reference for _, reference in new)
    for item, reference in new:
        item.reference_id = reference.pk
        if reference.parent_id or reference.case.reference_id is None:
            Case.objects.filter(pk=reference.case_id).update(reference=reference)
    save_outcomes(item for item, _ in batch)
    for item, made in batch:
        if item.state == State.PENDING and not made:
            _hand_over_as_prediction(intake, item)


def _hand_over_as_prediction(intake: Import, item: ImportItem) -> None:
    same = {"dataset_id": intake.dataset_id, "method": item.answers["name"], "key": f"from {intake.pk}", "version": 0}
    target = Import.objects.filter(**same).first() or Import.objects.create(
        **same, created_by_id=intake.created_by_id, title=intake.title, stage=Import.Stage.PAIRING
    )
    ImportItem.objects.filter(pk=item.pk).update(intake=target)
    Import.objects.filter(pk=target.pk).update(total_count=F("total_count") + 1)
