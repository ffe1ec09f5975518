"""What a file cannot say about itself. The reader asks, and the user answers; it never guesses."""

from dataclasses import dataclass
from typing import Literal

from segmentation.errors import InputError

DEFAULT_THRESHOLD = 0.5

Topic = Literal["labels", "lesion", "drawn_on", "second_mask"]

FLAGS: dict[str, str] = {
    "labels": "--labels all, or --labels with the lesion's values",
    "lesion": "--lesion black or --lesion white",
    "drawn_on": "--drawn-on upright or --drawn-on stored",
    "second_mask": "--second-mask rater, replace, prediction or skip",
}
"""How each topic is answered on the command line."""


class Question(InputError):
    """The input can be read in more than one way. `options` are the labels found, where labels are the topic."""

    def __init__(self, topic: Topic, message: str, options: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.topic, self.options = topic, options

    def __reduce__(self) -> tuple[type[Question], tuple[object, ...]]:
        return Question, (self.topic, str(self), self.options)


def question_labels(labels: list[str]) -> Question:
    return Question("labels", f"The mask has several labels ({', '.join(labels)}). Which are lesion?", tuple(labels))


@dataclass(frozen=True)
class Reading:
    """The user's answers on how to read masks. An empty field has not been answered."""

    labels: str = ""
    """`all`, or the grey levels or `#rrggbb` colours that are lesion, with commas between."""
    lesion: str = ""
    """`white` takes masks as they are, and `black` inverts them."""
    drawn_on: str = ""
    """Whether masks were drawn on the `upright` photo or on the `stored` one, before its EXIF rotation."""
    threshold: float | None = None
    """The probability above which a pixel of a prediction is lesion."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(f"The threshold must lie between 0 and 1, not {self.threshold:g}.")


def explain(error: InputError) -> str:
    """Word an error for the command line, where a question comes with the flag that answers it."""
    return f"{error} Answer with {FLAGS[error.topic]}." if isinstance(error, Question) else str(error)
