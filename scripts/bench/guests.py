"""The sections that count instead of timing: instructions under qemu, and bytes of code."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

import numpy as np

from scripts.bench import builds
from scripts.bench.cases import Case
from scripts.bench.estimate import Core, estimate_cycles
from scripts.bench.jobs import Job, Op, Type
from scripts.bench.sections import judge
from scripts.bench.settings import Settings
from scripts.bench.trace import QEMU_LOGGING, between_marks, hot_loops
from scripts.bench.workload import require_equal
from scripts.common import Json, SetupError, cores, is_set, output_of
from scripts.targets import (
    ARCHITECTURES,
    HOST,
    ISAS,
    gnu_tool,
    is_bare_metal,
    is_optional,
    isas_of,
    required_targets,
)

ELEMENTS = 4096
VECTOR_GOAL = {"scalar": 1 / 3}


GUESTS = [name for name in ARCHITECTURES if name != HOST and not is_bare_metal(name)]


def emulated_isas(guest: str) -> list[str]:
    return [isa for isa in isas_of(guest) if "emulator" in ISAS[isa]]


def emulator(guest: str) -> list[str]:
    """One CPU runs all of a guest's ISAs, and its scalar kernels."""
    return ISAS[emulated_isas(guest)[-1]]["emulator"].split()


@cache
def program(guest: str) -> Path | None:
    for tool in gnu_tool(guest, "gcc"), emulator(guest)[0]:
        if not shutil.which(tool):
            why = f"{guest} not run: {tool} is not installed"
            if (is_set("CI") and not is_optional(guest)) or set(required_targets()) & set(
                isas_of(guest)
            ):
                raise SetupError(why)
            print(f"bench: {why}", file=sys.stderr)
            return None
    return builds.build_guest(guest)


def emulate(guest: str, stdin: bytes) -> tuple[bytes, bytes]:
    """The guest's output, and qemu's log."""
    with NamedTemporaryFile() as log:
        qemu, *options = emulator(guest)
        command = [str(shutil.which(qemu)), *QEMU_LOGGING, "-D", log.name, *options]
        command.append(str(program(guest)))
        # libc's start-up code would walk through an environment, and fill the log with that.
        done = subprocess.run(command, input=stdin, capture_output=True, env={})
        if done.returncode:
            raise SetupError(f"{' '.join(command)} failed: {done.stderr.decode()}")
        return done.stdout, log.read()


def trace(run: Settings, guest: str, job: Job) -> list[int]:
    """The addresses of the instructions of one call, whose output has been checked."""
    x = job.usual_data()
    order: Literal["<", ">"] = ">" if ARCHITECTURES[guest]["byte_order"] == "big" else "<"
    stdin = job.packed(order) + job.padded(x).astype(x.dtype.newbyteorder(order)).tobytes()
    output, log = emulate(guest, stdin)
    unit = np.dtype(f"u{max(job.result.bits // 8, 1)}")
    y = np.frombuffer(output, unit.newbyteorder(order), job.y_bytes // unit.itemsize)
    require_equal(guest, job, y.astype(unit).view(np.uint8), run.native.reference(job, x))
    return between_marks(log)


def count(run: Settings, guest: str, case: Case, *, estimates: bool = True) -> Json:
    job, target = case.job, case.job.isa
    addresses = trace(run, guest, job)
    row: Json = {"case": case.name, "elements": job.elements, "target": target, "emulated": True}
    row["instructions"] = len(addresses) / job.elements
    if estimates and "core" in ISAS[target] and (path := program(guest)):
        core, loops = (
            Core(ARCHITECTURES[guest]["triple"], ISAS[target]["core"]),
            hot_loops(addresses),
        )
        cycles = estimate_cycles(path, core, loops, builds.FOLDER / f"loops/{target}-{case.name}.s")
        in_loops = sum(len(loop.path) * loop.iterations for loop in loops)
        row["estimate"] = {
            "core": core.name,
            "cycles": cycles / job.elements,
            "coverage": in_loops / len(addresses),
        }
    return row


def has_vector_goal(job: Job) -> bool:
    eight_bit = Type.I8 in (job.source, job.result)
    return "core" in ISAS[job.isa] and job.axis is None and job.op != Op.MIN_MAX and eight_bit


def beside_scalar(run: Settings, guest: str, case: Case) -> list[Json]:
    isas = ["scalar", *emulated_isas(guest)]
    jobs = [replace(case.job.resized(ELEMENTS), isa=isa) for isa in isas]
    scalar, *rows = (count(run, guest, replace(case, job=job)) for job in jobs)
    for job, row in zip(jobs[1:], rows, strict=True):
        row["peers"] = {"scalar": scalar["instructions"]}
        goals = VECTOR_GOAL if has_vector_goal(job) else {}
        row["goals"] = judge(row["instructions"], row["peers"], goals)
    return rows


def instructions(run: Settings) -> Iterator[Json]:
    chosen = run.few_cases() if run.quick else run.cases
    chosen = [case for case in chosen if case.job.op != Op.LOOKUP]  # a guest has no reference
    with ThreadPoolExecutor(cores()) as pool:
        for guest in filter(program, GUESTS):
            for rows in pool.map(partial(beside_scalar, run, guest), chosen):
                yield from rows


def corner_instructions(run: Settings) -> Iterator[Json]:
    """On the ISAs that name a core. llvm-mca fails on some of these loops, so none is estimated."""
    with ThreadPoolExecutor(cores()) as pool:
        for guest in GUESTS:
            for isa in emulated_isas(guest):
                if "core" in ISAS[isa] and run.corners and program(guest):
                    cases = [
                        replace(case, job=replace(case.job.resized(ELEMENTS), isa=isa))
                        for case in run.corners
                    ]
                    yield from pool.map(partial(count, run, guest, estimates=False), cases)


def code_sizes(build: str) -> Iterator[Json]:
    """An object file belongs to the ISA in its name; the rest serve them all."""
    sizes = dict.fromkeys([*ISAS, "common"], 0)
    for line in output_of("llvm-size-19", builds.archive(build)).splitlines()[1:]:
        text, data, _, _, _, member, *_ = line.split()
        sizes[next((name for name in sizes if name in member), "common")] += int(text) + int(data)
    for target, size in sizes.items():
        if size:
            yield {"build": build, "target": target, "bytes": size}


def code(_: Settings) -> Iterator[Json]:
    yield from code_sizes("host")
    for guest in filter(program, GUESTS):
        yield from code_sizes(guest)
