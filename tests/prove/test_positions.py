"""`exactq prove` on kernels that are right on every value when it comes in ascending order."""

import json

import pytest
from helpers import BUILD
from replays import assert_replays_both_ways

KERNEL = ("--kernel", BUILD / "tests/prove/calling_faults.so")
ZOO = ("--kernel", BUILD / "tests/check/zoo.so")
JOB = "prove quantize --dialect onnx --in f16 --jobs 1"
ONE_SCALE = "--scale 0.25"
TWO_SCALES = "--scale 0.25,0.04"


@pytest.mark.parametrize(
    ("fault", "flags"),
    [
        ("reads_only_the_first", ONE_SCALE),
        ("one_lane_reads_its_neighbour", ONE_SCALE),
        ("halves_swapped", "--in f32 --sample --scale 0.0078125"),
        ("one_step_in_one_lane_of_one_tail", ONE_SCALE),
        ("leaves_one_output_unwritten", ONE_SCALE),
        ("spare_bits", f"{ONE_SCALE} --out i4"),
        ("changes_input", ONE_SCALE),
        ("reads_before", ONE_SCALE),
        ("reads_past_one_length", ONE_SCALE),
        ("needs_alignment", ONE_SCALE),
        ("clears_y_first", f"{ONE_SCALE} --out i16"),
        ("uses_the_rounding_mode", ONE_SCALE),
        ("channels_last", f"{TWO_SCALES} --axis -1"),
        ("channels_last", f"{TWO_SCALES} --layout IHWC"),
        ("blocks", f"{TWO_SCALES} --axis 1 --block 32"),
        ("crashes_or_skips", "--scale 0.25,2"),
        ("call_20", ONE_SCALE),
        ("first_output_is_stale", ONE_SCALE),
        ("keeps_the_first_scale", TWO_SCALES),
    ],
)
def test_a_fault_is_found_and_replays(exactq, monkeypatch, fault, flags):
    monkeypatch.setenv("FAULT", fault)
    job = JOB.replace("--in f16", "") if "--in" in flags else JOB
    assert_replays_both_ways(exactq, monkeypatch, exactq.json(1, f"{job} {flags}", *KERNEL))


@pytest.mark.parametrize(
    ("fault", "flags"),
    [
        ("ties_away_in_tail", "--scale 0.5"),
        ("first_zero_point", "--scale 0.5 --zero-point 0,1"),
        ("last_axis_always", "--scale 0.5,0.3 --axis 1"),
    ],
)
def test_a_fault_that_check_finds(exactq, monkeypatch, fault, flags):
    monkeypatch.setenv("FAULT", fault)
    report = exactq.json(1, f"prove quantize --dialect onnx --sample {flags}", *ZOO)
    assert_replays_both_ways(exactq, monkeypatch, report)


@pytest.mark.parametrize(
    ("fault", "fields"),
    [
        ("channels_last", {"axis": -1}),
        ("blocks", {"axis": -1, "block": 32}),
        ("one_shape", {"axis": 1, "shape": [5, 2, 11]}),
    ],
)
def test_a_line_of_sets_keeps_its_layout(exactq, monkeypatch, fault, fields):
    monkeypatch.setenv("FAULT", fault)
    line = {"op": "quantize", "dialect": "onnx", "in": "f16", "out": "i8", "scale": [0.25, 0.04]}
    report = exactq.json(1, "prove --sets -", *KERNEL, text=json.dumps(line | fields))
    assert_replays_both_ways(exactq, monkeypatch, report)


@pytest.mark.parametrize(
    "layout", ["", "--axis -1", "--layout OHWI", "--axis -1 --block 3", "--axis 7 --block 1000"]
)
def test_the_right_kernel_passes(exactq, layout):
    report = exactq.json(0, f"{JOB} {TWO_SCALES} {layout} --sample", *KERNEL)
    assert (report["proved"], report["inputs"]) == (True, 2 * 2**16)


@pytest.mark.parametrize(
    ("fault", "flags"),
    [
        ("skips_a_length", ONE_SCALE),
        ("skips_positives", ONE_SCALE),
        ("skips_a_scale", "--scale 0.25,2"),
    ],
)
def test_what_is_skipped_is_not_proved(exactq, monkeypatch, fault, flags):
    monkeypatch.setenv("FAULT", fault)
    report = exactq.json(2, f"{JOB} {flags}", *KERNEL)
    assert (report["proved"], report["skipped_sets"]) == (False, 1)


def test_a_crash_outside_the_domain_is_named(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "crashes_on_nan")
    done = exactq.run(f"{JOB} {ONE_SCALE}", *KERNEL)
    assert done.returncode == 0
    assert "outside the domain, and so not judged: crashed" in done.stdout
    report = exactq.json(1, f"{JOB} {ONE_SCALE} --everywhere", *KERNEL)
    assert_replays_both_ways(exactq, monkeypatch, report)
