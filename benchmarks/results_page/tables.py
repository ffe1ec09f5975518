"""Each table of the page, as Markdown."""

from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks import published
from benchmarks.results_page.measurements import (
    ABLATIONS,
    BARE_NSSLS,
    LOCAL_THRESHOLD,
    METHODS,
    WITH_TRUTH,
    WITH_TUNED_STEPS,
    Columns,
    Measurements,
)
from segmentation.methods import get_method
from segmentation.metrics.table import METRICS
from segmentation.statistics.comparison import Pair, compare
from segmentation.statistics.summaries import Values, gross_error, summarise

SECOND_PAPER = {
    "ncarg-paper": "NCARG, as published",
    "ncarg": "NCARG, tuned",
    BARE_NSSLS: "NSSLS, without the shared steps",
    "nssls": "NSSLS, tuned",
}
FIRST_PAPER = {
    "threshold-paper": "Threshold, as published",
    LOCAL_THRESHOLD: "Threshold, as published, local",
    "threshold": "Threshold, tuned",
    "kmeans-paper": "K-means, as published",
    "kmeans": "K-means, tuned",
    "threshold-paper" + WITH_TRUTH: "*Audit: as published, OR ground truth*",
    "threshold" + WITH_TRUTH: "*Audit: tuned, OR ground truth*",
}
_FIVE_LABELS = [METRICS[key].label.removesuffix(" (TDR)") for key in published.NCARG_METRICS]


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def mean_jaccard(columns: Columns) -> float:
    return float(columns["jaccard"].mean())


def paired(a: Columns, b: Columns) -> tuple[float, Pair]:
    """Return a's mean Jaccard less b's, and the paired test of that."""
    (pair,) = compare(np.stack([a["jaccard"], b["jaccard"]]), higher_is_better=True).pairs
    return mean_jaccard(a) - mean_jaccard(b), pair


def p_text(pair: Pair) -> str:
    if pair.p_permutation is None:
        return "too few cases to test"
    return "p < 0.001" if pair.p_permutation < 0.001 else f"p = {pair.p_permutation:.3f}"


def overview(measured: Measurements) -> str:
    sets = {"ISIC 2017 validation": measured.validation, "ISIC 2017 test": measured.test, "PH2": measured.ph2}
    header = [f"{name} ({len(scores['otsu']['jaccard'])})" for name, scores in sets.items()]
    rows = (
        [get_method(key).label + steps, f"`{key}`" * (not steps)]
        + [f"{mean_jaccard(scores[key + steps]):.3f}" for scores in sets.values()]
        for key in METHODS
        for steps in ("", WITH_TUNED_STEPS)
        if key + steps in measured.test
    )
    return markdown(["Method", "Key", *header], rows, text_columns=2)


def full_size(measured: Measurements) -> str:
    if not measured.originals:
        return "Not measured: no `--originals` was given."
    means = {key: (mean_jaccard(measured.reduced[key]), mean_jaccard(measured.originals[key])) for key in METHODS}
    rows = ([f"`{key}`", f"{small:.3f}", f"{full:.3f}", f"{full - small:+.3f}"] for key, (small, full) in means.items())
    return markdown([f"{len(measured.originals['otsu']['jaccard'])} cases", "Reduced", "Full size", "Change"], rows)


def first_paper_figures(measured: Measurements, name: str, group: str) -> tuple[float, ...]:
    """Return Hammoude distance, TDR, FPR and gross error, in %."""
    chosen = measured.ph2_melanoma == (group == "melanoma")
    hammoude, tdr, fpr = (measured.ph2[name][key][chosen] for key in ("hammoude", "sensitivity", "fpr"))
    return tuple(100 * float(each or 0) for each in (hammoude.mean(), tdr.mean(), fpr.mean(), gross_error(hammoude)))


def first_paper(measured: Measurements, group: str) -> str:
    rows = {"**Threshold, claimed**": published.THRESHOLD[group]} | {
        label: first_paper_figures(measured, name, group) for name, label in FIRST_PAPER.items()
    }
    count = np.count_nonzero(measured.ph2_melanoma == (group == "melanoma"))
    return markdown(
        [f"{group.capitalize()} ({count}), %", "Hammoude distance", "TDR", "FPR", "Gross error"],
        ([label, *(f"{value:.1f}" for value in values)] for label, values in rows.items()),
    )


