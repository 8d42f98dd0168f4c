"""Holds the manual to the program and to the source tree."""

import re
import shutil

import pytest
from helpers import SOURCE, follow_guide

from scripts import docs

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")])
FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def test_the_generated_pages_are_current():
    for path, text in docs.pages().items():
        assert path.read_text() == text, f"{path} is stale: run `make docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`'s\n[1](#a-bs) [2](page.md#c) [3](gone.md)\n```sh\n# c\n```\n")
    assert broken_links(page) == ["page.md#c", "gone.md"]


def test_the_oracles_folders_include_only_those_before_them():
    page = (SOURCE / "docs/internals.md").read_text()
    order = re.findall(r"`(\w+)`", re.search(r"before it in this order:([^.]*)", page)[1])
    oracle = SOURCE / "oracle"
    assert sorted(order) == sorted(path.name for path in oracle.iterdir() if path.is_dir())
    for place, folder in enumerate(order):
        for source in (oracle / folder).rglob("*.[ch]"):
            included = re.findall(r'#include "(?:\.\./)*(\w+)/', source.read_text())
            assert not set(included) & set(order[place + 1 :]), source


def test_an_op_lists_only_the_fields_that_some_dialect_takes():
    sections = (SOURCE / "docs/reference/ops.md").read_text().replace("\\", "").split("\n## ")

    def ops_with(field):
        return {text.split()[0] for text in sections if f"| `{field}` |" in text}

    assert ops_with("block") == {"quantize", "dequantize"}
    assert ops_with("saturate") == {"quantize", "dynamic_quantize"}
    assert {"quantize", "dequantize"} & ops_with("out_min") == {"quantize"}


@pytest.mark.parametrize("name", ["1-getting-started.md", "4-tensor-files.md", "7-layers.md"])
def test_the_guide_shows_what_its_commands_print(name, tmp_path):
    shutil.copytree(SOURCE / "examples/convolution", tmp_path, dirs_exist_ok=True)
    follow_guide(name, tmp_path)
