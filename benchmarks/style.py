"""What a fitted style gains on the cases that it was not fitted on, over many draws of the fitted ones."""

import time
from collections.abc import Sequence

import numpy as np

from benchmarks.cases import PH2, REAL_DATA, Case, isic_cases, ph2_cases
from segmentation.arrays import Mask
from segmentation.io.masks import read_mask
from segmentation.io.pictures import read_photo
from segmentation.methods.network import NetworkParams, with_margin
from segmentation.statistics.summaries import Values
from segmentation.style import Candidates

DRAWS = 200
FITTED = (10, 40)
TOLERATED = 0.003
"""A fit that leaves the other cases further than this below the defaults counts as a loss."""

DEFAULTS = NetworkParams()
CANDIDATES = Candidates(DEFAULTS)


def score(cases: Sequence[Case], margins: Sequence[float]) -> Values:
    """Return margins × cases × candidates, with each reference grown by each margin."""
    table, began = [], time.process_time()
    for case in cases:
        photo, reference = read_photo(case.photo), read_mask(case.reference)
        grown: list[Mask] = [with_margin(reference.astype(np.float32), each) > 0.5 for each in margins]
        table.append([CANDIDATES.jaccards(photo, each) for each in grown])
    if len(margins) == 1:
        print(f"  ({1000 * (time.process_time() - began) / len(cases):.0f} ms a case, from its file)")
    return np.array(table).swapaxes(0, 1)


def report(label: str, table: Values) -> None:
    random, line = np.random.default_rng(0), f"{label:32}{table[:, CANDIDATES.index(DEFAULTS)].mean():9.3f}"
    for count in FITTED:
        before, after = np.zeros((2, DRAWS))
        for draw in range(DRAWS):
            fitted, rest = np.split(random.permutation(len(table)), [count])
            chosen = CANDIDATES.choose(list(table[fitted])).params
            before[draw], after[draw] = (table[rest, CANDIDATES.index(each)].mean() for each in (DEFAULTS, chosen))
        line += f"{after.mean():12.3f}{np.mean(after < before - TOLERATED):8.1%}"
    print(line, flush=True)


def main() -> None:
    print(f"{'Mean Jaccard':32}{'defaults':>9}" + "".join(f"{f'on {count}':>12}{'losses':>8}" for count in FITTED))
    if cases := isic_cases(REAL_DATA / "isic2017" / "validation"):
        margins = (-0.15, 0, 0.15)
        for margin, table in zip(margins, score(cases, margins), strict=True):
            report(f"ISIC validation, grown by {margin:g}", table)
    for name, cases in {"ISIC test": isic_cases(REAL_DATA / "isic2017" / "test")[::3], "PH2": ph2_cases(PH2)}.items():
        if cases:
            report(f"{name}, {len(cases)} cases", score(cases, [0])[0])
        else:
            print(f"Skipped: no {name}; set LESIONWEB_REAL_DATA and LESIONWEB_PH2.")


if __name__ == "__main__":
    main()
