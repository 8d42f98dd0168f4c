"""Checks the format and lint of the given files and folders, or of the whole project."""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.common import BUILD, ROOT, SetupError, in_parallel, is_set, python_with
from scripts.environment import tests_python
from scripts.targets import (
    ARCHITECTURES,
    HOST,
    is_left_out,
    is_optional,
    isas_of,
    toolchain_option,
    words,
)

WORK = BUILD / "lint"
TOOLS = WORK / "python/bin"
ACTIONLINT = "actionlint=1.7.12"
Command = Sequence[str | Path]


def project_files(paths: list[str]) -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(listing, text=True).split("\0")
    return sorted({Path(name) for name in names if Path(name).is_file()})


def language(file: Path) -> str:
    """The file's suffix, or the suffix that its #! line stands for."""
    if file.suffix or not os.access(file, os.X_OK):
        return file.suffix
    return ".py" if b"python" in file.read_bytes().partition(b"\n")[0] else ".sh"


def find_actionlint() -> str | None:
    """Debian does not package it, so it comes from PATH or from conda-forge."""
    prefix = WORK / "actionlint"
    search = f"{os.environ['PATH']}:{prefix}/bin"
    if not shutil.which("actionlint", path=search) and shutil.which("micromamba"):
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.check_call(["micromamba", "create", "-qyp", str(prefix), *channel, ACTIONLINT])
    return shutil.which("actionlint", path=search)


def compiled_files(name: str, *options: str) -> tuple[Path, set[Path]]:
    """Configures a build, and returns a database with one command a source, and the sources."""
    build = WORK / name
    if not passes(["cmake", "--preset", "release", "-B", build, "-DEXACTQ_BENCH=ON", *options]):
        raise SetupError("clang-tidy needs a build that configures")
    entries = json.loads((build / "compile_commands.json").read_text())
    first = {Path(entry["file"]).resolve(): entry for entry in reversed(entries)}
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(first.values())))
    return database, set(first)


def own_sources(architecture: str) -> set[Path]:
    worker = [*words(architecture, "platform", "coverage"), "float_state.c"]
    library = [f"{part}isa/{isa}.c" for isa in isas_of(architecture) for part in ("", "blocks/")]
    library.append("isa/detect.c")
    return {Path("oracle/worker", n) for n in worker} | {Path("optimized", n) for n in library}


def tidy_commands(sources: list[Path]) -> Iterator[Command]:
    """Each source is checked for every architecture that compiles it, or else for this one. An
    optional architecture checks only its own sources, and those with code for each architecture."""
    host = compiled_files("host", "-DCMAKE_C_COMPILER=clang-19")
    builds = [host]
    for architecture in (name for name in ARCHITECTURES if name != HOST):
        own = own_sources(architecture)
        if is_left_out(architecture):
            if unchecked := [
                source for source in sources if source in own and ROOT / source not in host[1]
            ]:
                print(f"lint: no {architecture} toolchain to tidy {' '.join(map(str, unchecked))}")
            sources = [source for source in sources if source not in unchecked]
        elif not is_optional(architecture) or own.intersection(sources):
            options = [toolchain_option(architecture), "-DEXACTQ_TOOLS=OFF"]
            database, files = compiled_files(architecture, *options, "-DEXACTQ_WORKER=clang")
            builds.append(
                (database, {ROOT / f for f in own} if is_optional(architecture) else files)
            )
    for source in sources:
        databases = [database for database, files in builds if source.resolve() in files]
        for database in databases or [host[0]]:
            yield ["clang-tidy-19", "--quiet", "-p", database, source]


def python_commands(files: list[Path], fix: bool) -> Iterator[Command]:
    python_with(ROOT / "scripts/requirements.txt", TOOLS.parent, "--ignore-installed", shared=True)
    yield [TOOLS / "ruff", "format", "--quiet", *([] if fix else ["--diff"]), *files]
    yield [TOOLS / "ruff", "check", "--quiet", *(["--fix"] if fix else []), *files]
    # The adapters are programs of their own, which import their neighbours.
    typed = [file for file in files if file.parts[0] != "tests"]
    groups: dict[str, list[Path]] = {}
    for file in typed:
        # scripts/proofs imports the Python package, and so needs its environment.
        top = "python" if file.is_relative_to("scripts/proofs") else file.parts[0]
        in_package = top in ("python", "scripts") and file.suffix
        groups.setdefault(f"{top}-package" if in_package else str(file.parent), []).append(file)
    for name, modules in groups.items():
        options: Command = ["--scripts-are-modules", "--no-error-summary"]
        if name == "python-package":
            options = [*options, "--python-executable", tests_python()]
        yield [TOOLS / "mypy", *options, "--cache-dir", WORK / "mypy" / name, *modules]


def passes(command: Command) -> bool:
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode:
        print(f"FAILED: {' '.join(map(str, command))[:200]}\n{run.stdout}", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="a header is tidied through the sources using it")
    parser.add_argument("--fix", action="store_true", help="reformat the files")
    arguments = parser.parse_args()
    os.chdir(ROOT)
    fix = arguments.fix or is_set("FIX")
    for path in arguments.paths or ["."]:
        if not project_files([path]):
            parser.error(f"no project file matches {path}")
    files = project_files(arguments.paths)

    def written_in(*suffixes: str) -> list[Path]:
        return [file for file in files if language(file) in suffixes]

    # These may rewrite files, so they run in turn, before the rest.
    serial: list[Command] = []
    if c_files := written_in(".c", ".h", ".cc", ".cpp"):
        mode = ["-i"] if fix else ["--dry-run", "--Werror"]
        serial.append(["clang-format-19", *mode, *c_files])
    if python_files := written_in(".py"):
        serial += python_commands(python_files, fix)
    if shell_files := written_in(".sh"):
        serial.append(["shellcheck", "--external-sources", *shell_files])
    skipped = ""
    if workflows := [file for file in files if file.parent == Path(".github/workflows")]:
        if actionlint := find_actionlint():
            serial.append([actionlint, *workflows])
        else:
            skipped = "; workflows not checked: install actionlint, or micromamba to fetch it"
    results = [passes(command) for command in serial]

    if sources := written_in(".c"):
        results += in_parallel(passes, tidy_commands(sources))
    print(f"lint: {sum(results)} passed, {results.count(False)} failed{skipped}")
    return 0 if all(results) else 1
