"""Tune the shipped defaults on ISIC 2017 `train`, stop where `validation` is best, and write tuned.json."""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.cases import Case, diagnoses_in, isic_cases
from segmentation.arrays import Mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.methods.defaults import TUNED_FILE, TUNED_VALUES
from segmentation.photo import Photo
from segmentation.tuning import search, search_space, tune

TRIALS = {"threshold": 70, "kmeans": 40, "ncarg": 30, "nssls": 30}
SEED = 0

DIAGNOSES = ("melanoma", "seborrheic keratosis")
"""The hard third of `train`. It leaves a search the most to gain, at a third of the cost."""


def _read(cases: Sequence[Case]) -> Iterator[tuple[Photo, Mask]]:
    return ((read_photo(case.photo), read_mask(case.reference)) for case in cases)


def tune_default(key: str, train: Sequence[Case], validation: Sequence[Case], trials: int) -> None:
    """Of the trials that improve on `train`, keep the one that is best on `validation`. It is safe to interrupt."""
    method, last, best = get_method(key), None, -1.0
    steps = search(method, _read(train), trials=trials, seed=SEED, start=type(method.defaults)())
    for done, (params, score) in enumerate(steps, 1):
        line = f"{key}, trial {done}: {score:.4f} on {len(train)} cases of train"
        if params != last:
            last, held_out = tune(method, _read(validation), trials=1, seed=SEED, start=params)
            line += f", {held_out:.4f} on validation"
            if held_out > best:
                best, line = held_out, f"{line}; kept"
                values = {key: params.model_dump(include=set(search_space(params)))}
                TUNED_FILE.write_text(json.dumps(json.loads(TUNED_FILE.read_text()) | values, indent=2) + "\n")
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("isic", type=Path, help="ISIC 2017, with the folders train and validation")
    parser.add_argument("--method", action="append", choices=list(TUNED_VALUES), help="default: all four")
    parser.add_argument("--trials", type=int, help=f"default: {TRIALS}")
    arguments = parser.parse_args()
    diagnoses = diagnoses_in(arguments.isic / "train", "*_GroundTruth.csv")
    train = [case for case in isic_cases(arguments.isic / "train") if diagnoses.get(case.name) in DIAGNOSES]
    validation = isic_cases(arguments.isic / "validation")
    if not (train and validation):
        parser.error(f"{arguments.isic} must hold validation, and train with its table of diagnoses.")
    for key in arguments.method or TUNED_VALUES:
        tune_default(key, train, validation, arguments.trials or TRIALS[key])


if __name__ == "__main__":
    main()
