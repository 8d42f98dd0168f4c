"""A known finding excuses its own fault and no other, and must not outlive it."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from conftest import Exactq
from helpers import BUILD

FLAWED = ("--kernel", BUILD / "tests/check/flawed.so")
CHECK = "check quantize --dialect tflite --cases 400 --max-elements 40 --inside-only"
KNOWN = f"{CHECK} --known known.jsonl"
BOTH = "overflow,adds_half"


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    """The reports of accepting two faults one at a time, and the file that this gives."""
    exactq = Exactq(tmp_path_factory.mktemp("known"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULTS", BOTH)
        reports = [exactq.json(status, KNOWN, "--accept", *FLAWED) for status in (1, 0)]
    return reports, exactq.folder / "known.jsonl"


@pytest.fixture
def known(exactq, accepted):
    shutil.copy(accepted[1], exactq.folder)
    return exactq.folder / "known.jsonl"


def test_accepting_one_finding_shows_the_one_behind_it(accepted):
    first, second = accepted[0]
    rounding = first["known"]["accepted"][0]["case"]
    assert abs(rounding["x"][0] / rounding["scale"][0]) < 0.5
    assert first["got"] == {"y": [-128]}
    assert first["case"] == second["known"]["accepted"][0]["case"]
    assert "case" not in second


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_known_findings_pass_with_any_seed(exactq, known, monkeypatch, seed):
    monkeypatch.setenv("FAULTS", BOTH)
    before = known.read_text()
    report = exactq.json(0, KNOWN, "--seed", seed, *FLAWED)["known"]
    assert report["entries"] == 2 and report["excused_values"] > 0
    assert known.read_text() == before


@pytest.mark.parametrize("new", ["underflow", "wraps", "tail_even", "first_channel", "aborts"])
def test_a_new_fault_still_fails(exactq, known, monkeypatch, new):
    monkeypatch.setenv("FAULTS", f"{BOTH},{new}")
    report = exactq.json(1, KNOWN, *FLAWED)
    monkeypatch.setenv("FAULTS", new)
    assert exactq.run("replay", report["saved"], *FLAWED).returncode == 1


def test_a_stale_entry_fails(exactq, known, monkeypatch):
    monkeypatch.setenv("FAULTS", "adds_half")
    done = exactq.run(KNOWN, "--junit", "check.xml", *FLAWED)
    assert done.returncode == 1
    assert done.stdout.startswith("known.jsonl:2: stale")
    assert "known.jsonl:2" in ElementTree.parse(exactq.folder / "check.xml").find(".//failure").text
    assert exactq.json(1, KNOWN, *FLAWED)["known"]["stale"] == [2]


def test_a_known_crash_is_a_skip_only_where_it_was(exactq, monkeypatch):
    monkeypatch.setenv("FAULTS", "aborts")
    flags = "--scale 1"
    report = exactq.json(0, f"{KNOWN} {flags} --accept", *FLAWED)
    assert report["skipped"] == report["known"]["excused_calls"] > 0
    known = exactq.folder / "known.jsonl"
    entry = json.loads(known.read_text())
    assert entry["where"]["zero_point"][0] == 127
    for change in {"where": {"zero_point": [-128, 126]}}, {"failure": "changed its input"}:
        known.write_text(json.dumps(entry | change))
        assert "crashed" in exactq.json(1, f"{KNOWN} {flags}", *FLAWED)["got"]["error"]


def test_a_tolerance_cannot_be_accepted(exactq, monkeypatch):
    monkeypatch.setenv("FAULTS", "truncates")
    done = exactq.run(KNOWN, "--accept", *FLAWED)
    assert done.returncode == 1
    assert "not accepted    it would excuse most outputs" in done.stdout
    assert not (exactq.folder / "known.jsonl").exists()


def test_an_edited_file_reads_like_a_clean_one(exactq, known, monkeypatch):
    monkeypatch.setenv("FAULTS", BOTH)
    entries = [json.loads(line) | {"note": "ours"} for line in known.read_text().splitlines()]
    entries[0]["where"]["x"] = [float("-inf"), float("inf")]
    known.write_text(json.dumps(entries, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert exactq.json(0, KNOWN, *FLAWED)["known"]["entries"] == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"where": {"level": [0, 1]}}, "where: level is nothing that can be bounded"),
        ({"where": {"x": [1, 0]}}, "where: x must be [least, greatest]"),
        ({"were": {}}, "were"),
        ({"op": "quantize"}, "this is a case, and not a known finding"),
        ({"case": {"op": "quantize"}}, "dialect"),
    ],
)
def test_a_bad_entry_is_refused(exactq, known, change, cause):
    known.write_text(json.dumps(json.loads(known.read_text().splitlines()[0]) | change))
    error = exactq.json(2, KNOWN, *FLAWED)["error"]
    assert error.startswith("known.jsonl:1: ") and cause in error


def test_bad_flags_are_refused(exactq, known):
    assert "No such file" in exactq.json(2, f"{CHECK} --known other.jsonl")["error"]
    assert "needs --known" in exactq.json(2, f"{CHECK} --accept")["error"]
    assert "same file" in exactq.json(2, f"{KNOWN} --save known.jsonl")["error"]
    assert "element-wise" in exactq.json(2, "check min_max --known known.jsonl")["error"]
