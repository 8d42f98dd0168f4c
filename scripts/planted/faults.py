"""Reads faults.toml, and applies a fault to a source text."""

import re
from dataclasses import dataclass
from pathlib import Path

from scripts.common import ROOT, SetupError, read_toml
from scripts.fuzz.harnesses import HARNESSES
from scripts.targets import ISAS

LIBRARY = ROOT / "optimized"
LIST = ROOT / "fuzz/planted/faults.toml"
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
        faults = [Fault(name, **fields) for name, fields in read_toml(path).items()]
    except TypeError as error:
        raise SetupError(f"{path}: {error}") from None
    for fault in faults:
        # The name becomes a folder's, and the file is written to in a copy of the library.
        if not re.fullmatch(r"\w[\w.-]*", fault.name):
            raise SetupError(
                f"{fault.name!r}: a fault's name has only letters, digits, '-', '_' and '.'"
            )
        if Path(fault.file).is_absolute() or ".." in Path(fault.file).parts:
            raise SetupError(f"{fault.name}: {fault.file} is not a path inside optimized/")
        if fault.target not in ISAS or fault.harness not in OP_HARNESSES:
            raise SetupError(
                f"{fault.name}: there is no harness {fault.harness} on a target {fault.target}"
            )
    stale = [
        f"{fault.name}: optimized/{fault.file} has {len(fault.places())} of {fault.old!r}"
        for fault in faults
        if len(fault.places()) != 1
    ]
    if stale:
        raise SetupError(
            "\n  ".join([f"stale faults in {path}; each text must occur once:", *stale])
        )
    return faults
