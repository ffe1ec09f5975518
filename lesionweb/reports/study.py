"""A run as the reader has chosen to see it."""

from dataclasses import replace

from lesionweb.datasets.privacy import Privacy
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores import RunScores, scores_of
from lesionweb.reports.options import Options
from segmentation.results import study
from segmentation.results.attributes import attribute_key


class Study(study.Study):
    """Without another `privacy`, it knows nothing of private attributes, as a file that leaves the site must not."""

    scores: RunScores
    options: Options

    def __init__(self, run: Run, options: Options, privacy: Privacy | None = None) -> None:
        self.run, self.privacy = run, privacy or Privacy.of(run.dataset)
        self.privacy.check([*options.case_filter.by_attribute, attribute_key(options.by)])
        super().__init__(replace(scores_of(run), hides=self.privacy.hides), options)
