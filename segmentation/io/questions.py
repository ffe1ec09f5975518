"""What a file cannot say about itself. The reader asks, and the user answers; it never guesses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from segmentation.errors import InputError

DEFAULT_THRESHOLD = 0.5
LONGEST_NAME = 100

MISTAKES = {
    "letterboxed": "cut out of their padding",
    "letterboxed-top-left": "cut out of their padding at the bottom or right",
    "transposed": "transposed",
    "flipped-horizontally": "flipped left to right",
    "flipped-vertically": "flipped top to bottom",
    "rotated-90": "turned back a quarter, anticlockwise",
    "rotated-180": "turned by half",
    "rotated-270": "turned back a quarter, clockwise",
    "sigmoid-twice": "freed of a second sigmoid",
    "another-scale": "rescaled so that their highest value is a probability of 1",
}
"""How predictions get saved by mistake, and what is done to them if the user says that they were."""

CHOICES: dict[str, tuple[str, ...]] = {
    "lesion": ("white", "black"),
    "drawn_on": ("upright", "stored"),
    "second_mask": ("rater", "replace", "prediction", "skip"),
    "role": ("photo", "mask", "skip"),
    "pairing": ("accept", "reject", "anyway"),
    "changed_photo": ("replace", "replace-keeping-masks", "both", "skip"),
    "conflict": ("keep", "replace"),
    "saved_as": ("is", *MISTAKES),
}
"""The topics that have a fixed set of answers. `labels`, `encoding` and `page` have not."""

ANSWERS = (*CHOICES, "labels", "encoding", "page", "threshold", "name")


class Question(InputError):
    """The input can be read in more than one way. `options` are the answers that this file allows, if not all do."""

    def __init__(self, topic: str, message: str, options: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.topic, self.options = topic, options

    def __reduce__(self) -> tuple[type[Question], tuple[object, ...]]:
        return Question, (self.topic, str(self), self.options)

    def flags(self, prefix: str = "") -> str:
        """Say how it is answered on the command line."""
        flag = f"--{prefix}{self.topic.replace('_', '-')}"
        if self.topic == "labels":
            return f"{flag} all, or {flag} with the lesion's values"
        if self.topic == "page":
            return f"{flag} and its number"
        return " or ".join(f"{flag} {choice}" for choice in self.options or CHOICES[self.topic])


def question_labels(labels: list[str]) -> Question:
    return Question("labels", f"The masks have several labels ({', '.join(labels)}). Which are lesion?", tuple(labels))


@dataclass(frozen=True)
class Reading:
    """The user's answers. Each is named after its topic, and holds only for files that raise that question."""

    labels: str = ""
    """`all`, or the grey levels, `#rrggbb` colours or class names that are lesion, with commas between."""
    lesion: str = ""
    """`white` takes masks as they are, and `black` inverts them."""
    drawn_on: str = ""
    """Whether masks were drawn on the `upright` photo or on the `stored` one, before its EXIF rotation."""
    threshold: float | None = None
    """The probability above which a pixel of a prediction is lesion."""
    second_mask: str = ""
    name: str = ""
    """Of the rater or the model that second masks are from."""
    role: str = ""
    pairing: str = ""
    changed_photo: str = ""
    conflict: str = ""
    saved_as: str = ""
    encoding: str = ""
    page: int | None = None
    white: float | None = None
    """The value that stands for a probability of 1, where only the whole set shows it. Nobody is asked for it."""
    only_chosen: bool = False
    """Likewise from the set: a mask's only label is no lesion unless `labels` has it."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(f"The threshold must lie between 0 and 1, not {self.threshold:g}.")
        for topic, choices in CHOICES.items():
            if (answer := getattr(self, topic)) and answer not in choices:
                raise InputError(f"{topic} is one of {', '.join(choices)}, not {answer!r}.")
        if self.page is not None and self.page < 1:
            raise InputError("Pages are counted from 1.")
        if not self.labels.isprintable():
            raise InputError(f"Give labels as `all`, numbers, #rrggbb colours or class names, not {self.labels!r}.")
        if len(self.name) > LONGEST_NAME or not self.name.isprintable():
            raise InputError(f"A name has up to {LONGEST_NAME} printable characters.")
        if self.second_mask == "prediction" and not self.name:
            raise InputError("Predictions need a name.")
        if self.encoding:
            try:
                "a".encode(self.encoding)
            except LookupError, ValueError:
                raise InputError(f"{self.encoding!r} is not an encoding such as cp1252 or shift_jis.") from None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Take the answers out of a form, a command's options or a stored record."""
        answers = {topic: given[topic] for topic in ANSWERS if given.get(topic) not in (None, "")}
        for topic, kind, example in (("threshold", float, 0.5), ("page", int, 1)):
            try:
                answers |= {topic: kind(answers[topic])} if topic in answers else {}
            except ValueError:
                raise InputError(f"The {topic} is a number such as {example}, not {answers[topic]!r}.") from None
        answers["name"] = " ".join(answers.get("name", "").split())
        return cls(**answers)

    @classmethod
    def of_both(cls, given: Mapping[str, Any]) -> tuple[Self, Self]:
        """Take the answers for references, whose `lesion` is `truth_lesion`, and those for predictions."""
        for_references = {**given, "lesion": given.get("truth_lesion"), "threshold": None, "saved_as": None}
        return cls.of(for_references), cls.of(given)

    def given(self) -> dict[str, Any]:
        return {topic: answer for topic, answer in vars(self).items() if answer}

    def describe(self) -> str:
        """Say how predictions were read, as a methods paragraph would."""
        steps = [
            MISTAKES.get(self.saved_as),
            self.saved_as == "is" and "taken as they were saved, after a warning that they may have been saved wrongly",
            self.lesion == "black" and "inverted",
            self.labels not in ("", "all") and f"reduced to the labels {self.labels}",
        ]
        told = (
            f" On the user's word, the predictions were {' and '.join(step for step in steps if step)}."
            if any(steps)
            else ""
        )
        return f"Any probability maps were cut at {self.threshold or DEFAULT_THRESHOLD:g}.{told}"

    def chooses(self, label: str) -> bool:
        """Tell whether the answer about labels counts `label` as lesion."""
        return self.labels == "all" or label.casefold() in map(str.strip, self.labels.casefold().split(","))


UNANSWERED = Reading()


def explain(error: InputError, prefix: str = "") -> str:
    """Word an error for the command line, where a question comes with the flag that answers it."""
    return f"{error} Answer with {error.flags(prefix)}." if isinstance(error, Question) else str(error)
