"""Runs the sections that the environment asks for, and writes their rows to a JSON file."""

import json
import os
import platform
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from speed import builds, guests, sections
from speed.arena import WrongOutputError, onnx_runtime
from speed.builds import SetupError, output_of
from speed.cases import CASES
from speed.native import Native
from speed.settings import Row, Settings, switched_on

SECTIONS: dict[str, Callable[[Settings], Iterator[Row]]] = {
    "goals": sections.goals,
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
    "code": guests.code,
    "instructions": guests.instructions,
    "narrowing": guests.narrowing,
}
# In these a case, a length and a target name one time, so they share the key "rows".
PLAIN_SECTIONS = ("goals", "large", "sizes", "isas")


def choose(variable: str, names: Sequence[str]) -> list[str]:
    """The names that match a variable's list of shell patterns; all of them if it is empty."""
    patterns = os.environ.get(variable, "").replace(",", " ").split() or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise SetupError(f"{variable}: '{pattern}' matches none of {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def describe_machine(native: Native) -> Row:
    model = re.search(r"^Model name:\s*(.*)", output_of("env", "LC_ALL=C", "lscpu"), re.MULTILINE)
    cache = (builds.FOLDER / "host/CMakeCache.txt").read_text()
    compiler = re.findall(r"^CMAKE_C_COMPILER:\w+=(.*)", cache, re.MULTILINE)[0]
    runtime = onnx_runtime()
    return {
        "cpu": model[1] if model else platform.machine(),
        "cores": os.cpu_count(),
        "isa": native.best_isa.name.lower(),
        "compiler": output_of(compiler, "--version").splitlines()[0],
        "onnxruntime": runtime.VERSION if runtime else None,
        "load": os.getloadavg()[0],
    }


def measure() -> Row:
    chosen_sections = choose("BENCH_SECTION", list(SECTIONS))
    names = choose("BENCH_CASE", [case.name for case in CASES])
    quick = switched_on("BENCH_QUICK")
    print(f"bench: building in {builds.FOLDER}", file=sys.stderr)
    native = Native(builds.build_module())
    cases = [case for case in CASES if case.name in names]
    run = Settings(native, cases, bool(os.environ.get("BENCH_CASE")), quick)
    results: Row = {
        "version": 1,
        "machine": describe_machine(native),
        "quick": quick,
        "filtered": len(cases) < len(CASES) or len(chosen_sections) < len(SECTIONS),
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
    except (WrongOutputError, SetupError, FileNotFoundError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1 if isinstance(error, WrongOutputError) else 2
    except KeyboardInterrupt:
        return 130
    Path(sys.argv[1]).write_text(json.dumps(results, indent=1) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
