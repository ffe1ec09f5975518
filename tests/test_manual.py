"""Run the manual's examples in the folder that its first page sets up. Other tests run the API's and the plug-in's."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.installation import MANAGE, Installation

ROOT = Path(__file__).parent.parent
PAGES = [
    "outlining",
    "importing",
    "running",
    "methods",
    "metrics",
    "comparing",
    "clicks",
    "tuning",
    "python",
    "audit",
    "exporting",
]


def examples(page):
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.S):
        if language == "python":
            yield [sys.executable, "-c", code]
        elif language == "sh":
            lines = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
            yield from ([*MANAGE, *words[1:]] for words in lines if words[:1] == ["lesionweb"])


def follow(page, folder):
    commands = list(examples(page))
    assert commands
    for command in commands:
        environment = Installation(folder / "data").environment
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("manual")
    follow("first-comparison", made)
    return made


def test_the_first_comparison_ends_with_a_report_and_scores(folder):
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
    assert len((folder / "scores.csv").read_text().splitlines()) == 1 + 24


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(folder, page):
    follow(page, folder)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted(ROOT.glob("docs/*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    listed = (ROOT / "README.md").read_text()
    assert [page.name for page in pages if f"({os.path.relpath(page, ROOT)})" not in listed] == []
