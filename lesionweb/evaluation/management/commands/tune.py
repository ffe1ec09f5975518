import shlex
from argparse import ArgumentParser
from typing import Any

from tqdm import tqdm

from lesionweb import commands
from lesionweb.datasets.filters import CaseFilter
from lesionweb.datasets.services import find_dataset
from lesionweb.evaluation.tuning import tune_on
from segmentation.methods import get_method


class Command(commands.Command):
    help = "Search a method's parameters for the best mean Jaccard, and save the winner under a name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("--method", required=True, metavar="KEY")
        parser.add_argument("--where", action="append", default=[], type=commands.condition, metavar="ATTR=VALUE")
        parser.add_argument("--name", help="default: KEY-tuned")
        parser.add_argument("--trials", type=commands.positive, default=80, metavar="N", help="default: %(default)s")
        parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
        parser.add_argument("--fresh", action="store_true", help="start from the untuned values, not from the defaults")
        parser.add_argument(
            "--param", action="append", default=[], type=commands.assignment, metavar="NAME=VALUE", help="start here"
        )

    def handle(self, **options: Any) -> None:
        dataset, method = find_dataset(options["dataset"]), get_method(options["method"])
        untuned = type(method.defaults)().model_dump() if options["fresh"] else {}
        with tqdm(total=options["trials"], unit="trial", disable=None, leave=False) as bar:

            def show(done: int, best: float) -> None:
                bar.set_postfix_str(f"best Jaccard {best:.3f}", refresh=False)
                bar.update(done - bar.n)

            winner, jaccard = tune_on(
                dataset=dataset,
                case_filter=CaseFilter(tuple(options["where"])),
                key=options["method"],
                name=options["name"] or f"{options['method']}-tuned",
                start=method.params(untuned | dict(options["param"])),
                trials=options["trials"],
                seed=options["seed"],
                on_trial=show,
            )
        for name, value in winner.params.items():
            self.stdout.write(f"{name}={value}")
        self.stdout.write(
            f"\nMean Jaccard {jaccard:.3f} on the cases that it was tuned on, which flatters it. Try it on others:\n"
            f"  {shlex.join(['lesionweb', 'evaluate', dataset.name, '--method', winner.name])}"
        )
