"""The faults that are planted for `exactq check`, with parameters that let `prove` show them."""

import json
import shlex

import pytest
from helpers import BUILD, python_zoo

QUANTIZE = {"op": "quantize", "dialect": "onnx", "in": "f32", "out": "i8", "scale": [0.5]}
DEQUANTIZE = QUANTIZE | {"op": "dequantize", "in": "i8", "out": "f32", "scale": [0.1]}
RESCALE = {"op": "rescale", "dialect": "tflite-single", "in": "i32", "out": "i8"}
RESCALE |= {"multiplier": [1518500250], "shift": [-24]}
WIDE_RESCALE = RESCALE | {"out": "i32", "multiplier": [2**31 - 1], "shift": [0]}
REQUANTIZE = QUANTIZE | {"op": "requantize", "dialect": "tflite-single", "in": "i32"}
REQUANTIZE |= {"scale": [1e-7], "out_scale": 1.8}
TWO = QUANTIZE | {"scale": [0.5, 0.3], "axis": 0}


def channels(count):
    return DEQUANTIZE | {"scale": [1 + i / count for i in range(count)], "axis": -1}


C_FAULTS = {
    "ties_away": QUANTIZE,
    "ties_away_in_tail": QUANTIZE,
    "ties_away_in_body": QUANTIZE,
    "reciprocal": QUANTIZE | {"scale": [7]},
    "divide_in_double": QUANTIZE | {"scale": [0.1]},
    "zero_point_first": QUANTIZE | {"zero_point": [1]},
    "flush_subnormals": QUANTIZE | {"scale": [2.0**-126]},
    "convert_before_clamp": QUANTIZE,
    "narrow_range": QUANTIZE,
    "over_read": QUANTIZE,
    "last_axis_always": TWO,
    "first_zero_point": TWO | {"zero_point": [0, 1]},
    "outer_skips_last": TWO | {"axis": 1},
    "index_in_16_bits": TWO,
    "channel_in_a_byte": channels(257),
    "channel_restarts_each_tile": TWO,
    "fused_dequantize": DEQUANTIZE | {"zero_point": [3]},
    "difference_in_16_bits": RESCALE | {"in": "i16", "zero_point": [-100], "shift": [-8]},
    "difference_in_float": RESCALE,
    "power_of_two_in_32_bits": RESCALE | {"multiplier": [2**30]},
    "first_shift": RESCALE | {"multiplier": [1518500250] * 2, "shift": [-24, -23], "axis": 0},
    "narrow_before_clamp": RESCALE | {"shift": [-4]},
    "ratio_in_float": REQUANTIZE,
    "multiplier_truncated": REQUANTIZE,
}
# A command is slow, so these take 8-bit inputs where that can show the fault.
PAIR = DEQUANTIZE | {"scale": [0.5, 0.3], "axis": 0}
PYTHON_FAULTS = {
    "large_negative_ties": QUANTIZE,
    "reciprocal_and_one_correction": QUANTIZE | {"scale": [3]},
    "quotient_in_16_16": QUANTIZE,
    "saturates_to_16_bits_first": QUANTIZE | {"out": "i16", "zero_point": [-100]},
    "adds_in_f32": QUANTIZE | {"out": "i32", "zero_point": [1]},
    "one_lane_of_64": QUANTIZE,
    "tail_of_31": QUANTIZE,
    "last_of_a_long_tensor": QUANTIZE | {"shape": [4097]},
    "first_of_a_later_chunk": QUANTIZE | {"shape": [8193]},
    "axis_minus_3": PAIR | {"axis": -3},
    "first_equal_dimension": PAIR | {"axis": 1, "shape": [2, 2]},
    "five_dimensions": PAIR | {"axis": 4},
    "zero_point_cached_by_scale": PAIR | {"scale": [0.5, 0.5], "zero_point": [0, 1]},
    "equal_ends_mean_one_scale": PAIR | {"scale": [0.5, 0.3, 0.5]},
    "channels_4": channels(5),
    "rows_1024": PAIR | {"axis": -1},
    "inner_4096": PAIR,
    "elements_131072": PAIR,
    "product_in_f64": DEQUANTIZE | {"in": "i32"},
    "flushes_results": DEQUANTIZE | {"scale": [1e-40]},
    "high_half_ties_away": WIDE_RESCALE | {"dialect": "tflite", "multiplier": [2**30]},
    "shifts_30_at_most": RESCALE | {"dialect": "tflite", "shift": [-31]},
    "product_in_53_bits": WIDE_RESCALE,
    "drops_low_partial_product": WIDE_RESCALE,
}


def prove(exactq, line, *subject):
    """A sample is enough, since it has the inputs beside the steps."""
    report = exactq.json(1, "prove --sets - --sample", *subject, text=json.dumps(line))
    assert exactq.run("", *shlex.split(report["replay"])[1:]).returncode == 1
    return report["saved"]


@pytest.mark.parametrize("fault", C_FAULTS)
def test_a_fault_in_a_kernel(exactq, monkeypatch, fault):
    kernel = ("--kernel", BUILD / "tests/check/zoo.so")
    monkeypatch.setenv("FAULT", fault)
    saved = prove(exactq, C_FAULTS[fault], *kernel)
    monkeypatch.delenv("FAULT")
    assert exactq.run("replay", saved, *kernel).returncode == 0


@pytest.mark.parametrize("fault", PYTHON_FAULTS)
def test_a_fault_in_a_command(exactq, fault):
    saved = prove(exactq, PYTHON_FAULTS[fault], *python_zoo(fault))
    assert exactq.run("replay", saved, *python_zoo("none")).returncode == 0
