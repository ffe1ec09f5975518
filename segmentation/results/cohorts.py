"""Divide the scored cases into the sets that may share a table."""

from dataclasses import dataclass

import numpy as np

from segmentation.results.attributes import Indices
from segmentation.results.scores import Scores


@dataclass(frozen=True, eq=False)
class Cohort:
    """Cases of one split. Train overlap, and references that a method helped to draw, are kept apart."""

    key: str
    split: str
    fitted: bool
    """Some method of the run was trained or tuned on them."""
    derived: bool
    """Their references began as a method's output, and they have no other."""
    cases: Indices

    @property
    def label(self) -> str:
        qualifiers = ["used for fitting"] * self.fitted + ["references from a method"] * self.derived
        return " · ".join([self.split, *qualifiers])


def cohorts_of(scores: Scores, *, include_train_overlap: bool = False) -> list[Cohort]:
    """Return the cohorts, the fairest test first. With `include_train_overlap`, each split stays whole."""
    splits, split_of = scores.attribute("split").values, scores.attribute("split").codes
    overlap = 0 if include_train_overlap else 2 * scores.fitted.any(axis=0) + scores.derived
    kinds = (4 * split_of + overlap)[scores.scored]
    cases = np.flatnonzero(scores.scored)
    cohorts = []
    for kind in np.unique(kinds).tolist():
        split = splits[kind // 4]
        name = f"Split: {split}" if split else "No split" if len(splits) > 1 else "Scored cases"
        key = f"{kind}t" if include_train_overlap else str(kind)
        cohorts.append(Cohort(key, name, bool(kind & 2), bool(kind & 1), cases[kinds == kind]))
    return sorted(cohorts, key=lambda each: (each.derived, each.fitted, _distance_from_test(each.split)))


def _distance_from_test(split: str) -> int:
    return 0 if "test" in split.lower() else 2 if "train" in split.lower() else 1
