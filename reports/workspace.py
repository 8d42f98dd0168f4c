"""Where things are, and how other programs are run."""

import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("EXACTQ_BUILD") or ROOT / "build").resolve()
EVIDENCE = BUILD / "evidence"

ISAS_OF = {
    "x86_64": ["sse41", "avx2", "avx512"],
    "aarch64": ["neon"],
    "armv7": ["armv7"],
    "s390x": ["z14", "z15"],
}
ISAS = ["scalar", *(isa for isas in ISAS_OF.values() for isa in isas)]
HOST = "armv7" if os.uname().machine.startswith("arm") else os.uname().machine


class BrokenError(Exception):
    """The set-up is broken, so there is no evidence to judge."""


def architecture_of(isa: str, host: str) -> str:
    return next((name for name, isas in ISAS_OF.items() if isa in isas), host)


def jobs() -> int:
    text = os.environ.get("JOBS", "").strip() or str(os.cpu_count() or 1)
    if not text.isdecimal() or int(text) == 0:
        raise BrokenError(f"JOBS must be a whole number above 0, not {text!r}")
    return int(text)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(jobs()) as pool:
        return list(pool.map(work, items))


def attempt(*command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=ROOT,
            env=os.environ | {"MAKEFLAGS": ""} | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise BrokenError(f"{command[0]} is missing: `make report` provides it") from None


def output_of(*command: str | Path, allowed: tuple[int, ...] = (0,), **settings: str) -> str:
    done = attempt(*command, **settings)
    if done.returncode not in allowed:
        words = " ".join(map(str, command))
        raise BrokenError(f"{words[:300]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def relative(path: str) -> str | None:
    """The path from the top of the project; None if it lies elsewhere, or is generated."""
    found = Path(path).resolve()
    inside = found.is_relative_to(ROOT) and not found.is_relative_to(BUILD)
    return str(found.relative_to(ROOT)) if inside else None


def lines_of(file: str) -> list[str]:
    return (ROOT / file).read_text().removesuffix("\n").split("\n")
