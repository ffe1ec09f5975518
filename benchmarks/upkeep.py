"""Backup, restore and deletion at 1,000 and at 10,000 cases: linear in time, and flat in memory."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.costs import Cost, command, python, verdict

SIZES = (1_000, 10_000)
DELETE = """
from lesionweb.datasets.models import Dataset
from lesionweb.operations import deleting
deleting.delete_dataset(dataset=Dataset.objects.get(), typed_name="Copies", by=None)
while deleting.work():
    pass
"""


def fill(count: int) -> None:
    """Make a dataset and a finished run. One drawn case is copied, each time with files of its own."""
    import django

    django.setup()
    from django.db import transaction

    from lesionweb.datasets.files import store
    from lesionweb.datasets.models import Case, Reference
    from lesionweb.datasets.services import create_dataset
    from lesionweb.evaluation.configurations import configure
    from lesionweb.evaluation.models import Prediction, Result, Score
    from lesionweb.evaluation.runs import start_run
    from segmentation.io.masks import encode_mask
    from segmentation.io.pictures import encode_jpeg
    from segmentation.outlines import trace
    from segmentation.scoring import measure
    from segmentation.synthetic import draw_lesion

    pixels, mask = draw_lesion(0, (192, 256))
    jpeg, png, values = encode_jpeg(pixels, 85), encode_mask(mask), measure(mask, mask)
    size, drawn = {"width": 256, "height": 192}, {"area": int(mask.sum()), "outline": trace(mask)}
    dataset, method = create_dataset(name="Copies", owner=None, synthetic=True), configure("otsu")
    with transaction.atomic():
        for number in range(count):
            files = {kind: store(jpeg, f"{kind}s", ".jpg") for kind in ("photo", "thumbnail")}
            case = Case.objects.create(dataset=dataset, name=f"case{number}", **files, **size)
            case.reference = Reference.objects.create(case=case, mask=store(png, "masks", ".png"), **size, **drawn)
            case.save(update_fields=["reference"])
        run = start_run(dataset=dataset, configurations=[method])
        for pk, case_id, reference in list(run.cases.values_list("pk", "case", "reference")):
            stored = {"mask": store(png, "masks", ".png")} | size | drawn
            prediction = Prediction.objects.create(case_id=case_id, configuration=method, **stored)
            score = Score.objects.create(prediction=prediction, reference_id=reference, values=values)
            Result.objects.create(run=run, run_case_id=pk, configuration=method, prediction=prediction, score=score)
        run.cases.update(done=True)
        dataset.runs.update(state="finished", done_count=count)


def costs(count: int) -> dict[str, Cost]:
    with TemporaryDirectory() as folder:
        first, second, archive = (Path(folder, name) for name in ("first", "second", "backup.tar.gz"))
        command(first, "migrate")
        python(first, "-c", f"from benchmarks.upkeep import fill; fill({count})")
        found = {"backup": command(first, "backup", archive), "restore": command(second, "restore", archive)}
        found["deletion"] = command(second, "shell", "--no-imports", "--command", DELETE)
        if any(second.glob("files/*/*/*")):
            sys.exit("The deletion left files behind.")
        return found


def main() -> None:
    small, large = map(costs, SIZES)
    print(f"| | CPU s at {SIZES[0]:,} | at {SIZES[1]:,} | Time | MB at {SIZES[0]:,} | at {SIZES[1]:,} | Memory |")
    print("|---|---|---|---|---|---|---|")
    for job, few in small.items():
        many = large[job]
        time, memory = verdict(many.cpu / few.cpu, most=12), verdict(many.megabytes / few.megabytes, most=1.5)
        print(f"| {job} | {few.cpu:.1f} | {many.cpu:.1f} | {time} |", end=" ")
        print(f"{few.megabytes:.0f} | {many.megabytes:.0f} | {memory} |")


if __name__ == "__main__":
    main()
