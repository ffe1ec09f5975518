"""The job shape, with made-up steps that leave their trace in `DONE`."""

import errno
import uuid
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from lesionweb.jobs import foreground
from lesionweb.jobs.claims import release_dead_workers
from lesionweb.jobs.control import cancel_job, resume_job, start_job
from lesionweb.jobs.foreground import see_through, work_once
from lesionweb.jobs.models import Job, Lane, Worker
from lesionweb.jobs.turns import NotYet, Turn, step
from lesionweb.jobs.workers import upkeep
from lesionweb.storage.files import store
from segmentation.errors import InputError
from tests.factories import do_all_work

pytestmark = pytest.mark.django_db

DONE, TROUBLE = [], []


@pytest.fixture(autouse=True)
def one_item_a_turn(monkeypatch, settings):
    DONE.clear(), TROUBLE.clear()
    settings.CHORES = {}
    monkeypatch.setattr(Turn, "over", True)
    monkeypatch.setattr(foreground, "PATIENCE_SECONDS", 0)


@step("Counting", unit="bean")
def count(turn, *, name, to=2):
    turn.report(total=to)
    yield
    while turn.job.done < to:
        if TROUBLE:
            raise TROUBLE[0]
        with turn.saving(advance=1):
            DONE.append(f"{name}{turn.job.done}")
        yield


@step("Closing")
def close(turn, *, name, **rest):
    DONE.append(f"{name}.")


@step("Storing")
def store_and_be_cancelled(turn):
    DONE.append(store(b"photo", "photos", ".jpg"))
    cancel_job(turn.job)
    with turn.saving():
        DONE.append("saved")


def counting(name="a", **options):
    return start_job(count, close, dataset=options.pop("dataset", None), args={"name": name}, **options)


def fresh(job):
    return Job.objects.get(pk=job.pk)


def run_engine(monkeypatch):
    """The backend's own worker, until its queue is empty."""
    monkeypatch.setattr("signal.signal", lambda *args: None)
    monkeypatch.setattr("django_tasks_db.management.commands.db_worker.close_old_connections", lambda: None)
    call_command("db_worker", batch=True, startup_delay=False, verbosity=0)


def test_the_engine_gives_jobs_turn_about_and_runs_their_steps_in_order(monkeypatch):
    jobs = counting("a"), counting("b")
    run_engine(monkeypatch)
    assert [each for each in DONE if each[0] == "a"] == ["a0", "a1", "a."]
    assert DONE.index("b0") < DONE.index("a.") and len(DONE) == 6
    assert [fresh(job).state for job in jobs] == ["finished", "finished"]
    upkeep()
    assert not (Lane.objects.exists() or DBTaskResult.objects.exists())


def test_work_of_a_silent_worker_and_a_lost_task_are_enqueued_again_once(monkeypatch):
    silent = Worker.objects.create(id=uuid.uuid4(), host="gone", pid=1, seen_at=timezone.now() - timedelta(minutes=1))
    counting("a").lanes.update(worker=silent)
    counting("b")
    DBTaskResult.objects.all().delete()
    release_dead_workers()
    upkeep(), upkeep()
    assert DBTaskResult.objects.count() == 2
    run_engine(monkeypatch)
    assert sorted(DONE) == ["a.", "a0", "a1", "b.", "b0", "b1"]


def test_the_bar_shows_progress_and_time_left(owner_client, dataset):
    job = counting(dataset=dataset)
    url = f"/jobs/{job.pk}/progress/"
    assert "No worker is running" in owner_client.get(url).text
    work_once()
    Job.objects.update(step_began_at=timezone.now() - timedelta(minutes=10))
    assert all(words in owner_client.get(url).text for words in ("Counting: 1 of 2 beans", "about 10 min left"))


