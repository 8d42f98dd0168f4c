"""Turns a group that does arithmetic into a call of the reference."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from exactq.models.graph import Array, Call, Case, require, type_name
from exactq.models.onnx_groups import DEQUANTIZE, Group, Node, Operand
from exactq.models.onnx_moves import by_onnx, clamp_limits
from exactq.models.onnx_values import (
    Quantization,
    Quantized,
    Sliding,
    Values,
    as_image,
    from_image,
    quantization_of,
    quantized_of,
    sliding_of,
)
from exactq.models.restating import block_diagonal

CONVERTED_TYPES = ("f32", "f16", "i32", "i16", "u16", "i8", "u8")


def sliding_keys(sliding: Sliding) -> Case:
    return {"stride": sliding.stride, "padding": np.ravel(sliding.whole_padding)}


def weights_keys(w: Quantized, axis: int, repeats: int = 1) -> Case:
    """`axis` counts the output's channels."""
    given = w.quantization
    is_per_channel = given.axis is None or (given.axis - axis) % w.values.ndim == 0
    require(is_per_channel and not given.block, "its weights' scales are not for output channels")
    require(max(given.scale.ndim, given.zero_point.ndim) < 2, "its weights have a matrix of scales")
    keys = {"w_scale": given.scale, "w_zero_point": given.zero_point}
    return {
        key: np.tile(each, repeats) if each.size > 1 else each.item() for key, each in keys.items()
    }


def convolution(node: Node, x: Quantized, w: Quantized) -> Call:
    image, weights, groups = as_image(x.values), as_image(w.values), node.attributes.get("group", 1)
    if groups * weights.shape[3] != image.shape[3]:
        raise ValueError(f"it has {image.shape[3]} channels, and weights for another number")
    sliding = sliding_of(node, x.values.shape[2:], w.values.shape[2:])
    case: Case = {**weights_keys(w, 0), **sliding_keys(sliding), "dilation": sliding.dilation}
    if groups > 1 and weights.shape[3] == 1:
        op, weights = "depthwise_conv2d", weights.transpose(3, 1, 2, 0)
    else:
        blocks = weights.reshape(groups, -1, *weights.shape[1:])
        op, weights = "conv2d", block_diagonal(blocks, case["w_zero_point"])
    return Call({"op": op, **case}, image, weights, partial(from_image, rank=x.values.ndim))


def gemm(node: Node, x: Quantized, w: Quantized) -> Call:
    given = node.attributes
    require(given.get("alpha", 1) == given.get("beta", 1) == 1, "its alpha or beta is not 1")
    case = {"op": "fully_connected", **weights_keys(w, 0 if given.get("transB") else 1)}
    rows = x.values.T if given.get("transA") else x.values
    return Call(case, rows, w.values if given.get("transB") else w.values.T)


def matrix_product(_node: Node, x: Quantized, w: Quantized) -> Call:
    if w.values.ndim <= 2:
        case = {"op": "fully_connected", **weights_keys(w, -1)}
        shape = (*x.values.shape[:-1], *w.values.shape[1:])
        return Call(case, x.values, np.atleast_2d(w.values.T), lambda y: y.reshape(shape))
    # Each matrix of the batch becomes a group, whose inputs lie side by side in a row.
    require(x.values.ndim > 1, "it multiplies a vector by a batch of matrices")
    batch = np.broadcast_shapes(x.values.shape[:-2], w.values.shape[:-2])
    a, b = (
        np.broadcast_to(each, (*batch, *each.shape[-2:])).reshape(-1, *each.shape[-2:])
        for each in (x.values, w.values)
    )
    count, rows, _ = a.shape
    case = {"op": "fully_connected", **weights_keys(w, -1, count)}
    return Call(
        case,
        a.transpose(1, 0, 2).reshape(rows, -1),
        block_diagonal(b.transpose(0, 2, 1), case["w_zero_point"]),
        lambda y: y.reshape(rows, count, -1).transpose(1, 0, 2).reshape(*batch, rows, -1),
    )


