"""`segment` and `score`, as they are typed."""

import csv
import io

import cv2
import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image

from lesionweb.evaluation.management.commands import score, segment
from tests.made_up import disc, jaccard, mask, npy, photo, saved, tarred, write, zipped

SQUARE = np.zeros((40, 40), bool)
SQUARE[10:30, 10:30] = True
HALF = SQUARE & (np.arange(40) < 20)


def run(module, *args):
    output = io.StringIO()
    call_command(module.Command(), *map(str, args), stdout=output, stderr=output)
    return output.getvalue()


def scores(path):
    return {row["case"]: row for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())}


def test_segment_writes_an_upright_mask_for_each_photo_and_passes_over_masks(tmp_path):
    files = {
        "north/1.jpg": photo(),
        "south/1.jpg": photo(1, orientation=6),
        "north/1.png": mask(),
        "2_mask.png": mask(),
    }
    run(segment, write(tmp_path / "in", files), "--method", "otsu", "--out", tmp_path / "out")
    masks = {str(path.relative_to(tmp_path / "out")): Image.open(path) for path in (tmp_path / "out").rglob("*.png")}
    assert {name: (image.mode, image.size) for name, image in masks.items()} == {
        "north/1_segmentation.png": ("L", (64, 48)),
        "south/1_segmentation.png": ("L", (48, 64)),
    }
    assert jaccard(np.asarray(masks["south/1_segmentation.png"]) == 255, np.rot90(disc(), -1)) > 0.7


