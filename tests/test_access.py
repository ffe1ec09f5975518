"""Walk every URL pattern as every kind of person, against the rules in tests/access_rules/.

A rule is a method and the least person who may use it: one of `PEOPLE`, `anyone`, `user` (whoever is logged in),
`rater` (blind raters and up, but no viewer), `staff` (Django's admin), or `link` (nobody who lacks a signed link).
"""

import re
import runpy
from io import BytesIO
from pathlib import Path
from uuid import UUID

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.models import Role
from lesionweb.datasets.services import create_dataset
from lesionweb.evaluation.configurations.services import save_settings
from lesionweb.evaluation.own_models.services import store_model
from lesionweb.evaluation.tuning.job import start_tuning
from tests import made_up
from tests.factories import add_case, finished_run
from tests.importing import import_files
from tests.onnx_models import dark_blue

PEOPLE = ["stranger", "non_member", "blind_rater", "viewer", "editor", "owner", "admin"]
LEAST = {"anyone": "stranger", "user": "non_member", "rater": "blind_rater", "staff": "admin", "link": None}
SECRET, NO_SUCH_ID = "Confidential cohort", 987654
RULES = {
    name: rule
    for path in Path(__file__).with_name("access_rules").glob("*.py")
    for name, rule in runpy.run_path(path)["RULES"].items()
}


def routes(resolver=None, namespace="", prefix=""):
    """Yield each pattern's name, and its path with `%(name)s` for each parameter."""
    for each in (resolver or get_resolver()).url_patterns:
        path = prefix + normalize(each.pattern.regex.pattern)[0][0]
        if isinstance(each, URLResolver):
            yield from routes(each, f"{namespace}{each.namespace}:" if each.namespace else namespace, path)
        else:
            yield f"{namespace}{each.name}", f"/{path}"


def rule_for(name):
    return RULES.get(name) or RULES.get(f"{name.partition(':')[0]}:*")


class Lab:
    """One dataset with one of everything, and a logged-in client and a token for each person."""

    def __init__(self):
        users = {name: User.objects.create_user(name) for name in PEOPLE[1:-1]}
        users["admin"] = User.objects.create_superuser("admin")
        dataset = create_dataset(name=SECRET, owner=users["owner"])
        for name in ("blind_rater", "viewer", "editor"):
            dataset.memberships.create(user=users[name], role=Role[name.upper()])
        case = add_case(dataset, "only")
        run = finished_run(dataset, "otsu")
        intake = import_files(dataset, {"x_mask.png": made_up.mask()})
        content = dark_blue().SerializeToString()
        model = store_model(dataset=dataset, name="unet", file=BytesIO(content), filename="u.onnx", size=len(content))
        self.users, self.tokens = users, {name: create_token(user=user, name="walk") for name, user in users.items()}
        self.ids = {
            "datasets": dataset.pk,
            "cases": case.pk,
            "references": case.reference_id,
            "runs": run.pk,
            "tunings": start_tuning(dataset=dataset, start="threshold", trials=1).pk,
            "configurations": save_settings("otsu", name="ours", dataset=dataset).pk,
            "models": model.pk,
            "jobs": run.job_id,
            "predictions": case.predictions.get().pk,
            "imports": intake.pk,
            "imported-files": intake.items.get().pk,
            "people": users["viewer"].pk,
            "tokens": users["owner"].tokens.get().pk,
        }
        self.blind_id, self.cookies = case.blind_id, {}
        for name, user in users.items():
            client = Client()
            client.force_login(user)
            self.cookies[name] = client.cookies.output(attrs=[], header="", sep=";")
        self.client = Client()

    def ask(self, person, method, template, extra=None, exists=True):
        """Make a request and undo it. The response gains `wrote`, the tables that it changed."""
        path = re.sub(r"([\w-]+)/%\(pk\)s", lambda at: f"{at[1]}/{self.ids[at[1]] if exists else NO_SUCH_ID}", template)
        path = path.replace("%(blind_id)s", str(self.blind_id if exists else UUID(int=0)))
        path = re.sub(r"%\(\w+\)s", "1", path.replace("%(app_label)s", "datasets"))
        headers = {"cookie": self.cookies.get(person, "")}
        if path.startswith("/api/"):  # A stranger brings the owner's session, which must count for nothing here.
            token = self.tokens.get(person)
            headers = {"authorization": f"Bearer {token}"} if token else {"cookie": self.cookies["owner"]}
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            response = getattr(self.client, method.lower())(path, headers=headers, **extra or {})
            response.body = response.getvalue()
            transaction.set_rollback(True)
        written = (re.match(r'(?:INSERT.*? INTO|UPDATE|DELETE FROM) "(\w+)"', query["sql"]) for query in queries)
        response.wrote = {found[1] for found in written if found} - {
            "accounts_token",
            "datasets_activity",
            "datasets_facetcounts",
        }
        return response


def outcome(response):
    if response.status_code == 401 or re.match(r"/(accounts|admin)/login/\?next=", response.get("Location", "")):
        return "log in"
    return {403: "forbidden", 404: "not found", 405: "no such method"}.get(response.status_code, "let in")


def expected(person, who):
    least = LEAST.get(who, who)
    if least and PEOPLE.index(person) >= PEOPLE.index(least) and (person, who) != ("viewer", "rater"):
        return {"let in"}
    if who == "link":
        return {"not found"}
    if person == "stranger" or who == "staff":
        return {"log in"}
    return {"not found"} if person == "non_member" and who != "admin" else {"forbidden", "not found"}


def as_seen(response):
    """All that tells one response from another, but for its CSRF tokens."""
    return response.status_code, re.sub(rb"\b[A-Za-z0-9]{64}\b", b"", response.body)


def test_every_route_has_a_rule_and_every_rule_a_route():
    names = {name for name, _ in routes()}
    assert not [name for name in names if not rule_for(name)]
    assert not [name for name in RULES if name not in names and not name.endswith(":*")]


@pytest.mark.django_db
def test_every_route_lets_in_only_those_whom_its_rule_names():
    lab, faults = Lab(), []
    for name, template in routes():
        assert rule_for(name), f"{name} has no rule in tests/access_rules/"
        method, who, *extra = rule_for(name)
        for person in PEOPLE if who == "admin" else PEOPLE[:-1]:
            response = lab.ask(person, method, template, *extra)
            got, wanted = outcome(response), expected(person, who)
            if got not in wanted and not (who == "link" and b"no longer works" in response.body):
                faults.append(f"{name}: {person} got {got!r} ({response.status_code}), not {wanted}")
            if got != "let in" and response.wrote:
                faults.append(f"{name}: {person} was refused, yet changed {response.wrote}")
            if person in {"stranger", "non_member"} and SECRET.encode() in response.body:
                faults.append(f"{name}: {person} saw the dataset's name")
        if "%(pk)s" in template or "%(blind_id)s" in template:
            faults += [f"{name}: {fault}" for fault in leaks(lab, template, method, *extra)]
    assert not faults, "\n".join(faults)


def leaks(lab, template, stated, extra=None):
    """Try both methods: a missing row must look like a hidden one, and a viewer must change nothing."""
    for method in {"GET", "POST", stated}:
        sent = extra if method == stated else None
        for person in ("stranger", "non_member"):
            hidden, missing = (lab.ask(person, method, template, sent, exists) for exists in (True, False))
            if as_seen(hidden) != as_seen(missing):
                yield f"by {method}, {person} can tell that it exists"
        if method != stated and (wrote := lab.ask("viewer", method, template).wrote):
            yield f"by {method}, a viewer changed {wrote}"
