"""Times contenders against each other in short, shuffled turns."""

import random
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

SAMPLE_NS = 50_000  # far below a scheduler's time slice, so few samples are interrupted
WARM_UP_BELOW_NS = 2_000_000  # a longer call has outgrown the caches
MIN_ROUNDS = 9


@dataclass(frozen=True)
class Contender:
    """Several contenders of one name are settings of one peer, and the fastest counts."""

    name: str
    time: Callable[[int], float]  # makes so many calls, and gives the nanoseconds of one
    kernel: str = ""


@dataclass(frozen=True)
class Timing:
    ns: float  # the median
    spread: float  # half the interquartile range, as a share of the median
    samples: int


def without_waits(timed: Callable[[int], float]) -> Callable[[int], float]:
    """Caps one thread's wall time at its CPU time, which leaves out other programs' turns."""

    def capped(calls: int) -> float:
        start = time.thread_time_ns()
        wall = timed(calls)
        return min(wall, (time.thread_time_ns() - start) / calls)

    return capped


def summarize(samples: Sequence[float]) -> Timing:
    low, median, high = statistics.quantiles(samples, n=4)
    return Timing(median, (high - low) / 2 / median, len(samples))


def calls_per_sample(contender: Contender) -> int:
    calls = 1
    while min(contender.time(calls), contender.time(calls)) * calls < SAMPLE_NS:
        calls *= 2
    return calls


def time_in_turns(contenders: Sequence[Contender], seconds: float) -> dict[str, Timing]:
    calls = [calls_per_sample(contender) for contender in contenders]
    samples: list[list[float]] = [[] for _ in contenders]
    order = list(range(len(contenders)))
    shuffler = random.Random(0)
    deadline = time.monotonic() + seconds
    while len(samples[0]) < MIN_ROUNDS or time.monotonic() < deadline:
        shuffler.shuffle(order)
        for index in order:
            sample = contenders[index].time(calls[index])
            # The first run only undoes what the last contender did to caches and clocks.
            if sample < WARM_UP_BELOW_NS:
                sample = contenders[index].time(calls[index])
            samples[index].append(sample)
    fastest: dict[str, Timing] = {}
    for contender, timing in zip(contenders, map(summarize, samples), strict=True):
        if contender.name not in fastest or timing.ns < fastest[contender.name].ns:
            fastest[contender.name] = timing
    return fastest
