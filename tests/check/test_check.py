"""What `exactq check` sends, counts and reports."""

import json
import math
import shlex
import sys
from xml.etree import ElementTree

import pytest
from helpers import python_zoo
from subjects import C_ZOO, QUANTIZE, sent

CHECK = f"check {QUANTIZE}"


def answering(expression):
    program = f"import json, sys\nfor _ in sys.stdin: print(json.dumps({expression}), flush=True)"
    return "--command", shlex.join([sys.executable, "-c", program])


def test_a_seed_repeats_its_cases(exactq):
    first, again, other = (sent(exactq, f"{QUANTIZE} --cases 80 --seed {n}") for n in (5, 5, 6))
    assert first == again != other
    assert not any("expect" in case for case in first)


def test_a_seed_repeats_its_finding(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "reciprocal")
    assert exactq.json(1, CHECK, *C_ZOO) == exactq.json(1, CHECK, *C_ZOO)


def test_flags_narrow_the_cases(exactq):
    flags = "--in i16 --out u8 --per-tensor --out-scale 0.5 --zero-point -3 --max-elements 40"
    cases = sent(exactq, f"requantize --dialect tflite --cases 200 {flags}")
    seen = {(c["in"], c["out"], c.get("axis"), c["out_scale"], *c["zero_point"]) for c in cases}
    assert seen == {("i16", "u8", None, 0.5, -3)}
    assert max(len(case["x"]) for case in cases) <= 40


def test_flags_say_whether_a_command_stays_inside_the_domain(exactq):
    def seen(flags):
        cases = sent(exactq, f"{QUANTIZE} --out i8 --cases 150 {flags}")
        keys = {key for case in cases for key in case}
        return keys & {"block", "out_min"}, any("nan" in case["x"] for case in cases)

    assert seen("--inside-only") == (set(), False)
    assert seen("--everywhere --blocks --clamps") == ({"block", "out_min"}, True)


def test_tensors_get_long_in_every_way(exactq):
    cases = sent(exactq, "dequantize --dialect onnx --in i8 --out f32 --cases 1200")
    views = [
        (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
        for shape, axis in ((c["shape"], c["axis"] % len(c["shape"])) for c in cases if "axis" in c)
        if shape[axis] > 1
    ]
    assert all(max(sizes) > 2**16 for sizes in zip(*views, strict=True))
    assert max(len(case["x"]) for case in cases) > 2**17


def test_skips_are_counted_apart(exactq):
    report = exactq.json(0, f"{CHECK} --cases 100", *python_zoo("none"))
    assert report["cases"] == 100
    assert report["skipped"] > 0


def test_skipping_everything_is_no_pass(exactq):
    done = exactq.run(f"{CHECK} --max-elements 4", *answering('{"skip": "not today"}'))
    assert done.returncode == 2
    assert "not today" in done.stderr


def test_the_explanation(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "ties_away_in_tail")
    done = exactq.run(CHECK, *C_ZOO)
    assert done.returncode == 1
    text = " ".join(done.stdout.split())
    for part in [
        "x 0.5 (f32 0x3f000000",
        "v = f32(x / s) = 0.5 n = rne(v) = 0",
        "expected 0 (i8 0x00) actual 1 (i8 0x01)",
        "wrong only at 128..130 (the tail)",
    ]:
        assert part in text
    replay = shlex.split(done.stdout.split("replay with")[1].splitlines()[0])
    assert exactq.run("", *replay[1:]).returncode == 1


def test_the_explanation_of_a_chooser_has_steps(exactq):
    case = {"op": "choose_params", "dialect": "onnx", "out": "u8", "min": -51, "max": 459}
    text = json.dumps(case | {"expect": {"scale": [2], "zero_point": [25]}})
    said = " ".join(exactq.run("replay - --target reference", text=text).stdout.split())
    assert "s = f32(w / 255) = 2 t = f32(-a / s) = 25.5" in said
    assert "expected 26 (i32 0x0000001a) actual 25" in said


def test_the_explanation_names_the_channel_that_was_used(exactq):
    report = exactq.json(1, CHECK, *python_zoo("channels_4"))
    assert "the parameters of channel 0" in report["explanation"]


@pytest.mark.parametrize(("fault", "cause"), [("over_read", "outside x"), ("hang", "within 2 s")])
def test_a_crash_or_hang_is_a_finding_with_a_case(exactq, monkeypatch, fault, cause):
    monkeypatch.setenv("FAULT", fault)
    report = exactq.json(1, f"{CHECK} --timeout 2 --shrink-seconds 1", *C_ZOO)
    assert cause in report["got"]["error"]
    assert len(report["case"]["x"]) >= 3


def test_keep_going_gives_one_finding_a_kind(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "narrow_range")
    report = exactq.json(1, "check rescale --dialect tvm-upward --keep-going --save all", *C_ZOO)
    inputs = sorted(finding["case"]["in"] for finding in report["findings"])
    assert inputs == ["i16", "i16", "i32", "i32", "i8", "i8"]
    assert len((exactq.folder / "all").read_text().splitlines()) == 6


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("read case; echo Loading model...; cat", "It begins: Loading model..."),
        ("""read case; echo '{"y":"none"}'; cat""", "not this case's result"),
        ("cat >/dev/null", "flush"),
        ("exit 3", "status 3"),
        ("./absent", "status 127"),
    ],
)
def test_a_broken_command_is_named(exactq, command, cause):
    done = exactq.run(f"{CHECK} --timeout 2 --command", command)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(exactq.folder.iterdir())


