import numpy as np
import pytest
from PIL import Image

from lesionweb.datasets.cases.photos import case_pixels
from lesionweb.datasets.models import Agreement, ImportItem
from lesionweb.evaluation.configurations.services import resolve
from lesionweb.importing.summary import Summary
from segmentation.errors import InputError
from tests.importing import answer, import_files, outcomes
from tests.made_up import disc, jaccard, mask, photo, saved, skin

FIRST, SECOND = disc(), disc(radius=0.2)


@pytest.fixture
def case(dataset):
    import_files(dataset, {"a.jpg": photo(), "a_mask.png": mask(FIRST)})
    return dataset.cases.get()


@pytest.fixture(params=["in the page", "as a flag"])
def import_answering(request, dataset):
    """Import files that raise a question, and answer it either way."""

    def run(files, **answers):
        intake = import_files(dataset, files)
        assert [question.topic for question in Summary(intake).questions] == [next(iter(answers))]
        intake = (
            answer(intake, **answers) if request.param == "in the page" else import_files(dataset, files, **answers)
        )
        assert not ImportItem.objects.filter(state="asking").exists()
        return intake

    return run


def in_force(dataset, name="a"):
    return dataset.cases.get(name=name).reference.read()


def test_second_mask_changes_nothing_until_it_is_answered(dataset, case):
    assert outcomes(import_files(dataset, {"bob/a_mask.png": mask(SECOND)})) == {"bob/a_mask.png": "asking"}
    assert case.references.count() == 1


def test_second_mask_as_another_rater(dataset, case, import_answering):
    import_answering({"bob/a_mask.png": mask(SECOND)}, second_mask="rater", name="Bob")
    assert np.array_equal(in_force(dataset), FIRST)
    assert np.array_equal(case.references.get(rater="Bob").read(), SECOND)
    assert Agreement.objects.get().jaccard == pytest.approx(jaccard(FIRST, SECOND))


def test_second_mask_as_a_replacement(dataset, case, import_answering):
    import_answering({"a_mask.png": mask(SECOND)}, second_mask="replace")
    assert np.array_equal(in_force(dataset), SECOND)
    assert dataset.cases.get().reference.parent == case.reference


def test_second_mask_as_a_prediction(dataset, case, import_answering):
    import_answering({"a_pred.png": mask(SECOND)}, second_mask="prediction", name="mine")
    (configuration,) = resolve("mine", dataset)
    assert np.array_equal(configuration.predictions.get().read(), SECOND)
    assert case.references.count() == 1


def test_raters_that_come_together_are_named_by_their_folders(dataset):
    masks = {f"masks_{name}/a.png": mask(disc(radius=0.1 * at)) for at, name in enumerate(["ann", "bob", "cy"], 1)}
    for _ in range(2):
        import_files(dataset, {"images/a.jpg": photo(), **masks}, second_mask="rater")
    raters = dataset.cases.get().references.exclude(rater="majority").order_by("pk").values_list("rater", flat=True)
    assert list(raters) == ["masks_ann", "masks_bob", "masks_cy"]


def test_naming_the_second_rater_does_not_rename_or_repeat_the_first(dataset, import_answering):
    files = {"images/a.jpg": photo(), "masks_ann/a.png": mask(FIRST), "masks_bob/a.png": mask(SECOND)}
    import_answering(files, second_mask="rater", name="Bob")
    masks = dataset.cases.get().references.exclude(rater="majority").values_list("rater", "area")
    assert sorted(masks) == [("", FIRST.sum()), ("Bob", SECOND.sum())]


def test_mask_named_like_a_prediction_never_becomes_the_reference_beside_a_true_one(dataset):
    files = {"a.jpg": photo(), "a_pred.png": mask(SECOND), "a_segmentation.png": mask(FIRST)}
    assert outcomes(import_files(dataset, files))["a_pred.png"] == "asking"
    assert np.array_equal(in_force(dataset), FIRST)


@pytest.mark.parametrize(("lesion", "expected"), [("black", FIRST), ("white", ~FIRST)])
def test_inverted_set(dataset, import_answering, lesion, expected):
    import_answering({"a.jpg": photo(), "a_mask.png": mask(~FIRST)}, lesion=lesion)
    assert np.array_equal(in_force(dataset), expected)


def test_only_the_inverted_folder_is_asked_about(dataset):
    files = {}
    for at in range(12):
        split, drawn = ("train", FIRST) if at < 7 else ("test", ~FIRST)
        files |= {f"{split}/images/{at}.jpg": photo(at), f"{split}/masks/{at}.png": mask(drawn)}
    answer(import_files(dataset, files), lesion="black")
    assert all(np.array_equal(in_force(dataset, str(at)), FIRST) for at in range(12))


