"""Measure the shipped network on photos with masks: `python -m training.evaluate FOLDER`. Needs no PyTorch."""

import argparse
import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.cases import Case, isic_cases, ph2_cases
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods.network import NETWORK
from segmentation.scoring import measure
from segmentation.segmenting import apply_method

GOOD_ENOUGH = 0.65
"""ISIC 2018 counts an outline with a lower Jaccard as a failure."""


class Row(NamedTuple):
    case: str
    area: int
    jaccard: float
    confidence: float


def assess(cases: Iterable[Case]) -> list[Row]:
    """Outline each photo as `segmentation.segment` does. Where no lesion is found, the confidence counts as 0."""
    rows = []
    for case in cases:
        found = apply_method(read_photo(case.photo), NETWORK, NETWORK.defaults)
        jaccard = measure(read_mask(case.reference), found.mask)["jaccard"] or 0
        rows.append(Row(case.name, int(found.mask.sum()), round(jaccard, 4), round(found.confidence or 0, 4)))
    return rows


def summary(rows: Sequence[Row]) -> str:
    """Describe the outlines' accuracy, and how well the confidence foretold it."""
    areas, jaccards, confidences = np.array([row[1:] for row in rows]).T
    error = jaccards.std(ddof=1) / np.sqrt(len(rows))
    slope, intercept = np.polyfit(confidences[areas > 0], jaccards[areas > 0], 1)
    return (
        f"{len(rows)} cases, {np.sum(areas == 0)} with no lesion found\n"
        f"Jaccard: mean {jaccards.mean():.4f} (standard error {error:.3f}), median {np.median(jaccards):.3f}, "
        f"{np.mean(jaccards < GOOD_ENOUGH):.1%} below {GOOD_ENOUGH}\n"
        f"Confidence: mean {confidences.mean():.3f}, Spearman {spearmanr(confidences, jaccards).statistic:.3f}, "
        f"mean absolute error {np.abs(confidences - jaccards).mean():.3f}\n"
        f"Best line: Jaccard = {intercept:.3f} + {slope:.3f} × confidence"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a split of ISIC 2017, or PH2")
    parser.add_argument("--csv", type=Path, help="also write a row per case")
    options = parser.parse_args()
    cases = isic_cases(options.folder) or ph2_cases(options.folder)
    if len(cases) < 2:
        parser.error(f"{options.folder} holds fewer than two ISIC or PH2 photos with masks")
    rows = assess(cases)
    print(summary(rows))
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([Row._fields, *rows])


if __name__ == "__main__":
    main()
