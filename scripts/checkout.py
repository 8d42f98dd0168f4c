"""Which sources a record speaks of."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from scripts.common import ROOT, Json, attempt

TESTED = ["CMakeLists.txt", "cmake", "reference", "optimized", "oracle", "fuzz", "tests", "corpus"]
TESTED += ["scripts/fuzz", "scripts/planted", "python"]


def files_in(folder: Path) -> list[Path]:
    paths = [folder, *folder.rglob("*")]
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def digest(files: Iterable[Path]) -> str:
    """The hash of what sha256sum prints for these files."""
    listing = "".join(f"{sha256(file)}  {file.relative_to(ROOT)}\n" for file in files)
    return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()


def sources_digest() -> str:
    return digest(file for name in TESTED for file in files_in(ROOT / name))


def checkout() -> Json:
    """`commit` and `dirty` are None where git cannot tell."""
    state: Json = {"commit": None, "dirty": None, "sources": sources_digest()}
    if (ROOT / ".git").exists() and (head := attempt("git", "rev-parse", "HEAD")).returncode == 0:
        changes = attempt("git", "status", "--porcelain")
        state |= {
            "commit": head.stdout.strip(),
            "dirty": bool(changes.returncode or changes.stdout),
        }
    return state


def stamp() -> Json:
    """The keys that tie a run's record to the sources. Take it before the run."""
    state = checkout()
    commit = state["commit"] and state["commit"] + "-dirty" * state["dirty"]
    return {"commit": commit, "sources": state["sources"]}
