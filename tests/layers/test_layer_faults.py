"""With default flags, check finds, shrinks and explains faults that are planted in the model."""

import shlex
import sys
from pathlib import Path

import pytest
from faulty_layers import FAULTS

HERE = Path(__file__).resolve().parent
SOUND = shlex.join([sys.executable, str(HERE / "layer_model.py")])
SUM, SCALING = "the accumulator", "the requantization"

# The op, the fault, the most elements in x and w once shrunk, the stage, and the cause.
PLANTED = [
    ("fully_connected --in i8", "pairs-saturate", 4, SUM, None),
    ("fully_connected --in i8", "sum-in-f32", 2200, SUM, None),
    ("fully_connected --in i8", "sum-in-16-bits", 6, SUM, None),
    ("fully_connected", "depth-in-12-bits", 8194, SUM, None),
    ("fully_connected", "late-left-shift", 2, SCALING, None),
    ("fully_connected", "ratio-doubled", 2, SCALING, None),
    ("fully_connected --in i8", "ratio-in-f32", 2, SCALING, None),
    ("conv2d", "pads-with-0", 3, SUM, "takes the padding for inputs of 0"),
    ("conv2d", "padding-swapped", 3, SUM, None),
    ("conv2d", "dilation-across-ignored", 5, SUM, None),
    ("conv2d", "first-channel-scale", 3, SCALING, "uses the first channel's scale for all"),
    ("conv2d", "tail-keeps-a-scale", 19, SCALING, None),
    ("conv2d", "channel-in-8-bits", 258, SUM, None),
    ("conv2d", "no-w-zero-point", 2, SUM, "ignores the zero point of w"),
    ("conv2d --in i8", "bias-in-f32", 2, SUM, None),
    ("conv2d", "bias-in-16-bits", 6, SUM, None),
    ("conv2d", "one-rounding", 2, SCALING, None),
    ("conv2d", "no-clamp", 2, SCALING, "ignores the clamp"),
    ("conv2d", "early-clamp", 2, SCALING, "clamps before it adds the output's zero point"),
    ("depthwise_conv2d --in i8", "accumulator-wraps", 2, SUM, None),
    ("depthwise_conv2d", "interleaved-multiplier", 6, SUM, "reads input channel c % channels"),
    ("add", "little-headroom", 2, None, None),
    ("sub", "add-ties-up", 2, None, None),
    ("mul", "broadcast-repeats", 6, None, None),
    ("mul", "one-rounding", 2, None, None),
    ("average_pool2d", "average-ties-up", 2, SCALING, None),
    ("average_pool2d", "counts-padding", 1, SUM, "takes the padding for inputs of 0"),
    ("average_pool2d --in i8", "pool-sum-in-16-bits", 400, SUM, None),
    ("max_pool2d", "max-from-0", 1, None, None),
    ("mean --in i8", "mean-sum-in-16-bits", 400, SUM, None),
    ("mean", "one-rounding", 1, SCALING, None),
    ("softmax", "no-beta", 2, None, "ignores beta"),
    ("softmax", "softmax-sum-truncated", 16, None, None),
    ("softmax", "softmax-sum-stops", 300, None, None),
    ("logistic", "sigmoid-ties-even", 1, None, None),
]


def faulty(fault):
    return shlex.join([sys.executable, str(HERE / "faulty_layers.py"), fault])


def line(found, label):
    lines = found["explanation"].splitlines()
    return next((text[18:] for text in lines if text[2:18].strip() == label), "")


def test_every_fault_is_tried():
    assert {row[1] for row in PLANTED} == set(FAULTS)


@pytest.mark.parametrize(("op", "fault", "size", "stage", "cause"), PLANTED)
def test_a_fault_is_found_shrunk_and_explained(exactq, op, fault, size, stage, cause):
    found = exactq.json(1, f"check {op} --dialect tflite --command", faulty(fault))
    assert len(found["case"]["x"]) + len(found["case"].get("w", [])) <= size
    assert line(found, "at fault").split(":")[0] == (stage or "")
    assert cause in line(found, "cause") if cause else not line(found, "cause")
    assert exactq.json(1, "replay", found["saved"], "--command", faulty(fault))["failed"] == 1
    assert exactq.json(0, "replay", found["saved"], "--command", SOUND)["passed"] == 1


def test_fixed_scales_leave_the_stage_open(exactq):
    flags = "--scale 1 --w-scale 0.25 --out-scale 1 --out-zero-point 0 --in i8"
    found = exactq.json(
        1, f"check conv2d --dialect tflite {flags} --command", faulty("one-rounding")
    )
    assert line(found, "at fault").startswith("cannot tell")


def test_a_command_that_takes_only_tiny_layers_has_not_passed(exactq):
    script = (
        f"import sys; sys.path.insert(0, {str(HERE)!r}); import layer_model as m; right = m.answer;"
        "m.answer = lambda case: right(case) if len(case['x']) < 4 else {'skip': 'long'}; m.serve()"
    )
    command = shlex.join([sys.executable, "-c", script])
    done = exactq.run("check conv2d --dialect tflite --cases 100 --command", command)
    assert done.returncode == 2
    assert "next to nothing was judged" in done.stderr


@pytest.mark.parametrize(
    ("op", "dialect", "runtime"),
    [
        ("fully_connected", "tflite-f64", "litert-reference"),
        ("add", "xnnpack", "litert-xnnpack"),
        ("softmax", "onnx", "onnxruntime"),
        ("logistic", "tflite-micro", "tflite-micro"),
    ],
)
def test_identify_names_the_dialect_and_its_runtimes(exactq, op, dialect, runtime):
    command = f"{exactq.path} eval -"
    flags = f"--dialect {dialect} --in i8 --out i8 --cases 300"
    found = exactq.json(0, f"identify {op} {flags} --command", command)
    assert found["matches"] == [dialect]
    assert runtime in found["runtimes"]
    assert "cmsis-nn" not in found["runtimes"]
