import csv
import io
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from lesionweb.datasets.cases.photos import new_case
from lesionweb.datasets.models import Dataset, Role
from lesionweb.datasets.services import create_dataset
from tests.factories import add_case, finished_run, png, set_reference
from tests.importing import import_files
from tests.review.sending import columns, send

ODD_NAMES = ["a/1", "a_1", "b_mask", ".hidden", "=Müller 皮肤?"]


@pytest.fixture
def reviewed(owner_client, dataset):
    Dataset.objects.filter(pk=dataset.pk).update(licence="CC0", mm_per_pixel=0.02)
    cases = [add_case(dataset, name, seed=seed, dx="=1+1", age="007") for seed, name in enumerate(ODD_NAMES)]
    add_case(dataset, "bare", seed=9, reference=False)
    add_case(dataset, "small", seed=8, reference=np.eye(48, 64, dtype=bool), split="test")
    prediction = finished_run(dataset, "otsu").results.get(run_case__case=cases[0]).prediction
    send(owner_client, cases[0], prediction.read(), prediction=prediction.pk)
    send(owner_client, cases[1], columns(40, 80), blind=True)
    send(owner_client, cases[2], cases[2].reference.read())
    send(owner_client, cases[3], columns(0, 0), reference=cases[3].reference_id)
    owner_client.post(f"/cases/{cases[4].pk}/tags/", {"add": "hair, ink"})
    owner_client.post(f"/cases/{cases[4].pk}/notes/", {"notes": 'two\n"lines"'})
    owner_client.post(f"/cases/{cases[4].pk}/edit/ruler/", {"millimetres": 1, "pixels": 3})
    return dataset


def exported(client, dataset, query="download=all"):
    return b"".join(client.get(f"/datasets/{dataset.pk}/export/?{query}").streaming_content)


def contents(dataset):
    def revision(each):
        facts = each.rater, each.origin, each.derived_from, each.created_at, hasattr(each, "confirmation")
        return *facts, each.read().tolist(), each.parent and each.parent.created_at

    dataset.refresh_from_db()
    return (dataset.licence, dataset.mm_per_pixel, dataset.synthetic), {
        case.name: (
            (case.sha256, case.attributes, case.notes, case.mm_per_pixel, sorted(map(str, case.tags.all()))),
            case.reference and revision(case.reference),
            [revision(each) for each in case.references.order_by("pk")],
            list(case.agreements.values_list("first", "second", "independent", "jaccard")),
        )
        for case in dataset.cases.all()
    }


def test_export_is_in_the_isic_layout(owner_client, reviewed):
    archive = zipfile.ZipFile(io.BytesIO(exported(owner_client, reviewed)))
    mask = Image.open(archive.open("masks/small_segmentation.png"))
    assert np.array_equal(mask, 255 * np.eye(48, 64))
    assert archive.read("images/small.png") == reviewed.cases.get(name="small").photo.read()
    metadata, provenance = (
        {row["image_id"]: row for row in csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig")))}
        for name in ("metadata.csv", "provenance.csv")
    )
    assert (len(metadata), metadata["small"]["split"], metadata["a_1"]["dx"]) == (7, "test", "'=1+1")
    [accepted] = [row for row in provenance.values() if row["derived_from"]]
    assert (accepted["case"], accepted["origin"], accepted["author"]) == ("a/1", "accepted", "owner")


def test_importing_an_export_gives_the_same_dataset_however_often(owner_client, owner, reviewed):
    copy, files = create_dataset(name="Copy", owner=owner), {"export.zip": exported(owner_client, reviewed)}
    for _ in range(2):
        import_files(copy, files)
        assert contents(copy) == contents(reviewed)


def test_corrections_travel_back_without_photos_and_an_old_export_undoes_none(owner_client, owner, reviewed):
    copy, old = create_dataset(name="Copy", owner=owner), exported(owner_client, reviewed)
    import_files(copy, {"export.zip": old})
    send(owner_client, copy.cases.get(name="b_mask"), columns(3, 7))
    import_files(reviewed, {"back.zip": exported(owner_client, copy, "download=masks")})
    import_files(reviewed, {"old.zip": old})
    assert np.array_equal(reviewed.cases.get(name="b_mask").reference.read(), columns(3, 7))


def test_mask_changed_in_an_unzipped_export_is_imported_on_top(owner_client, owner, reviewed):
    archive = zipfile.ZipFile(io.BytesIO(exported(owner_client, reviewed, "download=all&q=a/1")))
    files = {f"export/{name}": archive.read(name) for name in archive.namelist()}
    files["export/masks/a_1_segmentation.png"] = png(columns(5, 50))
    copy = create_dataset(name="Copy", owner=owner)
    import_files(copy, files)
    reference = copy.cases.get().reference
    assert np.array_equal(reference.read(), columns(5, 50))
    assert (reference.origin, reference.parent.origin, bool(reference.derived_from)) == ("imported", "accepted", True)


@pytest.fixture
def located(dataset):
    """A case whose photo says where it was taken."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET"}
    Image.new("RGB", (128, 96), "tan").save(file, "JPEG", exif=exif)
    case = new_case(dataset=dataset, name="home", content=file.getvalue(), filename="home.jpg", attributes={})
    case.save()
    set_reference(case, columns(20, 60))
    return case


def test_no_photo_leaves_with_its_metadata_unless_an_owner_asks(owner_client, dataset, located):
    def photo(query):
        return zipfile.ZipFile(io.BytesIO(exported(owner_client, dataset, query))).read("images/home.jpg")

    assert b"SECRET" not in photo("download=all")
    assert photo("download=originals") == located.photo.read()
    for page in ("photo.jpg", "photo.jpg?full=1", "thumbnail.jpg"):
        response = owner_client.get(f"/cases/{located.pk}/{page}")
        assert (response["Content-Type"], b"SECRET" in response.getvalue()) == ("image/jpeg", False)
    dataset.memberships.update(role=Role.EDITOR)
    assert owner_client.get(f"/datasets/{dataset.pk}/export/?download=originals").status_code == 403


def test_corrections_travel_both_ways_between_originals_and_a_stripped_copy(owner_client, owner, dataset, located):
    copy = create_dataset(name="Copy", owner=owner)
    import_files(copy, {"export.zip": exported(owner_client, dataset)})
    assert copy.cases.get().sha256 != located.sha256
    for source, target, mask in ((copy, dataset, columns(3, 7)), (dataset, copy, columns(9, 30))):
        set_reference(source.cases.get(), mask)
        import_files(target, {"back.zip": exported(owner_client, source, "download=masks")})
        assert np.array_equal(target.cases.get().reference.read(), mask)
