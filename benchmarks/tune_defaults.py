"""Tune the shipped defaults on ISIC 2017 `train`, and write them to segmentation/methods/tuned.json."""

import argparse
import json
import time
from pathlib import Path

from benchmarks.cases import isic_cases
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods import get_method
from segmentation.methods.defaults import TUNED_FILE, TUNED_VALUES
from segmentation.tuning import search_space, tune

TRIALS, SEED = 80, 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="the folder of ISIC 2017's training photos and masks")
    parser.add_argument("--method", action="append", choices=list(TUNED_VALUES), help="default: all four")
    arguments = parser.parse_args()
    found = isic_cases(arguments.train)
    for key in arguments.method or TUNED_VALUES:
        method, began = get_method(key), time.process_time()
        cases = ((read_photo(case.photo), read_mask(case.reference)) for case in found)
        params, score = tune(method, cases, trials=TRIALS, seed=SEED, start=type(method.defaults)())
        values = json.loads(TUNED_FILE.read_text()) | {key: params.model_dump(include=set(search_space(params)))}
        TUNED_FILE.write_text(json.dumps(values, indent=2) + "\n")
        print(f"{key}: mean Jaccard {score:.4f} on {len(found)} cases, {time.process_time() - began:.0f} s", flush=True)


if __name__ == "__main__":
    main()
