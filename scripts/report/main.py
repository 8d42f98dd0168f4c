"""Gathers the evidence, and writes build/report/index.html and summary.json.

It needs the release build: `make report` makes that first. Exit status: 0 no shortfall,
1 a shortfall, 2 a broken set-up. It follows JOBS and REQUIRE_TARGETS.
"""

import argparse
import json
import os
import resource
import sys
import time
from pathlib import Path

from scripts.checkout import checkout, sources_digest
from scripts.common import BUILD, ROOT, Json, now, replace_text, write_json
from scripts.planted.faults import LIST, read_faults
from scripts.report import identity
from scripts.report.gather import QUICK_STAGES, STAGES
from scripts.report.lists import read_lists
from scripts.report.pages import write_site
from scripts.report.paths import EVIDENCE, lines_of
from scripts.report.site_files import remove_site
from scripts.report.summary import summary, table
from scripts.report.tags import tagged_tests
from scripts.report.traceability import REQUIREMENT_SUITES, untagged_tests
from scripts.report.verdict import Inputs, judge
from scripts.targets import HOST, listed_targets

MOST_SHORTFALLS_PRINTED = 30
IGNORED_SETTINGS = (
    # A board or another emulator would not hand back the counters.
    *("EXACTQ_LAUNCHER_", "EXACTQ_EMULATOR_", "EXACTQ_WORKERS", "EXACTQ_VECTOR_BITS"),
    # These would leave tests out, or run other programs than these sources give.
    *("PYTEST_ADDOPTS", "CMOCKA_TEST_FILTER", "CMOCKA_SKIP_FILTER", "FUZZ_PROGRAMS"),
)


def list_targets() -> dict[str, Json]:
    """Afterwards no program sees the settings that require a target: the verdict applies them."""
    for name in list(os.environ):
        if name.startswith(IGNORED_SETTINGS):
            print(f"report: leaving {name} aside", file=sys.stderr)
            del os.environ[name]
    targets = listed_targets()
    for name in "CI", "REQUIRE_TARGETS":
        os.environ.pop(name, None)
    return targets


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_stage(name: str, quick: bool, record: Path) -> None:
    print(f"report: {name} ...", end=" ", file=sys.stderr, flush=True)
    record.unlink(missing_ok=True)
    started = now().isoformat(timespec="seconds")
    sources, wall, cpu = sources_digest(), time.monotonic(), children_seconds()
    found = STAGES[name](quick)
    wall, cpu = round(time.monotonic() - wall), round(children_seconds() - cpu)
    times = {"started": started, "seconds": wall, "cpu_seconds": cpu}
    replace_text(record, json.dumps(found | {"sources": sources, "times": times}))
    print(f"{wall} s", file=sys.stderr)


def gather(quick: bool, only: list[str] | None) -> dict[str, Json]:
    EVIDENCE.mkdir(exist_ok=True)
    if only is None:
        read_faults(LIST)  # a stale one stops the run now, rather than minutes later
    names = QUICK_STAGES if quick else list(STAGES)
    records = {name: EVIDENCE / f"{name}{'-quick' * quick}.json" for name in names}
    for name, record in records.items():
        if only is None or name in only or not record.exists():
            run_stage(name, quick, record)
    return {name: json.loads(record.read_text()) for name, record in records.items()}


def read_inputs(quick: bool, only: list[str] | None) -> Inputs:
    lists = read_lists(ROOT / "reports")
    listing, sources = list_targets(), checkout()
    sweeps, fuzz_runs = identity.sweeps(sources), identity.fuzz_runs(sources)
    source_proofs = identity.source_proofs(sources)
    stages = gather(quick, only)
    tags = tagged_tests()
    files = [path for suite in REQUIREMENT_SUITES for path in ROOT.glob(f"tests/{suite}/test_*")]
    texts = {str(path.relative_to(ROOT)): path.read_text() for path in sorted(files)}
    return Inputs(
        quick=quick,
        host=HOST,
        listing=listing,
        stages=stages,
        lists=lists,
        tags=tags,
        untagged=untagged_tests(texts, tags),
        read=lines_of,
        identity=identity.identity(name for name in ("gcov", "mcdc") if name in stages),
        sweeps=sweeps,
        source_proofs=source_proofs,
        fuzz_runs=fuzz_runs,
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="reports/run", description=__doc__)
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only the coverage and traceability gates and a few planted faults, "
        "into build/report-quick",
    )
    parser.add_argument(
        "--only",
        nargs="*",
        choices=STAGES,
        metavar="STAGE",
        help=f"run these stages again, and reuse the others: {', '.join(STAGES)}",
    )
    arguments = parser.parse_args()
    site = BUILD / ("report-quick" if arguments.quick else "report")
    # A run that breaks must not leave an older verdict standing.
    remove_site(site)
    report = judge(read_inputs(arguments.quick, arguments.only))
    write_site(report, site)
    write_json(site / "summary.json", summary(report))

    print(table(report))
    for shortfall in report.shortfalls[:MOST_SHORTFALLS_PRINTED]:
        print(f"Shortfall: {shortfall.text}")
    result = f"FAILED, with {len(report.shortfalls)} shortfalls" if report.shortfalls else "Passed"
    print(f"{result}: {site / 'index.html'}")
    return 1 if report.shortfalls else 0
