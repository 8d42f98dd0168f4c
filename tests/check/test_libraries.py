"""The reference against other people's code: three C libraries, and recorded frameworks."""

import json
import platform
import re

import pytest
from helpers import BUILD, SOURCE

from scripts.common import read_toml

XNNPACK = ("--kernel", BUILD / "adapters/xnnpack.so")
GEMMLOWP = ("--kernel", BUILD / "adapters/gemmlowp.so")
ONEDNN = ("--kernel", BUILD / "adapters/onednn.so")
PLANS = read_toml(SOURCE / "adapters/checks.toml")
LAYERS = {
    "fully_connected",
    "conv2d",
    "depthwise_conv2d",
    "add",
    "sub",
    "mul",
    "average_pool2d",
    "max_pool2d",
    "mean",
    "softmax",
    "logistic",
    "tanh",
}
RECORDINGS = sorted((SOURCE / "corpus/recorded").glob("*.jsonl"))

needs_xnnpack = pytest.mark.skipif(platform.machine() == "s390x", reason="Debian has none here")
needs_onednn = pytest.mark.skipif(platform.machine() != "x86_64", reason="its kernels vary by CPU")


def test_gemmlowp_is_tflite(exactq):
    assert exactq.json(0, "check rescale --dialect tflite --cases 800", *GEMMLOWP)["cases"] == 800
    matches = exactq.json(0, "identify rescale --cases 200", *GEMMLOWP)["matches"]
    assert matches == ["tflite", "tosa-double"]


@needs_xnnpack
@pytest.mark.parametrize("job", ["dequantize", "quantize"])
def test_xnnpack_is_xnnpack(exactq, job):
    assert exactq.json(0, f"check {job} --dialect xnnpack --cases 800", *XNNPACK)["cases"] == 800


@needs_xnnpack
def test_xnnpack_reads_subnormals_as_zero_outside_its_domain(exactq):
    report = exactq.json(
        1,
        "check quantize --dialect xnnpack --everywhere --min-scale 1.2e-38 --max-scale 1e-30",
        *XNNPACK,
    )
    (x,) = report["case"]["x"]
    assert 0 < abs(x) < 2**-126
    assert report["got"]["y"] == report["case"]["zero_point"]


@needs_onednn
def test_identify_spells_out_onednn_and_check_passes_it(exactq):
    report = exactq.json(0, "identify quantize --cases 200", *ONEDNN)
    assert report["matches"] == []
    assert report["recipes"] == ["scale=reciprocal,round=even,zero=before"]
    job = f"check quantize --dialect {report['recipes'][0]} --cases 800"
    assert exactq.json(0, job, *ONEDNN)["cases"] == 800


@needs_onednn
def test_onednn_subtracts_the_zero_point_first(exactq):
    job = "check dequantize --dialect zero=before --cases 300"
    assert exactq.json(0, job, *ONEDNN)["cases"] == 300


def test_the_recorded_answers_of_frameworks(exactq):
    assert {file.stem for file in RECORDINGS} == {
        name for name, plan in PLANS.items() if "agrees" in plan
    }
    report = exactq.json(0, "replay --target native", *RECORDINGS)
    lines = [line for file in RECORDINGS for line in file.read_text().splitlines()]
    passed = {target["name"]: target["passed"] for target in report["targets"]}
    assert passed["reference"] == len(lines)
    assert passed["native"] >= sum(json.loads(line)["op"] not in LAYERS for line in lines)


def test_the_page_of_findings_lists_what_make_frameworks_expects():
    page = (SOURCE / "docs/findings.md").read_text().partition("## XNNPACK, oneDNN and gemmlowp")[0]
    listed = re.findall(r"\| `([^`]+)` \|$", page, re.MULTILINE)
    expected = [
        line for plan in PLANS.values() for line in plan.get("differs", []) + plan.get("raises", [])
    ]
    assert sorted(line for line in listed if re.search("--dialect|--as ", line)) == sorted(expected)
