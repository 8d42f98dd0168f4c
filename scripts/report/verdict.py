"""Judges the gathered evidence: one Report, from which the pages and summary.json are made."""

from collections import Counter
from dataclasses import dataclass, field

from scripts.common import Json
from scripts.report import structure, traceability, values
from scripts.report.exclusions import Reader, apply_exclusions
from scripts.report.shortfall import Shortfall
from scripts.report.structure import MEASURES, Figure, Unit
from scripts.report.tags import Tagged
from scripts.report.traceability import STATUSES, Requirement, Test
from scripts.report.tracefiles import shared_unit
from scripts.report.values import HeatMap
from scripts.targets import ISAS, architecture_of, is_optional

CONFORMANCE = "conformance/formulas"
LEAST_PLANTED = 40


@dataclass
class Inputs:
    quick: bool
    host: str
    listing: dict[str, Json]  # `exactq targets`
    stages: dict[str, Json]
    lists: dict[str, Json]  # the TOML files, by stem
    tags: list[Tagged]
    untagged: list[str]
    read: Reader
    identity: Json
    sweeps: list[Json]
    source_proofs: list[Json]
    fuzz_runs: list[Json]

    def by_build(self, key: str) -> dict[str, Json]:
        return {name: stage[key] for name, stage in self.stages.items() if key in stage}


@dataclass
class Target:
    name: str
    emulated: bool
    why_not: str  # empty if it ran
    units: list[Unit]
    cases: int = 0
    tests: str = "not run"
    replayed: int = 0
    corpus: str = "not run"
    cells: HeatMap = field(default_factory=dict)
    faults: list[Json] = field(default_factory=list)

    @property
    def ran(self) -> bool:
        return not self.why_not

    def figure(self, measure: str) -> Figure:
        whole = sum((unit.figure(measure) for unit in self.units), Figure())
        return whole if self.ran else Figure(missed=whole.total, excluded=whole.excluded)

    @property
    def values(self) -> Figure:
        met = [cell.is_met for row in self.cells.values() for cell in row.values()]
        return Figure(by_tests=sum(met), missed=met.count(False))

    @property
    def planted(self) -> Figure:
        results = [fault["result"] for fault in self.faults]
        return Figure(by_tests=results.count("found"), missed=results.count("survived"))

    @property
    def status(self) -> str:
        if not self.ran:
            return "not run"
        figures = [*map(self.figure, MEASURES), self.values, self.planted]
        whole = not any(figure.missed for figure in figures)
        return "passed" if whole and self.tests == self.corpus == "passed" else "failed"


@dataclass
class Report:
    inputs: Inputs
    targets: list[Target]
    units: dict[str, Unit]
    oracle: Unit | None
    requirements: list[Requirement]
    tests: list[Test]
    shortfalls: list[Shortfall]

    @property
    def verified(self) -> int:
        return sum(requirement.status == "passed" for requirement in self.requirements)

    @property
    def test_counts(self) -> dict[str, int]:
        counts = Counter(test.status for test in self.tests)
        return {status: counts[status] for status in STATUSES}


def unit_names(target: str, host: str) -> list[str]:
    return [target, *[shared_unit(architecture_of(target, host))] * (target != "reference")]


def why_not_run(inputs: Inputs, name: str) -> str:
    if not inputs.listing[name]["available"]:
        return str(inputs.listing[name]["reason"])
    cases = inputs.stages["gcov"]["values"]["targets"].get(name, {}).get("tests")
    return "" if cases or name == "reference" else "no test case reached it"


def units_of(inputs: Inputs, ran: list[str]) -> dict[str, Unit]:
    gcov, conditions = inputs.stages["gcov"], inputs.stages.get("mcdc", {}).get("units", {})
    running = {unit for target in ran for unit in unit_names(target, inputs.host)}
    names = dict.fromkeys(["reference", *ISAS])
    names |= dict.fromkeys(unit_names(isa, inputs.host)[1] for isa in ISAS)
    return {
        name: structure.unit_of(
            name,
            name in running,
            gcov["by_tests"].get(name, {}),
            gcov["by_all"].get(name, {}),
            conditions.get(name, {}),
        )
        for name in names
    }


def bears_on(program: str, target: str, host: str) -> bool:
    """A failure is not laid to one ISA, so it marks every target that the program judges."""
    if target == "reference":
        return program.startswith("reference/")
    architecture = architecture_of(target, host)
    if "/primitives_" in program:
        return program.endswith(f"_{target}")
    if "-" in program:
        return program.endswith(f"-{architecture}")
    is_of_library = program.startswith(("library/", "conformance/")) and architecture == host
    return is_of_library or program == CONFORMANCE or program.startswith("properties/")


