"""For script tests: where things are, and ways to run programs that must succeed."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["EXACTQ_BUILD"]).resolve()
EXACTQ = BUILD / "exactq"


def run(*command, cwd=None, **environment):
    """Runs a command that must succeed, clear of any outer make, and returns its output."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | {"MAKEFLAGS": ""} | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def ops_and_dialects():
    """Each op in each dialect that has kernels, as the first arguments of `exactq check`."""
    rows = json.loads(run(EXACTQ, "dialects", "--json"))["dialects"]
    return [
        ["min_max"],
        *([row["op"], "--dialect", row["dialect"]] for row in rows if row["has_kernels"]),
    ]


def assert_check_passes(arguments, target, cases, program=EXACTQ, **environment):
    options = ["--target", target, "--cases", cases, "--json", "--save", os.devnull]
    assert json.loads(run(program, "check", *arguments, *options, **environment))["cases"] == cases


def python_zoo(fault):
    return "--command", shlex.join([sys.executable, str(SOURCE / "tests/check/zoo.py"), fault])
