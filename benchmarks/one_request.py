"""Make one request, and do the jobs that it starts: `get`, `post` or `json`, a path, and NAME=VALUE or NAME=@FILE."""

import sys
from pathlib import Path

from benchmarks.visitor import Visitor

# isort: split
from lesionweb.jobs.foreground import see_through
from lesionweb.jobs.models import Job


def main() -> None:
    method, path, *fields = sys.argv[1:]
    form = {
        name: [Path(value[1:]).open("rb") if value.startswith("@") else value]  # noqa: SIM115
        for name, _, value in (field.partition("=") for field in fields)
    }
    visitor = Visitor()
    if method != "json":
        visitor.visit(path, form if method == "post" else None)
    elif (status := visitor.client.post(path, form, "application/json").status_code) >= 400:
        raise SystemExit(f"{path} answered {status}.")
    while job := Job.objects.filter(state=Job.State.RUNNING).first():
        see_through(job)


if __name__ == "__main__":
    main()
