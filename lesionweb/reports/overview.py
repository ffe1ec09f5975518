"""Several runs in one table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lesionweb.evaluation.configurations.ablations import named
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.scores.tabulating import contenders_of
from lesionweb.reports.contents import methods_paragraphs, scope
from lesionweb.reports.options import Options
from lesionweb.reports.study import Study
from segmentation.errors import InputError
from segmentation.results.overview import Overview, Source

MOST_RUNS = 12


class RunsOverview(Overview):
    """Each run gives its fairest cohort. `methods` are names, and none means all."""

    def __init__(
        self,
        runs: Sequence[Run],
        options: Options,
        *,
        metrics: Sequence[str] = (),
        methods: Sequence[str] = (),
        ours: str = "",
        spread: str = "sd",
    ) -> None:
        if not 0 < len(runs := list(dict.fromkeys(runs))) <= MOST_RUNS:
            raise InputError(f"Choose 1 to {MOST_RUNS} runs.")
        contenders = [each for run in runs for each in contenders_of(run.configurations)]
        ours = ours and named(ours, contenders)[-1].name
        names = [each.name for text in methods for each in named(text, contenders)]
        self.studies = [_study(run, options, [*names, ours] if names else []) for run in runs]
        titles = [each.titled(each.run.dataset.name) for each in self.studies]
        uses = Counter(titles)
        sources = [
            Source(title if uses[title] == 1 else f"{title}, run {study.run.pk}", study, study.cohort)
            for title, study in zip(titles, self.studies, strict=True)
        ]
        super().__init__(sources, metrics, ours=ours, spread=spread)

    @property
    def mismatches(self) -> list[str]:
        """Say where one name stands for different code or settings in different runs."""
        found = defaultdict(set)
        for study in self.studies:
            for method in study.methods:
                if not (first := method.configurations[0]).uploaded:
                    found[method.label].add((first.method, first.version, repr(sorted(first.params.items()))))
        return [
            f"{label} has another version or other settings in some runs." for label in found if len(found[label]) > 1
        ]

    @property
    def paragraphs(self) -> list[tuple[str, str]]:
        """Headed paragraphs that say what each column is of, and how it was scored."""
        described = [
            (source.title, " ".join(scope(study))) for source, study in zip(self.sources, self.studies, strict=True)
        ]
        return described + [each for each in methods_paragraphs(self.studies[0], sizes=False) if each[0] == "Scoring"]


def _study(run: Run, options: Options, names: Sequence[str]) -> Study:
    if run.running:
        raise InputError(f"Run {run.pk} of {run.dataset} has not ended yet.")
    methods = tuple(str(each.pk) for each in contenders_of(run.configurations) if each.name in names)
    if names and not methods:
        raise InputError(f"Run {run.pk} of {run.dataset} has none of those methods.")
    chosen = options.case_filter.for_dataset(dict(run.facets))
    study = Study(run, replace(options, case_filter=chosen, methods=methods, cohort=""))
    if not study.cohorts:
        raise InputError(f"Run {run.pk} of {run.dataset} has no scored case{f' with {chosen}' * bool(chosen)}.")
    return study
