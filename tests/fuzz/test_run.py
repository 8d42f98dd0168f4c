"""fuzz/run's settings and results, and what becomes of stored inputs."""

import json
import re

import pytest
from helpers import BUILD, EXACTQ, SOURCE, run

SEEDS = SOURCE / "corpus/seeds"
NOT_OPS = {"api", "case_reader", "npy_reader"}
BRIEF = {"FUZZ_RUNS": 200, "FUZZ_HARNESSES": "min_max"}
FOREIGN = next(
    target["name"]
    for target in json.loads(run(EXACTQ, "targets", "--json"))["targets"]
    if target["emulated"]
)


def last_record(work):
    return json.loads(max((work / "runs").iterdir()).read_text())


def test_every_harness_runs_and_is_listed(script, tmp_path):
    done = script("run", FUZZ_RUNS=400, EXACTQ_WORKERS=BUILD / "workers/gcc", JOBS=2)
    assert done.returncode == 0, done.stdout + done.stderr
    record = last_record(tmp_path)
    assert {row["name"] for row in record["harnesses"]} == {path.name for path in SEEDS.iterdir()}
    for row in record["harnesses"]:
        assert row["cases"] >= 390
        assert re.search(rf"^{row['name']} +{row['cases']:,} .* passed", done.stdout, re.M)
        assert row["name"] in NOT_OPS or row["targets"][FOREIGN] == row["cases"]
    assert re.search(rf"^{FOREIGN} .* run, emulated", done.stdout, re.M)
    assert re.search(r"^scalar .* run, native", done.stdout, re.M)
    assert "passed over" not in done.stderr


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("FUZZ_SECONDS", "2m", "FUZZ_SECONDS must be a whole number"),
        ("FUZZ_SECONDS", "0", "FUZZ_SECONDS must be a whole number"),
        ("FUZZ_RUNS", "-5", "FUZZ_RUNS must be a whole number"),
        ("FUZZ_SEED", "4294967296", "FUZZ_SEED must be a whole number"),
        ("JOBS", "1.5", "JOBS must be a whole number"),
        ("FUZZ_HARNESSES", "quantise", "'quantise' is not one of quantize"),
        ("FUZZ_TARGETS", "scalar z16", '"z16" is not one of native, scalar'),
        ("FUZZ_PROGRAMS", "nowhere", "FUZZ_PROGRAMS"),
    ],
)
def test_a_bad_setting_is_named(script, name, value, complaint):
    done = script("run", **BRIEF | {name: value})
    assert done.returncode == 2
    assert complaint in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_worker_is_skipped_with_its_package(script, tmp_path):
    # Workers are looked for beside the program, so a copy has none.
    programs = tmp_path / "a/b/programs"
    programs.mkdir(parents=True)
    run("cp", BUILD / "fuzz_min_max", programs)
    done = script("run", **BRIEF, FUZZ_PROGRAMS=programs)
    assert done.returncode == 0
    assert re.search(rf"^{FOREIGN} +0  skipped: .*install gcc-", done.stdout, re.M)
    for strict in {"CI": "true"}, {"REQUIRE_TARGETS": FOREIGN}, {"FUZZ_TARGETS": FOREIGN}:
        done = script("run", **BRIEF, FUZZ_PROGRAMS=programs, **strict)
        assert done.returncode == 2
        assert "install gcc-" in done.stdout


def test_a_missing_emulator_is_skipped_with_its_package(script, tmp_path):
    run("ln", "-s", run("which", "git").strip(), tmp_path)
    done = script("run", **BRIEF, PATH=tmp_path)
    assert re.search(rf"^{FOREIGN} +0  skipped: .*install qemu-user", done.stdout, re.M)
    assert script("run", **BRIEF, PATH=tmp_path, CI="true").returncode == 2


def test_every_seed_is_a_case_of_its_harness():
    for folder in SEEDS.iterdir():
        if folder.name not in NOT_OPS:
            lines = run(BUILD / "exactq-fuzz-decode", *folder.iterdir()).splitlines()
            assert {json.loads(line)["op"] for line in lines} == {folder.name}


@pytest.fixture
def from_the_future(tmp_path):
    path = tmp_path / "corpus/min_max/future"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"\x02" + min((SEEDS / "min_max").iterdir()).read_bytes()[1:])
    return path


@pytest.mark.parametrize("program", ["fuzz_min_max", "exactq-fuzz-decode"])
def test_a_reproducer_of_another_version_does_not_pass(script, from_the_future, program):
    done = script(BUILD / program, from_the_future)
    assert done.returncode == 2
    assert "its encoding is version 2, and this exactq reads version 1" in done.stderr


def test_a_reproducer_of_another_op_does_not_pass(script):
    done = script(BUILD / "fuzz_rescale", min((SEEDS / "min_max").iterdir()))
    assert done.returncode == 2
    assert "nothing was compared" in done.stderr


def test_a_corpus_of_another_version_is_reported_and_kept(script, from_the_future):
    done = script("run", **BRIEF)
    assert done.returncode == 0
    assert re.search("min_max: passed over 1 of the stored inputs.* version 2", done.stderr)
    assert from_the_future.exists()
