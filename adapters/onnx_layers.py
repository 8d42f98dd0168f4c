"""Turns a layer's case into the one quantized operator of ONNX Runtime that computes it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import layers
import numpy as np
from protocol import NUMPY_TYPES, Array, Case, input_of, padding_of, require, steps_of, window_of

TO_NCHW, TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)
# ONNX Runtime's own operators, beside the standard's.
CONTRIB = "com.microsoft"


@dataclass
class Node:
    operator: str
    inputs: list[Array]
    attributes: dict[str, int | list[int]] = field(default_factory=dict)
    is_nchw: bool = False


def parameters(case: Case, kind: str, prefix: str = "") -> list[Array]:
    """A scale and a zero point, as scalars."""
    scale, zero_point = (layers.list_of(case, prefix + key)[0] for key in ("scale", "zero_point"))
    return [np.array(scale, np.float32), np.array(zero_point, NUMPY_TYPES[case[kind]])]


def around(case: Case, x: Array, *w: Array) -> list[Array]:
    """The order of inputs that the QLinear operators share."""
    return [x, *parameters(case, "in"), *w, *parameters(case, "out", "out_")]


def sliding(case: Case) -> dict[str, int | list[int]]:
    top, bottom, left, right = padding_of(case)
    return {
        "kernel_shape": window_of(case),
        "strides": steps_of(case, "stride"),
        "pads": [top, left, bottom, right],
    }


def pooling(case: Case) -> dict[str, int | list[int]]:
    sides = np.repeat(case["window"], 2)
    require(bool(np.all(padding_of(case) < sides)), "less padding than the window")
    return sliding(case)


def fully_connected(case: Case) -> Node:
    x = input_of(case).reshape(-1, case["shape"][-1])
    w = [layers.w_of(case), *layers.w_parameters(case), layers.bias_of(case)]
    return Node(f"{CONTRIB}.QGemm", around(case, x, *w), {"transB": 1})


def convolution(case: Case) -> Node:
    scales, zero_points = layers.w_parameters(case)
    require(len(set(zero_points)) == 1, "the same w_zero_point for every channel")
    is_depthwise = case["op"] == "depthwise_conv2d"
    w = layers.w_of(case).transpose((3, 0, 1, 2) if is_depthwise else TO_NCHW)
    inputs = around(case, input_of(case).transpose(TO_NCHW), w, scales, zero_points)
    attributes = sliding(case)
    attributes["dilations"] = steps_of(case, "dilation")
    attributes["group"] = case["shape"][3] if is_depthwise else 1
    return Node("QLinearConv", [*inputs, layers.bias_of(case)], attributes, is_nchw=True)


def two_operands(case: Case) -> Node:
    inputs = around(case, input_of(case), layers.w_of(case), *parameters(case, "w_type", "w_"))
    return Node(f"{CONTRIB}.QLinear{case['op'].title()}", inputs)


def average_pool2d(case: Case) -> Node:
    attributes = pooling(case) | {"channels_last": 1}
    return Node(f"{CONTRIB}.QLinearAveragePool", around(case, input_of(case)), attributes)


def max_pool2d(case: Case) -> Node:
    return Node("MaxPool", [input_of(case).transpose(TO_NCHW)], pooling(case), is_nchw=True)


def mean(case: Case) -> Node:
    axes = sorted(axis % 4 for axis in case["axes"])
    require(len(case["shape"]) == 4 and axes == [1, 2], "axes 1 and 2 of four")
    inputs = around(case, input_of(case))
    return Node(f"{CONTRIB}.QLinearGlobalAveragePool", inputs, {"channels_last": 1})


def softmax(case: Case) -> Node:
    require(case.get("beta", 1) == 1, "a beta of 1")
    inputs = around(case, input_of(case))
    return Node(f"{CONTRIB}.QLinearSoftmax", inputs, {"axis": -1, "opset": 13})


def logistic(case: Case) -> Node:
    return Node(f"{CONTRIB}.QLinearSigmoid", around(case, input_of(case)))


NODES: dict[str, Callable[[Case], Node]] = {
    **dict.fromkeys(["conv2d", "depthwise_conv2d"], convolution),
    **dict.fromkeys(["add", "mul"], two_operands),
    **{
        op.__name__: op
        for op in (fully_connected, average_pool2d, max_pool2d, mean, softmax, logistic)
    },
}
