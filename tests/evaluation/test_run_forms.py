from django.urls import reverse

from lesionweb.evaluation.configurations.services import configure, save_settings
from lesionweb.evaluation.runs.services import cancel_run, start_run
from tests.factories import add_case, do_all_work, finished_run, set_reference


def test_add_methods_keeps_parameters_versions_rater_and_cases(owner_client, dataset):
    case = add_case(dataset, "a")
    set_reference(case, case.reference.read(), rater="second")
    first = save_settings("threshold", {"bias": 0.1}, name="mine", dataset=dataset)
    earlier = start_run(dataset=dataset, configurations=[first, configure("fcm", {"m": 3})], rater="second")
    do_all_work()
    save_settings("threshold", {"bias": 0.2}, name="mine", dataset=dataset)
    add_case(dataset, "came later")

    address = reverse("evaluation:new_run", args=[dataset.pk])
    page = owner_client.get(address, {"add_to": earlier.pk}).context
    form = {"add_to": earlier.pk, "kept": [each.pk for each in page["kept"]], "rater": page["form"]["rater"]}
    owner_client.post(address, form | {"method": "otsu"})
    run = dataset.runs.latest("pk")
    assert (run.configurations, run.rater, run.case_count) == (
        [*earlier.configurations, configure("otsu")],
        "second",
        1,
    )


def test_resuming_twice_starts_one_run(owner_client, dataset):
    add_case(dataset, "a")
    cancel_run(run := start_run(dataset=dataset, configurations=[configure("otsu")]))
    first, second = (owner_client.post(reverse("evaluation:repeat", args=[run.pk])).url for _ in range(2))
    assert (first, dataset.runs.count()) == (second, 2)


def test_a_run_has_a_short_name_that_can_be_changed(owner_client, dataset):
    add_case(dataset, "a")
    run = finished_run(dataset, "otsu", "fcm", "threshold")
    assert run.name == "Otsu and 2 other methods"
    owner_client.post(reverse("evaluation:rename", args=[run.pk]), {"name": " Table  2 "})
    assert dataset.runs.get().name == "Table 2"
