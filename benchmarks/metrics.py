"""Metrics on full-size masks against MedPy and surface-distance, and `score` against the ISIC challenge's scorer."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import surface_distance
from medpy.metric import binary as medpy

from benchmarks.cases import REAL_DATA
from benchmarks.costs import ROOT, command, program, verdict
from segmentation.arrays import Mask, fit_within, resize_mask
from segmentation.io.masks import encode_mask, read_mask
from segmentation.scoring import measure

ISIC_SCORER = ROOT / ".venv/isic-scorer/bin/isic-challenge-scoring"


def plausible_prediction(truth: Mask) -> Mask:
    """Shift and smooth a reference, which leaves a Jaccard near that of a good method."""
    small = resize_mask(truth, fit_within(truth.shape, 256)).astype(np.float32)
    shift = max(1, round(0.08 * np.sqrt(small.sum())))
    smooth = cv2.GaussianBlur(np.roll(small, (shift, shift), axis=(0, 1)), (0, 0), 2)
    return resize_mask(smooth.astype(np.float32), (truth.shape[0], truth.shape[1]))


def with_medpy(truth: Mask, prediction: Mask) -> object:
    """Only Jaccard and the three distances, where `measure` returns fourteen metrics."""
    return [metric(prediction, truth) for metric in (medpy.jc, medpy.hd, medpy.hd95, medpy.assd)]


def with_surface_distance(truth: Mask, prediction: Mask) -> object:
    distances = surface_distance.compute_surface_distances(truth, prediction, (1, 1))
    return (
        surface_distance.compute_dice_coefficient(truth, prediction),
        surface_distance.compute_robust_hausdorff(distances, 100),
        surface_distance.compute_robust_hausdorff(distances, 95),
        surface_distance.compute_average_surface_distance(distances),
        surface_distance.compute_surface_dice_at_tolerance(distances, 0.01 * np.hypot(*truth.shape)),
    )


def time_pairs(truths: Sequence[Mask]) -> None:
    contenders: dict[str, Callable[[Mask, Mask], object]] = {
        "lesionweb": measure,
        "surface-distance": with_surface_distance,
        "MedPy": with_medpy,
    }
    seconds = dict.fromkeys(contenders, 0.0)
    for truth in truths:
        prediction = plausible_prediction(truth)
        for name, function in contenders.items():
            start = time.process_time()
            function(truth, prediction)
            seconds[name] += (time.process_time() - start) / len(truths)
    print(f"All metrics, mean CPU time for each of {len(truths)} pairs of 10 MP or more")
    print(f"  {'lesionweb':24}{seconds['lesionweb']:8.3f} s")
    for name, least in (("surface-distance", 5), ("MedPy", 100)):
        print(f"  {name:24}{seconds[name]:8.3f} s  {verdict(seconds[name] / seconds['lesionweb'], least=least)}")


def time_folders(references: Path) -> None:
    paths = sorted(references.glob("*.png"))
    with TemporaryDirectory() as scratch:
        predictions = Path(scratch, "predictions")
        predictions.mkdir()
        for path in paths:
            (predictions / path.name).write_bytes(encode_mask(plausible_prediction(read_mask(path))))
        data, ours = Path(scratch, "data"), ("score", references, predictions, "--csv", Path(scratch, "scores.csv"))
        theirs = (ISIC_SCORER, "segmentation", references, predictions)
        rounds = [(command(data, *ours).cpu, program(data, *theirs).cpu) for _ in range(3)]
    own, peer = map(median, zip(*rounds, strict=True))
    print(f"A folder of {len(paths)} full-size pairs, CPU time of the whole command, median of 3")
    print(f"  {'lesionweb score':24}{own:8.3f} s")
    print(f"  {'isic-challenge-scoring':24}{peer:8.3f} s  {verdict(peer / own, least=2)}")


def main() -> None:
    references = REAL_DATA / "isic2017-originals" / "masks"
    if not references.is_dir():
        print("Skipped: no full-size ISIC 2017 masks; set LESIONWEB_REAL_DATA.")
        return
    cv2.setNumThreads(1)
    large = (mask for mask in map(read_mask, sorted(references.glob("*.png"))) if mask.size >= 10_000_000)
    time_pairs(list(islice(large, 5)))
    if ISIC_SCORER.exists():
        time_folders(references)
    else:
        print("Skipped `score` against isic-challenge-scoring: run scripts/install-isic-scorer.")


if __name__ == "__main__":
    main()
