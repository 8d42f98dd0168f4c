"""Where things are, how settings are read, and how other programs are run."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("EXACTQ_BUILD") or ROOT / "build").resolve()
EXACTQ = BUILD / "exactq"
RUN = ROOT / "scripts/run"
CLANG = "clang-19" if shutil.which("clang-19") else "clang"


class SetupError(Exception):
    """A setting is wrong or a tool failed, so there is nothing to judge."""


def number_setting(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise SetupError(f"{name} must be a whole number from 1 to {2**31 - 1}, not {text!r}")
    return int(text)


def list_setting(name: str, known: Collection[str] | None = None) -> list[str]:
    """The words of a setting, which has commas or spaces between them."""
    words = list(dict.fromkeys(os.environ.get(name, "").replace(",", " ").split()))
    for word in words:
        if known is not None and word not in known:
            raise SetupError(f"{name}: {word!r} is not one of {', '.join(known)}")
    return words


def is_set(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")


def cores() -> int:
    return number_setting("JOBS", len(os.sched_getaffinity(0)))


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def now() -> datetime:
    return datetime.now(timezone.utc)


def attempt(
    *command: str | Path, stdin: str = "", **settings: str
) -> subprocess.CompletedProcess[str]:
    """Runs a command at the top of the project, clear of any outer make."""
    try:
        return subprocess.run(
            command,
            cwd=ROOT,
            env=os.environ | {"MAKEFLAGS": ""} | settings,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise SetupError(f"{command[0]} is missing: the make target provides it") from None


def output_of(*command: str | Path, allowed: tuple[int, ...] = (0,), **settings: str) -> str:
    done = attempt(*command, **settings)
    if done.returncode not in allowed:
        words = " ".join(map(str, command))
        raise SetupError(f"{words[:300]} failed:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


def cpu_name() -> str:
    named = re.search(r"^ *Model name:\s*(.*)", attempt("lscpu", LC_ALL="C").stdout, re.MULTILINE)
    return named[1] if named else platform.machine()


def configure(folder: Path, *options: str) -> None:
    """Configures a Ninja build of the project that belongs to one script."""
    output_of("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "--no-warn-unused-cli", *options)


def build(folder: Path, *targets: str) -> None:
    output_of("cmake", "--build", folder, "--parallel", str(cores()), "--target", *targets)


def python_with(requirements: Path, folder: Path, *pip_options: str, shared: bool = False) -> Path:
    """Gives a virtual environment's Python. A `shared` one also sees the system's packages."""
    python, installed = folder / "bin/python", folder / "requirements.txt"
    wanted = requirements.read_text()
    for included in re.findall(r"^-r (.*)", wanted, re.MULTILINE):
        wanted += (requirements.parent / included).read_text()
    if not (python.exists() and installed.exists() and installed.read_text() == wanted):
        print(f"installing {requirements.name} in {folder}", file=sys.stderr)
        sys.stderr.writelines(line for line in wanted.splitlines(True) if line.startswith("#"))
        output_of(sys.executable, "-m", "venv", *["--system-site-packages"] * shared, folder)
        output_of(python, "-m", "pip", "install", "--quiet", *pip_options, "-r", requirements)
        installed.write_text(wanted)
    return python


def read_toml(path: Path) -> Json:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return dict(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise SetupError(f"{path}: {error}") from None


def replace_text(path: Path, text: str) -> None:
    """A full disk or Ctrl-C leaves the old file whole."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():
        path.write_text(text)
        return
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, record: Json) -> None:
    replace_text(path, json.dumps(record, indent=1) + "\n")
