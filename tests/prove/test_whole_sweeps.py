"""Sweeps of all 2^32 inputs that are too slow for `make test`."""

import pytest
from helpers import BUILD

FAULTY_KERNEL = BUILD / "tests/prove/faulty_kernel.so"


def test_the_shortcut_is_wrong_nowhere_else(exactq):
    job = f"prove rescale --dialect tvm-upward --out i32 --multiplier {2**30} --shift -7 --kernel"
    report = exactq.json(1, job, FAULTY_KERNEL)
    assert (report["inputs"], report["differing"]) == (2**32, 128)
    assert report["sets"][0]["ranges"] == [{"first": 2**31 - 128, "last": 2**31 - 1, "count": 128}]


# Verifies: LIB-1
@pytest.mark.parametrize(
    "job",
    [
        "quantize --dialect pytorch --out i32 --scale 0.1 --zero-point 16777217",
        "dequantize --dialect onnx --in i32 --scale 0.1 --zero-point -5 --everywhere",
        "requantize --dialect tvm-upward-f32 --out i32 --scale 1 --out-scale 6",
    ],
)
def test_wide_outputs(exactq, job):
    report = exactq.json(0, f"prove {job}")
    assert (report["proved"], report["inputs"]) == (True, 2**32)
