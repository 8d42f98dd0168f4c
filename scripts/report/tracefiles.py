"""Reads gcov's counters through lcov, keeping each compiled copy of a source apart.

A unit is one such copy: the reference, one ISA's kernels, or one architecture's build of the code
that its ISAs share. Its counts are {file: {"lines": {line: count}, "branches": {line: [count]},
"functions": {name: line}}}, with line numbers as strings, as JSON has them.
"""

import re
import shutil
from functools import cache
from itertools import zip_longest
from pathlib import Path

from scripts.common import ROOT, Json, in_parallel, output_of
from scripts.report.paths import relative
from scripts.targets import ARCHITECTURES, HOST, ISAS, architecture_of, gnu_tool


@cache
def geninfo() -> list[str]:
    """lcov 2 renamed the setting for branches, and stops at what lcov 1 let pass."""
    command = ["geninfo", "--quiet", "--no-markers", "-o", "-"]
    if re.search(r"version 1\.", output_of("geninfo", "--version")):
        return [*command, "--rc", "lcov_branch_coverage=1"]
    return [*command, "--branch-coverage"]


def shared_unit(architecture: str) -> str:
    return f"shared-{architecture}"


def parse(text: str, folder: str) -> Json:
    """Sums the records of the sources in `folder`. A header has one for each object."""
    files: Json = {}
    for record in text.split("end_of_record")[:-1]:
        fields = [line.partition(":")[::2] for line in record.strip().split("\n")]
        name = relative(dict(fields)["SF"])
        if not name or not name.startswith(f"{folder}/"):
            continue
        counts = files.setdefault(name, {"lines": {}, "branches": {}, "functions": {}})
        branches: dict[str, list[int]] = {}
        function_lines: dict[str, int] = {}
        for kind, value in fields:
            line, *rest = value.split(",")
            if kind == "FN":
                counts["functions"][rest[-1]] = int(line)
            # From lcov 2.2, FNL gives a numbered function's lines, and FNA its names.
            elif kind == "FNL":
                function_lines[line] = int(rest[0])
            elif kind == "FNA":
                counts["functions"][rest[-1]] = function_lines[line]
            elif kind == "DA":
                counts["lines"][line] = counts["lines"].get(line, 0) + int(rest[0])
            elif kind == "BRDA":
                branches.setdefault(line, []).append(0 if rest[-1] == "-" else int(rest[-1]))
        for line, taken in branches.items():
            pairs = zip_longest(counts["branches"].get(line, []), taken, fillvalue=0)
            counts["branches"][line] = [sum(pair) for pair in pairs]
    return dict(sorted(files.items()))


def gcov_of(architecture: str, tracefile: Path) -> str:
    """llvm-cov reads clang's counters, and takes gcov's arguments if its name ends in gcov."""
    if "compiler" not in ARCHITECTURES[architecture]:
        return gnu_tool(architecture, "gcov")
    link = tracefile.with_name(f"{tracefile.stem}-gcov")
    link.unlink(missing_ok=True)
    link.symlink_to(shutil.which("llvm-cov-19") or "llvm-cov-19")
    return str(link)


def capture(notes: list[Path], architecture: str, folder: str, tracefile: Path) -> Json:
    """`notes` are the objects' .gcno files. One that never ran counts as all zeros."""
    counters = [note.with_suffix(".gcda") for note in notes]
    ran = [counter for counter in counters if counter.exists()]
    idle = [counter.with_suffix(".gcno") for counter in counters if not counter.exists()]
    command = [*geninfo(), "--gcov-tool", gcov_of(architecture, tracefile)]
    text = output_of(*command, *ran) if ran else ""
    text += output_of(*command, "--initial", *idle) if idle else ""
    tracefile.write_text(text)
    return parse(text, folder)


def notes_in(build: Path, folder: str) -> list[Path]:
    """The folder's .gcno files, less those that a deleted source has left behind."""

    def source_of(note: Path) -> Path:
        name = re.sub(r"CMakeFiles/[^/]+/", "", str(note.relative_to(build)))
        return ROOT / name.replace("__/", "../").removesuffix(".gcno")

    return sorted(note for note in build.glob(f"{folder}/**/*.gcno") if source_of(note).exists())


def product_objects(build: Path) -> dict[str, tuple[list[Path], str, str]]:
    """Each unit's objects, architecture and source folder."""
    units = {"reference": (notes_in(build, "reference"), HOST, "reference")}
    for architecture in ARCHITECTURES:
        in_worker = notes_in(build / "workers/gcc" / architecture, "optimized")
        notes = notes_in(build, "optimized") if architecture == HOST else in_worker
        kernels = {isa: [note for note in notes if note.name == f"{isa}.c.gcno"] for isa in ISAS}
        shared = [note for note in notes if note.name.removesuffix(".c.gcno") not in ISAS]
        if architecture == HOST:
            # Older CPUs are emulated, so the host's worker sees what this CPU cannot.
            shared += [note for note in in_worker if note.name == "detect.c.gcno"]
        # Planning is the same on every architecture, and is measured once.
        folder = "optimized" if architecture == HOST else "optimized/isa"
        units[shared_unit(architecture)] = (shared, architecture, folder)
        for isa in ISAS:
            if architecture_of(isa, HOST) == architecture:
                units[isa] = (kernels[isa], architecture, "optimized")
    return {name: unit for name, unit in units.items() if unit[0]}


def capture_product(build: Path, tracefiles: Path) -> Json:
    tracefiles.mkdir(parents=True, exist_ok=True)
    units = product_objects(build)
    counts = in_parallel(lambda name: capture(*units[name], tracefiles / f"{name}.info"), units)
    return dict(zip(units, counts, strict=True))
