"""A run as the reader has chosen to see it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lesionweb.audit.findings import leaking_cases
from lesionweb.datasets.cases.privacy import Privacy
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores.stored import RunScores, scores_of
from lesionweb.reports.options import Options
from segmentation.results import study
from segmentation.results.attributes import attribute_key
from segmentation.results.cohorts import Cohort


class Study(study.Study):
    """Without another `privacy`, it knows nothing of private attributes, as a file that leaves the site must not."""

    scores: RunScores
    options: Options

    def __init__(self, run: Run, options: Options, privacy: Privacy | None = None) -> None:
        self.run, self.privacy = run, privacy or Privacy.of(run.dataset)
        self.privacy.check([*options.case_filter.by_attribute, attribute_key(options.by)])
        super().__init__(replace(scores_of(run), hides=self.privacy.hides), options)

    def caveats(self, cohort: Cohort) -> list[str]:
        if not (count := np.isin(self.scores.case_ids[cohort.cases], self._leaking).sum()):
            return []
        return [
            f"For {count:,} of these cases the photo, patient or lesion is in another split too, which favours a "
            "method that was fitted there. The dataset's audit lists them."
        ]

    @cached_property
    def _leaking(self) -> list[int]:
        return list(leaking_cases(self.run.dataset))
