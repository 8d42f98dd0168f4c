"""`exactq check` finds subtle faults with no hints, and shrinks each to near its least size."""

import pytest
from helpers import BUILD, python_zoo
from subjects import C_ZOO, QUANTIZE, assert_found_and_shrunk

DEQUANTIZE = "dequantize --dialect onnx"
DYNAMIC = "dynamic_quantize --dialect onnx"
ONE_ROUNDING = "rescale --dialect tflite-single"
TWO_ROUNDINGS = "rescale --dialect tflite"
REQUANTIZE = "requantize --dialect tflite-single"

C_FAULTS = [
    ("ties_away", QUANTIZE, 1),
    ("ties_away_in_tail", QUANTIZE, 1),
    ("ties_away_in_body", QUANTIZE, 8),
    ("reciprocal", QUANTIZE, 1),
    ("divide_in_double", QUANTIZE, 1),
    ("zero_point_first", QUANTIZE, 1),
    ("flush_subnormals", QUANTIZE, 1),
    ("convert_before_clamp", QUANTIZE, 1),
    ("narrow_range", QUANTIZE, 1),
    ("last_axis_always", QUANTIZE, 4),
    ("first_zero_point", QUANTIZE, 2),
    ("outer_skips_last", QUANTIZE, 12),
    ("channel_in_a_byte", QUANTIZE, 257),
    ("channel_restarts_each_tile", QUANTIZE, 4097),
    ("fused_dequantize", DEQUANTIZE, 1),
    ("difference_in_16_bits", ONE_ROUNDING, 1),
    ("difference_in_float", ONE_ROUNDING, 1),
    ("power_of_two_in_32_bits", ONE_ROUNDING, 1),
    ("first_shift", ONE_ROUNDING, 2),
    ("narrow_before_clamp", ONE_ROUNDING, 1),
    ("ratio_in_float", REQUANTIZE, 1),
    ("multiplier_truncated", REQUANTIZE, 1),
]
PYTHON_FAULTS = [
    ("large_negative_ties", QUANTIZE, 1),
    ("reciprocal_and_one_correction", QUANTIZE, 1),
    ("quotient_in_16_16", QUANTIZE, 1),
    ("saturates_to_16_bits_first", QUANTIZE, 1),
    ("adds_in_f32", QUANTIZE, 1),
    ("axis_minus_3", QUANTIZE, 2),
    ("first_equal_dimension", QUANTIZE, 4),
    ("five_dimensions", QUANTIZE, 4),
    ("zero_point_cached_by_scale", QUANTIZE, 2),
    ("one_lane_of_64", QUANTIZE, 48),
    ("tail_of_31", QUANTIZE, 287),
    ("channels_1024", QUANTIZE, 1025),
    ("rows_1024", QUANTIZE, 2 * 1025),
    ("product_in_f64", DEQUANTIZE, 1),
    ("flushes_results", DEQUANTIZE, 1),
    ("range_misses_a_long_tail", DYNAMIC, 1025),
    ("high_half_ties_away", TWO_ROUNDINGS, 1),
    ("shifts_30_at_most", TWO_ROUNDINGS, 1),
    ("product_in_53_bits", ONE_ROUNDING, 1),
    ("drops_low_partial_product", ONE_ROUNDING, 1),
]


@pytest.mark.parametrize(("fault", "job", "smallest"), C_FAULTS)
def test_a_fault_in_a_kernel(exactq, monkeypatch, fault, job, smallest):
    monkeypatch.setenv("FAULT", fault)
    assert_found_and_shrunk(exactq, job, C_ZOO, smallest)


@pytest.mark.parametrize(("fault", "job", "smallest"), PYTHON_FAULTS)
def test_a_fault_in_a_command(exactq, fault, job, smallest):
    assert_found_and_shrunk(exactq, job, python_zoo(fault), smallest)


def test_the_overflow_in_the_example(exactq):
    job = "check rescale --dialect tvm-upward --kernel"
    case = exactq.json(1, job, BUILD / "tests/check/example.so")["case"]
    assert case["multiplier"] == [2**30]
    assert case["x"][0] + 2 ** -case["shift"][0] >= 2**31


@pytest.mark.parametrize("job", [QUANTIZE, DEQUANTIZE, ONE_ROUNDING, REQUANTIZE])
def test_the_right_kernel_passes(exactq, job):
    assert exactq.json(0, f"check {job} --cases 800", *C_ZOO)["cases"] == 800


@pytest.mark.parametrize("job", [QUANTIZE, DEQUANTIZE, DYNAMIC, ONE_ROUNDING, TWO_ROUNDINGS])
def test_the_right_command_passes(exactq, job):
    assert exactq.json(0, f"check {job} --cases 250", *python_zoo("none"))["cases"] == 250
