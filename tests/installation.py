"""A real installation in a folder of its own: commands and the server, each in its own process."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]
PASSWORD = "a synthetic pass phrase"


class Installation:
    def __init__(self, folder, **environment):
        inherited = {k: v for k, v in os.environ.items() if k not in {"DJANGO_SETTINGS_MODULE", "DATABASE_URL"}}
        self.folder = folder
        self.environment = inherited | {"LESIONWEB_DATA": str(folder)} | environment

    def run(self, *args, check=True):
        done = subprocess.run([*MANAGE, *map(str, args)], env=self.environment, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, *args):
        return subprocess.Popen(
            [*MANAGE, *map(str, args)], env=self.environment, stdout=subprocess.PIPE, text=True, start_new_session=True
        )

    def python(self, code):
        """Run code with Django set up, and return what it prints."""
        return self.run("shell", "--verbosity", "0", "--command", code).stdout

    @contextmanager
    def serving(self, workers=1):
        """Run the server on a free port. Sets `url`, and `process`, whose output goes on after the address."""
        self.process = self.start("serve", "--port", "0", "--workers", workers)
        try:
            self.url = re.search(r"http://[^/]+", self.process.stdout.readline())[0]
            yield self
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()

    def create_first_admin(self, page, username="admin"):
        page.goto(re.search(r"http://\S+", self.process.stdout.readline())[0])
        page.get_by_label("Username").fill(username)
        page.locator("[name=password1]").fill(PASSWORD)
        page.locator("[name=password2]").fill(PASSWORD)
        page.get_by_role("button", name="Create admin").click()
        page.get_by_role("link", name="Datasets").first.wait_for()

    def log_in(self, page, username="admin"):
        page.goto(f"{self.url}/accounts/login/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("link", name="Datasets").first.wait_for()
