"""The guarded process, which alone parses and runs an ONNX file. `guard.py` starts it and describes its messages.

It is run by its path and imports nothing of this package, so that it starts the same way however that is installed.
"""

import json
import signal
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
VENDORS = ("ai.onnx", "com.", "org.pytorch")
"""In these domains the runtime has operators of its own, which it would prefer to a model's function of that name."""

REARRANGING = {"Cast", "Gather", "Identity", "Reshape", "Resize", "Slice", "Squeeze", "Transpose", "Unsqueeze"}
"""Operators that leave logits as logits, and probabilities as probabilities."""


class Refused(Exception):
    """Its arguments are a kind of refusal, which the parent words, and a detail."""


def confine(memory: int) -> None:
    """From here on, use at most `memory` bytes, and open no file or socket."""
    if sys.platform == "linux":
        import resource

        for kind, most in (
            (resource.RLIMIT_AS, memory),
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_FSIZE, 0),
            (resource.RLIMIT_NOFILE, 0),
            (resource.RLIMIT_NPROC, 0),
        ):
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)


def end_in(seconds: float) -> None:
    """The parent keeps the time limits. This ends a process that is idle, or whose parent has died."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)


def parts_of(message: Message) -> Iterator[Message]:
    """Yield every nested message, so that subgraphs, functions and attributes are checked like the main graph."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type:
            value = getattr(message, field.name)
            for part in [value] * message.HasField(field.name) if isinstance(value, Message) else value:
                yield from parts_of(part)


def check(content: bytes) -> dict[str, str]:
    """Refuse what reaches outside the file. Return the operator that computes each output."""
    try:
        model = onnx.ModelProto.FromString(content)
    except DecodeError as error:
        raise Refused("unreadable", "") from error
    if not model.graph.node or not model.opset_import:
        raise Refused("unreadable", "")
    own_functions = {(each.domain, each.name) for each in model.functions if not each.domain.startswith(VENDORS)}
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location == part.EXTERNAL or part.external_data):
            raise Refused("external", "")
        is_foreign = isinstance(part, onnx.NodeProto) and part.domain not in STANDARD_DOMAINS
        if is_foreign and (part.domain, part.op_type) not in own_functions:
            raise Refused("custom", f"{part.domain}.{part.op_type}")
    makers = {name: node for node in model.graph.node for name in node.output}

    def last_operator(name: str) -> str:
        left = dict(makers)
        while (node := left.pop(name, None)) and node.op_type in REARRANGING and node.input:
            name = node.input[0]
        return str(node.op_type) if node else ""

    return {output.name: last_operator(output.name) for output in model.graph.output}


def load(content: bytes) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    operators = check(content)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.load_model_format", "ONNX")  # The format that was checked.
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    return session, {
        "inputs": [
            {"name": each.name, "type": each.type, "shape": [n if isinstance(n, int) else None for n in each.shape]}
            for each in session.get_inputs()
        ],
        "outputs": [
            {"name": each.name, "type": each.type, "operator": operators[each.name]} for each in session.get_outputs()
        ],
    }


def run(session: onnxruntime.InferenceSession, asked: dict[str, Any], body: bytes) -> tuple[dict[str, Any], bytes]:
    picture, batch = np.frombuffer(body, asked["dtype"]).reshape(asked["shape"]), asked["batch"]
    [values] = session.run(
        [asked["output"]], {session.get_inputs()[0].name: np.stack([picture] * batch) if batch else picture}
    )
    values = values[0] if batch > 1 and values.ndim else values
    if values.size > asked["most"]:
        raise Refused("large", " × ".join(map(str, values.shape)))
    return {"shape": values.shape}, values.astype(np.float32).tobytes()


def serve(memory: int, seconds: float) -> None:
    questions, answers, session = sys.stdin.buffer, sys.stdout.buffer, None
    confine(memory)
    while line := questions.readline():
        end_in(seconds)
        asked, body = json.loads(line), b""
        try:
            if session is None:
                session, answer = load(questions.read(asked["bytes"]))
            else:
                answer, body = run(session, asked, questions.read(asked["bytes"]))
        except Refused as refusal:
            answer = dict(zip(("refused", "detail"), refusal.args, strict=True))
        except Exception as error:  # The runtime's errors share no base class.
            short = isinstance(error, MemoryError) or "bad_alloc" in str(error) or "allocate memory" in str(error)
            answer = {"refused": "memory" if short else "failed", "detail": str(error)}
        answers.write(json.dumps(answer | {"bytes": len(body)}).encode() + b"\n" + body)
        answers.flush()
        end_in(seconds)


if __name__ == "__main__":
    serve(int(sys.argv[1]), float(sys.argv[2]))
