import json
import subprocess

import pytest
from helpers import EXACTQ


class Exactq:
    """Runs the program in a scratch folder, where it may save cases."""

    path = EXACTQ

    def __init__(self, folder):
        self.folder = folder

    def run(self, words, *more, text=None):
        command = [self.path, *words.split(), *map(str, more)]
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
