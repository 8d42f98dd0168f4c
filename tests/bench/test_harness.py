"""The benchmark's own logic. No test here reads a real time."""

import re
from enum import IntEnum
from pathlib import Path

import numpy as np
import pytest

from scripts.bench import guests, heat_map, jobs, sections, timing, trace, workload
from scripts.bench.cases import CASES, CORNERS, LARGE, QUANTIZE

ISA = IntEnum(
    "Isa", {name.upper().replace("-", "_"): n for name, n in jobs.ISA_NUMBERS.items() if n}
)


@pytest.mark.parametrize("enum", [jobs.Op, jobs.Dialect, jobs.Type, ISA])
def test_enumerators_are_the_headers(enum):
    header = Path("optimized/include/exactq/exactq.h").read_text()
    body = re.search(rf"typedef enum exactq_{enum.__name__.lower()} {{(.*?)}}", header, re.S)[1]
    names = re.findall(r"^ +EXACTQ_(?:ISA_)?(\w+)", body, re.M)
    values = {name: value for value, name in enumerate(names, int(re.search(r"= (\d)", body)[1]))}
    ours = {member.name: member.value for member in enum if member > jobs.Op.MIN_MAX}
    assert ours.items() <= values.items()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_data_and_scales_are_ordinary(case):
    job = case.job
    steps = job.usual_data().astype(float)
    if job.op == jobs.Op.REQUANTIZE:
        steps *= job.element_scales() / jobs.OUT_SCALE
    elif job.source == jobs.Type.F32:
        steps /= job.element_scales()
    assert 0.02 < np.mean(np.abs(steps) >= jobs.LARGEST[job.quantized] - 0.5) < 0.05
    assert not np.any(np.frexp(job.scales())[0] == 0.5)


def test_the_survey_knows_every_type_that_holds_data():
    header = Path("optimized/include/exactq/exactq.h").read_text()
    body = re.search(r"typedef enum exactq_type {(.*?)}", header, re.S)[1]
    assert set(re.findall(r"^ +EXACTQ_(\w+)", body, re.M)) == {*jobs.Type.__members__, "E8M0"}


@pytest.mark.parametrize("case", CORNERS, ids=lambda case: case.name)
def test_a_corner_has_data_of_its_own_size(case):
    job = case.job.resized(4096)
    assert job.usual_data().nbytes == job.x_bytes
    assert not np.any(np.frexp(job.scales())[0] == 0.5)


def test_the_heat_map_and_its_summary_show_a_miss(tmp_path):
    def row(source, ns, goals):
        names = {"op": "quantize", "dialect": "onnx", "in": source, "out": "i8"}
        judged = sections.judge(ns, {"limit": 1}, goals)
        timed = {"ns": ns, "peers": {"limit": 1}, "goals": judged}
        return names | timed | {"case": source, "target": "avx512"}

    rows = [row("f32", 1.5, {"limit": 10}), row("f16", 10.5, {"limit": 10}), row("f64", 30, {})]
    assert re.findall(r"[\d.]+!", heat_map.text(rows)) == ["10.5!"]
    judged, exempt = heat_map.summary(rows)
    assert (judged["slowest"], judged["goal"]) == ("f16: 10.5x", "MISSED by 1")
    assert (exempt["slowest"], exempt["goal"]) == ("f64: 30.0x", "")
    heat_map.draw(rows, tmp_path / "survey.svg")
    assert "10.5!" in (tmp_path / "survey.svg").read_text()


def test_one_wrong_byte_at_the_end_of_a_repeated_block_is_found():
    block = np.arange(251, dtype=np.uint8)
    got = np.empty(1000, np.uint8)
    workload.repeat_into(got, block)
    workload.require_equal("kernel", QUANTIZE, got, block)
    got[-1] ^= 1
    with pytest.raises(workload.WrongOutputError, match=r"kernel differs .* byte 999"):
        workload.require_equal("kernel", QUANTIZE, got, block)


def test_a_contender_that_writes_nothing_cannot_pass_on_the_last_ones_output():
    class ZeroReference:
        def reference(self, job, x):
            return np.zeros(job.y_bytes, np.uint8)

    buffers = workload.Workload(ZeroReference(), QUANTIZE)
    assert not buffers.y.any()
    with pytest.raises(workload.WrongOutputError):
        buffers.checked(timing.Contender("idle", lambda calls: 1.0), QUANTIZE)


def test_a_long_tensor_repeats_with_an_odd_period():
    assert workload.distinct_part(QUANTIZE.resized(LARGE)).elements % 2 == 1


def test_timing_takes_turns_ignores_an_outlier_and_keeps_a_peers_best_setting():
    turns = []

    def steady(name, ns):
        def time(calls):
            turns.append(ns)
            return ns * 100 if len(turns) == 15 else ns

        return timing.Contender(name, time)

    timings = timing.time_in_turns(
        [steady("a", 3e6), steady("b", 5e6), steady("b", 4e6)], seconds=0
    )
    assert {name: found.ns for name, found in timings.items()} == {"a": 3e6, "b": 4e6}
    rounds = np.reshape(turns[-3 * timing.MIN_ROUNDS :], (-1, 3))
    assert all(sorted(turn) == [3e6, 4e6, 5e6] for turn in rounds)
    assert len({tuple(turn) for turn in rounds}) > 1


def test_a_goal_without_its_peer_is_not_met():
    verdicts = sections.judge(10, {"near": 10, "far": 9}, {"near": 1, "far": 1.1, "absent": 9})
    assert [verdict["met"] for verdict in verdicts] == [True, False, None]


def test_only_instructions_between_the_marks_count():
    def block(name, symbol, *new):
        listed = "".join(f"\n ---- {address:016x} 0000\n mov_i64 a,b\n" for address in new)
        return f"{listed}\nTrace 0: {name} [00/00/01/02] {symbol}"

    before = block("0xa", "main", 1) + block("0xb", "copy", 10, 11) + block("0xc", "trace_mark", 2)
    inside = block("0xd", "", 20) + block("0xb", "copy") + block("0xd", "")
    after = block("0xc", "trace_mark") + block("0xa", "main")
    assert trace.between_marks((before + inside + after).encode()) == [20, 10, 11, 20]
    with pytest.raises(trace.SetupError):
        trace.between_marks((before + inside).encode())


def test_each_stage_of_a_tiled_kernel_is_its_own_loop():
    tile = [1, *[10, 11, 12] * 20, 2, *[20, 21] * 12, 3]
    loops = trace.hot_loops(tile * 4)
    assert [(loop.path, loop.iterations) for loop in loops] == [((10, 11, 12), 76), ((20, 21), 44)]


def test_a_missing_toolchain_fails_where_it_is_required(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.delenv("REQUIRE_TARGETS", raising=False)
    monkeypatch.setenv("CI", "")
    assert guests.program.__wrapped__("s390x") is None
    for name, value in ("REQUIRE_TARGETS", "z15"), ("CI", "true"):
        with monkeypatch.context() as patch, pytest.raises(trace.SetupError, match="s390x not run"):
            patch.setenv(name, value)
            guests.program.__wrapped__("s390x")
