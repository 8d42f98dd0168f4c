"""The AVX-512 kernels' machine code, run by Bochs."""

import random
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import BUILD, SOURCE, assert_check_passes, ops_and_dialects, run

BOCHS = SOURCE / "scripts/bochs/run"
EMULATOR = {"EXACTQ_EMULATOR_AVX512": f'exec {shlex.quote(str(BOCHS))} "$1"'}


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    program = tmp_path_factory.mktemp("bochs") / "probe"
    source = Path(__file__).with_name("probe.c")
    run("x86_64-linux-gnu-gcc", "-D_GNU_SOURCE", "-O1", "-static", source, "-o", program)
    return program


def test_streams_and_exit_status_pass_through(probe):
    data = random.Random(1).randbytes(100_003)
    done = subprocess.run([BOCHS, probe, "echo"], input=data, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (7, data, b"")


def test_a_guard_page_stops_the_program(probe):
    assert subprocess.run([BOCHS, probe, "overread"]).returncode == -signal.SIGSEGV


def test_bochs_rounds_f16_ties_wrongly(probe):
    """Ties to even gives 3c00. Once Bochs does, judge f16 below too."""
    assert run(BOCHS, probe, "half") == "3c01"


def without_f16_results(arguments):
    """Splits a check into those whose types never make the kernel round to f16."""
    parts = {
        "block_quantize --dialect ggml": ["--format q8_K", "--format mxfp4"],
        "block_quantize --dialect ggml-avx2": [],
        "block_quantize --dialect ggml-fma": ["--format q8_K"],
        "block_quantize --dialect ggml-neon": [],
        "dequantize --dialect onnx": ["--out f32", "--out bf16"],
        "dequantize --dialect pytorch": ["--out f32", "--out bf16"],
        "dequantize --dialect xnnpack": ["--out f32"],
        "quantize --dialect onnx": ["--in f64", "--precision f32", "--precision bf16"],
    }
    return [[*arguments, *flags.split()] for flags in parts.get(" ".join(arguments), [""])]


@pytest.fixture(scope="module")
def worker():
    run("cmake", "--build", BUILD, "--target", "worker_gcc_x86_64")


@pytest.mark.usefixtures("worker")
@pytest.mark.parametrize(
    "arguments", [a for pair in ops_and_dialects() for a in without_f16_results(pair)], ids=" ".join
)
def test_kernels_give_the_references_bits(arguments):
    assert_check_passes(arguments, "avx512", 100, **EMULATOR)
