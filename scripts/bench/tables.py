"""Turns each section's rows into a table: a list of lines, each a mapping from heading to text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from scripts.bench import heat_map
from scripts.common import Json

Line = dict[str, str]
PEERS = ("xnnpack", "gemmlowp", "onnxruntime", "litert-reference", "dd", "limit")
VERDICTS = {True: "met", False: "MISSED", None: "not run"}


def figure(value: float) -> str:
    """Three significant digits, and never an exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(ns: float) -> str:
    unit, size = next(pair for pair in (("ms", 1e6), ("µs", 1e3), ("ns", 0)) if ns >= pair[1])
    return f"{figure(ns / (size or 1))} {unit}"


def own_time(row: Json) -> str:
    return f"{duration(row['ns'])} ±{row['spread']:.0%}"


def peer_times(row: Json, peers: Iterable[str]) -> Line:
    return {
        peer: f"{duration(row['peers'][peer])} ±{row['peer_spreads'][peer]:.0%}"
        if peer in row["peers"]
        else ""
        for peer in peers
    }


def ratio(row: Json, peer: str) -> str:
    return f"{row['ns'] / row['peers'][peer]:.2f}x" if peer in row["peers"] else ""


def verdicts(row: Json) -> Line:
    goals = row["goals"]
    return {
        "ratio": "; ".join(f"{goal['ratio']:.2f}x" if goal["ratio"] else "-" for goal in goals),
        "at most": "; ".join(f"{goal['at_most']:.3g}x {goal['peer']}" for goal in goals),
        "goal": "; ".join(VERDICTS[goal["met"]] for goal in goals),
    }


def grouped(rows: Iterable[Json], *keys: str) -> dict[tuple[Any, ...], list[Json]]:
    groups: dict[tuple[Any, ...], list[Json]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def pivot(rows: Sequence[Json], keys: Sequence[str], cell: Callable[[Json], Line]) -> list[Line]:
    """One line for the rows that agree in `keys`, each of which adds its own columns."""
    return [
        dict(zip(keys, map(str, values), strict=True))
        | {heading: text for row in group for heading, text in cell(row).items()}
        for values, group in grouped(rows, *keys).items()
    ]


def spans(numbers: Sequence[int]) -> str:
    starts = [n for n in numbers if n - 1 not in numbers]
    ends = [n for n in numbers if n + 1 not in numbers]
    return ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))


def against_goals(rows: Sequence[Json]) -> list[Line]:
    return [
        {"case": row["case"], "exactq": own_time(row)} | peer_times(row, PEERS) | verdicts(row)
        for row in rows
    ]


def corners(rows: Sequence[Json]) -> list[Line]:
    def cell(row: Json) -> Line:
        (goal,), isa = row["goals"], row["target"]
        judged = f"{goal['ratio']:.2f}x of {goal['at_most']:.3g}x, {VERDICTS[goal['met']]}"
        return {isa: own_time(row), f"{isa} over limit": judged}

    return pivot(rows, ["case"], cell)


def sizes(rows: Sequence[Json]) -> list[Line]:
    return [
        {"case": row["case"], "elements": f"{row['elements']:,}", "exactq": own_time(row)}
        | peer_times(row, PEERS)
        for row in rows
    ]


def isas(rows: Sequence[Json]) -> list[Line]:
    return pivot(rows, ["case"], lambda row: {row["target"]: own_time(row)})


def planning(rows: Sequence[Json]) -> list[Line]:
    return [
        {"case": row["case"], "parameters": f"{row['params']:,}"}
        | {"plan bytes": f"{row['plan_bytes']:,}", "planning": own_time(row)}
        | peer_times(row, ("run", "apply"))
        for row in rows
    ]


def one_call(rows: Sequence[Json]) -> list[Line]:
    return [
        {"call": row["variant"], "exactq": own_time(row)}
        | peer_times(row, ("plain-c", "plain-c-native"))
        | verdicts(row)
        for row in rows
    ]


def threads(rows: Sequence[Json]) -> list[Line]:
    return [
        {"case": row["case"], "elements": f"{row['elements']:,}", "exactq": own_time(row)}
        | peer_times(row, ("xnnpack", "one-thread"))
        | {"speed-up": f"{row['peers']['one-thread'] / row['ns']:.2f}x"}
        for row in rows
    ]


def group_verdict(rows: Sequence[Json]) -> str:
    return VERDICTS[all(goal["met"] for row in rows for goal in row["goals"])]


def worst(rows: Sequence[Json]) -> list[Line]:
    lines = pivot(rows, ["case"], lambda row: {row["variant"]: ratio(row, "usual")})
    groups = grouped(rows, "case").values()
    return [line | {"goal": group_verdict(rows)} for line, rows in zip(lines, groups, strict=True)]