def two_operands(node: Node, x: Quantized, w: Quantized) -> Call:
    w = w.as_type(x.values.dtype)
    return Call({"op": node.op.lower(), **w.quantization.per_tensor("w_")}, x.values, w.values)


def pool(node: Node, x: Quantized) -> Call:
    image = as_image(x.values)
    sliding = sliding_of(node, x.values.shape[2:], node.attributes["kernel_shape"])
    require(sliding.dilation == [1, 1], "a dilated average is not modelled")
    case = {"op": "max_pool2d" if node.op == "MaxPool" else "average_pool2d"}
    keys = {"window": sliding.window, **sliding_keys(sliding)}
    if node.attributes.get("count_include_pad"):
        # The reference counts no padding, so it becomes zeros of the image. ONNX Runtime's integer
        # kernel also counts the overhang, unlike its float one.
        widths = [(0, 0), *sliding.whole_padding, (0, 0)]
        image = np.pad(image, widths, constant_values=x.quantization.zero_point.item())
        del keys["padding"]
    return Call(case | keys, image, restore=partial(from_image, rank=x.values.ndim))


def global_average(_node: Node, x: Quantized) -> Call:
    batch, channels, *sizes = x.values.shape
    image = as_image(x.values if len(sizes) == 2 else x.values.reshape(batch, channels, -1))
    shape = (batch, channels, *[1] * len(sizes))
    return Call({"op": "mean", "axes": [1, 2]}, image, restore=lambda y: y.reshape(shape))


def reduce_mean(group: Group, values: Values, x: Quantized) -> Call:
    """Exporters write a global average so too."""
    node, shape, rank = group.node, x.values.shape, x.values.ndim
    given = values[node.input(1)].tolist() if node.input(1) else node.attributes.get("axes", [])
    require(given, "it names no axes")
    axes = sorted(range(rank)[axis] for axis in given)
    kept = [axis for axis in range(rank) if axis not in axes]
    rows = x.values.transpose(*kept, *axes).reshape(math.prod(shape[i] for i in kept), 1, -1, 1)
    sizes = [1 if axis in axes else size for axis, size in enumerate(shape)]
    sizes = sizes if node.attributes.get("keepdims", 1) else [shape[axis] for axis in kept]

    def restore(y: Array) -> Array:
        if not group.reshape:
            return y.reshape(sizes)
        return by_onnx(
            group.reshape, [y.reshape(sizes), *map(values.get, group.reshape.inputs[1:])]
        )[0]

    return Call({"op": "mean", "axes": [1, 2]}, rows, restore=restore)


def softmax(node: Node, x: Quantized) -> Call:
    shape = x.values.shape
    if node.opset < 13:  # It then runs over the axis and all after it.
        rows = x.values.reshape(*shape[: node.attributes.get("axis", 1)], -1)
        return Call({"op": "softmax"}, rows, restore=lambda y: y.reshape(shape))
    axis = node.attributes.get("axis", -1)
    return Call(
        {"op": "softmax"}, x.values.swapaxes(axis, -1), None, lambda y: y.swapaxes(axis, -1)
    )


def sigmoid(_node: Node, x: Quantized) -> Call:
    return Call({"op": "logistic"}, x.values)


PRODUCTS = {"Conv": convolution, "Gemm": gemm, "MatMul": matrix_product}
OTHERS: dict[str, Callable[..., Call]] = {
    "Add": two_operands,
    "Mul": two_operands,
    "AveragePool": pool,
    "GlobalAveragePool": global_average,
    "Softmax": softmax,
    "Sigmoid": sigmoid,
}


