"""The tuned methods' default parameters, and the cases that they were fitted on."""

import json
from pathlib import Path
from typing import Any

TUNED_FILE = Path(__file__).with_name("tuned.json")
"""Written by `python -m benchmarks.tune_defaults`."""

TUNED_VALUES: dict[str, dict[str, Any]] = json.loads(TUNED_FILE.read_text())

TUNED_ON = frozenset((Path(__file__).with_name("weights") / "network-cases.txt").read_text().split())
"""ISIC 2017 `train`, which is also what the network learned from."""
