"""Synthetic rows for tests, made through the real services."""

from io import BytesIO

from PIL import Image

from lesionweb.datasets.cases.photos import new_case
from lesionweb.datasets.models import Reference
from lesionweb.evaluation.configurations.services import resolve
from lesionweb.evaluation.runs.services import start_run
from lesionweb.jobs.foreground import work_once
from segmentation.synthetic import draw_lesion


def png(array):
    out = BytesIO()
    Image.fromarray(array).save(out, "PNG", compress_level=1)
    return out.getvalue()


def add_case(dataset, name, *, seed=0, shape=(96, 128), reference=True, **attributes):
    """Add a drawn photo. `reference` is True for its own mask, False for none, or a mask."""
    pixels, mask = draw_lesion(seed, shape)
    case = new_case(dataset=dataset, name=name, content=png(pixels), filename="photo.png", attributes=attributes)
    case.save()
    if reference is not False:
        set_reference(case, mask if reference is True else reference)
    return case


def set_reference(case, mask, **fields):
    reference = Reference.from_mask(mask, case=case, parent=case.reference, **{"origin": "imported"} | fields)
    reference.save()
    case.reference = reference
    case.save()
    return reference


def do_all_work():
    """Do in this process what the workers would."""
    while work_once():
        pass


def finished_run(dataset, *methods, **options):
    configurations = [each for method in methods for each in resolve(method, dataset)]
    run = start_run(dataset=dataset, configurations=configurations, **options)
    do_all_work()
    run.refresh_from_db()
    return run
