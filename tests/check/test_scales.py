"""Signed and typed scales, epilogues and symmetric ranges: who gets them, and what they show."""

import pytest
from subjects import C_ZOO, QUANTIZE, SCALES, assert_found_and_shrunk, relay, sent

DEQUANTIZE = "dequantize --dialect onnx"
REQUANTIZE = "requantize --dialect onnx"
OBSERVER = "choose_params --dialect pytorch-observer"
RARE_KEYS = {"w_scale", "bias", "scale_type", "precision", "symmetric", "out_min"}
FEW = "--cases 100 --max-elements 12"


@pytest.mark.parametrize(
    ("fault", "job", "smallest"),
    [
        ("scale_sign", DEQUANTIZE, 1),
        ("zero_scale_is_one", DEQUANTIZE, 1),
        ("zero_is_positive", DEQUANTIZE, 1),
        ("negative_axis", DEQUANTIZE, 0),
        ("clamps_x_first", QUANTIZE, 1),
        ("half_and_truncate", QUANTIZE, 1),
        ("bf16_truncated", QUANTIZE, 1),
        ("no_precision", QUANTIZE, 1),
        ("least_e8m0_is_zero", QUANTIZE, 1),
        ("first_w_scale", REQUANTIZE, 2),
        ("first_bias", REQUANTIZE, 2),
        ("bias_in_16_bits", REQUANTIZE, 1),
        ("bias_in_float", REQUANTIZE, 1),
        ("divides_first", REQUANTIZE, 1),
    ],
)
def test_a_fault_is_found(exactq, monkeypatch, fault, job, smallest):
    monkeypatch.setenv("FAULT", fault)
    assert_found_and_shrunk(exactq, job, SCALES, smallest)


@pytest.mark.parametrize(
    ("fault", "job"),
    [
        ("symmetric_from_max_alone", "choose_params --dialect absmax"),
        ("range_need_not_hold_zero", OBSERVER),
        ("nan_in_a_channel_of_zeros", "dynamic_quantize --dialect absmax"),
        ("symmetric_reaches_minus_128", "dynamic_quantize --dialect tflite --symmetric"),
        ("clamps_to_the_narrowed_range", "dynamic_quantize --dialect onnx --symmetric --clamps"),
    ],
)
def test_a_fault_in_a_chooser_is_found(exactq, fault, job):
    assert len(exactq.json(1, f"check {job}", *relay(fault))["case"].get("x", [])) <= 4


@pytest.mark.parametrize("job", [QUANTIZE, DEQUANTIZE, REQUANTIZE])
def test_the_right_kernel_passes(exactq, job):
    assert exactq.json(0, f"check {job} --cases 600", *SCALES)["cases"] == 600


@pytest.mark.parametrize(
    ("job", "needed"),
    [
        (f"{REQUANTIZE} --epilogues", {"bias"}),
        (f"{QUANTIZE} --scale-types", {"precision"}),
        (f"{OBSERVER} --symmetric", {"symmetric"}),
        (f"{OBSERVER} --clamps", {"out_min", "out_max"}),
    ],
)
def test_a_shrunken_case_keeps_the_keys_that_it_needs(exactq, job, needed):
    case = exactq.json(1, f"check {job}", *relay("drops:" + ",".join(needed)))["case"]
    assert set(case) & (RARE_KEYS | {"out_max"}) - {"scale_type"} == needed


@pytest.mark.parametrize(
    ("job", "keys"),
    [
        (QUANTIZE, set()),
        (f"{QUANTIZE} --scale-types", {"scale_type", "precision"}),
        (f"{DEQUANTIZE} --scale-type e8m0", {"scale_type"}),
        (REQUANTIZE, set()),
        (f"{REQUANTIZE} --epilogues", {"w_scale", "bias"}),
        (f"{REQUANTIZE} --w-scale 0.5", {"w_scale"}),
        (OBSERVER, set()),
        (f"{OBSERVER} --symmetric --clamps", {"symmetric", "out_min"}),
    ],
)
def test_a_command_gets_a_rare_key_only_if_asked(exactq, job, keys):
    assert {key for case in sent(exactq, f"{job} {FEW}") for key in case} & RARE_KEYS == keys


@pytest.mark.parametrize(
    ("job", "side", "types"),
    [
        ("quantize --dialect pytorch", "in", {"f32"}),
        ("quantize --dialect pytorch --out i8", "in", {"f32"}),
        ("quantize --dialect pytorch --in f16", "in", {"f16"}),
        ("dynamic_quantize --dialect onnx --in f32", "out", {"u8"}),
        ("choose_params --dialect onnx --out i4", "out", {"i4"}),
    ],
)
def test_a_command_gets_an_extra_type_only_if_it_is_named(exactq, job, side, types):
    assert {case[side] for case in sent(exactq, f"{job} {FEW}")} == types


def test_the_bounds_on_scales(exactq):
    def scales(flags):
        return [s for case in sent(exactq, f"{DEQUANTIZE} {FEW} {flags}") for s in case["scale"]]

    assert min(scales("")) < 0 <= min(scales("--min-scale 0"))
    assert -2 <= min(scales("--max-scale 2")) < 0


@pytest.mark.parametrize(
    ("job", "subject", "cause"),
    [
        (f"{REQUANTIZE} --bias 3", C_ZOO, "bias: the kernel does not declare"),
        ("requantize --dialect tvm-upward --w-scale 2", (), "w_scale: requantize does not have it"),
    ],
)
def test_a_key_that_cannot_be_sent_is_refused(exactq, job, subject, cause):
    assert cause in exactq.json(2, f"check {job}", *subject)["error"]


def test_a_wide_accumulator_is_shrunk_and_shown(exactq):
    job = "check rescale --dialect tflite-16x8 --command"
    report = exactq.json(
        1, job, rf"sed -u 's/\([0-9]\{{10\}}\)[0-9]\([],]\)/\1\2/' | {exactq.path} eval -"
    )
    assert [abs(x) >= 10**10 for x in report["case"]["x"]] == [True]
    assert "(i64 0x" in report["explanation"]
