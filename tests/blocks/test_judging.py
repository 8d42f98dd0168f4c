"""The block ops in eval, check and identify."""

import json
import shutil

import pytest
from helpers import SOURCE, follow_guide
from kernels import kernel, line_of

Q8 = {
    "op": "block_quantize",
    "dialect": "ggml",
    "format": "q8_0",
    "in": "f32",
    "shape": [32],
    "x": [127, 0.5] + [0] * 30,
}
Q8_BYTES = "003c7f01" + "00" * 30
STORED = {
    "op": "block_dequantize",
    "dialect": "ggml",
    "format": "q8_0",
    "shape": [32],
    "bytes": Q8_BYTES,
}
MX = {
    "op": "block_dequantize",
    "dialect": "ocp",
    "format": "mxfp4",
    "shape": [32],
    "x": [6] * 32,
    "scale": [2],
}
NV = MX | {"dialect": "torchao", "format": "nvfp4", "scale": [2, 3], "tensor_scale": 1}


def without(case, key):
    return {name: value for name, value in case.items() if name != key}


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (Q8 | {"format": "q3_K"}, 'format: "q3_K" is not one of q8_0,'),
        (Q8 | {"format": "q4_K"}, "q8_K, mxfp4, and not q4_K"),
        (Q8 | {"dialect": "ocp"}, "format: ocp block_quantize takes only mxfp4,"),
        (without(Q8, "format"), "format: missing"),
        (Q8 | {"in": "bf16"}, "in: ggml block_quantize does not take bf16"),
        (Q8 | {"shape": [2, 16]}, "shape: the last dimension must be a multiple"),
        (Q8 | {"shape": [], "x": [1]}, "a block of q8_0 has 32 elements"),
        (Q8 | {"tensor_scale": 1}, "tensor_scale: not a field of q8_0 in dialect ggml"),
        (Q8 | {"expect": {"y": [0] * 32}}, "expect: y: not a field of this result"),
        (STORED | {"bytes": Q8_BYTES[2:]}, "bytes: needs 34 bytes"),
        (STORED | {"bytes": Q8_BYTES[1:]}, "bytes: must be pairs of hex digits"),
        (STORED | {"bytes": "zz" + Q8_BYTES[2:]}, "at character 1"),
        (STORED | {"shape": [2**45]}, "bytes: needs"),
        (without(STORED, "bytes"), "bytes: missing"),
        (
            STORED | {"dialect": "ocp", "format": "mxfp4"},
            "bytes: not a field of mxfp4 in dialect ocp",
        ),
        (MX | {"x": [6] * 31 + [5]}, "x[31] is 5"),
        (MX | {"scale": [3]}, "scale: must be NaN, or a power of two"),
        (NV | {"scale": [2]}, "scale: needs 2 values (one for each block)"),
        (NV | {"scale": [2, -3]}, "scale[1] is -3"),
        (NV | {"tensor_scale": 0}, "tensor_scale: must be positive and finite"),
        (without(NV, "tensor_scale"), "tensor_scale: missing"),
    ],
)
def test_bad_input_is_refused_by_name(exactq, case, cause):
    done = exactq.run("eval -", text=json.dumps(case))
    assert done.returncode == 2
    assert cause in json.loads(done.stdout)["error"]


@pytest.mark.parametrize(
    "typed", [bytes.fromhex(Q8_BYTES).hex(" ").upper(), list(bytes.fromhex(Q8_BYTES))]
)
def test_bytes_and_names_read_as_people_type_them(exactq, typed):
    done = exactq.run("eval -", text=json.dumps(STORED | {"format": "Q8_0", "bytes": typed}))
    assert json.loads(done.stdout) == {"y": [127, 1] + [0] * 30}


