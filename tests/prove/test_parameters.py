"""`exactq prove` and `diff` with signed and typed scales, epilogues and recipes."""

import json
import shlex

import pytest
from helpers import BUILD

KERNEL = BUILD / "tests/prove/parameter_faults.so"
HALVES = "quantize --dialect onnx --in f16"
EPILOGUE = "requantize --dialect tflite --in i16 --scale 0.5 --out-scale 3"
# The least normal f32 starts this shard, and the subnormals fill the one before it.
AROUND_LEAST_NORMAL = "--sample --shard 129/256"
TINY_SCALE = f"quantize --dialect xnnpack --scale {2.0**-126} {AROUND_LEAST_NORMAL}"


@pytest.fixture
def prove(exactq, monkeypatch):
    def run(fault, status, job):
        monkeypatch.setenv("FAULT", fault)
        return exactq.json(status, f"prove {job} --kernel", KERNEL)

    return run


@pytest.mark.parametrize(
    ("fault", "job"),
    [
        ("drops_the_sign", f"{HALVES} --scale -0.3"),
        ("drops_the_sign", "quantize --dialect onnx --scale -0.3 --sample --shard 48/64"),
        ("drops_the_sign", "dequantize --dialect onnx --scale -0"),
        ("ignores_precision", f"{HALVES} --scale 0.3 --precision f32"),
        ("ignores_scale_type", f"{HALVES} --scale 0.3 --scale-type f32"),
        ("ignores_scale_type", "quantize --dialect pytorch --in f16 --scale 0.3 --scale-type f32"),
        ("ignores_w_scale", f"{EPILOGUE} --w-scale 0.99"),
        ("no_bias_in_a_tail", f"{EPILOGUE} --bias 1"),
        ("first_bias_in_the_last_channel", f"{EPILOGUE} --w-scale 0.1 --bias 70,71 --axis -1"),
        ("flushes_the_least_normal", TINY_SCALE),
        ("negates_every_zero", f"{HALVES} --out f4e2m1 --scale 300"),
        ("negates_every_zero", f"{HALVES} --out f4e2m1 --scale -300"),
    ],
)
def test_a_fault_is_found_and_replays(exactq, prove, fault, job):
    assert prove("none", 0, job)["differing"] == 0
    report = prove(fault, 1, job)
    assert exactq.run("", *shlex.split(report["replay"])[1:]).returncode == 1


def test_xnnpack_may_flush_subnormals(prove):
    report = prove("flushes_subnormals", 0, TINY_SCALE)
    assert report["inputs"] > report["outside_domain"] > report["outside_domain_differing"] > 0
    prove("flushes_subnormals", 1, f"{TINY_SCALE} --everywhere")


@pytest.mark.parametrize("scale", [300, -300])
def test_a_quotient_of_negative_zero_may_keep_its_sign_in_f4e2m1(prove, scale):
    assert prove("keeps_negative_zero", 0, f"{HALVES} --out f4e2m1 --scale {scale}")["proved"]


def test_a_kernel_is_held_to_the_recipe_that_is_named(prove):
    job = "quantize --scale 7 --zero-point 3 --sample --shard 13/16 --dialect scale=reciprocal,"
    prove("none", 0, job + "round=away")
    assert prove("none", 1, job + "round=up,zero=before")["differing"] > 0


@pytest.mark.parametrize(
    "job",
    [
        "quantize --dialect onnx --out i32 --scale -0.3 --precision f16",
        "quantize --dialect onnx --out i32 --scale 0.3 --scale-type bf16",
        "dequantize --dialect onnx --in i32 --scale -0.3,0",
        "requantize --dialect xnnpack --out i32 --scale 0.3 --w-scale 0.7 --bias -9 --out-scale 1",
        f"requantize --dialect tflite --out i32 --scale 0.3 --bias {2**31 - 1} --out-scale 1",
    ],
)
def test_the_library_against_the_integer_model(exactq, job):
    assert exactq.json(0, f"prove {job} --sample --shard 3/4")["model_held_to_mpfr_on"] > 0


def test_a_line_has_as_many_channels_as_its_longest_list(exactq):
    line = {"op": "requantize", "dialect": "onnx", "in": "i8", "out": "i8", "out_scale": 1}
    line |= {"scale": [0.5], "w_scale": [0.1, 0.2, 0.3], "bias": [7]}
    assert exactq.json(0, "prove --sets -", text=json.dumps(line))["inputs"] == 3 * 256


def test_a_bias_moves_the_inputs_that_differ(exactq):
    def firsts(flags):
        job = "diff requantize --dialect tflite --against xnnpack --scale 1 --out-scale 6"
        return [keys["first"] for keys in exactq.json(1, f"{job} {flags}")["sets"][0]["ranges"]]

    assert firsts("--bias 100000") == [x - 100000 for x in firsts("")]


def test_a_recipe_can_spell_out_a_dialect(exactq):
    job = "diff quantize --scale 7 --zero-point 1 --dialect tflite --against round=away"
    assert exactq.json(0, job)["inputs"] == 2**32
    # The ties between -1 and 0 change sides when the zero point is added first.
    report = exactq.json(1, job + ",zero=before")
    assert -3.5 in [keys["first"] for keys in report["sets"][0]["ranges"]]


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("prove rescale --dialect tflite-16x8 --multiplier 5 --shift 0", "i64 has 2^64"),
        ("prove quantize --dialect round=up --scale 1", "--kernel"),
        ("diff quantize --dialect onnx --against round=up --scale 1 --out i32", "integer model"),
        ("diff quantize --dialect onnx --against tflite --scale -1", "--against tflite: scale"),
        (f"diff {EPILOGUE} --bias 1 --against tvm-upward", "--against tvm-upward: bias"),
        (f"prove {HALVES} --scale -1e-6", "in magnitude"),
    ],
)
def test_refusals(exactq, job, cause):
    assert cause in exactq.json(2, job)["error"]
