"""What `scale` asks of the site, in a process of its own: every page, or the one long request that is named."""

import json
import sys
import time
from io import BytesIO
from statistics import median

from benchmarks.routes import DOWNLOADS, PAGES
from benchmarks.visitor import Visitor

# isort: split
from django.core.cache import cache

from lesionweb.datasets.cases.facets import recount_facets
from lesionweb.datasets.models import Case, Dataset
from lesionweb.evaluation.scores.stored import store_results
from lesionweb.jobs.claims import heartbeat
from lesionweb.jobs.foreground import work_once
from lesionweb.review.run_length_encoding import encode_rle


def ids_in(dataset: Dataset) -> dict[str, int]:
    run = dataset.runs.latest("pk")
    return {
        "dataset": dataset.pk,
        "run": run.pk,
        "job": run.job_id or 0,
        "case": dataset.cases.latest("pk").pk,
        "intake": dataset.imports.earliest("pk").pk,
        "configuration": run.configurations[0].pk,
    }


def time_pages(visitor: Visitor, warm_up: Dataset, dataset: Dataset) -> dict[str, tuple[float, float, int]]:
    """Return the first visit's seconds, the median of three more, and the queries of a repeated visit."""
    for path in PAGES.values():  # Imports and templates are paid for once by a server, not by each dataset.
        visitor.visit(path.format(**ids_in(warm_up)))
    found, ids = {}, ids_in(dataset)
    for name, path in PAGES.items():
        first, *again = (visitor.visit(path.format(**ids)) for _ in range(4))
        found[name] = first.seconds, median(each.seconds for each in again), again[-1].queries
    first, *again = (visitor.visit(f"/cases/{ids['case']}/edit/save/", edit_of(ids["case"])) for _ in range(4))
    return found | {"editor: save": (first.seconds, median(each.seconds for each in again), again[-1].queries)}


def time_first_visits(visitor: Visitor, warm_up: Dataset, dataset: Dataset) -> dict[str, float]:
    """Return each page's seconds where no other page has left anything in this process's cache."""
    found = {}
    for ids in (ids_in(warm_up), ids_in(dataset)):
        for name, path in PAGES.items():
            if ids["job"] or "{job}" not in path:  # An upgraded run had none.
                cache.clear()
                found[name] = visitor.visit(path.format(**ids)).seconds
    return found


def catch_up() -> None:
    """Do what a worker and an import would have: store each run's results and count each dataset's attributes."""
    for dataset in Dataset.objects.all():
        recount_facets(dataset)
        for run in dataset.runs.all():
            store_results(run.pk)


def edit_of(case: int) -> dict[str, object]:
    """Return the editor's form for a change to one corner of a case's reference."""
    reference = Case.objects.get(pk=case).reference
    assert reference
    mask = reference.read().copy()
    mask[:9, :9] ^= True
    rows = BytesIO(json.dumps(encode_rle(mask)).encode())
    size = f"{reference.width}x{reference.height}"
    return {"mask": rows, "based_on": reference.pk, "reference": reference.pk, "size": size}


def time_deletion(visitor: Visitor, dataset: Dataset) -> float:
    began = time.process_time()
    visitor.visit(f"/datasets/{dataset.pk}/delete/", {"name": dataset.name})
    with heartbeat():
        while Dataset.objects.filter(pk=dataset.pk).exists():
            work_once()
    return time.process_time() - began


def main() -> None:
    visitor, (warm_up, dataset), wanted = Visitor(), Dataset.objects.order_by("pk"), sys.argv[1]
    if wanted == "pages":
        print(json.dumps(time_pages(visitor, warm_up, dataset)))
    elif wanted == "first visits":
        print(json.dumps(time_first_visits(visitor, warm_up, dataset)))
    elif wanted == "upkeep":
        catch_up()
    elif wanted == "deletion":
        print(time_deletion(visitor, dataset))
    else:
        visitor.visit(DOWNLOADS[wanted].format(**ids_in(warm_up)))
        print(visitor.visit(DOWNLOADS[wanted].format(**ids_in(dataset))).seconds)


if __name__ == "__main__":
    main()
