"""Links requirements to tests, their results and code, and finds the orphans on either side."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from scripts.common import Json
from scripts.report.shortfall import Shortfall
from scripts.report.structure import Unit
from scripts.report.tags import Tagged, is_program_of

# Every test in these folders must name a requirement. The other folders test the tools.
REQUIREMENT_SUITES = ["conformance", "library", "properties", "reference"]
STATUSES = ["failed", "passed", "skipped", "not run"]  # the first that occurs speaks for a group


@dataclass(frozen=True)
class Result:
    build: str
    program: str
    status: str


@dataclass
class Test:
    tag: Tagged
    results: list[Result]

    @property
    def id(self) -> str:
        return f"{self.tag.file.removeprefix('tests/')}:{self.tag.name}"

    @property
    def status(self) -> str:
        return overall(result.status for result in self.results)


@dataclass(frozen=True)
class Code:
    file: str
    function: str
    lines: dict[str, int]  # by unit


@dataclass
class Requirement:
    id: str
    title: str
    text: str
    tests: list[Test]
    code: list[Code]

    @property
    def status(self) -> str:
        return overall(test.status for test in self.tests)


def overall(statuses: Iterable[str]) -> str:
    return min(statuses, key=STATUSES.index, default="not run")


def status_in(program: Json, name: str) -> str:
    """A test that gave no result shares the fate of a program that crashed."""
    if name == "main":
        return str(program["status"])
    own = [status for test, status in program["tests"].items() if test.partition("[")[0] == name]
    return overall(own) if own or program["status"] != "failed" else "failed"


def with_results(tags: list[Tagged], programs_by_build: dict[str, Json]) -> list[Test]:
    def results_of(tag: Tagged) -> list[Result]:
        return [
            Result(build, name, status_in(program, tag.name))
            for build, programs in programs_by_build.items()
            for name, program in programs.items()
            if is_program_of(name, tag.file)
        ]

    return [Test(tag, results_of(tag)) for tag in tags]


def find_code(pointer: str, units: Iterable[Unit]) -> Code:
    file, _, function = pointer.partition(":")
    sources = {unit.name: unit.sources[file] for unit in units if file in unit.sources}
    lines = {name: s.functions[function] for name, s in sources.items() if function in s.functions}
    return Code(file, function, lines)


def requirements_of(listed: Json, tests: list[Test], units: list[Unit]) -> list[Requirement]:
    return [
        Requirement(
            name,
            entry["title"],
            entry["text"],
            [test for test in tests if name in test.tag.requirements],
            [find_code(pointer, units) for pointer in entry["code"]],
        )
        for name, entry in listed["requirements"].items()
    ]


def untagged_tests(sources: dict[str, str], tags: list[Tagged]) -> list[str]:
    tagged = {(tag.file, tag.name) for tag in tags}
    return [
        f"{file}: {name}"
        for file, text in sources.items()
        for name in re.findall(r"(?:cmocka_unit_test\w*\(|^def (?=test_))(\w+)", text, re.M)
        if (file, name) not in tagged
    ]


def orphans(
    requirements: list[Requirement], tests: list[Test], untagged: list[str]
) -> list[Shortfall]:
    problems = [f"{test} names no requirement" for test in untagged]
    known = {requirement.id for requirement in requirements}
    for test in tests:
        if not test.tag.requirements or not test.tag.name:
            problems.append(f"{test.id}: a `Verifies:` comment needs requirements and a function")
        unknown = [name for name in test.tag.requirements if name not in known]
        problems += [f"{test.id} names {name}, which is not a requirement" for name in unknown]
    for requirement in requirements:
        if not requirement.tests:
            problems.append(f"{requirement.id} has no test")
        elif requirement.status != "passed":
            problems.append(f"{requirement.id} is not verified: its tests are {requirement.status}")
        problems += [
            f"{requirement.id} points to {code.file}:{code.function}, which is not there"
            for code in requirement.code
            if not code.lines
        ]
    return [Shortfall(problem, "requirements.html") for problem in problems]
