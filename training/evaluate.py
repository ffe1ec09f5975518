"""Measure the shipped network on photos with masks: `python -m training.evaluate FOLDER`. Needs no PyTorch."""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.cases import Case, diagnoses_in, isic_cases, ph2_cases
from segmentation.audit.known_photos import TEST_COPIES
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.lesions.appearance import measure_appearance
from segmentation.lesions.measurements import measure_lesion
from segmentation.methods.network import NETWORK
from segmentation.results.attributes import ITA_BANDS, ITA_EDGES
from segmentation.segmenting import apply_method

GOOD_ENOUGH = 0.65
"""ISIC 2018 counts an outline with a lower Jaccard as a failure."""

MEASUREMENTS = ("area", "longest_diameter", "border_irregularity")
SIZES = {0.05: "under 5% of the photo", 0.3: "5% to 30% of the photo", np.inf: "over 30% of the photo"}
TONES = dict(zip(ITA_EDGES[1:], (f"ITA {band}" for band in ITA_BANDS), strict=True))


class Row(NamedTuple):
    case: str
    area: int
    jaccard: float
    confidence: float
    others: int
    groups: tuple[str, ...]
    measured: tuple[tuple[float | None, float | None], ...]
    """Each of `MEASUREMENTS`, of the outline and of the reference."""


def assess(cases: Iterable[Case], diagnoses: Mapping[str, str]) -> Iterator[Row]:
    """Outline each photo as `segmentation.segment` does. Where no lesion is found, the confidence counts as 0."""
    for case in cases:
        photo, reference = read_photo(case.photo), read_mask(case.reference)
        found = apply_method(photo, NETWORK, NETWORK.defaults)
        ours, theirs = (measure_lesion(photo.pixels[::8, ::8], mask) for mask in (found.mask, reference))
        angle = float(measure_appearance(photo.pixels).get("ita", "nan"))
        yield Row(
            case.name,
            int(found.mask.sum()),
            round(float((found.mask & reference).sum() / (found.mask | reference).sum()), 4),
            round(found.confidence or 0, 4),
            len(found.others),
            (diagnoses.get(case.name, "no diagnosis"), _band(reference.mean(), SIZES), _band(angle, TONES)),
            tuple((ours[key], theirs[key]) for key in MEASUREMENTS),
        )


def _band(value: float, bands: Mapping[float, str]) -> str:
    return next((name for limit, name in bands.items() if value < limit), "not measured")


def summary(rows: Sequence[Row]) -> Iterator[str]:
    """Describe the outlines' accuracy, how well the confidence foretold it, and the bias of the measurements."""
    areas, jaccards, confidences, others = np.array([row[1:5] for row in rows]).T
    bad = jaccards < GOOD_ENOUGH
    doubted = confidences.argsort(kind="stable")[: len(rows) // 4]
    yield f"{len(rows)} cases, {np.sum(areas == 0)} with no lesion found, {np.sum(others > 0)} with several"
    yield f"Jaccard: {_mean(jaccards.tolist())}, median {np.median(jaccards):.3f}, {bad.mean():.1%} below {GOOD_ENOUGH}"
    yield (
        f"Confidence: mean {confidences.mean():.3f}, Spearman {spearmanr(confidences, jaccards).statistic:.3f}, "
        f"mean absolute error {np.abs(confidences - jaccards).mean():.3f}; "
        f"its lowest quarter holds {bad[doubted].sum()} of the {bad.sum()} below {GOOD_ENOUGH}"
    )
    groups = defaultdict(list)
    for row in rows:
        for group in enumerate((*row.groups, "copy of a fitted photo" if row.case in TEST_COPIES else "no known copy")):
            groups[group].append(row.jaccard)
    for (_, name), members in sorted(groups.items()):
        yield f"  {name}: {len(members)} cases, {_mean(members)}"
    for key, pairs in zip(
        MEASUREMENTS, np.array([row.measured for row in rows if row.area]).transpose(1, 2, 0), strict=True
    ):
        ours, theirs = pairs
        yield (
            f"{key}: means {ours.mean():.3f} and {theirs.mean():.3f} in the references "
            f"({ours.mean() / theirs.mean() - 1:+.1%}), median error {np.median(ours / theirs) - 1:+.1%}, "
            f"Spearman {spearmanr(ours, theirs).statistic:.2f}"
        )


def _mean(values: Sequence[float]) -> str:
    return f"mean {np.mean(values):.4f} (standard error {np.std(values) / np.sqrt(max(len(values) - 1, 1)):.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a split of ISIC 2017, or PH2")
    parser.add_argument("--csv", type=Path, help="also write a row per case")
    options = parser.parse_args()
    cases = isic_cases(options.folder) or ph2_cases(options.folder)
    if len(cases) < 2:
        parser.error(f"{options.folder} holds fewer than two ISIC or PH2 photos with masks")
    diagnoses = diagnoses_in(options.folder, "*_GroundTruth.csv") | diagnoses_in(options.folder, "PH2_dataset.xlsx")
    rows = list(assess(cases, diagnoses))
    print(*summary(rows), sep="\n")
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(row[:4] for row in (Row._fields, *rows))


if __name__ == "__main__":
    main()
