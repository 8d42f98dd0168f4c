"""`make frameworks`: installs real frameworks under build/frameworks/, and runs checks.toml.

It fails if a check ends otherwise than that file says. Each check's report goes to
build/frameworks/NAME/checks.log, and its finding is added to findings.jsonl beside it.
build/frameworks/NAME/adapter serves as a --command.

FRAMEWORKS   the frameworks to use (default: all, but those from conda-forge only with micromamba)
RECORD=1     write a few answers from each agreeing check to corpus/recorded/, and check no more
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.common import (
    BUILD,
    EXACTQ,
    ROOT,
    Json,
    SetupError,
    is_set,
    list_setting,
    output_of,
    python_with,
    read_toml,
    replace_text,
)

ADAPTERS = ROOT / "adapters"
RECORDED = ROOT / "corpus/recorded"
OUTCOMES = ("agrees", "differs", "raises")
# An answer outside the domain is not judged, so it must not be recorded.
FEW_AND_SMALL = ["--cases", "20", "--max-elements", "20", "--inside-only"]
FEW_BLOCKS = ["--cases", "16", "--max-elements", "64", "--inside-only"]
FEW_LONG_BLOCKS = ["--cases", "3", "--max-elements", "256", "--inside-only"]


def conda_list(name: str) -> Path:
    return ADAPTERS / f"requirements/{name}.conda.txt"


def conda_python(name: str, folder: Path) -> Path:
    """What conda-forge lacks is then added by pip, without its own dependencies."""
    extra = ADAPTERS / f"requirements/{name}.txt"
    wanted = "".join(path.read_text() for path in (conda_list(name), extra) if path.exists())
    prefix, installed = folder / "conda", folder / "requirements.txt"
    python = prefix / "bin/python"
    if python.exists() and installed.exists() and installed.read_text() == wanted:
        return python
    if not shutil.which("micromamba"):
        raise SetupError(f"{name} comes from conda-forge, so it needs micromamba.\n")
    print(f"installing {conda_list(name).name} in {prefix}", file=sys.stderr)
    output_of(
        "micromamba",
        "create",
        "--yes",
        "--prefix",
        prefix,
        "--override-channels",
        "--channel",
        "conda-forge",
        "--file",
        conda_list(name),
    )
    if extra.exists():
        output_of(python, "-m", "pip", "install", "--quiet", "--no-deps", "-r", extra)
    installed.write_text(wanted)
    return python


def install(name: str) -> Path:
    """Each has an environment of its own, since their requirements clash."""
    folder, wanted = BUILD / "frameworks" / name, ADAPTERS / f"requirements/{name}.txt"
    try:
        if conda_list(name).exists():
            python = conda_python(name, folder)
        else:
            python = python_with(wanted, folder, "--no-compile", "--only-binary", ":all:")
    except SetupError as error:
        raise SetupError(f"{error}FRAMEWORKS can leave {name} out.") from None
    words = [python, ADAPTERS / f"{name.partition('-')[0]}_adapter.py"]
    launcher = folder / "adapter"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def judge(verb: str, launcher: Path, line: str, *options: str, **environment: str) -> Json | None:
    """The report, or None if the set-up is broken."""
    flags, _, adapter_flags = line.partition(" -- ")
    words = [word for word in flags.split() if word != "--inside-only" or word not in options]
    command = [str(EXACTQ), verb, *words, *options, "--json"]
    command += ["--timeout", "120", "--shrink-seconds", "120"]
    command += ["--save", str(launcher.parent / "findings.jsonl")] if verb == "check" else []
    command += ["--command", f"{shlex.quote(str(launcher))} {adapter_flags}".strip()]
    with (launcher.parent / "checks.log").open("a") as log:
        print(f"$ {shlex.join(command)}", file=log, flush=True)
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=log, env=os.environ | environment, check=False
        )
        report: Json | None = json.loads(done.stdout) if done.returncode in (0, 1) else None
        print((report or {}).get("explanation", ""), file=log)
    return report


def check(launcher: Path, line: str, *options: str, **environment: str) -> Json | None:
    return judge("check", launcher, line, *options, **environment)


def identified_as(name: str, launcher: Path, line: str, expected: list[str]) -> int:
    report = judge("identify", launcher, line)
    matches, cases = (report["matches"], report["cases"]) if report else ([], 0)
    is_expected = matches == expected and "nearest" not in (report or {})
    outcome, surprise = "named" if report else "broken", "" if is_expected else "  UNEXPECTED"
    named = f"identify {line}: {', '.join(matches) or 'none'}"
    print(
        f"{name:17}{outcome:8}{cases:6}  {named}{surprise}",
        flush=True,
    )
    return 0 if is_expected else 1 if report else 2


def outcome_of(report: Json | None) -> str:
    """An adapter that raises or crashes has not shown the wrong answer that `differs` expects."""
    if report is None:
        return "broken"
    if "case" not in report:
        return "agrees"
    return "raises" if "error" in report["got"] else "differs"


def status_of(expected: str, name: str, line: str, report: Json | None) -> int:
    outcome, cases = outcome_of(report), report["cases"] if report else 0
    surprise = "" if outcome == expected else "  UNEXPECTED"
    print(f"{name:17}{outcome:8}{cases:6}  {line}{surprise}", flush=True)
    return 0 if outcome == expected else 2 if outcome == "broken" else 1


def options_of(plan: Json, expected: str, line: str) -> list[str]:
    count = "runtime_cases" if "--as" in line.split() else "cases"
    return ["--cases", str(plan[count])] if expected == "agrees" else []


def run_checks(name: str, launcher: Path, plan: Json) -> list[int]:
    if unknown := plan.keys() - {"cases", "runtime_cases", "identifies", *OUTCOMES}:
        raise SetupError(f"checks.toml: {name} has the unknown key `{min(unknown)}`")
    return [
        status_of(expected, name, line, check(launcher, line, *options_of(plan, expected, line)))
        for expected in OUTCOMES
        for line in plan.get(expected, [])
    ] + [identified_as(name, launcher, *row) for row in plan.get("identifies", {}).items()]


def lines_by_hand(recording: Path) -> list[str]:
    """The adapter gives each of its lines a `source` and no `note`."""
    lines = recording.read_text().splitlines() if recording.exists() else []
    return [f"{line}\n" for line in lines if '"note"' in line or '"source"' not in line]


def record(name: str, launcher: Path, plan: Json) -> list[int]:
    draft, recording = launcher.parent / "recorded.jsonl", RECORDED / f"{name}.jsonl"
    draft.unlink(missing_ok=True)
    statuses = []
    for seed, line in enumerate(plan.get("agrees", [])):
        blocks = FEW_LONG_BLOCKS if "_K" in line else FEW_BLOCKS
        few = blocks if line.startswith("block_") else FEW_AND_SMALL
        report = check(launcher, line, *few, f"--seed={seed}", RECORD_TO=str(draft))
        statuses.append(status_of("agrees", name, line, report))
    if statuses and not any(statuses):
        replace_text(recording, draft.read_text() + "".join(lines_by_hand(recording)))
    return statuses


def installable(plans: Json) -> list[str]:
    lacking = [
        name for name in plans if conda_list(name).exists() and not shutil.which("micromamba")
    ]
    for name in lacking:
        print(f"{name} is skipped: it comes from conda-forge, so it needs micromamba", flush=True)
    return [name for name in plans if name not in lacking]


def main() -> int:
    plans = read_toml(ADAPTERS / "checks.toml")
    launchers = {
        name: install(name) for name in list_setting("FRAMEWORKS", plans) or installable(plans)
    }
    work = record if is_set("RECORD") else run_checks
    print(f"{'framework':17}{'outcome':8}{'cases':>6}  check", flush=True)
    statuses = []
    for name, launcher in launchers.items():
        (launcher.parent / "checks.log").unlink(missing_ok=True)
        statuses += work(name, launcher, plans[name])
    if not statuses:
        raise SetupError("no check was run")
    return max(statuses)
