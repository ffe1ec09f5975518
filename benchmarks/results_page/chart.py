"""The second paper's cumulative-percentage charts, redrawn from our scores."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks import published
from benchmarks.results_page.measurements import Scores
from benchmarks.results_page.tables import SECOND_PAPER, share_reaching
from segmentation.metrics.table import METRICS

_PENS = (("#2a78d6", "--"), ("#2a78d6", "-"), ("#e8710a", ":"), ("#e8710a", "-."))


def draw_curves(test: Scores, out: Path) -> None:
    """Write an SVG with a panel for each of the paper's five metrics."""
    percents = range(101)
    # Text stays text, and ids are fixed, so the file is small and changes only when a score does.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "results", "font.size": 9}):
        figure = Figure((9, 5.6), layout="constrained")
        *panels, spare = figure.subplots(2, 3).flat
        for axes, (key, claimed) in zip(panels, published.CURVE_POINTS.items(), strict=True):
            for (name, label), (colour, dashes) in zip(SECOND_PAPER.items(), _PENS, strict=True):
                shares = [share_reaching(test[name][key], percent) for percent in percents]
                axes.plot(percents, shares, color=colour, linestyle=dashes, label=label)
            axes.plot(*claimed, "k*", markersize=10, clip_on=False, label="NCARG, claimed")
            axes.set(xlim=(0, 100), ylim=(0, 102), xlabel=f"{METRICS[key].label}, %")
            axes.grid(color="#e4e4e4")
            axes.spines[["top", "right"]].set_visible(False)
        figure.supylabel("% of images that reach the value", fontsize=9)
        spare.axis("off")
        spare.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
        figure.savefig(out, metadata={"Date": None})
