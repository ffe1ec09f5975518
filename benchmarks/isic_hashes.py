"""Write the perceptual hashes by which the photos of ISIC 2017 `train` and `validation` are recognised."""

import numpy as np

from benchmarks.cases import REAL_DATA, isic_cases
from segmentation.audit.known_photos import HASHES, perceptual_hash
from segmentation.audit.spectra import miniature
from segmentation.io.pictures import read_photo


def main() -> None:
    cases = [case for split in ("train", "validation") for case in isic_cases(REAL_DATA / "isic2017" / split)]
    hashes = [perceptual_hash(miniature(read_photo(case.photo).pixels)) for case in cases]
    np.savez_compressed(HASHES, names=[case.name for case in cases], hashes=hashes)


if __name__ == "__main__":
    main()
