"""What was tested, built how, and on what; and this build's sweeps, proofs and fuzz runs."""

import json
import platform
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from scripts.checkout import checkout, digest, files_in, sha256
from scripts.common import BUILD, ROOT, Json, SetupError, attempt, cpu_name, output_of
from scripts.prove.main import result_of
from scripts.report.paths import EVIDENCE
from scripts.targets import ARCHITECTURES, HOST, ISAS, architecture_of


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


def identity(instrumented: Iterable[str]) -> Json:
    binaries = [BUILD / "optimized/libexactq.a", BUILD / "optimized/libexactq.so"]
    binaries += [BUILD / "reference/libexactq_reference.a", BUILD / "exactq"]
    for name in (name for name in ARCHITECTURES if name != HOST):
        binaries.append(BUILD / f"workers/gcc/{name}/optimized/libexactq.a")
        binaries.append(BUILD / f"workers/gcc/exactq-worker-{name}")
    corpora = {
        str(path.relative_to(ROOT)): files_in(path)
        for path in sorted(ROOT.glob("corpus/*"))
        if path.is_dir()
    }
    emulator = next(row["emulator"] for name, row in ARCHITECTURES.items() if name != HOST)
    return checkout() | {
        "binaries": {str(p.relative_to(BUILD)): sha256(p) for p in binaries if p.exists()},
        "corpus": {name: {"files": len(f), "sha256": digest(f)} for name, f in corpora.items()},
        "compilations": compilations({"release": BUILD} | {n: EVIDENCE / n for n in instrumented}),
        "machine": {
            "CPU": cpu_name(),
            "System": f"{platform.freedesktop_os_release().get('PRETTY_NAME')}, {HOST}",
            "MPFR": output_of("pkg-config", "--modversion", "mpfr").strip(),
            "GMP": output_of("pkg-config", "--modversion", "gmp").strip(),
            "qemu": version_of(emulator),
            "lcov": version_of("lcov"),
        },
    }


def is_of_checkout(described: str | None, commit: str | None, dirty: bool | None) -> bool:
    """Whether a record's commit is this one, with no changes on either side."""
    name = (described or "").rpartition("-g")[2]
    return bool(commit and name and not dirty and commit.startswith(name))


def records_in(folder: Path, keys: list[str], now: Json) -> list[Json]:
    records = []
    for path in sorted(folder.glob("*.json")):
        try:
            whole = json.loads(path.read_text())
            record = {key: whole[key] for key in [*keys, "started", "commit", "seconds"]}
        except (ValueError, KeyError, TypeError) as error:
            raise SetupError(f"{path} is damaged ({error!r}): delete it") from None
        current = is_of_checkout(record["commit"], now["commit"], now["dirty"])
        # A failure counts even where the sources were never committed.
        failed = whole.get("result") == "failed"
        current |= failed and whole.get("sources") == now["sources"]
        records.append(
            record | {"file": path.name, "current": current, "result": whole.get("result")}
        )
    return records


def sweeps(now: Json) -> list[Json]:
    keys = ["target", "emulated", "kind", "inputs", "differing", "complete", "shard", "shards"]
    records = records_in(BUILD / "prove", [*keys, "sets"], now)
    for record in records:
        result = record["result"] or result_of(record, status=0)
        record |= {"sets": len(record["sets"]), "result": result}
    return records


def source_proofs(now: Json) -> list[Json]:
    return records_in(BUILD / "prove/source", ["proofs", "tools", "assumed", "left_out"], now)


def fuzz_runs(now: Json) -> list[Json]:
    return records_in(BUILD / "fuzz/runs", ["seed", "result", "targets", "harnesses"], now)
