"""No finding replays as a pass, and no run passes on next to nothing."""

import json
import shlex
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from helpers import BUILD, EXACTQ, SOURCE
from subjects import C_ZOO, QUANTIZE, assert_replays_both_ways

CHECK = f"check {QUANTIZE}"
CALLING = ("--kernel", BUILD / "tests/check/calling.so")
EVAL = f"{shlex.quote(str(EXACTQ))} eval -"
REFUSES = """while read -r case; do echo '{"error":"no"}'; done"""
CASE = {"op": "quantize", "dialect": "onnx", "in": "f32", "out": "i32", "shape": [1], "scale": 1}


@pytest.mark.parametrize(
    ("fault", "how", "said"),
    [
        ("reads_before", {"guard_before"}, "a guard page before"),
        ("clears_output_first", {"in_place"}, "in place"),
        ("callers_rounding", {"rounding"}, "rounding mode"),
        ("unaligned_output", None, "called with"),
        ("signalling_nan", set(), '"nan:0x'),
        ("keeps_first_length", None, "keeps state"),
        ("hundredth_call", None, "keeps state"),
        ("now_and_then", None, "recurs"),
    ],
)
def test_a_finding_carries_all_that_it_needs(exactq, monkeypatch, fault, how, said):
    monkeypatch.setenv("FAULT", fault)
    report = exactq.json(1, f"{CHECK} --everywhere --max-elements 40", *CALLING)
    assert said in report["explanation"]
    assert how in (None, set(report["case"].get("how", {})))
    assert_replays_both_ways(exactq, report)


@pytest.mark.parametrize(
    ("fault", "more"),
    [
        ("reads_before", {}),
        ("clears_output_first", {}),
        ("callers_rounding", {}),
        ("leaves_the_fill", {"zero_point": 0xA5A5A5A5 - 2**32 - 2}),
    ],
)
def test_replay_varies_the_call_unasked(exactq, monkeypatch, fault, more):
    text = json.dumps(CASE | {"x": 1.75} | more)
    exactq.json(0, "replay -", *CALLING, text=text)
    monkeypatch.setenv("FAULT", fault)
    exactq.json(1, "replay -", *CALLING, text=text)


def test_a_command_gets_no_way_of_calling_and_no_bits(exactq):
    text = json.dumps(CASE | {"x": "nan:0xffa00001", "how": {"in_place": True}})
    exactq.json(0, "replay - --command", f"tee sent | {EVAL}", text=text)
    sent = json.loads((exactq.folder / "sent").read_text())
    assert (sent["x"], "how" in sent) == (["nan"], False)


def test_the_replay_command_keeps_the_time_limit(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "hang")
    report = exactq.json(1, f"{CHECK} --timeout 0.5 --shrink-seconds 0", *C_ZOO)
    assert report["replay"].endswith("--timeout 0.5")


def test_an_answer_outside_its_type_is_a_shrunken_finding(exactq):
    command = rf"{EVAL} | sed -u 's/\([[,]\)127\b/\1128/'"
    report = exactq.json(1, f"{CHECK} --out i8 --command", command)
    assert len(report["case"]["x"]) == 1
    assert "128, which is not a value of i8" in report["got"]["error"]


@pytest.mark.parametrize("job", [CHECK, "identify quantize"])
def test_skipping_all_but_single_elements_is_no_pass(exactq, job):
    command = rf"""{EVAL} | sed -u '/,/s/.*/{{"skip":"too long"}}/'"""
    flags = f"{job} --in f32 --out i8 --per-tensor --cases 30 --max-elements"
    assert "next to nothing" in exactq.json(2, f"{flags} 40 --command", command)["error"]
    exactq.json(0, f"{flags} 1 --command", command)


@pytest.mark.parametrize(
    "job",
    [
        "check choose_params --dialect one",
        "check dynamic_quantize --dialect onnx --per-tensor --max-elements 40",
        "identify choose_params",
    ],
)
def test_answering_only_zeros_is_no_pass(exactq, job):
    command = shlex.join([sys.executable, str(SOURCE / "tests/check/relay.py"), "skips_all_but_0"])
    assert "only zeros" in exactq.json(2, f"{job} --cases 20 --command", command)["error"]


