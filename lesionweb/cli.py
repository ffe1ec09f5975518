"""The `lesionweb` command, which is also `manage.py`."""

import os
import sys

from django.core.management import execute_from_command_line, load_command_class

LIBRARY_ONLY = {"segment", "score"}
"""These start without Django's apps, settings or data folder."""

NOT_MIGRATED_FIRST = {"help", "version", "check", "makemigrations", "migrate", "showmigrations", "restore"}


def main() -> None:
    # Work is spread over processes. A thread pool inside each would only compete with the others.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")

    name = sys.argv[1] if len(sys.argv) > 1 and not sys.argv[1].startswith("-") else "help"
    if name in LIBRARY_ONLY:
        load_command_class("lesionweb.evaluation", name).run_from_argv(sys.argv)
        return

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "lesionweb.settings")
    if name not in NOT_MIGRATED_FIRST and not {"-h", "--help"} & set(sys.argv):
        from lesionweb.schema import migrate_if_needed

        migrate_if_needed()
    execute_from_command_line(sys.argv)
