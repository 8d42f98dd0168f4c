"""Prints a benchmark's tables. With BENCH_DOCS=1, also puts some of them in the docs."""

import argparse
import json
import re
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from scripts.bench import heat_map
from scripts.bench.tables import TABLES, Line, grouped
from scripts.common import BUILD, ROOT, Json, is_set, replace_text

PAGE = ROOT / "docs/speed.md"
DOCS_CHART = ROOT / "docs/speed.svg"
START, END = "<!-- bench -->", "<!-- end -->"
# A start mark may name a table, as `<!-- bench: corners -->` does. Otherwise it is the first.
MARKS = re.compile(r"<!-- bench(?:: ([\w-]+))? -->|<!-- end -->")
TEXT_COLUMNS = {"case", "call", "slowest", "build", "shape", "at most", "goal", "missed at k"}


def all_rows(results: Json) -> Iterator[Json]:
    for rows in results.values():
        if isinstance(rows, list):
            yield from rows


def section(results: Json, name: str) -> list[Json]:
    return [row for row in all_rows(results) if row["section"] == name]


def lay_out(lines: list[Line], style: str) -> str:
    used = dict.fromkeys(heading for line in lines for heading in line)
    headings = [heading for heading in used if any(line.get(heading) for line in lines)]
    headings.sort(key=lambda heading: heading in ("goal", "missed at k"))
    cells = [[line.get(heading, "") for heading in headings] for line in lines]
    sides = ["left" if heading in TEXT_COLUMNS else "right" for heading in headings]
    return str(tabulate(cells, headings, style, colalign=sides, disable_numparse=True))


def tables(results: Json, style: str) -> dict[str, str]:
    return {
        name: f"{caption}:\n\n{lay_out(make_lines(rows), style)}"
        for name, (source, make_lines, caption) in TABLES.items()
        if (rows := section(results, source))
    }


def machine(results: Json) -> str:
    facts = results["machine"]
    runtime = facts["onnxruntime"] or "not run: it is not installed (see docs/speed.md)"
    return (
        f"{facts['cpu']}, {facts['cores']} cores, best ISA {facts['isa']}; {facts['compiler']}; "
        f"ONNX Runtime {runtime}."
    )


def tally(results: Json) -> str:
    counts = []
    for (name,), rows in grouped(all_rows(results), "section").items():
        if verdicts := [goal["met"] for row in rows for goal in row.get("goals", ())]:
            not_run = f" ({verdicts.count(None)} not run)" if None in verdicts else ""
            counts.append(f"{name} {verdicts.count(True)} of {len(verdicts)}{not_run}")
    return f"Goals met: {'; '.join(counts) or 'these sections have none'}."


def draw_chart(results: Json, path: Path) -> None:
    from scripts.bench import (
        chart,
    )  # matplotlib is slow to load, and a partial run does not need it

    chart.draw(section(results, "goals"), results["machine"], path)
    if rows := section(results, "survey"):
        heat_map.draw(rows, path.with_name("survey.svg"))


def update_docs(results: Json) -> str | None:
    """Returns why not, if these results cannot stand in the docs."""
    if results["quick"] or results["filtered"]:
        return "the docs take only a full run: unset BENCH_QUICK, BENCH_SECTION and BENCH_CASE"
    page = PAGE.read_text()
    marks = list(MARKS.finditer(page))
    if [mark[0] == END for mark in marks] != [False, True] * max(len(marks) // 2, 1):
        return f"{PAGE} needs one `{START}` and then one `{END}` around each table"
    shown = tables(results, "pipe")
    for start, end in reversed(list(zip(marks[::2], marks[1::2], strict=True))):
        table = shown.get(start[1]) if start[1] else f"{machine(results)}\n\n{shown['goals']}"
        if table:  # one that this machine cannot measure keeps its figures
            page = f"{page[: start.end()]}\n{table}\n{page[end.start() :]}"
    draw_chart(results, DOCS_CHART)
    replace_text(PAGE, page)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/report", description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=BUILD / "bench.json")
    parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    arguments = parser.parse_args()
    try:
        results = json.loads(arguments.results.read_bytes())
        shown = tables(results, "pipe" if arguments.markdown else "simple")
    except (OSError, ValueError, KeyError, AttributeError) as error:
        parser.error(f"{arguments.results} is not what `make bench` writes: {error}")
    if rows := section(results, "survey"):
        shown["heat map"] = heat_map.text(rows)
    print(machine(results), *shown.values(), tally(results), sep="\n\n")
    if not results["filtered"]:
        draw_chart(results, arguments.results.with_suffix(".svg"))
    print(f"Results: {arguments.results}")
    if is_set("BENCH_DOCS"):
        if problem := update_docs(results):
            parser.error(problem)
        print(f"Updated {PAGE} and its charts")
    return 0
