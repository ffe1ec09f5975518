"""What a user has said about masks that can be read in more than one way."""

import re
from collections.abc import Mapping
from typing import Any

from lesionweb.datasets.raters import MAJORITY
from segmentation.errors import InputError
from segmentation.io.questions import Reading

CHOICES = {
    "lesion": ("white", "black"),
    "drawn_on": ("upright", "stored"),
    "second_mask": ("rater", "replace", "prediction", "skip"),
}


def check_answers(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the answers that are not empty: those of `CHOICES`, `labels`, `threshold`, and the `name` of a set."""
    answers = {key: given[key] for key in (*CHOICES, "labels", "threshold", "name") if given.get(key) not in (None, "")}
    for key, choices in CHOICES.items():
        if answers.get(key, choices[0]) not in choices:
            raise InputError(f"{key} is one of {', '.join(choices)}, not {answers[key]!r}.")
    if not re.fullmatch(r"all|( *(#[0-9a-fA-F]{6}|\d+(\.\d+)?) *(,|$))+", answers.get("labels", "all")):
        raise InputError(f"Give labels as `all`, numbers or #rrggbb colours, not {answers['labels']!r}.")
    if "threshold" in answers:
        try:
            answers["threshold"] = float(answers["threshold"])
        except ValueError:
            raise InputError(f"The threshold is a number such as 0.5, not {answers['threshold']!r}.") from None
    if name := " ".join(answers.pop("name", "").split()):
        if len(name) > 100 or not name.isprintable() or name.casefold() == MAJORITY:
            raise InputError(f"A name has up to 100 printable characters, and is not {MAJORITY!r}.")
        answers["name"] = name
    elif answers.get("second_mask") == "prediction":
        raise InputError("Predictions need a name.")
    reading_of(answers)
    return answers


def reading_of(answers: Mapping[str, Any]) -> Reading:
    return Reading(**{key: answers[key] for key in ("labels", "lesion", "drawn_on", "threshold") if key in answers})
