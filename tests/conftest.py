import json
import os
import subprocess
import sys

import pytest
from helpers import BUILD, EXACTQ, SOURCE

# The Python package reads this, in whatever folder a test has moved to.
os.environ["EXACTQ_BUILD"] = str(BUILD)


class Exactq:
    """Runs the program in a scratch folder, where it may save cases."""

    path = EXACTQ

    def __init__(self, folder, command=(EXACTQ,)):
        self.folder = folder
        self.command = command

    def run(self, words, *more, text=None):
        command = [*self.command, *words.split(), *map(str, more)]
        return subprocess.run(
            command, input=text, capture_output=True, text=True, cwd=self.folder, check=False
        )

    def json(self, status, words, *more, text=None):
        done = self.run(words, *more, "--json", text=text)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def exactq(tmp_path):
    return Exactq(tmp_path)


@pytest.fixture
def exactq_package(tmp_path, monkeypatch):
    """The command as the Python package gives it."""
    monkeypatch.setenv("PYTHONPATH", str(SOURCE / "python"), prepend=os.pathsep)
    return Exactq(tmp_path, (sys.executable, "-m", "exactq"))
