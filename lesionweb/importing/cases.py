"""Replace a case's photo, or delete a case."""

from io import BytesIO

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.activity import record
from lesionweb.datasets.cases.facets import recount_facets
from lesionweb.datasets.cases.photos import case_of_picture
from lesionweb.datasets.models import Case, ImportItem
from lesionweb.importing.items import PLACED
from lesionweb.storage.orphans import delete_with_files, no_orphans
from segmentation.errors import InputError
from segmentation.io.decoding import one_page
from segmentation.io.masks import same_aspect
from segmentation.io.pictures import read_thumbnail
from segmentation.io.questions import Question
from segmentation.io.roles import check_photo
from segmentation.lesions.appearance import MEASURED_ATTRIBUTES


def delete_case(*, case: Case, user: User | None) -> None:
    """Delete a case with its masks, predictions and files. It leaves the runs that it was in."""
    with transaction.atomic():
        _check_idle(case)
        delete_with_files(Case.objects.filter(pk=case.pk))
        record(user, case.dataset, "deleted a case", case.name)
    recount_facets(case.dataset)


def replace_photo(*, case: Case, content: bytes, filename: str, keep_masks: bool, user: User | None) -> Case:
    """Give a case another photo, and return the case that takes its place."""
    try:
        picture = read_thumbnail(BytesIO(one_page(content, None)))
        check_photo(picture)
    except Question as question:
        raise InputError(
            "This looks like a mask, not a photo."
            if question.topic == "role"
            else "Save the page that is meant as a file of its own."
        ) from None
    with no_orphans():
        new = case_of_picture(case.dataset, case.name, content, filename, picture, {})
        with transaction.atomic():
            _check_idle(case)
            swap_photo(case, new, keep_masks=keep_masks, user=user)
            new.import_items.filter(role__in=[ImportItem.Role.PHOTO, ImportItem.Role.CASE]).update(
                orientation=picture.orientation
            )
    recount_facets(case.dataset)
    return new


def swap_photo(old: Case, new: Case, *, keep_masks: bool, user: User | None) -> None:
    """Put `new` in the place of `old`, inside a transaction.

    It is a new row because results belong to a photo: the old one's predictions go, and it leaves its runs.
    """
    old = Case.objects.select_for_update().get(pk=old.pk)
    if keep_masks and old.reference_id and not same_aspect((old.height, old.width), (new.height, new.width)):
        raise InputError("The new photo has another aspect ratio, so the case's masks cannot be kept.")
    new.name, new.notes = old.name, old.notes
    new.attributes |= {key: value for key, value in old.attributes.items() if key not in MEASURED_ATTRIBUTES}
    if keep_masks and old.mm_per_pixel and not new.mm_per_pixel:
        new.mm_per_pixel = old.mm_per_pixel * old.width / new.width
    Case.objects.filter(pk=old.pk).update(name=old.blind_id.hex, reference=None)
    new.reference_id = old.reference_id if keep_masks else None
    new.save()
    old.tags.update(case=new)
    if keep_masks:
        old.references.update(case=new)
        old.agreements.update(case=new)
    # Its files stay in their imports' reports, and go on telling which names it has.
    items = old.import_items.all()
    items.filter(state__in=PLACED).update(orientation=1)
    kept = items if keep_masks else items.exclude(role=ImportItem.Role.MASK, state__in=PLACED)
    kept.filter(intake__method="").update(case=new)
    delete_with_files(Case.objects.filter(pk=old.pk))
    record(user, old.dataset, "replaced a photo", new.name)


def _check_idle(case: Case) -> None:
    if case.dataset.imports.filter(job__state="running").exists():
        raise InputError("An import of this dataset is running. Try again when it has ended.")
