"""Reads clang's MC/DC records, in the units of tracefiles.py: {file: {line: [condition shown]}}."""

import json
from pathlib import Path, PurePath

from tracefiles import shared_unit
from workspace import HOST, ISAS, Json, output_of, relative


def unit_of(function: Json, file: str) -> str:
    """A static function's name starts with the source that it was compiled in."""
    if file.startswith("reference/"):
        return "reference"
    source = PurePath(function["name"].rpartition(":")[0]).stem
    return source if source in ISAS else shared_unit(HOST)


def parse(export: Json) -> Json:
    decisions: dict[tuple[str, str, int, int], list[bool]] = {}
    for function in export["data"][0]["functions"]:
        file = relative(function["filenames"][0])
        if not file:
            continue
        for line, column, *_, conditions in function["mcdc_records"]:
            place = (unit_of(function, file), file, line, column)
            so_far = decisions.get(place, conditions)
            decisions[place] = [a or b for a, b in zip(so_far, conditions, strict=True)]
    units: Json = {}
    for (unit, file, line, _), conditions in sorted(decisions.items()):
        units.setdefault(unit, {}).setdefault(file, {}).setdefault(str(line), []).extend(conditions)
    return units


def capture(profiles: Path, program: Path) -> Json:
    """`program` must link all of the measured code."""
    merged = profiles / "merged.profdata"
    output_of("llvm-profdata-19", "merge", "-o", merged, *sorted(profiles.glob("*.profraw")))
    return parse(json.loads(output_of("llvm-cov-19", "export", "-instr-profile", merged, program)))
