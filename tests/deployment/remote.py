"""Use a running site as a script does, with synthetic files."""

import csv
import io
import os
import signal
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
import requests

from segmentation.synthetic import KINDS, draw_lesion
from tests.lab import until
from tests.made_up import saved, zipped

MAKE_ADMIN = """
from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
print(create_token(user=User.objects.create_superuser("admin"), name="tests"))
"""


@cache
def drawn(count, shape=(192, 256)):
    """Return a zip of photos, masks and a table, and a zip of predictions."""
    cases, predictions, table = {}, {}, ["image,split,diagnosis"]
    for seed in range(count):
        name, kind = f"{'cC_'[seed % 3]}{seed}", KINDS[seed % len(KINDS)]  # Databases sort these differently.
        pixels, mask = draw_lesion(seed, shape, kind)
        cases |= {f"{name}.jpg": saved(pixels, "JPEG"), f"{name}_segmentation.png": saved(mask)}
        predictions[f"{name}.png"] = saved(np.roll(mask, seed % 9, axis=0))
        table.append(f"{name},test,{kind}")
    return zipped(cases | {"table.csv": "\n".join(table).encode()}), zipped(predictions)


class Remote:
    def __init__(self, site, token=None):
        self.site, self.token = site, token or site.python(MAKE_ADMIN).strip()

    def call(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        response = requests.request(method, f"{self.site.url}/api/{path}", headers=headers, timeout=300, **options)
        assert response.ok, response.text
        return response

    def create(self, name):
        return self.call("POST", "datasets", json={"name": name}).json()["id"]

    def upload(self, dataset, archive, kind="imports", **form):
        sent = self.call("POST", f"datasets/{dataset}/{kind}", files={"files": ("all.zip", archive)}, data=form)
        return f"imports/{sent.json()['id']}"

    def start_run(self, dataset, *methods):
        return f"runs/{self.call('POST', f'datasets/{dataset}/runs', json={'methods': methods}).json()['id']}"

    def wait(self, job):
        until(lambda: self.call("GET", job).json()["state"] not in {"working", "running"}, pause=0.5)
        assert (ended := self.call("GET", job).json())["state"] in {"done", "finished"}, ended
        return job

    def scores(self, run):
        """The per-case report, without the times."""
        text = self.call("GET", f"{run}/report?format=csv").content.decode("utf-8-sig")
        return [row | {"seconds": ""} for row in csv.DictReader(io.StringIO(text))]


@contextmanager
def started(site, *args):
    process = site.start(*args)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
