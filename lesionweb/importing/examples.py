"""What a page shows with a question: its choices in words, and the example as each choice would read it."""

from dataclasses import dataclass, field, replace
from io import BytesIO

from lesionweb.datasets.models import ImportItem
from lesionweb.importing.items import reading_of
from lesionweb.importing.reading import orientations_of
from lesionweb.importing.summary import OpenQuestion
from lesionweb.storage.files import read_stored
from segmentation.errors import InputError
from segmentation.io.cells import sample_texts
from segmentation.io.masks import decode_mask, preview_mask
from segmentation.io.pictures import encode_jpeg, read_pixels
from segmentation.io.questions import MISTAKES
from segmentation.outlines import Outline, trace

PREVIEW_SIDE = 400

_WORDS = {
    "role": {
        "photo": ("A photo.", "Make a case of it."),
        "mask": ("A mask.", "Pair it with its photo."),
        "skip": ("Leave it out.", ""),
    },
    "pairing": {
        "accept": ("Yes.", "Pair them."),
        "reject": ("No.", "They are of other photos."),
        "anyway": ("Pair them anyway.", "Otherwise there is nothing to do: they wait for their own photos."),
    },
    "changed_photo": {
        "replace": ("Replace the photo.", "The case loses its masks and results. For owners."),
        "replace-keeping-masks": (
            "Replace it, and keep the masks.",
            "It is a better copy of the same view. For owners.",
        ),
        "both": ("Keep both.", "It becomes a case of its own."),
        "skip": ("Leave it out.", ""),
    },
    "conflict": {
        "keep": ("This dataset's.", "Take nothing that conflicts with it."),
        "replace": ("The export's.", "The present mask stays in the case's history."),
    },
}


@dataclass(frozen=True)
class Choice:
    value: str
    title: str
    detail: str = ""
    outline: Outline = field(default_factory=list)


def shown(questions: list[OpenQuestion]) -> list[tuple[OpenQuestion, list[Choice]]]:
    return [(question, _choices(question)) for question in questions]


def _choices(question: OpenQuestion) -> list[Choice]:
    example = question.example
    if question.topic == "saved_as":
        return [_way_of_reading(example, way) for way in question.options]
    if question.topic == "encoding":
        try:
            texts = sample_texts(read_stored(example.file)) if example.file else {}
        except InputError:
            texts = {}
        return [Choice(encoding, texts.get(encoding, ""), f"({encoding})") for encoding in question.options]
    words = _WORDS.get(question.topic, {})
    return [Choice(option, *words[option]) for option in question.options if option in words]


def _way_of_reading(item: ImportItem, way: str) -> Choice:
    choice = Choice(way, "As they are", "Score them unchanged.")
    if way != "is":
        choice = Choice(way, way.replace("-", " ").capitalize(), f"Score them {MISTAKES[way]}.")
    if not (item.case and item.file):
        return choice
    photo, orientation = (item.case.height, item.case.width), orientations_of([item.case.pk]).get(item.case.pk, 1)
    try:
        content, reading = read_stored(item.file), replace(reading_of(item), saved_as=way)
        decoded = decode_mask(content, reading, predicted=True, photo=photo, orientation=orientation)
        if way == "another-scale":
            rescaled = replace(reading, white=decoded.traits.peak)
            decoded = decode_mask(content, rescaled, predicted=True, photo=photo, orientation=orientation)
    except InputError:
        return choice
    return replace(choice, outline=trace(decoded.mask))


def preview_of(item: ImportItem) -> bytes:
    content = read_stored(item.file)
    if item.role == ImportItem.Role.PHOTO:
        return encode_jpeg(read_pixels(BytesIO(content), PREVIEW_SIDE))
    return encode_jpeg(preview_mask(content, PREVIEW_SIDE, (item.case.height, item.case.width) if item.case else None))
