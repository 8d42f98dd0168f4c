"""Shows the survey: each job's time over that of `limit`, by dialect and types."""

import statistics
from collections.abc import Sequence
from pathlib import Path

from scripts.common import Json

# A panel's cells, by the headings of their line and their column.
Panel = dict[str, dict[str, Json]]
SHADES = "·░▒▓█"
SHADES_FROM = (0, 2, 4, 7, 10)


def ratio_of(row: Json) -> float:
    return float(row["ns"] / row["peers"]["limit"])


def misses(row: Json) -> bool:
    return any(not goal["met"] for goal in row["goals"])


def place_of(row: Json) -> tuple[str, str, str]:
    """Its panel, line and column."""
    if row["op"] == "quantize":
        return "quantize, to", f"{row['dialect']} from {row['in']}", row["out"]
    if row["op"] == "dequantize":
        return "dequantize, from", f"{row['dialect']} to {row['out']}", row["in"]
    return "integers", f"{row['op']} {row['dialect']}", f"{row['in']}>{row['out']}"


def panels_of(rows: Sequence[Json]) -> dict[str, Panel]:
    """Only for the first ISA, which is the best."""
    panels: dict[str, Panel] = {}
    for row in rows:
        if row["target"] == rows[0]["target"]:
            panel, line, column = place_of(row)
            panels.setdefault(panel, {}).setdefault(line, {})[column] = row
    return panels


def columns_of(panel: Panel) -> list[str]:
    return list(dict.fromkeys(column for line in panel.values() for column in line))


def shaded(row: Json) -> str:
    shade = SHADES[sum(ratio_of(row) >= start for start in SHADES_FROM) - 1]
    return f"{shade}{ratio_of(row):4.1f}{'!' if misses(row) else ' '}"


def text(rows: Sequence[Json]) -> str:
    """The heat map for a terminal. A panel of integers gets one line for each input type."""
    blocks = []
    for title, panel in panels_of(rows).items():
        lines: Panel = {}
        for name, line in panel.items():
            for column, row in line.items():
                source, _, result = column.rpartition(">")
                lines.setdefault(f"{name} from {source}" if source else name, {})[result] = row
        widths = {column: max(6, len(column)) for column in columns_of(lines)}
        margin = max(map(len, lines))
        block = [" ".join([title.ljust(margin), *(name.ljust(n) for name, n in widths.items())])]
        for name, line in lines.items():
            cells = [(shaded(line[c]) if c in line else "").ljust(n) for c, n in widths.items()]
            block.append(" ".join([name.ljust(margin), *cells]).rstrip())
        blocks.append("\n".join(block))
    caption = "The survey: time over that of limit (! misses its goal):"
    return "\n\n".join([caption, *blocks])


def summary(rows: Sequence[Json]) -> list[dict[str, str]]:
    lines = []
    for isa in dict.fromkeys(row["target"] for row in rows):
        for has_goal in (True, False):
            group = [row for row in rows if row["target"] == isa and bool(row["goals"]) == has_goal]
            slowest = max(group, key=ratio_of)
            goal = f"{slowest['goals'][0]['at_most']:.0f}x limit" if has_goal else ""
            missed = sum(map(misses, group))
            lines.append(
                {
                    "case": f"{isa}, {'without' if has_goal else 'with'} f64",
                    "jobs": str(len(group)),
                    "median": f"{statistics.median(map(ratio_of, group)):.1f}x",
                    "slowest": f"{slowest['case']}: {ratio_of(slowest):.1f}x",
                    "at most": goal,
                    "goal": f"MISSED by {missed}" if missed else "met" if has_goal else "",
                }
            )
    return lines


def draw(rows: Sequence[Json], path: Path) -> None:
    # matplotlib is slow to load, and a partial run does not need it.
    import matplotlib
    from matplotlib.figure import Figure

    panels = panels_of(rows)
    heights = [len(panel) + 3 for panel in panels.values()]
    figure = Figure(figsize=(11, 0.21 * sum(heights) + 1), layout="constrained")
    all_axes = figure.subplots(len(panels), squeeze=False, gridspec_kw={"height_ratios": heights})
    for (axes,), (title, panel) in zip(all_axes, panels.items(), strict=True):
        columns = columns_of(panel)
        cells = [[line.get(column) for column in columns] for line in panel.values()]
        ratios = [[ratio_of(row) if row else float("nan") for row in line] for line in cells]
        axes.imshow(ratios, "YlOrRd", aspect="auto", interpolation="none", vmin=1, vmax=16)
        for y, line in enumerate(cells):
            for x, row in enumerate(line):
                if row:
                    label = f"{ratio_of(row):.1f}{'!' if misses(row) else ''}"
                    axes.text(x, y, label, ha="center", va="center", size=7)
        axes.set_xticks(range(len(columns)), [c.replace(">", "\nto ") for c in columns], size=7)
        axes.set_yticks(range(len(panel)), list(panel), size=7)
        axes.set_title(title, loc="left", size=9)
        axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, length=0)
        axes.spines[:].set_visible(False)
    figure.suptitle(f"Time over that of moving the same bytes, {rows[0]['target']}", size=11)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "exactq"}):
        figure.savefig(path, metadata={"Date": None})
