"""Take back what an import added. Work that people have done since is never lost with it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.text import get_text_list

from lesionweb.accounts.models import User
from lesionweb.datasets.access import role_in
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.facets import recount_facets
from lesionweb.datasets.cases.filters import one_of
from lesionweb.datasets.models import Case, Import, ImportItem, Reference
from lesionweb.datasets.models import Role as Member
from lesionweb.datasets.references.raters import MAJORITY, compare_raters
from lesionweb.evaluation.models import Prediction, Run
from lesionweb.evaluation.runs.services import cancel_run
from lesionweb.importing.items import BATCH_SIZE, PLACED, Role, State, save_items, settle
from lesionweb.importing.predictions import configurations_of
from lesionweb.importing.services import drop_unplaced, lock_of
from lesionweb.jobs.control import start_job
from lesionweb.jobs.turns import Steps, Turn, step
from lesionweb.storage.files import Damaged, read_stored, store
from lesionweb.storage.orphans import delete_with_files
from segmentation.errors import InputError
from segmentation.io.plan import NO_PHOTO
from segmentation.wording import counted

WORKED_ON = "It stays, because someone has worked on its case since."


@dataclass
class Undoing:
    """What undoing an import would remove."""

    intake: Import

    @cached_property
    def _changes(self) -> list[tuple[int, dict[str, Any]]]:
        placed = self.intake.items.filter(state=State.IMPORTED, case__isnull=False).exclude(changes={})
        return list(placed.values_list("case", "changes"))

    @cached_property
    def kept(self) -> set[int]:
        """The cases that have been drawn on, corrected, confirmed or annotated since."""
        own = {pk for _, changes in self._changes for pk in changes.get("references", ())}
        made = {case: changes for case, changes in self._changes if changes.get("made")}
        references = Reference.objects.filter(case__in=one_of({case for case, _ in self._changes}))
        first = {
            case: min(changes["references"]) for case, changes in reversed(self._changes) if changes.get("references")
        }
        kept = set()
        for pk, case, origin, parent, confirmer in references.values_list(
            "pk", "case", "origin", "parent", "confirmation__user"
        ):
            later = pk not in own and origin != Reference.Origin.MAJORITY and pk > first.get(case, 0)
            drawn = later and origin != Reference.Origin.IMPORTED and (case in made or parent in own)
            if drawn or (later and parent in own and case not in made) or (confirmer and pk in own):
                kept.add(case)
        annotated = Case.objects.filter(pk__in=one_of(made)).filter(~Q(notes="") | Q(tags__isnull=False))
        for case, notes, tag in annotated.values_list("pk", "notes", "tags__text"):
            brought_notes, brought_tags = made[case].get("remarks", ("", []))
            if notes != brought_notes or (tag and tag not in brought_tags):
                kept.add(case)
        return kept

    @cached_property
    def cases(self) -> set[int]:
        return {case for case, changes in self._changes if changes.get("made")} - self.kept

    @cached_property
    def references(self) -> list[int]:
        return [pk for case, changes in self._changes if case not in self.kept for pk in changes.get("references", ())]

    @cached_property
    def runs(self) -> QuerySet[Run]:
        """A finished run never changes, so one that rests on any of this goes as a whole."""
        runs = self.intake.dataset.runs
        scored = runs.filter(
            Q(cases__case__in=one_of(self.cases))
            | Q(cases__reference__in=one_of(self.references))
            | Q(cases__reference__rater=MAJORITY, cases__case__references__in=one_of(self.references))
        )
        offered = runs.filter(slots__configuration__in=configurations_of(self.intake))
        return runs.filter(
            pk__in={*scored.values_list("pk", flat=True).distinct(), *offered.values_list("pk", flat=True)}
        )

    @cached_property
    def other_predictions(self) -> int:
        """Uploaded ones that would go with their cases."""
        return (
            Prediction.objects.filter(case__in=one_of(self.cases), configuration__method="")
            .exclude(configuration__in=configurations_of(self.intake))
            .count()
        )

    @property
    def takes_more(self) -> bool:
        return bool(self.runs or self.other_predictions)

    def sentences(self) -> list[str]:
        versions = sorted(set(configurations_of(self.intake).values_list("label", flat=True)))
        tables = self.intake.items.filter(role=Role.TABLE, changes__has_key="attributes").count()
        counts = {
            "case": len(self.cases),
            "mask": len(self.references),
            "run": len(self.runs),
            "other uploaded prediction": self.other_predictions,
        }
        removed = [counted(count, noun) for noun, count in counts.items() if count]
        removed += [f"the predictions {version}" for version in versions]
        removed += [f"the values from {counted(tables, 'table')}"] * bool(tables)
        kept = [f"Kept, because someone has worked on them since: {counted(len(self.kept), 'case')}."]
        return [f"This removes {get_text_list(removed, 'and') or 'nothing'}.", *kept * bool(self.kept)]


def undo_import(*, intake: Import, user: User | None = None) -> None:
    """Start the job that undoes an import. Only an owner may take runs or others' predictions with it."""
    undoing = Undoing(intake)
    if undoing.takes_more and user and role_in(user, intake.dataset) != Member.OWNER:
        raise InputError("Runs or predictions rest on this import, so only an owner can undo it.")
    with transaction.atomic():
        current = Import.objects.select_for_update().get(pk=intake.pk)
        if current.stage == Import.Stage.UNDONE and not current.stopped:
            return
        if intake.dataset.imports.filter(job__state="running").exists():
            raise InputError("An import of this dataset is running. Cancel it, or wait for its end.")
        drop_unplaced(intake)
        intake.job = start_job(undo, dataset=intake.dataset, args={"intake": intake.pk}, lock=lock_of(intake))
        intake.stage = Import.Stage.UNDONE
        intake.save(update_fields=["job", "stage"])
        record(user, intake.dataset, "undid an import", str(intake))


