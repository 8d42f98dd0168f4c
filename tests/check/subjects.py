"""The kernels that these tests judge, as flags of exactq."""

import json
import os
import re
import shlex
import subprocess
import sys

from helpers import BUILD, EXACTQ, SOURCE

C_ZOO = ("--kernel", BUILD / "tests/check/zoo.so")
SCALES = ("--kernel", BUILD / "tests/check/scales.so")
QUANTIZE = "quantize --dialect onnx"


def relay(fault):
    script = str(SOURCE / "tests/check/relay.py")
    return "--command", shlex.join(["env", f"EXACTQ_BUILD={BUILD}", sys.executable, script, fault])


def disguised(dialect, before=""):
    """A command that follows one dialect, whatever the case says."""
    rename = f"""sed -u 's/"dialect":"[^"]*"/"dialect":"{dialect}"/'"""
    return "--command", f"{before}{rename} | {shlex.quote(str(EXACTQ))} eval -"


def sent(exactq, flags):
    """The cases that a right command gets."""
    command = f"tee sent.jsonl | {shlex.quote(str(EXACTQ))} eval - --target reference"
    exactq.json(0, f"check {flags} --command", command)
    return [json.loads(line) for line in (exactq.folder / "sent.jsonl").read_text().splitlines()]


def assert_replays_both_ways(exactq, report):
    """The printed command fails, and passes once the zoo's fault is taken out."""
    faulty = shlex.split(report["replay"])
    mended = [re.sub(r"(zoo\.py'?) \w+$", r"\1 none", word) for word in faulty]
    for command, environment, status in (faulty, {}, 1), (mended, {"FAULT": ""}, 0):
        done = subprocess.run(
            command, cwd=exactq.folder, env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr


def assert_found_and_shrunk(exactq, job, subject, smallest):
    """`smallest` is the fewest elements that show the fault."""
    report = exactq.json(1, f"check {job} --cases 3000 --shrink-seconds 600", *subject)
    assert smallest <= len(report["case"]["x"]) <= max(16, smallest * 9 // 8)
    assert_replays_both_ways(exactq, report)
    assert exactq.run("replay --target reference", report["saved"]).returncode == 0
