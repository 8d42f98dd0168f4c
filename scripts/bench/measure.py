"""Runs the sections that the environment asks for, and writes their rows to a JSON file."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from scripts.bench import blocks, builds, files, guests, models, sections, small, survey
from scripts.bench.cases import CASES, CORNERS
from scripts.bench.native import Native
from scripts.bench.settings import Settings
from scripts.bench.workload import WrongOutputError, onnx_runtime
from scripts.common import Json, SetupError, cpu_name, is_set, list_setting, output_of, write_json
from scripts.targets import HOST, isas_of, required_targets

SECTIONS: dict[str, Callable[[Settings], Iterator[Json]]] = {
    "goals": sections.goals,
    "corners": sections.corners,
    "survey": survey.survey,
    "blocks": blocks.times,
    "large": sections.large,
    "sizes": sections.sizes,
    "isas": sections.isas,
    "planning": sections.planning,
    "one-call": sections.one_call,
    "threads": sections.threads,
    "worst": sections.worst,
    "cliffs": sections.cliffs,
    "growth": sections.growth,
    "memory": sections.memory,
    "files": files.files,
    "explain": models.explain,
    "code": guests.code,
    "instructions": guests.instructions,
    "corner-instructions": guests.corner_instructions,
    "block-instructions": blocks.instructions,
    "linked": small.sizes,
    "firmware": small.firmware,
}
# In these a case, a length and a target name one time, so they share the key "rows".
PLAIN_SECTIONS = ("goals", "large", "sizes", "isas")


def choose(variable: str, names: Sequence[str]) -> list[str]:
    """The names that match a variable's list of shell patterns; all of them if it is empty."""
    patterns = list_setting(variable) or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise SetupError(f"{variable}: '{pattern}' matches none of {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def describe_machine(native: Native) -> Json:
    cache = (builds.FOLDER / "host/CMakeCache.txt").read_text()
    compiler = re.findall(r"^CMAKE_C_COMPILER:\w+=(.*)", cache, re.MULTILINE)[0]
    runtime = onnx_runtime()
    return {
        "cpu": cpu_name(),
        "cores": os.cpu_count(),
        "isa": native.best_isa,
        "compiler": output_of(compiler, "--version").splitlines()[0],
        "onnxruntime": runtime.VERSION if runtime else None,
        "load": os.getloadavg()[0],
    }


def measure() -> Json:
    chosen_sections = choose("BENCH_SECTION", list(SECTIONS))
    names = choose("BENCH_CASE", [case.name for case in CASES + CORNERS])
    quick = is_set("BENCH_QUICK")
    required = required_targets()
    print(f"bench: building in {builds.FOLDER}", file=sys.stderr)
    native = Native(builds.build_module())
    for isa in required:
        if isa in isas_of(HOST) and isa not in native.isas:
            raise SetupError(f"REQUIRE_TARGETS: this CPU lacks {isa}")
    cases = [case for case in CASES if case.name in names]
    corners = [case for case in CORNERS if case.name in names]
    run = Settings(native, cases, corners, bool(os.environ.get("BENCH_CASE")), quick)
    results: Json = {
        "version": 1,
        "machine": describe_machine(native),
        "quick": quick,
        "filtered": len(names) < len(CASES + CORNERS) or len(chosen_sections) < len(SECTIONS),
        "rows": [],
    }
    for name in chosen_sections:
        start = time.monotonic()
        rows = [{"section": name} | row for row in SECTIONS[name](run)]
        results.setdefault("rows" if name in PLAIN_SECTIONS else name, []).extend(rows)
        print(f"bench: {name}, {len(rows)} rows, {time.monotonic() - start:.0f} s", file=sys.stderr)
    return results


def main() -> int:
    try:
        results = measure()
    except WrongOutputError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    if not any(rows for rows in results.values() if isinstance(rows, list)):
        raise SetupError("nothing was measured: these sections have none of these cases here")
    write_json(Path(sys.argv[1]), results)
    return 0