def what_the_or_adds(measured: Measurements) -> str:
    rows = []
    for key in ("threshold-paper", "threshold"):
        alone, with_truth = mean_jaccard(measured.ph2[key]), mean_jaccard(measured.ph2[key + WITH_TRUTH])
        rows.append([FIRST_PAPER[key], f"{alone:.3f}", f"{with_truth:.3f}", f"{with_truth - alone:+.3f}"])
    return markdown(["Mean Jaccard on PH2", "Alone", "OR ground truth", "Added"], rows)


def _mean_and_sd(values: Values) -> str:
    summary = summarise(100 * values)
    return f"{summary.mean or 0:.1f} ± {summary.sd or 0:.1f}"


def second_paper(measured: Measurements) -> str:
    claimed = [
        [f"**{name}, claimed**", *(f"{mean:.1f} ± {sd:.1f}" for mean, sd in figures)]
        for name, figures in (("NCARG", published.NCARG), ("NSSLS", published.NSSLS))
    ]
    ours = [
        [label, *(_mean_and_sd(measured.test[name][key]) for key in published.NCARG_METRICS)]
        for name, label in SECOND_PAPER.items()
    ]
    return markdown(["Mean ± SD, %", *_FIVE_LABELS], [claimed[0], *ours[:2], claimed[1], *ours[2:]])


def ten_images(measured: Measurements) -> str:
    if not measured.ten_splits:
        return "Not measured: the ISIC folder holds none of them."
    claimed = np.array([published.TEN_IMAGES[name] for name in measured.ten_splits])
    figures = np.column_stack([claimed, *(100 * measured.ten[key]["jaccard"] for key in ("ncarg-paper", "ncarg"))])
    names = [*measured.ten_splits.items(), ("Mean", "")]
    rows = (
        [*name, *(f"{value:.1f}" for value in values)]
        for name, values in zip(names, [*figures, figures.mean(axis=0)], strict=True)
    )
    return markdown(["Jaccard, %", "Split", "Claimed", "As published", "Tuned"], rows, text_columns=2)


def rivals(measured: Measurements) -> str:
    ours = {
        SECOND_PAPER[name]: [100 * np.nanmean(measured.test[name][key]) for key in published.NCARG_METRICS]
        for name in ("ncarg-paper", "ncarg")
    }
    rows = [*((f"**{name}, quoted**", figures) for name, figures in published.RIVALS.items()), *ours.items()]
    return markdown(["Mean, %", *_FIVE_LABELS], ([name, *(f"{each:.1f}" for each in row)] for name, row in rows))


def share_reaching(values: Values, percent: float) -> float:
    return 100 * float(np.mean(values >= percent / 100))


def curve_points(measured: Measurements) -> str:
    rows = (
        [
            f"{label} of {value}% or more",
            str(share),
            *(f"{share_reaching(measured.test[name][key], value):.0f}" for name in ("ncarg-paper", "ncarg")),
        ]
        for label, (key, (value, share)) in zip(_FIVE_LABELS, published.CURVE_POINTS.items(), strict=True)
    )
    return markdown(["% of images with", "Claimed", "As published", "Tuned"], rows)


def ablation(measured: Measurements) -> str:
    def cell(key: str, name: str) -> str:
        changed = measured.test[f"{key}, {name}"]
        difference, pair = paired(changed, measured.test[key])
        if pair.verdict == "identical":
            return "no change"
        return f"{mean_jaccard(changed):.3f} ({difference:+.3f}, {p_text(pair)})"

    keys = ("ncarg-paper", "ncarg")
    whole = ["Whole method", *(f"{mean_jaccard(measured.test[key]):.3f}" for key in keys)]
    rows = ([name.capitalize(), *(cell(key, name) for key in keys)] for name in ABLATIONS)
    return markdown(["Mean Jaccard", "As published (red)", "Tuned (blue)"], [whole, *rows])
