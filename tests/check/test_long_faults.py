"""Faults that need long tensors or rare parameters, and full runs on right commands."""

import pytest
from helpers import python_zoo
from subjects import QUANTIZE, assert_found_and_shrunk


@pytest.mark.parametrize(
    ("fault", "job", "smallest"),
    [
        ("equal_ends_mean_one_scale", QUANTIZE, 3),
        ("last_of_a_long_tensor", QUANTIZE, 4097),
        ("first_of_a_later_chunk", QUANTIZE, 8193),
        ("inner_4096", QUANTIZE, 2 * 4097),
        ("channels_65536", QUANTIZE, 65537),
        ("elements_131072", QUANTIZE, 2 * 65537),
        ("range_of_first_16384", "dynamic_quantize --dialect onnx", 16385),
    ],
)
def test_a_fault_in_a_command(exactq, fault, job, smallest):
    assert_found_and_shrunk(exactq, job, python_zoo(fault), smallest)


@pytest.mark.parametrize(
    "job", [QUANTIZE, "dynamic_quantize --dialect onnx", "rescale --dialect tflite"]
)
def test_the_right_command_passes(exactq, job):
    assert exactq.json(0, f"check {job} --seed 2", *python_zoo("none"))["cases"] == 3000
