"""`make fuzz-minimize`, on a folder of seeds that people have added to."""

import hashlib
import shutil

import pytest
from helpers import BUILD

from scripts.common import SetupError
from scripts.fuzz import minimize
from scripts.fuzz.harnesses import Harness
from scripts.fuzz.seeds import SEEDS, inputs_in

HARNESS = Harness("min_max", 1)
# Chooses the first candidate, after doing what the test adds.
MERGE = """#!/bin/sh
artifacts=${{3#*=}}
{}
cp "$5/$(ls "$5" | head -n 1)" "$4"
"""


def add_input(folder, content):
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / hashlib.sha1(content).hexdigest()
    file.write_bytes(content)
    return file


@pytest.fixture
def seeds(tmp_path, monkeypatch):
    for name in "SEEDS", "WORK", "FINDINGS":
        monkeypatch.setattr(minimize, name, tmp_path / name.lower())
    return tmp_path / "seeds/min_max"


@pytest.fixture
def by_hand(seeds):
    files = [add_input(seeds / "from a customer", b"nested"), add_input(seeds, bytes(2000))]
    for name in "README.md", ".notes", "overflow.input", "overflow", "f" * 40:
        files.append(seeds / name)
        files[-1].write_text(f"{name} is mine")
    return {file: file.read_bytes() for file in files}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def minimize_with(folder, action=""):
    HARNESS.program(folder).write_text(MERGE.format(action))
    HARNESS.program(folder).chmod(0o755)
    minimize.minimize(HARNESS, folder)


@pytest.mark.parametrize("action", ["", 'touch "${artifacts}slow-unit-0"'])
def test_only_libfuzzer_s_own_short_seeds_go(seeds, by_hand, tmp_path, action):
    old = [add_input(seeds, content) for content in (b"a", b"b")]
    grown = add_input(tmp_path / "work/corpus/min_max", b"c")
    first = min([*old, grown], key=lambda file: file.name)
    expected = by_hand | {seeds / first.name: first.read_bytes()}
    minimize_with(tmp_path, action)
    assert contents(seeds) == expected
    assert grown.exists()


def test_an_input_that_fails_is_saved_and_no_seed_goes(seeds, by_hand, tmp_path):
    for content in b"a", b"b":
        add_input(seeds, content)
    before = contents(seeds)
    with pytest.raises(SetupError, match="fails on its corpus"):
        minimize_with(tmp_path, 'echo bad > "${artifacts}crash-0"')
    assert contents(seeds) == before
    assert (tmp_path / "findings/min_max-crash-0").read_text() == "bad\n"


def test_a_real_merge_leaves_people_s_files(seeds, by_hand, monkeypatch):
    monkeypatch.setenv("FUZZ_TARGETS", "scalar")
    for file in inputs_in(SEEDS / "min_max"):
        shutil.copy(file, seeds)
    minimize.minimize(HARNESS, BUILD)
    assert contents(seeds).items() > by_hand.items()
