"""What each TFLite operator does, as a call of the reference or as a move of data."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import tflite

from exactq.models.graph import Array, Call, Case, NotModelledError, Tensor, require, type_name
from exactq.models.restating import block_diagonal

Caller = Callable[..., Call]
Mover = Callable[..., Sequence[Array]]

RELUS = {
    "RELU": (0.0, math.inf),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
    "RELU_0_TO_1": (0.0, 1.0),
}
ACTIVATIONS = {
    code: RELUS[name] for name, code in vars(tflite.ActivationFunctionType).items() if name in RELUS
}
MAX_BLOCK = 1 << 16
MICRO = ("tflite-micro", "cmsis-nn", "cmsis-nn-single")
OPTIMIZED = ("litert-optimized", "litert-optimized-arm")
DELEGATED = ("litert-xnnpack", "litert-xnnpack-arm")


@dataclass(frozen=True)
class Operand:
    tensor: Tensor
    shape: tuple[int, ...]
    """As it is before any input is resized."""
    scales: Array
    zero_points: Array
    axis: int

    @property
    def type(self) -> str:
        assert self.tensor.dtype is not None
        return type_name(self.tensor.dtype)

    @property
    def is_float(self) -> bool:
        return self.type.startswith("f")

    def parameters(self, prefix: str = "", *, per_axis: bool = False) -> Case:
        require(not self.is_float, "it computes in float")
        require(self.scales.size, "it computes on plain integers")
        require(self.scales.size == 1 or per_axis, "its activations have a scale for each channel")
        zero_points = self.zero_points if self.zero_points.size else np.zeros(1, np.int64)
        shared = zero_points[:1] if np.all(zero_points == zero_points[0]) else zero_points
        return {f"{prefix}scale": self.scales, f"{prefix}zero_point": shared}


@dataclass(frozen=True)
class Operator:
    name: str
    inputs: list[Operand | None]
    y: Operand
    table: Any

    @property
    def x(self) -> Operand:
        return self.input(0)

    def optional(self, place: int) -> Operand | None:
        return self.inputs[place] if place < len(self.inputs) else None

    def input(self, place: int) -> Operand:
        operand = self.optional(place)
        if operand is None:
            raise ValueError(f"a {self.name} lacks its input {place}")
        return operand

    def option(self, kind: str, name: str, otherwise: Any = 0) -> Any:
        """A runtime takes zeros for a table of options that is left out."""
        stored = self.table.BuiltinOptions()
        if not stored or self.table.BuiltinOptionsType() != getattr(tflite.BuiltinOptions, kind):
            return otherwise
        options = getattr(tflite, kind)()
        options.Init(stored.Bytes, stored.Pos)
        return getattr(options, name)()

    def activation(self, kind: str) -> tuple[float, float] | None:
        code = self.option(kind, "FusedActivationFunction")
        require(not code or code in ACTIVATIONS, "its fused activation is not a clamp")
        return ACTIVATIONS.get(code)

    def case(self, op: str) -> Case:
        return {"op": op, "out": self.y.type, **self.x.parameters(), **self.y.parameters("out_")}


# Layers with weights ------------------------------------------------------------------------------


def sliding(operator: Operator, kind: str) -> Callable[[Array, Sequence[int]], Case]:
    """Gives a function from the input and the window's size to the attributes."""
    option = partial(operator.option, kind)
    stride = [option("StrideH"), option("StrideW")]
    is_pool = kind == "Pool2DOptions"
    dilation = [1, 1] if is_pool else [option("DilationHFactor"), option("DilationWFactor")]
    is_same = option("Padding") == tflite.Padding.SAME
    if min(stride) < 1:
        raise ValueError(f"a {operator.name} has a stride below 1")

    def attributes(x: Array, window: Sequence[int]) -> Case:
        padding = []
        for length, taps, step, gap in zip(x.shape[1:3], window, stride, dilation, strict=True):
            # SAME starts a window at each step, and puts the odd row of padding last.
            last_end = (length - 1) // step * step + (taps - 1) * gap + 1
            total = max(last_end - length, 0) if is_same else 0
            padding += [total // 2, total - total // 2]
        size = {"window": list(window)} if is_pool else {"dilation": dilation}
        return {"stride": stride, "padding": padding, **size}

    return attributes


def bias_types(operator: Operator, kind: str) -> tuple[Case, Case]:
    """As LiteRT and tflite-micro take it. The type picks the kernel for i16, so it matters even
    where there is no bias. Each then follows an option, and they have opposite defaults."""
    wide, bias = {"bias_type": "i64"}, operator.optional(2)
    if bias:
        own = {} if bias.type == "i32" else {"bias_type": bias.type}
        return own, own
    if operator.x.type != "i16":
        return {}, {}
    if operator.name == "DEPTHWISE_CONV_2D":
        return wide, wide
    named, types = operator.option(kind, "QuantizedBiasType"), tflite.TensorType
    return wide if named == types.INT64 else {}, {} if named == types.INT32 else wide


def stand_ins(operator: Operator, is_grouped: bool) -> dict[str, str]:
    """For each runtime that lacks its usual kernel for these weights, the one whose kernel runs."""
    weights = operator.input(1)
    # The delegate declines i16, weights that vary, and u8 ones that name a quantized dimension.
    is_declined = (
        operator.x.type == "i16"
        or not weights.tensor.constant
        or (weights.type == "u8" and weights.axis != 0)
    )
    if is_grouped:
        return dict.fromkeys(OPTIMIZED + (DELEGATED if is_declined else ()), "litert-reference")
    return dict(zip(DELEGATED, OPTIMIZED, strict=True)) if is_declined else {}


def with_weights(operator: Operator, op: str, kind: str, groups: int = 1) -> Caller:
    case = operator.case(op) | operator.input(1).parameters("w_", per_axis=True)
    weights, biases = operator.input(1), operator.optional(2)
    if weights.scales.size > 1 and weights.axis != (3 if op == "depthwise_conv2d" else 0):
        raise NotModelledError("its weights' scales do not lie along the output channels")
    activation = operator.activation(kind)
    # A bias of rank 1 may name any quantized dimension, and no kernel reads it.
    bias_scale = biases.scales if biases and biases.scales.size else None
    litert_bias, micro_bias = bias_types(operator, kind)
    dialect_of = stand_ins(operator, groups > 1)

    def call(x: Array, w: Array, bias: Array | None = None, **attributes: Any) -> Call:
        if groups > 1:
            w = block_diagonal(w.reshape(groups, -1, *w.shape[1:]), case["w_zero_point"])
        whole = case | attributes | ({} if bias is None else {"bias": bias})
        usual = Call(whole | litert_bias, x, w, activation=activation, bias_scale=bias_scale)
        micro = replace(usual, case=whole | micro_bias)
        instead = dict.fromkeys(MICRO if micro_bias != litert_bias else (), micro)
        return replace(usual, instead=instead, dialect_of=dialect_of)

    return call


def convolution(op: str, kind: str, operator: Operator) -> Caller:
    groups = operator.x.shape[-1] // max(operator.input(1).shape[-1], 1) if op == "conv2d" else 1
    plain, attributes = with_weights(operator, op, kind, groups), sliding(operator, kind)

    def call(x: Array, w: Array, bias: Array | None = None) -> Call:
        return plain(x, w, bias, **attributes(x, w.shape[1:3]))

    return call


def fully_connected(operator: Operator) -> Caller:
    kind = "FullyConnectedOptions"
    plain = with_weights(operator, "fully_connected", kind)
    keeps_rank = operator.option(kind, "KeepNumDims")
    require(not operator.option(kind, "WeightsFormat"), "its weights are shuffled")

    def call(x: Array, w: Array, bias: Array | None = None) -> Call:
        return plain(x if keeps_rank else x.reshape(-1, w.shape[-1]), w, bias)

    return call


# Other layers -------------------------------------------------------------------------------------


def pairwise(operator: Operator) -> Caller:
    op, kind = operator.name.lower(), f"{operator.name.title()}Options"
    case = operator.case(op) | operator.input(1).parameters("w_")
    activation = operator.activation(kind)
    scales = np.concatenate([case[key] for key in ("scale", "w_scale", "out_scale")])
    may_shift = op != "mul" and operator.x.type == "i16" and np.all(np.frexp(scales)[0] == 0.5)
    if may_shift and operator.option(kind, "PotScaleInt16", True):
        raise NotModelledError("i16 scales that are all powers of two have a kernel of their own")
    return lambda x, w: Call(case, x, w, activation=activation)


def pool(op: str, operator: Operator) -> Caller:
    kind = "Pool2DOptions"
    case, attributes = operator.case(op), sliding(operator, kind)
    window = [operator.option(kind, "FilterHeight"), operator.option(kind, "FilterWidth")]
    activation = operator.activation(kind)
    return lambda x: Call(case | attributes(x, window), x, activation=activation)


def mean(operator: Operator) -> Caller:
    case, keeps_rank = operator.case("mean"), operator.option("ReducerOptions", "KeepDims")

    def call(x: Array, listed: Array) -> Call:
        axes = sorted({range(x.ndim)[axis] for axis in listed.ravel().tolist()})
        if keeps_rank:
            return Call(case | {"axes": axes}, x)
        # The optimized kernel for images runs only if the axes are kept. The reference picks it by
        # the rank of 4, so one more dimension leaves the usual kernel.
        shape = [size for axis, size in enumerate(x.shape) if axis not in axes]
        return Call(case | {"axes": axes}, x[..., None], restore=lambda y: y.reshape(shape))

    return call


def elementwise(operator: Operator) -> Caller:
    case = operator.case(operator.name.lower())
    require(operator.x.type != "i16", "exactq has no arithmetic for this op in i16")
    if operator.name == "SOFTMAX":
        case["beta"] = operator.option("SoftmaxOptions", "Beta")
    return lambda x: Call(case, x)


def relu(operator: Operator) -> Caller:
    """Every set of LiteRT's kernels uses the reference one. tflite-micro's RELU6 only clamps, in
    the input's scale, whatever the output's is."""
    case, limits = operator.case("requantize"), RELUS[operator.name]
    unscaled = case | operator.x.parameters("out_")

    def call(x: Array) -> Call:
        clamp = Call(unscaled, x, activation=limits)
        return Call(
            case,
            x,
            activation=limits,
            instead=dict.fromkeys(MICRO if operator.name == "RELU6" else (), clamp),
            dialect_of=dict.fromkeys(OPTIMIZED + DELEGATED, "litert-reference"),
        )

    return call


def conversion(operator: Operator) -> Caller:
    x, y = operator.x, operator.y
    if not x.is_float and not y.is_float:
        case = operator.case("requantize")
    else:
        quantized = y if x.is_float else x
        case = {"op": operator.name.lower(), "out": y.type, **quantized.parameters(per_axis=True)}
        if quantized.scales.size > 1:
            case["axis"] = quantized.axis
    return lambda values: Call(case, values)


CALLS: dict[str, Callable[[Operator], Caller]] = {
    "FULLY_CONNECTED": fully_connected,
    "CONV_2D": partial(convolution, "conv2d", "Conv2DOptions"),
    "DEPTHWISE_CONV_2D": partial(convolution, "depthwise_conv2d", "DepthwiseConv2DOptions"),
    "AVERAGE_POOL_2D": partial(pool, "average_pool2d"),
    "MAX_POOL_2D": partial(pool, "max_pool2d"),
    "MEAN": mean,
    **dict.fromkeys(("ADD", "SUB", "MUL"), pairwise),
    **dict.fromkeys(("SOFTMAX", "LOGISTIC", "TANH"), elementwise),
    **dict.fromkeys(RELUS, relu),
    **dict.fromkeys(("QUANTIZE", "DEQUANTIZE"), conversion),
}


# Moves of data ------------------------------------------------------------------------------------


def integers(option: Array | int) -> list[int]:
    """The library gives 0 for a vector that was left out."""
    return list(option.tolist()) if isinstance(option, np.ndarray) else []


def reshape(operator: Operator) -> Mover:
    stored = integers(operator.option("ReshapeOptions", "NewShapeAsNumpy")) or operator.y.shape

    def move(x: Array, shape: Array | None = None) -> list[Array]:
        return [x.reshape(shape.tolist() if shape is not None and shape.ndim == 1 else stored)]

    return move


def squeeze(operator: Operator) -> Mover:
    axes = tuple(integers(operator.option("SqueezeOptions", "SqueezeDimsAsNumpy")))
    return lambda x: [x.squeeze(axes or None)]


def pad(operator: Operator) -> Mover:
    zero = 0 if operator.y.is_float else next(iter(operator.y.zero_points.tolist()), 0)

    def move(x: Array, widths: Array, value: Array | None = None) -> list[Array]:
        filling = zero if value is None else value.item()
        return [np.pad(x, widths.reshape(x.ndim, 2), constant_values=filling)]

    return move


def phases(blocks: Array) -> list[tuple[slice, ...]]:
    """For each place in a block, the index that takes that place from every block of an image."""
    sizes = blocks.tolist()
    if min(sizes) < 1 or math.prod(sizes) > MAX_BLOCK:
        raise ValueError(f"it has blocks of {sizes}")
    along = ([slice(first, None, size) for first in range(size)] for size in [1, *sizes])
    return list(itertools.product(*along))


def space_to_batch(operator: Operator) -> Mover:
    """With `batch_to_space`, it is how converters dilate a convolution whose batch is not fixed."""
    padded = pad(operator)

    def move(x: Array, blocks: Array, widths: Array) -> list[Array]:
        (x,) = padded(x, np.pad(widths, [(1, x.ndim - 1 - len(widths)), (0, 0)]))
        return [np.concatenate([x[phase] for phase in phases(blocks)])]

    return move


def batch_to_space(x: Array, blocks: Array, crops: Array) -> list[Array]:
    parts = np.split(x, len(phases(blocks)))
    shape = np.array(parts[0].shape)
    shape[1 : 1 + blocks.size] *= blocks
    y = np.empty(shape, x.dtype)
    for phase, part in zip(phases(blocks), parts, strict=True):
        y[phase] = part
    return [y[tuple(slice(first, -last or None) for first, last in [(0, 0), *crops.tolist()])]]


def require_one_scale(operator: Operator) -> None:
    y = operator.y
    for x in map(operator.input, range(len(operator.inputs))):
        require(np.array_equal(x.scales, y.scales), "it rescales its inputs")
        require(np.array_equal(x.zero_points, y.zero_points), "it rescales its inputs")


def concatenation(operator: Operator) -> Mover:
    require_one_scale(operator)
    require(not operator.activation("ConcatenationOptions"), "it has a fused activation")
    axis = operator.option("ConcatenationOptions", "Axis")
    return lambda *parts: [np.concatenate(parts, axis)]


def pack(operator: Operator) -> Mover:
    require_one_scale(operator)
    axis = operator.option("PackOptions", "Axis")
    return lambda *parts: [np.stack(parts, axis)]


def strided_slice(operator: Operator) -> Mover:
    option = partial(operator.option, "StridedSliceOptions")
    if option("EllipsisMask") or option("NewAxisMask") or option("Offset"):
        raise NotModelledError("it has an ellipsis, a new axis or an offset")
    open_begin, open_end, dropped = option("BeginMask"), option("EndMask"), option("ShrinkAxisMask")

    def move(x: Array, begins: Array, ends: Array, steps: Array) -> list[Array]:
        index: list[int | slice] = []
        for axis, (begin, end, step) in enumerate(np.stack([begins, ends, steps], 1).tolist()):
            first = None if open_begin >> axis & 1 else begin
            last = None if open_end >> axis & 1 else end
            index.append(first or 0 if dropped >> axis & 1 else slice(first, last, step))
        return [np.asarray(x[tuple(index)])]

    return move


def shape_of(operator: Operator) -> Mover:
    return lambda x: [np.array(x.shape, operator.y.tensor.dtype)]


MOVES: dict[str, Callable[[Operator], Mover]] = {
    "RESHAPE": reshape,
    "SQUEEZE": squeeze,
    "EXPAND_DIMS": lambda _: lambda x, axis: [np.expand_dims(x, axis.item())],
    "TRANSPOSE": lambda _: lambda x, order: [x.transpose(order.tolist())],
    "PAD": pad,
    "PADV2": pad,
    "SPACE_TO_BATCH_ND": space_to_batch,
    "BATCH_TO_SPACE_ND": lambda _: batch_to_space,
    "CONCATENATION": concatenation,
    "PACK": pack,
    "STRIDED_SLICE": strided_slice,
    "SHAPE": shape_of,
}
