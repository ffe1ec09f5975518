import numpy as np
import pytest
from django.core.files.storage import default_storage
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from lesionweb.datasets.models import Dataset, ImportItem, Reference
from lesionweb.importing.summary import Summary
from segmentation.lesions.appearance import MEASURED_ATTRIBUTES
from tests.factories import add_case
from tests.importing import answer, import_files, outcomes, stored_files
from tests.made_up import disc, mask, photo, png_declaring, saved, tarred, zipped

DISCS = [disc(radius=radius) for radius in (0.15, 0.2, 0.25, 0.3)]


def references(dataset):
    """Each case's name, and which of `DISCS` its reference is."""
    areas = {each.sum(): at for at, each in enumerate(DISCS)}
    return {case.name: case.reference and areas[case.reference.read().sum()] for case in dataset.cases.all()}


def attributes(dataset):
    return {
        case.name: {key: value for key, value in case.attributes.items() if key not in MEASURED_ATTRIBUTES}
        for case in dataset.cases.all()
    }


@pytest.mark.parametrize(
    ("photo_path", "mask_path"),
    [
        ("{}.jpg", "{}_segmentation.png"),
        ("{}.JPG", "{}_MASK.PNG"),
        ("{}.jpg", "{}.png"),
        ("images/{}.jpg", "masks/{}.png"),
        ("imgs/{}.jpg", "labels/{}_gt.png"),
        ("ISIC-2017_Data/{}.jpg", "ISIC-2017_Part1_GroundTruth/{}_segmentation.png"),
        ("PH2/{0}/{0}_Dermoscopic_Image/{0}.bmp", "PH2/{0}/{0}_lesion/{0}_lesion.bmp"),
    ],
)
def test_each_mask_becomes_its_own_photos_reference(dataset, photo_path, mask_path):
    files = {}
    for at, name in enumerate(["IMD1", "IMD10"]):
        files |= {photo_path.format(name): photo(at), mask_path.format(name): mask(DISCS[at])}
    import_files(dataset, files)
    assert references(dataset) == {"IMD1": 0, "IMD10": 1}


def test_split_and_class_folders_become_attributes_and_keep_namesakes_apart(dataset):
    files = {"train/melanoma/1.jpg": photo(0), "val/nevus/1.jpg": photo(1), "val/benign/2.jpg": photo(2)}
    import_files(dataset, files | {"masks/train/1.png": mask(DISCS[0]), "masks/val/1.png": mask(DISCS[1])})
    assert references(dataset) == {"train/1": 0, "validation/1": 1, "2": None}
    assert attributes(dataset) == {
        "train/1": {"split": "train", "diagnosis": "melanoma", "class": "malignant"},
        "validation/1": {"split": "validation", "diagnosis": "nevus", "class": "benign"},
        "2": {"split": "validation", "class": "benign"},
    }


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(order=st.permutations(range(5)))
def test_archives_give_the_same_dataset_in_any_order(db, order):
    dataset = Dataset.objects.create(name="Synthetic")
    arrivals = [
        {"Training_Data.zip": zipped({"a.jpg": photo(0)})},
        {"Test_Data.zip": zipped({"007.jpg": photo(1)})},
        {"Training_GroundTruth.zip": zipped({"a_segmentation.png": mask(DISCS[0])})},
        {"Test_GroundTruth.zip": zipped({"007_segmentation.png": mask(DISCS[1])})},
        {"meta.csv": b"image_id;dx\nA.JPG;mel\n007;nv\n"},
    ]
    for at in order:
        import_files(dataset, arrivals[at])
    assert references(dataset) == {"a": 0, "007": 1}
    assert {name: (held["split"], held["diagnosis"]) for name, held in attributes(dataset).items()} == {
        "a": ("train", "melanoma"),
        "007": ("test", "nevus"),
    }
    assert set(ImportItem.objects.filter(intake__dataset=dataset).values_list("state", flat=True)) == {"imported"}


def test_mask_of_another_split_waits_for_its_own_photo(dataset):
    intake = import_files(dataset, {"train/1.jpg": photo(0), "test/1_mask.png": mask(DISCS[1])})
    assert outcomes(intake)["test/1_mask.png"] == "waiting"
    import_files(dataset, {"test/1.jpg": photo(1)})
    assert references(dataset) == {"1": None, "test/1": 1}


