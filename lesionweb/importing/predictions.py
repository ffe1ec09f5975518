"""Make an import's predictions one version of a method, which appears only when it is whole."""

from itertools import batched
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from lesionweb.datasets.models import Import, ImportItem
from lesionweb.evaluation.configurations.services import check_name, fingerprint
from lesionweb.evaluation.models import Configuration, Prediction
from lesionweb.importing.items import BATCH_SIZE, State, reading_of, save_items, settle, take_draft
from lesionweb.jobs.turns import Turn
from lesionweb.storage.files import Damaged
from lesionweb.storage.orphans import delete_with_files
from segmentation.io.questions import DEFAULT_THRESHOLD

RECORDED = ("saved_as", "lesion", "labels")
"""The answers that a methods paragraph must state, beside the threshold."""


def configurations_of(intake: Import) -> QuerySet[Configuration]:
    """The versions that an import made: of its own method, or of the model that its second masks are from."""
    return Configuration.objects.filter(pk__in=intake.configuration_ids)


def place_predictions(turn: Turn, intake: Import, items: list[ImportItem]) -> None:
    if not items:
        return
    with turn.saving(advance=len(items)):
        configurations = {}
        for item in items:
            name = intake.method or item.answers["name"]
            if (name, item.replicate) not in configurations:
                configurations[name, item.replicate] = _configuration(intake, name, item)
        taken = set(
            Prediction.objects.filter(
                configuration__in=configurations.values(), case__in=[item.case_id for item in items]
            ).values_list("configuration", "case")
        )
        predictions = []
        for item in items:
            configuration = configurations[intake.method or item.answers["name"], item.replicate]
            if (configuration.pk, item.case_id) in taken:
                settle(item, State.REFUSED, "Another prediction is for the same case.")
            else:
                predictions.append(Prediction(**take_draft(item), configuration=configuration, case_id=item.case_id))
                settle(item, State.IMPORTED, "" if intake.method else f"It is a prediction of {configuration.name}.")
        Prediction.objects.bulk_create(predictions)
        save_items(items)


def _configuration(intake: Import, name: str, item: ImportItem) -> Configuration:
    unready = list(configurations_of(intake).filter(name=name, ready=False))
    if found := next((each for each in unready if each.replicate == item.replicate), None):
        return found
    name = check_name(name, intake.dataset, uploaded=True)
    earlier = intake.dataset.configurations.filter(name=name).values_list("version", flat=True)
    version = int(unready[0].version) if unready else 1 + max(map(int, earlier), default=0)
    configuration = Configuration.objects.create(
        fingerprint=fingerprint("upload", intake.dataset_id, intake.pk, name, version, item.replicate),
        name=name,
        label=name if version == 1 else f"{name} v{version}",
        dataset=intake.dataset,
        version=str(version),
        replicate=item.replicate,
        params={"threshold": reading_of(item).threshold or DEFAULT_THRESHOLD},
        ready=False,
    )
    intake.configuration_ids = [*intake.configuration_ids, configuration.pk]
    intake.save(update_fields=["configuration_ids"])
    return configuration


def publish(turn: Turn, intake: Import) -> None:
    """Offer the versions that are whole. One that is just like the newest before it gives way to that."""
    about_them = intake.items.all() if intake.method else intake.items.filter(answers__second_mask="prediction")
    if about_them.filter(Q(state=State.PENDING) | Q(state=State.ASKING)).exists():
        return
    unready = configurations_of(intake).filter(ready=False)
    for name in set(unready.values_list("name", flat=True)):
        ours = list(unready.filter(name=name).order_by("replicate"))
        params = ours[0].params | _answers_given(about_them)
        versions = intake.dataset.configurations.filter(name=name, ready=True)
        newest = max(map(int, versions.values_list("version", flat=True)), default=0)
        theirs = list(versions.filter(version=str(newest)).order_by("replicate"))
        repeats = [(each.replicate, params) for each in ours] == [(each.replicate, each.params) for each in theirs]
        repeats = repeats and all(map(_same_masks, ours, theirs, strict=True))
        with turn.saving():
            if repeats:
                delete_with_files(unready.filter(name=name))
                about_them.filter(state=State.IMPORTED, role=ImportItem.Role.MASK, reference=None).update(
                    state=State.UNCHANGED
                )
            else:
                unready.filter(name=name).update(ready=True, params=params)
            if intake.method:
                Import.objects.filter(pk=intake.pk).update(version=newest if repeats else int(ours[0].version))


def _answers_given(items: QuerySet[ImportItem]) -> dict[str, Any]:
    given = items.filter(state=State.IMPORTED).order_by().values_list("answers", flat=True).distinct()
    return {topic: answers[topic] for answers in given for topic in RECORDED if topic in answers}


def _same_masks(ours: Configuration, theirs: Configuration) -> bool:
    """Compare two versions, and mend any of the earlier one's files that are damaged."""
    facts = ("case", "width", "height", "area")
    summaries = [list(each.predictions.order_by("case").values_list(*facts)) for each in (ours, theirs)]
    if summaries[0] != summaries[1]:
        return False
    for cases in batched((row[0] for row in summaries[0]), BATCH_SIZE):
        new, old = (each.predictions.filter(case__in=cases).order_by("case") for each in (ours, theirs))
        if not all(map(_same_mask, new, old, strict=True)):
            return False
    return True


def _same_mask(new: Prediction, old: Prediction) -> bool:
    try:
        return old.read_bytes() == new.read_bytes() or np.array_equal(old.read(), new.read())
    except Damaged:
        return old.mend(new.read())
