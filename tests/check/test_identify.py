"""`exactq identify`, on commands, kernels and files."""

import numpy as np
import pytest
from subjects import C_ZOO, disguised


@pytest.mark.parametrize(
    ("job", "matches"),
    [
        ("quantize", ["onnx"]),
        ("quantize", ["pytorch"]),
        ("quantize", ["tflite"]),
        ("quantize --out u8", ["one"]),
        ("quantize --out u8", ["pytorch", "xnnpack"]),
        ("quantize --out u8", ["tflite", "tvm"]),
        ("rescale", ["tflite", "tosa-double"]),
        ("rescale", ["tflite-single", "tvm-upward"]),
        ("rescale", ["neon-double"]),
        ("requantize", ["tvm-nearest"]),
        ("requantize", ["tvm-upward-f32"]),
        ("requantize", ["tvm-nearest-f64"]),
        ("requantize", ["onnx", "xnnpack"]),
        ("requantize", ["xnnpack-cvt"]),
        ("choose_params", ["pytorch"]),
        ("dynamic_quantize", ["onnx"]),
    ],
)
def test_it_lists_exactly_the_dialects_that_match(exactq, job, matches):
    flags = "--cases 100 --max-elements 24"
    assert exactq.json(0, f"identify {job} {flags}", *disguised(matches[0]))["matches"] == matches


def test_it_says_where_matches_are_one_function(exactq):
    text = exactq.run("identify rescale --cases 100", *C_ZOO).stdout
    assert "matches: tflite-single, tvm-upward" in text
    assert "one function: no input" in text
    text = exactq.run("identify dequantize --cases 100", *C_ZOO).stdout
    assert "They differ\nelsewhere, as on some cases of u8 to f32" in text


def test_without_a_match_it_gives_the_nearest(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "ties_away_in_tail")
    report = exactq.json(1, "identify quantize", *C_ZOO)
    assert (report["matches"], report["nearest"]) == ([], "onnx")
    assert (report["case"]["x"], report["got"]) == ([0.5], {"y": [1]})


def test_a_command_that_skips_everything_matches_nothing(exactq):
    done = exactq.run(
        "identify quantize --max-elements 4 --command", """sed -u 's/.*/{"skip":"no"}/'"""
    )
    assert done.returncode == 2


PARAMETERS = "--scale 7 --zero-point 3"
SCALE = np.float32(7)


def away(v):
    return np.trunc(v.astype(float) + np.copysign(0.5, v))


def answer_probe(exactq, level_of):
    groups = exactq.json(0, f"identify quantize {PARAMETERS} --out i8 --probe x.npy")["groups"]
    with np.errstate(over="ignore"):
        level = level_of(np.load(exactq.folder / "x.npy"))
    np.save(exactq.folder / "y.npy", np.clip(level + 3, -128, 127).astype(np.int8))
    return groups


@pytest.mark.parametrize(
    ("level_of", "matches"),
    [
        (lambda x: np.rint(x / SCALE), ["onnx"]),
        (lambda x: np.rint(x * (1 / SCALE)), ["pytorch", "xnnpack"]),
        (lambda x: away(x / SCALE), ["tflite", "tvm"]),
    ],
)
def test_a_probe_tells_the_dialects_apart(exactq, level_of, matches):
    assert matches in answer_probe(exactq, level_of)
    assert exactq.json(0, f"identify quantize x.npy y.npy {PARAMETERS}")["matches"] == matches


def test_files_without_a_match_give_the_nearest(exactq):
    answer_probe(exactq, lambda x: np.where(np.arange(x.size) == 9, 55, np.rint(x / SCALE)))
    report = exactq.json(1, f"identify quantize x.npy y.npy {PARAMETERS}")
    assert report == {"matches": [], "recipes": [], "nearest": "onnx", "element": 9}


def test_a_probe_per_channel(exactq):
    job = "requantize --in i32 --out i8 --scale 1,3 --out-scale 24 --axis 1"
    exactq.json(0, f"identify {job} --shape 50,2,3 --probe x.npy")
    assert exactq.run(f"run {job} x.npy -o y.npy --dialect neon-double").returncode == 0
    assert exactq.json(0, f"identify {job} x.npy y.npy")["matches"] == ["neon-double"]


def test_bland_files_are_said_to_tell_little(exactq):
    np.save(exactq.folder / "x.npy", np.float32([7, 14]))
    np.save(exactq.folder / "y.npy", np.int8([4, 5]))
    done = exactq.run(f"identify quantize x.npy y.npy {PARAMETERS}")
    assert "do not tell the matches apart" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("x.npy", "two tensor files"),
        ("x.npy short.npy", "differ in shape"),
        ("x.npy absent.npy", "absent.npy"),
        ("--probe p.npy --shape 0", "--shape"),
        ("--probe p.npy --target native", "only one of"),
    ],
)
def test_refusals(exactq, arguments, cause):
    np.save(exactq.folder / "x.npy", np.float32([7, 14]))
    np.save(exactq.folder / "short.npy", np.int8([4]))
    done = exactq.run(f"identify quantize {PARAMETERS} {arguments}")
    assert done.returncode == 2
    assert cause in done.stderr
