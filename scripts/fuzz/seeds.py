"""corpus/seeds, where people's reproducers and notes lie beside what libFuzzer wrote."""

import hashlib
from pathlib import Path

from scripts.checkout import files_in
from scripts.common import ROOT

SEEDS = ROOT / "corpus/seeds"


def is_from_libfuzzer(file: Path) -> bool:
    """libFuzzer names an input after its SHA-1."""
    return file.is_file() and file.name == hashlib.sha1(file.read_bytes()).hexdigest()


def inputs_in(folder: Path) -> list[Path]:
    return [file for file in files_in(folder) if file.suffix == ".input" or is_from_libfuzzer(file)]
