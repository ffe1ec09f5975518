"""Settings that were saved for the network of 0.1.0."""

from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from lesionweb.evaluation.configurations.services import resolve
from lesionweb.evaluation.models import Configuration
from segmentation.methods.network import NETWORK


def test_they_run_on_todays_network_and_their_own_record_stays(dataset):
    params = {"threshold": 0.55, "test_time_augmentation": False}
    earlier = Configuration.objects.create(
        fingerprint="0" * 64,
        name="Tight",
        label="Tight",
        dataset=dataset,
        method="network",
        version="1-4e5353cb8ec0",
        params={"level": 0.55, "second_look": False},
    )
    migration = import_module("lesionweb.evaluation.migrations.0007_network_parameter_names")
    migration.rename_parameters(apps, SimpleNamespace(connection=connection))
    [current] = resolve("Tight", dataset)
    assert (current.version, current.params) == (NETWORK.version, NETWORK.defaults.model_dump() | params)
    earlier.refresh_from_db()
    assert (earlier.version, earlier.params) == ("1-4e5353cb8ec0", params)
