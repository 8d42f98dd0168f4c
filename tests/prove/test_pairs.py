"""`prove` and `diff` on add, sub, mul, logistic and tanh."""

import json

import numpy as np
import pytest

SCALES = "--scale 0.5 --w-scale 0.25 --out-scale 1"
TANH = "tanh --scale 0.05 --out-scale 0.0078125"


def test_the_library_is_proved_in_each_form(exactq):
    report = exactq.json(0, f"prove add --as onnxruntime --w-type u8 {SCALES} --sample")
    assert (report["proved"], report["inputs"]) == (True, 2**16)
    (only,) = report["sets"]
    assert only["w_forms"] == ["same shape", "one value", "one row"]
    assert [only["parameters"][key] for key in ("dialect", "in", "out")] == ["onnx", "u8", "u8"]


def test_the_library_is_proved_on_every_input_of_tanh(exactq):
    report = exactq.json(0, f"prove {TANH} --as tflite-micro --sample")
    assert (report["proved"], report["inputs"]) == (True, 256)


def test_diff_counts_the_pairs_on_a_tie(exactq):
    """The sum is x / 2 + w / 4, whose ties xnnpack rounds up, and onnx-arm away from 0."""
    x, w = np.meshgrid(np.arange(-128, 128), np.arange(-128, 128))
    ties = ((2 * x + w) % 4 == 2) & (2 * x + w < 0)
    job = f"diff add --dialect xnnpack --against onnxruntime-arm {SCALES}"
    report = exactq.json(1, job)
    (only,) = report["sets"]
    assert (report["inputs"], report["differing"]) == (2**16, ties.sum())
    assert only["smallest"] == {"x": -1, "w": 0, "y": 0, "against": -1}
    assert only["ranges"][0] == {"first": [-127, -128], "last": [-127, -128], "count": 1}
    assert report["largest_difference"] == 1
    assert "smallest example: (x, w) = (-1, 0) gives 0 in xnnpack and -1" in exactq.run(job).stdout

    line = json.dumps(only["parameters"])
    halves = [
        exactq.json(1, f"diff --sets - --against onnx-arm --shard {i}/2", text=line) for i in (1, 2)
    ]
    assert sum(half["differing"] for half in halves) == ties.sum()


def test_diff_takes_every_input_of_tanh(exactq):
    assert exactq.json(0, f"diff {TANH} --dialect tflite --against xnnpack")["inputs"] == 256


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (f"add --dialect tflite --in i16 {SCALES}", "too many pairs of i16"),
        ("softmax --dialect tflite", "`exactq check` samples it"),
        (f"add --as litert-optimized {SCALES}", "rounds by position"),
        (f"add --dialect tflite --w-shape 4 {SCALES}", "--w-shape"),
        ("mul --dialect xnnpack --scale 9 --w-scale 99 --out-scale 1", "outside the domain"),
    ],
)
def test_what_cannot_be_proved_is_refused(exactq, words, cause):
    assert cause in exactq.json(2, f"prove {words}")["error"]


def test_a_broadcast_x_is_refused(exactq):
    line = {"op": "add", "dialect": "onnx", "in": "i8", "out": "i8", "shape": [1], "w_shape": [4]}
    line |= {"scale": 1, "w_scale": 1, "out_scale": 1}
    assert "only w" in exactq.json(2, "prove --sets -", text=json.dumps(line))["error"]


def test_run_takes_tanh_but_no_layer(exactq):
    np.save(exactq.folder / "x.npy", np.array([-128, 0, 10, 127], np.int8))
    assert exactq.run(f"run {TANH} x.npy -o y.npy --as litert-reference").returncode == 0
    assert np.load(exactq.folder / "y.npy").tolist() == [-128, 0, 59, 127]
    assert "exactq eval" in exactq.run("run add x.npy -o y.npy --dialect tflite").stderr
