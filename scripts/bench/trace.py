"""Reads qemu's log of executed instructions, and finds the loops in which they were spent."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from scripts.common import SetupError

# qemu lists a block's instructions just before it first runs it, and then logs each run. That
# gives the same counts as single steps, from a tenth of the log.
QEMU_LOGGING = ("-d", "op,exec,nochain")
LOG_LINE = re.compile(rb"\n(?: ---- (\w+)|Trace \d+: (\w+) \S+ ?(\S*))")
MARK = b"trace_mark"
LEAST_ITERATIONS = 8


@dataclass(frozen=True)
class Loop:
    path: tuple[int, ...]  # the addresses of one iteration, in the order that they ran
    iterations: int


def between_marks(log: bytes) -> list[int]:
    """The address of each instruction that ran from the first mark to the second."""
    blocks: dict[bytes, list[int]] = {}
    translated: list[int] = []
    executed: list[int] = []
    marks = 0
    for address, block, symbol in LOG_LINE.findall(log):
        if address:
            translated.append(int(address, 16))
            continue
        if translated:
            blocks[block], translated = translated, []
        if symbol == MARK:
            marks += 1
        elif marks == 1:
            executed += blocks[block]
    if marks != 2 or not executed:
        raise SetupError("qemu's log is not in the form that qemu 7.2 gives it")
    return executed


def take_hottest_loop(trace: Sequence[int]) -> tuple[Loop, list[int]] | None:
    """The commonest path from the hottest instruction back to it, and the trace without it."""
    hottest = Counter(trace).most_common(1)[0][0]
    visits = [index for index, address in enumerate(trace) if address == hottest]
    laps = [tuple(trace[start:end]) for start, end in pairwise(visits)]
    if not laps:
        return None
    path, iterations = Counter(laps).most_common(1)[0]
    if iterations < LEAST_ITERATIONS:
        return None
    other_laps = [address for lap in laps if lap != path for address in lap]
    top = path.index(min(path))
    loop = Loop(path[top:] + path[:top], iterations)
    return loop, [*trace[: visits[0]], *other_laps, *trace[visits[-1] :]]


def hot_loops(trace: Sequence[int]) -> list[Loop]:
    loops = []
    while trace and (found := take_hottest_loop(trace)):
        loop, trace = found
        loops.append(loop)
    return loops
