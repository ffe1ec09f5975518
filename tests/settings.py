"""The product's own settings, with a data folder that lasts for one test session."""

import atexit
import os
import shutil
import tempfile

os.environ["LESIONWEB_DATA"] = tempfile.mkdtemp(prefix="lesionweb-test-")
atexit.register(shutil.rmtree, os.environ["LESIONWEB_DATA"], ignore_errors=True)

from lesionweb.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):  # noqa: F405
    # In memory, a live server's threads would have to share one connection.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA / "test.sqlite3")}  # noqa: F405
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # noqa: F405
