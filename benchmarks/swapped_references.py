"""Swap 30 of the 600 references of ISIC 2017 `test` at random, and count those among the queue's first 60."""

from pathlib import Path

import numpy as np

import segmentation
from benchmarks.cases import REAL_DATA, Case, isic_cases
from segmentation.arrays import Mask, resize_mask
from segmentation.io.masks import read_mask
from segmentation.outlines import trace
from segmentation.results.doubt import agreement, suspicion

SWAPPED, FIRST, TARGET, DRAWS = 30, 60, 24, 200
SHAPE = (192, 256)
RUNS = (("dsnet", "unet", "skinfpn"), ("threshold", "kmeans"), ("network", "threshold", "kmeans"))
"""Published predictions, and built-in methods."""


def swap(count: int, seed: int) -> tuple[list[int], list[int]]:
    """Return the cases that get another's reference, and for every case, whose reference it gets."""
    chosen, source = np.random.default_rng(seed).choice(count, SWAPPED, replace=False), np.arange(count)
    source[chosen] = np.roll(chosen, 1)
    return chosen.tolist(), source.tolist()


def masks_of(method: str, cases: list[Case]) -> Mask:
    if not (folder := Path(REAL_DATA, "predictions", method)).is_dir():
        return np.array([segmentation.segment(case.photo, method) for case in cases])
    files = {path.name[: len(cases[0].name)]: path for path in folder.glob("*.png")}
    return np.array([resize_mask(read_mask(files[case.name], predicted=True), SHAPE) for case in cases])


def count_found(references: Mask, methods: list[Mask]) -> list[int]:
    agreements = np.array([agreement(map(trace, masks)) for masks in zip(*methods, strict=True)])
    areas, reference_areas = np.array([each.sum(axis=(1, 2)) for each in methods]), references.sum(axis=(1, 2))
    unswapped, found = np.array([(each & references).sum(axis=(1, 2)) for each in methods], float), []
    for seed in range(DRAWS):
        chosen, source = swap(len(references), seed)
        tp = unswapped.copy()
        tp[:, chosen] = [[np.count_nonzero(each[at] & references[source[at]]) for at in chosen] for each in methods]
        ranked = np.argsort(-suspicion(agreements, tp, areas - tp, reference_areas[source] - tp), kind="stable")
        found.append(int(np.isin(chosen, ranked[:FIRST]).sum()))
    return found


def main() -> None:
    cases = isic_cases(REAL_DATA / "isic2017" / "test")
    references = np.array([read_mask(case.reference) for case in cases])
    masks: dict[str, Mask] = {}
    for run in RUNS:
        masks |= {method: masks_of(method, cases) for method in run if method not in masks}
        found = np.array(count_found(references, [masks[method] for method in run]))
        print(
            f"{', '.join(run)}: {found.mean():.1f} of {SWAPPED} in the first {FIRST} ({found.min()} to {found.max()}); "
            f"{TARGET} or more in {np.sum(found >= TARGET)} of {DRAWS} draws",
            flush=True,
        )


if __name__ == "__main__":
    main()
