"""An ONNX model gets in by the command, the page or the API, and then works like any method."""

from io import StringIO

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from PIL import Image
from playwright.sync_api import expect

import segmentation
from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
from lesionweb.datasets.services import create_dataset
from lesionweb.evaluation.configurations.services import resolve, saved_configurations
from lesionweb.evaluation.models import ModelFile, Prediction, Result, Tuning
from lesionweb.evaluation.own_models.services import delete_model
from lesionweb.operations.deleting import delete_dataset
from lesionweb.storage.files import mend
from segmentation.errors import InputError
from segmentation.models.guard import stop_all
from segmentation.synthetic import draw_lesion
from tests.factories import add_case, do_all_work, finished_run
from tests.installation import Installation
from tests.onnx_models import DARK, dark_blue, saved


@pytest.fixture
def onnx_file(tmp_path):
    return saved(dark_blue(input="imagenet", size=(96, 128)), tmp_path / "unet.onnx")


@pytest.fixture
def cases(dataset):
    return [add_case(dataset, f"c{seed}", seed=seed) for seed in range(2)]


def import_model(file, *flags, name="mine", dataset="Synthetic"):
    out = StringIO()
    call_command("import_model", file, "--dataset", dataset, "--name", name, *flags, stdout=out, stderr=out)
    return out.getvalue()


def test_a_run_gives_the_masks_that_python_gives(dataset, onnx_file, tmp_path):
    case = add_case(dataset, "large", shape=(600, 800))
    assert "mine, version 1" in import_model(onnx_file, "--input", "imagenet")
    finished_run(dataset, "mine")
    prediction = case.predictions.get()
    assert (prediction.read() == segmentation.segment(draw_lesion(0, (600, 800))[0], onnx_file, input="imagenet")).all()
    assert prediction.area and prediction.seconds > 0


def test_segment_takes_the_file_directly(onnx_file, tmp_path):
    pixels = draw_lesion(0, (600, 800))[0]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    call_command("segment", tmp_path / "a.png", "--method", onnx_file, "--input", "imagenet", "--out", tmp_path / "out")
    expected = segmentation.segment(pixels, onnx_file, input="imagenet")
    assert segmentation.score(expected, tmp_path / "out" / "a_segmentation.png")["jaccard"] == 1


def test_a_restored_model_gives_the_same_mask(installation, onnx_file, tmp_path):
    pixels = draw_lesion(0)[0]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    installation.run("import_dataset", tmp_path / "a.png", "--dataset", "Drawn")
    installation.run("import_model", onnx_file, "--dataset", "Drawn", "--name", "mine", "--input", "imagenet")
    installation.run("backup", tmp_path / "backup.tar.gz")
    restored = Installation(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup.tar.gz")
    restored.run("segment", tmp_path / "a.png", "--method", "mine", "--out", tmp_path / "out")
    expected = segmentation.segment(pixels, onnx_file, input="imagenet")
    assert expected.any() and segmentation.score(expected, tmp_path / "out" / "a_segmentation.png")["jaccard"] == 1


def test_the_command_points_out_a_wrong_declaration(cases, onnx_file):
    assert "far better with input=imagenet" in import_model(onnx_file)
    assert "far better" not in import_model(onnx_file, "--input", "imagenet")


def test_each_change_of_file_or_declaration_is_a_version(dataset, cases, onnx_file, tmp_path):
    import_model(onnx_file)
    assert "version 2" in import_model(onnx_file, "--input", "imagenet")
    assert "version 2" in import_model(onnx_file, "--input", "imagenet")
    assert "version 3" in import_model(saved(dark_blue(), tmp_path / "retrained.onnx"))
    assert ModelFile.objects.count() == 2
    assert resolve("mine@2", dataset)[0].params["input"] == "imagenet"


@pytest.mark.parametrize(
    ("flags", "cause"), [(["--size", "64"], "no parameter 'width'"), (["--param", "threshold=2"], "threshold")]
)
def test_a_refused_import_leaves_nothing(dataset, onnx_file, flags, cause):
    with pytest.raises(CommandError, match=cause):
        import_model(onnx_file, *flags)
    assert not ModelFile.objects.exists() and not dataset.configurations.exists()


@pytest.fixture
def tuned(dataset, onnx_file):
    """A case with a tight reference, and a run of the model as tuned to it."""
    case = add_case(dataset, "tight", reference=draw_lesion(0, (96, 128))[0][..., 2] < DARK - 10.5)
    import_model(onnx_file, "--input", "imagenet")
    call_command("tune", "Synthetic", "--method", "mine", "--fresh", stdout=StringIO())
    return case, finished_run(dataset, "mine-tuned")


def test_its_stages_are_shown(owner_client, tuned):
    case, _ = tuned
    page = owner_client.get(f"/cases/{case.pk}/stages/", {"method": "mine"}).text
    assert "Probability" in page and "<option selected>imagenet</option>" in page


def test_its_threshold_is_tuned(dataset, tuned):
    _, run = tuned
    params = resolve("mine-tuned", dataset)[0].params
    assert (params["threshold"], params["input"]) == (0.74, "imagenet")
    assert Result.objects.get(run_case__run=run).score.values["jaccard"] == 1


def test_pages_call_it_by_its_name_and_outlive_its_file(dataset, owner_client, tuned):
    case, run = tuned
    pages = [f"/datasets/{dataset.pk}/{page}/" for page in ("tune", "runs/new", "models", "activity")]
    pages.append(Tuning.objects.get().get_absolute_url())
    pages.append(f"/cases/{case.pk}/?run={run.pk}")
    assert "stages/?method=mine-tuned%401" in owner_client.get(pages[-1]).text
    key = ModelFile.objects.get().key
    for address in pages:
        page = owner_client.get(address).text
        assert "mine" in page and key not in page, address
    delete_model(model_file=ModelFile.objects.get())
    assert [owner_client.get(address).status_code for address in pages] == [200] * len(pages)


def test_the_api_adds_lists_runs_and_deletes_it(dataset, cases, client, owner, onnx_file):
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(user=owner, name='t')}"
    address = f"/api/datasets/{dataset.pk}/models"

    def upload(filename="unet.onnx", **fields):
        return client.post(
            address, {"name": "mine", "file": SimpleUploadedFile(filename, onnx_file.read_bytes())} | fields
        )

    assert "torch.onnx.export" in upload("unet.pt").json()["detail"]
    assert "scaling" in upload(scaling="imagenet").json()["detail"]
    added = upload(input="imagenet", params='{"threshold": 0.4}').json()
    assert (added["version"], added["params"]["input"], added["params"]["threshold"]) == (1, "imagenet", 0.4)
    assert client.get(address).json()["items"] == [added]

    client.post(f"/api/datasets/{dataset.pk}/runs", {"methods": ["mine"]}, content_type="application/json")
    assert "A run is using mine" in client.delete(f"/api/models/{added['id']}").json()["detail"]
    do_all_work()
    assert client.delete(f"/api/models/{added['id']}").status_code == 204
    assert Prediction.objects.filter(area__gt=0).count() == 2


