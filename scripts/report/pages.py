"""Writes the static site."""

import math
from functools import cache
from pathlib import Path
from shutil import copyfile

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from scripts.common import ROOT
from scripts.report.site_files import PAGES
from scripts.report.structure import Figure, source_page
from scripts.report.verdict import CONFORMANCE, Report

TEMPLATES = ROOT / "reports/templates"


@cache
def highlighted(text: str, language: str) -> list[Markup]:
    """Pygments escapes the text, and closes its tags on each line."""
    lexer = get_lexer_by_name(language, stripnl=False)
    html = pygments.highlight(text, lexer, HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def percent(hit: int, total: int) -> str:
    """Rounds down, so that only all of it reads as 100%."""
    return "100%" if hit == total else f"{math.floor(1000 * hit / total) / 10:.1f}%"


def environment() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["n"] = "{:,}".format
    templates.globals |= {"percent": percent, "source_page": source_page, "Figure": Figure}
    return templates


def write_site(report: Report, site: Path) -> None:
    templates = environment()

    def write(page: str, template: str, **more: object) -> None:
        known = vars(report) | {"report": report, "conformance": CONFORMANCE}
        html = templates.get_template(f"{template}.html").render(
            known | more, page=page, top="../" * page.count("/")
        )
        (site / page).parent.mkdir(parents=True, exist_ok=True)
        (site / page).write_text(html, errors="replace")

    def write_source(folder: str, file: str, **more: object) -> None:
        text = "\n".join(report.inputs.read(file)) + "\n"
        code = highlighted(text, "python" if file.endswith(".py") else "c")
        write(source_page(folder, file), "source", file=file, code=code, **more)

    for page in PAGES:
        write(f"{page}.html", page)
    for target in report.targets:
        if target.cells:
            write(f"values-{target.name}.html", "heat_map", target=target)
    for unit in [*report.units.values(), *filter(None, [report.oracle])]:
        write(f"unit-{unit.name}.html", "unit", unit=unit)
        for file in unit.sources:
            write_source(unit.name, file, unit=unit)
    for file in sorted({test.tag.file for test in report.tests}):
        write_source("text", file, unit=None)
    copyfile(TEMPLATES / "style.css", site / "style.css")
