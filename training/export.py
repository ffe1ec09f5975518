"""Write a checkpoint as the shipped network: `python -m training.export CHECKPOINT FOLDER`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from training.model import SIDE, Answer, LesionNetwork


def export(checkpoint: Path, folder: Path) -> None:
    """Write the averaged weights to `network.onnx`."""
    saved = torch.load(checkpoint)
    model = LesionNetwork(saved["recipe"]["backbone"], pretrained=False).eval()
    model.load_state_dict({name: saved["average"][f"module.{name}"] for name in model.state_dict()})
    write_onnx(model, Answer._fields, folder / "network.onnx")


def write_onnx(model: torch.nn.Module, outputs: Sequence[str], path: Path) -> None:
    """Write a model that takes one square RGB picture, named `rgb`."""
    program = torch.onnx.export(
        model, (torch.zeros(1, 3, SIDE, SIDE),), input_names=["rgb"], output_names=outputs, opset_version=20
    )
    assert program is not None
    network = program.model_proto
    _drop_source_notes(network.graph)
    _store_as_float16(network.graph)
    onnx.checker.check_model(network)
    path.parent.mkdir(parents=True, exist_ok=True)
    # A running server must never find half a file.
    path.with_suffix(".part").write_bytes(network.SerializeToString())
    path.with_suffix(".part").replace(path)


def _drop_source_notes(graph: onnx.GraphProto) -> None:
    """Remove the exporter's stack traces, whose paths would make the file's hash differ between machines."""
    for part in (graph, *graph.node, *graph.initializer, *graph.value_info, *graph.input, *graph.output):
        part.ClearField("metadata_props")


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """Halve the file. onnxruntime folds the casts away on loading, so the arithmetic stays float32."""
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 1024:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path, help="segmentation/methods/weights replaces the built-in network")
    options = parser.parse_args()
    export(options.checkpoint, options.folder)


if __name__ == "__main__":
    main()
