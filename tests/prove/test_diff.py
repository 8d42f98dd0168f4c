"""`exactq diff` against brute force: `exactq eval` on each input in turn."""

import json

import numpy as np
import pytest
from helpers import SOURCE, run


def outputs(exactq, case, dialect, values):
    line = json.dumps(case | {"dialect": dialect, "shape": [len(values)], "x": values})
    done = exactq.run("eval - --target reference", text=line)
    return np.array(json.loads(done.stdout)["y"], dtype=np.float64)


def assert_matches_brute_force(exactq, case, dialects, values, *flags):
    """`values` ascend, with no gap, and hold every input on which the dialects differ."""
    line = json.dumps(case | {"dialect": dialects[0]})
    report = exactq.json(1, f"diff --sets - --against {dialects[1]}", *flags, text=line)
    found = report["sets"][0]
    ours, theirs = (outputs(exactq, case, dialect, values) for dialect in dialects)
    differs = ours != theirs
    edges = np.flatnonzero(np.diff(differs, prepend=False, append=False))
    ranges = [(values[first], values[end - 1]) for first, end in edges.reshape(-1, 2)]

    assert report["differing"] == differs.sum()
    assert found["range_count"] == len(ranges)
    assert [(keys["first"], keys["last"]) for keys in found["ranges"]] == ranges
    assert report["largest_difference"] == np.abs(ours - theirs).max()
    at = min(np.flatnonzero(differs), key=lambda i: (abs(values[i]), -values[i]))
    assert found["smallest"] == {"x": values[at], "y": ours[at], "against": theirs[at]}
    return report


@pytest.mark.parametrize("against", ["tvm-upward", "neon-double", "onnx", "tvm-nearest-f32"])
def test_i32_to_i8(exactq, against):
    case = {"op": "requantize", "in": "i32", "out": "i8", "scale": [1], "out_scale": 12}
    case |= {"zero_point": [-40], "out_zero_point": 3}
    # Further out, both have long since saturated.
    values = list(range(-3000, 3000))
    report = assert_matches_brute_force(exactq, case, ("tflite", against), values)
    assert report["inputs"] == 2**32


def test_every_i16_to_i16(exactq):
    case = {"op": "rescale", "in": "i16", "out": "i16", "multiplier": [2**30], "shift": [-1]}
    values = list(range(-(2**15), 2**15))
    report = assert_matches_brute_force(exactq, case, ("tflite", "tvm-upward"), values)
    assert report["inputs"] == 2**16


def test_a_shard_of_i32_to_i32(exactq):
    case = {"op": "rescale", "in": "i32", "out": "i32", "multiplier": [1518500250], "shift": [-2]}
    values = list(range(2**31 - 2**14, 2**31))
    shard = f"--shard={2**18}/{2**18}"
    assert_matches_brute_force(exactq, case, ("tflite", "tvm-nearest"), values, shard)


def test_a_shard_of_f32_to_u8(exactq):
    case = {"op": "quantize", "in": "f32", "out": "u8", "scale": [7]}
    first = int(np.float32(45.5).view(np.uint32)) >> 14
    values = (np.arange(2**14, dtype=np.uint32) + (first << 14)).view(np.float32).tolist()
    shard = f"--shard={2**17 + first + 1}/{2**18}"
    assert_matches_brute_force(exactq, case, ("onnx", "pytorch"), values, shard)


def test_tie_rules_differ_on_every_other_half(exactq):
    report = exactq.json(1, "diff quantize --dialect onnx --against tflite --scale 1")
    halves = [n + 0.5 for n in range(-128, 127) if round(n + 0.5) != n + (n >= 0)]
    assert [keys["first"] for keys in report["sets"][0]["ranges"]] == halves
    assert report["differing"] == len(halves)


def test_names_of_one_function_agree(exactq):
    job = "diff rescale --dialect tflite --against tosa-double --multiplier 1518500250 --shift -3,4"
    report = exactq.json(0, job)
    assert (report["inputs"], report["differing"]) == (2 * 2**32, 0)


def test_the_text_gives_the_example(exactq):
    done = exactq.run("diff quantize --dialect onnx --against tflite --scale 1")
    assert "x = 0.5 (0x3f000000) gives 0 in onnx and 1 in tflite" in done.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--against"),
        ("--against tvm-upward", "--against"),
        ("--against tflite --out i4", "--against tflite"),
        ("--against tvm --in f64", "2^64"),
        ("--against tvm --axis 99", "axis"),
    ],
)
def test_refusals(exactq, flags, cause):
    done = exactq.run(f"diff quantize --dialect onnx --scale 1 {flags}")
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize("dialects", ["tflite --against onnx", "onnx --against tflite"])
def test_parameters_must_be_in_both_domains(exactq, dialects):
    job = f"diff quantize --dialect {dialects} --scale 1e-40"
    assert "outside the domain of onnx" in exactq.json(2, job)["error"]
    assert exactq.json(1, f"{job} --everywhere")["inputs"] == 2**32


def test_the_table_in_the_docs_is_current():
    page = (SOURCE / "docs/guide/3-prove.md").read_text()
    assert run(SOURCE / "oracle/prove/agreement") in page