@step("Undoing", unit="file")
def undo(turn: Turn, *, intake: int) -> Steps:
    own = Import.objects.get(pk=intake)
    undoing = Undoing(own)
    for run in undoing.runs:
        with turn.saving():
            if not run.ended_at:
                cancel_run(run)
            delete_with_files(Run.objects.filter(pk=run.pk))
    with turn.saving():
        delete_with_files(configurations_of(own))
        Import.objects.filter(pk=intake).update(version=0)
    placed = own.items.exclude(changes={}).order_by("-pk")
    turn.report(total=turn.job.done + placed.count())
    yield
    for ids in batched(list(placed.values_list("pk", flat=True)), BATCH_SIZE):
        items = list(placed.filter(pk__in=ids))
        doomed = {item.case_id for item in items if item.changes.get("made") and item.case_id in undoing.cases}
        orphans = _masks_to_wait_again(own, doomed)
        with turn.saving(advance=len(items)):
            save_items(orphans)
            reverted = [item.case for item in items if _revert(item, undoing)]
            save_items(items)
            own.items.filter(case__in=doomed).update(case=None)
            delete_with_files(Case.objects.filter(pk__in=doomed))
        for case in filter(None, reverted):
            compare_raters(case)
        yield
    with turn.saving():
        own.items.filter(state__in=PLACED).exclude(reason=WORKED_ON).update(state=State.UNDONE, reason="")
    recount_facets(own.dataset)


def _masks_to_wait_again(intake: Import, cases: set[int]) -> list[ImportItem]:
    """Other imports' masks outlive the photos that they were paired with."""
    others = ImportItem.objects.filter(case__in=cases, role=Role.MASK, intake__method="").exclude(intake=intake)
    items = []
    for item in others.select_related("reference").filter(
        Q(state=State.IMPORTED, reference__isnull=False) | Q(state=State.ASKING)
    ):
        if item.reference and not item.file:
            try:
                item.file = store(read_stored(item.reference.mask), "arrivals", "")
            except Damaged:
                continue
            # That file is upright and plain already.
            item.answers = {"drawn_on": "upright"} | {
                key: item.answers[key] for key in ("second_mask", "name") if key in item.answers
            }
        item.case = item.reference = item.photo = None
        item.changes, item.traits = {}, {}
        settle(item, State.WAITING, NO_PHOTO)
        items.append(item)
    return items


def _revert(item: ImportItem, undoing: Undoing) -> bool:
    """Undo one file, but for a case that it made. Say whether a case that stays has lost a mask."""
    changes, item.changes = item.changes, {}
    if item.case_id in undoing.kept:
        item.reason = WORKED_ON
        return False
    settle(item, State.UNDONE)
    history = changes.get("attributes", {})
    for pk, held in (
        Case.objects.select_for_update().filter(pk__in=one_of([*map(int, history)])).values_list("pk", "attributes")
    ):
        restored = held | {key: old for key, (old, new) in history[str(pk)].items() if held.get(key) == new}
        Case.objects.filter(pk=pk).update(
            attributes={key: value for key, value in restored.items() if value is not None}
        )
    if not (item.case and (made := changes.get("references"))) or item.case_id in undoing.cases:
        return False
    case, item.reference = Case.objects.select_for_update().get(pk=item.case.pk), None
    if case.reference and case.reference_id in made:
        left = case.references.exclude(pk__in=made).exclude(rater=MAJORITY).order_by("pk")
        before = left.filter(pk=changes.get("before") or case.reference.parent_id or 0).first() or left.first()
        Case.objects.filter(pk=case.pk).update(reference=before)
    outdated = Q(rater=MAJORITY, pk__gt=min(made))
    delete_with_files(case.references.filter(Q(pk__in=made) | outdated))
    case.agreements.all().delete()
    return True
