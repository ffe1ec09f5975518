"""Find planted copies among real photos, beside ImageHash, and see how the time grows with ten times the photos."""

import io
import time
from collections import Counter
from collections.abc import Callable
from itertools import cycle

import cv2
import imagehash
import numpy as np
from PIL import Image

from benchmarks.cases import REAL_DATA, isic_cases
from benchmarks.planted_copies import CHANGES, planted_copy
from segmentation.audit.copies import find_copies
from segmentation.audit.spectra import miniature
from segmentation.io.pictures import read_pixels

type Pairs = set[tuple[int, int]]

PHOTOS, COPIES = 1000, 280
HASH_DISTANCES = (4, 10)
"""Of pHash's 64 bits: a strict limit, and the usual one."""


def ours(files: list[bytes]) -> Pairs:
    found = find_copies([miniature(read_pixels(io.BytesIO(file))) for file in files])
    return {(copy.first, copy.second) for copy in found}


def perceptual_hash(distance: int) -> Callable[[list[bytes]], Pairs]:
    """pHash of each photo in all eight turns, compared with NumPy, which is far quicker than ImageHash's own `-`."""

    def find(files: list[bytes]) -> Pairs:
        photos = (Image.open(io.BytesIO(file)).convert("L") for file in files)
        turns = ([photo, *map(photo.transpose, Image.Transpose)] for photo in photos)
        hashes = np.array([[int(str(imagehash.phash(turn)), 16) for turn in each] for each in turns], np.uint64)
        near = (np.bitwise_count(each[:, None] ^ hashes[:, 0]).min(axis=0) <= distance for each in hashes)
        return {(one, int(other)) for one, row in enumerate(near) for other in np.flatnonzero(row) if one < other}

    return find


def timed(find: Callable[[list[bytes]], Pairs], files: list[bytes]) -> tuple[Pairs, float]:
    began = time.process_time()
    return find(files), time.process_time() - began


def main() -> None:
    cv2.setNumThreads(1)
    splits = [isic_cases(REAL_DATA / "isic2017" / split) for split in ("test", "validation", "train")]
    # The limits were set on every other photo of `train`, so those come last.
    unseen = [*splits[0], *splits[1], *splits[2][1::2], *splits[2][::2]]
    everything = [case.photo.read_bytes() for case in unseen]
    random, changes = np.random.default_rng(1), list(zip(range(COPIES), cycle(CHANGES)))
    planted = [planted_copy(Image.open(io.BytesIO(everything[3 * n])), change, random) for n, change in changes]
    wanted = {(3 * n, PHOTOS + n): change for n, change in changes}
    source = {copy: original for original, copy in wanted}

    print(f"{PHOTOS} photos and {COPIES} copies: {', '.join(CHANGES)}, {COPIES // len(CHANGES)} of each")
    peers = {f"pHash, {distance} bits": perceptual_hash(distance) for distance in HASH_DISTANCES}
    for name, find in {"lesionweb": ours, **peers}.items():
        pairs, seconds = timed(find, everything[:PHOTOS] + planted)
        found = Counter(wanted[pair] for pair in pairs & wanted.keys())
        others = {tuple(sorted((source.get(a, a), source.get(b, b)))) for a, b in pairs - wanted.keys()}
        print(f"{name}: {found.total() / COPIES:.1%} {[found[each] for each in CHANGES]}, ", end="")
        print(f"{len(others)} other pairs, {seconds:.1f} s")
        if find is ours:
            print("  not planted:", *(f"{unseen[a].name}={unseen[b].name}" for a, b in sorted(others)))
    sample = everything[::10]
    few, all_of_them = timed(ours, sample)[1], timed(ours, everything)[1]
    print(f"{len(sample)} photos {few:.2f} s, {len(everything)} photos {all_of_them:.1f} s: {all_of_them / few:.1f}×")


if __name__ == "__main__":
    main()
