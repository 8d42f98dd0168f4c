"""Fuzzes every harness against every target. docs/reference/rules.md lists the settings."""

import os
import random
import re
import shlex
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

from scripts.checkout import stamp
from scripts.common import Json, cores, now, number_setting, write_json
from scripts.fuzz.campaign import Campaign, Turn, share_runs, share_time
from scripts.fuzz.harnesses import WORK, Harness, build_harnesses, chosen_harnesses, given_programs

RESULTS_BY_WEIGHT = ["failed", "broken", "passed", "not run"]


def cases_by_target(turns: list[Turn]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for turn in turns:
        counts.update({t["name"]: t["cases"] for t in turn.statistics.get("targets", [])})
    return +counts


def harness_record(harness: Harness, turns: list[Turn]) -> Json:
    saved = [turn.statistics.get("finding") or turn.statistics.get("input") for turn in turns]
    return {
        "name": harness.name,
        "cases": sum(turn.cases for turn in turns),
        "elements": sum(turn.statistics.get("elements", 0) for turn in turns),
        "seconds": round(sum(turn.seconds for turn in turns), 2),
        "targets": dict(cases_by_target(turns)),
        "result": min((turn.result for turn in turns), key=RESULTS_BY_WEIGHT.index),
        "finding": next(filter(None, saved), None),
    }


def target_records(turns: list[Turn]) -> list[Json]:
    listed = (turn.statistics["targets"] for turn in turns if "targets" in turn.statistics)
    counts = cases_by_target(turns)
    return [target | {"cases": counts[target["name"]]} for target in next(listed, [])]


def print_table(record: Json, harnesses: list[Harness]) -> None:
    print(f"\n{'Harness':17}{'Cases':>11}{'Cases/s':>9}{'Mean size':>11}  {'Result':9}Targets")
    for harness, row in zip(harnesses, record["harnesses"], strict=True):
        rate = row["cases"] / max(row["seconds"], 0.01)
        size = f"{row['elements'] / row['cases']:.0f}" if row["elements"] else "-"
        subject = harness.subject or " ".join(row["targets"])
        print(
            f"{row['name']:17}{row['cases']:11,}{rate:9,.0f}{size:>11}  {row['result']:9}{subject}"
        )
    if record["targets"]:
        print(f"\n{'Target':17}{'Cases':>11}  Status")
    for target in record["targets"]:
        status = target["status"]
        if status == "run":
            status += ", emulated" if target["emulated"] else ", native"
        elif status != "not selected":
            status += f": {target['why']}"
        print(f"{target['name']:17}{target['cases']:11,}  {status}")


def print_failure(turn: Turn, programs: Path) -> None:
    """Shows the harness's own explanation, or else what a sanitizer or libFuzzer said."""
    if stem := turn.statistics.get("finding"):
        saved_text = Path(f"{stem}.txt")
        print((saved_text if saved_text.exists() else turn.log).read_text(errors="replace"))
        return
    lines = turn.log.read_text(errors="replace").splitlines()
    progress = re.compile(r"#\d+\t|INFO: |stat::")
    print(f"\n{turn.harness.name} {turn.result}; its log is {turn.log}")
    print("\n".join([line for line in lines if not progress.match(line)][:40]))
    if saved := turn.statistics.get("input"):
        if not turn.harness.subject:
            with Path(f"{saved}.jsonl").open("w") as case:
                subprocess.run([programs / "exactq-fuzz-decode", saved], stdout=case)
            print(f"Saved case: {case.name}")
        replay = shlex.join([str(turn.harness.program(programs)), saved])
        rebuild = os.environ.get("EXACTQ_FUZZ_REBUILD")
        print("Replay:", f"{rebuild} && {replay}" if rebuild else replay)


def main() -> int:
    harnesses, width = chosen_harnesses(), cores()
    seconds, runs = number_setting("FUZZ_SECONDS", 120), number_setting("FUZZ_RUNS", 0)
    seed = number_setting("FUZZ_SEED", random.randrange(1, 10**9))
    # Nothing says which sources ready-built harnesses came from.
    sources = {"commit": None, "sources": None} if given_programs() else stamp()
    programs = build_harnesses()
    budget = f"{runs:,} runs a harness" if runs else f"{seconds} s"
    print(f"Fuzzing for {budget} with JOBS={width} and FUZZ_SEED={seed}", file=sys.stderr)
    started = now()
    queues = share_runs(harnesses, width) if runs else share_time(harnesses, seconds, width)
    campaign = Campaign(programs, queues, seed, runs)
    interrupted = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        campaign.run()
    except KeyboardInterrupt:
        interrupted = True

    rows = [harness_record(h, [t for t in campaign.turns if t.harness == h]) for h in harnesses]
    results = {row["result"] for row in rows}
    record = {
        "started": started.isoformat(timespec="seconds"),
        **sources,
        "seed": seed,
        "seconds": round(campaign.elapsed(), 1),
        "result": "passed" if results == {"passed"} else "failed",
        "targets": target_records(campaign.turns),
        "harnesses": rows,
    }
    if interrupted and "failed" not in results:
        record["result"] = "interrupted"
    path = WORK / f"runs/{started:%Y%m%dT%H%M%S.%f}.json"
    write_json(path, record)

    failures = [turn for turn in campaign.turns if turn.result == "failed"]
    for turn in failures or [turn for turn in campaign.turns if turn.result == "broken"][:1]:
        print_failure(turn, programs)
    print_table(record, harnesses)
    print(f"\nResult: {record['result']}, in {record['seconds']} s with FUZZ_SEED={seed}")
    print(f"Record: {path}")
    return 1 if failures else 130 if interrupted else 0 if results == {"passed"} else 2
