"""The reference against other people's code: two C libraries, and recorded frameworks."""

import platform
import re

import pytest
from helpers import BUILD, SOURCE

from scripts.common import read_toml

XNNPACK = ("--kernel", BUILD / "adapters/xnnpack.so")
GEMMLOWP = ("--kernel", BUILD / "adapters/gemmlowp.so")
RECORDINGS = sorted((SOURCE / "corpus/recorded").glob("*.jsonl"))

needs_xnnpack = pytest.mark.skipif(platform.machine() == "s390x", reason="Debian has none here")


def test_gemmlowp_is_tflite(exactq):
    assert exactq.json(0, "check rescale --dialect tflite --cases 800", *GEMMLOWP)["cases"] == 800
    matches = exactq.json(0, "identify rescale --cases 200", *GEMMLOWP)["matches"]
    assert matches == ["tflite", "tosa-double"]


@needs_xnnpack
@pytest.mark.parametrize("job", ["dequantize", "quantize --min-scale 1e-30"])
def test_xnnpack_is_xnnpack(exactq, job):
    assert exactq.json(0, f"check {job} --dialect xnnpack --cases 800", *XNNPACK)["cases"] == 800


@needs_xnnpack
def test_xnnpack_reads_subnormals_as_zero(exactq):
    report = exactq.json(1, "check quantize --dialect xnnpack", *XNNPACK)
    (x,) = report["case"]["x"]
    assert 0 < abs(x) < 2**-126
    assert report["got"]["y"] == report["case"]["zero_point"]


def test_the_recorded_answers_of_frameworks(exactq):
    assert {file.stem for file in RECORDINGS} == {"onnxruntime", "pytorch", "tflite", "tvm"}
    report = exactq.json(0, "replay --target native", *RECORDINGS)
    assert report["passed"] >= sum(len(file.read_text().splitlines()) for file in RECORDINGS)


def test_the_page_of_findings_lists_what_make_frameworks_expects():
    plans = read_toml(SOURCE / "adapters/checks.toml")
    page = (SOURCE / "docs/findings.md").read_text().partition("## XNNPACK and gemmlowp")[0]
    listed = re.findall(r"\| `([^`]+)` \|$", page, re.MULTILINE)
    expected = [
        line for plan in plans.values() for line in plan["differs"] + plan.get("raises", [])
    ]
    assert sorted(line for line in listed if "--dialect" in line) == sorted(expected)
