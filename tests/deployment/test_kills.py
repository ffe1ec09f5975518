"""`kill -9`: once for each kind of victim, and at random moments, which scripts/kill-at-random does with any seed."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack
from itertools import count

import pytest

from tests.deployment.remote import Remote, drawn, started
from tests.deployment.traps import Traps
from tests.lab import children, query, until

KILLS, MOST_PER_JOB, CASES = 20, 3, 60
METHODS = ["mine", "otsu", "threshold"]
UNFINISHED = "SELECT 1 FROM jobs_job WHERE state = 'running' AND dataset_id IS NOT NULL"
COUNTS = [
    "SELECT COUNT(*) FROM datasets_case c WHERE c.dataset_id = {}",
    "SELECT COUNT(*) FROM datasets_reference r JOIN datasets_case c ON c.id = r.case_id WHERE c.dataset_id = {}",
    "SELECT COUNT(*) FROM evaluation_prediction p JOIN datasets_case c ON c.id = p.case_id WHERE c.dataset_id = {}",
    "SELECT COUNT(*) FROM evaluation_result s JOIN evaluation_run r ON r.id = s.run_id WHERE r.dataset_id = {}",
    "SELECT COUNT(*) FROM datasets_importitem f JOIN datasets_import i ON i.id = f.intake_id WHERE i.dataset_id = {}",
    "SELECT COUNT(*) FROM evaluation_configuration WHERE dataset_id = {}",
]
FILES = """
SELECT photo FROM datasets_case UNION SELECT thumbnail FROM datasets_case
UNION SELECT mask FROM datasets_reference UNION SELECT mask FROM evaluation_prediction
"""


def test_a_run_outlives_its_command_a_worker_the_server_and_all_at_once(either, tmp_path):
    site, traps = either, Traps(either, tmp_path / "plug-in", at=[1, 4, 7, 10])

    def kill(process, how):
        how(process.pid, signal.SIGKILL)
        process.wait(), process.stdout.read()  # Its output ends only once every process that shares it has.
        traps.release()

    with started(site, "evaluate", "Disturbed", "--method=trapped", "--method=otsu", "--workers=1") as command:
        traps.caught()
        kill(command, os.kill)
    with site.serving():
        os.kill(traps.caught(), signal.SIGKILL)
        traps.release()
        traps.caught()
        kill(site.process, os.kill)
    with site.serving():
        traps.caught()
        kill(site.process, os.killpg)
    with started(site, "worker", "--workers=1"):
        traps.assert_nothing_is_lost_or_doubled()


class Killer:
    def __init__(self, site, seed):
        self.site, self.rng, self.kills, self.longest_delay = site, random.Random(seed), Counter(), 0

    def unfinished(self):
        return bool(query(self.site, UNFINISHED))

    def file_count(self):
        return sum(1 for _ in (self.site.folder / "files").glob("*/*/*"))

    def disturb(self, job, victims):
        """Kill a few times while the job goes on. A kill counts only if it left the job unfinished."""
        until(self.unfinished)
        for _ in range(MOST_PER_JOB):
            before = self.file_count()  # Time the kill from when work resumes, or most would hit a start-up.
            until(lambda: self.file_count() != before or not self.unfinished())  # noqa: B023
            time.sleep(self.rng.uniform(0, self.longest_delay))
            if not self.unfinished():
                break
            name, kill, restart = self.rng.choice(victims)
            kill()
            if not self.unfinished():
                break
            self.kills[f"{name} during {job}"] += 1
            restart()
        until(lambda: not self.unfinished(), pause=0.3)


class Process:
    """A command that can be killed and started again."""

    def __init__(self, site, stack, *args):
        self.site, self.stack, self.args = site, stack, args
        self.start()

    def start(self, *args):
        self.process = self.stack.enter_context(started(self.site, *args or self.args))

    def kill(self):
        self.process.kill()


def through_the_site(killer, remote, name):
    site, (cases, predictions) = killer.site, drawn(CASES)
    with ExitStack() as stack:

        def start():
            stack.close()
            stack.enter_context(site.serving(workers=2))

        def kill_server(kill):
            kill(site.process.pid, signal.SIGKILL)
            site.process.wait()

        def kill_worker():
            busy = "SELECT worker_id FROM jobs_lane"
            workers = until(lambda: query(site, f"SELECT pid FROM jobs_worker ORDER BY id IN ({busy}) IS TRUE DESC"))
            for pid in [pid for (pid,) in workers if pid in children(site.process.pid)][:1]:
                os.kill(pid, signal.SIGKILL)

        victims = [
            ("a worker", kill_worker, lambda: None),
            ("the server", lambda: kill_server(os.kill), start),
            ("the server and its workers", lambda: kill_server(os.killpg), start),
        ]
        start()
        dataset = remote.create(name)
        for job, begin in {
            "an import": lambda: remote.upload(dataset, cases),
            "an import of predictions": lambda: remote.upload(dataset, predictions, "predictions", name="mine"),
            "a run": lambda: remote.start_run(dataset, *METHODS),
        }.items():
            if site.process.poll() is not None:
                start()
            begin()
            killer.disturb(job, victims)


def through_commands(killer, folder, name):
    methods = [f"--method={method}" for method in METHODS]
    for job, *args in [
        ("an import", "import_dataset", folder / "cases.zip", "--dataset", name),
        ("an import of predictions", "import_predictions", folder / "mine.zip", "--dataset", name, "--name=mine"),
        ("a run", "evaluate", name, *methods, "--workers=2"),
    ]:
        with ExitStack() as stack:
            command = Process(killer.site, stack, *args)
            victims = [("a command, for a worker to finish,", command.kill, lambda c=command: c.start("worker"))]
            if job != "a run":  # Running `evaluate` again would start another run.
                victims.append(("a command, to be run again,", command.kill, command.start))
            killer.disturb(job, victims)


@pytest.mark.soak
def test_twenty_kills_lose_nothing_and_double_nothing(either, tmp_path):
    site, remote, seed = either, Remote(either), os.environ.get("LESIONWEB_KILL_SEED", "0")
    killer, (cases, predictions) = Killer(site, seed), drawn(CASES)
    (tmp_path / "cases.zip").write_bytes(cases)
    (tmp_path / "mine.zip").write_bytes(predictions)
    with site.serving():
        remote.wait(remote.upload(calm := remote.create("Undisturbed"), cases))
        began = time.monotonic()
        remote.wait(remote.upload(calm, predictions, "predictions", name="mine"))
        killer.longest_delay = time.monotonic() - began
        expected = remote.scores(remote.wait(remote.start_run(calm, *METHODS)))
    assert len(expected) == CASES * len(METHODS)

    for number in count():
        if killer.kills.total() >= KILLS:
            break
        assert number < 20, "The work ends too quickly to be disturbed."
        if number % 2:
            through_commands(killer, tmp_path, f"Round {number}")
        else:
            through_the_site(killer, remote, f"Round {number}")
    print(f"\nSeed {seed}:", *(f"{times} × killed {what}" for what, times in sorted(killer.kills.items())), sep="\n")

    runs = query(site, "SELECT id, dataset_id FROM evaluation_run")
    assert len(runs) == number + 1
    with site.serving(workers=0):
        for run, dataset in runs:
            assert remote.scores(f"runs/{run}") == expected
            for counting in COUNTS:
                assert query(site, counting.format(dataset)) == query(site, counting.format(calm)), counting
    assert all((site.folder / "files" / name).stat().st_size for (name,) in query(site, FILES))
