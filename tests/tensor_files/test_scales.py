"""`exactq run` with signed and typed scales, epilogues, symmetric choosers and recipes."""

import json

import numpy as np
import pytest
from saved import assert_saved

HALVES = np.linspace(-12, 12, 4001).astype(np.float16)
QUANTIZE = "run quantize x.npy -o y.npy --dialect"


@pytest.fixture(autouse=True)
def _in_the_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(**arrays):
    for name, array in arrays.items():
        np.save(name, array)


def to_i8(steps):
    return np.clip(np.rint(steps), -128, 127).astype(np.int8)


def evaluate(exactq, x, target="reference", **case):
    line = json.dumps(case | {"shape": x.shape, "x": x.ravel().tolist()})
    return json.loads(exactq.run(f"eval - --target {target}", text=line).stdout)


def test_a_file_of_scales_gives_their_type_unless_it_is_named(exactq):
    save(x=HALVES, s=np.float32([0.1]))
    wide, narrow = to_i8(np.float32(HALVES) / np.float32(0.1)), to_i8(HALVES / np.float16(0.1))
    assert (wide != narrow).any()
    assert exactq.json(0, QUANTIZE, "onnx", "--scale", "s.npy")["scale_type"] == "f32"
    assert_saved(wide)
    for flags in ("s.npy --scale-type f16", "s.npy --precision f16", "0.1"):
        assert "division is done in f16" in exactq.run(f"{QUANTIZE} onnx --scale {flags}").stdout
        assert_saved(narrow)
    save(x=np.float32(HALVES), s=np.float16([0.1]))
    assert exactq.json(0, QUANTIZE, "onnx", "--scale", "s.npy")["precision"] == "f16"
    assert_saved(narrow)


@pytest.mark.parametrize(
    ("bits", "flags", "name", "scale"),
    [
        (np.uint16([0x3381]).view("V2"), "", "bf16", 129 * 2.0**-31),
        (np.uint16([0x3381]), "--scale-type bf16", "bf16", 129 * 2.0**-31),
        (np.uint8([101]).view("V1"), "", "e8m0", 2.0**-26),
        (np.uint8([101]), "--scale-type e8m0", "e8m0", 2.0**-26),
    ],
)
def test_scales_as_bits_are_not_rounded_to_f16(exactq, bits, flags, name, scale):
    x = np.int16([30000, -1000])
    save(x=x, s=bits)
    job = f"run dequantize x.npy -o y.npy --dialect onnx --out f16 --scale s.npy {flags}"
    assert exactq.json(0, job)["scale_type"] == name
    assert_saved(np.float16(np.float32(x * scale)))


def test_negative_and_zero_scales(exactq):
    x, scale = np.int8([[0, 7, -8, 0], [1, -1, 0, 3]]), np.float32([[-0.3, 0.2], [0, -0.0]])
    save(x=x, s=scale)
    job = "run dequantize x.npy -o y.npy --in i4 --scale s.npy --axis 1 --block 2 --dialect onnx"
    exactq.json(0, job)
    assert_saved(x * np.repeat(scale, 2, axis=1))


@pytest.mark.parametrize("order", [1, -1])
def test_saturation_is_counted_under_a_negative_scale(exactq, order):
    x = np.arange(-140, 140, 0.25, np.float32)[::order]
    save(x=x)
    report = exactq.json(0, QUANTIZE, "onnx", "--scale", -1)
    assert_saved(to_i8(-x))
    assert report["saturated"] == np.sum(to_i8(-x) != np.rint(-x))


@pytest.mark.parametrize("dialect", ["pytorch", "xnnpack"])
def test_float16_is_widened_unless_it_is_named(exactq, dialect):
    save(x=HALVES, s=np.float32(0.03))
    r = np.float32(1) / np.float32(0.03)
    assert "--in f16" in exactq.run(QUANTIZE, dialect, "--scale", 0.03).stdout
    assert_saved(to_i8(np.float32(HALVES) * r))
    exactq.json(0, QUANTIZE, dialect, "--scale", "s.npy", "--in", "f16")
    assert_saved(to_i8(np.float32(HALVES) * (np.float16(r) if dialect == "xnnpack" else r)))


@pytest.mark.parametrize("shape", [(70_000, 5), (2, 270_000)])
def test_an_epilogue_across_pieces(exactq, shape):
    random = np.random.default_rng(1)
    x, bias = random.integers(-9000, 9000, shape), random.integers(-9000, 9000, shape[1])
    w_scale = random.uniform(0.01, 0.03, shape[1]).astype(np.float32)
    save(x=x, b=bias, w=w_scale)
    job = "run requantize x.npy -o y.npy --dialect xnnpack --axis -1 --scale 0.3 --out-scale 0.7"
    exactq.json(0, job, "--w-scale", "w.npy", "--bias", "b.npy")
    assert_saved(to_i8(np.float32(x + bias) * (np.float32(0.3) * w_scale / np.float32(0.7))))


@pytest.mark.parametrize("dtype", ["<i8", ">i8", "u8"])
def test_int64_is_exact_where_the_dialect_takes_it(exactq, dtype):
    # This multiplies by 2^-60, so the first two lie on each side of a tie. One double holds both.
    x = np.array([2**60 + 2**59 - 1, 2**60 + 2**59, 0], dtype)
    save(x=x, wide=np.int64([1, 2, 0]))
    job = f"run rescale x.npy --multiplier {2**30} --shift -59 --everywhere --dialect tflite"
    assert exactq.json(0, job + "-16x8 -o y.npy")["in"] == "i64"
    assert_saved(np.int16([1, 2, 0]))
    assert "--out" in exactq.json(2, job + "-16x8 --compare wide.npy")["error"]
    assert "not a value of i32" in exactq.json(2, job + " -o y.npy")["error"]