def with_bias(call: Call, operand: Operand, values: Values) -> Call:
    bias, scale = values[operand.values], None
    require(bias.ndim < 2 or bias.size == bias.shape[-1], "its bias differs from row to row")
    if bias.dtype == np.float32:  # ONNX Runtime quantizes it so, before it fuses the group.
        product = np.float32(call.case["scale"]) * np.float32(call.case["w_scale"])
        each = Quantization(np.asarray(product), np.zeros((), np.int32), 0)
        bias = each.quantize(bias.ravel())
    elif operand.scale:
        given = quantization_of(operand, values, bias.dtype)
        require(bias.dtype == np.int32 and not given.zero_point.any(), "its bias is not plain i32")
        scale = given.scale.ravel()
    assert call.w is not None
    channels = call.w.shape[3 if call.case["op"] == "depthwise_conv2d" else 0]
    case = call.case | {"bias": np.broadcast_to(bias.ravel(), channels)}
    return replace(call, case=case, bias_scale=scale)


def product(group: Group, values: Values, x: Quantized) -> Call:
    w = quantized_of(group.operands[1], values)
    w = w.as_type(np.int8 if x.values.dtype == np.int8 else w.values.dtype)
    call = PRODUCTS[group.node.op](group.node, x, w)
    call = replace(call, case=call.case | x.quantization.per_tensor())
    has_bias = len(group.operands) > 2 and group.operands[2].values
    return with_bias(call, group.operands[2], values) if has_bias else call


def accumulators(group: Group, values: Values) -> Call:
    x = quantized_of(group.operands[0], values)
    return replace(product(group, values, x.as_type(x.values.dtype)), accumulates_only=True)


def result_quantization(group: Group, values: Values) -> Quantization:
    return quantization_of(group.results[0], values, values[group.operands[0].values].dtype)


def arithmetic(group: Group, values: Values, as_u8: bool = False) -> Call:
    """With `as_u8`, an i8 output is computed as u8, which can round differently."""
    out = result_quantization(group, values)
    require(out.scale.dtype == np.float32, "its scales are not f32")
    ends = Quantized(out.quantize(clamp_limits(group.clamp, values)), out)
    ends = ends.as_type(np.uint8 if as_u8 else out.dtype)
    dtype = ends.values.dtype
    x = quantized_of(group.operands[0], values).as_type(dtype)
    if group.node.op in PRODUCTS:
        call = product(group, values, x)
    elif group.node.op == "ReduceMean":
        call = reduce_mean(group, values, x)
    else:
        others = [quantized_of(operand, values) for operand in group.operands[1:]]
        call = OTHERS[group.node.op](group.node, x, *others)
    case = call.case | x.quantization.per_tensor() | ends.quantization.per_tensor("out_")
    if ends.values.tolist() != [np.iinfo(dtype).min, np.iinfo(dtype).max]:
        case |= {"out_min": ends.values[0], "out_max": ends.values[1]}
    case["out"] = type_name(dtype)
    return replace(call, case=case, gives_i8_as_u8=dtype != out.dtype)


def max_pool(group: Group, values: Values) -> Call:
    """For a group whose input and output have the same parameters, or none."""
    x = quantized_of(group.operands[0], values)
    call, given = pool(group.node, x), x.quantization
    keys = given.per_tensor() | given.per_tensor("out_") | {"out": type_name(given.dtype)}
    return replace(call, case=call.case | keys)


def conversion(group: Group, values: Values) -> Call:
    node, x = group.node, values[group.node.inputs[0]]
    given = quantization_of(
        Operand(node.inputs[0], node.input(1), node.input(2), node), values, x.dtype
    )
    op, out = (
        ("dequantize", given.scale.dtype) if node.op == DEQUANTIZE else ("quantize", given.dtype)
    )
    for name in map(type_name, (x.dtype, out, given.scale.dtype)):
        require(name in CONVERTED_TYPES, f"a model's {name} tensors are not read")
    case = {"op": op, "out": type_name(out), **given.fields()}
    if op == "quantize" and given.scale.dtype != x.dtype:
        case["scale_type"] = type_name(given.scale.dtype)
    return Call(case, x)


def dynamic_quantization(group: Group, values: Values) -> Call:
    case = {"op": "dynamic_quantize", "out": "u8"}
    return Call(case, values[group.node.inputs[0]], gives=("y", "scale", "zero_point"))
