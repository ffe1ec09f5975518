import pytest

from tests.factories import finished_run
from tests.isic_scorer import isic_scorer  # noqa: F401
from tests.reports.rectangles import WIDTHS, add_cases, upload


@pytest.fixture
def run(dataset):
    """Four sets of predictions with awkward names, on twelve cases. One result is a method's failure."""
    add_cases(dataset)
    for name, widths in WIDTHS.items():
        upload(dataset, name, widths)
    run = finished_run(dataset, *WIDTHS)
    run.results.exclude(error="").update(error="It crashed.")
    run.columns.all().delete()
    return run
