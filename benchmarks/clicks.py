"""Clicks to a Jaccard of 0.90, and the time to answer one, beside SAM where that is installed."""

import argparse
import json
import time
from collections.abc import Sequence

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.cases import PH2, REAL_DATA, Case, isic_cases, ph2_cases
from benchmarks.sam import Answer, Tool, load_sam
from segmentation.arrays import Mask, Pixels, resize_mask, resize_pixels
from segmentation.clicks.refining import Click, Refiner
from segmentation.clicks.simulation import GOAL, PATIENCE, deepest_click, jaccard_by_click
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_pixels
from segmentation.photo import Photo
from segmentation.synthetic import draw_lesion

LARGE = 4480, 6720


def from_network(pixels: Pixels) -> Answer:
    refiner = Refiner(Photo.from_pixels(pixels))
    return lambda clicks: refiner.after(clicks).to_mask()


def from_nothing(pixels: Pixels) -> Answer:
    refiner = Refiner(Photo.from_pixels(pixels), np.zeros(pixels.shape[:2], bool))
    return lambda clicks: refiner.after(clicks).to_mask()


def correct(tool: Tool, case: Case) -> tuple[list[float], float | None]:
    """Return the Jaccard by click, and the CPU time from the photo's pixels to the first click's answer."""
    pixels, reference, times = read_pixels(case.photo), read_mask(case.reference), []
    began = time.process_time()
    answer = tool(pixels)
    start, looking = answer([]), time.process_time() - began

    def timed(clicks: Sequence[Click]) -> Mask:
        began = time.process_time()
        mask = answer(clicks)
        times.append(time.process_time() - began)
        return mask

    return jaccard_by_click(timed, start, reference), looking + times[0] if times else None


def report(label: str, tool: Tool, cases: Sequence[Case]) -> float:
    """Print a row, and return the median time to the first answer."""
    scores, times = zip(*(correct(tool, case) for case in cases), strict=True)
    clicks, reached = np.mean([len(each) - 1 for each in scores]), np.mean([each[-1] >= GOAL for each in scores])
    seconds = float(np.median([each for each in times if each is not None] or np.nan))
    print(f"  {label:20}{len(cases):6}{clicks:9.2f}{reached:10.0%}{1000 * seconds:12.0f} ms", flush=True)
    return seconds


def later_click_seconds() -> float:
    """Time what the server does for a later click on a 30 MP photo, up to the text that it sends."""
    pixels, truth = draw_lesion(3, (512, 768))
    refiner = Refiner(Photo.from_pixels(resize_pixels(pixels, LARGE)))
    wanted, scale = cv2.dilate(truth.view(np.uint8), np.ones((41, 41))).view(bool), LARGE[1] / truth.shape[1]
    clicks: list[Click] = []
    times = []
    for _ in range(6):
        x, y, side = deepest_click(resize_mask(refiner.after(clicks).reduced(768), truth.shape), wanted)
        clicks.append(Click(int(x * scale), int(y * scale), side))
        began = time.process_time()
        json.dumps(refiner.after(clicks).rows())
        times.append(time.process_time() - began)
    return float(np.median(times[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=int, default=12, metavar="N", help="cases for SAM; default: %(default)s")
    beside, sam = parser.parse_args().beside, load_sam()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        print(f"A later click on a 30 MP photo: {1000 * later_click_seconds():.0f} ms")
        for name, cases in {
            "ISIC 2017 test": isic_cases(REAL_DATA / "isic2017" / "test"),
            "PH2": ph2_cases(PH2),
        }.items():
            if not cases:
                print(f"\nSkipped: no {name}; set LESIONWEB_REAL_DATA and LESIONWEB_PH2.")
                continue
            print(f"\n{name}: mean clicks to {GOAL}, at most {PATIENCE}")
            print(f"  {'':20}{'cases':>6}{'clicks':>9}{'reached':>10}{'first answer':>15}")
            report("From the network", from_network, cases)
            sample = cases[:: max(1, len(cases) // beside)][:beside]
            ours = report("From nothing", from_nothing, sample)
            if sam:
                print(
                    f"  SAM's first answer takes {report('SAM, from nothing', sam, sample) / ours:.0f} times as long."
                )
            else:
                print("  SAM is not installed; see benchmarks/sam.py.")


if __name__ == "__main__":
    main()
