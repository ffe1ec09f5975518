"""Fill in the page's text."""

from pathlib import Path
from string import Template

from benchmarks.results_page import tables
from benchmarks.results_page.chart import draw_curves
from benchmarks.results_page.measurements import Measurements
from benchmarks.results_page.verdicts import LEEWAY, verdicts


def write_page(measured: Measurements, out: Path) -> None:
    """Write the page to `out`, and its chart beside it."""
    chart = out.with_name(f"{out.stem}-cumulative.svg")
    out.parent.mkdir(parents=True, exist_ok=True)
    draw_curves(measured.test, chart)
    text = Template(Path(__file__).with_name("template.txt").read_text(encoding="utf-8")).substitute(
        overview=tables.overview(measured),
        verdicts=verdicts(measured),
        leeway=LEEWAY,
        benign=tables.first_paper(measured, "benign"),
        melanoma=tables.first_paper(measured, "melanoma"),
        what_the_or_adds=tables.what_the_or_adds(measured),
        second_paper=tables.second_paper(measured),
        missed=f"{(measured.test['ncarg-paper']['jaccard'] == 0).mean():.0%}",
        ten_images=tables.ten_images(measured),
        rivals=tables.rivals(measured),
        chart=chart.name,
        curve_points=tables.curve_points(measured),
        ablation=tables.ablation(measured),
        full_size=tables.full_size(measured),
    )
    out.write_text(text, encoding="utf-8")
