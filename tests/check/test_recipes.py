"""Recipes in `identify`, `check`, `replay` and `eval`."""

import json
import shlex

import numpy as np
import pytest
from subjects import SCALES, disguised, relay

FUSED = "scale=reciprocal,round=even,zero=fused"
CASE = {"op": "quantize", "dialect": "round=floor", "in": "f32", "out": "i8", "shape": [1]}
TEXT = json.dumps(CASE | {"scale": 1, "x": 1.75, "expect": {"y": [1]}})
PARAMETERS = "--scale 0.7 --zero-point 3"


@pytest.mark.parametrize(
    ("op", "recipe"),
    [
        ("quantize", FUSED),
        ("quantize", "scale=multiply,round=away,zero=before"),
        ("quantize", "scale=divide-f64,round=up,zero=after"),
        ("dequantize", "zero=fused"),
        ("requantize", "scale=ratio,round=half-truncate,zero=after"),
    ],
)
def test_identify_spells_out_a_recipe_and_never_sends_one(exactq, op, recipe):
    subject = disguised(recipe, before="tee sent | ")
    report = exactq.json(0, f"identify {op} --cases 200 --max-elements 24", *subject)
    assert (report["matches"], report["recipes"]) == ([], [recipe])
    assert "=" not in (exactq.folder / "sent").read_text()


def test_the_printed_check_passes_an_adapter_that_declares_dialects(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "fused")
    done = exactq.run("identify quantize --dialect onnx --cases 200", *SCALES)
    assert f"this recipe gives every answer: {FUSED}" in done.stdout
    check = shlex.split(done.stdout.split("against it:\n")[1].splitlines()[0])[1:]
    assert exactq.json(0, "", *check)["cases"] == 200
    monkeypatch.setenv("FAULT", "zero_point_first")
    assert exactq.json(1, "", *check)["case"]["dialect"] == FUSED


def test_identify_survives_a_command_that_exits_on_negative_scales(exactq):
    job = "identify quantize --in f32 --out i8 --cases 200 --max-elements 24"
    assert exactq.json(0, job, *relay("raises_on_negative_scales"))["matches"] == ["onnx"]


def test_a_probe_tells_recipes_apart(exactq):
    exactq.json(0, f"identify quantize {PARAMETERS} --probe x.npy")
    with np.errstate(over="ignore"):
        y = np.rint(np.load(exactq.folder / "x.npy") * (1 / np.float32(0.7)) + np.float32(3))
    np.save(exactq.folder / "y.npy", np.clip(y, -128, 127).astype(np.int8))
    report = exactq.json(0, f"identify quantize x.npy y.npy {PARAMETERS}")
    assert report == {"matches": [], "recipes": ["scale=reciprocal,round=even,zero=before"]}


def test_the_reference_runs_a_recipe_unless_a_target_is_named(exactq):
    assert exactq.json(0, "eval -", text=TEXT) == {"y": [1]}
    assert exactq.json(0, "replay -", text=TEXT)["passed"] == 1


@pytest.mark.parametrize(
    "words",
    ["eval - --target scalar", "replay - --target native", "check quantize --dialect round=floor"],
)
def test_the_library_refuses_a_recipe(exactq, words):
    assert "libexactq has no kernels for the recipe" in exactq.json(2, words, text=TEXT)["error"]
