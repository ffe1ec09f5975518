"""A small synthetic lab in a real installation, and ways to look at installations from outside."""

import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing

import psycopg

from tests.installation import PASSWORD

OWN_BUSINESS = ["sessions", "jobs.worker", "django_tasks_database"]


def fill(installation):
    installation.python("from tests.lab import make_rows; make_rows()")
    return installation


def make_rows():
    from django.test import Client

    from lesionweb.accounts.models import User
    from lesionweb.accounts.tokens import create_token
    from lesionweb.datasets.members import add_member
    from lesionweb.datasets.models import Role
    from lesionweb.datasets.services import create_dataset
    from tests.factories import add_case, finished_run, set_reference

    owner, viewer = User.objects.create_user("owner", password=PASSWORD), User.objects.create_user("viewer")
    Client().force_login(viewer)
    create_token(user=owner, name="training")
    dataset = create_dataset(name="Synthetic Ångström 皮膚", owner=owner, synthetic=True, mm_per_pixel=0.1 + 0.2)
    add_member(dataset=dataset, username="viewer", role=Role.VIEWER, by=owner)
    first = add_case(dataset, "a", split="test", diagnosis="100% 'odd' \\ \"text\"")
    first.tags.create(text="hair")
    set_reference(first, ~first.reference.read(), author=owner, origin="edited")
    add_case(dataset, "b", seed=1, split="train")
    add_case(dataset, "C", seed=2, reference=False)
    finished_run(dataset, "otsu", "threshold", user=owner)


def rows_of(installation):
    """Every row, as Django's own `dumpdata` sees it, but for the log of backups."""
    dump = installation.run("dumpdata", *(f"--exclude={label}" for label in OWN_BUSINESS)).stdout
    rows = {(row["model"], row["pk"]): row["fields"] for row in json.loads(dump)}
    return {key: row for key, row in rows.items() if not re.match("(a|the) backup of", row.get("detail", ""))}


def stored_files_of(installation):
    root = installation.folder / "files"
    return {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.glob("*/*/*"))}


def query(installation, sql):
    url = installation.environment.get("DATABASE_URL")
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(installation.folder / "db.sqlite3", timeout=30)
    ) as database:
        return database.execute(sql).fetchall()


def children(pid):
    return [int(line) for line in subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()]


def until(condition, seconds=300, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(pause)
    return found
