"""The types and shapes of an ONNX graph's tensors, by ONNX's own inference."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import onnx
from onnx import helper, shape_inference

from exactq.models.graph import Array, Tensor
from exactq.models.onnx_groups import OPERATORS, Node, operator_group

# Inference needs the values only of constants as small as a shape.
SMALL = 64


def stand_in(node: Node) -> onnx.NodeProto:
    """A standard node with the same type and shape of output, for ONNX's shape inference."""
    if node.op in OPERATORS and not node.attributes.get("channels_last"):
        group = operator_group(node)
        if group.results[0].scale:
            inputs = [operand.values for operand in group.operands if operand.scale]
            plain = helper.make_node(group.node.op, inputs, node.outputs)
            plain.attribute.extend(node.proto.attribute)
            return plain
    return node.proto


def in_later_opset(pool: onnx.NodeProto, functions: list[onnx.FunctionProto]) -> onnx.NodeProto:
    """Runtimes drop a last window that starts in the padding. Inference does so from opset 22."""
    name, opsets = f"pool{len(functions)}", [helper.make_opsetid("", 22)]
    functions.append(helper.make_function(__name__, name, pool.input, pool.output, [pool], opsets))
    return helper.make_node(name, pool.input, pool.output, domain=__name__)


def infer(model: onnx.ModelProto, nodes: Sequence[Node]) -> dict[str, onnx.TypeProto]:
    """Quantizers and editors leave stale types of inner tensors, so the file's are not used."""
    graph, describe = model.graph, helper.make_tensor_value_info
    small = [
        each
        for each in graph.initializer
        if each.data_location == 0 and math.prod(each.dims) <= SMALL
    ]
    inputs = {each.name: each for each in graph.input}
    inputs |= {
        each.name: describe(each.name, each.data_type, each.dims) for each in graph.initializer
    }
    functions = list(model.functions)
    plain = [stand_in(node) for node in nodes]
    plain = [
        in_later_opset(proto, functions) if node.attributes.get("ceil_mode") else proto
        for node, proto in zip(nodes, plain, strict=True)
    ]
    bare = helper.make_model(
        helper.make_graph(plain, "", list(inputs.values()), [], small),
        opset_imports=[*model.opset_import, helper.make_opsetid(__name__, 1)],
        functions=functions,
    )
    inferred = shape_inference.infer_shapes(bare, data_prop=True).graph
    types = {each.name: each.type for each in (*inferred.input, *inferred.value_info)}
    return {each.name: each.type for each in graph.output} | types


def tensor_of(
    name: str, kind: onnx.TypeProto | None, constant: Callable[[], Array] | None
) -> Tensor:
    dtype = shape = None
    if kind is not None and kind.tensor_type.elem_type not in (0, onnx.TensorProto.STRING):
        dtype = np.dtype(helper.tensor_dtype_to_np_dtype(kind.tensor_type.elem_type))
    if kind is not None and kind.tensor_type.HasField("shape"):
        sizes = (each.dim_value for each in kind.tensor_type.shape.dim)
        shape = tuple(size if size > 0 else None for size in sizes)
    return Tensor(name, dtype, None if constant else shape, constant)
