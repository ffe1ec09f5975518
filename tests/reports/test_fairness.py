"""What is kept apart, and what stands beside the scores."""

import csv
import re

import pytest
from django.urls import reverse

from lesionweb.datasets.models import Case, Reference
from lesionweb.datasets.references.raters import compare_raters
from lesionweb.evaluation.models import Configuration
from tests.factories import finished_run, set_reference
from tests.reports.rectangles import add_cases, get, page_tables, plain, rectangle, upload


def means(tables):
    return {name.split()[0]: (row["Mean Jaccard"], row["n"]) for name, row in tables["Ranking"].items()}


def test_splits_are_never_mixed_and_the_test_split_comes_first(owner_client, dataset):
    add_cases(dataset, 2, split="train")
    add_cases(dataset, 3, start=2, split="test")
    run = finished_run(dataset, upload(dataset, "mine", [40, 40, 20, 20, 20]).name)
    assert means(page_tables(owner_client, "compare", run)) == {"mine": ("0.500", "3")}
    page = plain(get(owner_client, "tables", run).decode())
    assert page.index("Split: test 3 cases") < page.index("Split: train 2 cases")


@pytest.mark.parametrize("overlap", ["fitted", "derived"])
def test_train_overlap_stands_apart_and_gets_no_verdict(owner_client, dataset, overlap):
    overlapping = add_cases(dataset, 22)[10:]
    upload(dataset, "mine", [20] * 10 + [40] * 12, fitted_on=[c.name for c in overlapping if overlap == "fitted"])
    upload(dataset, "rival", [24] * 22)
    for case in overlapping if overlap == "derived" else []:
        Reference.objects.filter(case=case).update(origin="accepted", derived_from="mine")
    run = finished_run(dataset, "mine", "rival")

    fair = page_tables(owner_client, "compare", run)
    assert means(fair) == {"mine": ("0.500", "10"), "rival": ("0.600", "10")}
    assert list(fair["Pairs"]) == ["rival is better than mine."]

    apart = {"cohort": {"fitted": "2", "derived": "1"}[overlap]}
    assert means(page_tables(owner_client, "compare", run, **apart))["mine"] == ("1.000", "12")
    page = get(owner_client, "compare", run, **apart).decode()
    assert "No verdict is given" in page and "is better than" not in page
    document = get(owner_client, "report", run, format="tex").decode()
    assert "No verdict is given" in document and "mine is better" not in document

    assert list(page_tables(owner_client, "compare", run, flattering="include")["Pairs"]) == [
        "mine is better than rival."
    ]


def test_correcting_the_worst_cases_changes_no_headline(owner_client, dataset):
    cases = add_cases(dataset)
    upload(dataset, "mine", [10] * 4 + [36] * 8)
    upload(dataset, "rival", [30] * 12)
    upload(dataset, "newcomer", [20] * 12)
    before = page_tables(owner_client, "compare", finished_run(dataset, "mine", "rival"))
    for case in cases[:4]:
        set_reference(case, rectangle(10), origin="edited", rater="ana", derived_from="mine")
    Reference.from_mask(rectangle(5), case=cases[0], rater="second opinion", origin="drawn").save()
    run = finished_run(dataset, "mine", "rival")

    after = page_tables(owner_client, "compare", run)
    assert (after["Ranking"], after["Pairs"]) == (before["Ranking"], before["Pairs"])
    beside = after["Against corrected references"]["mine"]
    assert (beside["Jaccard"], beside["Jaccard, corrected*"], beside["n"]) == ("0.683", "0.933", "12")
    assert means(page_tables(owner_client, "compare", run, flattering="include"))["mine"] == ("0.933", "12")
    assert "0.250 before correction" in owner_client.get(reverse("review:gallery", args=[run.pk])).text
    first = next(csv.DictReader(get(owner_client, "report", run, format="csv").decode().splitlines()))
    assert (first["jaccard"], first["corrected_with"], first["corrected_jaccard"]) == ("0.25", "mine", "1.0")
    assert means(page_tables(owner_client, "compare", finished_run(dataset, "newcomer"))) == {
        "newcomer": ("0.500", "12")
    }


