"""Make a dataset's masks the references of their cases, or its raters' masks."""

import numpy as np
from django.db.models import OuterRef, Prefetch, Subquery

from lesionweb.datasets.models import Case, Import, ImportItem, Reference
from lesionweb.datasets.models.masks import StoredMask
from lesionweb.datasets.references.raters import MAJORITY, compare_raters
from lesionweb.importing.items import Role, State, save_items, set_aside, settle, take_draft
from lesionweb.jobs.turns import Turn
from lesionweb.storage.files import Damaged, read_stored
from segmentation.errors import InputError
from segmentation.io.questions import Question


def place_references(turn: Turn, intake: Import, items: list[ImportItem]) -> list[ImportItem]:
    """Place masks of different cases, and return those that the user says are a model's."""
    history = Prefetch("references", Reference.objects.defer("outline").order_by("pk"))
    cases = Case.objects.prefetch_related(history).in_bulk([item.case_id for item in items])
    made, predictions, placed = {}, list[ImportItem](), list[ImportItem]()
    for item in items:
        case = cases[item.case_id or 0]
        try:
            if item.reference_id and not item.draft:  # It was stored beside other masks, which remain to be compared.
                compare_raters(case)
                settle(item, State.IMPORTED)
            elif reference := _place(item, case, intake):
                made[item] = reference
        except InputError as error:
            set_aside(item, error)
        (predictions if item.state == State.PENDING and item not in made else placed).append(item)
    with turn.saving(advance=sum(item.state != State.PENDING for item in placed)):
        now = Case.objects.select_for_update().filter(pk__in=cases).values_list("pk", "reference")
        # Where someone saved an edit meanwhile, the item stays as it was, and is looked at again.
        unchanged = {pk for pk, reference in now if reference == cases[pk].reference_id}
        made = {item: reference for item, reference in made.items() if item.case_id in unchanged}
        Reference.objects.bulk_create(made.values())
        for item, reference in made.items():
            item.reference_id, item.changes = reference.pk, {"references": [reference.pk]}
        in_force = [each.case_id for each in made.values() if each.parent_id or not each.case.reference_id]
        newest = Reference.objects.filter(case=OuterRef("pk")).order_by("-pk").values("pk")[:1]
        Case.objects.filter(pk__in=in_force).update(reference=Subquery(newest))
        save_items(item for item in placed if item.case_id in unchanged)
    return predictions


def _place(item: ImportItem, case: Case, intake: Import) -> Reference | None:
    """Decide what becomes of a mask, and return its reference, unsaved, if it is to be one."""
    declared_rater, earlier = item.declared.get("rater", ""), list(case.references.all())
    choice = item.answers.get("second_mask") or ("rater" if declared_rater else None)
    rater = _rater(item, case, intake) if choice == "rater" else ""
    candidates = _perhaps_the_same(item, case, rater) if rater else earlier
    twin = next((each for each in reversed(candidates) if holds_draft(each, item)), None)
    if twin and (choice != "replace" or twin.pk == case.reference_id):
        item.reference_id = twin.pk
        settle(item, State.UNCHANGED, item.reason)
        return None
    if case.reference_id:
        if choice is None:
            raise Question("second_mask", "The case already has another mask.")
        if choice == "skip":
            settle(item, State.PASSED, "The case already has another mask, which was kept.")
        if choice in ("skip", "prediction"):
            return None
        if rater and case.import_items.filter(intake=intake, reference__rater=rater).exists():
            raise InputError(f"Another mask of this case came from the same rater, {rater}.")
    settle(item, State.PENDING if earlier else State.IMPORTED)
    return Reference(
        **take_draft(item),
        case=case,
        origin=Reference.Origin.IMPORTED,
        rater=rater,
        author_id=intake.created_by_id,
        parent_id=case.reference_id if choice == "replace" else None,
    )


def _rater(item: ImportItem, case: Case, intake: Import) -> str:
    if (name := item.answers.get("name")) and not item.declared.get("rater"):
        # A name that was given for the second masks is the first masks' too only if they are all of one set.
        others = intake.items.filter(role=Role.MASK).exclude(series=item.series)
        return str(name) if case.reference_id or not others.exists() else ""
    return f"{item.series} (imported)" if item.series.casefold() == MAJORITY else item.series


def _perhaps_the_same(item: ImportItem, case: Case, rater: str) -> list[Reference]:
    """Two raters may draw alike, so a rater's mask repeats only their own, or one from the same folder."""
    same_set = set(case.import_items.filter(series=item.series).values_list("reference", flat=True))
    return [each for each in case.references.all() if each.rater == rater or each.pk in same_set]


def holds_draft(stored: StoredMask, item: ImportItem) -> bool:
    """Tell whether a stored mask is an item's draft. If it was, and is damaged, mend it."""
    if (stored.height, stored.width, stored.area) != (item.height, item.width, item.area):
        return False
    draft = Reference(mask=item.draft.name)
    try:
        return stored.read_bytes() == read_stored(item.draft) or np.array_equal(stored.read(), draft.read())
    except Damaged:
        if mended := stored.mend(draft.read()):
            item.reason = "Its stored file was missing or damaged, and is restored."
        return mended