def test_the_case_on_which_a_command_exits_is_kept(exactq):
    once = f"head -n 1 | {shlex.quote(str(exactq.path))} eval -"
    done = exactq.run(f"{CHECK} --save last --command", once)
    assert done.returncode == 2
    assert "case 2, saved to last" in done.stderr
    assert exactq.run("replay last --target native").returncode == 0


def test_junit_counts_passes_and_skips(exactq):
    exactq.json(0, f"{CHECK} --cases 60 --junit out.xml", *python_zoo("none"))
    suite = ElementTree.parse(exactq.folder / "out.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("errors")) == ("0", "0")
    assert int(suite.get("skipped")) == len(suite.findall("*/skipped")) > 0
    assert sum(int(test.get("assertions")) for test in suite) == 60


def test_junit_keeps_text_as_text(exactq):
    subject = answering(r'{"error": "<b>&amp; ]]> \x01 \u00e9"}')
    exactq.json(1, f"{CHECK} --junit out.xml", *subject)
    suite = ElementTree.parse(exactq.folder / "out.xml").find("testsuite")
    assert "<b>&amp; ]]> ? \u00e9" in suite.find("*/failure").text
    assert suite.get("name") == subject[1]


def test_junit_reports_a_broken_command(exactq):
    assert exactq.run(f"{CHECK} --junit out.xml --command false").returncode == 2
    assert "status 1" in ElementTree.parse(exactq.folder / "out.xml").find(".//error").get(
        "message"
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cases 0", "cases"),
        ("--per-tensor --axis 0", "per-tensor"),
        ("--axis 8", "axis"),
        ("--axis -9", "axis"),
        ("--block -1", "block"),
        ("--scale 1,2,3 --zero-point 1,2", "another list has 3"),
        ("--scale 1,2,3 --max-elements 2", "more than 2 elements"),
        ("--scale 1,2 --block 8 --max-elements 8", "more than 8 elements"),
        ("--multiplier 5", "multiplier"),
        ("--scale 0", "scale"),
        ("--everywhere --inside-only", "only one of"),
        ("--in i8", "types"),
        ("--timeout soon", "timeout"),
        ("--cases 1 --junit absent/out.xml", "absent/out.xml"),
    ],
)
def test_refusals(exactq, flags, cause):
    done = exactq.run(f"{CHECK} {flags}")
    assert done.returncode == 2
    assert cause in done.stderr


def test_an_op_without_a_tensor_refuses_an_axis(exactq):
    report = exactq.json(2, "check split_multiplier --dialect tflite --axis 1")
    assert "not fields of split_multiplier" in report["error"]
