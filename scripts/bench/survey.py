"""The section `survey`: every op with one input, per tensor, in each dialect and pair of types."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from scripts.bench.cases import USUAL, Case, allowed_on
from scripts.bench.jobs import LARGEST, Job, Op, Type
from scripts.bench.native import Native
from scripts.bench.sections import GLANCE, beside_limit
from scripts.bench.settings import Settings
from scripts.bench.workload import Workload
from scripts.common import Json

OPS = (Op.QUANTIZE, Op.DEQUANTIZE, Op.RESCALE, Op.REQUANTIZE)
GOAL = {"limit": 10.0}
# The data repeats after this many elements, which fill whole bytes of any type. 251 is a prime.
DISTINCT = 4 * 251


def ratio_of(source: Type, result: Type) -> float:
    """One that spreads the input over the output's range. Accumulators are always scaled down."""
    if source in (Type.I32, Type.I64):
        return Job.ratio if LARGEST[result] < 1000 else 256 * Job.ratio
    return 1.13 * LARGEST[result] / LARGEST[source]


def jobs_of(native: Native) -> Iterator[Job]:
    """The library says which there are, so none can be left out."""
    for op, dialect, source, result in product(OPS, native.dialects, Type, Type):
        if native.takes(op, dialect, source, result):
            job = Job(op, dialect, source, result, (USUAL,))
            yield replace(job, ratio=ratio_of(source, result)) if job.is_rescaling else job


def survey(run: Settings) -> Iterator[Json]:
    if run.cases_were_named:
        return
    for job in jobs_of(run.native):
        dialect = run.native.dialects[job.dialect]
        names = {"op": job.op.name.lower(), "dialect": dialect}
        names |= {"in": job.source.name.lower(), "out": job.result.name.lower()}
        case = Case(" ".join(names.values()), job, {})
        works_in_f64 = job.source == Type.F64 or dialect.endswith("-f64")
        workload = Workload(run.native, job, job.resized(DISTINCT).usual_data())
        for isa in run.judged_isas():
            goals = {} if works_in_f64 else allowed_on(isa, GOAL)
            yield beside_limit(run, case, workload, isa, GLANCE / 2, goals) | names
