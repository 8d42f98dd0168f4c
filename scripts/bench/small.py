"""The small calls: their flash, their stack, and their instructions beside a plain loop."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.bench import builds
from scripts.bench.sections import judge
from scripts.bench.settings import Settings
from scripts.bench.trace import QEMU_LOGGING, between_marks
from scripts.bench.workload import WrongOutputError
from scripts.common import ROOT, Json, output_of
from scripts.targets import (
    ARCHITECTURES,
    HOST,
    bare_metal_gcc,
    gnu_tool,
    is_bare_metal,
    is_left_out,
    isas_of,
    toolchain_option,
    words,
)

BOARDS = list(filter(is_bare_metal, ARCHITECTURES))
CALLS = ["exactq_small_rescale", "exactq_small_quantize", "exactq_small_dequantize", "exactq_apply"]
MOST_BYTES = {
    ("cortex-m4", "exactq_small_rescale"): 6000,
    ("x86_64", "exactq_small_quantize"): 32000,
}
MOST_STACK = {"cortex-m4": 512}
MOST_OF_PLAIN = {"cortex-m4": 1, "cortex-m55": 1 / 3}
CHANNELS, ROWS = 64, (1, 4, 16, 64)


def linked_bytes(architecture: str, archive: Path, call: str) -> int:
    """The code and constants that one call brings into a program; on a board, with libc's part."""
    gcc = ["gcc", "-no-pie"] if architecture == HOST else bare_metal_gcc(architecture)
    with TemporaryDirectory() as folder:
        only_the_call = f"-Wl,--gc-sections,--require-defined={call},--entry={call}"
        output_of(*gcc, "-nostartfiles", only_the_call, archive, "-o", f"{folder}/program")
        sizes = output_of(gnu_tool(architecture, "size"), f"{folder}/program")
    text, data, *_ = sizes.splitlines()[1].split()
    return int(text) + int(data)


def run_firmware(board: str, archive: Path, traced: str, rows: int) -> tuple[float, int]:
    """Instructions an element, and bytes of stack."""
    platform = [ROOT / "oracle/worker" / name for name in words(board, "platform")]
    sources = [ROOT / "bench/small/main.c", *platform, archive]
    flags = ["-O2", f"-DTRACED={traced}", f"-DROWS={rows}", f"-I{ROOT}/oracle"]
    qemu, *options = words(board, "emulator")
    with TemporaryDirectory() as folder:
        program, log = Path(folder, "firmware"), Path(folder, "log")
        gcc = [*bare_metal_gcc(board), f"-I{ROOT}/optimized/include"]
        output_of(*gcc, *flags, *sources, "-o", program)
        command: list[str | Path] = [qemu, *QEMU_LOGGING, "-D", log, *options, program]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode:
            raise WrongOutputError(f"{board}: the small rescale and the plain loop differ")
        instructions = len(between_marks(log.read_bytes()))
    return instructions / (rows * CHANNELS), int(done.stderr.split()[-1])


def at_most(value: int, limit: int | None) -> list[Json]:
    return judge(value, {"the limit": limit}, {"the limit": 1}) if limit else []


def size_rows(architecture: str, archive: Path) -> Iterator[Json]:
    for call in CALLS:
        size = linked_bytes(architecture, archive, call)
        goals = at_most(size, MOST_BYTES.get((architecture, call)))
        yield {"build": architecture, "call": call, "bytes": size, "goals": goals}


def rescale_row(board: str, archive: Path, rows: int) -> Json:
    own, stack = run_firmware(board, archive, "small", rows)
    peers = {"plain-c": run_firmware(board, archive, "plain", rows)[0]}
    goals = judge(own, peers, {"plain-c": MOST_OF_PLAIN[board]})
    return {
        "target": isas_of(board)[0],
        "emulated": True,
        "shape": f"{rows} x {CHANNELS}",
        "instructions": own,
        "stack": stack,
        "peers": peers,
        "goals": goals + at_most(stack, MOST_STACK.get(board)),
    }


def board_archives() -> Iterator[tuple[str, Path]]:
    for board in BOARDS:
        if is_left_out(board):
            print(f"bench: {board} not run: make TARGETS={isas_of(board)[0]}", file=sys.stderr)
            continue
        builds.build_for(board, "exactq", toolchain_option(board), "-DEXACTQ_TOOLS=OFF")
        yield board, builds.archive(board)


def sizes(_: Settings) -> Iterator[Json]:
    for architecture, archive in [(HOST, builds.archive("host")), *board_archives()]:
        yield from size_rows(architecture, archive)


def firmware(run: Settings) -> Iterator[Json]:
    for board, archive in board_archives():
        for rows in ROWS[2:3] if run.quick else ROWS:
            yield rescale_row(board, archive, rows)
