"""Decide from the measurements whether each claim reproduces."""

from collections.abc import Iterator

from benchmarks import published
from benchmarks.results_page.measurements import BARE_NSSLS, WITH_TRUTH, Columns, Measurements
from benchmarks.results_page.tables import first_paper_figures, markdown, mean_jaccard, p_text, paired

LEEWAY = 5
"""A claimed figure reproduces if ours is at most this many percentage points worse."""

type Verdict = tuple[str, str, bool]
"""The claim, what was measured, and whether that bears it out."""


def ahead(claim: str, winner: Columns, loser: Columns) -> Verdict:
    """A claim that one method beats another holds if it does so in a paired test."""
    difference, pair = paired(winner, loser)
    return claim, f"Jaccard {difference:+.3f}, {p_text(pair)}", difference > 0 and pair.verdict == "better"


def _first_paper(measured: Measurements) -> Iterator[Verdict]:
    for group, (claimed, *_) in published.THRESHOLD.items():
        ours, tuned, with_truth = (
            first_paper_figures(measured, name, group)[0]
            for name in ("threshold-paper", "threshold", "threshold-paper" + WITH_TRUTH)
        )
        claim = f"Thresholding has a Hammoude distance of {claimed}% on {group} cases"
        yield claim, f"{ours:.1f}% (tuned: {tuned:.1f}%)", ours <= claimed + LEEWAY
        yield "… if the result is ORed with the ground truth", f"{with_truth:.1f}%", with_truth <= claimed + LEEWAY
    ours, with_truth = (
        first_paper_figures(measured, name, "benign")[1] for name in ("threshold-paper", "threshold-paper" + WITH_TRUTH)
    )
    claimed = published.THRESHOLD["benign"][1]
    yield (
        f"Thresholding detects {claimed:.0f}% of a benign lesion",
        f"{ours:.1f}% (OR ground truth: {with_truth:.1f}%)",
        ours >= claimed - LEEWAY,
    )
    yield ahead("Thresholding beats k-means", measured.ph2["threshold-paper"], measured.ph2["kmeans-paper"])


def _second_paper(measured: Measurements) -> Iterator[Verdict]:
    test, column = measured.test, published.NCARG_METRICS.index
    for key, label in (("jaccard", "a Jaccard"), ("accuracy", "an accuracy")):
        claimed = published.NCARG[column(key)][0]
        ours, tuned = (100 * float(test[name][key].mean()) for name in ("ncarg-paper", "ncarg"))
        yield f"NCARG reaches {label} of {claimed}%", f"{ours:.1f}% (tuned: {tuned:.1f}%)", ours >= claimed - LEEWAY
    weakest = min(figures[column("jaccard")] for figures in published.RIVALS.values())
    ours = 100 * mean_jaccard(test["ncarg-paper"])
    yield "NCARG beats the networks that it quotes", f"Jaccard {ours:.1f}%; the weakest has {weakest}%", ours > weakest
    yield ahead("NCARG beats NSSLS, both without the shared steps", test["ncarg-paper"], test[BARE_NSSLS])
    yield ahead("NCARG beats NSSLS, both tuned", test["ncarg"], test["nssls"])
    for claim, ablation in (
        ("Shearlets help", "without shearlets"),
        ("The indeterminacy filter helps", "without the indeterminacy filter"),
        ("Region growing helps", "without growing"),
        ("Red is the channel to use, rather than blue", "blue channel"),
    ):
        yield ahead(claim, test["ncarg-paper"], test[f"ncarg-paper, {ablation}"])


def verdicts(measured: Measurements) -> str:
    rows = (
        [claim, ours, "Yes" if holds else "**No**"]
        for claim, ours, holds in (*_first_paper(measured), *_second_paper(measured))
    )
    return markdown(["Claim", "Measured", "Reproduces"], rows, text_columns=3)
