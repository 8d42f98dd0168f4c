"""Reads the case of a whole layer, for the adapters of runtimes."""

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
