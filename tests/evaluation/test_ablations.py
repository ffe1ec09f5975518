import io

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from tests.factories import add_case, do_all_work


def test_one_run_holds_a_method_at_several_settings(dataset, owner_client):
    add_case(dataset, "a")
    variants = ["ncarg:margin=0", "ncarg: margin=3, remove_hair=false"]
    call_command("evaluate", "Synthetic", *(f"--method={each}" for each in variants), stdout=io.StringIO())
    run = dataset.runs.get()
    assert [(each.params["margin"], each.params["remove_hair"]) for each in run.configurations][1] == (3, False)
    tight, wide = (result.prediction.area for result in run.results.order_by("configuration"))
    assert tight < wide

    call_command("report", "Synthetic", "--method", variants[1], stdout=(out := io.StringIO()))
    assert run.configurations[1].label in out.getvalue() and run.configurations[0].label not in out.getvalue()

    owner_client.post(reverse("evaluation:new_run", args=[dataset.pk]), {"variants": "\r\n".join(variants)})
    do_all_work()
    assert dataset.runs.latest("pk").pk != run.pk and dataset.runs.latest("pk").configurations == run.configurations

    for bad, cause in [("ncarg:margin=1,margin=2", "twice"), ("ncarg:margn=1", "margn")]:
        with pytest.raises(CommandError, match=cause):
            call_command("evaluate", "Synthetic", "--method", bad)
