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
from tempfile import NamedTemporaryFile
from typing import Literal

import numpy as np

from speed import builds
from speed.arena import require_equal
from speed.cases import QUANTIZE, Case
from speed.estimate import Core, estimate_cycles
from speed.jobs import Dialect, Isa, Job, Op, Type
from speed.sections import judge
from speed.settings import Row, Settings
from speed.trace import QEMU_LOGGING, between_marks, hot_loops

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


def emulate(guest: Guest, stdin: bytes, *arguments: str) -> tuple[bytes, bytes]:
    """The guest's output, and qemu's log."""
    with NamedTemporaryFile() as log:
        qemu = (str(shutil.which(guest.qemu)), "-cpu", guest.cpu, *QEMU_LOGGING, "-D", log.name)
        command = (*qemu, str(program(guest)), *arguments)
        # libc's start-up code would walk through an environment, and fill the log with that.
        done = subprocess.run(command, input=stdin, capture_output=True, env={})
        if done.returncode:
            raise builds.SetupError(f"{' '.join(command)} failed: {done.stderr.decode()}")
        return done.stdout, log.read()


def trace(run: Settings, guest: Guest, job: Job, *arguments: str) -> list[int]:
    """The addresses of the instructions of one call, whose output has been checked."""
    x = job.usual_data()
    order = guest.byte_order
    stdin = job.packed(order) + x.astype(x.dtype.newbyteorder(order)).tobytes()
    output, log = emulate(guest, stdin, *arguments)
    unit = np.dtype(np.uint32 if job.result == Type.F32 else np.uint8)
    y = np.frombuffer(output, unit.newbyteorder(order), job.y_bytes // unit.itemsize)
    name = " ".join((guest.architecture, *arguments))
    require_equal(name, job, y.astype(unit).view(np.uint8), run.native.reference(job, x))
    return between_marks(log)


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
