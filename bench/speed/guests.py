"""The sections that count instead of timing: instructions under qemu, and bytes of code."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

import numpy as np

from speed import builds
from speed.arena import require_equal
from speed.cases import QUANTIZE, Case
from speed.estimate import Core, estimate_cycles
from speed.jobs import Dialect, Isa, Job, Op, Type
from speed.sections import judge
from speed.settings import Row, Settings
from speed.trace import between_marks, hot_loops

ELEMENTS = 4096
VECTOR_GOAL = {"scalar": 1 / 3}


@dataclass(frozen=True)
class Guest:
    architecture: str  # names its toolchain file
    qemu: str
    compiler: str
    cpu: str
    byte_order: Literal["<", ">"]
    isas: tuple[Isa, ...]

    def missing_tool(self) -> str | None:
        tools = (self.compiler, self.qemu)
        return next((tool for tool in tools if not shutil.which(tool)), None)


S390X = Guest("s390x", "qemu-s390x", "s390x-linux-gnu-gcc", "qemu", ">", (Isa.Z14, Isa.Z15))
GUESTS = (
    Guest("aarch64", "qemu-aarch64", "aarch64-linux-gnu-gcc", "neoverse-n1", "<", (Isa.NEON,)),
    Guest("armv7", "qemu-arm", "arm-linux-gnueabihf-gcc", "cortex-a9", "<", (Isa.ARMV7,)),
    S390X,
)
CORES = {Isa.NEON: Core("aarch64", "neoverse-n1"), Isa.Z15: Core("s390x", "z15")}


@cache
def program(guest: Guest) -> Path | None:
    if tool := guest.missing_tool():
        print(f"bench: {guest.architecture} not run: {tool} is not installed", file=sys.stderr)
        return None
    return builds.build_guest(guest.architecture)


def trace(run: Settings, guest: Guest, job: Job, *arguments: str) -> list[int]:
    """The addresses of the instructions of one call, whose output has been checked."""
    x = job.usual_data()
    order = guest.byte_order
    qemu = (guest.qemu, "-cpu", guest.cpu, "-singlestep", "-d", "exec,nochain")
    done = subprocess.run(
        [*qemu, str(program(guest)), *arguments],
        input=job.packed(order) + x.astype(x.dtype.newbyteorder(order)).tobytes(),
        capture_output=True,
    )
    if done.returncode or len(done.stdout) != job.y_bytes:
        said = [line for line in done.stderr.decode().splitlines() if not line.startswith("Trace")]
        raise builds.SetupError(f"the {guest.architecture} guest failed on {job}: {said}")
    unit = np.dtype(np.uint32 if job.result == Type.F32 else np.uint8)
    y = np.frombuffer(done.stdout, unit.newbyteorder(order)).astype(unit).view(np.uint8)
    require_equal(
        " ".join((job.isa.name.lower(), *arguments)), job, y, run.native.reference(job, x)
    )
    return between_marks(done.stderr)


def count(run: Settings, guest: Guest, case: Case, *arguments: str) -> Row:
    job, target = case.job, case.job.isa.name.lower()
    addresses = trace(run, guest, job, *arguments)
    row: Row = {"case": case.name, "elements": job.elements, "target": target, "emulated": True}
    row["instructions"] = len(addresses) / job.elements
    if (core := CORES.get(job.isa)) and (path := program(guest)):
        loops = hot_loops(addresses)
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
    return job.isa in CORES and job.axis is None and job.op != Op.MIN_MAX and eight_bit


def beside_scalar(run: Settings, guest: Guest, case: Case) -> list[Row]:
    jobs = [replace(case.job.resized(ELEMENTS), isa=isa) for isa in (Isa.SCALAR, *guest.isas)]
    scalar, *rows = (count(run, guest, replace(case, job=job)) for job in jobs)
    for job, row in zip(jobs[1:], rows, strict=True):
        row["peers"] = {"scalar": scalar["instructions"]}
        goals = VECTOR_GOAL if has_vector_goal(job) else {}
        row["goals"] = judge(row["instructions"], row["peers"], goals)
    return rows


def instructions(run: Settings) -> Iterator[Row]:
    chosen = run.few_cases() if run.quick else run.cases
    with ThreadPoolExecutor(int(os.environ.get("JOBS") or os.cpu_count() or 1)) as pool:
        for guest in filter(program, GUESTS):
            for rows in pool.map(partial(beside_scalar, run, guest), chosen):
                yield from rows


def narrowing(run: Settings) -> Iterator[Row]:
    job = replace(QUANTIZE.resized(ELEMENTS), dialect=Dialect.XNNPACK, isa=Isa.Z15)
    if program(S390X):
        for loop in ("one-step", "two-step", "vcfeb"):
            yield count(run, S390X, Case(loop, job, {}), loop)


def code_sizes(build: str, isas: list[Isa]) -> Iterator[Row]:
    """An object file belongs to the ISA in its name; the rest serve them all."""
    sizes = dict.fromkeys([*(isa.name.lower() for isa in isas), "common"], 0)
    for line in builds.output_of("llvm-size-19", builds.archive(build)).splitlines()[1:]:
        text, data, _, _, _, member, *_ = line.split()
        sizes[next((name for name in sizes if name in member), "common")] += int(text) + int(data)
    for target, size in sizes.items():
        if size:
            yield {"build": build, "target": target, "bytes": size}


def code(_: Settings) -> Iterator[Row]:
    isas = [isa for isa in Isa if isa]
    yield from code_sizes("host", isas)
    for guest in filter(program, GUESTS):
        yield from code_sizes(guest.architecture, isas)
