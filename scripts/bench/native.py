"""The compiled half of the benchmark: see bench/native/contender.h."""

import ctypes
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from scripts.bench.jobs import ISA_NUMBERS, Array, Job, Op, Type
from scripts.bench.timing import Contender, without_waits
from scripts.targets import ISAS

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "contender_time": (c_double, c_void_p, c_size_t),
    "contender_close": (None, c_void_p),
    "run_kernel": (c_char_p, c_void_p),
    "plan_bytes": (c_size_t, c_char_p),
    "reference_result": (c_char_p, c_char_p, c_void_p, c_void_p),
    "library_takes": (c_bool, c_int, c_int, c_int, c_int),
    "exactq_dialect_name": (c_char_p, c_int),
    "exactq_best_isa": (c_int,),
    "exactq_isa_available": (c_bool, c_int),
    "pthreadpool_create": (c_void_p, c_size_t),
    "pthreadpool_destroy": (None, c_void_p),
}


class Call:
    """An opened contender. It holds on to the memory that the C side points into."""

    def __init__(
        self, module: ctypes.CDLL, kind: str, job: Job, x: Array, y: Array, pool: int | None
    ) -> None:
        self.module = module
        self.memory = (job.packed(), x, y)
        opener = module[f"open_{kind}"]
        opener.restype, opener.argtypes = c_void_p, (c_char_p, c_void_p, c_void_p, c_void_p)
        self.handle = opener(self.memory[0], x.ctypes.data, y.ctypes.data, pool)
        self.kernel: str = module.run_kernel(self.handle).decode() if kind == "run" else ""
        weakref.finalize(self, module.contender_close, self.handle)

    def time(self, calls: int) -> float:
        return float(self.module.contender_time(self.handle, calls))


class Native:
    def __init__(self, path: Path) -> None:
        self.module = ctypes.CDLL(str(path.resolve()))
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(self.module, name)
            function.restype, function.argtypes = result, arguments
        self.best_isa = list(ISA_NUMBERS)[self.module.exactq_best_isa()]
        self.isas = [isa for isa in ISAS if self.module.exactq_isa_available(ISA_NUMBERS[isa])]
        names = takewhile(bool, map(self.module.exactq_dialect_name, count(1)))
        self.dialects = {
            number: name.decode().lower().replace("_", "-") for number, name in enumerate(names, 1)
        }

    def takes(self, op: Op, dialect: int, source: Type, result: Type) -> bool:
        return bool(self.module.library_takes(op, dialect, source, result))

    def has(self, kind: str) -> bool:
        return hasattr(self.module, f"open_{kind}")

    def open(
        self, name: str, kind: str, job: Job, buffers: tuple[Array, Array], pool: int | None = None
    ) -> Contender:
        call = Call(self.module, kind, job, *buffers, pool)
        return Contender(name, call.time if pool else without_waits(call.time), call.kernel)

    def plan_bytes(self, job: Job) -> int:
        return int(self.module.plan_bytes(job.packed()))

    def reference(self, job: Job, x: Array) -> Array:
        y = np.zeros(job.y_bytes, np.uint8)
        if refusal := self.module.reference_result(job.packed(), x.ctypes.data, y.ctypes.data):
            raise ValueError(f"the reference refuses {job}: {refusal.decode()}")
        return y

    @contextmanager
    def two_threads(self) -> Iterator[int]:
        """Keeps the threads on different cores: each spins while it waits for the other."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, cores - {min(cores)})
        pool = self.module.pthreadpool_create(2)
        os.sched_setaffinity(0, {min(cores)})
        try:
            yield pool
        finally:
            self.module.pthreadpool_destroy(pool)
            os.sched_setaffinity(0, cores)
