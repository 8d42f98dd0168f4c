"""A group's tensors at run time, and the geometry of ONNX's sliding windows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from onnx import helper

import exactq
from exactq.models.graph import Array, NotModelledError, require, type_name
from exactq.models.onnx_groups import Node, Operand
from exactq.models.restating import in_other_type

Values = Mapping[str, Array]


class Quantization(NamedTuple):
    """The zero point has the quantized type."""

    scale: Array
    zero_point: Array
    axis: int | None = None
    """None if the parameters are per tensor, or if the op implies their axis."""
    block: int | None = None

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.zero_point.dtype

    def per_tensor(self, prefix: str = "") -> dict[str, Any]:
        """Its keys in a case."""
        is_single = self.scale.size == self.zero_point.size == 1
        require(is_single, "an activation has more than one scale or zero point")
        return {f"{prefix}scale": self.scale.item(), f"{prefix}zero_point": self.zero_point.item()}

    def fields(self) -> dict[str, Any]:
        places = {"axis": self.axis, "block": self.block}
        given = {"scale": self.scale, "zero_point": self.zero_point.astype(np.int32)}
        return given | {name: value for name, value in places.items() if value is not None}

    def quantize(self, x: Array) -> Array:
        return self.convert(exactq.quantize, x, self.dtype)

    def dequantize(self, x: Array) -> Array:
        return self.convert(exactq.dequantize, x, self.scale.dtype)

    def convert(self, op: Any, x: Array, out_type: np.dtype[Any]) -> Array:
        try:
            return np.asarray(op(x, **self.fields(), dialect="onnx", out_type=out_type))
        except exactq.ExactqError as error:
            raise NotModelledError(f"libexactq refuses its {error}") from error


def quantization_of(operand: Operand, values: Values, dtype: np.dtype[Any]) -> Quantization:
    """`dtype` is the quantized type, where no zero point or attribute gives it."""
    attributes = operand.converter.attributes if operand.converter else {}
    if operand.converter and operand.converter.op == "QuantizeLinear":
        is_plain = attributes.get("saturate", 1) and not attributes.get("precision")
        require(is_plain, "its QuantizeLinear has a precision, or does not saturate")
        dtype = helper.tensor_dtype_to_np_dtype(attributes.get("output_dtype") or 2)  # UINT8
    elif attributes.get("output_dtype"):
        kind = helper.tensor_dtype_to_np_dtype(attributes["output_dtype"])
        require(kind == values[operand.scale].dtype, "its output lacks the scale's type")
    scale = values[operand.scale] if operand.scale else np.ones((), np.float32)
    zero_point = values[operand.zero_point] if operand.zero_point else np.zeros((), dtype)
    if not operand.converter or scale.size == 1:
        return Quantization(scale, zero_point)
    return Quantization(
        scale, zero_point, attributes.get("axis", 1), attributes.get("block_size") or None
    )


class Quantized(NamedTuple):
    values: Array
    quantization: Quantization

    def as_type(self, dtype: np.dtype[Any] | type) -> "Quantized":
        for each in self.values.dtype, np.dtype(dtype):
            why = f"it has {type_name(each)} tensors, for which ONNX Runtime has no integer kernel"
            require(each in (np.int8, np.uint8), why)
        if self.values.dtype == dtype:
            return self
        moved = self.quantization._replace(zero_point=in_other_type(self.quantization.zero_point))
        return Quantized(in_other_type(self.values), moved)


def quantized_of(operand: Operand, values: Values) -> Quantized:
    data = values[operand.values]
    quantization = quantization_of(operand, values, data.dtype)
    if quantization.dtype != data.dtype:
        raise ValueError(
            f"{operand.values} is {data.dtype}, but its zero point {quantization.dtype}"
        )
    return Quantized(data, quantization)


def as_image(x: Array) -> Array:
    """Takes NCHW, or NCW as an image of one row, to NHWC."""
    require(x.ndim in (3, 4), "only windows of one or two dimensions are modelled")
    return np.moveaxis(x if x.ndim == 4 else np.expand_dims(x, 2), 1, 3)


def from_image(y: Array, rank: int) -> Array:
    return np.moveaxis(y if rank == 4 else y.squeeze(1), -1, 1)


class Sliding(NamedTuple):
    """Each list is down, then across."""

    window: list[int]
    stride: list[int]
    dilation: list[int]
    padding: list[tuple[int, int]]
    overhang: list[int]
    """What `ceil_mode` adds at the far end, beyond the padding."""

    @property
    def whole_padding(self) -> list[tuple[int, int]]:
        return [(a, b + more) for (a, b), more in zip(self.padding, self.overhang, strict=True)]

    def windows(self, image: Array, fill: float) -> Array:
        """A view whose last two axes run over each output's window."""
        padded = np.pad(image, [(0, 0), *self.whole_padding, (0, 0)], constant_values=fill)
        extents = [
            (size - 1) * gap + 1 for size, gap in zip(self.window, self.dilation, strict=True)
        ]
        view = np.lib.stride_tricks.sliding_window_view(padded, extents, axis=(1, 2))
        (down, across), (rows, columns) = self.stride, self.dilation
        return view[:, ::down, ::across, :, ::rows, ::columns]


def sliding_of(node: Node, sizes: Sequence[int], window: Sequence[int]) -> Sliding:
    given, rank = node.attributes, len(window)
    mode, pads = given.get("auto_pad", "NOTSET"), given.get("pads") or [0] * 2 * rank
    strides, dilations = given.get("strides") or [1] * rank, given.get("dilations") or [1] * rank
    if min(*window, *strides, *dilations) < 1 or min(pads) < 0:
        raise ValueError("a window, stride, dilation or padding is too small")
    axes = [(1, 1, 1, (0, 0), 0)] * (rank == 1)
    for size, length, stride, dilation, before, after in zip(
        sizes, window, strides, dilations, pads[:rank], pads[rank:], strict=True
    ):
        extent, overhang = (length - 1) * dilation + 1, 0
        if mode.startswith("SAME"):
            total = max((size - 1) // stride * stride + extent - size, 0)
            before = (total + (mode == "SAME_LOWER")) // 2
            after = total - before
        elif mode == "VALID":
            before = after = 0
        if given.get("ceil_mode"):
            overhang = (extent - size - before - after) % stride
            # A window may not start beyond the image.
            overhang *= after + overhang < extent
        axes.append((length, stride, dilation, (before, after), overhang))
    return Sliding(*map(list, zip(*axes, strict=True)))
