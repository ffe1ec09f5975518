"""Measure every method without a network, and write docs/results.md: the papers' claims beside our figures."""

import argparse
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks import published
from benchmarks.cases import Case, diagnoses_in, isic_cases, ph2_cases
from benchmarks.results_page.measurements import (
    ABLATIONS,
    BARE_NSSLS,
    BASELINES,
    LOCAL_THRESHOLD,
    METHODS,
    WITH_TRUTH,
    WITH_TUNED_STEPS,
    Measurements,
    Scores,
)
from benchmarks.results_page.page import write_page
from segmentation.arrays import Mask, resize_mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.methods.base import Params
from segmentation.methods.defaults import TUNED_STEPS
from segmentation.metrics.bits import pack
from segmentation.metrics.overlap import Counts, count_pixels, overlap_metrics
from segmentation.preprocess.params import NO_SHARED_STEPS, PipelineParams
from segmentation.segmenting import apply_method

type Variants = Mapping[str, tuple[str, Mapping[str, object]]]
"""A name for each method key with changed parameters."""

PLAIN: Variants = {key: (key, {}) for key in METHODS}
STEPS = PipelineParams(**TUNED_STEPS).model_dump()
OVERVIEW: Variants = {
    **PLAIN,
    **{key + WITH_TUNED_STEPS: (key, STEPS) for key in BASELINES},
    "otsu" + WITH_TUNED_STEPS: ("threshold", {"bias": 0}),
}
ON_TEST: Variants = {
    **OVERVIEW,
    **{f"{key}, {name}": (key, change) for key in ("ncarg-paper", "ncarg") for name, change in ABLATIONS.items()},
    BARE_NSSLS: ("nssls", NO_SHARED_STEPS | {"channel": "red", "one_region": True}),
}
ON_PH2: Variants = {**OVERVIEW, LOCAL_THRESHOLD: ("threshold-paper", {"scope": "local"})}


def _counts(reference: Mask, mask: Mask) -> Counts:
    """Neither paper has a boundary metric, so counting pixels is enough."""
    return count_pixels(pack(reference), pack(mask), reference.size)


def score_cases(cases: Sequence[Case], variants: Variants, *, or_with_truth: Sequence[str] = ()) -> Scores:
    """Score each variant on each case. Those in `or_with_truth` are also scored after the first paper's last step."""
    counts = defaultdict(list)
    for case in tqdm(cases, disable=None, leave=False):
        photo, reference = read_photo(case.photo), read_mask(case.reference)
        rows, columns = reference.shape
        masks: dict[Params, Mask] = {}  # An ablation may ask for what the method already does.
        for name, (key, changes) in variants.items():
            method = get_method(key)
            params = method.params(changes)
            if params not in masks:
                masks[params] = resize_mask(apply_method(photo, method, params).mask, (rows, columns))
            mask = masks[params]
            counts[name].append(_counts(reference, mask))
            if name in or_with_truth:
                counts[name + WITH_TRUTH].append(_counts(reference, mask | reference))
    return {name: overlap_metrics(np.transpose(each)) for name, each in counts.items()}


def measure_all(isic: Path, ph2: Path, originals: Path | None) -> Measurements:
    splits = {split: isic_cases(isic / split) for split in ("train", "validation", "test")}
    ph2_found, diagnoses = ph2_cases(ph2), diagnoses_in(ph2, "PH2_dataset.xlsx")
    if not (all(splits.values()) and ph2_found and diagnoses):
        raise SystemExit(f"{isic} must hold train, validation and test, and {ph2} PH2 with its workbook.")
    by_name = {case.name: (split, case) for split, cases in splits.items() for case in cases}
    ten = [by_name[name] for name in published.TEN_IMAGES if name in by_name]
    full_size = isic_cases(originals) if originals else []
    return Measurements(
        validation=score_cases(splits["validation"], OVERVIEW),
        test=score_cases(splits["test"], ON_TEST),
        ph2=score_cases(ph2_found, ON_PH2, or_with_truth=("threshold-paper", "threshold")),
        ph2_melanoma=np.array([diagnoses[case.name] == "melanoma" for case in ph2_found]),
        ten=score_cases([case for _, case in ten], {key: PLAIN[key] for key in ("ncarg-paper", "ncarg")}),
        ten_splits={case.name: split for split, case in ten},
        originals=score_cases(full_size, PLAIN),
        reduced=score_cases([by_name[case.name][1] for case in full_size], PLAIN),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isic", type=Path, help="ISIC 2017, with the folders train, validation and test")
    parser.add_argument("ph2", type=Path, help="PH2 as published")
    parser.add_argument("--originals", type=Path, help="some of the same cases at full size, if `isic` is reduced")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "results.md")
    arguments = parser.parse_args()
    write_page(measure_all(arguments.isic, arguments.ph2, arguments.originals), arguments.out)


if __name__ == "__main__":
    main()
