"""Reads clang's MC/DC records, in the units of tracefiles.py: {file: {line: [condition shown]}}."""

import json
from pathlib import Path, PurePath
from typing import Any

from scripts.common import Json, output_of
from scripts.report.paths import relative
from scripts.report.tracefiles import shared_unit
from scripts.targets import HOST, ISAS

CONDITION_REGION = 6  # LLVM's MCDCBranchRegion


def unit_of(function: Json, file: str) -> str:
    """A static function's name starts with the source that it was compiled in."""
    if file.startswith("reference/"):
        return "reference"
    source = PurePath(function["name"].rpartition(":")[0]).stem
    return source if source in ISAS else shared_unit(HOST)


def lines_of_conditions(function: Json, decision: list[Any]) -> list[int]:
    """Where a macro or an inner decision blurs which is which, all count as on the first line."""
    start, end, count = decision[0:2], decision[2:4], len(decision[-1])
    inside = sorted(
        branch[0]
        for branch in function["branches"]
        if branch[-1] == CONDITION_REGION and start <= branch[0:2] and branch[2:4] <= end
    )
    return inside if len(inside) == count else [start[0]] * count


def parse(export: Json) -> Json:
    shown: dict[tuple[str, str, int, tuple[int, ...]], bool] = {}
    for function in export["data"][0]["functions"]:
        file = relative(function["filenames"][0])
        if not file:
            continue
        for decision in function["mcdc_records"]:
            for index, line in enumerate(lines_of_conditions(function, decision)):
                place = (unit_of(function, file), file, line, (*decision[0:4], index))
                shown[place] = shown.get(place, False) or decision[-1][index]
    units: Json = {}
    for (unit, file, line, _), is_shown in sorted(shown.items()):
        units.setdefault(unit, {}).setdefault(file, {}).setdefault(str(line), []).append(is_shown)
    return units


def capture(profiles: Path, program: Path) -> Json:
    """`program` must link all of the measured code."""
    merged = profiles / "merged.profdata"
    output_of("llvm-profdata-19", "merge", "-o", merged, *sorted(profiles.glob("*.profraw")))
    return parse(json.loads(output_of("llvm-cov-19", "export", "-instr-profile", merged, program)))