@pytest.mark.parametrize(
    ("choice", "expected", "photos"),
    [("both", {"1": 0, "1-2": 1}, [0, 1]), ("replace", {"1": 1}, [1]), ("skip", {"1": 0}, [0])],
)
def test_another_photo_under_a_known_name_is_a_question_and_its_mask_waits_with_it(dataset, choice, expected, photos):
    for at in range(2):
        intake = import_files(dataset, {"1.jpg": photo(at), "1_mask.png": mask(DISCS[at])})
    assert outcomes(intake) == {"1.jpg": "asking", "1_mask.png": "waiting"}
    import_files(dataset, {"LICENSE.txt": b"CC0"})
    assert references(dataset) == {"1": 0}
    answer(intake, changed_photo=choice)
    assert references(dataset) == expected
    assert [case.read_photo() for case in dataset.cases.order_by("name")] == [photo(at) for at in photos]


def test_mask_of_a_refused_photo_goes_to_no_namesake_and_waits_for_a_sound_copy(dataset):
    files = {"set/smith/a.jpg": photo(0), "set/jones/a.jpg": photo(1)[:900], "set/jones/a_mask.png": mask(DISCS[1])}
    import_files(dataset, files)
    import_files(dataset, {"other.jpg": photo(2)})
    assert references(dataset) == {"smith/a": None, "other": None}
    import_files(dataset, {"set/jones/a.jpg": photo(1)})
    assert references(dataset) == {"smith/a": None, "other": None, "a": 1}


@pytest.mark.parametrize(
    "tables",
    [
        {"p2/meta.csv": b"image,dx\nIMG_0001,mel\n"},
        {"meta.csv": b"image,dx\np2/IMG_0001.jpg,mel\n"},
        {"meta.csv": b"image,patient,dx\nIMG_0001,p2,mel\n"},
    ],
)
def test_row_of_another_patient_waits_for_its_own_photo(dataset, tables):
    import_files(dataset, {"p1/IMG_0001.jpg": photo(0)} | tables)
    assert attributes(dataset) == {"IMG_0001": {}}
    import_files(dataset, {"p2/IMG_0001.jpg": photo(1)})
    assert {name: held.get("diagnosis") for name, held in attributes(dataset).items()} == {
        "IMG_0001": None,
        "p2/IMG_0001": "melanoma",
    }


def test_row_finds_its_case_in_another_split_and_behind_a_suffix(dataset):
    photos = {f"train/c{at}_0000.png": photo(at, format="PNG") for at in range(2)} | {"train/fold3/x.jpg": photo(3)}
    import_files(dataset, photos | {"t.csv": b"image,split,age\nc0,train,40\nc1,train,41\nx,test,42\n"})
    assert attributes(dataset) == {
        "c0_0000": {"split": "train", "age": "40"},
        "c1_0000": {"split": "train", "age": "41"},
        "x": {"split": "test", "fold": "3", "age": "42"},
    }


def test_two_colour_mask_beside_its_photo_is_no_second_photo(dataset):
    coloured = np.where(DISCS[1][..., None], (240, 200, 60), (40, 60, 120)).astype(np.uint8)
    import_files(dataset, {"a.jpg": photo(), "a.png": saved(coloured)})
    assert references(dataset) == {"a": 1}


def test_importing_the_originals_again_restores_missing_and_damaged_files(dataset, settings):
    files = {"a.jpg": photo(), "a_mask.png": mask()}
    import_files(dataset, files)
    import_files(dataset, {"a.png": mask(DISCS[0])}, method="mine")
    case = dataset.cases.get()
    for file in (case.photo, case.predictions.get().mask):
        (settings.MEDIA_ROOT / file.name).write_bytes(b"damaged")
    for file in (case.thumbnail, case.reference.mask):
        (settings.MEDIA_ROOT / file.name).unlink()
    assert "restored" in Summary(import_files(dataset, files)).remarks()[0]
    assert import_files(dataset, {"a.png": mask(DISCS[0])}, method="mine").version == 1
    case = dataset.cases.get()
    assert case.read_photo() == photo() and Image.open(case.thumbnail).size == (64, 48)
    assert np.array_equal(case.reference.read(), disc()) and np.array_equal(case.predictions.get().read(), DISCS[0])


def test_mask_finds_a_case_that_no_import_made(dataset):
    add_case(dataset, "old", reference=False)
    import_files(dataset, {"old_mask.png": mask(DISCS[2])})
    assert references(dataset) == {"old": 2}


def test_importing_again_changes_nothing(dataset, django_capture_on_commit_callbacks):
    files = {"a/1.jpg": photo(0), "b/1.jpg": photo(1), "a/1_mask.png": mask(), "t.csv": b"image,age\na/1,40\n"}
    with django_capture_on_commit_callbacks(execute=True):
        import_files(dataset, files)
    before = list(dataset.cases.values()), Reference.objects.count(), stored_files()
    with django_capture_on_commit_callbacks(execute=True):
        again = import_files(dataset, {"all.zip": zipped(files)})
    assert (list(dataset.cases.values()), Reference.objects.count(), stored_files()) == before
    assert set(outcomes(again).values()) == {"unchanged"}


