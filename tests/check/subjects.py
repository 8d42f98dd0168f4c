"""The kernels that these tests judge, as flags of exactq."""

import shlex
import sys

from helpers import BUILD, SOURCE

C_ZOO = ("--kernel", BUILD / "tests/check/zoo.so")
QUANTIZE = "quantize --dialect onnx"


def python_zoo(fault):
    return "--command", shlex.join([sys.executable, str(SOURCE / "tests/check/zoo.py"), fault])


def assert_found_and_shrunk(exactq, job, subject, smallest):
    """`smallest` is the fewest elements that show the fault."""
    report = exactq.json(1, f"check {job} --cases 3000 --shrink-seconds 600", *subject)
    assert smallest <= len(report["case"]["x"]) <= max(16, smallest * 9 // 8)
    assert exactq.run("replay", report["saved"], *subject).returncode == 1
    assert exactq.run("replay --target reference", report["saved"]).returncode == 0
