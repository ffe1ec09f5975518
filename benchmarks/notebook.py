"""`evaluate` with `compare` on 600 full-size mask pairs, against a loop over MedPy's or MONAI's metrics.

The loops take seconds for each pair, so they are timed on a sample that spans the masks' sizes, and scaled up. Set
LESIONWEB_MONAI_PYTHON to a Python that has MONAI, SciPy and Pillow to time that too.
"""

import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import segmentation
from benchmarks.cases import REAL_DATA
from benchmarks.costs import verdict
from benchmarks.metrics import plausible_prediction
from segmentation.io.masks import encode_mask, read_mask

CASES, SAMPLED = 300, 5
SETS = ("first", "second")

LOOP = """
import sys, time
import numpy as np
from PIL import Image
from scipy import stats
if sys.argv[1] == "MedPy":
    from medpy.metric import binary
    def metrics(mask, truth):
        return [each(mask, truth) for each in (binary.jc, binary.dc, binary.hd95, binary.assd)]
else:
    import torch
    from monai import metrics as m
    torch.set_num_threads(1)
    def metrics(mask, truth):
        pair = [torch.from_numpy(each)[None, None] for each in (mask, truth)]
        found = m.compute_iou(*pair), m.compute_dice(*pair), m.compute_hausdorff_distance(*pair, True, percentile=95)
        return [float(each) for each in (*found, m.compute_average_surface_distance(*pair, True, True))]
def read(folder, name):
    return np.array(Image.open(f"{sys.argv[2]}/{folder}/{name}").convert("L")) > 127
began, rows = time.process_time(), []
for name in sys.argv[3:]:
    truth = read("truth", name)
    rows.append([metrics(read(folder, name), truth) for folder in ("first", "second")])
stats.wilcoxon(*np.array(rows)[:, :, 0].T)
print(time.process_time() - began)
"""


def write_pairs(folder: Path, sources: list[Path]) -> list[str]:
    """Return the cases' names, the smallest mask first."""
    files = []
    for source in sources:
        first = plausible_prediction(truth := read_mask(source))
        files.append((truth.size, source.read_bytes(), encode_mask(first), encode_mask(plausible_prediction(first))))
    sizes = {}
    for name in ("truth", *SETS):
        (folder / name).mkdir()
    for number, (size, *contents) in zip(range(CASES), cycle(files)):
        sizes[case := f"case{number:03}.png"] = size
        for name, content in zip(("truth", *SETS), contents, strict=True):
            (folder / name / case).write_bytes(content)
    return sorted(sizes, key=sizes.__getitem__)


def main() -> None:
    if not (sources := sorted(REAL_DATA.glob("isic2017-originals/masks/*.png"))):
        print("Skipped: no full-size ISIC 2017 masks; set LESIONWEB_REAL_DATA.")
        return
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sample = write_pairs(folder, sources)[CASES // SAMPLED // 2 :: CASES // SAMPLED]
        began = time.process_time()
        str(segmentation.compare(segmentation.evaluate(folder / "truth", {name: folder / name for name in SETS})))
        ours = time.process_time() - began
        print(f"{CASES * len(SETS)} pairs made from {len(sources)} masks, CPU time\n  {'lesionweb':12}{ours:8.0f} s")
        for peer, python in (("MedPy", sys.executable), ("MONAI", os.environ.get("LESIONWEB_MONAI_PYTHON"))):
            if python:
                seconds = (
                    float(subprocess.check_output([python, "-c", LOOP, peer, scratch, *sample])) * CASES / len(sample)
                )
                print(f"  {peer:12}{seconds:8.0f} s  {verdict(seconds / ours, least=2)}")


if __name__ == "__main__":
    main()