def test_a_hold_up_is_shown_until_it_passes_and_the_page_reloads(owner_client, dataset):
    job = counting(dataset=dataset)
    url = f"/jobs/{job.pk}/progress/"
    work_once()
    TROUBLE.append(OSError(errno.ENOSPC, "The disk is full"))
    for _ in range(40):  # More often than work is ever tried.
        assert not work_once()
    assert "Held up: The disk is full" in owner_client.get(url).text
    with pytest.raises(InputError, match="Held up: The disk is full"):
        see_through(fresh(job))
    TROUBLE.clear()
    see_through(fresh(job))
    assert (DONE, owner_client.get(url).headers["HX-Refresh"]) == (["a0", "a1", "a."], "true")


@pytest.mark.parametrize(("trouble", "problem"), [(InputError("No beans."), "No beans."), (KeyError(), "KeyError")])
def test_a_failed_job_names_the_cause_and_can_be_resumed(trouble, problem):
    job = counting()
    work_once()
    TROUBLE.append(trouble)
    with pytest.raises(InputError, match=problem):
        see_through(job)
    assert job.state == "failed"
    TROUBLE.clear()
    resume_job(job)
    do_all_work()
    assert DONE == ["a0", "a1", "a."]


def test_a_cancelled_job_stops_and_resumes_where_it_was():
    job = counting()
    work_once()
    cancel_job(job)
    do_all_work()
    assert (fresh(job).state, DONE) == ("cancelled", ["a0"])
    resume_job(job), resume_job(job)
    do_all_work()
    assert (fresh(job).state, DONE) == ("finished", ["a0", "a1", "a."])


def test_a_turn_that_is_cancelled_midway_saves_no_row_and_leaves_no_file():
    start_job(store_and_be_cancelled, dataset=None)
    do_all_work()
    (name,) = DONE
    assert not (default_storage.exists(name) or Lane.objects.exists())


def test_a_job_waits_for_its_lock_its_machine_or_other_work():
    other = Worker.objects.create(id=uuid.uuid4(), host="elsewhere", pid=1)
    counting("a", lock="beans").lanes.update(worker=other)
    locked, remote, early = counting("b", lock="beans"), counting("c", host="gone"), counting("d")
    TROUBLE.append(NotYet("Waiting for rain"))
    assert not work_once()
    assert [fresh(job).waiting_for for job in (locked, early)] == ["Waiting for its turn", "Waiting for rain"]
    assert fresh(remote).hold_up == "No worker is running on gone"
    TROUBLE.clear(), other.delete()
    do_all_work()
    assert {each[0] for each in DONE} == {"a", "b", "d"}


def test_jobs_that_wait_behind_a_lock_are_woken_one_at_a_time(monkeypatch):
    for name in "abc":
        counting(name, lock="beans")
    Job.objects.exclude(args__name="a").update(waiting_for="Waiting for its turn")
    DBTaskResult.objects.exclude(pk=Lane.objects.get(job__args__name="a").task_id).delete()
    upkeep(), run_engine(monkeypatch)
    assert DONE == ["a0", "a1", "a.", "b0", "b1", "b.", "c0", "c1", "c."]


def test_a_chore_is_started_once_in_its_interval(settings):
    settings.CHORES = {"lesionweb.downloads.job.remove_expired": timedelta(hours=1)}
    for _ in range(2):
        upkeep(), do_all_work()
    assert Job.objects.count() == 1
    Job.objects.update(created_at=timezone.now() - timedelta(hours=2))
    upkeep()
    assert Job.objects.count() == 2


def test_a_job_of_an_unknown_kind_fails_alone(monkeypatch):
    Lane.objects.create(job=(strange := Job.objects.create(steps=["lesionweb.gone.step"])))
    counting()
    upkeep(), run_engine(monkeypatch)
    assert ("cannot carry it on" in fresh(strange).problem, DONE) == (True, ["a0", "a1", "a."])


def test_a_command_leaves_no_task_in_the_queue():
    see_through(counting())
    assert (DONE, DBTaskResult.objects.count()) == (["a0", "a1", "a."], 0)
