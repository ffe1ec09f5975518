"""Clicks on "Outline a photo" and in the API, and keeping what a card shows."""

import json
from io import BytesIO

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

import segmentation
from lesionweb.accounts.tokens import create_token
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, png

PIXELS, TRUTH = draw_lesion(3, (96, 128))
CLICKS = [[int(np.flatnonzero(TRUTH[48])[-1]) + 6, 48, True]]


def photo(pixels=PIXELS):
    return SimpleUploadedFile("mole.png", png(pixels))


@pytest.mark.parametrize("start", [None, TRUTH], ids=["network", "mask"])
def test_api_refines_as_python_does(client, owner, start):
    def ask(clicks):
        fields = {"photo": photo(), "clicks": clicks} | ({} if start is None else {"mask": BytesIO(png(start))})
        return client.post("/api/refine", fields, headers={"authorization": f"Bearer {token}"})

    token = create_token(user=owner, name="clicks")
    mask = np.asarray(Image.open(BytesIO(ask(json.dumps(CLICKS)).getvalue()))) > 0
    assert np.array_equal(mask, segmentation.refine(PIXELS, CLICKS, start))
    assert [ask(text).status_code for text in ("[[500, 1, true]]", "{", "7", "[[1, 2]]")] == [400] * 4


def test_a_card_sends_its_photo_once_and_its_token_serves_nobody_else(owner_client, admin_client):
    def outline(client, **fields):
        return client.post("/outline/refine/", {"token": "one", "clicks": json.dumps(CLICKS)} | fields).json()[
            "outline"
        ]

    assert outline(owner_client) is None
    assert outline(owner_client, photo=photo()) == outline(owner_client) != outline(owner_client, clicks="[]")
    assert outline(admin_client) is None


def test_keeping_stores_each_outline_with_its_method_once(owner_client, dataset):
    def keep(upload, **fields):
        assert owner_client.post(f"/datasets/{dataset.pk}/keep/", {"photo": upload} | fields).status_code == 200

    other = draw_lesion(4, (96, 128))[0]
    for _ in range(2):
        keep(photo(), method="otsu", clicks=json.dumps(CLICKS))
        keep(photo(other))
    clicked, plain = dataset.cases.order_by("pk")
    assert [(each.name, each.references.count()) for each in (clicked, plain)] == [("mole", 1), ("mole (2)", 1)]
    assert (clicked.reference.origin, clicked.reference.derived_from) == ("edited", "Otsu and Network")
    assert (plain.reference.origin, plain.reference.derived_from) == ("accepted", "Network")
    expected = segmentation.refine(PIXELS, CLICKS, segmentation.segment(PIXELS, "otsu"), drawn=False)
    assert np.array_equal(clicked.reference.read(), expected)
    table = owner_client.get(f"/datasets/{dataset.pk}/export/?download=all&format=measurements").getvalue().decode()
    assert f",{expected.sum()}" in table


def test_keeping_never_replaces_ground_truth(owner_client, dataset):
    case = add_case(dataset, "known", seed=3)
    owner_client.post(f"/datasets/{dataset.pk}/keep/", {"photo": photo()})
    assert (dataset.cases.get().reference, case.predictions.count()) == (case.reference, 1)
    assert "keeps the reference it had" in owner_client.get(dataset.get_absolute_url()).text
