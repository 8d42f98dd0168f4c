"""Where the evidence is kept, and how the report names and reads a source."""

from pathlib import Path

from scripts.common import BUILD, ROOT

EVIDENCE = BUILD / "evidence"


def relative(path: str) -> str | None:
    """The path from the top of the project; None if it lies elsewhere, or is generated."""
    found = Path(path).resolve()
    inside = found.is_relative_to(ROOT) and not found.is_relative_to(BUILD)
    return str(found.relative_to(ROOT)) if inside else None


def lines_of(file: str) -> list[str]:
    return (ROOT / file).read_text().removesuffix("\n").split("\n")
