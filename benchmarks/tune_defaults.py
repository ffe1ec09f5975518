"""Tune the shipped defaults on ISIC 2017 `train`, stop where `validation` is best, and write tuned.json."""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.cases import Case, diagnoses_in, isic_cases
from segmentation.arrays import Mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.methods.base import Params
from segmentation.methods.defaults import TUNED_FILE, TUNED_VALUES
from segmentation.photo import Photo
from segmentation.tuning import search, search_space, tune

TRIALS = {"threshold": 70, "kmeans": 40, "ncarg": 30, "nssls": 30}
SEED = 0

DIAGNOSES = ("melanoma", "seborrheic keratosis")
"""The hard third of `train`. It leaves a search the most to gain, at a third of the cost."""


def _read(cases: Sequence[Case]) -> Iterator[tuple[Photo, Mask]]:
    return ((read_photo(case.photo), read_mask(case.reference)) for case in cases)


def choose(key: str, train: Sequence[Case], validation: Sequence[Case], trials: int) -> tuple[int, Params]:
    """Of the trials that improved on `train`, return the one that is best on `validation`: its number and values."""
    method = get_method(key)
    steps = search(method, _read(train), trials=trials, seed=SEED, start=type(method.defaults)())
    found: dict[Params, tuple[float, int]] = {}
    for done, (params, score) in enumerate(steps, 1):
        if params not in found:
            _, held_out = tune(method, _read(validation), trials=1, seed=SEED, start=params)
            found[params] = held_out, done
            print(f"{key}, trial {done}: {score:.4f} on train, {held_out:.4f} on validation", flush=True)
    best = max(found, key=found.__getitem__)
    return found[best][1], best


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
        began = time.process_time()
        done, params = choose(key, train, validation, arguments.trials or TRIALS[key])
        values = json.loads(TUNED_FILE.read_text()) | {key: params.model_dump(include=set(search_space(params)))}
        TUNED_FILE.write_text(json.dumps(values, indent=2) + "\n")
        print(f"{key}: kept trial {done}; {len(train)} cases, {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
