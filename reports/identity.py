"""What was tested, built how, and on what; and the sweeps and fuzz runs that this build holds."""

import hashlib
import json
import platform
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from workspace import (
    BUILD,
    EVIDENCE,
    HOST,
    ISAS,
    ISAS_OF,
    ROOT,
    BrokenError,
    Json,
    architecture_of,
    attempt,
    output_of,
)

TESTED_FOLDERS = ["reference", "optimized", "oracle", "fuzz", "tests", "corpus"]


def files_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def digest(files: Iterable[Path]) -> str:
    """The hash of what sha256sum prints for these files."""
    listing = "".join(f"{sha256(file)}  {file.relative_to(ROOT)}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()


def sources_digest() -> str:
    return digest(file for name in TESTED_FOLDERS for file in files_in(ROOT / name))


def checkout() -> Json:
    if not (ROOT / ".git").exists():
        return {"commit": None, "dirty": None}
    commit = output_of("git", "rev-parse", "HEAD").strip()
    return {"commit": commit, "dirty": bool(output_of("git", "status", "--porcelain"))}


def version_of(program: str) -> str:
    if not shutil.which(program):
        return "not installed"
    return attempt(program, "--version").stdout.partition("\n")[0]


def compilation(build: Path, source: str) -> Json | None:
    database = build / "compile_commands.json"
    entries = json.loads(database.read_text()) if database.exists() else []
    for entry in entries:
        if entry["file"].endswith(f"/{source}"):
            compiler, *words = shlex.split(entry["command"])
            flags = [word for word in words if re.match(r"-(?!-?[IWoc]$|[IW]|isystem)", word)]
            return {"compiler": version_of(compiler), "flags": " ".join(flags)}
    return None


def compilations(builds: dict[str, Path]) -> list[Json]:
    rows = []
    for name, build in builds.items():
        places = {"reference": (build, "reference/evaluate.c")}
        for isa in ISAS:
            on = architecture_of(isa, HOST)
            folder = build if on == HOST else build / "workers/gcc" / on
            places[isa] = (folder, f"optimized/isa/{isa}.c")
        for target, place in places.items():
            if found := compilation(*place):
                rows.append({"build": name, "target": target} | found)
    return rows


def cpu() -> str:
    named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return named[1] if named else platform.machine()


def identity(instrumented: Iterable[str]) -> Json:
    binaries = [BUILD / "optimized/libexactq.a", BUILD / "optimized/libexactq.so"]
    binaries += [BUILD / "reference/libexactq_reference.a", BUILD / "exactq"]
    for name in (name for name in ISAS_OF if name != HOST):
        binaries.append(BUILD / f"workers/gcc/{name}/optimized/libexactq.a")
        binaries.append(BUILD / f"workers/gcc/exactq-worker-{name}")
    corpora = {
        str(path.relative_to(ROOT)): files_in(path) for path in sorted(ROOT.glob("corpus/*/"))
    }
    return checkout() | {
        "sources": sources_digest(),
        "binaries": {str(p.relative_to(BUILD)): sha256(p) for p in binaries if p.exists()},
        "corpus": {name: {"files": len(f), "sha256": digest(f)} for name, f in corpora.items()},
        "compilations": compilations({"release": BUILD} | {n: EVIDENCE / n for n in instrumented}),
        "machine": {
            "CPU": cpu(),
            "System": f"{platform.freedesktop_os_release().get('PRETTY_NAME')}, {HOST}",
            "MPFR": output_of("pkg-config", "--modversion", "mpfr").strip(),
            "GMP": output_of("pkg-config", "--modversion", "gmp").strip(),
            "qemu": version_of("qemu-s390x"),
            "lcov": version_of("lcov"),
        },
    }


def is_of_checkout(described: str | None, commit: str | None, dirty: bool | None) -> bool:
    """Whether `git describe --dirty` named these very sources."""
    name = (described or "").rpartition("-g")[2]
    return bool(commit and name and not dirty and commit.startswith(name))


def records_in(folder: Path, keys: list[str], now: Json) -> list[Json]:
    records = []
    for path in sorted(folder.glob("*.json")):
        try:
            whole = json.loads(path.read_text())
            record = {key: whole[key] for key in [*keys, "started", "commit", "seconds"]}
        except (ValueError, KeyError, TypeError) as error:
            raise BrokenError(f"{path} is damaged ({error!r}): delete it") from None
        current = is_of_checkout(record["commit"], now["commit"], now["dirty"])
        records.append(record | {"file": path.name, "current": current})
    return records


def sweeps(now: Json) -> list[Json]:
    keys = ["target", "emulated", "kind", "inputs", "differing", "complete", "shard", "shards"]
    records = records_in(BUILD / "prove", [*keys, "sets"], now)
    for record in records:
        failed = record["differing"] or any("failure" in entry for entry in record["sets"])
        result = "failed" if failed else "passed" if record["complete"] else "interrupted"
        record |= {"sets": len(record["sets"]), "result": result}
    return records


def fuzz_runs(now: Json) -> list[Json]:
    return records_in(BUILD / "fuzz/runs", ["seed", "result", "targets", "harnesses"], now)
