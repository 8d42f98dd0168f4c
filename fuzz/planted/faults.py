"""Reads faults.toml, and applies a fault to a source text."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from harnesses import ARCHITECTURES, HARNESSES, ROOT, fail

LIBRARY = ROOT / "optimized"
LIST = Path(__file__).with_name("faults.toml")
OP_HARNESSES = [harness.name for harness in HARNESSES if not harness.subject]


@dataclass(frozen=True)
class Fault:
    name: str
    summary: str
    target: str
    harness: str
    file: str
    old: str
    new: str
    origin: str | None = None
    quick: bool = False

    @property
    def path(self) -> Path:
        return LIBRARY / self.file

    def places(self) -> list[re.Match[str]]:
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        return list(re.finditer(pattern, self.path.read_text() if self.path.exists() else ""))

    def line(self) -> int:
        (place,) = self.places()
        return place.string.count("\n", 0, place.start()) + 1

    def faulty_text(self) -> str:
        (place,) = self.places()
        return place.string[: place.start()] + self.new + place.string[place.end() :]


def read_faults(path: Path) -> list[Fault]:
    """Fails if any is stale, whether or not it is to be run."""
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        faults = [Fault(name, **fields) for name, fields in entries.items()]
    except (OSError, ValueError, TypeError) as error:
        fail(f"{path}: {error}")
    for fault in faults:
        if fault.target not in ARCHITECTURES or fault.harness not in OP_HARNESSES:
            fail(f"{fault.name}: there is no harness {fault.harness} on a target {fault.target}")
    stale = [
        f"{fault.name}: optimized/{fault.file} has {len(fault.places())} of {fault.old!r}"
        for fault in faults
        if len(fault.places()) != 1
    ]
    if stale:
        fail("\n  ".join([f"stale faults in {path}; each text must occur once:", *stale]))
    return faults
