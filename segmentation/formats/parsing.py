"""Parse annotation files within the limits, with errors that name the cause."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError

import msgspec
import numpy as np
import yaml
from defusedxml import DefusedXmlException

from segmentation.errors import InputError
from segmentation.io.entries import Entry
from segmentation.io.limits import Limits

DEEPEST = 64
_NO_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"\\/bfnrtu'))  # The letters are those that may follow a backslash.


@contextmanager
def explained() -> Iterator[None]:
    """Turn a parser's failure inside the block into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except DefusedXmlException as error:
        raise InputError("The XML declares entities, which are never expanded; remove its DOCTYPE.") from error
    except (msgspec.DecodeError, ParseError, yaml.YAMLError, ValueError, OverflowError) as error:
        raise InputError(f"The annotations are damaged or incomplete: {' '.join(str(error).split())[:200]}.") from error
    except KeyError as error:
        raise InputError(f"The annotations are incomplete: {error} is missing.") from error


def content_of(entry: Entry) -> bytes:
    Limits.current().check_annotations(entry.size)
    return entry.read().removeprefix(BOM_UTF8)


def check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise InputError(f"The file is nested more than {DEEPEST} levels deep, which no annotation file is.")


def json_of(entry: Entry) -> bytes:
    """Return a JSON file's text, if its size and depth are within the limits."""
    content = content_of(entry)
    unescaped = re.sub(rb"\\.", b"", content.translate(None, _NO_STRUCTURE))
    brackets = re.sub(rb'"[^"]*"?', b"", unescaped).translate(None, b"\\/bfnrtu")
    steps = np.frombuffer(brackets.translate(bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")), np.int8)
    # Any depth past the limit is reached by way of the one just above it, which a byte can hold.
    check_depth(int(steps.cumsum(dtype=np.int8).max(initial=0)))
    return content


def is_list(content: bytes) -> bool:
    """Tell JSON that is a list from JSON that is an object, without parsing it."""
    return re.match(rb"\s*\[", content) is not None


def decode[Value](content: bytes | msgspec.Raw, kind: type[Value]) -> Value:
    """Parse JSON as `kind`, taking `"3"` and `3.0` for 3 as other readers do."""
    return msgspec.json.decode(content, type=kind, strict=False)


def yaml_of(entry: Entry) -> Any:
    """Parse YAML with every scalar left a text, so that a class may be called `no`."""
    Limits.current().check_table(entry.size)
    content, depth = entry.read(), 0
    for event in yaml.parse(content, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        check_depth(depth)
    return yaml.load(content, yaml.BaseLoader)