def test_segment_carries_on_past_a_bad_file_and_fails(tmp_path):
    write(tmp_path, {"a.jpg": b"hello", "b.jpg": photo()})
    with pytest.raises(CommandError, match=r"a\.jpg: The file holds text"):
        run(segment, tmp_path / "a.jpg", tmp_path / "b.jpg", "--method", "otsu", "--out", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.png")] == ["b_segmentation.png"]


def test_segment_replaces_its_own_masks_and_never_a_reference(tmp_path):
    photos = write(tmp_path / "photos", {"a.jpg": photo(), "b.jpg": photo(1)})
    truth = write(tmp_path / "truth", {"b_segmentation.png": mask(SQUARE)})
    with pytest.raises(CommandError, match=r"b_segmentation\.png exists.*--overwrite"):
        run(segment, photos, "--method", "otsu", "--out", truth)
    assert {path.name: path.read_bytes() for path in truth.iterdir()} == {"b_segmentation.png": mask(SQUARE)}
    run(segment, photos, "--method", "otsu", "--out", truth, "--overwrite")
    assert "Wrote 2 masks" in run(segment, photos, "--method", "threshold", "--out", truth)


def test_score_does_not_write_over_a_table_that_is_not_its_own(tmp_path):
    write(tmp_path, {"truth/a.png": mask(), "net/a.png": mask(), "s.csv": b"diagnoses"})
    with pytest.raises(CommandError, match="--overwrite"):
        run(score, tmp_path / "truth", tmp_path / "net", "--csv", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_bytes() == b"diagnoses"


def test_score_pairs_two_archives_and_counts_a_missing_prediction(tmp_path):
    truth = {f"{name}_segmentation.png": mask(SQUARE) for name in ("a", "b", "c", "=d")} | {"a.jpg": photo()}
    large = np.kron(SQUARE, np.ones((2, 2), bool))
    outputs = {"c.png": saved(large), "B_pred.npy": npy(SQUARE * 0.4 + HALF * 0.5), "A.png": saved(HALF)}
    write(tmp_path, {"data.zip": zipped(truth), "net.tgz": tarred(outputs, "gz")})
    output = run(score, tmp_path / "data.zip", tmp_path / "net.tgz", "--csv", tmp_path / "s.csv")
    rows = scores(tmp_path / "s.csv")
    assert {case: row["jaccard"] for case, row in rows.items()} == {"a": "0.5", "b": "0.5", "c": "1.0", "'=d": ""}
    assert rows["'=d"]["failure"] and "Missing: 1 of 4, with no score" in output and "1 of 4 predictions" in output
    run(score, tmp_path / "data.zip", tmp_path / "net.tgz", "--csv", tmp_path / "s.csv", "--missing-as-empty")
    assert scores(tmp_path / "s.csv")["'=d"]["jaccard"] == "0.0"
    run(score, tmp_path / "data.zip", tmp_path / "net.tgz", "--csv", tmp_path / "s.csv", "--threshold", 0.3)
    assert float(scores(tmp_path / "s.csv")["b"]["jaccard"]) == 1


def test_score_asks_about_an_inverted_set_and_writes_nothing(tmp_path):
    write(tmp_path, {"truth/a.png": mask(SQUARE), "net/a.png": mask(~HALF)})
    arguments = tmp_path / "truth", tmp_path / "net", "--csv", tmp_path / "s.csv"
    with pytest.raises(CommandError, match=r"looks inverted.*--lesion black"):
        run(score, *arguments)
    assert not (tmp_path / "s.csv").exists()
    run(score, *arguments, "--lesion", "black")
    assert float(scores(tmp_path / "s.csv")["a"]["jaccard"]) == 0.5


LESIONS = [disc(centre=(0.3 + 0.02 * at, 0.28), radius=0.2 + 0.01 * at) for at in range(6)]


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


def soft(lesion):
    return cv2.GaussianBlur(lesion * 0.96 + 0.02, (3, 3), 0)


SAVED_WRONGLY = {
    "letterboxed": lambda lesion: mask(np.pad(lesion, ((8, 8), (0, 0)))),
    "letterboxed-top-left": lambda lesion: mask(np.pad(lesion, ((0, 16), (0, 0)))),
    "transposed": lambda lesion: mask(lesion.T),
    "flipped-horizontally": lambda lesion: mask(lesion[:, ::-1]),
    "flipped-vertically": lambda lesion: mask(lesion[::-1]),
    "rotated-270": lambda lesion: mask(np.rot90(lesion)),
    "sigmoid-twice": lambda lesion: saved((sigmoid(soft(lesion)) * 255).round().astype(np.uint8)),
    "another-scale": lambda lesion: saved((soft(lesion) * 100).astype(np.uint8)),
}


def score_set(tmp_path, predictions, *flags):
    write(tmp_path / "truth", {f"c{at}_segmentation.png": mask(lesion) for at, lesion in enumerate(LESIONS)})
    write(tmp_path / "net", {f"c{at}_unet_epoch50.png": content for at, content in enumerate(predictions)})
    output = run(score, tmp_path / "truth", tmp_path / "net", "--csv", tmp_path / "s.csv", *flags)
    return [float(row["jaccard"]) for row in scores(tmp_path / "s.csv").values()], output


@pytest.mark.parametrize("mistake", SAVED_WRONGLY)
def test_predictions_that_were_saved_wrongly_get_no_figure_until_the_user_says_how(tmp_path, mistake):
    predictions = [*map(SAVED_WRONGLY[mistake], LESIONS)]
    with pytest.raises(CommandError, match=f"--saved-as {mistake} or --saved-as is"):
        score_set(tmp_path, predictions)
    assert not (tmp_path / "s.csv").exists()
    jaccards, output = score_set(tmp_path, predictions, "--saved-as", mistake)
    assert min(jaccards) > 0.97 and "On the user's word" in output
    assert np.mean(score_set(tmp_path, predictions, "--saved-as", "is")[0]) < 0.8


def test_unreadable_prediction_is_not_scored_as_empty(tmp_path):
    with pytest.raises(CommandError, match=r"c5_unet_epoch50\.png: The picture is .*truncated"):
        score_set(tmp_path, [*map(mask, LESIONS[:5]), mask()[:60]])
    assert not (tmp_path / "s.csv").exists()


def test_faint_map_among_probability_maps_is_not_a_mask_of_zeros_and_ones(tmp_path):
    maps = [saved((soft(lesion) * 255).astype(np.uint8)) for lesion in LESIONS[:5]]
    jaccards, output = score_set(tmp_path, [*maps, saved(LESIONS[5].astype(np.uint8))])
    assert min(jaccards[:5]) > 0.97 and jaccards[5] == 0
    assert "*_unet_epoch50.png goes with *" in output


def test_score_refuses_folders_that_share_no_name(tmp_path):
    write(tmp_path, {"truth/a.png": mask(), "net/b.png": mask()})
    with pytest.raises(CommandError, match="No prediction is named like a reference"):
        run(score, tmp_path / "truth", tmp_path / "net")


@pytest.mark.parametrize(("network", "published"), [("dsnet", 0.765), ("unet", 0.743), ("skinfpn", 0.773)])
def test_score_reproduces_published_predictions(real_data, tmp_path, network, published):
    run(score, real_data / "isic2017/test/masks", real_data / "predictions" / network, "--csv", tmp_path / "s.csv")
    values = [float(row["jaccard"]) for row in scores(tmp_path / "s.csv").values()]
    assert len(values) == 600
    assert np.mean(values) == pytest.approx(published, abs=0.003)
