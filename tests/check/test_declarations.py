"""A kernel is sent only what its adapter declares, and is still judged in all of that."""

import numpy as np
import pytest
from helpers import BUILD
from subjects import QUANTIZE, assert_found_and_shrunk, sent

NARROW = ("--kernel", BUILD / "tests/check/narrow.so")
CHOOSER = ("--kernel", BUILD / "tests/check/chooser.so")
ABSMAX = "dynamic_quantize --dialect absmax"
PROVE = f"prove {QUANTIZE} --scale 0.25 --sample"


@pytest.mark.parametrize(("job", "subject"), [(QUANTIZE, NARROW), (ABSMAX, CHOOSER)])
def test_a_sound_kernel_passes_with_no_skip(exactq, job, subject):
    report = exactq.json(0, f"check {job} --cases 200", *subject)
    assert (report["cases"], report["skipped"]) == (200, 0)
    assert report["outside_domain"]["crashes"] == []


@pytest.mark.parametrize(
    ("fault", "job", "subject", "smallest"),
    [
        ("last_vector_ties_away", QUANTIZE, NARROW, 24),
        ("clamps_low", QUANTIZE, NARROW, 24),
        ("wrong_at_largest", QUANTIZE, NARROW, 24),
        ("skips_last", ABSMAX, CHOOSER, 2),
        ("multiplies", ABSMAX, CHOOSER, 1),
        ("keeps_its_choice", ABSMAX, CHOOSER, 0),
    ],
)
def test_a_fault_inside_the_declaration_is_found(
    exactq, monkeypatch, fault, job, subject, smallest
):
    monkeypatch.setenv("FAULT", fault)
    assert_found_and_shrunk(exactq, job, subject, smallest)


def test_long_tensors_are_still_sent(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "long_ties_away")
    report = exactq.json(1, f"check {QUANTIZE} --shrink-seconds 0", *NARROW)
    assert len(report["case"]["x"]) > 40000


def test_identify_names_both(exactq):
    assert "onnx" in exactq.json(0, "identify quantize --cases 100", *NARROW)["matches"]
    assert "absmax" in exactq.json(0, "identify dynamic_quantize --cases 100", *CHOOSER)["matches"]


def test_prove_takes_the_type_the_clamp_and_the_bounds_from_the_adapter(exactq, monkeypatch):
    done = exactq.run(PROVE, *NARROW)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "f32 to i16" in done.stdout
    assert "the bounds that the kernel declares for x" in done.stdout
    for fault in "wrong_at_largest", "last_vector_ties_away", "clamps_low":
        monkeypatch.setenv("FAULT", fault)
        assert exactq.json(1, PROVE, *NARROW)["repeatable"]


def test_run_takes_them_too_and_names_what_lies_outside(exactq):
    run = "run quantize x.npy -o y.npy --dialect onnx --scale 1"
    np.save(exactq.folder / "x.npy", np.full(24, -500, np.float32))
    assert exactq.json(0, run, *NARROW)["out"] == "i16"
    assert np.load(exactq.folder / "y.npy").tolist() == [-127] * 24
    for x, field in (np.zeros(25), "last dimension"), (np.full(24, 1001), "x"):
        np.save(exactq.folder / "x.npy", x.astype(np.float32))
        assert f"the case's {field} is outside" in exactq.json(2, run, *NARROW)["error"]


@pytest.mark.parametrize(
    "job", [f"{QUANTIZE} --in f32 --everywhere", "conv2d --dialect tflite --in i8"]
)
def test_flags_bound_the_inputs(exactq, job):
    cases = sent(exactq, f"{job} --cases 40 --max-elements 200 --min-x 0.1 --max-x 100")
    values = [float(x) for case in cases for x in case["x"]]
    assert 0.1 <= min(values) <= 1 and max(values) == 100
    assert len(set(values)) > 20
