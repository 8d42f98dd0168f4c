"""Turns a case into a TFLite model of one operator, for LiteRT and tflite-micro alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import ModuleType

import flatbuffers
import layers
import numpy as np
from protocol import (
    Array,
    Case,
    UnsupportedError,
    as_convolution,
    axis_of,
    input_of,
    output_shape,
    padding_of,
    require,
    sliding_axes,
    steps_of,
)

TYPES = {
    "f32": "FLOAT32",
    "i64": "INT64",
    "i32": "INT32",
    "i16": "INT16",
    "i8": "INT8",
    "u8": "UINT8",
}
OUTPUTS_BY_INPUT: dict[str, dict[str, tuple[str, ...]]] = {
    "quantize": {"f32": ("i8", "u8", "i16")},
    "dequantize": {"i8": ("f32",), "u8": ("f32",), "i16": ("f32",)},
    "requantize": {
        "i8": ("i8", "u8"),
        "u8": ("i8", "u8"),
        "i16": ("i8", "i16", "i32"),
        "i32": ("i8", "i16"),
    },
}
# The schema's names for each op's operator, and for its table of options.
CONVERSIONS = {
    "quantize": ("QUANTIZE", None),
    "dequantize": ("DEQUANTIZE", None),
    "requantize": ("QUANTIZE", None),
}
LAYERS = {
    "fully_connected": ("FULLY_CONNECTED", "FullyConnectedOptions"),
    "conv2d": ("CONV_2D", "Conv2DOptions"),
    "depthwise_conv2d": ("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions"),
    "add": ("ADD", "AddOptions"),
    "sub": ("SUB", "SubOptions"),
    "mul": ("MUL", "MulOptions"),
    "average_pool2d": ("AVERAGE_POOL_2D", "Pool2DOptions"),
    "max_pool2d": ("MAX_POOL_2D", "Pool2DOptions"),
    "mean": ("MEAN", "ReducerOptions"),
    "softmax": ("SOFTMAX", "SoftmaxOptions"),
    "logistic": ("LOGISTIC", None),
    "tanh": ("TANH", None),
}
SAME, VALID = 0, 1
# The real limits of NONE, RELU, RELU_N1_TO_1 and RELU6, in the schema's order.
ACTIVATIONS = ((-math.inf, math.inf), (0, math.inf), (-1, 1), (0, 6))


@dataclass
class Tensor:
    kind: str
    shape: Sequence[int]
    scales: Sequence[float] = ()
    zero_points: Sequence[float] = ()
    axis: int = 0
    constant: Array | None = None


@dataclass
class Model:
    """`feeds` are the values of the first operands, and the other operands are constants."""

    op: str
    operands: list[Tensor]
    output: Tensor
    feeds: list[Array]
    options: dict[str, float] = field(default_factory=dict)


def require_conversion(case: Case) -> None:
    outputs = OUTPUTS_BY_INPUT[case["op"]].get(case["in"], ())
    require(case["out"] in outputs, "a pair of types that the operator has")
    require(len(case["x"]) > 0, "an element")
    for key in layers.LAYER_KEYS:
        require(key not in case, f"no {key}")
    if case["op"] == "requantize":
        require(axis_of(case) is None, "one scale")
        if case["in"] == "i32" or (case["in"] == "i16" and case["out"] != "i8"):
            require(case["zero_point"] == [0], "zero point 0")
        if case["in"] == "i16" and case["out"] != "i8":
            require(case["out_zero_point"] == 0, "output zero point 0")
    elif case["in"] == "i16":
        require(axis_of(case) is None and case["zero_point"] == [0], "one scale, and zero point 0")


def output_of(case: Case, shape: list[int]) -> Tensor:
    zero_points = layers.list_of(case, "out_zero_point")
    return Tensor(case["out"], shape, layers.list_of(case, "out_scale"), zero_points)


def conversion(case: Case) -> Model:
    require_conversion(case)
    op, shape, axis = case["op"], case["shape"], axis_of(case)
    x = Tensor(case["in"], shape)
    y = output_of(case, shape) if op == "requantize" else Tensor(case["out"], shape)
    quantized = y if op == "quantize" else x
    quantized.scales, quantized.zero_points = case["scale"], case["zero_point"]
    quantized.axis = 0 if axis is None else axis % len(shape)
    return Model(op, [x], y, [input_of(case)])


def activation_of(case: Case) -> int:
    """The fused activation that gives this clamp. An end that lies near a tie does not count,
    since LiteRT's kernels and its delegate round it in different ways."""
    limits = layers.clamp_of({"out": case["out"]})
    scale, zero_point = (layers.list_of(case, key)[0] for key in ("out_scale", "out_zero_point"))
    for code, ends in enumerate(ACTIVATIONS):
        steps = np.clip(np.array(ends) / scale + zero_point, *limits)
        if np.all(np.abs(steps - layers.clamp_of(case)) < 0.49):
            return code
    raise UnsupportedError("needs a clamp that a fused activation gives")


