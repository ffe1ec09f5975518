"""Count the shipped network's answers where there is not just one lesion: `python -m training.refusals`."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np

from segmentation.arrays import Pixels
from segmentation.io.pictures import read_photo
from segmentation.methods.network import NETWORK
from segmentation.photo import Photo
from segmentation.segmenting import apply_method
from training.cases import Case, read_originals, read_split
from training.negatives import skin_beside

CROPS_PER_ORIGINAL = 5


def answers(pictures: Iterable[Pixels]) -> Counter[str]:
    """Count each reason for an empty mask, and the pictures with one lesion or several."""
    outcomes = (apply_method(Photo.from_pixels(each), NETWORK, NETWORK.defaults) for each in pictures)
    return Counter(found.reason or ("Several lesions" if found.others else "One lesion") for found in outcomes)


def crops_of_skin(cases: Sequence[Case]) -> Iterator[Pixels]:
    """Yield a square from beside each lesion that leaves room. Some hold a freckle or a second spot."""
    rng = np.random.default_rng(0)
    return (cast(Pixels, patch) for case in cases if (patch := skin_beside(case, rng)) is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="a split of ISIC 2017 that the network did not train on")
    parser.add_argument("originals", type=Path, help="as for training, which leaves every third alone")
    parser.add_argument("pictures", type=Path, nargs="+", help="pictures that are not of skin")
    options = parser.parse_args()
    cases, (_, unseen) = read_split(options.split), read_originals(options.originals)
    trials = {
        "Skin beside the split's lesions": crops_of_skin(cases),
        "Skin from full-size photos": crops_of_skin(unseen * CROPS_PER_ORIGINAL),
        "Not skin": (read_photo(path).pixels for path in options.pictures),
        "Two photos side by side": (np.hstack([one.image, other.image]) for one, other in list(pairwise(cases))[::4]),
    }
    for name, pictures in trials.items():
        counts = answers(pictures)
        print(f"{name}, {counts.total()} pictures: {dict(counts)}")


if __name__ == "__main__":
    main()
