"""Structural coverage: what each unit's lines, branches and conditions came to."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from scripts.common import Json
from scripts.report.shortfall import Shortfall

MEASURES = ["lines", "branches", "mcdc"]
BY_TESTS, BY_CORPUS, MISSED = "tests", "corpus", "missed"


@dataclass(frozen=True)
class Figure:
    by_tests: int = 0
    by_corpus: int = 0
    excluded: int = 0
    missed: int = 0

    def __add__(self, other: "Figure") -> "Figure":
        return Figure(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def hit(self) -> int:
        return self.by_tests + self.by_corpus

    @property
    def total(self) -> int:
        return self.hit + self.missed

    @property
    def raw_total(self) -> int:
        return self.total + self.excluded


@dataclass
class Line:
    """Each measure lists what reached each of its items: BY_TESTS, BY_CORPUS or MISSED."""

    marks: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in MEASURES})
    exclusion: Json | None = None

    def missed(self, measure: str) -> int:
        return self.marks[measure].count(MISSED)

    @property
    def state(self) -> str:
        marks = {mark for marks in self.marks.values() for mark in marks}
        if MISSED in marks:
            return "excluded" if self.exclusion else MISSED
        return BY_CORPUS if BY_CORPUS in marks else BY_TESTS

    def figure(self, measure: str) -> Figure:
        marks, missed = self.marks[measure], self.missed(measure)
        excluded = missed if self.exclusion else 0
        return Figure(marks.count(BY_TESTS), marks.count(BY_CORPUS), excluded, missed - excluded)


@dataclass
class Source:
    lines: dict[int, Line]
    functions: dict[str, int]

    def figure(self, measure: str) -> Figure:
        return sum((line.figure(measure) for line in self.lines.values()), Figure())


@dataclass
class Unit:
    name: str
    ran: bool
    sources: dict[str, Source]

    def figure(self, measure: str) -> Figure:
        return sum((source.figure(measure) for source in self.sources.values()), Figure())


def mark(by_tests: int, by_all: int) -> str:
    return BY_TESTS if by_tests else BY_CORPUS if by_all else MISSED


def source_of(by_tests: Json, by_all: Json, conditions: Json) -> Source:
    lines: dict[int, Line] = {}
    for number in sorted({*by_all["lines"], *by_all["branches"], *conditions}, key=int):
        marks = lines.setdefault(int(number), Line()).marks
        if number in by_all["lines"]:
            marks["lines"] = [mark(by_tests["lines"].get(number, 0), by_all["lines"][number])]
        taken = by_all["branches"].get(number, [])
        early = by_tests["branches"].get(number, [0] * len(taken))
        marks["branches"] = [mark(*counts) for counts in zip(early, taken, strict=True)]
        marks["mcdc"] = [mark(shown, shown) for shown in conditions.get(number, [])]
    return Source(lines, by_all["functions"])


def unit_of(name: str, ran: bool, by_tests: Json, by_all: Json, conditions: Json) -> Unit:
    sources = {
        file: source_of(by_tests[file], counts, conditions.get(file, {}))
        for file, counts in by_all.items()
    }
    return Unit(name, ran, sources)


def source_page(unit: str, file: str) -> str:
    return f"source/{unit}/{file}.html"


def gaps_of(units: Iterable[Unit]) -> list[Shortfall]:
    words = {"lines": "the line", "branches": "a branch", "mcdc": "a condition (MC/DC)"}
    found = []
    for unit in (unit for unit in units if unit.ran):
        if not unit.figure("lines").total:
            found.append(Shortfall(f"{unit.name}: no code was measured", "coverage.html"))
        elif not unit.figure("branches").raw_total:
            found.append(Shortfall(f"{unit.name}: no branch was measured", "coverage.html"))
        for file, source in unit.sources.items():
            for number, line in source.lines.items():
                if line.state == MISSED:
                    what = words[next(filter(line.missed, MEASURES))]
                    page = f"{source_page(unit.name, file)}#L{number}"
                    found.append(
                        Shortfall(f"{unit.name}: {file}:{number}: {what} is not covered", page)
                    )
    return found
