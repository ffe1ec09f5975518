"""An import is one job: plan, read, place. An answer starts it again, for the files that waited."""

import hashlib
from itertools import batched

from django.db.models import Q
from django.db.models.functions import Left

from lesionweb.datasets.cases.facets import recount_facets
from lesionweb.datasets.models import Import, ImportItem
from lesionweb.importing.items import BATCH_SIZE, Role, Source, State, Step, in_hand, open_source, save_items, set_aside
from lesionweb.importing.placing import place_masks
from lesionweb.importing.planning import plan_import
from lesionweb.importing.predictions import publish
from lesionweb.importing.reading import PREFIX, Batch
from lesionweb.importing.services import start_work
from lesionweb.importing.tables import apply_tables
from lesionweb.jobs.models import SUSPECT_TRIES, Job
from lesionweb.jobs.turns import NotYet, Steps, Turn, step
from lesionweb.storage.files import store
from lesionweb.storage.orphans import delete_with_files
from segmentation.errors import InputError

CLAIMED_AT_ONCE = 100


def _import(pk: int) -> Import:
    try:
        return Import.objects.select_related("dataset", "created_by").get(pk=pk)
    except Import.DoesNotExist:
        raise InputError("The import was deleted meanwhile.") from None


@step("Listing files")
def plan(turn: Turn, *, intake: int) -> None:
    """A dataset's imports take turns, but predictions let the photos that are on their way go first."""
    own = _import(intake)
    running = Job.objects.filter(lock=turn.job.lock, state=Job.State.RUNNING).exclude(pk=turn.job.pk)
    predicting = set(own.dataset.imports.exclude(method="").values_list("pk", flat=True))
    for other in running:
        ahead = (other.args["intake"] in predicting, other.pk) < (intake in predicting, turn.job.pk)
        if ahead or len(other.steps) < len(turn.job.steps):
            raise NotYet("Waiting for another import of this dataset")
    with open_source(own) as source:
        plan_import(turn, own, source)
    with turn.saving():
        waiting = in_hand(own).filter(state=State.WAITING, role=Role.TABLE)
        if in_hand(own).filter(state=State.PENDING, role__in=[Role.PHOTO, Role.CASE]).exists():
            waiting.update(state=State.PENDING)
        answered = in_hand(own).filter(state=State.PENDING)
        answered.filter(role=Role.TABLE).update(step=Step.PLACE)
        answered.filter(role=Role.CASE).update(step=Step.READ)


@step("Reading files", unit="file", shared=True)
def read(turn: Turn, *, intake: int) -> Steps:
    own = _import(intake)
    unread = in_hand(own).filter(state=State.PENDING, step=Step.READ)
    if not (left := unread.count()):
        return
    if not turn.job.total:
        turn.report(total=left)
    # After a few crashes each file is read alone, so that one which kills the process can be told from the rest.
    count = 1 if unread.filter(tries__gte=SUSPECT_TRIES).exists() else CLAIMED_AT_ONCE
    ready = unread.filter(Q(photo=None) | ~Q(photo__state=State.PENDING, photo__step=Step.READ))
    hashes = set() if own.method else set(own.dataset.cases.values_list(Left("sha256", PREFIX), flat=True))
    with open_source(own) as source:
        yield
        while ids := turn.claim(ready, count):
            items = ImportItem.objects.filter(pk__in=ids).select_related("photo").prefetch_related("intake")
            Batch(turn, own, source, hashes).read(list(items.order_by("pk")))
            yield


@step("Pairing", unit="mask")
def place(turn: Turn, *, intake: int) -> Steps:
    own = _import(intake)
    with open_source(own) as source:
        yield from place_masks(turn, own, source)
        yield from apply_tables(turn, own, source)
        yield from _keep_what_waits(turn, own, source)
    for each in own.dataset.imports.exclude(configuration_ids=[]).filter(Q(pk=own.pk) | Q(method="")):
        publish(turn, each)
    recount_facets(own.dataset)
    with turn.saving():
        delete_with_files(own.parts.all())
        Import.objects.filter(pk=own.pk).update(stage=Import.Stage.DONE)
        own.refresh_from_db()
        if own.job_id == turn.job.pk and own.items.filter(state=State.PENDING).exists():
            start_work(own)  # A file has proved to be something else than planned.


def _keep_what_waits(turn: Turn, intake: Import, source: Source) -> Steps:
    """The upload is about to go, and a folder may be gone by the time of the answer."""
    unkept = intake.items.filter(state__in=[State.WAITING, State.ASKING], file="").order_by("pk")
    for ids in batched(list(unkept.values_list("pk", flat=True)), BATCH_SIZE // 4):
        items = list(ImportItem.objects.filter(pk__in=ids).order_by("pk"))
        for item in items:
            try:
                content = source.content(item)
                item.file, item.sha256 = store(content, "arrivals", ""), hashlib.sha256(content).hexdigest()
            except InputError as error:
                set_aside(item, error)
        with turn.saving():
            save_items(items)
        yield
