"""Runs the programs that CTest knows of, and reads the result of each test in them."""

import json
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from scripts.common import Json, attempt, in_parallel, output_of
from scripts.report.tags import Tagged, is_program_of

CMOCKA_RESULT = re.compile(r"^\[ +(OK|FAILED|SKIPPED) +\] (\w+)$", re.M)
CMOCKA_WORDS = {"OK": "passed", "FAILED": "failed", "SKIPPED": "skipped"}
CANNOT_RUN_HERE = 77
WITHIN_TIME = ["timeout", "--foreground", "--verbose", "1500"]  # as long as CTest allows


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    settings: dict[str, str]
    is_long: bool


def programs_of(build: Path) -> list[Program]:
    found = []
    listing = output_of("ctest", "--test-dir", build, "-C", "long", "--show-only=json-v1")
    for test in json.loads(listing)["tests"]:
        properties = {entry["name"]: entry["value"] for entry in test["properties"]}
        settings = dict(entry.split("=", 1) for entry in properties.get("ENVIRONMENT", []))
        is_long = "long" in properties.get("LABELS", [])
        found.append(Program(test["name"], test.get("command", []), settings, is_long))
    return found


def cmocka_results(output: str) -> dict[str, str]:
    return {name: CMOCKA_WORDS[word] for word, name in CMOCKA_RESULT.findall(output)}


def pytest_results(junit: Path) -> dict[str, str]:
    results = {}
    for case in ElementTree.parse(junit).iter("testcase"):
        marks = {child.tag for child in case}
        failed, skipped = marks & {"failure", "error"}, "skipped" in marks
        results[case.attrib["name"]] = "failed" if failed else "skipped" if skipped else "passed"
    return results


def run_program(program: Program, settings: dict[str, str], only: Iterable[str] = ()) -> Json:
    """`only` narrows a pytest program to those functions."""
    with tempfile.TemporaryDirectory() as folder:
        junit = Path(folder) / "junit.xml"
        command = program.command or ["false"]
        if "pytest" in command:
            chosen = [f"{command[-1]}::{name}" for name in only] or command[-1:]
            command = [*command[:-1], f"--junitxml={junit}", *chosen]
        done = attempt(
            *WITHIN_TIME, *command, **program.settings | settings, CMOCKA_MESSAGE_OUTPUT="stdout"
        )
        output = done.stdout + done.stderr if program.command else "the program is not built"
        tests = pytest_results(junit) if junit.exists() else cmocka_results(output)
    status = {0: "passed", CANNOT_RUN_HERE: "not run"}.get(done.returncode, "failed")
    return {"status": status, "tests": tests, "output": output[-6000:] * (status != "passed")}


def run_tagged(build: Path, tests: list[Tagged], **settings: str) -> Json:
    """Runs the programs that hold these tests, but for the long ones. Gives results by program."""

    def names_in(program: Program) -> list[str]:
        return [test.name for test in tests if is_program_of(program.name, test.file)]

    chosen = [program for program in programs_of(build) if names_in(program)]
    quick = [program for program in chosen if not program.is_long]
    results = in_parallel(lambda program: run_program(program, settings, names_in(program)), quick)
    return {program.name: result for program, result in zip(quick, results, strict=True)}
