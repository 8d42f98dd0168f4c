"""Holds the manual to the program and to the source tree."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BUILD, SOURCE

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
    """A line of `...` stands for any lines."""
    page = (SOURCE / "docs/guide" / name).read_text()
    sessions = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    examples = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE)
    assert examples
    shutil.copytree(SOURCE / "examples/convolution", tmp_path, dirs_exist_ok=True)
    path = os.pathsep.join([str(BUILD), str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, shown in examples:
        done = subprocess.run(
            f"{command} 2>&1", shell=True, cwd=tmp_path, env={"PATH": path}, capture_output=True
        )
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, done.stdout.decode(), re.DOTALL), command
