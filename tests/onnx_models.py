"""Tiny ONNX models whose answers are known: lesion is where the blue channel is darker than `DARK`."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DARK = 110
BLUE = {"0-1": (0, 255), "0-255": (0, 1), "imagenet": (255 * 0.406, 255 * 0.225), "centred": (127.5, 127.5)}


def model_of(nodes, *, shape=(1, 3, 48, 64), kind=TensorProto.FLOAT, outputs=("y",), **constants):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def dark_blue(
    *,
    input="0-1",
    bgr=False,
    channels=1,
    ending=(),
    last=False,
    size=(48, 64),
    batch=1,
    kind=TensorProto.FLOAT,
    gain=0.1,
):
    """The lesion's logit is `gain` × (DARK − blue). `ending` names further operators, such as Sigmoid."""
    offset, divisor = BLUE[input]
    weights, bias = np.zeros((channels, 3, 1, 1), np.float32), np.full(channels, 3 * (channels > 1), np.float32)
    weights[-1, 0 if bgr else 2] = -gain * divisor
    bias[-1] += gain * (DARK - offset)
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["floats"], ["first"], perm=[0, 3, 1, 2] if last else [0, 1, 2, 3]),
        helper.make_node("Conv", ["first", "weights", "bias"], ["0"]),
    ]
    for at, name in enumerate(ending):
        nodes.append(helper.make_node(name, [str(at)], [str(at + 1)], **{"axis": 1} if "max" in name.lower() else {}))
    nodes.append(helper.make_node("Transpose", [str(len(ending))], ["y"], perm=[0, 2, 3, 1] if last else [0, 1, 2, 3]))
    shape = (batch, *size, 3) if last else (batch, 3, *size)
    return model_of(nodes, shape=shape, kind=kind, weights=weights, bias=bias)


def saved(model, path):
    onnx.save(model, path)
    return path
