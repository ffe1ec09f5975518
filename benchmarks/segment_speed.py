"""`segment --method threshold` on large photos, against Pillow merely decoding each and saving a mask of its size."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.cases import REAL_DATA, Case, isic_cases
from segmentation.folders import Remarks, segment_files


def pixel_count(case: Case) -> int:
    with Image.open(case.photo) as image:
        return image.width * image.height


def seconds_to_segment(case: Case, out: Path) -> float:
    """Time all that the command does after starting: read, decode, segment, enlarge, encode and write."""
    began, remarks = time.process_time(), Remarks()
    if not segment_files([case.photo], out, "threshold", {}, remarks):
        raise SystemExit("\n".join(remarks.problems))
    return time.process_time() - began


def seconds_for_pillow(case: Case, out: Path) -> float:
    with Image.open(case.reference) as reference:
        mask = reference.convert("L")
    began = time.process_time()
    with Image.open(case.photo) as image:
        image.load()
    mask.save(out / "pillow.png")
    return time.process_time() - began


def main() -> None:
    cases = [case for case in isic_cases(REAL_DATA / "isic2017-originals") if pixel_count(case) >= 6_000_000]
    if not cases:
        print("Skipped: no full-size ISIC 2017 photos; set LESIONWEB_REAL_DATA.")
        return
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        out, times = Path(scratch), []
        for case in cases:
            rounds = [(seconds_to_segment(case, out), seconds_for_pillow(case, out)) for _ in range(3)]
            times.append(tuple(map(median, zip(*rounds, strict=True))))
    ours, pillow = (1000 * sum(each) / len(cases) for each in zip(*times, strict=True))
    worst = min(theirs / own for own, theirs in times)
    print(f"{len(cases)} photos of 6 MP or more: mean CPU time for each, median of 3")
    print(f"  {'Pillow: decode, save a mask':30}{pillow:7.1f} ms")
    print(f"  {'segment --method threshold':30}{ours:7.1f} ms{pillow / ours:6.1f}× as fast, at least {worst:.1f}×")
    print(f"  Target, no slower than Pillow: {'met' if ours <= pillow else 'MISSED'}")


if __name__ == "__main__":
    main()
