"""The fuzzer excuses a user's known findings, and still finds what lies behind them."""

import os
import subprocess

from helpers import BUILD, SOURCE, run

KERNEL = SOURCE / "tests/check/flawed.c"
PROJECT = f"""
cmake_minimum_required(VERSION 3.21)
project(kernel NONE)
find_package(exactq REQUIRED)
exactq_add_fuzz(kernel SOURCES "{KERNEL}" DIALECT tflite KNOWN known.jsonl)
"""


def test_only_the_known_fault_is_excused(exactq, monkeypatch):
    folder = exactq.folder
    monkeypatch.setenv("FAULTS", "overflow")
    accept = "check quantize --dialect tflite --cases 300 --known known.jsonl --accept --kernel"
    assert exactq.json(0, accept, BUILD / "tests/check/flawed.so")["known"]["entries"] == 1
    (folder / "CMakeLists.txt").write_text(PROJECT)
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={folder}/prefix")
    fuzz = ["cmake", "--build", folder / "build", "--target", "fuzz"]
    run(*fuzz, FUZZ_SECONDS="2", FUZZ_SEED="1")

    settings = {"FAULTS": "overflow,underflow", "FUZZ_SECONDS": "60", "FUZZ_SEED": "1"}
    done = subprocess.run(fuzz, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode != 0
    assert "actual          127" in done.stdout + done.stderr
