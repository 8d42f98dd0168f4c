"""For script tests: where things are, and ways to run programs that must succeed."""

import json
import os
import re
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


def install(folder):
    """Installs the build, and then moves it to a path with a space."""
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved elsewhere")


def follow_guide(name, folder, programs=BUILD):
    """Runs a page's console blocks in the folder, and applies its diffs to the files there.

    A line of `...` in what a command is shown to print stands for any lines.
    """
    page = (SOURCE / "docs/guide" / name).read_text()
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {"PATH": path, "EXACTQ_CACHE": str(BUILD / "source-cache")}
    blocks = re.findall(r"^```(console|diff)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert blocks
    for language, block in blocks:
        if language == "diff":
            lines = block.splitlines(keepends=True)
            old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
            (file,) = (file for file in folder.glob("*.c") if old in file.read_text())
            file.write_text(file.read_text().replace(old, new))
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            done = subprocess.run(
                f"{command} 2>&1", shell=True, cwd=folder, env=environment, capture_output=True
            )
            pattern = ".*".join(map(re.escape, re.split(r"(?m)(?:^ +)?\.\.\.\n", shown)))
            assert re.fullmatch(pattern, done.stdout.decode(), re.DOTALL), (command, done.stdout)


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
