"""Find a patient or lesion that is in two splits, and say what is wrong with a reference."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from segmentation.arrays import Mask

FULL = 0.99
MAIN_PIECE = 0.95
MOST_PIECES = 4
"""A reference is fragmented if its largest piece holds less than MAIN_PIECE of it, or it has more pieces than this."""


def shared_across_splits(cases: Sequence[Mapping[str, str]], attribute: str) -> Iterator[tuple[int, int]]:
    """Pair each case with one in another split that has the same `attribute`. Cases are their attributes."""
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for place, case in enumerate(cases):
        if case.get(attribute) and case.get("split"):
            groups[case[attribute]][case["split"]].append(place)
    for splits in groups.values():
        first, *others = splits.values()
        if others:
            yield from ((first[0], place) for places in others for place in places)
            yield from ((place, others[0][0]) for place in first[1:])


def is_fragmented(mask: Mask) -> bool:
    areas = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return bool(len(areas) > MOST_PIECES or areas.max(initial=0) < MAIN_PIECE * areas.sum())
