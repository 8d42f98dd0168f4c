"""The sections on block formats: times on this machine, and instructions under qemu."""

import ctypes
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from scripts.bench import guests
from scripts.bench.jobs import ISA_NUMBERS, Array, Dialect, Job, Op, Type
from scripts.bench.native import Native
from scripts.bench.sections import judge
from scripts.bench.settings import Settings
from scripts.bench.timing import Contender, time_in_turns, without_waits
from scripts.bench.trace import between_marks
from scripts.bench.workload import WrongOutputError, allocate
from scripts.common import Json, cores
from scripts.targets import ARCHITECTURES, ISAS

ELEMENTS = 65_536
SECONDS = 0.3
QUANTIZE, DEQUANTIZE = 100, 101  # as in block_job.h
TENSOR_SCALE = 0.0017  # about what the data would give
# Where each format that only dequantizes has its f16 scales.
SCALE_PLACES = {"q4_K": (0, 2), "q5_K": (0, 2), "q6_K": (208,)}


class BlockJob(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int32) for name in ("op", "format", "dialect", "source", "isa")),
        *((name, ctypes.c_uint32) for name in ("count", "byte_count", "scale_count")),
        ("tensor_scale", ctypes.c_float),
    ]


@dataclass(frozen=True)
class BlockCase:
    op: int
    format: str
    dialect: str
    goal: float | None = None  # with AVX-512, over `limit`
    source: Type = Type.F32

    @property
    def name(self) -> str:
        op = "quantize" if self.op == QUANTIZE else "dequantize"
        return f"{op}-{self.format}-{self.dialect}" + "-bf16" * (self.source == Type.BF16)


CASES = [
    BlockCase(QUANTIZE, "q8_0", "ggml", 2.5),
    BlockCase(QUANTIZE, "q4_0", "ggml", 3),
    BlockCase(QUANTIZE, "q4_1", "ggml"),
    BlockCase(QUANTIZE, "q8_K", "ggml"),
    BlockCase(QUANTIZE, "mxfp4", "ggml", 3),
    BlockCase(QUANTIZE, "mxfp4", "ocp", 3),
    BlockCase(QUANTIZE, "mxfp4", "ocp", source=Type.BF16),
    BlockCase(QUANTIZE, "mxfp6_e2m3", "ocp"),
    BlockCase(QUANTIZE, "mxfp8_e4m3", "ocp", 5),
    BlockCase(QUANTIZE, "mxfp8_e5m2", "ocp", 5),
    BlockCase(QUANTIZE, "nvfp4", "torchao", 5),
    BlockCase(DEQUANTIZE, "q8_0", "ggml", 1.5),
    BlockCase(DEQUANTIZE, "q4_0", "ggml", 1.5),
    BlockCase(DEQUANTIZE, "q4_K", "ggml", 2),
    BlockCase(DEQUANTIZE, "q6_K", "ggml"),
    BlockCase(DEQUANTIZE, "mxfp4", "ggml", 1.5),
    BlockCase(DEQUANTIZE, "mxfp4", "ocp", 1.5),
    BlockCase(DEQUANTIZE, "mxfp8_e4m3", "ocp"),
    BlockCase(DEQUANTIZE, "nvfp4", "torchao"),
]


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def job_of(native: Native, case: BlockCase, count: int, isa: str = "native") -> BlockJob:
    job = BlockJob(op=case.op, source=case.source, isa=ISA_NUMBERS[isa], count=count)
    job.tensor_scale = TENSOR_SCALE * (case.format == "nvfp4")
    native.module.block_job_complete(ctypes.byref(job), case.format.encode(), case.dialect.encode())
    return job


def reference(native: Native, case: BlockCase, count: int, x: Array) -> Array:
    job = job_of(native, case, count)
    size = job.byte_count + job.scale_count
    y = np.zeros(size, np.uint8) if case.op == QUANTIZE else np.zeros(count, np.float32)
    native.module.reference_blocks(ctypes.byref(job), case.dialect.encode(), address(x), address(y))
    return y


