"""Plants each fault in a copy of libexactq, and has a harness find it from an empty corpus.
Exits with 1 if one survives or the median is over the limit, and with 2 if one is stale."""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.checkout import stamp
from scripts.common import Json, SetupError, cores, number_setting, write_json
from scripts.fuzz.harnesses import FINDINGS, WORK, build_plainly, environment, given_programs
from scripts.planted.faults import LIST, Fault, read_faults
from scripts.planted.workers import SoundWorker
from scripts.targets import architecture_of, is_left_out, required_targets

CASE_LIMIT = number_setting("FUZZ_RUNS", 200_000)
MEDIAN_LIMIT = 1_000
UNIFORM_CASES = 5_000
SUMMARY = """
Result: {result}. Found {found} of {total}, with {not_run} more not run.
The median is {median_cases:,} cases, and its limit {median_limit:,}.
Uniform inputs with a tolerance of 1 found {uniform_found}.
Record: {path}"""


class FaultSearch:
    """Runs the harnesses, and the usual practice beside them, on a given worker."""

    def __init__(self, programs: Path, seed: int) -> None:
        self.programs, self.seed = programs, seed

    def run(self, fault: Fault, worker: Path, folder: Path, *command: str) -> bool:
        """Returns whether the program noticed anything."""
        settings = environment(
            EXACTQ_FUZZ_WORKER=worker,
            EXACTQ_FUZZ_TARGET=fault.target,
            EXACTQ_FUZZ_FINDINGS=folder,
            EXACTQ_FUZZ_STATISTICS=folder / "statistics.json",
            EXACTQ_FUZZ_SHRINK_SECONDS="0",
        )
        done = subprocess.run(
            [self.programs / command[0], *command[1:]],
            cwd=folder,
            env=settings,
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            raise SetupError(f"{fault.name}: {command[0]} broke down:\n{done.stderr[-3000:]}")
        return done.returncode == 1

    def find(self, fault: Fault, worker: Path, sound: Path) -> Json:
        folder, harness = worker.parent, f"fuzz_{fault.harness}"
        self.run(fault, worker, folder, harness, f"-seed={self.seed}", f"-runs={CASE_LIMIT}")
        outcome = json.loads((folder / "statistics.json").read_text())
        cases, stem = outcome["cases"], outcome["finding"]
        # Otherwise the fault would get the credit for what was wrong without it.
        if stem and self.run(fault, sound, folder, harness, f"{stem}.input"):
            FINDINGS.mkdir(exist_ok=True)
            for file in folder.glob(f"{Path(stem).name}.*"):
                shutil.copy(file, FINDINGS)
            kept = FINDINGS / f"{Path(stem).name}.txt"
            raise SetupError(f"{fault.name}: the worker without the fault fails too: see {kept}")
        kind = stem and re.findall(r"FINDING: (.*) from ", Path(f"{stem}.txt").read_text())[0]
        uniform = ["fuzz_uniform", fault.harness, str(max(cases, UNIFORM_CASES)), str(self.seed)]
        return {
            "result": "found" if stem else "survived",
            "cases": cases,
            "finding": kind,
            "uniform": self.run(fault, worker, folder, *uniform),
        }


def describe(fault: Fault, target: Json) -> Json:
    return {
        **{key: getattr(fault, key) for key in ("name", "summary", "origin", "old", "new")},
        "file": f"optimized/{fault.file}",
        "line": fault.line(),
        "target": fault.target,
        "emulated": target["emulated"],
        "harness": fault.harness,
        "result": "not run",
        "why": None if can_run(target) else target["why"],
        **dict.fromkeys(["cases", "finding", "uniform"]),
    }


def print_row(name: str, target: str, harness: str, cases: str, uniform: str, result: str) -> None:
    print(f"{name:34}{target:10}{harness:17}{cases:>6}  {uniform:9}{result}", flush=True)


def print_record(row: Json) -> None:
    cases = f"{row['cases']:,}" if row["cases"] else "-"
    uniform = {True: "found", False: "missed", None: "-"}[row["uniform"]]
    result = ": ".join(filter(None, [row["result"], row["finding"], row["why"]]))
    print_row(row["name"], row["target"], row["harness"], cases, uniform, result)


def list_targets(programs: Path) -> dict[str, Json]:
    """Asks a harness which ISAs are emulated here, and which the CPU lacks."""
    with tempfile.NamedTemporaryFile("r") as answer:
        settings = environment(
            EXACTQ_FUZZ_STATISTICS=answer.name, EXACTQ_FUZZ_TARGET="", CI="", REQUIRE_TARGETS=""
        )
        probe: list[str | Path] = [programs / "fuzz_min_max", "-runs=0"]
        done = subprocess.run(probe, env=settings, capture_output=True, text=True)
        if done.returncode:
            raise SetupError(f"{probe[0]} does not start:\n{done.stderr[-3000:]}")
        return {target["name"]: target for target in json.load(answer)["targets"]}


def can_run(target: Json) -> bool:
    """A missing toolchain or emulator stops the run, unless it is an optional one."""
    if is_left_out(architecture_of(target["name"])):
        return False
    if target["status"] == "not run" and target["name"] in required_targets():
        raise SetupError(f"REQUIRE_TARGETS: {target['why']}")
    return bool(target["status"] != "not run")


def remove_last_run(fault: Fault, folder: Path) -> None:
    written = rf"statistics\.json|{fault.harness}-{fault.target}-[0-9a-f]{{8}}\.(input|jsonl|txt)"
    for file in list(folder.iterdir()):
        if re.fullmatch(written, file.name):
            file.unlink()


def try_faults(faults: list[Fault], seed: int, keep_workers: bool) -> list[Json]:
    print("Building the harnesses and the workers without faults", file=sys.stderr)
    search = FaultSearch(given_programs() or build_plainly("fuzz_harnesses", "fuzz_uniform"), seed)
    targets = list_targets(search.programs)
    needed = {architecture_of(fault.target) for fault in faults}
    workers = {
        architecture: SoundWorker(architecture)
        for architecture in sorted(needed)
        if not is_left_out(architecture)
    }

    def try_fault(fault: Fault) -> Json:
        row = describe(fault, targets[fault.target])
        if architecture_of(fault.target) not in workers:
            return row
        sound, folder = workers[architecture_of(fault.target)], WORK / "planted" / fault.name
        folder.mkdir(parents=True, exist_ok=True)
        remove_last_run(fault, folder)
        # One that cannot run here must still build.
        worker = sound.plant(fault, folder)
        if not row["why"]:
            row |= search.find(fault, worker, sound.program)
        if not keep_workers:
            worker.unlink()
        return row

    print_row("Fault", "Target", "Harness", "Cases", "Uniform", "Result")
    rows = []
    with ThreadPoolExecutor(cores()) as pool:
        for row in pool.map(try_fault, faults):
            print_record(row)
            rows.append(row)
    return rows


def summarize(rows: list[Json], judges_median: bool) -> Json:
    ran = [row for row in rows if row["result"] != "not run"]
    if not ran:
        raise SetupError("none of these faults can run here")
    found = sum(row["result"] == "found" for row in ran)
    median = statistics.median_high(row["cases"] for row in ran)
    is_slow = judges_median and median > MEDIAN_LIMIT
    return {
        "case_limit": CASE_LIMIT,
        "median_limit": MEDIAN_LIMIT,
        "uniform_cases": UNIFORM_CASES,
        "result": "passed" if found == len(ran) and not is_slow else "failed",
        "found": found,
        "total": len(ran),
        "not_run": len(rows) - len(ran),
        "median_cases": median,
        "uniform_found": sum(row["uniform"] for row in ran),
        "faults": rows,
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="fuzz/planted/run", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="only these, with no limit on the median; keeps their workers",
    )
    parser.add_argument("--quick", action="store_true", help="only the subset for CI")
    parser.add_argument("--check", action="store_true", help="only check that none is stale")
    parser.add_argument("--faults", type=Path, default=LIST, metavar="FILE", help="another list")
    parser.add_argument(
        "--json", type=Path, default=WORK / "planted.json", metavar="FILE", help="for the results"
    )
    return parser.parse_args()


def main() -> int:
    arguments, seed = parse_arguments(), number_setting("FUZZ_SEED", 1)
    faults = read_faults(arguments.faults)
    for name in set(arguments.names) - {fault.name for fault in faults}:
        raise SetupError(f"{arguments.faults} has no fault named {name!r}")
    if arguments.json.exists() and arguments.json.samefile(arguments.faults):
        raise SetupError(f"--json would overwrite the list of faults, {arguments.faults}")
    required_targets()
    if arguments.check:
        print(f"All {len(faults)} faults apply")
        return 0
    chosen = [f for f in faults if f.name in arguments.names or (arguments.quick and f.quick)]
    is_subset = arguments.quick or bool(arguments.names)
    record = stamp() | {"seed": seed, "quick": is_subset}
    rows = try_faults(chosen if is_subset else faults, seed, keep_workers=bool(arguments.names))
    record |= summarize(rows, judges_median=not arguments.names)
    write_json(arguments.json, record)
    print(SUMMARY.format(**record, path=arguments.json))
    return 0 if record["result"] == "passed" else 1
