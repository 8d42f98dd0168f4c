"""Reads the case of a whole layer, for the adapters of runtimes."""

from collections.abc import Iterator

import numpy as np
from protocol import NUMPY_TYPES, Array, Case

WITH_WEIGHTS = ("fully_connected", "conv2d", "depthwise_conv2d")
WITH_TWO_OPERANDS = ("add", "sub", "mul")
POOLS = ("average_pool2d", "max_pool2d")
LAYER_KEYS = ("w_scale", "bias", "out_min", "out_max")


def list_of(case: Case, key: str) -> list[float]:
    """A parameter of which a case may give one value or a list. Left out, it is 0."""
    values = case.get(key, 0)
    return values if isinstance(values, list) else [values]


def w_of(case: Case) -> Array:
    return np.array(case["w"], NUMPY_TYPES[case["w_type"]]).reshape(case["w_shape"])


def channel_axis(case: Case) -> int:
    """The axis of the weights that counts the output's channels."""
    return 3 if case["op"] == "depthwise_conv2d" else 0


def channel_count(case: Case) -> int:
    return int(case["w_shape"][channel_axis(case)])


def bias_of(case: Case) -> Array:
    kind = np.int64 if case.get("bias_type") == "i64" else np.int32
    return np.full(channel_count(case), np.array(list_of(case, "bias"), kind))


def w_parameters(case: Case) -> tuple[Array, Array]:
    """The scales and zero points of w, with as many of one as of the other."""
    scales, zero_points = np.broadcast_arrays(case["w_scale"], list_of(case, "w_zero_point"))
    return scales.astype(np.float32), zero_points.astype(NUMPY_TYPES[case["w_type"]])


def clamp_of(case: Case) -> tuple[int, int]:
    limits = np.iinfo(NUMPY_TYPES[case["out"]])
    return case.get("out_min", limits.min), case.get("out_max", limits.max)


def window_of(case: Case) -> list[int]:
    return list(case["window"] if "window" in case else case["w_shape"][1:3])


def steps_of(case: Case, key: str) -> list[int]:
    """The stride or the dilation."""
    return list(case.get(key, [1, 1]))


def padding_of(case: Case) -> list[int]:
    return list(case.get("padding", [0, 0, 0, 0]))


def sliding_axes(case: Case) -> Iterator[tuple[int, int, int]]:
    """The input's length, the dilated window's length and the stride: down, then across."""
    for i, size in enumerate(window_of(case)):
        extent = (size - 1) * steps_of(case, "dilation")[i] + 1
        yield case["shape"][1 + i], extent, steps_of(case, "stride")[i]


def output_shape(case: Case) -> list[int]:
    op, shape = case["op"], list(case["shape"])
    if op in WITH_TWO_OPERANDS:
        return list(np.broadcast_shapes(shape, case["w_shape"]))
    for axis in case.get("axes", []):
        shape[axis] = 1
    if op in (*POOLS, "conv2d", "depthwise_conv2d"):
        for i, (length, extent, stride) in enumerate(sliding_axes(case)):
            padded = length + sum(padding_of(case)[2 * i : 2 * i + 2])
            shape[1 + i] = (padded - extent) // stride + 1
    if op in WITH_WEIGHTS:
        shape[-1] = channel_count(case)
    return shape
