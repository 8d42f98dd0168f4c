"""Layers through the program: check, eval, replay and the runtimes."""

import json
import math
from pathlib import Path

import layer_model
import pytest
from helpers import EXACTQ, run

EDGES = Path("corpus/edges/weights.jsonl").resolve()
ROWS = json.loads(run(EXACTQ, "dialects", "--json"))["dialects"]


@pytest.mark.parametrize("op", layer_model.OPS)
def test_the_model_agrees_with_the_reference_on_generated_cases(exactq, op):
    tap = f"tee -a cases.jsonl | {exactq.path} eval -"
    for dialect in (row["dialect"] for row in ROWS if row["op"] == op):
        exactq.json(
            0, f"check {op} --dialect {dialect} --cases 10 --inside-only --clamps --command", tap
        )
    cases = (exactq.folder / "cases.jsonl").read_text()
    answers = exactq.run("eval -", text=cases).stdout.splitlines()
    assert len(answers) >= 10
    for case, answer in zip(cases.splitlines(), answers, strict=True):
        assert layer_model.answer(json.loads(case)) == json.loads(answer), case


def test_flags_fix_a_layers_attributes(exactq):
    flags = "--w-shape 3,2,2,5 --stride 2,1 --padding 1,0,0,1 --w-scale 0.5,0.25,0.125 --bias 0"
    tap = f"tee cases.jsonl | {exactq.path} eval -"
    exactq.json(0, f"check conv2d --dialect tflite --cases 20 --inside-only {flags} --command", tap)
    for case in map(json.loads, (exactq.folder / "cases.jsonl").read_text().splitlines()[:19]):
        assert (case["w_shape"], case["stride"]) == ([3, 2, 2, 5], [2, 1])
        assert (case["w_scale"], case["bias"]) == ([0.5, 0.25, 0.125], [0, 0, 0])


def test_the_library_skips_what_it_lacks_and_never_passes_it(exactq):
    def line(dialect, shape, w_shape):
        case = {"op": "add", "dialect": dialect, "in": "i8", "w_type": "i8", "out": "i8"}
        case |= {"shape": shape, "w_shape": w_shape, "scale": 1, "w_scale": 1, "out_scale": 1}
        return json.dumps(case | {"x": [1] * math.prod(shape), "w": [2] * math.prod(w_shape)})

    taken = [line("tflite", [2, 3], w_shape) for w_shape in ([1, 2, 3], [3], [1])]
    lacking = [
        line("tflite", [2, 3], [2, 1]),
        line("tflite", [3], [2, 3]),
        line("tflite-optimized", [2, 3], [2, 3]),
    ]
    summary = exactq.json(0, "replay - --target scalar", text="\n".join(taken + lacking))
    assert (summary["passed"], summary["skipped"]) == (3, 3)
    for case in lacking:
        assert exactq.json(0, "eval -", text=case)["y"] == [3] * 6
        for words in "eval -", "replay -":
            done = exactq.run(words, "--target", "native", text=case)
            assert (done.returncode, "libexactq has no kernels" in done.stderr) == (2, True)
    done = exactq.run("check conv2d --dialect tflite --target native")
    assert (done.returncode, "libexactq has no kernels" in done.stderr) == (2, True)


def test_a_runtime_stands_for_its_dialect(exactq):
    listed = {row["name"]: row for row in exactq.json(0, "runtimes")["runtimes"]}
    assert listed["litert-reference"]["dialects"]["fully_connected"] == "tflite-f64"
    exception = {"op": "conv2d", "with": "u8 weights", "dialect": "xnnpack-rndnu"}
    assert exception in listed["litert-xnnpack-arm"]["exceptions"]
    tap = f"tee cases.jsonl | {exactq.path} eval -"
    for flags, expected in (("", ("i8", "xnnpack")), ("--in u8", ("u8", "xnnpack-rndnu"))):
        exactq.json(0, f"check conv2d --as litert-xnnpack-arm --cases 20 {flags} --command", tap)
        cases = map(json.loads, (exactq.folder / "cases.jsonl").read_text().splitlines()[:19])
        assert {(case["in"], case["dialect"]) for case in cases} == {expected}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("check add --as nothing", "is not one of tflite-micro"),
        ("check add --as cmsis-nn --dialect tflite", "only one of --dialect and --as"),
        ("check rescale --as onnxruntime", "has no dialect for rescale"),
        ("diff quantize --dialect onnx --against tflite-optimized --scale 1", "by position"),
    ],
)
def test_what_cannot_be_done_is_refused(exactq, words, cause):
    done = exactq.run(words)
    assert done.returncode == 2
    assert cause in done.stderr


def test_each_dimension_of_a_convolution_gets_long(exactq):
    tap = f"tee cases.jsonl | {exactq.path} eval -"
    exactq.json(0, "check conv2d --dialect tflite --cases 240 --inside-only --command", tap)
    cases = map(json.loads, (exactq.folder / "cases.jsonl").read_text().splitlines()[:239])
    sizes = [case["shape"] + case["w_shape"] for case in cases]
    assert min(map(max, zip(*sizes, strict=True))) > 256
