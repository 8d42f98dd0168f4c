"""`run` and `identify` say no more about files than those establish."""

import json

import numpy as np
import pytest
from helpers import BUILD

X = np.float32([-300, -2.25, 0, 7.75, 300])
COMPARE = "run {} x.npy --compare y.npy --dialect onnx --scale 1 "
IDENTIFY = "identify {} x.npy y.npy --scale 1 "
both_judges = pytest.mark.parametrize("judge", [COMPARE, IDENTIFY])


def judged(exactq, words, x, y):
    np.save(exactq.folder / "x.npy", x)
    np.save(exactq.folder / "y.npy", y)
    done = exactq.run(words)
    return done.returncode, done.stdout + done.stderr


def expect_refused(outcome, cause):
    assert outcome[0] == 2, outcome[1]
    assert cause in outcome[1]


@both_judges
@pytest.mark.parametrize("dtype", ["i8", "f4", "f8"])
def test_the_type_of_answers_is_not_guessed(exactq, judge, dtype):
    words = judge.format("quantize")
    unsaturated = np.rint(X).astype(dtype)
    expect_refused(judged(exactq, words, X, unsaturated), "--out")
    assert judged(exactq, words + "--out i8", X, unsaturated.clip(-128, 127))[0] == 0
    status, said = judged(exactq, words + "--out i8", X, unsaturated)
    assert status == 1
    assert "-300  (not a value of i8)" in said


@both_judges
def test_answers_are_not_rounded(exactq, judge):
    words = judge.format("quantize") + "--out "
    assert judged(exactq, words + "i8", X, X.clip(-128, 127))[0] == 1
    expect_refused(judged(exactq, words + "f8e4m3fn", [1, 107.0], [1, 107.0]), "output type")
    assert judged(exactq, words + "f4e2m1", [0.0, 1, 2], [np.nan, 1, 2])[0] == 1
    dequantize = judge.format("dequantize")
    expect_refused(judged(exactq, dequantize, np.int8([1, 2]), [1, 2 + 2**-40]), "output type")
    assert judged(exactq, dequantize, np.int8([1, 2]), [1.0, 2])[0] == 0


@both_judges
def test_next_to_nothing_does_not_pass(exactq, judge):
    words = judge.format("quantize")
    expect_refused(judged(exactq, words, np.float32([]), np.int8([])), "nothing was compared")
    x, y = np.float32([1, 2] + [np.nan] * 98), np.int8([1, 2] + [55] * 98)
    expect_refused(judged(exactq, words, x, y), "next to nothing was compared")


@pytest.mark.parametrize(("x", "y"), [([0, 0], [0, 0]), ([1], [1]), ([999, -999], [127, -128])])
def test_answers_that_any_kernel_gives_name_no_dialect(exactq, x, y):
    outcome = judged(exactq, IDENTIFY.format("quantize"), np.float32(x), np.int8(y))
    expect_refused(outcome, "next to nothing")


def test_later_arrays_in_a_file_are_not_ignored(exactq):
    np.save(exactq.folder / "x.npy", np.float32([1]))
    with (exactq.folder / "y.npy").open("wb") as file:
        np.save(file, np.int8([1]))
        np.save(file, np.int8([99]))
    done = exactq.run(COMPARE.format("quantize"))
    expect_refused((done.returncode, done.stderr), "more than one array")


@pytest.mark.parametrize("x", [np.int32([1000]), np.int32([])])
def test_parameters_outside_the_domain_are_refused(exactq, x):
    words = "run rescale x.npy -o y.npy --dialect tosa-double --multiplier 1376784203 --shift 38"
    expect_refused(judged(exactq, words, x, x), "--shift -7")
    assert judged(exactq, words + " --everywhere", x, x)[0] == 0


def test_a_late_parameter_outside_the_domain_is_refused(exactq):
    np.save(exactq.folder / "s.npy", np.float32([1] * 9999 + [1e-40]))
    words = "run quantize x.npy -o y.npy --dialect onnx --scale s.npy --axis 0 --block 32"
    expect_refused(judged(exactq, words, np.zeros(320_000, np.float32), []), "--everywhere")


def test_a_command_chooses_its_own_parameters(exactq):
    np.save(exactq.folder / "x.npy", np.float32([0, 255]))
    answer = json.dumps({"y": [7, 9], "scale": [2], "zero_point": [3]})
    command = f"while read -r line; do echo '{answer}'; done"
    seen = exactq.json(0, "run dynamic_quantize x.npy -o y.npy --dialect onnx --command", command)
    assert (seen["scale"], seen["zero_point"]) == (2, 3)
    assert np.load(exactq.folder / "y.npy").tolist() == [7, 9]


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_ranges_are_found_across_pieces(exactq, axis):
    x = np.random.default_rng(1).normal(0, 30, (2, 400, 700)).astype(np.float32)
    x[0, 0, 0] = np.nan
    np.save(exactq.folder / "x.npy", x)
    seen = exactq.json(0, f"run dynamic_quantize x.npy -o y.npy --dialect onnx --axis {axis}")
    others = tuple({0, 1, 2} - {axis})
    width = np.nanmax(x, others) - np.nanmin(x, others)
    assert seen["scale"] == (width / np.float32(255)).tolist()


QUANTIZE_ONLY = """while read -r line; do case $line in
*dynamic_quantize*) echo '{"skip": "no such op"}';; *) echo '{"y": [7, 9]}';; esac; done"""


def test_a_command_without_dynamic_quantize_gets_the_references_parameters(exactq):
    np.save(exactq.folder / "x.npy", np.float32([-20, 490]))
    words = "run dynamic_quantize x.npy -o y.npy --dialect onnx --command"
    seen = exactq.json(0, words, QUANTIZE_ONLY)
    assert (seen["scale"], seen["zero_point"], seen["parameters_from"]) == (2, 10, "reference")
    assert np.load(exactq.folder / "y.npy").tolist() == [7, 9]
    assert "parameters came from the reference" in exactq.run(words, QUANTIZE_ONLY).stdout
    assert exactq.json(0, words, f"{exactq.path} eval -")["parameters_from"] == "target"
    assert exactq.run(words, "exit 1").returncode == 2


def test_a_kernel_quantizes_with_the_references_parameters(exactq):
    x = np.random.default_rng(1).normal(0, 30, (100_000, 3)).astype(np.float32)
    np.save(exactq.folder / "x.npy", x)
    words = "run dynamic_quantize x.npy --dialect tflite --out i8 --axis 1 -o "
    seen = exactq.json(0, words + "theirs.npy --kernel", BUILD / "tests/check/zoo.so")
    own = exactq.json(0, words + "own.npy")
    assert seen["parameters_from"] == "reference"
    assert (seen["scale"], seen["zero_point"]) == (own["scale"], own["zero_point"])
    theirs = np.load(exactq.folder / "theirs.npy")
    assert theirs.tobytes() == np.load(exactq.folder / "own.npy").tobytes()
