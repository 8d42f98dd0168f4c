"""A C adapter's block kernels get packed codes, and are guarded like any other."""

import pytest
from helpers import BUILD

KERNEL = ("--kernel", BUILD / "tests/check/block_kernel.so")
CHOOSER = ("--kernel", BUILD / "tests/check/block_chooser.so")
TORCHAO = "block_quantize --dialect torchao"


@pytest.mark.parametrize(
    ("job", "subject"),
    [
        ("block_quantize --dialect ggml", KERNEL),
        ("block_dequantize --dialect ggml", KERNEL),
        ("block_dequantize --dialect torchao", KERNEL),
        (TORCHAO, CHOOSER),
    ],
)
def test_a_sound_kernel_passes_with_no_skip(exactq, job, subject):
    report = exactq.json(0, f"check {job} --cases 40", *subject)
    assert (report["cases"], report["skipped"]) == (40, 0)


def test_only_a_kernel_that_says_so_must_choose_the_tensor_scale(exactq, monkeypatch):
    monkeypatch.setenv("FAULT", "keeps_its_choice")
    exactq.json(0, f"check {TORCHAO} --format nvfp4 --cases 40", *KERNEL)
    exactq.json(1, f"check {TORCHAO} --format nvfp4 --cases 40", *CHOOSER)


@pytest.mark.parametrize(
    ("fault", "job", "words"),
    [
        ("ties_to_even", "block_quantize --dialect ggml", "ggml-neon"),
        ("searches_too_little", TORCHAO, "tensor_scale"),
        ("skips_last_scale", TORCHAO, "scale"),
        ("writes_past_scales", TORCHAO, "outside scales"),
        ("changes_scales", "block_dequantize --dialect torchao", "changed its input, scales"),
    ],
)
def test_a_fault_is_found_and_named(exactq, monkeypatch, fault, job, words):
    monkeypatch.setenv("FAULT", fault)
    done = exactq.run(f"check {job} --cases 1000", *CHOOSER)
    assert done.returncode == 1
    assert words in done.stdout


def test_a_format_that_is_not_declared_is_refused(exactq):
    done = exactq.run("check block_quantize --dialect ggml --format q4_0", *KERNEL)
    assert done.returncode == 2
    assert "format" in done.stderr