def test_identical_photos_are_kept_and_pointed_out(dataset):
    files = {"train/a.jpg": photo(0), "test/a.jpg": photo(0), "test/b.jpg": photo(0), "test/c.jpg": photo(1)}
    duplicates = Summary(import_files(dataset, files)).duplicates()
    assert [[case.name for case in twins] for twins in duplicates] == [["b", "test/a", "train/a"]]


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "WEBP"])
def test_photo_of_any_format_becomes_a_case(dataset, format):
    options = {"compression": "tiff_lzw"} if format == "TIFF" else {}
    import_files(dataset, {f"a.{format}": photo(format=format, **options)})
    assert dataset.cases.values_list("height", "width").get() == (48, 64)


def test_original_is_stored_unaltered_and_its_thumbnail_without_exif(dataset):
    content = photo(orientation=6)
    import_files(dataset, {"a.jpg": content, "a_mask.png": mask(disc((24, 32)))})
    case = dataset.cases.get()
    assert case.photo.read() == content
    assert not Image.open(case.thumbnail).getexif()
    assert (case.width, case.height) == (48, 64)
    assert np.array_equal(case.reference.read(), np.rot90(disc((24, 32)), -1))


def test_bad_files_are_named_with_their_cause_and_good_ones_kept(dataset):
    bad = {
        "cut.jpg": (photo(1)[:900], "truncated"),
        "text.jpg": (b"not a picture", "holds text"),
        "broken.zip": (zipped({"x.jpg": photo(2)})[:-30], "damaged"),
        "good_mask.png": (mask(disc((64, 64))), "another aspect ratio"),
        "../x.jpg": (photo(3), "points outside"),
        "huge.png": (png_declaring(50_000, 50_000), "100 megapixels"),
        "PH2.rar": (b"Rar!\x1a\x07\0", "unpack it first"),
        "sheet.xls": (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    }
    clutter = dict.fromkeys(["__MACOSX/._good.jpg", "Thumbs.db", "LICENSE.txt", "good_superpixels.png"], mask())
    intake = import_files(dataset, {path: data for path, (data, _) in bad.items()} | clutter | {"good.jpg": photo()})
    reasons = {item.path: item.reason for item in Summary(intake).left_out()}
    assert {path: cause for path, (_, cause) in bad.items() if cause not in reasons[path]} == {}
    assert {path for path, state in outcomes(intake).items() if state == "passed"} == set(clutter)
    assert references(dataset) == {"good": None}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"x.tar": tarred({"a.jpg": "b.jpg"})}, "is a link"),
        ({"x.zip": zipped({f"{at}.jpg": photo() for at in range(4)})}, "the limit is 3"),
        ({"x.zip": zipped({"a.png": bytes(2 << 20)})}, "not a picture"),
        ({"x.zip": zipped({"a.csv": b"a," * (1 << 20)})}, "1 MB a table"),
    ],
    ids=["link", "entries", "zeros", "table"],
)
def test_refused_archive_leaves_nothing_behind(dataset, monkeypatch, django_capture_on_commit_callbacks, files, cause):
    monkeypatch.setenv("LESIONWEB_MAX_ARCHIVE_ENTRIES", "3")
    monkeypatch.setenv("LESIONWEB_MAX_TABLE_MB", "1")
    before = stored_files()
    with django_capture_on_commit_callbacks(execute=True):
        intake = import_files(dataset, files)
    assert cause in intake.items.get().reason
    assert stored_files() == before and not dataset.cases.exists()


def test_unused_rows_are_listed_and_a_later_correction_is_not_undone(dataset):
    table = b"image,dx\na,mel\nlater,nv\na,nv\n"
    first = import_files(dataset, {"a.jpg": photo(0), "t.csv": table})
    assert [row[:2] for row in first.items.get(role="table").strays] == [[3, "later"], [4, "a"]]
    import_files(dataset, {"fix.csv": b"image,dx\na,akiec\n"})
    import_files(dataset, {"later.jpg": photo(1)})
    assert attributes(dataset) == {
        "a": {"diagnosis": "actinic keratosis"},
        "later": {"diagnosis": "nevus", "class": "benign"},
    }


def test_mask_with_grey_labels_beside_its_photo_is_not_taken_for_a_case(dataset):
    labels = np.where(DISCS[0], 255, np.where(disc(radius=0.45), 128, 0)).astype(np.uint8)
    intake = import_files(dataset, {"a.jpg": photo(), "a_label.png": saved(labels)})
    assert outcomes(intake) == {"a.jpg": "imported", "a_label.png": "asking"}
    assert default_storage.exists(intake.items.get(state="asking").file.name)
