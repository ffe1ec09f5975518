"""What people add to a case beside its masks: tags, notes and a scale."""

import math

from django.db import transaction

from lesionweb.datasets.models import Case, Tag
from segmentation.errors import InputError

FLAG = "flagged"
"""The tag of cases that are set aside for another opinion."""

LONGEST_TAG = 100
LONGEST_NOTES = 10_000


def add_tags(case: Case, text: str) -> None:
    """Add tags that commas separate. Filters ignore letter case, so tags are stored in lower case."""
    tags = {" ".join(tag.split()).lower() for tag in text.split(",")} - {""}
    if any(len(tag) > LONGEST_TAG or "\0" in tag for tag in tags):
        raise InputError(f"A tag has at most {LONGEST_TAG} characters, and no null character.")
    Tag.objects.bulk_create((Tag(case=case, text=tag) for tag in sorted(tags)), ignore_conflicts=True)


@transaction.atomic
def write_notes(case: Case, notes: str, *, based_on: str) -> None:
    """Replace the notes. If someone else has changed them since `based_on` was read, keep theirs above these."""
    notes, based_on = (text.replace("\r\n", "\n").strip() for text in (notes, based_on))
    if len(notes) > LONGEST_NOTES or "\0" in notes:
        raise InputError(f"Notes have at most {LONGEST_NOTES:,} characters, and no null character.")
    present = Case.objects.select_for_update().get(pk=case.pk).notes.replace("\r\n", "\n").strip()
    if present != based_on and present not in notes:
        notes = present if notes in present else f"{present}\n\n{notes}"
    case.notes = notes
    case.save(update_fields=["notes"])


def set_scale(case: Case, *, millimetres: float, pixels: float) -> None:
    """Set the scale from a known length, measured in the photo's own pixels."""
    if not (0.01 <= millimetres <= 10_000 and 1 <= pixels < math.inf):
        raise InputError("The ruler must span at least one pixel, and 0.01 to 10,000 mm.")
    case.mm_per_pixel = millimetres / pixels
    case.save(update_fields=["mm_per_pixel"])
