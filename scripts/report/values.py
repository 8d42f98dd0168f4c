"""Value coverage: which classes of input each kernel met, on each ISA."""

import re
from dataclasses import dataclass

from scripts.common import Json
from scripts.report.shortfall import Shortfall

TAIL_LENGTHS = 64


@dataclass(frozen=True)
class Cell:
    count: int
    needed: int

    @property
    def is_met(self) -> bool:
        return self.count >= self.needed


HeatMap = dict[str, dict[str, Cell]]  # by kernel, then by the classes that apply to it


def kernels_in(header: str) -> list[str]:
    return re.findall(r"^ +(?:STAGE|KERNEL)\((\w+)\)", header, re.M)


def listing_problems(listed: Json, kernels: list[str]) -> list[Shortfall]:
    if not kernels:
        return [Shortfall("no kernel was found in the library's header", "values.html")]
    known = {kernel for group in listed["groups"] for kernel in group["kernels"]}
    unlisted = [name for name in kernels if name not in known | set(listed["exempt"])]
    return [Shortfall(f"reports/values.toml lacks the kernel {k}", "values.html") for k in unlisted]


def cell_of(counts: dict[str, int], name: str) -> Cell:
    if name == "tails":
        return Cell(sum(f"tail {n}" in counts for n in range(TAIL_LENGTHS)), TAIL_LENGTHS)
    return Cell(counts.get(name, 0), 1)


def heat_map(listed: Json, isa: str, absent: set[str], counts: Json) -> HeatMap:
    """`absent` are the kernels that this ISA does not compile."""
    return {
        kernel: {
            name: cell_of(counts.get(kernel, {}), name)
            for name in group["classes"] + group.get("layouts", listed["every_kernel"]["classes"])
        }
        for group in listed["groups"]
        for kernel in group["kernels"]
        if kernel not in absent and isa in group.get("only_on", [isa])
    }


def empty_cells(maps: dict[str, HeatMap]) -> list[Shortfall]:
    return [
        Shortfall(f"{isa}: kernel {kernel} lacks cases of class {name}", f"values-{isa}.html")
        for isa, rows in maps.items()
        for kernel, row in rows.items()
        for name, cell in row.items()
        if not cell.is_met
    ]
