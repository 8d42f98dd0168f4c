"""`make frameworks` and the adapters' protocol, with a few lines of Python as the framework."""

import sys

import pytest
from helpers import SOURCE

from adapters.protocol import answer
from scripts import frameworks

ADAPTER = """#!{python} -B
import sys
sys.path.insert(0, "{source}/adapters")
from protocol import serve
serve("a test", {{"min_max": lambda case: {body}}})
"""
PLAN = {"cases": 5, "differs": ["min_max --in f32 --max-elements 2"]}


@pytest.mark.parametrize(
    ("error", "text"),
    [
        (AssertionError(), "AssertionError"),
        (KeyError(), "KeyError"),
        (ValueError(" \n"), "ValueError"),
        (ValueError("a trace\nthe cause\n"), "the cause"),
    ],
)
def test_an_exception_is_answered_with_its_cause_or_else_its_type(error, text):
    def fail(case):
        raise error

    assert answer({"op": "quantize"}, {"quantize": fail}) == {"error": text}


@pytest.mark.parametrize("key", ["out_min", "precision", "w_scale", "bias", "symmetric"])
def test_a_key_that_the_adapter_would_ignore_skips_the_case(key):
    case, ops = {"op": "any", key: 0 if key == "out_min" else True}, {"any": lambda _: {"y": [1]}}
    assert answer(case, ops) == {"skip": f"needs no {key}"}
    assert answer(case, ops, takes=[key]) == {"y": [1]}


def launcher(folder, body):
    path = folder / "adapter"
    path.write_text(ADAPTER.format(python=sys.executable, source=SOURCE, body=body))
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(("body", "status"), [("{'min': 7, 'max': 7}", 0), ("1 / 0", 1)])
def test_an_adapter_that_only_raises_has_not_shown_a_difference(tmp_path, body, status):
    assert frameworks.run_checks("test", launcher(tmp_path, body), PLAN) == [status]


def test_a_run_keeps_the_findings_of_the_last(tmp_path, monkeypatch):
    monkeypatch.delenv("FRAMEWORKS", raising=False)
    monkeypatch.setattr(frameworks, "read_toml", lambda path: {"test": PLAN})
    monkeypatch.setattr(frameworks, "install", lambda _: launcher(tmp_path, "{'min': 7, 'max': 7}"))
    (tmp_path / "findings.jsonl").write_text("earlier\n")
    assert frameworks.main() == 0
    assert (tmp_path / "findings.jsonl").read_text().startswith("earlier\n{")


def test_recording_again_keeps_the_cases_that_a_person_added(tmp_path):
    lines = ['{"source":"old"}\n', '{"source":"old","note":"why"}\n', '{"op":"min_max"}\n']
    (tmp_path / "recorded.jsonl").write_text("".join(lines))
    assert frameworks.lines_by_hand(tmp_path / "recorded.jsonl") == lines[1:]
