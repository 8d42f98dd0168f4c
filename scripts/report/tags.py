"""Finds the tests that name requirements, by the comment above each."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from scripts.common import ROOT

TAG = re.compile(r"^[ \t]*(?:/\*|//|#|\*) *Verifies:((?:[\s,*/#]*[A-Z][A-Z0-9_]*-\w+)*)", re.M)
FUNCTION = re.compile(r"^(?:static void|int|def) (\w+)\(", re.M)


@dataclass(frozen=True)
class Tagged:
    file: str
    line: int
    name: str
    requirements: tuple[str, ...]


def tags_in(file: str, text: str) -> list[Tagged]:
    found = []
    for tag in TAG.finditer(text):
        function = FUNCTION.search(text, tag.end())
        line = text.count("\n", 0, (function or tag).start()) + 1
        names = tuple(re.findall(r"[A-Z][A-Z0-9_]*-\w+", tag[1]))
        found.append(Tagged(file, line, function[1] if function else "", names))
    return found


def tagged_tests() -> list[Tagged]:
    files = sorted(path for path in ROOT.glob("tests/*/*") if path.suffix in (".c", ".py"))
    return [tag for path in files for tag in tags_in(str(path.relative_to(ROOT)), path.read_text())]


def is_program_of(program: str, file: str) -> bool:
    """CTest's A/B and A/B-VARIANT come from tests/A/test_B.*, and A/B_VARIANT from B_main.c."""
    suite, stem = PurePath(file).parent.name, PurePath(file).stem
    if stem.endswith("_main"):
        return program.startswith(f"{suite}/{stem.removesuffix('main')}")
    return program.partition("-")[0] == f"{suite}/{stem.removeprefix('test_')}"
