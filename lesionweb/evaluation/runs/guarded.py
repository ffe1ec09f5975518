"""Run a method so that one which hangs, or kills its process, costs one result and no more.

Normally it runs in the worker, under a watchdog that ends the process. A case that has lost workers is tried last with
each method in a process of its own, which shows whose fault it was.
"""

import faulthandler
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from segmentation.errors import InputError
from segmentation.methods import get_method
from segmentation.methods.base import Method
from segmentation.photo import Photo
from segmentation.segmenting import Outcome, apply_method

STDERR = 2


class MethodFailed(Exception):
    """The message says why, for the user."""


@contextmanager
def watched(seconds: float, *, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Run a method's code inside. Any exception but those `passing` becomes MethodFailed."""
    # Unlike a signal, this also ends a method that hangs in compiled code.
    faulthandler.dump_traceback_later(seconds, exit=True, file=STDERR)
    try:
        yield
    except passing:
        raise
    except InputError as error:
        raise MethodFailed(str(error)) from error
    except (Exception, SystemExit) as error:
        raise MethodFailed(f"{type(error).__name__}: {error}") from error
    finally:
        faulthandler.cancel_dump_traceback_later()


def run_watched(photo: Photo, method: Method, params: dict[str, Any], seconds: float) -> Outcome:
    with watched(seconds):
        return apply_method(photo, method, method.params(params))


def run_apart(photo: Photo, key: str, params: dict[str, Any], seconds: float) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps((Photo(photo.pixels, photo.full_shape), key, params, seconds)))
        command = [sys.executable, "-m", __name__, str(exchange)]
        child = subprocess.run(command, stderr=subprocess.PIPE, cwd=Path(__file__).parents[3], check=False)
        answer = pickle.loads(exchange.read_bytes())
    if isinstance(answer, Outcome):
        return answer
    if isinstance(answer, str):
        raise MethodFailed(answer)
    if b"Timeout (" in child.stderr:
        raise MethodFailed(f"The method took longer than the limit of {seconds:g} s.")
    raise MethodFailed(f"The method ended its process (exit status {child.returncode}).")


def _answer(exchange: Path) -> None:
    answer: Outcome | str
    try:
        photo, key, params, seconds = pickle.loads(exchange.read_bytes())
        outcome = run_watched(photo, get_method(key), params, seconds)
        answer = Outcome(outcome.mask, outcome.confidence, ())
    except MethodFailed as error:
        answer = str(error)
    exchange.write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
