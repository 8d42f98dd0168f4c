"""The stages that build and run things. Each gives plain data, and judges none of it."""

import json
import shutil
import sys
import tempfile
from pathlib import Path, PurePath

from scripts.common import (
    BUILD,
    ROOT,
    RUN,
    Json,
    SetupError,
    attempt,
    build,
    configure,
    in_parallel,
    output_of,
)
from scripts.fuzz.harnesses import HARNESSES
from scripts.fuzz.seeds import SEEDS, inputs_in
from scripts.report import mcdc
from scripts.report.paths import EVIDENCE
from scripts.report.programs import programs_of, run_program, run_tagged
from scripts.report.tags import Tagged, tagged_tests
from scripts.report.tracefiles import capture, capture_product, notes_in
from scripts.targets import HOST

# The requirement tests that also run with counters. The other ones would take minutes at -O0.
MEASURED = ["conformance/test_*.c", "reference/test_*.c", "library/test_*.c", "*/test_dispatch.c"]
# The programs whose tests add to the oracle's own coverage.
ORACLE_SUITES = ["case/*", "cli/*", "check/*", "generate/*", "tensor_files/*", "prove/*"]
ORACLE_SUITES += ["targets/adapter", "targets/command", "targets/l*", "targets/guards-native"]
# With counters a sweep of 2^32 inputs takes minutes, and where Ctrl-C lands differs between runs.
LEFT_OUT = "every_f32 or 2_to_the_32 or shortcut_overflows or ctrl_c"

# The library runs the same lines at every vector length. The release build is tried at each.
ONE_LENGTH = {"EXACTQ_VECTOR_BITS": "128"}

GCOV = EVIDENCE / "gcov"
MCDC = EVIDENCE / "mcdc"


def is_measured(test: Tagged) -> bool:
    return any(PurePath(test.file).match(pattern) for pattern in MEASURED)


def build_measured(folder: Path, tests: list[Tagged], *options: str) -> None:
    configure(
        folder,
        *options,
        *("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=", "-DCMAKE_C_FLAGS_RELEASE=-O1"),
        *("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DEXACTQ_INSTALL=OFF"),
    )
    files = {PurePath(test.file) for test in tests}
    names = [f"test_{file.parent.name}_{file.stem.removeprefix('test_')}" for file in files]
    build(folder, *sorted(names))


def run_requirement_tests(folder: Path, tests: list[Tagged], **settings: str) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        values = Path(scratch) / "values.json"
        programs = run_tagged(folder, tests, EXACTQ_VALUE_COVERAGE=str(values), **settings)
        found = json.loads(values.read_text()) if values.exists() else {"targets": {}}
    return {"programs": programs, "values": found}


def replay_corpus(folder: Path, **settings: str) -> Json:
    """Replays the case files and the op harnesses' seeds on every target."""
    files = sorted(ROOT.glob("corpus/**/*.jsonl"))
    seeds = [seed for h in HARNESSES if not h.subject for seed in inputs_in(SEEDS / h.name)]
    if seeds:
        files.append(EVIDENCE / "seeds.jsonl")
        files[-1].write_text(output_of(BUILD / "exactq-fuzz-decode", *seeds))
    done = attempt(folder / "exactq", "replay", "--json", *files, **settings)
    targets = json.loads(done.stdout)["targets"] if done.returncode in (0, 1) else []
    if done.returncode and not any(target.get("failed") for target in targets):
        raise SetupError(f"the replay of the corpus failed:\n{done.stderr[-4000:]}")
    return {target["name"]: target for target in targets}


def release_stage(quick: bool) -> Json:
    """A quick run follows `make test`, so it repeats only what no measured test verifies."""
    # Programs from older sources would be recorded as these sources' own.
    build(BUILD, "all")
    tests = tagged_tests()
    if quick:
        return run_requirement_tests(BUILD, [test for test in tests if test.name == "main"])
    build(BUILD, f"worker_gcc_{HOST}")
    return run_requirement_tests(BUILD, tests) | {"corpus": replay_corpus(BUILD)}


def gcov_stage(_quick: bool) -> Json:
    tests = list(filter(is_measured, tagged_tests()))
    build_measured(GCOV, tests, "-DEXACTQ_INSTRUMENT=gcov", "-DCMAKE_C_COMPILER=gcc")
    build(GCOV, "exactq_cli", "workers_gcc", f"worker_gcc_{HOST}", "foreign_tests")
    for counters in GCOV.rglob("*.gcda"):
        counters.unlink()
    found = run_requirement_tests(GCOV, tests, **ONE_LENGTH)
    found["by_tests"] = capture_product(GCOV, EVIDENCE / "lcov/tests")
    found["corpus"] = replay_corpus(GCOV, **ONE_LENGTH)
    found["by_all"] = capture_product(GCOV, EVIDENCE / "lcov/tests-and-corpus")
    return found


def mcdc_stage(_quick: bool) -> Json:
    tests = [test for test in tagged_tests() if is_measured(test) and "dispatch" not in test.file]
    options = ["-DEXACTQ_INSTRUMENT=mcdc", "-DCMAKE_C_COMPILER=clang-19"]
    build_measured(MCDC, tests, *options, "-DEXACTQ_FOREIGN_WORKERS=OFF")
    profiles = MCDC / "profiles"
    shutil.rmtree(profiles, ignore_errors=True)
    found = run_requirement_tests(MCDC, tests, LLVM_PROFILE_FILE=f"{profiles}/%p.profraw")
    program = MCDC / "tests/conformance/test_conformance_formulas"
    return found | {"units": mcdc.capture(profiles, program)}


def oracle_stage(_quick: bool) -> Json:
    """Goes on counting where the gcov stage stopped."""
    build(GCOV, "all")
    chosen = [
        program
        for program in programs_of(GCOV)
        if not program.is_long and any(PurePath(program.name).match(p) for p in ORACLE_SUITES)
    ]
    settings = {"PYTEST_ADDOPTS": f"-k 'not ({LEFT_OUT})'"}
    results = in_parallel(lambda program: run_program(program, settings), chosen)
    notes = notes_in(GCOV, "oracle")
    return {
        "programs": {program.name: result for program, result in zip(chosen, results, strict=True)},
        "counts": capture(notes, HOST, "oracle", EVIDENCE / "lcov/oracle.info"),
    }


def planted_stage(quick: bool) -> Json:
    record = EVIDENCE / "planted-faults.json"
    record.unlink(missing_ok=True)
    command = [
        sys.executable,
        "-B",
        str(RUN),
        "planted",
        "--json",
        str(record),
        *["--quick"] * quick,
    ]
    output_of(*command, allowed=(0, 1), EXACTQ_BUILD=str(BUILD))
    return dict(json.loads(record.read_text()))


STAGES = {
    "release": release_stage,
    "gcov": gcov_stage,
    "mcdc": mcdc_stage,
    "oracle": oracle_stage,
    "planted": planted_stage,
}
QUICK_STAGES = ["release", "gcov", "planted"]
