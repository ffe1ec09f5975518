"""The `lesionweb` command, which is also `manage.py`."""

import atexit
import gc
import os
import sqlite3
import sys

import django
from django.core.management import execute_from_command_line, load_command_class
from django.db import OperationalError

from lesionweb.cli.command_list import command_list
from lesionweb.data_folder import require_data
from lesionweb.version import __version__
from segmentation.errors import InputError

LIBRARY_ONLY = {"segment", "score"}
"""These start without Django's apps, settings or data folder."""

LOADED_ALONE = dict.fromkeys(("segment", "score", "import_model", "evaluate"), "lesionweb.evaluation") | dict.fromkeys(
    ("import_dataset", "import_predictions", "undo_import"), "lesionweb.importing"
)
"""These, by their apps, import the site only as they run, so their help needs no start of Django."""

HELP_FLAGS = {"-h", "--help"}
NOT_MIGRATED_FIRST = {"help", "check", "makemigrations", "migrate", "showmigrations", "backup", "restore"}
NEED_DATA = {"backup", "verify"}
LARGE_BLOCK = 16 * 2**20
"""Once glibc has freed a block this large it reuses memory for pictures, which spares an import a tenth of its time."""


def main() -> None:
    # Work is spread over processes. A thread pool inside each would only compete with the others.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")

    bytes(LARGE_BLOCK)
    atexit.register(gc.freeze)  # Collecting cycles on the way out would take a quarter of a second.
    name, *rest = sys.argv[1:] or ["help"]
    if name == "help" and rest and rest[0] in LOADED_ALONE:
        name, rest = rest[0], ["--help"]
    if name in {"version", "--version"}:
        print(__version__)
    elif name in HELP_FLAGS or (name == "help" and HELP_FLAGS.issuperset(rest)):
        print(command_list())
    elif name in LIBRARY_ONLY or (name in LOADED_ALONE and HELP_FLAGS.intersection(rest)):
        load_command_class(LOADED_ALONE[name], name).run_from_argv([sys.argv[0], name, *rest])
    else:
        try:
            _run_with_site(name)
        except (OperationalError, sqlite3.DatabaseError) as error:
            from lesionweb.operations.outages import is_full_disk

            if is_full_disk(error):
                sys.exit("CommandError: The disk is full. Nothing is lost; run the command again once there is room.")
            sys.exit(f"CommandError: The database cannot be used: {str(error).splitlines()[0]}")
        except (InputError, OSError) as error:
            sys.exit(f"CommandError: {error}")


def _run_with_site(name: str) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lesionweb.settings")
    helps = HELP_FLAGS.intersection(sys.argv)
    if name in NEED_DATA and not helps:
        require_data()
    if name not in NOT_MIGRATED_FIRST and not helps:
        from lesionweb.schema import migrate_if_needed

        django.setup()
        migrate_if_needed()
    execute_from_command_line(sys.argv)
