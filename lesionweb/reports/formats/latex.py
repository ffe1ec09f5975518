"""The report as a LaTeX document."""

from lesionweb.reports.contents import methods_paragraphs, report_sections, scope
from lesionweb.reports.study import Study
from segmentation.reports.latex import document, escaped, floats


def latex(study: Study) -> bytes:
    parts = [rf"\section*{{{escaped(study.run.dataset.name)}}}", escaped(" ".join(scope(study)))]
    parts += [rf"\paragraph{{{escaped(head)}}} {escaped(text)}" for head, text in methods_paragraphs(study)[1:]]
    for section in report_sections(study):
        parts += [rf"\clearpage\section*{{{escaped(section.cohort.label)}}}"]
        parts += [escaped(" ".join([section.headline, *section.notes])), escaped(section.weak_spots)]
        tables = [each for table in section.tables for each in floats(table, section.cohort.label)]
        # LaTeX holds only so many floats at a time.
        parts += [each + r"\clearpage" * (place % 12 == 0) for place, each in enumerate(tables, 1)]
    return document(parts).encode()
