"""`exactq prove`. Shards keep most of these to a slice of the 2^32 inputs."""

import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import BUILD

FAULTY_KERNEL = BUILD / "tests/prove/faulty_kernel.so"
LONE_INPUT = 1234567891
AROUND_IT = f"--shard {(LONE_INPUT + 2**31) // 2**24 + 1}/256"
# The only steps lie within 2^17 of zero. The output zero point picks the kernel's fault.
RESCALE = "prove rescale --dialect tvm-upward --multiplier 1518500250 --shift -9"
QUANTIZE = "prove quantize --dialect onnx --scale 0.1"

# Answers as exactq does, but for a change that the test supplies.
RELAY = """
import json, subprocess, sys
real = subprocess.Popen([sys.argv[1], "eval", "-"], stdin=-1, stdout=-1, text=True)
for line in sys.stdin:
    print(line, end="", file=real.stdin, flush=True)
    pairs = zip(json.loads(line)["x"], json.loads(real.stdout.readline())["y"])
    print(json.dumps({"y": [%s for x, y in pairs]}), flush=True)
"""


def relay(exactq, change):
    return "--command", shlex.join([sys.executable, "-c", RELAY % change, str(exactq.path)])


def ranges_of(report):
    return [(keys["first"], keys["last"]) for keys in report["sets"][0]["ranges"]]


def assert_replay_fails(exactq, report):
    replay = shlex.split(report["replay"])
    assert exactq.run("", *replay[1:]).returncode == 1
    assert exactq.run("replay --target reference", report["saved"]).returncode == 0


# Verifies: LIB-1, QUANT-1
def test_every_f32(exactq):
    report = exactq.json(0, QUANTIZE, "--zero-point", -3)
    assert (report["kind"], report["inputs"], report["differing"]) == ("proof", 2**32, 0)


def test_one_wrong_input_in_2_to_the_32(exactq):
    report = exactq.json(1, RESCALE, "--out-zero-point", 1, "--kernel", FAULTY_KERNEL)
    assert (report["inputs"], report["differing"]) == (2**32, 1)
    assert ranges_of(report) == [(LONE_INPUT, LONE_INPUT)]
    assert (report["case"]["x"], report["case"]["expect"]) == ([LONE_INPUT], {"y": [127]})
    assert report["got"] == {"y": [126]}
    assert_replay_fails(exactq, report)


def test_a_sample_misses_it_and_claims_no_proof(exactq):
    job = f"{RESCALE} --out-zero-point 1 --sample --kernel"
    assert exactq.json(0, job, FAULTY_KERNEL)["kind"] == "sample"
    text = exactq.run(job, FAULTY_KERNEL).stdout
    assert "a sample, not a proof" in text
    assert "Proved" not in text


@pytest.mark.parametrize("fault", [2, 4], ids=["output left unwritten", "wrong only in a batch"])
def test_faults_that_one_element_may_not_show(exactq, fault):
    job = f"{RESCALE} {AROUND_IT} --out-zero-point {fault} --kernel"
    report = exactq.json(1, job, FAULTY_KERNEL)
    assert ranges_of(report) == [(LONE_INPUT, LONE_INPUT)]
    assert_replay_fails(exactq, report)


def test_a_crash_is_a_finding_with_a_case(exactq):
    report = exactq.json(1, f"{RESCALE} {AROUND_IT} --out-zero-point 3 --kernel", FAULTY_KERNEL)
    assert not report["complete"]
    assert LONE_INPUT in report["case"]["x"]
    assert_replay_fails(exactq, report)


@pytest.mark.parametrize("shift", [0, -7, -23])
def test_the_range_in_which_the_shortcut_overflows(exactq, shift):
    job = f"prove rescale --dialect tvm-upward --out i32 --multiplier {2**30} --shift {shift}"
    report = exactq.json(1, f"{job} --shard 256/256 --kernel", FAULTY_KERNEL)
    assert ranges_of(report) == [(2**31 - 2**-shift, 2**31 - 1)]
    assert report["differing"] == 2**-shift


