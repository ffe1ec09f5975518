"""What a report holds, whatever its format."""

import json
import math

import numpy as np

from lesionweb.evaluation.models import Result
from lesionweb.reports.agreement import agreement_tables
from lesionweb.reports.study import Study
from lesionweb.version import __version__
from segmentation.metrics.table import METRICS, METRICS_VERSION
from segmentation.reports.sections import Section, comparison_section
from segmentation.reports.summaries import (
    metric_tables,
)
from segmentation.results.scores import Contender
from segmentation.statistics.summaries import FEWEST_UNITS
from segmentation.wording import counted

_APART = (
    "A case whose reference was corrected from a method's output is scored against its latest independent reference. "
    "Cases that have none, and cases that a method was fitted on, are shown apart and get no verdict. "
)
_MISSING = {
    False: "A method's failure counts as an empty mask. A missing prediction has no score: pairs are compared on the "
    "cases that both have, and a method that lacks a case is not ranked.",
    True: "A failed or missing prediction counts as an empty mask.",
}


def report_sections(study: Study) -> list[Section]:
    """For each cohort, the comparison and every metric."""
    sections = [comparison_section(study, cohort, agreement_tables(study, cohort)) for cohort in study.cohorts]
    for section in sections:
        section.metrics.extend(metric_tables(study, section.cohort))
        section.details.extend(metric_tables(study, section.cohort, study.breakdown))
    return sections


def scope(study: Study) -> list[str]:
    """Say which cases a report is of."""
    run, chosen = study.run, study.options.case_filter
    filters = [str(each) for each in (run.case_filter, chosen) if each]
    if any(map(study.privacy.hides, run.case_filter.by_attribute)):
        filters[0] = "a filter on a private attribute"
    lines = [
        f"Run {run.pk} of {run.created_at:%Y-%m-%d}: {counted(len(study.cases), 'case')}"
        + f" with {', '.join(dict.fromkeys(filters))}" * bool(filters)
        + f", against references by {run.rater}" * bool(run.rater)
        + "."
    ]
    if run.dataset.synthetic:
        lines.append("The pictures are synthetic.")
    if run.state != run.State.FINISHED:
        lines.append(f"The run is incomplete: {run.done_count:,} of {run.case_count:,} cases are done.")
    if run.deleted_count:
        lines.append(f"Cases deleted since the run: {run.deleted_count:,}.")
    if study.unscored_count:
        lines.append(f"Cases with no score, for want of a reference or a readable file: {study.unscored_count:,}.")
    return lines


def methods_paragraphs(study: Study, *, sizes: bool = True) -> list[tuple[str, str]]:
    """Return headed paragraphs that let someone else repeat the measurement."""
    import scipy

    from segmentation.statistics.resampling import BOOTSTRAP_RESAMPLES, SEED, permutation_count

    dataset, count = study.run.dataset, len(study.methods)
    scored = Result.objects.filter(run=study.run, score__isnull=False)
    version = scored.values_list("score__metrics_version", flat=True).first() or METRICS_VERSION
    credit = [f"Source: {dataset.source}."] * bool(dataset.source) + [f"Licence: {dataset.licence}."] * bool(
        dataset.licence
    )
    return [
        ("Data", " ".join([f"{dataset.name}.", *credit, *scope(study)])),
        *((method.label, _describe(study, method)) for method in study.methods),
        (
            "Scoring",
            f"Scored with lesionweb {__version__}, metrics version {version}. Each mask is "
            f"scored at its reference's own size{_sizes(study) if sizes else ''}, and scaled to that size where it "
            "differs. Summaries are means over cases, and splits are never mixed. "
            f"{_MISSING[study.options.missing_as_empty]} "
            "Against an empty mask, overlap is 0 and each distance is the image's diagonal; two empty masks "
            "score perfectly.",
        ),
        (
            "Metrics",
            "TP, FP, FN and TN are pixel counts. Boundaries are 4-neighbour inner boundaries, and distances are given "
            "as a percentage of the image's diagonal. "
            + " ".join(f"{metric.label}: {metric.definition}." for metric in METRICS.values())
            + f" Gross errors: the share of cases whose Hammoude distance exceeds {study.options.gross_error:g}.",
        ),
        (
            "Statistics",
            f"Intervals are 95% expanded percentile bootstrap intervals from {BOOTSTRAP_RESAMPLES:,} resamples. Pairs "
            f"are compared on the same cases by a two-sided paired permutation test of the mean {study.metric.label} "
            f"(up to {permutation_count(count * (count - 1) // 2):,} sign flips), with Holm's correction over all "
            "pairs, at the 5% level. Where the ranking names a grouping, whole groups are resampled and flipped. "
            f"Replicates are averaged case by case first. With fewer than {FEWEST_UNITS} independent cases no verdict "
            "is given. A subgroup is set against the other cases by Mann–Whitney's statistic, with the larger of its "
            "usual and a cluster-robust p-value, and Holm's correction. "
            + (
                "Train overlap, and references that began as a method's output, count like any other case. "
                if study.options.include_train_overlap
                else _APART
            )
            + f"Seed {SEED}; SciPy {scipy.__version__}, NumPy {np.__version__}.",
        ),
    ]


def _sizes(study: Study) -> str:
    cases = study.options.case_filter.apply(study.run.cases.exclude(reference=None))
    sizes = sorted(cases.values_list("reference__width", "reference__height").distinct(), key=math.prod)
    ends = dict.fromkeys(f"{width}×{height}" for width, height in sizes[:1] + sizes[-1:])
    return f" ({' to '.join(ends)} pixels)" if ends else ""


def _describe(study: Study, method: Contender) -> str:
    first = method.configurations[0]
    parts = [
        f"Uploaded predictions, version {first.version}"
        if first.uploaded
        else f"{'An ONNX model' if first.of_model else f'Method {first.method}'}, version {first.version}"
    ]
    if len(method.rows) > 1:
        parts.append(f"Replicates: {', '.join(each.replicate for each in method.configurations)}")
    if first.params:
        settings = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in sorted(first.params.items()))
        parts.append(f"Parameters: {', '.join(settings)}")
    failed, empty = (method.pick(flags, study.cases) for flags in (study.scores.failed, study.scores.empty))
    parts.append(f"Failures: {failed.sum():,} of {failed.size:,}. Empty masks: {empty.sum():,}")
    if missing := study.scores.missing_count(method, study.cases):
        parts.append(f"Missing: {missing:,}")
    return ". ".join(parts) + "."