def sliding_options(case: Case) -> dict[str, float]:
    same = []
    for length, extent, stride in sliding_axes(case):
        total = max((length - 1) // stride * stride + extent - length, 0)
        same += [total // 2, total - total // 2]
    padding = padding_of(case)
    require(padding == same or not any(padding), "SAME padding or none")
    down, across = steps_of(case, "stride")
    return {"padding": SAME if any(padding) else VALID, "strideH": down, "strideW": across}


def options_of(case: Case) -> dict[str, float]:
    op, activation = case["op"], activation_of(case)
    if op in ("mean", "softmax", "logistic", "tanh"):
        require(activation == 0, "no clamp")
        return {"keepDims": True} if op == "mean" else {"beta": case.get("beta", 1)}
    options: dict[str, float] = {"fusedActivationFunction": activation}
    if op in layers.POOLS:
        options["filterHeight"], options["filterWidth"] = case["window"]
        options |= sliding_options(case)
    if op in ("conv2d", "depthwise_conv2d"):
        options["dilationHFactor"], options["dilationWFactor"] = steps_of(case, "dilation")
        options |= sliding_options(case)
    if op == "depthwise_conv2d":
        options["depthMultiplier"] = layers.channel_count(case) // case["shape"][3]
    return options


def layer(case: Case) -> Model:
    require(len(case["x"]) > 0, "an element")
    op = case["op"]
    x = Tensor(case["in"], case["shape"], case["scale"], layers.list_of(case, "zero_point"))
    y = output_of(case, output_shape(case))
    model = Model(op, [x], y, [input_of(case)], options_of(case))
    if op == "mean":
        axes = np.array(case["axes"], np.int32)
        model.operands.append(Tensor("i32", axes.shape, constant=axes))
    if "w" in case:
        scales, zero_points = layers.w_parameters(case)
        w = Tensor(case["w_type"], case["w_shape"], scales.tolist(), zero_points.tolist())
        model.operands.append(w)
        if op in layers.WITH_TWO_OPERANDS:
            model.feeds.append(layers.w_of(case))
        else:
            w.axis, w.constant = layers.channel_axis(case), layers.w_of(case)
            kind, bias = case.get("bias_type", "i32"), layers.bias_of(case)
            products = (scales * np.float32(case["scale"][0])).tolist()
            model.operands.append(Tensor(kind, bias.shape, products, [0] * scales.size, 0, bias))
    return model


def convolution_of_zeros(case: Case) -> Model:
    """A CONV_2D whose last step is this requantize."""
    require(case["out"] == "i8", "i8 output")
    scale, w_scales, bias = as_convolution(case)
    x = {"in": "i8", "shape": [1, 1, 1, 1], "x": [0], "scale": [scale]}
    w = {"w_type": "i8", "w_shape": [bias.size, 1, 1, 1], "w": [1] * bias.size, "w_scale": w_scales}
    y = {key: value for key, value in case.items() if key.startswith("out")}
    return layer({"op": "conv2d", **x, **w, "bias": bias.tolist(), **y})


def model_of(case: Case) -> Model:
    return layer(case) if case["op"] in LAYERS else conversion(case)


def serialize(schema: ModuleType, model: Model) -> bytes:
    """Each runtime brings its own copy of the schema. The output is the last tensor."""
    tensors, buffers = [], [schema.BufferT()]
    for source in [*model.operands, model.output]:
        tensor = schema.TensorT(list(source.shape), getattr(schema.TensorType, TYPES[source.kind]))
        if source.scales:
            tensor.quantization = schema.QuantizationParametersT(
                scale=source.scales, zeroPoint=source.zero_points, quantizedDimension=source.axis
            )
        if source.constant is not None:
            tensor.buffer = len(buffers)
            buffers.append(schema.BufferT(data=source.constant.ravel().view(np.uint8)))
        tensors.append(tensor)
    operator, table = {**CONVERSIONS, **LAYERS}[model.op]
    node = schema.OperatorT(inputs=list(range(len(model.operands))), outputs=[len(tensors) - 1])
    if table:
        node.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        node.builtinOptions = getattr(schema, f"{table}T")(**model.options)
    code = getattr(schema.BuiltinOperator, operator)
    graph = schema.SubGraphT(tensors, list(range(len(model.feeds))), node.outputs, [node])
    codes = [schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)]
    whole = schema.ModelT(version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(whole.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