CHOOSERS = [
    {"dialect": "onnx", "out": "i8", "symmetric": True, "out_min": -127, "out_max": 127},
    {"dialect": "onnx", "out": "u8", "symmetric": True, "out_min": 0, "out_max": 127},
    {"dialect": "onnx", "out": "i4"},
    {"dialect": "onnx-quantizer", "out": "u8"},
    {"dialect": "pytorch-observer", "out": "u8", "out_min": 0, "out_max": 127},
    {"dialect": "pytorch-observer", "out": "i4", "symmetric": True},
    {"dialect": "tflite", "out": "i8", "layout": "OI"},
    {"dialect": "tflite-hybrid", "out": "i8"},
    {"dialect": "tflite-hybrid", "out": "i8", "symmetric": True, "axis": 1},
    {"dialect": "absmax", "out": "i4", "out_min": -3, "out_max": 7},
    {"dialect": "absmax", "out": "f8e4m3fn", "axis": 0},
    {"dialect": "one-floored", "out": "i16", "axis": 0},
]


@pytest.mark.parametrize("copies", [1, 70], ids=["whole", "in pieces"])
@pytest.mark.parametrize("case", CHOOSERS, ids=str)
def test_each_chooser_gives_what_the_op_does(exactq, case, copies):
    """The ties of symmetric i8 lie at whole multiples of 1 / 254 of the greatest magnitude."""
    x = np.float32(np.outer([0.7, 0, 1.3, 11, 1e-9, 2.9, 3.1, 5], np.arange(-254, 255) / 254))
    expected = evaluate(exactq, x, op="dynamic_quantize", **{"in": "f32"}, **case)
    repeats = (copies, 1) if case.get("axis") == 1 else (1, copies)
    save(x=np.tile(x, repeats))
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in case.items()]
    report = exactq.json(0, "run dynamic_quantize x.npy -o y.npy --save-params p", *flags)
    assert (np.load("y.npy") == np.tile(np.reshape(expected.pop("y"), x.shape), repeats)).all()
    for field, values in expected.items():
        assert report[field] == np.load(f"p.{field}.npy").tolist() == values


def test_a_narrowed_range_saturates_only_where_it_clamps(exactq):
    save(x=np.float32([-63.5, 63.5]))
    job = "run dynamic_quantize x.npy -o y.npy --symmetric --out u8 --out-max 127 --dialect"
    assert exactq.json(0, job, "onnx")["saturated"] == 0
    assert_saved(np.uint8([0, 128]))
    assert exactq.json(0, job, "pytorch-observer")["saturated"] == 1
    assert_saved(np.uint8([0, 127]))


@pytest.mark.parametrize(
    "flags", ["--layout OI", "--axis 0 --symmetric", "--symmetric TRUE --axis 0"]
)
def test_tflite_weights_are_symmetric_i8(exactq, flags):
    save(x=np.float32([[-1, 127], [-254, 3]]), theirs=np.int8([[-1, 127], [-128, 2]]))
    job = f"run dynamic_quantize {flags} x.npy --dialect tflite"
    assert exactq.json(0, job, "-o", "y.npy")["zero_point"] == [0, 0]
    assert_saved(np.int8([[-1, 127], [-127, 2]]))
    assert exactq.json(1, job, "--compare", "theirs.npy")["first_differing"] == 2


def test_a_recipe_runs_on_the_reference(exactq):
    save(x=np.float32([-1.5, 0.5, 1.9]))
    job = f"{QUANTIZE} round=truncate,zero=before --scale 1 --zero-point 5"
    assert "on reference" in exactq.run(job).stdout
    assert_saved(np.int8([3, 5, 6]))


def test_their_f4e2m1_may_keep_a_negative_zero(exactq):
    job = "run quantize x.npy --compare y.npy --dialect onnx --out f4e2m1 --scale 1"
    save(x=np.float32([-0.0, 0, 1]), y=np.float32([-0.0, -0.0, 1]))
    report = exactq.json(1, job)
    assert (report["differing"], report["first_differing"]) == (1, 1)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("quantize --dialect onnx --scale 0", "scale"),
        ("quantize --dialect tflite --scale -1", "scale"),
        ("quantize --dialect tflite --scale 1 --precision f16", "precision"),
        ("quantize --dialect onnx --scale 3 --scale-type e8m0", "power of two"),
        ("quantize --dialect onnx --scale 1 --scale-type i8", "scale_type"),
        ("quantize --dialect onnx --scale 1 --symmetric", "symmetric"),
        ("dynamic_quantize --dialect pytorch --symmetric", "symmetric"),
        ("dynamic_quantize --dialect onnx --symmetric=maybe", "--symmetric"),
        ("requantize --dialect tvm-upward --scale 1 --out-scale 1 --bias 1", "bias"),
        ("requantize --dialect onnx --scale 1 --out-scale 1 --bias 0.5", "--bias"),
        ("requantize --dialect onnx --scale 1 --out-scale 1 --axis 0 --w-scale 1,0", "w_scale[1]"),
        ("requantize --dialect onnx --scale 1,2 --out-scale 1 --axis 0 --w-scale 1", "one value"),
    ],
)
def test_refusals_name_the_field_and_write_nothing(exactq, flags, cause):
    save(x=np.int32([1, 2]))
    assert cause in exactq.json(2, f"run {flags} x.npy -o y.npy")["error"]
    assert not (exactq.folder / "y.npy").exists()
