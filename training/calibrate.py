"""Fit the confidence to cases that the network never trained on: `python -m training.calibrate FOLDER`."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from segmentation.arrays import Mask, Pixels
from segmentation.methods.network import NetworkParams, lesion_map, outline
from segmentation.methods.network.confidence import Evidence
from segmentation.metrics.overlap import jaccard
from segmentation.photo import Photo
from training.augment import recolour, reframe
from training.cases import Case, read_split

VIEWS_PER_CASE = 4
FOLDS = 10

type Values = NDArray[np.float64]


def views_of(case: Case, rng: np.random.Generator) -> Iterator[tuple[Pixels, Mask]]:
    """Yield the case as it is, and then as other cameras might frame and colour it."""
    yield case.image, case.mask > 127
    for _ in range(VIEWS_PER_CASE - 1):
        image, mask = reframe(case, case.mask.shape[1], 0.3, rng)
        # A wide view shows the lesion's mirror images too, which would count as missed.
        if cv2.connectedComponents((mask > 127).view(np.uint8))[0] == 2:
            yield cast(Pixels, recolour(image, rng)), mask > 127


def observe(cases: Sequence[Case]) -> tuple[Values, Values, NDArray[np.intp]]:
    """Return the evidence, the Jaccard and the case's index for each view in which a lesion was found."""
    rng, rows = np.random.default_rng(0), []
    for index, case in enumerate(cases):
        for image, reference in views_of(case, rng):
            seen = lesion_map(Photo.from_pixels(image))
            if (mask := outline(seen, NetworkParams()) > 0.5).any():
                rows.append((seen.evidence, jaccard(mask, reference), index))
    evidence, jaccards, indices = map(np.array, zip(*rows, strict=True))
    return evidence, jaccards, indices


def fit(evidence: Values, jaccards: Values) -> LogisticRegression:
    """Fit a logistic curve to shares: each row is a success and a failure, weighted by its share."""
    outcomes, weights = np.repeat([1, 0], len(jaccards)), np.concatenate([jaccards, 1 - jaccards])
    return LogisticRegression(alpha=0.1).fit(np.vstack([evidence, evidence]), outcomes, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="ISIC 2017 validation; the network is too good on `train`")
    cases = read_split(parser.parse_args().folder)
    evidence, jaccards, indices = observe(cases)
    expected = np.empty_like(jaccards)
    for kept, left_out in GroupKFold(FOLDS).split(evidence, groups=indices):
        expected[left_out] = fit(evidence[kept], jaccards[kept]).predict_proba(evidence[left_out])[:, 1]
    print(
        f"{len(jaccards)} views, cross-validated by case: Spearman {spearmanr(expected, jaccards).statistic:.3f}, "
        f"mean absolute error {np.abs(expected - jaccards).mean():.3f}"
    )
    curve = fit(evidence, jaccards)
    print(f"INTERCEPT, WEIGHTS = {curve.intercept_[0]:.3f}, {Evidence(*curve.coef_[0].round(3).tolist())}")


if __name__ == "__main__":
    main()
