"""fuzz/run's settings and results, and what becomes of stored inputs."""

import json
import re

import pytest
from helpers import BUILD, EXACTQ, SOURCE, run

from scripts.fuzz.seeds import SEEDS, inputs_in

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
        ("REQUIRE_TARGETS", "avx51", "REQUIRE_TARGETS: 'avx51' is not one of"),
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
            lines = run(BUILD / "exactq-fuzz-decode", *inputs_in(folder)).splitlines()
            assert {json.loads(line)["op"] for line in lines} == {folder.name}


def test_version_1_inputs_decode_as_they_did_when_it_was_current(tmp_path):
    stored = (SOURCE / "tests/fuzz/version_1.jsonl").read_text()
    rows = [json.loads(line) for line in stored.splitlines()]
    assert len({row["case"]["op"] for row in rows}) == 8
    for row in rows:
        (tmp_path / "input").write_bytes(bytes.fromhex(row["input"]))
        # The decoder of that time printed neither a NaN's payload nor a byte's spare bits.
        text = run(BUILD / "exactq-fuzz-decode", tmp_path / "input")
        case = json.loads(re.sub("nan:0x[0-9a-f]+", "nan", text))
        case.pop("how", None)
        # As text, -0.0 differs from 0.0.
        assert json.dumps(case, sort_keys=True) == json.dumps(row["case"], sort_keys=True)


@pytest.fixture
def from_the_future(tmp_path):
    path = tmp_path / "corpus/min_max/future"
    path.parent.mkdir(parents=True)
    path.write_bytes(b"\x03" + min((SEEDS / "min_max").iterdir()).read_bytes()[1:])
    return path


@pytest.mark.parametrize("program", ["fuzz_min_max", "exactq-fuzz-decode"])
def test_a_reproducer_of_another_version_does_not_pass(script, from_the_future, program):
    done = script(BUILD / program, from_the_future)
    assert done.returncode == 2
    assert "its encoding is version 3, and this exactq reads 1 and 2" in done.stderr


def test_a_reproducer_of_another_op_does_not_pass(script):
    done = script(BUILD / "fuzz_rescale", min((SEEDS / "min_max").iterdir()))
    assert done.returncode == 2
    assert "nothing was compared" in done.stderr


def test_a_corpus_of_another_version_is_reported_and_kept(script, from_the_future):
    done = script("run", **BRIEF)
    assert done.returncode == 0
    assert re.search("min_max: passed over 1 of the stored inputs.* version 3", done.stderr)
    assert from_the_future.exists()


@pytest.fixture
def stand_in(script, tmp_path):
    """Runs a shell script as the harness."""

    def run_with(name, text):
        program = tmp_path / f"fuzz_{name}"
        program.write_text(f"#!/bin/sh\necho stat::number_of_executed_units: 9\n{text}\n")
        program.chmod(0o755)
        return script("run", FUZZ_RUNS=9, FUZZ_HARNESSES=name, FUZZ_PROGRAMS=tmp_path)

    return run_with


def saves(kind):
    return f"echo Test unit written to $FUZZ_WORK/findings/api-{kind}-0\n"


def test_a_slow_unit_is_no_failure(stand_in, tmp_path):
    assert stand_in("api", saves("slow-unit")).returncode == 0
    assert last_record(tmp_path)["harnesses"][0]["finding"] is None


@pytest.mark.parametrize("kind", ["crash", "timeout", "oom", "leak"])
def test_a_failure_after_a_slow_unit_is_the_finding_and_keeps_its_log(stand_in, tmp_path, kind):
    assert stand_in("api", f"{saves('slow-unit')}{saves(kind)}echo the cause").returncode == 1
    assert last_record(tmp_path)["harnesses"][0]["finding"].endswith(f"api-{kind}-0")
    assert stand_in("api", "").returncode == 0
    assert "the cause" in (tmp_path / f"findings/api-{kind}-0.log").read_text()


def test_an_op_harness_that_does_not_count_its_cases_has_not_passed(stand_in):
    assert stand_in("min_max", "").returncode == 2


@pytest.mark.parametrize(("cases", "status"), [(0, 2), (9, 0)])
def test_a_target_that_took_no_case_has_not_passed(stand_in, cases, status):
    target = {"name": "neon", "emulated": True, "status": "run", "cases": cases}
    counts = json.dumps({"cases": 9, "targets": [target]})
    assert stand_in("min_max", f"echo '{counts}' > $EXACTQ_FUZZ_STATISTICS").returncode == status


def test_a_setting_left_over_from_a_replay_does_not_swap_the_subject(script, tmp_path):
    done = script("run", **BRIEF, FUZZ_TARGETS="scalar", EXACTQ_FUZZ_WORKER="/bin/false")
    assert done.returncode == 0, done.stdout


def test_ready_built_harnesses_speak_for_no_commit(script, tmp_path):
    script("run", **BRIEF, FUZZ_TARGETS="scalar")
    assert last_record(tmp_path)["commit"] is None
