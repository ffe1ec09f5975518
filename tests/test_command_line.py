import re
import subprocess
import sys

import pytest
from django.core.management import get_commands

from lesionweb.cli import main as cli
from tests.installation import Installation

OURS = {name for name, app in get_commands().items() if app.startswith("lesionweb.")}


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"]])
def test_help_lists_each_of_our_commands_with_a_line(words, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["lesionweb", *words])
    cli.main()
    listed = re.findall(r"^  (\w+)  +\w.{15,}$", capsys.readouterr().out, re.MULTILINE)
    assert sorted(listed) == sorted([*OURS, "changepassword"])
    assert listed.index("import_dataset") < listed.index("evaluate") < listed.index("report")


def test_help_loads_neither_the_site_nor_numpy_and_makes_no_data_folder(tmp_path):
    assert "evaluate" in cli.LOADED_ALONE
    script = """
import sys
from contextlib import suppress
from lesionweb.cli import main as cli
for name in cli.LOADED_ALONE:
    for words in ([name, "--help"], ["help", name]):
        sys.argv = ["lesionweb", *words]
        with suppress(SystemExit):
            cli.main()
assert not {"numpy", "django.db.models", "lesionweb.settings"} & set(sys.modules)
"""
    environment = Installation(tmp_path / "data").environment
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"^usage: lesionweb (\w+)", done.stdout, re.MULTILINE)[::2] == list(cli.LOADED_ALONE)
    assert not (tmp_path / "data").exists()


def test_djangos_commands_are_named_on_request(installation):
    assert {"dumpdata", *OURS} <= set(installation.run("help", "--commands").stdout.split())