@pytest.mark.parametrize(
    ("given", "part", "dialects"),
    [
        ("003c7f00", "element 1; the scale is right", "ggml-neon, ggml-avx2"),
        ("013c7f01", "the scale", "no other dialect"),
    ],
)
def test_replay_explains_the_wrong_block(exactq, given, part, dialects):
    case = Q8 | {
        "shape": [2, 32],
        "x": Q8["x"] * 2,
        "expect": {"bytes": Q8_BYTES + given + "00" * 30},
    }
    done = exactq.run("replay - --target reference", text=json.dumps(case))
    assert done.returncode == 1
    assert line_of(done.stdout, "block") == "1, of 2"
    assert line_of(done.stdout, "wrong part") == part
    assert line_of(done.stdout, "same block in") == dialects


def test_a_finding_is_one_block_and_names_a_dialect_that_holds_blocks_another_way(exactq):
    report = exactq.json(
        1, "check block_quantize --dialect ggml --format mxfp4", *kernel("like-ocp")
    )
    assert report["case"]["shape"] == [32]
    assert sum(value != 0 for value in report["case"]["x"]) <= 2
    assert line_of(report["explanation"], "other dialects") == "ocp, torchao"


def test_format_narrows_a_check_and_keep_going_goes_by_format(exactq):
    words = "check block_quantize --dialect ggml --cases 200"
    assert exactq.json(0, f"{words} --format q4_0", *kernel("like-neon"))["cases"] == 200
    findings = exactq.json(1, f"{words} --keep-going", *kernel("wraps"))["findings"]
    assert [finding["case"]["format"] for finding in findings] == ["q4_0"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("check block_quantize --dialect ggml-neon --format q4_0", "takes only q8_0, q8_1"),
        ("check block_quantize --dialect ggml --max-elements 31", "a block has more elements"),
        ("check block_quantize --dialect ggml --format q5_0", "skipped"),
        ("check quantize --dialect onnx --format q4_0", "format: not a field of quantize"),
        ("identify block_quantize --format q5_0", "nothing was compared"),
    ],
)
def test_what_cannot_be_judged_does_not_pass(exactq, words, cause):
    done = exactq.run(words, *kernel())
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("flags", "allowed"), [("--scale 2", {2}), ("--min-scale 3 --max-scale 9", {4, 8})]
)
def test_flags_fix_or_bound_the_scales_that_are_sent(exactq, tmp_path, flags, allowed):
    command = f"tee sent.jsonl | {kernel()[1]}"
    exactq.json(0, f"check block_dequantize --dialect ocp --cases 30 {flags}", "--command", command)
    sent = [json.loads(line) for line in (tmp_path / "sent.jsonl").read_text().splitlines()]
    assert {scale for case in sent for scale in case["scale"]} == allowed


def test_identify_answers_for_each_format(exactq):
    report = exactq.json(
        0, "identify block_quantize --dialect ggml --format q8_0", *kernel("like-avx2")
    )
    assert (report["matches"], report["formats"]) == (["ggml-avx2"], {"q8_0": ["ggml-avx2"]})
    formats = exactq.json(0, "identify block_quantize", *kernel("fuses"))["formats"]
    assert (formats["q8_0"], formats["q4_0"], formats["nvfp4"]) == (
        ["ggml"],
        ["ggml-fma"],
        ["torchao"],
    )


def test_identify_fails_if_one_format_follows_no_dialect(exactq):
    report = exactq.json(1, "identify block_quantize --dialect ggml", *kernel("last-peak-wins"))
    assert report["formats"]["q4_0"] == []
    assert "ggml" not in report["matches"]
    assert report["case"]["format"] == "q4_0"


def test_identify_bears_a_program_that_exits_on_the_other_way_of_holding_blocks(exactq):
    command = f"sed -u '/ggml/Q3' | {kernel()[1]}"
    report = exactq.json(0, "identify block_quantize --format mxfp4", "--command", command)
    assert report["matches"] == ["ocp", "torchao"]


def test_the_guide_shows_what_its_commands_print(tmp_path):
    shutil.copytree(SOURCE / "examples/blocks", tmp_path, dirs_exist_ok=True)
    follow_guide("11-block-formats.md", tmp_path)