def bold(client, view, run, **query):
    return re.findall(r'class="best">([\d.]+)', get(client, view, run, **query).decode())


def test_a_missing_prediction_has_no_score_unless_the_challenges_rule_is_chosen(owner_client, dataset):
    set_reference(add_cases(dataset, 24)[-1], rectangle(0))
    upload(dataset, "perfect", [40] * 10 + [None] * 14)
    upload(dataset, "a", [30] * 24)
    upload(dataset, "b", [20] * 24)
    run = finished_run(dataset, "perfect", "a", "b")

    tables = page_tables(owner_client, "compare", run)
    row = tables["Ranking"]["perfect incomplete"]
    assert list(tables["Ranking"]) == ["a", "b", "perfect incomplete"]
    assert [row[key] for key in ("Rank", "Mean Jaccard", "n", "Failed", "Missing")] == ["–", "1.000", "10", "0", "14"]
    sentence = "perfect is better than a on the 10 of 24 cases that both have."
    assert sentence in tables["Pairs"] and sentence in get(owner_client, "report", run, format="tex").decode()
    assert bold(owner_client, "tables", run)[0] == "0.760"  # Of a, not of perfect.
    rows = list(csv.DictReader(get(owner_client, "report", run, format="csv").decode().splitlines()))
    assert [rows[-3][key] for key in ("method", "jaccard", "failed", "missing")] == ["perfect", "", "0", "1"]
    assert (
        owner_client.get(reverse("review:gallery", args=[run.pk]), {"show": "missing"}).text.count("1.000") == 2
    )  # a and b, on the empty reference.

    assert means(page_tables(owner_client, "compare", run, missing="empty"))["perfect"] == (f"{11 / 24:.3f}", "24")


def test_five_cases_get_no_bold_winner(owner_client, dataset):
    add_cases(dataset, 5)
    run = finished_run(dataset, upload(dataset, "a", [30] * 5).name, upload(dataset, "b", [20] * 5).name)
    assert bold(owner_client, "tables", run) == bold(owner_client, "compare", run) == []


def test_cases_that_share_a_patient_or_a_lesion_are_one_unit(owner_client, dataset):
    known = [{"patient_id": "p", "lesion_id": "1"}, {"patient_id": "p"}, {"lesion_id": "1"}]
    known += [{"lesion_id": "2"}] * 2 + [{"patient_id": "unknown"}] * 2
    for case, attributes in zip(add_cases(dataset, 7), known, strict=True):
        Case.objects.filter(pk=case.pk).update(attributes=attributes)
    run = finished_run(dataset, upload(dataset, "a", [30] * 7).name)
    assert b"resampled in 4 groups by patient_id or lesion_id" in get(owner_client, "compare", run)