def cliffs(rows: Sequence[Json]) -> list[Line]:
    lines = []
    for (case, shape), group in grouped(rows, "case", "variant").items():
        ranked = sorted(group, key=lambda row: row["goals"][0]["ratio"])
        lines.append(
            {
                "case": case,
                "shape": shape,
                "median": ratio(ranked[len(ranked) // 2], "per-tensor"),
                "worst": f"{ratio(ranked[-1], 'per-tensor')} at k = {ranked[-1]['k']}",
                "goal": group_verdict(group),
                "missed at k": spans([row["k"] for row in group if not row["goals"][0]["met"]]),
            }
        )
    return lines


def growth(rows: Sequence[Json]) -> list[Line]:
    def cell(row: Json) -> Line:
        heading = f"2^{(row['elements'] - 1).bit_length()}"
        return {heading: f"{figure(1000 * row['ns'] / row['elements'])} ({ratio(row, 'limit')})"}

    return pivot(rows, ["case"], cell)


def memory(rows: Sequence[Json]) -> list[Line]:
    return pivot(
        rows, ["case", "inner"], lambda row: {f"{row['params']:,}": f"{row['plan_bytes']:,}"}
    )


def code(rows: Sequence[Json]) -> list[Line]:
    return pivot(rows, ["build"], lambda row: {row["target"]: f"{row['bytes'] / 1024:.1f}"})


def instructions(rows: Sequence[Json]) -> list[Line]:
    def cell(row: Json) -> Line:
        own, scalar = row["instructions"], row["peers"]["scalar"]
        verdict = f", {group_verdict([row])}" if row["goals"] else ""
        return {row["target"]: f"{own:.2f} / {scalar:.1f} = {own / scalar:.2f}{verdict}"}

    return pivot(rows, ["case"], cell)


def linked(rows: Sequence[Json]) -> list[Line]:
    def cell(row: Json) -> Line:
        verdict = f", {group_verdict([row])}" if row["goals"] else ""
        return {row["build"]: f"{row['bytes']:,}{verdict}"}

    return pivot(rows, ["call"], cell)


def firmware(rows: Sequence[Json]) -> list[Line]:
    return [
        {"case": row["target"], "shape": row["shape"], "exactq": f"{row['instructions']:.1f}"}
        | {"plain-c": f"{row['peers']['plain-c']:.1f}", "stack": str(row["stack"])}
        | verdicts(row)
        for row in rows
    ]


def estimated_cycles(row: Json) -> Line:
    if estimate := row.get("estimate"):
        text = f"{16 * estimate['cycles']:.1f} ({estimate['coverage']:.0%})"
        return {f"{estimate['core']}, estimated": text}
    return {}


def corner_instructions(rows: Sequence[Json]) -> list[Line]:
    return pivot(rows, ["case"], lambda row: {row["target"]: f"{row['instructions']:.2f}"})


def blocks(rows: Sequence[Json]) -> list[Line]:
    def cell(row: Json) -> Line:
        line = {row["target"]: f"{duration(row['ns'])}, {ratio(row, 'limit')}"}
        judged = verdicts(row)
        return line | {key: judged[key] for key in ("at most", "goal") if row["goals"]}

    return pivot(rows, ["case"], cell)


def estimates(rows: Sequence[Json]) -> list[Line]:
    return pivot(rows, ["case"], estimated_cycles)


# Each table's name, the section whose rows it shows, how, and its caption.
TABLES: dict[str, tuple[str, Callable[[Sequence[Json]], list[Line]], str]] = {
    "goals": ("goals", against_goals, "65,536 elements, one thread"),
    "corners": ("corners", corners, "Other types, blocks and rows: 65,536 elements, one thread"),
    "survey": ("survey", heat_map.summary, "The survey: time over that of limit"),
    "blocks": ("blocks", blocks, "Block formats, 65,536 elements: time, and time over limit"),
    "large": ("large", against_goals, "2^26 elements, one thread"),
    "sizes": ("sizes", sizes, "Short tensors"),
    "isas": ("isas", isas, "Each ISA of this CPU, 65,536 elements"),
    "planning": ("planning", planning, "Planning, beside a run of 65,536 elements"),
    "one-call": ("one-call", one_call, "256 elements in one call, planning included"),
    "threads": ("threads", threads, "Two threads"),
    "worst": ("worst", worst, "Worst inputs: time over the usual time (goal: at most 4x)"),
    "cliffs": ("cliffs", cliffs, "k from 1 to 70: time over per-tensor time (goal: at most 4x)"),
    "growth": ("growth", growth, "Picoseconds an element (and time over limit), by length"),
    "memory": ("memory", memory, "Bytes of a plan, by the number of channels"),
    "files": ("files", against_goals, "`exactq run` on a file, in CPU time"),
    "explain": ("explain", against_goals, "Explaining a whole model, in CPU time"),
    "code": ("code", code, "KiB of code and constants (aim: about 64 an ISA)"),
    "instructions": (
        "instructions",
        instructions,
        "Instructions an element under qemu: vector / scalar (goal: at most 1/3)",
    ),
    "corner-instructions": (
        "corner-instructions",
        corner_instructions,
        "Instructions an element under qemu, in one call on 4,096 elements",
    ),
    "block-instructions": (
        "block-instructions",
        corner_instructions,
        "Block formats: instructions an element under qemu, in one call on 4,096 elements",
    ),
    "linked": ("linked", linked, "Bytes of code and constants that one call links"),
    "firmware": (
        "firmware",
        firmware,
        "exactq_small_rescale under qemu: instructions an element, and bytes of stack",
    ),
    "estimates": (
        "instructions",
        estimates,
        "llvm-mca's estimates: cycles for 16 elements (and the share of instructions modelled)",
    ),
}
