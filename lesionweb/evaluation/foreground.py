"""See a run through without a server, with the workers' own job in a pool of processes."""

import multiprocessing
import signal
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.db import connections
from tqdm import tqdm

from lesionweb.evaluation.job import work
from lesionweb.evaluation.models import Run
from lesionweb.evaluation.runs import cancel_run
from lesionweb.jobs.claims import heartbeat, release_dead_workers
from lesionweb.jobs.workers import end_with_parent
from segmentation.errors import InputError


def run_to_end(run: Run, *, workers: int) -> None:
    """Return when the run has finished, showing progress on a terminal. A process that dies is replaced."""
    pool: list[BaseProcess] = []
    try:
        with tqdm(total=run.case_count, unit="case", disable=None, leave=False) as bar:
            while run.running and not run.problem:
                pool = [process for process in pool if process.is_alive()]
                release_dead_workers()
                while len(pool) < min(workers, run.case_count):
                    connections.close_all()  # A connection must not cross a fork.
                    pool.append(multiprocessing.get_context("fork").Process(target=_work_on, args=[run.pk]))
                    pool[-1].start()
                wait([process.sentinel for process in pool], timeout=0.3)
                run.refresh_from_db()
                bar.update(run.done_count - bar.n)
    except KeyboardInterrupt:
        cancel_run(run)
        raise
    finally:
        for process in pool:
            process.terminate()
            process.join()
        release_dead_workers()
    if run.state != Run.State.FINISHED:
        raise InputError(f"The run stopped: {run.problem or 'someone cancelled it'}. What it had stored is kept.")


def _work_on(run_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    end_with_parent()
    with heartbeat():
        while Run.objects.filter(pk=run_id, state=Run.State.RUNNING).exists():
            if not work(run_id):
                time.sleep(0.05)
