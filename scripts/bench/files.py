"""The section `files`: `exactq run` on a large file, beside copying that file."""

import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scripts.bench.sections import beside_peers
from scripts.bench.settings import Settings
from scripts.bench.timing import Contender, time_in_turns
from scripts.bench.workload import WrongOutputError
from scripts.common import BUILD, EXACTQ, Json, build, output_of

GOAL = {"dd": 3.0}
BLOCK = 65_521  # a prime number of elements, which the file repeats
QUANTIZE = ("run", "quantize", "--dialect", "onnx", "--scale", "0.0171", "--zero-point", "3")


def program(name: str, output: Path, *command: str | Path) -> Contender:
    """It is timed by its CPU time, and always writes a new file."""

    def cpu_ns() -> float:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1e9 * (used.ru_utime + used.ru_stime)

    def timed(_calls: int) -> float:
        output.unlink(missing_ok=True)
        start = cpu_ns()
        output_of(*command)
        return cpu_ns() - start

    return Contender(name, timed)


def files(run: Settings) -> Iterator[Json]:
    if run.cases_were_named:
        return
    build(BUILD, "exactq_cli")
    mebibytes = 64 if run.quick else 1024
    block = np.random.default_rng(0).standard_normal(BLOCK, np.float32)
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        x, y, right, copy = (Path(name, f"{stem}.npy") for stem in ("x", "y", "right", "copy"))
        np.save(x, block)
        output_of(EXACTQ, *QUANTIZE, x, "-o", right, "--target", "reference")
        np.save(x, np.resize(block, mebibytes << 18))
        ours = program("exactq", y, EXACTQ, *QUANTIZE, x, "-o", y)
        theirs = program("dd", copy, "dd", f"if={x}", f"of={copy}", "bs=1M")
        timings = time_in_turns([ours, theirs], 0)
        if not np.array_equal(np.load(y), np.resize(np.load(right), mebibytes << 18)):
            raise WrongOutputError("exactq run differs from the reference")
    yield {"case": f"quantize {mebibytes:,} MiB"} | beside_peers("exactq", timings, GOAL)