def add_results(target: Target, inputs: Inputs, kernels: list[str]) -> None:
    name, recorded = target.name, inputs.stages["gcov"]["values"]["targets"]
    programs = [entry for build in inputs.by_build("programs").values() for entry in build.items()]
    target.tests = traceability.overall(
        p["status"] for n, p in programs if bears_on(n, name, inputs.host)
    )
    replays = [corpus.get(name, {}) for corpus in inputs.by_build("corpus").values()]
    target.replayed = min(replay.get("passed", 0) for replay in replays)
    failed = any(replay.get("failed") for replay in replays)
    target.corpus = "failed" if failed else "passed" if target.replayed else "not run"
    if name == "reference":
        own = inputs.stages["gcov"]["programs"].items()
        target.cases = sum(len(p["tests"]) for n, p in own if bears_on(n, name, inputs.host))
        return
    target.cases = sum(recorded[name]["tests"].values())
    compiled = {f for source in target.units[0].sources.values() for f in source.functions}
    absent = {
        kernel for kernel in kernels if not {f"stage_{kernel}", f"binary_{kernel}"} & compiled
    }
    target.cells = values.heat_map(inputs.lists["values"], name, absent, recorded[name]["kernels"])


def target_problems(target: Target, inputs: Inputs) -> list[Shortfall]:
    name, listing = target.name, inputs.listing[target.name]
    if not target.ran:
        not_installed = is_optional(architecture_of(name, inputs.host)) and not listing["available"]
        excused = (listing["cpu_lacks_it"] or not_installed) and not listing["required"]
        return [] if excused else [Shortfall(f"{name} did not run: {target.why_not}", "index.html")]
    problems = []
    if target.tests != "passed":
        problems.append(f"{name}: its requirement tests are {target.tests}")
    if target.corpus != "passed":
        problems.append(f"{name}: its replay of the corpus is {target.corpus}")
    if name != "reference" and not target.cells:
        problems.append(f"{name}: none of its kernels was found among the measured functions")
    release, gcov = (inputs.stages[b]["values"]["targets"].get(name) for b in ("release", "gcov"))
    if not inputs.quick and release != gcov:
        problems.append(f"{name}: the release build did not run the cases that gcov measured")
    return [Shortfall(problem, "tests.html") for problem in problems]


def run_problems(inputs: Inputs) -> list[Shortfall]:
    found = [
        Shortfall(f"{name} failed on the {build} build", "tests.html#programs")
        for build, programs in inputs.by_build("programs").items()
        for name, program in programs.items()
        if program["status"] == "failed"
    ]
    found += [
        Shortfall(f"the {name} stage ran on other sources: run it again", "identity.html")
        for name, stage in inputs.stages.items()
        if stage["sources"] != inputs.identity["sources"]
    ]
    found += [
        Shortfall(f"{record['file']} records a failure of this commit", "runs.html")
        for record in inputs.sweeps + inputs.source_proofs + inputs.fuzz_runs
        if record["current"] and record["result"] == "failed"
    ]
    if "mcdc" in inputs.stages and not inputs.stages["mcdc"]["units"]:
        found.append(Shortfall("no MC/DC condition was measured", "coverage.html"))
    return found


def planted_problems(planted: Json, quick: bool) -> list[Shortfall]:
    survivors = [fault["name"] for fault in planted["faults"] if fault["result"] == "survived"]
    problems = [f"the planted fault {name} survived" for name in survivors]
    if planted["result"] != "passed" and not survivors:
        problems.append(f"finding a planted fault took a median of {planted['median_cases']} cases")
    if not planted["total"] or (not quick and planted["total"] < LEAST_PLANTED):
        problems.append(f"only {planted['total']} planted faults ran")
    return [Shortfall(problem, "faults.html") for problem in problems]


def judge(inputs: Inputs) -> Report:
    reasons = {name: why_not_run(inputs, name) for name in ["reference", *ISAS]}
    units = units_of(inputs, [name for name, why in reasons.items() if not why])
    stale = apply_exclusions(inputs.lists["exclusions"], units, inputs.read)
    kernels = values.kernels_in("\n".join(inputs.read("optimized/kernels/kernels.h")))
    planted = inputs.stages["planted"]

    targets = []
    for name, why in reasons.items():
        own = [units[unit] for unit in unit_names(name, inputs.host)]
        targets.append(Target(name, inputs.listing[name]["emulated"], why, own))
        targets[-1].faults = [fault for fault in planted["faults"] if fault["target"] == name]
        if not why:
            add_results(targets[-1], inputs, kernels)

    tests = traceability.with_results(inputs.tags, inputs.by_build("programs"))
    requirements = traceability.requirements_of(
        inputs.lists["requirements"], tests, [*units.values()]
    )
    shortfalls = [
        *run_problems(inputs),
        *(problem for target in targets for problem in target_problems(target, inputs)),
        *traceability.orphans(requirements, tests, inputs.untagged),
        *planted_problems(planted, inputs.quick),
        *stale,
        *structure.gaps_of(units.values()),
        *values.listing_problems(inputs.lists["values"], kernels),
        *values.empty_cells({target.name: target.cells for target in targets}),
    ]
    counts = inputs.stages.get("oracle", {}).get("counts")
    oracle = structure.unit_of("oracle", True, counts, counts, {}) if counts else None
    return Report(inputs, targets, units, oracle, requirements, tests, shortfalls)
