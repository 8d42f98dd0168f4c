import os
import subprocess

import pytest
from helpers import BUILD, SOURCE


@pytest.fixture
def script(tmp_path):
    """Runs a program of fuzz/ on the ordinary build's harnesses, clear of the caller's settings."""

    def run(name, *arguments, **settings):
        ours = ("FUZZ_", "EXACTQ_FUZZ_", "CI", "REQUIRE_TARGETS")
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
        defaults = {"FUZZ_PROGRAMS": BUILD, "FUZZ_WORK": tmp_path, "FUZZ_SEED": 1, "JOBS": 1}
        return subprocess.run(
            [SOURCE / "fuzz" / name, *arguments],
            env=inherited | {key: str(value) for key, value in (defaults | settings).items()},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )

    return run