def test_identify_counts_what_it_rules_out_by(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "convert_before_clamp")
    done = exactq.run("identify quantize --cases 300", *C_ZOO)
    table = done.stdout.partition("differ\n")[2].partition("nearest")[0].splitlines()
    assert done.returncode == 1
    assert table
    assert all(int(row.split()[-1]) > 0 for row in table)


def test_identify_mentions_types_that_no_match_covers(exactq):
    """The command follows `one`, and gives zeros for the types that it lacks."""
    program = f"""
import json, subprocess, sys
one = subprocess.Popen({EVAL!r}, shell=True, stdin=-1, stdout=-1, text=True)
for case in map(json.loads, sys.stdin):
    if case["out"] in ("u8", "i8", "i16"):
        print(json.dumps(case | dict(dialect="one")), file=one.stdin, flush=True)
        print(one.stdout.readline(), flush=True)
    else:
        print(json.dumps(dict(y=[0] * len(case["x"]))), flush=True)
"""
    command = shlex.join([sys.executable, "-c", program])
    text = exactq.run("identify quantize --cases 100 --max-elements 24 --command", command).stdout
    assert "matches: one" in text
    assert "no match covers" in text


def test_identify_mentions_a_crash(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "over_read")
    assert "calls failed. The first: crashed" in exactq.run("identify quantize", *C_ZOO).stdout


def test_a_link_that_drops_is_no_finding(exactq, monkeypatch):
    monkeypatch.setenv("EXACTQ_LAUNCHER_SCALAR", 'dd bs=1 count=3000 status=none | "$1"; exit 255')
    assert "link" in exactq.json(2, f"{CHECK} --target scalar --max-elements 9")["error"]


def junit_error(exactq):
    tree = ElementTree.parse(exactq.folder / "out.xml")
    assert all(float(node.get("time")) >= 0 for node in tree.findall(".//*[@name]"))
    return " ".join(node.get("message") for node in tree.iter("error"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--kernel absent.so", "absent.so"),
        ("--cases 0", "cases"),
        ("--save no/f", "no/f"),
        ("--kernal k.so", "did not finish"),
    ],
)
def test_junit_never_stays_green(exactq, flags, cause):
    exactq.json(0, f"{CHECK} --cases 5 --junit out.xml")
    assert not junit_error(exactq)
    exactq.json(2, f"{CHECK} --junit out.xml {flags}")
    assert cause in junit_error(exactq)


def test_junit_of_a_killed_run_is_an_error(exactq):
    exactq.json(0, f"{CHECK} --cases 5 --junit out.xml")
    words = [EXACTQ, *CHECK.split(), "--junit", "out.xml", "--command", "kill -KILL $PPID"]
    subprocess.run(words, cwd=exactq.folder, check=False)
    assert "did not finish" in junit_error(exactq)


@pytest.mark.parametrize(
    "flags",
    [
        "--junit f --bogus --scale f",
        "--junit=f --scael=./f",
        "--kernal f --junit f",
        "--kernel a --kernel f --junit f",
        "--cases x --save f --junit f",
    ],
)
def test_the_report_of_a_bad_flag_replaces_no_input(exactq, flags):
    (exactq.folder / "f").write_text("mine")
    exactq.json(2, f"{CHECK} {flags}")
    assert (exactq.folder / "f").read_text() == "mine"


def test_a_saved_finding_that_was_edited_is_kept(exactq):
    def saved():
        found = exactq.json(1, f"{CHECK} --in f32 --out i8", "--command", REFUSES)
        return exactq.folder / found["saved"]

    first = saved()
    case = first.read_text()
    assert saved() == first
    edited = case.replace("{", '{"note":"mine",', 1)
    first.write_text(edited)
    assert saved().read_text() == case
    assert first.read_text() == edited


@pytest.mark.parametrize("flags", ["--save f --junit ./f", "--save link", "--junit link"])
def test_no_output_is_an_input_or_the_other_output(exactq, flags):
    shutil.copy(C_ZOO[1], exactq.folder / "k.so")
    (exactq.folder / "link").symlink_to("k.so")
    (exactq.folder / "f").write_text("findings")
    assert "same file" in exactq.json(2, f"{CHECK} --kernel k.so {flags}")["error"]
    assert (exactq.folder / "f").read_text() == "findings"
    assert (exactq.folder / "k.so").read_bytes() == C_ZOO[1].read_bytes()
