"""Run an untrusted ONNX file in a process of its own, under limits of memory and time.

A message is a line of JSON and then as many bytes as it announces. The first carries the file and is answered with
the graph's inputs and outputs; each later one carries a picture. Nothing that comes back is unpickled.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import InputError
from segmentation.io.limits import GB, Limits

MOST_VALUES = 4096**2
"""In one output."""

LONGEST_LINE = 1024**2
IDLE_SECONDS = 60
"""A process is reused for this long after its last picture. Some time later it ends itself, and frees its memory."""

MOST_PROCESSES = 8
PASSED_ON = ("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT")
"""The rest of the environment may hold the site's passwords."""

REFUSALS = {
    "unreadable": "The file is not an ONNX model, or it is damaged or truncated.",
    "external": "The model keeps its weights in another file. Export it as one file: give torch.onnx.export "
    "external_data=False, or call onnx.save(onnx.load('model.onnx'), 'whole.onnx').",
    "custom": "The model uses the custom operator {detail}. Export it with ONNX's standard operators only.",
    "large": f"The model's output is {{detail}}, over the limit of {MOST_VALUES:,} values.",
    "memory": "The model needs more than the limit of {memory:g} GB of memory (LESIONWEB_MAX_MODEL_MEMORY_GB).",
    "time": "The model took longer than the limit of {seconds:g} s (LESIONWEB_MAX_MODEL_SECONDS).",
    "ended": "The model ended its process. It may need more than the limit of {memory:g} GB of memory "
    "(LESIONWEB_MAX_MODEL_MEMORY_GB).",
    "failed": "ONNX Runtime cannot run the model: {detail}",
}


class ModelError(InputError):
    """The guarded process refused or failed. `kind` is a key of `REFUSALS`."""

    kind = "failed"


class Guard:
    """One model's process. It starts when needed, and again after a failure or a rest. Threads take turns."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ends: dict[str, Any] = {}
        self._used = 0.0
        self._lock = threading.RLock()

    def start(self, read: Callable[[], bytes]) -> dict[str, Any]:
        """Have the model ready, and return its graph's `inputs` and `outputs`. `read` gives the file if need be."""
        with self._lock:
            if not self._process or self._process.poll() is not None or time.monotonic() - self._used > IDLE_SECONDS:
                self.stop()
                content, self._limits = read(), Limits.current()
                memory, seconds = int(self._limits.max_model_memory_gb * GB), self._limits.max_model_seconds
                self._process = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        Path(__file__).with_name("child.py"),
                        str(memory),
                        str(seconds + 2 * IDLE_SECONDS),
                    ],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env={name: os.environ[name] for name in PASSED_ON if name in os.environ}
                    | {"ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,  # Ctrl-C is for the parent.
                )
                self._ends, _ = self._ask({}, content)
            return self._ends

    def run(self, read: Callable[[], bytes], picture: NDArray[Any], *, batch: int, output: str) -> NDArray[np.float32]:
        """Return one output for `picture`, which is given `batch` times over, or with no batch axis if that is 0."""
        asked = {"shape": picture.shape, "dtype": picture.dtype.name, "batch": batch, "output": output}
        with self._lock:
            self.start(read)
            answer, body = self._ask(asked | {"most": MOST_VALUES}, picture.tobytes())
        return np.frombuffer(body, np.float32).reshape(answer["shape"])

    def stop(self) -> None:
        with self._lock, suppress(BrokenPipeError):
            if process := self._process:
                self._process = None
                with process:
                    process.kill()

    def _ask(self, asked: dict[str, Any], body: bytes) -> tuple[dict[str, Any], bytes]:
        process, seconds, began = self._process, self._limits.max_model_seconds, time.monotonic()
        assert process and process.stdin and process.stdout
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        try:
            process.stdin.writelines([json.dumps(asked | {"bytes": len(body)}).encode() + b"\n", body])
            process.stdin.flush()
            answer = json.loads(process.stdout.readline(LONGEST_LINE))
            body = process.stdout.read(min(abs(answer["bytes"]), 4 * MOST_VALUES))
            if len(body) != answer["bytes"]:
                raise EOFError
        except OSError, ValueError, EOFError:
            answer = {"refused": "time" if time.monotonic() - began >= seconds else "ended", "detail": ""}
        except BaseException:  # After Ctrl-C in a notebook, this answer must not be taken for the next picture's.
            self.stop()
            raise
        finally:
            timer.cancel()
        self._used = time.monotonic()
        if kind := answer.get("refused"):
            self.stop()
            detail = " ".join(answer["detail"].split())[:300]
            error = ModelError(
                REFUSALS[kind].format(detail=detail, memory=self._limits.max_model_memory_gb, seconds=seconds)
            )
            error.kind = kind
            raise error
        return answer, body


_guards: dict[tuple[int, str], Guard] = {}
"""By process and model, the least recently used first: a fork must not talk to its parent's children."""

_choosing = threading.Lock()


def guard_of(sha256: str) -> Guard:
    """Return this process's guard for the model with that hash."""
    key = os.getpid(), sha256
    with _choosing:
        guard = _guards[key] = _guards.pop(key) if key in _guards else Guard()
        surplus = [_guards.pop(each) for each in _own_keys()[:-MOST_PROCESSES]]
    for each in surplus:
        each.stop()
    return guard


@atexit.register
def stop_all() -> None:
    for key in _own_keys():
        _guards.pop(key).stop()


def _own_keys() -> list[tuple[int, str]]:
    return [key for key in _guards if key[0] == os.getpid()]
