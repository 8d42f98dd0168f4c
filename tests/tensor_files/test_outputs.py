"""No command destroys a file that it reads, or writes only some of its outputs."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import EXACTQ

QUANTIZE = "run quantize --dialect onnx --scale s.npy"
DYNAMIC = "run dynamic_quantize --dialect onnx"


@pytest.fixture(autouse=True)
def _among_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("x", "q.scale"):
        np.save(name, np.float32([1, 2]))
    np.save("s", np.float32(0.5))
    np.save("t", np.int8([2, 4]))
    Path("kernel").write_text("old")
    Path("soft.npy").symlink_to("x.npy")
    Path("hard.npy").hardlink_to("x.npy")
    Path("dangling.npy").symlink_to("new.scale.npy")


def shell(words):
    return subprocess.run(["sh", "-c", f'"$0" {words}', EXACTQ], capture_output=True, text=True)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}


def expect_no_change(words, cause):
    before = contents()
    done = shell(words)
    assert done.returncode == 2
    assert cause in done.stderr
    assert contents() == before


@pytest.mark.parametrize(
    "words",
    [
        f"{QUANTIZE} x.npy -o x.npy",
        f"{QUANTIZE} x.npy -o ./soft.npy",
        f"{QUANTIZE} soft.npy -o hard.npy",
        f"{QUANTIZE} - -o x.npy < x.npy",
        f"{QUANTIZE} x.npy -o s.npy",
        f"{QUANTIZE} x.npy --compare t.npy -o t.npy",
        f"{QUANTIZE} x.npy --kernel kernel -o kernel",
        f"{QUANTIZE} x.npy --command 'sh \"kernel\"' -o kernel",
        f"{QUANTIZE} x.npy -o /dev/fd/3 3>> x.npy",
        f"{DYNAMIC} q.scale.npy -o y.npy --save-params q",
        f"{DYNAMIC} x.npy -o ./new.scale.npy --save-params new",
        f"{DYNAMIC} x.npy -o dangling.npy --save-params new",
        "identify quantize --scale s.npy --probe s.npy",
    ],
)
def test_an_output_is_no_other_file(words):
    expect_no_change(words, "is the same file as")


@pytest.mark.parametrize("words", [f"{QUANTIZE} x.npy -o y.npy >> x.npy", "eval kernel >> kernel"])
def test_standard_output_is_no_input(words):
    expect_no_change(words, "both an input and standard output")


def test_all_outputs_change_or_none():
    expect_no_change(f"{DYNAMIC} x.npy -o /dev/full --save-params q", "No space")
    Path("q.zero_point.npy").symlink_to("/dev/full")
    expect_no_change(f"{DYNAMIC} x.npy -o t.npy --save-params q", "No space")


def test_a_late_failure_puts_the_old_files_back():
    blocks_a_rename = f"mkdir q.scale.npy; exec {EXACTQ} eval -"
    Path("q.scale.npy").rename("q.zero_point.npy")
    before = contents()
    done = shell(f"{DYNAMIC} x.npy -o t.npy --save-params q --command '{blocks_a_rename}'")
    assert done.returncode == 2
    assert "q.scale.npy: Is a directory" in done.stderr
    Path("q.scale.npy").rmdir()
    assert contents() == before


@pytest.mark.parametrize("way", ["/dev/stdout >>", "/dev/stdout | cat >>", "/dev/fd/3 3>>"])
def test_a_descriptor_is_appended_to(way):
    expected = io.BytesIO()
    np.save(expected, np.int8([2, 4]))
    assert shell(f"{QUANTIZE} x.npy -o {way} kernel").returncode == 0
    assert Path("kernel").read_bytes() == b"old" + expected.getvalue()


def test_a_link_to_a_new_file_is_followed():
    assert shell(f"{QUANTIZE} x.npy -o dangling.npy").returncode == 0
    assert np.load("new.scale.npy").tolist() == [2, 4]
