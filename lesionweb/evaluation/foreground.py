"""See a run through without a server, with the workers' own job in a pool of processes."""

import time

from tqdm import tqdm

from lesionweb.evaluation.job import work
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.runs import cancel_run
from lesionweb.jobs.claims import heartbeat, release_dead_workers
from lesionweb.jobs.pool import running
from segmentation.errors import InputError


def run_to_end(run: Run, *, workers: int) -> None:
    """Return when the run has finished, showing progress on a terminal. A process that dies is replaced."""
    duties = [(f"{__name__}.work_on", (run.pk,))] * min(workers, run.case_count)
    try:
        with running(duties) as pool, tqdm(total=run.case_count, unit="case", disable=None, leave=False) as bar:
            while run.running and not run.problem:
                pool.tend(0.3)
                run.refresh_from_db()
                bar.update(run.done_count - bar.n)
    except KeyboardInterrupt:
        cancel_run(run)
        raise
    finally:
        release_dead_workers()
    if run.state != Run.State.FINISHED:
        raise InputError(f"The run stopped: {run.problem or 'someone cancelled it'}. What it had stored is kept.")


def work_on(run_id: int) -> None:
    with heartbeat():
        while Run.objects.filter(pk=run_id, state=Run.State.RUNNING).exists():
            if not work(run_id):
                time.sleep(0.05)
