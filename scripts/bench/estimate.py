"""llvm-mca's estimate of the cycles that traced loops would take on a real core."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scripts.bench.trace import Loop
from scripts.common import output_of

INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\s+(.*?)(?:\s*//.*)?$", re.MULTILINE)
CODE_ADDRESS = re.compile(r"(?<=\s)0x[0-9a-f]+( <[^>]*>)?")  # constants are decimal, or follow a #


@dataclass(frozen=True)
class Core:
    triple: str
    name: str


@cache
def disassembly(program: Path, core: Core) -> dict[int, str]:
    text = output_of("llvm-objdump-19", "-d", "--no-show-raw-insn", f"--mcpu={core.name}", program)
    return {
        int(address, 16): CODE_ADDRESS.sub("top", instruction)
        for address, instruction in INSTRUCTION.findall(text)
    }


def listing(program: Path, core: Core, loop: Loop) -> str:
    """Assembly for llvm-mca, which does not follow branches: they can all name one label."""
    code = disassembly(program, core)
    return "top:\n" + "".join(f"\t{code[address]}\n" for address in loop.path)


def cycles_per_iteration(assembly: str, core: Core) -> float:
    options = (f"--mtriple={core.triple}", f"--mcpu={core.name}", "--json", "--call-latency=1")
    report = json.loads(output_of("llvm-mca-19", *options, stdin=assembly))
    summary = report["CodeRegions"][0]["SummaryView"]
    return float(summary["TotalCycles"] / summary["Iterations"])


def estimate_cycles(program: Path, core: Core, loops: Sequence[Loop], save_as: Path) -> float:
    """Also saves each loop's code with its own estimate."""
    total, saved = 0.0, []
    for loop in loops:
        assembly = listing(program, core, loop)
        cycles = cycles_per_iteration(assembly, core)
        total += cycles * loop.iterations
        saved.append(f"# {loop.iterations} iterations, {cycles:.1f} cycles each\n{assembly}")
    save_as.parent.mkdir(exist_ok=True)
    save_as.write_text("\n".join(saved))
    return total
