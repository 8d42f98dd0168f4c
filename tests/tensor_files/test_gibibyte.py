"""A tensor of 1 GiB streams through `exactq run`."""

import numpy as np
import pytest
from helpers import EXACTQ, run


@pytest.mark.parametrize(
    "flags",
    ["dynamic_quantize", "quantize --out u8 --scale s.npy --zero-point z.npy --axis 1 --block 32"],
)
def test_it_needs_under_100_mb(tmp_path, flags):
    x_path, y_path = tmp_path / "x.npy", tmp_path / "y.npy"
    x = np.lib.format.open_memmap(x_path, "w+", np.float32, (2**14, 2**14))
    x[0, 0], x[-1, -1] = -20, 490
    x.flush()
    np.save(tmp_path / "s.npy", np.full((2**14, 2**9), 2, np.float16))
    np.save(tmp_path / "z.npy", np.full((2**14, 2**9), 10, np.uint8))
    words = [*flags.split(), x_path, "-o", y_path, "--dialect", "onnx"]
    # A child's peak starts at its parent's, so the parent must be a small program.
    run("time", "--format=%M", "--output=peak_kib", EXACTQ, "run", *words, cwd=tmp_path)
    assert int((tmp_path / "peak_kib").read_text()) * 1024 < 100e6
    y = np.load(y_path, mmap_mode="r").ravel()
    assert (y[0], y[1:-1].min(), y[1:-1].max(), y[-1]) == (0, 10, 10, 255)
    x_path.unlink()
    y_path.unlink()
