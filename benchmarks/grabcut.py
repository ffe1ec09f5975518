"""Speed and accuracy against OpenCV's GrabCut, on the same photos and one core."""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.cases import REAL_DATA, isic_cases
from segmentation.arrays import Mask, Pixels
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_pixels
from segmentation.scoring import measure
from segmentation.segmenting import segment

TARGETS = {"threshold": 5, "kmeans": 5, "ncarg": 5, "network": 10}
"""How many times as fast as GrabCut each method has to be, while also being more accurate."""


def grabcut(pixels: Pixels) -> Mask:
    """Five iterations from a rectangle 5% inside the border."""
    rows, columns = pixels.shape[:2]
    top, left = round(0.05 * rows), round(0.05 * columns)
    labels = np.zeros((rows, columns), np.uint8)
    rectangle = left, top, columns - 2 * left, rows - 2 * top
    cv2.setRNGSeed(0)
    cv2.grabCut(pixels, labels, rectangle, np.zeros((1, 65)), np.zeros((1, 65)), 5, cv2.GC_INIT_WITH_RECT)
    return np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=10, metavar="N", help="take every Nth case; default: %(default)s")
    every = parser.parse_args().every
    cases = isic_cases(REAL_DATA / "isic2017" / "test")[::every]
    if not cases:
        print("Skipped: no ISIC 2017 data; set LESIONWEB_REAL_DATA.")
        return
    contenders: dict[str, Callable[[Pixels], Mask]] = {"GrabCut": grabcut}
    contenders |= {key: partial(segment, method=key) for key in TARGETS}
    for run in contenders.values():  # Imports and filter banks are paid for once, not for each photo.
        run(read_pixels(cases[0].photo))
    cv2.setNumThreads(1)
    seconds, jaccards = defaultdict(list), defaultdict(list)
    with threadpool_limits(1):
        for case in cases:
            pixels, reference = read_pixels(case.photo), read_mask(case.reference)
            for name, run in contenders.items():
                began = time.process_time()
                mask = run(pixels)
                seconds[name].append(time.process_time() - began)
                jaccards[name].append(measure(reference, mask)["jaccard"] or 0)

    print(f"{len(cases)} cases of ISIC 2017 test, one in {every}: mean CPU time and mean Jaccard")
    for name in contenders:
        taken, jaccard = np.mean(seconds[name]), np.mean(jaccards[name])
        line = f"  {name:12}{1000 * taken:8.1f} ms{jaccard:8.3f}"
        if name in TARGETS:
            ratio = np.mean(seconds["GrabCut"]) / taken
            met = ratio >= TARGETS[name] and jaccard > np.mean(jaccards["GrabCut"])
            line += f"{ratio:8.1f}× as fast; target {TARGETS[name]}× and more accurate: {'met' if met else 'MISSED'}"
        print(line)


if __name__ == "__main__":
    main()
