"""Ordinary inputs are judged, and what lies outside a domain is only listed."""

import json

import pytest
from subjects import QUANTIZE, SCALES, relay

DYNAMIC = "dynamic_quantize --dialect onnx"
ZEROS = {
    "op": "dynamic_quantize",
    "dialect": "onnx",
    "in": "f32",
    "out": "u8",
    "shape": [2],
    "x": [0, 0],
}


@pytest.mark.parametrize(
    ("fault", "job"),
    [
        ("refuses_zeros", DYNAMIC),
        ("refuses_zeros", "dynamic_quantize --dialect absmax"),
        ("refuses_zeros", "choose_params --dialect one"),
        ("nan_scale_of_zeros", DYNAMIC),
        ("nan_scale_of_zeros", "dynamic_quantize --dialect absmax --out f8e4m3fn"),
        ("other_scale_of_zeros", "choose_params --dialect pytorch"),
        ("refuses_ending_at_zero", "choose_params --dialect one"),
        ("refuses_negative_ranges", "choose_params --dialect one"),
    ],
)
def test_a_fault_on_an_ordinary_range(exactq, fault, job):
    case = exactq.json(1, f"check {job}", *relay(fault))["case"]
    assert max(case.get("x", [case.get("max")])) <= 0


@pytest.mark.parametrize(
    ("fault", "job"),
    [
        ("other_scale_of_zeros", DYNAMIC),
        ("other_scale_of_zeros", "choose_params --dialect absmax"),
        ("negative_zero", f"{QUANTIZE} --out f4e2m1"),
    ],
)
def test_an_open_answer_passes(exactq, fault, job):
    exactq.json(0, f"check {job} --per-tensor --cases 300 --max-elements 20", *relay(fault))


@pytest.mark.parametrize(
    ("fault", "allowed", "forbidden"),
    [
        ("flushes_subnormals", "quantize --dialect xnnpack", "quantize --dialect pytorch"),
        ("only_tosa_zero_points", "rescale --dialect tosa-double", "rescale --dialect tflite"),
    ],
)
def test_what_an_upstream_rules_out_is_not_judged(exactq, fault, allowed, forbidden):
    exactq.json(0, f"check {allowed} --cases 400 --max-elements 20", *relay(fault))
    exactq.json(1, f"check {forbidden} --max-elements 20", *relay(fault))


def test_replay_and_identify_concede_too(exactq):
    exactq.json(0, "replay -", *relay("other_scale_of_zeros"), text=json.dumps(ZEROS))
    exactq.json(1, "replay -", *relay("nan_scale_of_zeros"), text=json.dumps(ZEROS))
    job = "identify choose_params --dialect onnx --out u8 --cases 300"
    assert exactq.json(0, job, *relay("other_scale_of_zeros"))["matches"] == ["onnx"]


def test_a_sound_kernel_has_nothing_listed(exactq):
    report = exactq.json(0, f"check {QUANTIZE} --cases 600", *SCALES)
    assert report["cases"] == 600
    assert report["outside_domain"] == {"cases": 30, "crashes": [], "varies_by_position": []}


def test_an_answer_that_varies_by_position_is_listed(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "nan_by_position")
    done = exactq.run(f"check {QUANTIZE} --cases 300", *SCALES)
    assert done.returncode == 0
    assert "x nan" in done.stdout
    assert "gives -128 at element 0, but 127 at element 128" in done.stdout


@pytest.mark.parametrize(
    ("fault", "subject", "said"),
    [
        ("aborts_on_nan", SCALES, "crashed"),
        ("hangs_on_nan", SCALES, "no answer within 1 s"),
        ("", relay("raises_on_nan"), "exited with status 1"),
        ("", relay("hangs_on_nan"), "timed out"),
    ],
)
def test_a_crash_outside_the_domain_is_listed(exactq, monkeypatch, fault, subject, said):
    monkeypatch.setenv("FAULT", fault)
    job = f"check {QUANTIZE} --in f32 --out i8 --cases 100 --max-elements 200"
    (crash,) = exactq.json(0, job, *subject)["outside_domain"]["crashes"]
    assert said in crash["what"]
    assert "nan" in crash["case"]["x"][0]
    assert not list(exactq.folder.iterdir())
    assert "outside_domain" not in exactq.json(0, f"{job} --inside-only", *subject)
