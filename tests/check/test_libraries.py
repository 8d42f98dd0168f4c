"""The reference against other people's code: two C libraries, and recorded frameworks."""

import platform

import pytest
from helpers import BUILD, SOURCE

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
