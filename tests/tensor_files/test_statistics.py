"""The statistics of `exactq run`, held to NumPy's on inputs that crowd the limits."""

import numpy as np
import pytest

SHAPE = (3, 67, 5)


def near_the_limits(random, scale, zero_point, dtype):
    limit = random.choice([np.iinfo(dtype).min, np.iinfo(dtype).max, 0], SHAPE)
    offset = random.choice([0, 0.44, 0.46, 0.4999, 0.5, 0.5001, 0.54, 0.56, 1, 300], SHAPE)
    x = ((limit - zero_point + offset * random.choice([-1, 1], SHAPE)) * scale).astype(np.float32)
    x.flat[[5, 300, 1004]] = np.nan, np.inf, -np.inf
    return x


@pytest.mark.parametrize("dtype", [np.int8, np.uint16])
@pytest.mark.parametrize(
    ("axis", "block", "dialect", "rounding"),
    [
        *((*layout, "onnx", np.rint) for layout in [(None, 0), (1, 0), (2, 0), (1, 8), (2, 2)]),
        (1, 0, "scale=divide,round=floor,zero=after", np.floor),
    ],
)
def test_each_layout(exactq, axis, block, dialect, rounding, dtype):
    random = np.random.default_rng(1)
    shape = [size if block else 1 for size in SHAPE]
    flags = ""
    if axis:
        shape[axis] = -(-SHAPE[axis] // (block or 1))
        flags = f"--axis {axis}" + f" --block {block}" * bool(block)
    signs = [-1, 1] if dialect == "onnx" else [1]
    scale = (random.uniform(0.01, 3, shape) * random.choice(signs, shape)).astype(np.float32)
    zero_point = random.integers(0, 100, shape).astype(dtype)
    np.save(exactq.folder / "s.npy", scale if block else scale.ravel())
    np.save(exactq.folder / "z.npy", zero_point if block else zero_point.ravel())
    if block:
        spread = np.arange(SHAPE[axis]) // block
        scale, zero_point = scale.take(spread, axis), zero_point.take(spread, axis)
    x = near_the_limits(random, scale, zero_point.astype(int), dtype)
    np.save(exactq.folder / "x.npy", x)

    words = f"run quantize x.npy -o y.npy --scale s.npy --zero-point z.npy {flags}"
    report = exactq.json(0, words, "--dialect", dialect)
    level = rounding(x / scale).astype(float) + zero_point
    limits = np.iinfo(dtype)
    assert report["saturated"] == np.count_nonzero((level < limits.min) | (level > limits.max))
    assert report["nans"] == 1
    error = abs((np.load(exactq.folder / "y.npy").astype(float) - zero_point) * scale - x)
    assert report["max_error"] == error[np.isfinite(error)].max()
