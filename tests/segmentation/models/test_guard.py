import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import segmentation
from segmentation import InputError
from segmentation.models.guard import guard_of
from tests.onnx_models import dark_blue, model_of, saved

PHOTO = np.zeros((48, 64, 3), np.uint8)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("name", ["model.pt", "renamed.onnx"])
def test_a_pickle_is_never_opened(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(LeavesAMark(tmp_path / "mark")))
    with pytest.raises(InputError, match=r"torch\.onnx\.export"):
        segmentation.load_model(tmp_path / name)
    assert not (tmp_path / "mark").exists()


def test_a_truncated_file_is_refused(tmp_path):
    (tmp_path / "m.onnx").write_bytes(dark_blue().SerializeToString()[:200])
    with pytest.raises(InputError, match="damaged or truncated"):
        segmentation.load_model(tmp_path / "m.onnx")


def in_a_branch(node):
    branch = helper.make_graph([node], "branch", [], [helper.make_empty_tensor_value_info("inner")])
    return model_of([helper.make_node("If", ["yes"], ["y"], then_branch=branch, else_branch=branch)], yes=True)


def test_external_data_is_refused_wherever_it_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(dark_blue(), "split.onnx", save_as_external_data=True, location="weights", size_threshold=0)
    tensor = onnx.load("split.onnx", load_external_data=False).graph.initializer[0]
    nested = in_a_branch(helper.make_node("Constant", [], ["inner"], value=tensor))
    Path("nested.onnx").write_bytes(nested.SerializeToString())
    for name in ("split.onnx", "nested.onnx"):
        with pytest.raises(InputError, match="external_data=False"):
            segmentation.load_model(name)


def test_a_custom_operator_is_refused_and_a_models_own_function_is_not(tmp_path):
    nested = in_a_branch(helper.make_node("Gelu", ["x"], ["inner"], domain="com.microsoft"))
    with pytest.raises(InputError, match=r"custom operator com\.microsoft\.Gelu"):
        segmentation.load_model(saved(nested, tmp_path / "custom.onnx"))

    model = dark_blue(ending=["Block"])
    model.graph.node[-2].domain = "mine"
    body = [helper.make_node("Sigmoid", ["a"], ["b"])]
    model.functions.append(helper.make_function("mine", "Block", ["a"], ["b"], body, model.opset_import))
    model.opset_import.append(helper.make_opsetid("mine", 1))
    assert segmentation.segment(PHOTO, saved(model, tmp_path / "function.onnx")).all()


def test_a_file_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONWEB_MAX_MODEL_MB", "0.0001")
    with pytest.raises(InputError, match="LESIONWEB_MAX_MODEL_MB"):
        segmentation.load_model(saved(dark_blue(), tmp_path / "m.onnx"))


def test_a_model_that_wants_too_much_memory_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONWEB_MAX_MODEL_MEMORY_GB", "1")
    nodes = [helper.make_node("Tile", ["x", "times"], ["huge"]), helper.make_node("ReduceMax", ["huge", "axes"], ["y"])]
    model = model_of(nodes, times=[40_000, 1, 1, 1], axes=[0, 1])  # 1.4 GB
    with pytest.raises(InputError, match="needs more than the limit of 1 GB of memory"):
        segmentation.load_model(saved(model, tmp_path / "m.onnx"))


def test_a_model_that_never_ends_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONWEB_MAX_MODEL_SECONDS", "1.5")
    info, flag = helper.make_tensor_value_info, TensorProto.BOOL
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["again"]), helper.make_node("Neg", ["before"], ["after"])],
        "body",
        [info("turn", TensorProto.INT64, []), info("go", flag, []), info("before", TensorProto.FLOAT, None)],
        [info("again", flag, []), info("after", TensorProto.FLOAT, None)],
    )
    model = model_of([helper.make_node("Loop", ["", "yes", "x"], ["y"], body=body)], yes=True)
    with pytest.raises(InputError, match=r"limit of 1\.5 s"):
        segmentation.load_model(saved(model, tmp_path / "m.onnx"))


def test_the_process_is_confined_and_is_replaced_when_it_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("LESIONWEB_SECRET_KEY", "made-up")
    method = segmentation.load_model(saved(dark_blue(gain=0.123), tmp_path / "m.onnx"))
    process = guard_of(method.function.sha256)._process
    assert b"made-up" not in Path(f"/proc/{process.pid}/environ").read_bytes()
    assert "Max open files 0 0" in " ".join(Path(f"/proc/{process.pid}/limits").read_text().split())
    process.kill()
    process.wait()
    assert segmentation.segment(PHOTO, method).all()
