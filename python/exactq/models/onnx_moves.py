"""The ONNX ops that have one possible result, so that no runtime needs a dialect for them.

Most only move or select elements. Between DequantizeLinear and QuantizeLinear, libexactq converts
on both sides, and that is also how ONNX Runtime fills the tables of its fused forms.
"""

from collections.abc import Callable, Sequence

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator

from exactq.models.graph import Array, require
from exactq.models.onnx_groups import DEQUANTIZE, Group, Node, Operand
from exactq.models.onnx_values import (
    Values,
    as_image,
    from_image,
    quantization_of,
    quantized_of,
    sliding_of,
)

# ONNX's own evaluator does these.
MOVES = """
    Concat Constant ConstantOfShape DepthToSpace Expand Flatten Gather Identity Pad Reshape Shape
    Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze
""".split()  # noqa: SIM905
# It does these too, where they work out a shape.
ON_SHAPES = ("Add", "Sub", "Mul", "Div", "Cast")


def by_onnx(node: Node, inputs: Sequence[Array | None]) -> list[Array]:
    feeds = {f"x{i}": values for i, values in enumerate(inputs) if values is not None}
    names = [f"x{i}" if f"x{i}" in feeds else "" for i in range(len(inputs))]
    outputs = [f"y{i}" for i in range(len(node.outputs))]
    try:
        given, wanted = (
            [helper.make_empty_tensor_value_info(n) for n in side] for side in (feeds, outputs)
        )
        alone = helper.make_node(node.op, names, outputs)
        alone.attribute.extend(
            each for each in node.proto.attribute if each.name in node.attributes
        )
        evaluator = ReferenceEvaluator(
            helper.make_graph([alone], "", given, wanted), {"": node.opset}
        )
        return [np.asarray(values) for values in evaluator.run(None, feeds)]
    except (RuntimeError, AssertionError, AttributeError) as error:
        raise ValueError(error) from error


def clamp_limits(node: Node | None, values: Values) -> Array:
    """The least and the greatest value that a Relu or a Clip lets through."""
    limits = [-np.inf, np.inf]
    if node and node.op == "Relu":
        limits[0] = 0
    elif node:
        for side, name in enumerate(("min", "max")):
            given = values[node.input(1 + side)].item() if node.input(1 + side) else limits[side]
            limits[side] = node.attributes.get(name, given)
    return np.array([min(limits), limits[1]], np.float32)


def clamp(node: Node | None, x: Array, values: Values) -> Array:
    least, greatest = clamp_limits(node, values)
    return np.clip(x, least, greatest).astype(x.dtype) if node else x


def max_pool(node: Node, x: Array) -> Array:
    sliding = sliding_of(node, x.shape[2:], node.attributes["kernel_shape"])
    least = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    return from_image(sliding.windows(as_image(x), least).max(axis=(4, 5)), x.ndim)


def resize(node: Node, x: Array, *rest: Array | None) -> Array:
    """Runtimes round the coordinates in their own ways, except where elements are just repeated."""
    scales, sizes = (rest[0], None) if node.opset < 11 else [*rest, None, None][1:3]
    if sizes is not None and sizes.size:
        scales = sizes / np.array(x.shape)
    is_whole = scales is not None and scales.size == x.ndim and not np.any(scales % 1)
    require(is_whole, "it does not enlarge by whole factors")
    for axis, scale in enumerate(np.ravel(scales if scales is not None else [])):
        x = np.repeat(x, int(scale), axis)
    return x


def only_repeats(node: Node) -> bool:
    given = node.attributes
    places = given.get("coordinate_transformation_mode", "half_pixel")
    rounding = given.get("nearest_mode", "round_prefer_floor")
    is_even = (places, rounding) == ("asymmetric", "floor") or (
        places in ("half_pixel", "pytorch_half_pixel") and rounding.startswith("round")
    )
    return (
        given.get("mode", "nearest") == "nearest"
        and "axes" not in given
        and (is_even or node.opset < 11)
    )


def leaky_relu(node: Node, x: Array) -> Array:
    return np.where(x < 0, x * x.dtype.type(node.attributes.get("alpha", 0.01)), x)


OWN: dict[str, Callable[..., Array]] = {
    "MaxPool": max_pool,
    "Resize": resize,
    "LeakyRelu": leaky_relu,
}


def dequantized(operand: Operand, values: Values) -> Array | None:
    if not operand.scale:
        return values.get(operand.values)
    data, quantization = quantized_of(operand, values)
    return quantization.dequantize(data)


def quantized(group: Group, values: Values, floats: Sequence[Array]) -> list[Array]:
    dtype = values[group.operands[0].values].dtype
    return [
        quantization_of(result, values, dtype).quantize(clamp(group.clamp, y, values))
        for result, y in zip(group.results, floats, strict=True)
    ]


def move(group: Group, values: Values) -> list[Array]:
    node, inputs = group.node, [dequantized(operand, values) for operand in group.operands]
    if node.op in ("Relu", "Clip"):
        outputs = [clamp(node, np.asarray(inputs[0]), values)]
    elif node.op in OWN:
        outputs = [OWN[node.op](node, *inputs)]
    else:
        outputs = by_onnx(node, inputs)
    return quantized(group, values, outputs) if group.results[0].scale else outputs


def conversion_of_constant(node: Node, values: Values) -> Array:
    x, operand = values[node.inputs[0]], Operand(node.input(0), node.input(1), node.input(2), node)
    quantization = quantization_of(operand, values, x.dtype)
    return quantization.dequantize(x) if node.op == DEQUANTIZE else quantization.quantize(x)
