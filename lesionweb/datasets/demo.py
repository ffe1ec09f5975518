"""A small synthetic dataset to try the site on."""

from django.db import transaction

from lesionweb.accounts.models import User
from lesionweb.datasets.access import datasets_for
from lesionweb.datasets.cases.photos import new_case
from lesionweb.datasets.models import Case, Dataset, Reference, Role
from lesionweb.datasets.services import create_dataset
from segmentation.io.pictures import encode_jpeg
from segmentation.lesions.appearance import measure_appearance
from segmentation.synthetic import KINDS, draw_lesion

NAME = "Synthetic demo"
SIZE = 24


def create_demo(*, owner: User) -> Dataset:
    """Return the user's demo dataset, drawing it if they have none."""
    if existing := datasets_for(owner, Role.BLIND_RATER).filter(name__iexact=NAME).first():
        return existing
    pairs = []
    for number in range(SIZE):
        kind = KINDS[number % len(KINDS)]
        pixels, mask = draw_lesion(number, kind=kind)
        name, content = f"synthetic_{number + 1:02}", encode_jpeg(pixels, quality=92)
        attributes = {"kind": kind} | measure_appearance(pixels)
        case = new_case(dataset=Dataset(), name=name, content=content, filename=f"{name}.jpg", attributes=attributes)
        pairs.append((case, Reference.from_mask(mask, case=case, origin=Reference.Origin.IMPORTED)))
    with transaction.atomic():
        dataset = create_dataset(name=NAME, owner=owner, source="Drawn by a program; no real skin.", synthetic=True)
        for case, reference in pairs:
            case.dataset = dataset
            case.save()
            reference.save()
            Case.objects.filter(pk=case.pk).update(reference=reference)
    return dataset
