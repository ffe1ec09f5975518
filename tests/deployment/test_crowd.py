import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
import requests

from tests import made_up
from tests.deployment.remote import Remote, drawn
from tests.lab import query, until

USERS, ROUNDS, CASES = 20, 3, 60
LOG_IN = """
from django.test import Client
from lesionweb.accounts.models import User
from lesionweb.datasets.models import Role
for number in range({users}):
    user, client = User.objects.create_user(f"user{{number}}"), Client()
    user.memberships.create(dataset_id={dataset}, role=Role.EDITOR)
    client.force_login(user)
    print(client.session.session_key)
"""


class Person:
    """Sends what the site's pages send."""

    def __init__(self, site, session):
        self.url, self.http = site.url, requests.Session()
        self.http.cookies["sessionid"] = session
        self.http.headers["X-CSRFToken"] = re.search(r'data-csrf="(\w+)"', self.ask("/").text)[1]

    def ask(self, path, **form):
        response = self.http.request("POST" if form else "GET", self.url + path, timeout=300, **form)
        assert response.ok, f"{path}: {response.status_code} {response.text[:300]}"
        return response

    def upload(self, dataset, name, content):
        opened = self.ask(f"/datasets/{dataset}/import/begin/", data={"key": name}).json()
        pieces = json.dumps([[name, len(content), 0, len(content)]])
        self.ask(opened["part"], data={"pieces": pieces}, files={"data": content})
        self.ask(opened["start"], data={"quiet": "1"})

    def save_edit(self, case, based_on, columns):
        mask = json.dumps({"width": 256, "height": 192, "rows": [[0, columns]] * 192})
        self.ask(f"/cases/{case}/edit/save/", data={"size": "256x192", "based_on": based_on}, files={"mask": mask})


@pytest.mark.soak
def test_twenty_users_browse_upload_and_edit_during_a_run_on_sqlite(installation, capfd):
    with installation.serving(workers=2) as site:
        remote = Remote(site)
        remote.wait(remote.upload(dataset := remote.create("Drawn"), drawn(CASES)[0]))
        sessions = site.python(LOG_IN.format(users=USERS, dataset=dataset)).split()
        cases = [pk for (pk,) in query(site, "SELECT id FROM datasets_case ORDER BY id")]
        methods = cycle(["kmeans", "watershed", "fcm", "ncarg"])
        runs = [remote.start_run(dataset, "otsu", next(methods))]

        def work(number):
            person = Person(site, sessions[number])
            for turn in range(ROUNDS):
                case = cases[number * ROUNDS + turn]
                pages = [f"datasets/{dataset}/", f"cases/{case}/", f"cases/{case}/thumbnail.jpg", f"cases/{case}/edit/"]
                for page in (*pages, f"{runs[-1]}/gallery/", f"datasets/{dataset}/runs/"):
                    person.ask(f"/{page}")
                person.upload(dataset, f"new-{number}-{turn}.jpg", made_up.photo(case))
                [(reference,)] = query(site, f"SELECT reference_id FROM datasets_case WHERE id = {case}")
                person.save_edit(case, reference, columns=number + 10)
            person.ask(f"/{runs[0]}/tables/")

        def done_count():
            return query(site, "SELECT SUM(done_count) FROM evaluation_run")[0][0]

        before = until(done_count)
        with ThreadPoolExecutor(USERS) as pool:
            people = [pool.submit(work, number) for number in range(USERS)]

            def everyone_is_done():
                if remote.call("GET", runs[-1]).json()["state"] != "running":
                    runs.append(remote.start_run(dataset, "otsu", next(methods)))
                return all(person.done() for person in people)

            until(everyone_is_done, seconds=900, pause=0.5)
        for person in people:
            person.result()
        assert done_count() > before
        until(lambda: not query(site, "SELECT 1 FROM datasets_import WHERE stage != 'done'"), pause=0.5)
        remote.wait(runs[-1])

    assert query(site, "SELECT COUNT(*) FROM datasets_case") == [(CASES + USERS * ROUNDS,)]
    edited = "SELECT r.area FROM datasets_case c JOIN datasets_reference r ON r.id = c.reference_id ORDER BY c.id"
    assert query(site, edited) == [(192 * (number + 10),) for number in range(USERS) for _ in range(ROUNDS)]
    assert query(site, "SELECT SUM(failed_count) FROM evaluation_run") == [(0,)]
    assert capfd.readouterr().err == ""
