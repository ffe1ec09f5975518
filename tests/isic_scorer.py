"""The ISIC challenge's own scorer, as a fixture."""

import json
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent.parent / ".venv/isic-scorer/bin/isic-challenge-scoring"


@pytest.fixture
def isic_scorer():
    """Score a folder of predictions against a folder of references, and return the means."""
    if not PROGRAM.exists():
        pytest.skip("no isic-challenge-scoring; run scripts/install-isic-scorer")

    def score(truth, predictions):
        output = subprocess.check_output([PROGRAM, "--output", "json", "segmentation", truth, predictions])
        return json.loads(output)["macro_average"]

    return score