def test_only_members_can_use_a_model_even_by_its_key(dataset, client, onnx_file):
    import_model(onnx_file)
    outsider = User.objects.create_user("outsider")
    theirs = create_dataset(name="Theirs", owner=outsider)
    case = add_case(theirs, "c")
    client.force_login(outsider)
    for name in ("mine", ModelFile.objects.get().key, str(onnx_file)):
        for answer in (
            client.get(f"/cases/{case.pk}/stages/", {"method": name}),
            client.post(f"/cases/{case.pk}/stages/run/", {"method": name, "name": "copy"}),
            client.post(f"/datasets/{theirs.pk}/runs/new/", {"method": name}),
        ):
            assert (answer.status_code, "There is no method" in answer.text) == (400, True)


def test_deleting_a_dataset_removes_its_models_and_other_datasets_keep_their_results(
    dataset, owner, onnx_file, django_capture_on_commit_callbacks
):
    import_model(onnx_file, "--input", "imagenet")
    stored, other = ModelFile.objects.get().file.name, create_dataset(name="Other", owner=owner)
    add_case(other, "c")
    run = finished_run(other, "mine")
    with django_capture_on_commit_callbacks(execute=True):
        delete_dataset(dataset=dataset, typed_name=dataset.name, by=owner)
        do_all_work()
    assert not default_storage.exists(stored)
    assert Result.objects.get(run_case__run=run).score.values["jaccard"] > 0.5


def test_a_deleted_model_leaves_the_menus(dataset, onnx_file):
    import_model(onnx_file)
    delete_model(model_file=ModelFile.objects.get())
    assert not saved_configurations(dataset, None)
    with pytest.raises(InputError, match="no method 'mine'"):
        resolve("mine", dataset)


def test_a_damaged_model_gets_no_score_and_importing_it_again_mends_it(dataset, onnx_file):
    import_model(onnx_file, "--input", "imagenet")
    add_case(dataset, "c")
    mend(ModelFile.objects.get().file, b"rot")
    stop_all()
    result = Result.objects.get(run_case__run=finished_run(dataset, "mine"))
    assert result.score is None and "damaged" in result.error
    import_model(onnx_file, "--input", "imagenet")
    stop_all()
    assert Result.objects.get(run_case__run=finished_run(dataset, "mine")).score.values["jaccard"] > 0.5


def test_the_page_shows_each_choice_before_the_model_is_added(admin_tab, dataset, cases, onnx_file, tmp_path):
    tab = admin_tab
    tab.goto(f"/datasets/{dataset.pk}/models/")
    (tmp_path / "unet.pt").write_bytes(b"PK\x03\x04")
    tab.get_by_label("Method's name").fill("mine")
    tab.get_by_label("ONNX file").set_input_files(tmp_path / "unet.pt")
    tab.get_by_role("button", name="Upload").click()
    expect(tab.get_by_role("alert")).to_contain_text("torch.onnx.export")
    tab.get_by_label("ONNX file").set_input_files(onnx_file)
    tab.get_by_role("button", name="Upload").click()

    def jaccard(label):
        return float(tab.locator(".card", has_text=label).locator(".preview strong").inner_text())

    assert jaccard("ImageNet") > 0.6 > 0.2 > jaccard("0 to 255")
    assert not dataset.configurations.exists()
    tab.get_by_role("radio", name="ImageNet").check()
    tab.wait_for_url("**/*param.input=imagenet*")
    tab.reload()
    assert jaccard("Squeezed") == jaccard("ImageNet")
    tab.get_by_role("button", name="Add as a method").click()
    expect(tab.get_by_role("checkbox", name="mine")).to_be_checked()
    assert dataset.configurations.get().params["input"] == "imagenet"
