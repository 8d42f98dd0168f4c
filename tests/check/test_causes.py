"""An explanation names a cause or another dialect only if that fits all the answers."""

import pytest
from subjects import C_ZOO, QUANTIZE, SCALES, disguised

DEQUANTIZE = "dequantize --dialect onnx"
REQUANTIZE = "requantize --dialect onnx"
RECIPROCAL = "it multiplies by the scale's f32 reciprocal"


def explained(exactq, job, subject):
    """The causes, and the other dialects."""
    lines = exactq.json(1, f"check {job}", *subject)["explanation"].splitlines()
    causes, others = (
        [line[18:] for line in lines if line[:18].strip() == label]
        for label in ("cause", "other dialects")
    )
    return causes, "".join(others)


@pytest.mark.parametrize(
    ("subject", "fault", "job", "causes", "others"),
    [
        (SCALES, "truncates", QUANTIZE, ["it truncates"], ""),
        (SCALES, "truncates", REQUANTIZE, ["it truncates"], ""),
        (SCALES, "zero_point_first", QUANTIZE, ["it adds the zero point before rounding"], ""),
        (
            C_ZOO,
            "zero_point_first",
            QUANTIZE,
            ["it adds the zero point before rounding, in f64"],
            "",
        ),
        (
            SCALES,
            "fused",
            QUANTIZE,
            [RECIPROCAL, "it fuses the multiply with adding the zero point"],
            "",
        ),
        (C_ZOO, "reciprocal", QUANTIZE, [RECIPROCAL], "pytorch, xnnpack"),
        (C_ZOO, "ties_away", QUANTIZE, ["it rounds ties away from zero"], "tflite, tvm"),
        (
            C_ZOO,
            "fused_dequantize",
            DEQUANTIZE,
            ["it multiplies first, fused with subtracting the scaled zero point"],
            "",
        ),
        (SCALES, "scale_sign", DEQUANTIZE, ["it ignores the scale's sign"], ""),
        (SCALES, "no_bias", REQUANTIZE, ["it ignores the bias"], ""),
        (SCALES, "wraps", QUANTIZE, ["it wraps around where it should saturate"], ""),
        (
            C_ZOO,
            "first_zero_point",
            QUANTIZE,
            ["it uses the first channel's zero point for all"],
            "",
        ),
        (
            SCALES,
            "skips_last_odd",
            QUANTIZE,
            ["it never wrote this output, which still holds the buffer's fill"],
            "",
        ),
        # Other dialects give each of these wrong values, but not the kernel's other answers.
        (C_ZOO, "ties_away_in_tail", QUANTIZE, [], ""),
        (C_ZOO, "ties_away_in_body", QUANTIZE, [], ""),
        (C_ZOO, "multiplier_truncated", "requantize --dialect tflite-single", [], ""),
    ],
)
def test_the_cause_in_a_kernel(exactq, monkeypatch, subject, fault, job, causes, others):
    monkeypatch.setenv("FAULT", fault)
    assert explained(exactq, job, subject) == (causes, others)


@pytest.mark.parametrize(
    ("asked", "followed", "cause"),
    [("tflite-single", "tflite", "it rounds twice"), ("tflite", "tflite-single", "it rounds once")],
)
def test_it_counts_roundings(exactq, asked, followed, cause):
    causes, others = explained(exactq, f"rescale --dialect {asked}", disguised(followed))
    assert [text[: len(cause)] for text in causes] == [cause]
    assert others.split(", ")[0] == followed


def test_a_chooser_is_named(exactq):
    assert explained(exactq, "choose_params --dialect onnx", disguised("one")) == (
        [],
        "one, one-floored",
    )
