"""A tiny project whose evidence has no shortfall, for tests to spoil."""

import copy

import pytest

from scripts.report.tags import Tagged
from scripts.report.verdict import Inputs
from scripts.targets import ARCHITECTURES, ISAS

KERNEL = ["static void stage_add(int x) {", "    if (x > LANES)", "        pad();", "}"]
TEXTS = {
    "reference/add.c": ["int add(int x) {", "    return x ? 1 : 2;", "}"],
    "optimized/plan.c": ["int plan(int x) {", "    return x ? 1 : 2;", "}"],
    "optimized/add.h": [*KERNEL, "static void pad(void) {", "    fill();", "}"],
    "optimized/kernels/kernels.h": ["    STAGE(add) \\", "    STAGE(fused)"],
    "tests/conformance/test_formulas.c": ["/* Verifies: ADD-1 */", "static void adds(void) {}"],
}


def small_counts(function):
    return {"lines": {"1": 2, "2": 2}, "branches": {"2": [1, 1]}, "functions": {function: 1}}


def kernel_counts(pads):
    return {
        "lines": {"1": 2, "2": 2, "3": pads, "5": pads, "6": pads},
        "branches": {"2": [pads, 1]},
        "functions": {"stage_add": 1, "pad": 5},
    }


def unit_counts():
    units = {isa: {"optimized/add.h": kernel_counts(int(isa != "scalar"))} for isa in ISAS}
    units |= {
        f"shared-{name}": {"optimized/plan.c": small_counts("plan")} for name in ARCHITECTURES
    }
    return units | {"reference": {"reference/add.c": small_counts("add")}}


def stage(**more):
    times = {"started": "noon", "seconds": 1, "cpu_seconds": 1}
    return {"sources": "digest", "times": times} | more


def tested_stage(**more):
    def passing(test):
        return {"status": "passed", "tests": {test: "passed"}, "output": ""}

    def record():
        kernels = {"add": {"tie": 3} | {f"tail {n}": 1 for n in range(64)}}
        return {"tests": {"adds": 70}, "kernels": kernels}

    replay = {"available": True, "passed": 5, "failed": 0, "skipped": 0}
    return stage(
        programs={"conformance/formulas": passing("adds"), "reference/edges": passing("edge")},
        values={"seed": 1, "targets": {isa: record() for isa in ISAS}},
        corpus={name: dict(replay) for name in ["reference", *ISAS]},
        **more,
    )


def planted_stage():
    fault = {"summary": "Wrong.", "origin": None, "file": "optimized/add.h", "line": 2}
    fault |= {"old": "a", "new": "b", "target": "avx2", "emulated": False, "harness": "add"}
    fault |= {"result": "found", "why": None, "cases": 3, "finding": "wrong", "uniform": False}
    limits = {"seed": 1, "case_limit": 9, "median_limit": 5, "uniform_cases": 9}
    totals = {"found": 40, "total": 40, "not_run": 0, "median_cases": 3, "uniform_found": 0}
    faults = [fault | {"name": f"fault-{n}"} for n in range(40)]
    return stage(result="passed", faults=faults, **limits, **totals)


LISTS = {
    "requirements": {
        "notation": "",
        "groups": {"ADD": "Adding"},
        "requirements": {"ADD-1": {"title": "Add", "text": "x", "code": ["reference/add.c:add"]}},
    },
    "values": {
        "classes": {"tie": ["Tie", ""], "nan": ["NaN", ""], "tails": ["Tails", ""]},
        "every_kernel": {"classes": ["tails"]},
        "exempt": {},
        "groups": [{"name": "Adding", "kernels": ["add", "fused"], "classes": ["tie"]}],
    },
    "exclusions": {
        "classes": {"always-true": "Constant."},
        "exclusions": [
            {
                "name": "One lane",
                "class": "always-true",
                "units": ["scalar"],
                "reason": "There is one lane.",
                "places": [
                    {"file": "optimized/add.h", "line": "> LANES", "branches": 1, "lines_after": 1},
                    {"file": "optimized/add.h", "function": "pad"},
                ],
            }
        ],
    },
}


@pytest.fixture
def texts():
    return copy.deepcopy(TEXTS)


@pytest.fixture
def inputs(texts):
    here = {"available": True, "cpu_lacks_it": False, "required": False}
    identity = {"commit": "abc", "dirty": False, "sources": "digest", "compilations": []}
    return Inputs(
        quick=False,
        host="x86_64",
        listing={name: here | {"emulated": name == "neon"} for name in ["reference", *ISAS]},
        stages={
            "release": tested_stage(),
            "gcov": tested_stage(by_tests=unit_counts(), by_all=unit_counts()),
            "mcdc": stage(units={"avx2": {"optimized/add.h": {"2": [True, True]}}}),
            "planted": planted_stage(),
        },
        lists=copy.deepcopy(LISTS),
        tags=[Tagged("tests/conformance/test_formulas.c", 2, "adds", ("ADD-1",))],
        untagged=[],
        read=texts.__getitem__,
        identity=identity | {"machine": {}, "binaries": {}, "corpus": {}},
        sweeps=[],
        source_proofs=[],
        fuzz_runs=[],
    )


@pytest.fixture
def without_avx512(inputs):
    lack = {"available": False, "cpu_lacks_it": True, "reason": "this CPU lacks avx512"}
    inputs.listing["avx512"] |= lack
    for name in "release", "gcov":
        del inputs.stages[name]["values"]["targets"]["avx512"]
        inputs.stages[name]["corpus"]["avx512"] |= {"available": False, "passed": 0}
    return inputs
