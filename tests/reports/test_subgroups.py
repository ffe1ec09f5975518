import html
import io
import re

import pytest
from django.core.management import call_command

from tests.factories import finished_run
from tests.reports.rectangles import add_cases, get, page_tables, upload


@pytest.fixture
def run(dataset):
    """One method, which does badly on the twelve cases of brown skin."""
    for number in range(36):
        (case,) = add_cases(dataset, 1, start=number, ita=str(-20 + number if number < 12 else 30 + number))
        if number % 3 == 0:
            case.tags.create(text="ruler")
    return finished_run(dataset, upload(dataset, "mine", [*range(12, 24), *[36, 38, 40, 34] * 6]).name)


def test_a_weak_spot_is_named_with_its_gallery(owner_client, run):
    (spot,) = page_tables(owner_client, "compare", run)["Groups that stand out"].values()
    assert list(spot.values())[:5] == ["mine", "ITA: −30 to 10 (brown)", "12", "0.438", "0.925"]
    link = re.search(r'href="([^"]*)">ITA: ', get(owner_client, "compare", run).decode())[1]
    gallery = owner_client.get(html.unescape(link))
    assert [row.case.name for row, _ in gallery.context["rows"]] == [f"ISIC_{number:07}" for number in range(12)]


def test_the_command_breaks_down_by_ranges_and_tags(run):
    def printed(*args):
        call_command("report", "Synthetic", *args, stdout=(out := io.StringIO()))
        return out.getvalue()

    text = printed("--by", "ita", "--metric", "dice")
    assert "mine has a mean Dice of" in text and "mine does worst where ITA is −30 to 10 (brown)." in text
    assert re.search(r"\[−30 to 10 \(brown\)\]\nmine +0\.604 +0\.\d+ to 0\.\d+ +−0\.35\d +< 0\.001 +12", text)
    assert re.search(r"\[ruler\]\nmine .* 12 .*\n\[no tag\]\nmine .* 24 ", printed("--by", "tag"))
    assert "12 cases with ita < 41" in printed("--where", "ita<41")
