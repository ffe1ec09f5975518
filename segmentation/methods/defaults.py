"""The tuned methods' default parameters, and the cases that they were fitted on."""

import json
from pathlib import Path
from typing import Any

from segmentation.audit.known_photos import isic_names

TUNED_FILE = Path(__file__).with_name("tuned.json")
"""Written by `python -m benchmarks.tune_defaults`."""

TUNED_VALUES: dict[str, dict[str, Any]] = json.loads(TUNED_FILE.read_text())

TUNED_STEPS = {name: value for name, value in TUNED_VALUES["threshold"].items() if name != "bias"}
"""The shared steps as `threshold` has them."""

TUNED_ON = isic_names()
"""ISIC 2017 `train`, which the network learned from too, and `validation`, which chose among the results."""
