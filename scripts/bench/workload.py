"""A workload is one pair of buffers, and contenders that have been checked on them."""

import importlib
import importlib.util
import mmap
from contextlib import suppress
from dataclasses import replace
from functools import cache
from types import ModuleType

import numpy as np

from scripts.bench.jobs import Array, Dialect, Job, Op, Type
from scripts.bench.native import Native
from scripts.bench.timing import Contender

HUGE_PAGE = 1 << 21
PAGE = 1 << 12
# A longer tensor repeats a block of this prime length, so that output which is misplaced by a
# vector, a tile or a page does not match.
BLOCK = 65_521
REPEAT_FROM = 1 << 17
STREAMING_FROM = 1 << 20


class WrongOutputError(Exception):
    """A contender's bytes are not the reference's, so its time would mean nothing."""


@cache
def onnx_runtime() -> ModuleType | None:
    if all(importlib.util.find_spec(name) for name in ("onnx", "onnxruntime")):
        return importlib.import_module("scripts.bench.onnx_runtime")
    return None


def allocate(job: Job) -> tuple[Array, Array]:
    """Padded buffers in huge pages, where the luck of page placement cannot cause cache misses."""
    y_offset = (job.x_bytes // PAGE + 1) * PAGE + PAGE // 2
    y_bytes = max(job.y_bytes, job.elements)  # a peer may write 8 bits where the job writes 4
    size = y_offset + y_bytes + 3 * HUGE_PAGE
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel without huge pages only gives noisier times
        pages.madvise(mmap.MADV_HUGEPAGE)
    memory = np.frombuffer(pages, np.uint8)
    memory = memory[-memory.ctypes.data % HUGE_PAGE :]
    return memory[: job.x_bytes], memory[y_offset : y_offset + y_bytes]


def distinct_part(job: Job) -> Job:
    return job.resized(BLOCK) if job.elements >= REPEAT_FROM else job


def repeat_into(whole: Array, block: Array) -> None:
    for start in range(0, whole.size, block.size):
        whole[start : start + block.size] = block[: whole.size - start]


def require_equal(name: str, job: Job, got: Array, expected: Array) -> None:
    """`expected` repeats for as long as `got` goes on."""
    for start in range(0, got.size, expected.size):
        part = got[start : start + expected.size]
        if (wrong := np.flatnonzero(part != expected[: part.size])).size:
            first = wrong[0]
            raise WrongOutputError(
                f"{name} differs from the reference at output byte {start + first}: "
                f"{part[first]:#04x} for {expected[first]:#04x}, in {job}"
            )


class Workload:
    def __init__(self, native: Native, job: Job, data: Array | None = None) -> None:
        self.native, self.job = native, job
        self.x, self.y = allocate(job)
        self.data = distinct_part(job).usual_data() if data is None else data
        repeat_into(self.x, job.padded(self.data).view(np.uint8))
        self.results: dict[Job, Array] = {}

    def expected(self, job: Job) -> Array:
        elements = 8 * self.data.nbytes // job.source.bits // job.operands
        part = replace(job.resized(elements), isa="native")
        if part not in self.results:
            self.results[part] = self.native.reference(part, self.data)
        return self.results[part]

    def checked(self, contender: Contender, job: Job) -> Contender:
        expected = self.expected(job)
        y = self.y[: job.y_bytes]
        repeat_into(y, ~expected)
        contender.time(1)
        require_equal(f"{contender.name} {contender.kernel}".strip(), job, y, expected)
        return contender

    def enter(
        self, name: str, kind: str = "run", job: Job | None = None, pool: int | None = None
    ) -> Contender:
        job = job or self.job
        return self.checked(self.native.open(name, kind, job, (self.x, self.y), pool), job)

    def enter_unchecked(self, name: str, kind: str) -> Contender:
        """For what computes no result: planning, and moving bytes."""
        return self.native.open(name, kind, self.job, (self.x, self.y))

    def limits(self) -> list[Contender]:
        if self.job.is_layer:
            return []
        kinds = ["limit"]
        if self.job.elements >= STREAMING_FROM and self.native.has("limit_streaming"):
            kinds.append("limit_streaming")
        return [self.enter_unchecked("limit", kind) for kind in kinds]

    def kernel_peers(self, pool: int | None = None) -> list[Contender]:
        """XNNPACK or gemmlowp, on its per-tensor 8-bit op in the job's direction."""
        job = self.job.per_tensor()
        if job.op == Op.MIN_MAX or self.job.row_padding:
            return []
        if job.is_layer:
            kind, job = "xnnpack_layer", replace(job, dialect=Dialect.XNNPACK)
            return [self.enter("xnnpack", kind, job)] if self.native.has(kind) else []
        if job.op == Op.REQUANTIZE:
            name, job = "gemmlowp", replace(job, dialect=Dialect.TFLITE)
        else:
            name, job = "xnnpack", replace(job, dialect=Dialect.XNNPACK)
        if not self.native.has(name) or (pool and name == "gemmlowp"):
            return []
        if job.op == Op.QUANTIZE:
            job = replace(job, result=Type.I8)
        return [self.enter(name, name, job, pool)]

    def runtime_peers(self) -> list[Contender]:
        """ONNX Runtime, on the job's own layout and types."""
        runtime = onnx_runtime()
        if runtime is None or self.job.op not in (Op.QUANTIZE, Op.DEQUANTIZE):
            return []
        job = replace(self.job, dialect=Dialect.ONNX)
        return [self.checked(runtime.contender(job, self.x, self.y), job)]

    def bare_peers(self) -> list[Contender]:
        """exactq itself, without the job's bias and padding."""
        job = self.job.bare()
        return [] if job == self.job else [Workload(self.native, job).enter("bare")]

    def peers(self) -> list[Contender]:
        return self.limits() + self.kernel_peers() + self.runtime_peers() + self.bare_peers()
