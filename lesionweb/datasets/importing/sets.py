"""Questions that no single mask raises, but a folder of them does."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lesionweb.datasets.models import Import, ImportItem
from segmentation.io.masks import question_inverted
from segmentation.io.names import parse_name
from segmentation.io.questions import Question, question_labels
from segmentation.io.sets import set_path

SMALLEST_SET = 5
"""Folders with fewer masks than this, as where each case has its own, are judged together."""

LABELLED_SHARE = 0.1
"""Where this share of a set has several labels, a mask with only one of them need not show the lesion."""


def questions_about_sets(intake: Import) -> Iterator[tuple[Question, str, list[int]]]:
    """Yield each question, with the name of its group and the items that it is about."""
    for name, masks in _sets(intake).items():
        ids, labelled = [mask.pk for mask in masks], [mask.group for mask in masks if mask.topic == "labels"]
        if len(labelled) >= LABELLED_SHARE * len(masks):
            labels = sorted({label for group in labelled for label in group.split(",")}, key=lambda at: (len(at), at))
            if len(group := ",".join(labels)) <= 200:
                yield question_labels(labels), group, ids
        elif not intake.answers.get("lesion") and (
            question := question_inverted(sum(mask.inverted for mask in masks), len(masks))
        ):
            yield question, name, [mask.pk for mask in masks if not mask.topic]


def _sets(intake: Import) -> dict[str, list[Any]]:
    folders: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    masks = intake.items.filter(role=ImportItem.Role.MASK, case=None)
    for mask in masks.values_list("pk", "path", "inverted", "topic", "group", named=True).iterator():
        folders[parse_name(mask.path).split, *set_path(mask.path)].append(mask)
    sets: dict[str, list[Any]] = defaultdict(list)
    for folder, members in folders.items():
        sets["/".join(filter(None, folder)) if len(members) >= SMALLEST_SET else ""] += members
    return sets
