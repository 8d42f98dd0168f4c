"""The harnesses can fail."""

import json
import re
import shutil

import pytest
from helpers import BUILD, EXACTQ, SOURCE, run

HARMLESS = """
[harmless]
summary = "Changes nothing."
target = "scalar"
harness = "split_multiplier"
file = "plan/split.c"
old = "{old}"
new = "multiplier >>= 1;"
"""


def plant(script, work, name):
    done = script("planted/run", name)
    assert done.returncode == 0, done.stdout + done.stderr
    (fault,) = json.loads((work / "planted.json").read_text())["faults"]
    assert fault["result"] == "found"
    return fault


def test_no_fault_is_stale(script):
    done = script("planted/run", "--check")
    assert done.returncode == 0, done.stderr


def test_the_rounding_term_added_in_32_bits_is_found_from_no_corpus(script, tmp_path):
    note = tmp_path / "planted/power-of-two-wraps/notes.txt"
    note.parent.mkdir(parents=True)
    note.touch()
    fault = plant(script, tmp_path, "power-of-two-wraps")
    assert note.exists()
    assert fault["cases"] <= 1000
    assert fault["uniform"] is False
    (saved,) = (tmp_path / "planted/power-of-two-wraps").glob("*.jsonl")
    assert set(json.loads(saved.read_text())["multiplier"]) == {1 << 30}


@pytest.mark.parametrize(
    ("name", "target", "architecture"),
    [("z15-wrong-rounding-mode", "z15", "s390x"), ("negative-ties-go-up", "neon", "aarch64")],
)
def test_a_fault_in_one_worker_alone_is_found(script, tmp_path, name, target, architecture):
    plant(script, tmp_path, name)
    workers = tmp_path / "workers"
    workers.mkdir()
    for sound in (BUILD / "workers/gcc").glob("exactq-worker-*"):
        shutil.copy(sound, workers)
    shutil.copy(tmp_path / "planted" / name / f"exactq-worker-{architecture}", workers)

    done = script("run", FUZZ_RUNS=5000, FUZZ_HARNESSES="quantize", EXACTQ_WORKERS=workers)
    assert done.returncode == 1, done.stdout + done.stderr
    assert f"FINDING: wrong answer from quantize on target {target} (emulated)" in done.stdout
    for label in "element", "x", "scale", "zero_point", "expected", "actual":
        assert re.search(rf"^  {label} +\S", done.stdout, re.M)
    assert re.search(r"^quantize .* failed +scalar", done.stdout, re.M)

    # The printed command shows the fault again, and the saved case passes without it.
    for command in re.findall(r"^Replay: (.*)", done.stdout, re.M):
        assert script("/bin/sh", "-c", command, EXACTQ_WORKERS=workers).returncode not in (
            0,
            2,
            127,
        )
    assert "\nReplay: " in done.stdout
    run(EXACTQ, "replay", re.search(r"^Saved case: (.*)", done.stdout, re.M)[1])


def test_a_survivor_fails_the_run(script, tmp_path):
    (tmp_path / "faults.toml").write_text(HARMLESS.format(old="multiplier /= 2;"))
    done = script("planted/run", "--faults", "faults.toml", FUZZ_RUNS=500)
    record = json.loads((tmp_path / "planted.json").read_text())
    assert done.returncode == 1
    assert (record["result"], record["found"], record["total"]) == ("failed", 0, 1)
    assert record["faults"][0]["result"] == "survived"


@pytest.mark.parametrize("old", ["multiplier /= 3;", "shift++"], ids=["gone", "ambiguous"])
def test_a_stale_fault_stops_the_run(script, tmp_path, old):
    (tmp_path / "faults.toml").write_text(HARMLESS.format(old=old))
    done = script("planted/run", "--faults", "faults.toml")
    assert done.returncode == 2
    assert "harmless: optimized/plan/split.c has" in done.stderr
    assert not (tmp_path / "planted.json").exists()


@pytest.mark.parametrize(
    ("old", "new", "json_file", "complaint"),
    [
        ("[harmless]", '["../findings"]', "out.json", "a fault's name"),
        ('"plan/', f'"{SOURCE}/optimized/plan/', "out.json", "not a path inside optimized/"),
        ("", "", "./faults.toml", "would overwrite the list"),
    ],
)
def test_no_list_or_option_destroys_a_file(script, tmp_path, old, new, json_file, complaint):
    text = HARMLESS.format(old="multiplier /= 2;").replace(old, new)
    (tmp_path / "faults.toml").write_text(text)
    done = script("planted/run", "--faults", "faults.toml", "--json", json_file)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert (tmp_path / "faults.toml").read_text() == text
