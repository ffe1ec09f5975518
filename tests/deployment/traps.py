"""A plug-in method that stops on chosen photos until a test lets it go, so that a fault strikes in mid-turn."""

from tests.lab import query, until

PLUG_IN = """
import os, time
from pathlib import Path
from segmentation.methods.base import Method, Params, Segmentation

def outline(photo, params):
    trap = Path(__file__).with_name(f"trap-{photo.full_shape[1]}")
    if trap.exists():
        caught = trap.rename(trap.with_name("springing"))
        caught.write_text(str(os.getpid()))
        caught = caught.rename(trap.with_name("caught"))
        while caught.exists():
            time.sleep(0.05)
    return Segmentation(photo.pixels[..., 2] < 110)

TRAPPED = Method("Trapped", "Waits on some photos.", outline, Params())
"""
CASES, FIRST_WIDTH = 12, 64
ADD_CASES = f"""
from lesionweb.datasets.services import create_dataset
from tests.factories import add_case, finished_run

for name in "Calm", "Disturbed":
    dataset = create_dataset(name=name, owner=None)
    for number in range({CASES}):
        add_case(dataset, f"c{{number:02}}", seed=number, shape=(48, {FIRST_WIDTH} + number))
    if name == "Calm":
        finished_run(dataset, "trapped", "otsu")
"""
START_RUN = """
from lesionweb.datasets.models import Dataset
from lesionweb.evaluation.configurations.services import configure
from lesionweb.evaluation.runs.services import start_run

start_run(dataset=Dataset.objects.get(name="Disturbed"), configurations=[configure("trapped"), configure("otsu")])
"""
OUTCOME = """
SELECT c.name, m.name, r.error, p.area, CAST(s."values" AS TEXT) FROM evaluation_result r
JOIN evaluation_runcase rc ON rc.id = r.run_case_id JOIN datasets_case c ON c.id = rc.case_id
JOIN evaluation_configuration m ON m.id = r.configuration_id
JOIN evaluation_prediction p ON p.id = r.prediction_id JOIN evaluation_score s ON s.id = r.score_id
WHERE c.dataset_id = {} ORDER BY 1, 2
"""


class Traps:
    """Gives a site two datasets of the same cases: `Calm`, with a finished run, and `Disturbed`."""

    def __init__(self, site, folder, *, at):
        self.site, self.folder = site, folder
        (info := folder / "trapped-1.dist-info").mkdir(parents=True)
        (folder / "trapped.py").write_text(PLUG_IN)
        (info / "METADATA").write_text("Name: trapped\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[lesionweb.methods]\ntrapped = trapped:TRAPPED\n")
        site.environment["PYTHONPATH"] = str(folder)
        site.python(ADD_CASES)
        for number in at:
            (folder / f"trap-{FIRST_WIDTH + number}").touch()

    def start_run(self):
        self.site.python(START_RUN)

    def caught(self):
        """Wait for the next trap to hold a process, and return its pid."""
        until((self.folder / "caught").exists, 120)
        return int((self.folder / "caught").read_text())

    def release(self):
        (self.folder / "caught").unlink()

    def assert_nothing_is_lost_or_doubled(self):
        site, runs = self.site, "SELECT state, done_count, failed_count FROM evaluation_run"
        until(lambda: query(site, runs) == [("finished", CASES, 0)] * 2, 120)
        calm, disturbed = (query(site, OUTCOME.format(dataset)) for dataset in (1, 2))
        assert disturbed == calm and len(calm) == 2 * CASES
        assert query(site, "SELECT COUNT(*) FROM evaluation_prediction") == [(4 * CASES,)]
