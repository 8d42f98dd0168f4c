"""Applies exclusions.toml to the units, and finds the entries that are no longer true."""

from collections.abc import Callable, Collection

from scripts.common import Json
from scripts.report.shortfall import Shortfall
from scripts.report.structure import MISSED, Source, Unit

Reader = Callable[[str], list[str]]


class StaleError(Exception):
    pass


def rest_of_function(source: Source, text: list[str], first: int) -> list[int]:
    last = next((n for n in range(first, len(text) + 1) if text[n - 1] == "}"), len(text))
    return [number for number in source.lines if first <= number <= last]


def function_lines(place: Json, source: Source, text: list[str]) -> list[int]:
    if place["function"] not in source.functions:
        raise StaleError("there is no such function")
    numbers = rest_of_function(source, text, source.functions[place["function"]])
    if any(source.lines[n].marks["lines"] not in ([], [MISSED]) for n in numbers):
        raise StaleError("it runs")
    return numbers


def anchored_lines(place: Json, source: Source, text: list[str]) -> list[int]:
    matches = [number for number, line in enumerate(text, 1) if place["line"] in line]
    if len(matches) != 1:
        raise StaleError(f"{len(matches)} lines hold this text")
    if matches[0] not in source.lines:
        raise StaleError("the line has no code")
    line = source.lines[matches[0]]
    if "branches" not in place:
        if not line.missed("lines"):
            raise StaleError("it runs")
    elif line.missed("lines"):
        raise StaleError("the whole line never runs")
    elif line.missed("branches") != place["branches"]:
        raise StaleError(f"{line.missed('branches')} branches are untaken, not {place['branches']}")
    if "lines_after" not in place:
        return matches
    later = rest_of_function(source, text, matches[0] + 1)
    idle = [number for number in later if source.lines[number].missed("lines")]
    if len(idle) != place["lines_after"]:
        raise StaleError(f"{len(idle)} later lines never run, not {place['lines_after']}")
    return matches + idle


def units_covering(file: str, numbers: list[int], units: Collection[Unit]) -> list[str]:
    def covers(source: Source) -> bool:
        lines = [source.lines.get(number) for number in numbers]
        return all(line and not (line.missed("lines") or line.missed("branches")) for line in lines)

    return [u.name for u in units if u.ran and file in u.sources and covers(u.sources[file])]


def apply_place(
    entry: Json, place: Json, unit: Unit, units: Collection[Unit], read: Reader
) -> None:
    file = place["file"]
    if file not in unit.sources:
        raise StaleError("the unit has no such file")
    source = unit.sources[file]
    numbers = (function_lines if "function" in place else anchored_lines)(place, source, read(file))
    covering = units_covering(file, numbers, units)
    if not covering:
        raise StaleError("no other unit covers it")
    place |= {"number": numbers[0], "covered_by": covering}
    place.setdefault("applied_to", []).append(unit.name)
    for number in numbers:
        source.lines[number].exclusion = entry


def apply_exclusions(listed: Json, units: dict[str, Unit], read: Reader) -> list[Shortfall]:
    """Marks the excluded lines, and notes in each place where it was found."""
    problems = []
    for index, entry in enumerate(listed["exclusions"], 1):
        entry["id"] = f"X{index}"
        if entry.get("class") not in listed["classes"] or not entry.get("reason"):
            problems.append(f"exclusion {entry['name']!r} needs a listed class and a reason")
            continue
        fallback = entry.get("also_unless_run", {})
        names = entry["units"] + [n for n, isa in fallback.items() if not units[isa].ran]
        for name in names:
            if name not in units:
                problems.append(f"exclusion {entry['name']!r}: {name} was not measured")
                continue
            for place in entry["places"] if units[name].ran else []:
                try:
                    apply_place(entry, place, units[name], units.values(), read)
                except StaleError as error:
                    where = f"{place['file']}: `{place.get('function') or place['line']}`"
                    problems.append(f"stale exclusion for {name}: {where}: {error}")
    return [Shortfall(problem, "coverage.html#exclusions") for problem in problems]
