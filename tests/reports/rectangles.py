"""Runs whose scores can be worked out on paper.

Each reference is a rectangle 40 pixels wide, and each prediction is its left part, so Jaccard is that width over 40.
"""

import html
import re
from uuid import uuid4

import numpy as np
from django.urls import reverse

from lesionweb.evaluation.models import Configuration, Prediction
from tests.factories import add_case

SHAPE = (48, 64)
BEST, PATCHY, CLOSE, HALF = "=1+1", "a_b & 50%", "<b>x</b>", "Müller 皮肤"
WIDTHS = {
    BEST: [40, 39, 38] * 4,
    PATCHY: [None, *range(33, 22, -1)],
    CLOSE: [37, 38, 40, *[39, 38, 40] * 3],
    HALF: [20] * 12,
}
MEANS = {BEST: 468 / 480, PATCHY: 308 / 480, CLOSE: 466 / 480, HALF: 0.5}


def rectangle(width, height=20):
    mask = np.zeros(SHAPE, bool)
    mask[4 : 4 + height, 10 : 10 + width] = True
    return mask


def add_cases(dataset, count=12, *, start=0, **attributes):
    """The first four are melanomas, and twice the size of the rest."""
    return [
        add_case(
            dataset,
            f"ISIC_{number:07}",
            seed=number,
            shape=SHAPE,
            reference=rectangle(40, 20 if number < 4 else 10),
            **{"diagnosis": "melanoma" if number < 4 else "nevus"} | attributes,
        )
        for number in range(start, start + count)
    ]


def upload(dataset, name, widths, *, replicate="", fitted_on=()):
    """Store a prediction for each case, in order of name. A width of None leaves the case without."""
    configuration = Configuration.objects.create(
        dataset=dataset,
        name=name,
        label=name,
        version="1",
        replicate=replicate,
        fitted_on=list(fitted_on),
        fingerprint=uuid4().hex,
    )
    for case, width in zip(dataset.cases.order_by("name"), widths, strict=True):
        if width is not None:
            mask = rectangle(width, case.reference.area // 40 if case.reference else 10)
            Prediction.from_mask(mask, configuration=configuration, case=case).save()
    return configuration


def get(client, view, run, **query):
    response = client.get(reverse(f"reports:{view}", args=[run.pk]), query)
    assert response.status_code == 200, response.getvalue().decode()[-600:]
    return response.getvalue()


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def page_tables(client, view, run, **query):
    """Return the first table of each title on a page, as its cells' texts by row and column heading."""
    tables = {}
    page = get(client, view, run, **query).decode()
    for title, table in re.findall(r'class="report-table">\s*<h3>(.*?)</h3>(.*?)</table>', page, re.S):
        head, *rows = (
            [plain(cell) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row)] for row in table.split("<tr")[1:]
        )
        tables.setdefault(plain(title), {row[0]: dict(zip(head, row, strict=False)) for row in rows})
    return tables