def input_of(native: Native, case: BlockCase, count: int) -> Array:
    """Normally distributed values, or their blocks. Other blocks get random codes."""
    random = np.random.default_rng(2)
    x = random.standard_normal(count, np.float32)
    if case.op == QUANTIZE:
        return (x.view(np.uint32) >> 16).astype(np.uint16) if case.source == Type.BF16 else x
    if case.format not in SCALE_PLACES:
        return reference(native, BlockCase(QUANTIZE, case.format, case.dialect), count, x)
    size = job_of(native, case, count).byte_count
    blocks = random.integers(0, 256, size, np.uint8).reshape(count // 256, -1)
    for place in SCALE_PLACES[case.format]:
        blocks[:, place + 1] = 0x14  # near 2^-10
    return np.asarray(blocks.ravel())


def require_right(case: BlockCase, isa: str, got: bytes, expected: bytes) -> None:
    if got != expected:
        raise WrongOutputError(f"{case.name} on {isa} differs from the reference")


def limit_of(native: Native, case: BlockCase, buffers: tuple[Array, Array]) -> Contender:
    """It moves no scales, and only 4 bits for an element of 4 to 6."""
    narrow = Type.I8 if "8" in case.format else Type.I4
    job = Job(Op.QUANTIZE, Dialect.ONNX, Type.F32, narrow, (ELEMENTS,))
    if case.op == DEQUANTIZE:
        job = Job(Op.DEQUANTIZE, Dialect.ONNX, narrow, Type.F32, (ELEMENTS,))
    return native.open("limit", "limit", job, buffers)


def timed_rows(run: Settings, case: BlockCase) -> Iterator[Json]:
    native, module = run.native, run.native.module
    module.open_blocks.restype = ctypes.c_void_p
    x, y = allocate(Job(Op.QUANTIZE, Dialect.ONNX, Type.F32, Type.F32, (ELEMENTS,)))
    data = input_of(native, case, ELEMENTS)
    x[: data.nbytes] = data.view(np.uint8)
    expected = reference(native, case, ELEMENTS, data).view(np.uint8)
    isas = [isa for isa in native.isas if isa in (native.best_isa, "avx2")]
    jobs = {isa: job_of(native, case, ELEMENTS, isa) for isa in reversed(isas)}
    handles = {
        isa: module.open_blocks(ctypes.byref(job), address(x), address(y), None)
        for isa, job in jobs.items()
    }
    ours = [
        Contender(isa, without_waits(partial(module.contender_time, handle)))
        for isa, handle in handles.items()
    ]
    for own in ours:
        y[: expected.size] = ~expected
        own.time(1)
        require_right(case, own.name, y[: expected.size].tobytes(), expected.tobytes())
    timings = time_in_turns([*ours, limit_of(native, case, (x, y))], run.allow(SECONDS))
    limit = timings["limit"]
    for isa, handle in handles.items():
        module.contender_close(handle)
        goals = {"limit": case.goal} if case.goal and isa == "avx512" else {}
        yield {
            "case": case.name,
            "elements": ELEMENTS,
            "target": isa,
            **vars(timings[isa]),
            "peers": {"limit": limit.ns},
            "peer_spreads": {"limit": limit.spread},
            "goals": judge(timings[isa].ns, {"limit": limit.ns}, goals),
        }


def chosen_cases(run: Settings) -> list[BlockCase]:
    """BENCH_CASE names none of these."""
    return [] if run.cases_were_named else [case for case in CASES if case.goal or not run.quick]


def times(run: Settings) -> Iterator[Json]:
    for case in chosen_cases(run):
        yield from timed_rows(run, case)


def counted_row(run: Settings, guest: str, isa: str, case: BlockCase) -> Json:
    def in_guest_order(array: Array) -> bytes:
        swaps = ARCHITECTURES[guest]["byte_order"] != sys.byteorder
        return (array.byteswap() if swaps else array).tobytes()

    count = guests.ELEMENTS
    data = input_of(run.native, case, count)
    words = np.frombuffer(bytes(job_of(run.native, case, count, isa)), np.uint32)
    output, log = guests.emulate(guest, in_guest_order(words) + in_guest_order(data))
    require_right(case, isa, output, in_guest_order(reference(run.native, case, count, data)))
    row = {"case": case.name, "elements": count, "target": isa, "emulated": True}
    return row | {"instructions": len(between_marks(log)) / count}


def instructions(run: Settings) -> Iterator[Json]:
    with ThreadPoolExecutor(cores()) as pool:
        for guest in guests.GUESTS:
            for isa in guests.emulated_isas(guest):
                if "core" in ISAS[isa] and chosen_cases(run) and guests.program(guest):
                    yield from pool.map(partial(counted_row, run, guest, isa), chosen_cases(run))