@pytest.mark.parametrize("flags", ["--shift 5", "--shift -1 --out i32"], ids=["declared", "skips"])
def test_a_kernel_that_takes_nothing_proves_nothing(exactq, flags):
    job = f"prove rescale --dialect tflite --multiplier 5 {flags} --kernel"
    done = exactq.run(job, FAULTY_KERNEL)
    assert done.returncode == 2
    assert "nothing was compared" in done.stderr


@pytest.mark.parametrize("indices", [range(3), range(1, 4)])
def test_shards_add_up(exactq, indices):
    job = "prove requantize --dialect tflite --in i16 --scale 1,3 --out-scale 200"
    wrong_on_sevens = relay(exactq, "y ^ (x % 7 == 0)")
    reports = [exactq.json(1, job, *wrong_on_sevens, "--shard", f"{i}/3") for i in indices]
    assert sorted(report["shard"] for report in reports) == [1, 2, 3]
    assert sum(report["inputs"] for report in reports) == 2 * 2**16
    sevens = sum(x % 7 == 0 for x in range(-(2**15), 2**15))
    assert sum(report["differing"] for report in reports) == 2 * sevens


def test_jobs_do_not_change_the_result(exactq):
    job = f"prove rescale --dialect tvm-upward --out i32 --multiplier {2**30} --shift -24"
    job += " --shard 128/128 --kernel"
    one, three = (exactq.json(1, job, FAULTY_KERNEL, "--jobs", n) for n in (1, 3))
    assert one["sets"] == three["sets"]


def test_a_command_is_judged_inside_the_domain_unless_asked(exactq):
    job = f"{QUANTIZE} --in f16"
    nan_gives_low = relay(exactq, "-128 if x == 'nan' else y")
    report = exactq.json(0, job, *nan_gives_low)
    assert (report["inputs"], report["differing"]) == (2**16, 0)
    assert report["outside_domain"] == report["outside_domain_differing"] == 2046
    assert exactq.json(1, f"{job} --everywhere", *nan_gives_low)["differing"] == 2046


def test_a_command_is_refused_32_bit_inputs_with_an_estimate(exactq):
    done = exactq.run(QUANTIZE, *relay(exactq, "y"))
    assert done.returncode == 2
    assert "would take about" in done.stderr


NARROW_SETS = [
    {"op": "quantize", "in": "f16", "out": "f8e4m3fn", "scale": [0.3], "saturate": False},
    {"op": "quantize", "in": "bf16", "out": "u2", "scale": [1e-3], "zero_point": [1]},
    {"op": "dequantize", "in": "i4", "out": "f16", "scale": [0.1, 9000], "zero_point": [-2, 3]},
    {"op": "dequantize", "in": "f8e5m2", "out": "f32", "scale": [1e-40]},
    {"op": "requantize", "in": "u8", "out": "i32", "scale": [7], "out_scale": 0.01},
]
WIDE_SETS = [
    {"op": "quantize", "in": "f32", "out": "i4", "scale": [0.3]},
    {"op": "dequantize", "in": "i32", "out": "f32", "scale": [1e-41], "zero_point": [-7]},
]


def lines(sets):
    return "\ufeff" + "".join(json.dumps(s | {"dialect": "onnx"}) + "\r\n\r\n" for s in sets)


# Verifies: LIB-1
@pytest.mark.parametrize("target", ["reference", "scalar", "native", "neon", "armv7", "z15"])
def test_a_file_of_sets_on_each_kind_of_target(exactq, target):
    listing = {entry["name"]: entry for entry in exactq.json(0, "targets")["targets"]}
    if not listing[target]["available"]:
        assert not listing[target]["required"]
        pytest.skip(f"{target} cannot run here")
    job = f"prove --sets - --target {target} --everywhere --sample"
    report = exactq.json(0, job, text=lines(NARROW_SETS))
    assert report["proved"]
    assert [entry["inputs"] for entry in report["sets"]] == [2**16, 2**16, 16, 16, 256, 256]
    assert report["emulated"] == listing[target]["emulated"]
    assert exactq.json(0, f"{job} --shard 3/4", text=lines(WIDE_SETS))["inputs"] > 500_000


