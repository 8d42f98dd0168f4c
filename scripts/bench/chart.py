"""Draws the time of each case beside its peers."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from scripts.common import Json

# Shapes as well as colours tell the series apart.
SERIES = {
    "limit": ("moving the same bytes", "|", "#555555"),
    "xnnpack": ("XNNPACK (per-tensor, 8-bit)", "s", "#e69f00"),
    "gemmlowp": ("gemmlowp (per-tensor)", "D", "#009e73"),
    "onnxruntime": ("ONNX Runtime", "^", "#cc79a7"),
    "exactq": ("exactq", "o", "#0060b0"),
}


def draw(rows: Sequence[Json], machine: Json, path: Path) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    times = [row["peers"] | {"exactq": row["ns"]} for row in rows]
    for name, (label, marker, colour) in SERIES.items():
        if lines := [line for line, time in enumerate(times) if name in time]:
            microseconds = [times[line][name] / 1000 for line in lines]
            size = 40 if name == "exactq" else 70
            axes.scatter(microseconds, lines, size, colour, marker=marker, label=label, zorder=2)
    axes.set_yticks(range(len(rows)), [row["case"] for row in rows])
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("microseconds a call, on a log scale (less is better)")
    axes.set_title(f"65,536 elements on one thread of {machine['cpu']} ({machine['isa']})")
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", framealpha=1)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "exactq"}):
        figure.savefig(path, metadata={"Date": None})
