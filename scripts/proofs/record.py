"""Runs each of the library's proofs, prints its result, and writes the record for the report."""

import itertools
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import z3

from exactq.errors import ExactqError
from exactq.proofs.compiler import Clang
from exactq.proofs.dialects import as_ranges
from scripts.checkout import stamp
from scripts.common import BUILD, Json, SetupError, cores, now, write_json
from scripts.proofs import claims
from scripts.proofs.library import Library, prove
from scripts.proofs.main import chosen_isas

RECORDS = BUILD / "prove/source"
QUICK_SHIFTS = (-1,)
library_of = cache(Library)


def proof(isa: str, job: claims.Job, rounding: str, quick: bool) -> Json:
    shifts = [shift for shift in job.shifts if not quick or shift in QUICK_SHIFTS]
    outcome = prove(library_of(isa), job, rounding, [*shifts, None])
    is_open = outcome.unknown or not outcome.pipelines
    return {
        "isa": isa,
        "job": job.name,
        "operands": job.operands,
        "rounding": rounding,
        "shifts": as_ranges(shifts),
        "pipelines": {name: as_ranges(at) for name, at in outcome.pipelines.items()},
        "unknown": outcome.unknown,
        "counterexample": outcome.counterexample,
        "result": "failed" if outcome.counterexample else "unknown" if is_open else "proved",
    }


def shard() -> tuple[int, int]:
    given = re.fullmatch(r"(\d+)/(\d+)", os.environ.get("PROVE_SHARD") or "1/1")
    if not given or not max(int(given[1]), 1) <= int(given[2]):
        raise SetupError("PROVE_SHARD: must be I/N, with I at most N")
    return int(given[1]), int(given[2])


def main() -> int:
    quick = os.environ.get("PROVE") == "quick"
    started, sources, clock = now(), stamp(), time.monotonic()
    index, count = shard()
    tasks = list(itertools.product(chosen_isas(), claims.JOBS, claims.ROUNDINGS, [quick]))
    tasks = tasks[(index - 1) % count :: count]
    if not tasks:
        return 0
    print(f"{'source':8}{'job':23}{'rounding':12}{'shifts':12}for every multiplier", flush=True)
    proofs = []
    try:
        with ProcessPoolExecutor(cores()) as pool:
            for row in pool.map(proof, *zip(*tasks, strict=True)):
                proofs.append(row)
                detail = row["counterexample"] or row["unknown"] or ", ".join(row["pipelines"])
                line = "{isa:8}{job:23}{rounding:12}{shifts:12}{result}".format(**row)
                print(f"{line}: {detail}", flush=True)
    except ExactqError as error:
        raise SetupError(str(error)) from None
    results = {row["result"] for row in proofs}
    result = next(name for name in ("failed", "unknown", "proved") if name in results)
    record = sources | {
        "started": started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock),
        "result": result,
        "tools": f"{Clang().version}, z3 {z3.get_version_string()}",
        "proofs": proofs,
        "assumed": claims.ASSUMED,
        "left_out": claims.LEFT_OUT,
    }
    name = f"{'quick' if quick else 'all'}-{'-'.join(chosen_isas())}-{index}-of-{count}"
    if result == "failed":
        # A later run that passes must not replace it.
        name += f"-failed-{started:%Y%m%dT%H%M%S}"
    RECORDS.mkdir(parents=True, exist_ok=True)
    write_json(RECORDS / f"{name}.json", record)
    return {"proved": 0, "failed": 1, "unknown": 2}[result]