def test_an_op_picks_its_lines_from_a_file(exactq):
    report = exactq.json(0, "prove dequantize --sets -", text=lines(NARROW_SETS))
    assert report["inputs"] == 16 + 16 + 256


def test_the_first_list_of_a_line_counts_its_channels(exactq):
    line = {"op": "rescale", "dialect": "tflite", "in": "i8", "out": "i8", "shift": [-1, -2]}
    text = json.dumps(line | {"multiplier": [2**30, 2**30]})
    assert exactq.json(0, "prove --sets -", text=text)["inputs"] == 2 * 256


def test_the_text_says_what_was_and_was_not_proved(exactq):
    text = exactq.run("prove dequantize --dialect tflite --scale 0.5,2").stdout
    assert "Proved" in text
    assert "Not proved: other parameters and layouts" in text


def test_a_wide_output_names_its_model(exactq):
    job = "prove dequantize --dialect onnx --in i32 --scale 0.1 --shard 1/4096"
    assert exactq.json(0, job)["model_held_to_mpfr_on"] > 512
    text = exactq.run(job).stdout
    assert "matched MPFR" in text
    assert "reference's bits" not in text


def test_the_sets_are_not_saved_over(exactq):
    (exactq.folder / "sets").write_text(lines(NARROW_SETS))
    assert exactq.run("prove --sets sets --save ./sets").returncode == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_stops_cleanly_and_claims_no_proof(exactq, jobs):
    command = [exactq.path, *QUANTIZE.split(), "--target", "scalar", "--jobs", jobs, "--json"]
    command += ["--zero-point", ",".join(map(str, range(100)))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None and not catches_interrupts(process.pid):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        report = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert (report["complete"], report["proved"]) == (False, False)


def catches_interrupts(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("SigCgt:")[1].split()[0], 16) >> (signal.SIGINT - 1) & 1


@pytest.mark.parametrize(
    ("job", "text", "cause"),
    [
        (f"{QUANTIZE} --in f64", None, "2^64"),
        ("prove choose_params --dialect onnx", None, "no single input"),
        ("prove", None, "name an op"),
        (f"{QUANTIZE} --shard 5/4", None, "--shard"),
        (f"{QUANTIZE} --shard 1/0", None, "--shard"),
        (f"{QUANTIZE} --shard 1", None, "--shard"),
        (f"{QUANTIZE} --axis 99", None, "axis"),
        (f"{QUANTIZE} --axis -9", None, "axis"),
        (f"{QUANTIZE} --block 4", None, "block"),
        (f"{QUANTIZE} --axis 0 --block -4", None, "--block"),
        (f"{QUANTIZE} --axis 0 --layout OI", None, "--layout"),
        ("prove --sets -", lines([WIDE_SETS[0] | {"axis": 99}]), "axis"),
        ("prove --sets -", lines([WIDE_SETS[0] | {"axis": 1, "shape": [1, 3]}]), "scale"),
        ("prove --sets -", lines([WIDE_SETS[0] | {"shape": [0]}]), "shape"),
        ("prove rescale --dialect tosa-double --multiplier 1376784203 --shift 38", None, "-7"),
        (f"{QUANTIZE} --jobs -1", None, "--jobs"),
        (f"{QUANTIZE} --sets -", "", "--sets"),
        ("prove --sets -", "", "no parameters"),
        ("prove --sets -", '\n{"op":"quantize","axes":0}', ":2: axes"),
        ("prove dequantize --dialect onnx --in i2 --scale 1 --shard 1/9", None, "nothing"),
    ],
)
def test_refusals(exactq, job, text, cause):
    done = exactq.run(job, text=text)
    assert done.returncode == 2
    assert cause in done.stderr
