"""summary.json, and the table that the terminal shows."""

from scripts.common import Json
from scripts.report.structure import MEASURES, Figure
from scripts.report.verdict import Report, Target


def figure_json(figure: Figure) -> Json:
    return {
        "hit": figure.hit,
        "total": figure.total,
        "excluded": figure.excluded,
        "added_by_corpus": figure.by_corpus,
    }


def target_json(target: Target) -> Json:
    return {
        "status": target.status,
        "why_not_run": target.why_not or None,
        "emulated": target.emulated,
        **{measure: figure_json(target.figure(measure)) for measure in MEASURES},
        "values": {"hit": target.values.hit, "total": target.values.total},
        "tests": target.tests,
        "corpus": target.corpus,
        "corpus_cases": target.replayed,
    }


def summary(report: Report) -> Json:
    inputs, oracle = report.inputs, report.oracle
    planted = ["found", "total", "not_run", "median_cases", "uniform_found", "seed"]
    return {
        "verdict": "failed" if report.shortfalls else "passed",
        "quick": inputs.quick,
        "shortfalls": [shortfall.text for shortfall in report.shortfalls],
        "targets": {target.name: target_json(target) for target in report.targets},
        "requirements": {"verified": report.verified, "total": len(report.requirements)},
        "tests": report.test_counts,
        "planted": {key: inputs.stages["planted"][key] for key in planted},
        "oracle": oracle and {m: figure_json(oracle.figure(m)) for m in ("lines", "branches")},
        "sweeps": [record["file"] for record in inputs.sweeps],
        "source_proofs": [record["file"] for record in inputs.source_proofs],
        "fuzz_runs": [record["file"] for record in inputs.fuzz_runs],
        "identity": inputs.identity,
        "times": {name: stage["times"] for name, stage in inputs.stages.items()},
    }


def table(report: Report) -> str:
    def cell(figure: Figure) -> str:
        return f"{figure.hit}/{figure.total}" if figure.total else "-"

    rows = [["Target", "Result", "Lines", "Branches", "MC/DC", "Values", "Planted"]]
    for target in report.targets:
        figures = [*map(target.figure, MEASURES), target.values, target.planted]
        rows.append([target.name, target.status, *(map(cell, figures) if target.ran else [])])
        if target.emulated or not target.ran:
            rows[-1].append(target.why_not or "emulated")
    lines = ["".join(f"{text:11}" for text in row).rstrip() for row in rows]
    lines.append(f"Requirements verified: {report.verified} of {len(report.requirements)}")
    return "\n".join(lines)
