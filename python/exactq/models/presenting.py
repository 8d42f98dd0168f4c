"""What the results share: a table of layers and some sentences, as text or as a page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from exactq.saving import FilePath, replacing


def listed(words: Iterable[object], conjunction: str = "and") -> str:
    *others, last = map(str, words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:.6g}"


@dataclass
class Plot:
    """Bars, by layer index. A layer that has no value has no bar."""

    title: str
    values: Mapping[int, float]


@dataclass
class View:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Each starts with its layer's index."""
    summary: str
    details: str = ""
    marked: set[int] = field(default_factory=set)
    """The layers that the page draws the eye to."""
    names: Sequence[str] = ()
    """Each row's output tensor, which only the page has room for."""
    plots: Sequence[Plot] = ()

    def text(self) -> str:
        table = [self.headings, *self.rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join([row[0].rjust(widths[0]), *map(str.ljust, row[1:], widths[1:])]).rstrip()
            for row in table
        ]
        return "\n\n".join(filter(None, ["\n".join(lines), self.details.rstrip(), self.summary]))

    def html(self) -> str:
        import jinja2  # Only a page needs it, and it is slow to start.

        template = resources.files(__package__).joinpath("page.html").read_text()
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        return environment.from_string(template).render(view=self, number=number)


class Result:
    """`str()` gives what the command prints, and `to_json()` what it prints with --json."""

    def view(self) -> View:
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.view().text()

    def save_html(self, path: FilePath) -> None:
        with replacing(path) as file:
            file.write(self.view().html().encode(errors="replace"))