def test_several_labels_also_hold_back_a_mask_that_has_only_the_wrong_one(dataset, import_answering):
    ruler = np.zeros(FIRST.shape, np.uint8)
    ruler[-6:] = 1
    files = {"a.jpg": photo(0), "b.jpg": photo(1), "a_mask.png": saved(ruler + 2 * FIRST.view(np.uint8))}
    import_answering(files | {"b_mask.png": saved(ruler)}, labels="2")
    assert np.array_equal(in_force(dataset), FIRST)
    assert not dataset.cases.get(name="b").reference


def test_answer_about_labels_leaves_the_other_masks_of_the_set_alone(dataset, import_answering):
    files = {f"{at}.jpg": photo(at) for at in range(10)} | {
        f"{at}_mask.png": saved(FIRST.view(np.uint8)) for at in range(9)
    }
    import_answering(files | {"9_mask.png": saved(FIRST * np.uint8(128) + SECOND * np.uint8(127))}, labels="128,255")
    assert all(np.array_equal(case.reference.read(), FIRST) for case in dataset.cases.all())


def test_one_inverted_mask_is_asked_about_alone(dataset, import_answering):
    files = {f"{at}.jpg": photo(at) for at in range(6)} | {f"{at}_mask.png": mask(FIRST ^ (at == 3)) for at in range(6)}
    import_answering(files, lesion="black")
    assert all(np.array_equal(case.reference.read(), FIRST) for case in dataset.cases.all())


def test_inverted_set_with_a_grey_patch_in_one_mask(dataset):
    patched = np.where(FIRST, 0, 255).astype(np.uint8)
    patched[30:40, 45:55] = 128
    files = {f"{at}.jpg": photo(at) for at in range(6)} | {f"{at}_mask.png": mask(~FIRST) for at in range(5)}
    intake = import_files(dataset, files | {"5_mask.png": saved(patched)})
    assert not dataset.cases.exclude(reference=None).exists()
    (question,) = Summary(answer(intake, lesion="black")).questions
    assert (question.count, sorted(question.options)) == (1, ["0", "128"])
    answer(intake, labels="0")
    assert all(np.array_equal(case.reference.read(), FIRST) for case in dataset.cases.all())


def test_photo_among_masks_never_becomes_a_reference(dataset, import_answering):
    import_answering({"labels/a.png": photo(format="PNG")}, role="photo")
    assert dataset.cases.get().reference is None


def test_mask_among_photos_never_becomes_a_case(dataset, import_answering):
    import_answering({"images/a.png": mask(FIRST)}, role="mask")
    import_files(dataset, {"a.jpg": photo()})
    assert np.array_equal(in_force(dataset), FIRST)


def test_loosely_named_masks(dataset, import_answering):
    files = {f"c{at}_left.jpg": photo(at) for at in range(3)} | {
        f"c{at}_right_mask.png": mask(FIRST) for at in range(3)
    }
    import_answering(files, pairing="accept")
    assert np.array_equal(in_force(dataset, "c1_left"), FIRST)


def test_table_that_is_not_unicode(dataset, case, import_answering):
    import_answering({"t.csv": "image,site\na,спина\n".encode("cp1251")}, encoding="cp1251")
    assert dataset.cases.get().attributes["site"] == "спина"


def test_photo_of_several_pages(dataset, import_answering):
    second = Image.fromarray(skin(shape=(32, 40)))
    import_answering({"a.tif": saved(skin(), "TIFF", save_all=True, append_images=[second])}, page=2)
    assert np.array_equal(case_pixels(dataset.cases.get()), second)


@pytest.mark.parametrize(("drawn_on", "expected"), [("stored", FIRST[::-1, ::-1]), ("upright", FIRST)])
def test_half_turn(dataset, import_answering, drawn_on, expected):
    import_answering({"a.jpg": photo(orientation=3), "a_mask.png": mask(FIRST)}, drawn_on=drawn_on)
    assert np.array_equal(in_force(dataset), expected)


def test_question_about_an_earlier_mask_appears_with_the_photo_that_raised_it(dataset):
    import_files(dataset, {"a_mask.png": mask(FIRST)})
    answer(import_files(dataset, {"a.jpg": photo(orientation=3)}), drawn_on="upright")
    assert np.array_equal(in_force(dataset), FIRST)


@pytest.mark.parametrize(
    "answers",
    [{"lesion": "grey"}, {"threshold": "2"}, {"encoding": "red"}, {"name": "Majority"}, {"second_mask": "prediction"}],
)
def test_bad_answer_is_refused_before_anything_is_read(dataset, answers):
    with pytest.raises(InputError):
        import_files(dataset, {"a.jpg": photo()}, **answers)
    assert not dataset.imports.exists()
