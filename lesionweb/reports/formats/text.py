"""The summary that commands print."""

from lesionweb.reports.agreement import agreement_tables
from lesionweb.reports.contents import scope
from lesionweb.reports.study import Study
from segmentation.reports.sections import comparison_section
from segmentation.reports.summaries import metric_tables
from segmentation.reports.text import section_text


def summary_text(study: Study) -> str:
    paragraphs = [" ".join([f"{study.run.dataset.name}.", *scope(study)])]
    for cohort in study.cohorts:
        section = comparison_section(study, cohort, agreement_tables(study, cohort))
        section.metrics.extend(metric_tables(study, cohort))
        paragraphs.append(section_text(section))
    return "\n\n".join(paragraphs)
