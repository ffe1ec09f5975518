"""The third step: judge each set of masks as a whole, and make its drafts references or predictions."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import batched

from django.db.models import QuerySet
from pydantic import TypeAdapter

from lesionweb.datasets.models import Case, Import, ImportItem
from lesionweb.importing.items import BATCH_SIZE, Role, Source, State, Step, in_hand, save_items, set_aside
from lesionweb.importing.predictions import place_predictions
from lesionweb.importing.reading import draft_mask, orientations_of
from lesionweb.importing.references import place_references
from lesionweb.jobs.turns import Steps, Turn
from lesionweb.storage.orphans import remove_unused
from segmentation.errors import InputError
from segmentation.io.doubts import Seen, Verdict, judge
from segmentation.io.masks import Traits
from segmentation.io.names import parse_name
from segmentation.io.questions import Reading

_TRAITS = TypeAdapter(Traits)


def place_masks(turn: Turn, intake: Import, source: Source) -> Steps:
    drafts = in_hand(intake).filter(state=State.PENDING, step=Step.PLACE, role=Role.MASK)
    owners = list(Import.objects.filter(pk__in=drafts.order_by().values("intake")).order_by("pk"))
    verdicts = {pk: verdict for owner in owners for pk, verdict in _verdicts(owner) if verdict}
    turn.report(total=turn.job.done + drafts.count())
    yield
    for owner in owners:
        for batch in _batches(drafts.filter(intake=owner)):
            ready, superseded = [], list[str]()
            for item in batch:
                item.intake = owner
                if _follow(item, verdicts.get(item.pk), source, superseded):
                    ready.append(item)
            if unready := [item for item in batch if item.state != State.PENDING]:
                with turn.saving(advance=len(unready)):
                    save_items(unready)
            predictions = ready if owner.method else place_references(turn, owner, ready)
            place_predictions(turn, owner, predictions)
            remove_unused(superseded)
            yield


def _batches(drafts: QuerySet[ImportItem]) -> Iterator[list[ImportItem]]:
    """A case's second mask must see what its first did, so it comes in a later batch. So does one that is put back."""
    while pending := list(drafts.values_list("pk", "case")):
        first = {case: pk for pk, case in reversed(pending)}
        for ids in batched(sorted(first.values()), BATCH_SIZE):
            yield list(ImportItem.objects.filter(pk__in=ids, state=State.PENDING).order_by("pk"))


def _verdicts(owner: Import) -> Iterator[tuple[int, Verdict]]:
    """Masks that are placed already take part, so that an answer does not change what the set is like."""
    reading = lru_cache(maxsize=None)(lambda answers: Reading.of(json.loads(answers)))
    masks = owner.items.filter(role=Role.MASK).exclude(state=State.PASSED)
    rows = [row for row in masks.values_list("pk", "path", "series", "traits", "answers") if row[3]]
    seen = [
        Seen((series, name.place.split, name.extension), _TRAITS.validate_python(traits), reading(json.dumps(answers)))
        for _, path, series, traits, answers in rows
        for name in [parse_name(path)]
    ]
    return zip((row[0] for row in rows), judge(seen, predicted=bool(owner.method)), strict=True)


def _follow(item: ImportItem, verdict: Verdict, source: Source, superseded: list[str]) -> bool:
    """Act on what the set says of a mask, and tell whether it is ready to be placed."""
    if item.reference_id and not item.draft:
        return True
    try:
        if isinstance(verdict, InputError):
            set_aside(item, verdict)
        elif verdict and item.case_id:
            case, traits, stale = Case.objects.get(pk=item.case_id), item.traits, item.draft.name
            draft_mask(item, source.content(item), case, orientations_of([case.pk]).get(case.pk, 1), verdict)
            item.traits = traits
            if stale:
                superseded.append(stale)
    except InputError as error:
        set_aside(item, error)
    if item.state == State.PENDING and item.topic:
        item.state = State.ASKING
    return item.state == State.PENDING
