import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from segmentation.synthetic import draw_lesion
from tests.made_up import jaccard

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"
MAKE_TOKEN = """
from lesionweb.accounts.models import User
from lesionweb.accounts.tokens import create_token
print(create_token(user=User.objects.create_superuser("admin"), name="training"))
"""


def test_the_training_script_prints_its_models_true_score_and_the_reference_works_offline(site, page, tmp_path):
    photos, expected = tmp_path / "photos", []
    photos.mkdir()
    for seed in range(3):
        pixels, truth = draw_lesion(seed, (96, 128))
        Image.fromarray(pixels).save(photos / f"c{seed}.jpg")
        Image.fromarray(truth).save(photos / f"c{seed}_segmentation.png")
        expected.append(jaccard(np.array(Image.open(photos / f"c{seed}.jpg"))[..., 2] < 110, truth))
    (photos / "splits.csv").write_text("image,split\nc0,test\nc1,test\nc2,train\n")
    site.run("import_dataset", photos, "--dataset", "Drawn")
    token = site.python(MAKE_TOKEN).strip()

    script = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    environment = os.environ | {"LESIONWEB_URL": site.url, "LESIONWEB_TOKEN": token}
    command = [sys.executable, "-c", script, "Drawn", photos]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert re.search(rf"\d\. my-model +{np.mean(expected[:2]):.3f}\n", done.stdout), done.stdout

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    assert page.goto(f"{site.url}/api/docs").ok
    expect(page.get_by_text("Upload Predictions")).to_be_visible()
    assert all(url.startswith((site.url, "data:")) for url in asked)
