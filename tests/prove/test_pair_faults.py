"""`exactq prove` on kernels for add, sub and mul that a careless proof would pass."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from helpers import BUILD
from replays import assert_replays_both_ways

KERNEL = ("--kernel", BUILD / "tests/prove/pair_faults.so")
SUB = "prove sub --dialect xnnpack --scale 0.02 --w-scale 0.03 --out-scale 0.05 --zero-point 3"
MUL = "prove mul --dialect xnnpack --scale 0.02 --w-scale 0.03 --out-scale 0.05"
COMMAND = (
    "--command",
    shlex.join([sys.executable, str(Path(__file__).parent / "pair_command.py")]),
)


@pytest.mark.parametrize(
    ("fault", "most_elements"),
    [
        ("one_pair", 1),
        ("one_pair_alone", 1),
        ("one_pair_in_a_tail", 3),
        ("one_pair_in_one_lane", 255),
        ("one_pair_in_a_broadcast_tail", 3),
        ("one_pair_in_a_broadcast_body", 256),
        ("one_pair_with_one_row", 9),
        ("swapped_in_a_tail", 21),
        ("row_does_not_restart", 6),
        ("lanes_swapped", 32),
        ("one_step_in_one_lane_of_one_tail", 229),
        ("keeps_the_first_value", 2),
        ("changes_w", 1),
        ("reads_past_one_value", 2),
    ],
)
def test_a_fault_is_found_and_replays(exactq, monkeypatch, fault, most_elements):
    monkeypatch.setenv("FAULT", fault)
    report = exactq.json(1, SUB, *KERNEL)
    assert len(report["case"]["x"]) <= most_elements
    assert_replays_both_ways(exactq, monkeypatch, report)


def test_one_wrong_pair_is_counted_once(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "one_pair")
    report = exactq.json(1, SUB, *KERNEL)
    assert (report["inputs"], report["differing"]) == (2**16, 1)
    assert report["sets"][0]["ranges"] == [{"first": [17, -5], "last": [17, -5], "count": 1}]


def test_a_line_of_sets_keeps_its_shapes(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "one_shape")
    line = {"op": "add", "dialect": "xnnpack", "in": "i8", "out": "i8", "shape": [5, 2, 11]}
    line |= {"w_shape": [11], "scale": 0.02, "w_scale": 0.03, "out_scale": 0.05}
    report = exactq.json(1, "prove --sample --sets -", *KERNEL, text=json.dumps(line))
    assert_replays_both_ways(exactq, monkeypatch, report)


def test_the_right_kernel_passes(exactq):
    report = exactq.json(0, SUB, *KERNEL)
    assert (report["proved"], report["inputs"]) == (True, 2**16)


def test_a_declared_form_may_not_be_skipped(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "skips_broadcasts")
    assert not exactq.json(2, f"{SUB} --sample", *KERNEL)["proved"]


def test_a_fault_in_a_command(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "one_pair_in_a_broadcast_tail")
    assert_replays_both_ways(exactq, monkeypatch, exactq.json(1, MUL, *COMMAND))


def test_the_forms_that_a_command_does_not_take_are_named(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "takes_one_shape")
    done = exactq.run(MUL, *COMMAND)
    assert done.returncode == 0
    assert "does not take them, are these forms of w: one value, one row." in done.stdout


def test_a_command_that_skips_a_length_is_not_proved(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "skips_one_row")
    assert not exactq.json(2, MUL, *COMMAND)["proved"]
