"""The sections that time this machine. Each yields rows of bench.json."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scripts.bench import cases
from scripts.bench.cases import LARGE, USUAL, Case, Goals
from scripts.bench.jobs import Array, Job, Op, Type
from scripts.bench.settings import Settings
from scripts.bench.timing import Contender, Timing, time_in_turns
from scripts.bench.workload import Workload
from scripts.common import Json

# The time that one comparison may take, in seconds.
LONG, SHORT, GLANCE = 0.6, 0.1, 0.01
EVERY_K = range(1, 71)
CLIFF_BLOCK = 8191  # repeating this much data keeps the reference from taking most of the run
QUICK_K = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 70)


def judge(ns: float, peers: dict[str, float], goals: Goals) -> list[Json]:
    """A goal whose peer did not run is neither met nor missed."""
    ratios = {peer: ns / peers[peer] if peer in peers else None for peer in goals}
    return [
        {"peer": peer, "at_most": goals[peer], "ratio": ratio}
        | {"met": None if ratio is None else ratio <= goals[peer]}
        for peer, ratio in ratios.items()
    ]


def beside_peers(own: str, timings: dict[str, Timing], goals: Goals) -> Json:
    timing = timings[own]
    peers = {name: peer for name, peer in timings.items() if name != own}
    times = {name: peer.ns for name, peer in peers.items()}
    return {
        "ns": timing.ns,
        "spread": timing.spread,
        "samples": timing.samples,
        "peers": times,
        "peer_spreads": {name: peer.spread for name, peer in peers.items()},
        "goals": judge(timing.ns, times, goals),
    }


def row_of(case: Case, own: Contender, timings: dict[str, Timing], goals: Goals) -> Json:
    row = {"case": case.name, "elements": case.job.elements, "target": "native"}
    return row | {"kernel": own.kernel} | beside_peers(own.name, timings, goals)


def measure(
    run: Settings, case: Case, contenders: Sequence[Contender], seconds: float, goals: Goals
) -> Json:
    """Times the first contender, which is exactq, against the others."""
    return row_of(case, contenders[0], time_in_turns(contenders, run.allow(seconds)), goals)


def resized(case: Case, elements: int) -> Case:
    return replace(case, job=case.job.resized(elements))


def against_peers(run: Settings, case: Case, seconds: float, goals: Goals) -> Json:
    workload = Workload(run.native, case.job)
    return measure(run, case, [workload.enter("exactq"), *workload.peers()], seconds, goals)


def planned(chosen: Sequence[Case]) -> list[Case]:
    """The jobs with one input and a plan."""
    return [case for case in chosen if case.job.op != Op.MIN_MAX and not case.job.is_layer]


def can_repeat(job: Job) -> bool:
    """Whether its parameters stay the same as it grows, so that one block checks all of it."""
    return job.resized(LARGE).param_count == job.param_count


def growable(chosen: Sequence[Case]) -> list[Case]:
    return [case for case in chosen if can_repeat(case.job) and not case.job.is_layer]


def goals(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        yield against_peers(run, case, LONG, case.usual_goals(run.native.best_isa))


def beside_limit(
    run: Settings, case: Case, workload: Workload, isa: str, seconds: float, goals: Goals
) -> Json:
    contenders = [workload.enter("exactq", job=replace(case.job, isa=isa)), *workload.limits()]
    return measure(run, case, contenders, seconds, goals) | {"target": isa}


def corners(run: Settings) -> Iterator[Json]:
    for case in run.corners:
        workload = Workload(run.native, case.job)
        for isa in run.judged_isas():
            yield beside_limit(run, case, workload, isa, LONG / 2, case.usual_goals(isa))


def large(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        if case.large_goals:
            yield against_peers(run, resized(case, LARGE), 4 * LONG, case.large_goals)


def sizes(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        for elements in (256, 4096):
            yield against_peers(run, resized(case, elements), SHORT, {})


def isas(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        workload = Workload(run.native, case.job)
        jobs = [replace(case.job, isa=isa) for isa in run.native.isas]
        ours = [workload.enter(job.isa, job=job) for job in jobs]
        timings = time_in_turns(
            ours + workload.limits() + workload.kernel_peers(), run.allow(2 * SHORT)
        )
        peers = {name: timings[name] for name in timings.keys() - {own.name for own in ours}}
        for own in ours:
            row = row_of(case, own, peers | {own.name: timings[own.name]}, {})
            yield row | {"target": own.name}


def planning(run: Settings) -> Iterator[Json]:
    for case in planned(run.cases):
        workload = Workload(run.native, case.job)
        contenders = [
            workload.enter_unchecked("exactq", "planning"),
            workload.enter("run"),
            workload.enter("apply", "apply"),
        ]
        sized = {"params": case.job.param_count, "plan_bytes": run.native.plan_bytes(case.job)}
        yield measure(run, case, contenders, SHORT, {}) | sized


def one_call(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        if case.job == cases.QUANTIZE:
            small = resized(case, 256)
            workload = Workload(run.native, small.job)
            loops = [
                workload.enter("plain-c", "plain"),
                workload.enter("plain-c-native", "plain_native"),
            ]
            for entry in ("quantize", "apply"):
                contenders = [workload.enter("exactq", entry), *loops]
                row = measure(run, small, contenders, SHORT, cases.ONE_CALL_GOAL)
                yield row | {"variant": f"exactq_{entry}"}


def threads(run: Settings) -> Iterator[Json]:
    if len(os.sched_getaffinity(0)) < 2:
        print("bench: threads not run: only one core may be used", file=sys.stderr)
        return
    for case in growable(planned(run.few_cases())):
        for elements in (USUAL, 1 << 20, 1 << 24):
            grown = resized(case, elements)
            workload = Workload(run.native, grown.job)
            with run.native.two_threads() as pool:
                contenders = [workload.enter("exactq", pool=pool), workload.enter("one-thread")]
                yield measure(run, grown, contenders + workload.kernel_peers(pool), 2 * SHORT, {})


def worst_inputs(job: Job) -> dict[str, Array]:
    usual = job.usual_data()
    if job.source == Type.I8:
        return {}
    signs = np.where(usual < 0, -1, 1).astype(usual.dtype)
    saturating = {"all saturating": signs * 2 * np.abs(usual).max()}
    if job.source == Type.I32:
        return saturating | {"all at int32's limits": signs * np.iinfo(np.int32).max}
    return saturating | {
        "all infinite": signs * np.inf,
        "all NaN": np.full_like(usual, np.nan),
        "1 NaN in 1,000": np.where(np.arange(usual.size) % 1000 == 999, np.nan, usual),
    }


def worst(run: Settings) -> Iterator[Json]:
    for case in run.cases:
        usual = Workload(run.native, case.job)
        for variant, data in worst_inputs(case.job).items():
            workload = Workload(run.native, case.job, data.astype(usual.data.dtype))
            contenders = [workload.enter("exactq"), usual.enter("usual")]
            row = measure(run, case, contenders, SHORT / 2, cases.WORST_CASE_GOAL)
            yield row | {"variant": variant}


def cliffs(run: Settings) -> Iterator[Json]:
    layouts = {"[n/k, k], axis 1": cases.innermost, "[n/k, k], axis 0": cases.rows}
    for case in planned(run.few_cases()):
        if case.job.axis is not None:
            continue
        for variant, layout in (layouts | {"[n/24k, 24, k], axis 1": cases.middle}).items():
            for k in QUICK_K if run.quick else EVERY_K:
                job = layout(case.job, k)
                distinct = job.resized(CLIFF_BLOCK) if can_repeat(job) else job
                workload = Workload(run.native, job, distinct.usual_data())
                contenders = [
                    workload.enter("exactq"),
                    workload.enter("per-tensor", job=job.per_tensor()),
                ]
                row = measure(run, replace(case, job=job), contenders, GLANCE, cases.CLIFF_GOAL)
                yield row | {"variant": variant, "k": k}


def growth(run: Settings) -> Iterator[Json]:
    for case in growable(run.few_cases()):
        for power in range(14, 27, 2):
            grown = resized(case, 1 << power)
            workload = Workload(run.native, grown.job)
            yield measure(run, grown, [workload.enter("exactq"), *workload.limits()], SHORT, {})


def memory(run: Settings) -> Iterator[Json]:
    for case in planned(run.few_cases()):
        for inner in (1, 9, 1024):
            for params in (1, 1 << 5, 1 << 10, 1 << 15, 1 << 18):
                job = replace(case.job, shape=(2, params, inner), axis=1, block=0)
                size = run.native.plan_bytes(job)
                yield {"case": case.name, "inner": inner, "params": params, "plan_bytes": size}