def test_folds_keep_their_identity(owner_client, dataset):
    for fold in range(3):
        add_cases(dataset, 2, start=2 * fold, fold=str(fold))
    for fold, width in enumerate([28, 32, 36]):
        upload(dataset, "mine", [width if case // 2 == fold else None for case in range(6)], replicate=f"fold{fold}")
    tables = page_tables(owner_client, "compare", finished_run(dataset, "mine"))
    assert means(tables) == {"mine": ("0.800", "6")} and tables["Ranking"]["mine 3 folds"]["Rank"] == "1"
    assert tables["Folds"]["mine 3 folds"]["Jaccard"] == "0.800 ± 0.100 fold0 0.700, fold1 0.800, fold2 0.900"
    assert list(tables["Over folds"]["mine 3 folds"].values())[1:5] == ["0.700", "0.800", "0.900", "0.800 ± 0.100"]


def test_private_attributes_are_in_no_file_and_no_filter(owner_client, dataset):
    add_cases(dataset, 2, patient_name="Jane Roe")
    run = finished_run(dataset, upload(dataset, "a", [30] * 2).name)
    assert all(b"Jane" not in get(owner_client, "report", run, format=kind) for kind in ("csv", "summary", "tex"))
    for query in ({"by": "Patient name"}, {"where": "patient_name=x"}):
        assert owner_client.get(reverse("reports:report", args=[run.pk]), {"format": "csv"} | query).status_code == 400


def test_training_cases_of_a_method_that_is_not_in_view_get_a_verdict(owner_client, dataset):
    names = [case.name for case in add_cases(dataset, 10)]
    upload(dataset, "fitted", [40] * 10, fitted_on=names)
    others = [upload(dataset, name, [width] * 10).pk for name, width in (("a", 30), ("b", 20))]
    run = finished_run(dataset, "fitted", "a", "b")
    assert "Pairs" not in page_tables(owner_client, "compare", run)
    assert list(page_tables(owner_client, "compare", run, method=others)["Pairs"]) == ["a is better than b."]


def test_cases_of_one_patient_are_resampled_together(owner_client, dataset):
    for number, case in enumerate(add_cases(dataset)):
        Case.objects.filter(pk=case.pk).update(attributes={"patient": str(number // 4)})
    run = finished_run(dataset, upload(dataset, "a", [30] * 12).name, upload(dataset, "b", [20] * 12).name)
    assert b"resampled in 3 groups by patient" in get(owner_client, "compare", run)
    assert list(page_tables(owner_client, "compare", run)["Pairs"]) == ["a against b: too few to tell."]
    assert list(page_tables(owner_client, "compare", run, group="each case")["Pairs"]) == ["a is better than b."]


def test_replicates_are_one_method_with_mean_and_sd(owner_client, dataset):
    add_cases(dataset, 2)
    for seed, width in enumerate([28, 32, 36]):
        upload(dataset, "mine", [width] * 2, replicate=f"seed{seed}")
    (row,) = page_tables(owner_client, "compare", finished_run(dataset, "mine"))["Replicates"].values()
    assert (row["Method"], row["Jaccard"]) == (
        "mine mean of 3 replicates",
        "0.800 ± 0.100 seed0 0.700, seed1 0.800, seed2 0.900",
    )


def test_raters_agreement_stands_beside_the_scores_of_the_same_cases(owner_client, dataset):
    cases = add_cases(dataset, 6)
    run = finished_run(dataset, upload(dataset, "mine", [20] * 6).name)
    assert "Agreement between raters" not in page_tables(owner_client, "tables", run)
    for case, mask in ((cases[0], rectangle(30, 20)), (cases[5], rectangle(10, 10))):
        Reference.from_mask(mask, case=case, rater="second", origin="drawn").save()
        compare_raters(case)
    for view, where, expected in (("tables", "", ("2", "0.500")), ("compare", "diagnosis=melanoma", ("1", "0.750"))):
        (row,) = page_tables(owner_client, view, run, where=where)["Agreement between raters"].values()
        assert (row["n"], row["Mean Jaccard"]) == expected
    assert b"Agreement between raters" in get(owner_client, "report", run, format="tex")


def test_published_figures_stand_only_beside_exactly_their_cases(owner_client, dataset, real_data):
    (first,) = add_cases(dataset, 1)
    names = [path.stem for path in (real_data / "isic2017/test/images").glob("*.jpg")]
    copies = (Case(dataset=dataset, name=name, width=64, height=48, reference=first.reference) for name in names)
    Case.objects.bulk_create(copies)
    Configuration.objects.create(dataset=dataset, name="none", label="none", version="1", fingerprint="none")
    Case.objects.filter(pk=first.pk).update(attributes={"extra": "yes"})
    run = finished_run(dataset, "none")
    assert "Published on ISIC 2017 test" not in page_tables(owner_client, "tables", run)
    published = page_tables(owner_client, "tables", run, where="extra=")["Published on ISIC 2017 test"]
    assert published["Challenge winner"]["Mean Jaccard"] == "0.765"
