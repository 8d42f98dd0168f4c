"""Reads an .onnx file, with the onnx package."""

import graphlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper, shape_inference

from exactq.models import onnx_calls, onnx_moves, onnx_runtime
from exactq.models.graph import Array, Layer, Model, ModelError, NotModelledError
from exactq.models.onnx_groups import (
    ACCUMULATORS,
    CLAMPS,
    DEQUANTIZE,
    OPERATORS,
    QUANTIZE,
    Group,
    Node,
    Wiring,
)
from exactq.models.onnx_shapes import infer, tensor_of
from exactq.models.onnx_values import Values

Result = TypeVar("Result")
Constants = dict[str, Callable[[], Array]]
DOMAINS = ("", "ai.onnx")
ARITHMETIC = (*onnx_calls.PRODUCTS, *onnx_calls.OTHERS, "ReduceMean")
MOVES = (*onnx_moves.MOVES, *onnx_moves.OWN, *CLAMPS)
DAMAGE = (
    *(DecodeError, ValueError, KeyError, IndexError, TypeError, AttributeError),
    *(onnx.checker.ValidationError, shape_inference.InferenceError),
)


def node_of(index: int, proto: onnx.NodeProto, opset: int) -> Node:
    """An op of another domain is named with it, so that it is never taken for a standard one."""
    is_known = proto.domain in DOMAINS or (
        proto.domain == "com.microsoft" and proto.op_type in (*OPERATORS, QUANTIZE, DEQUANTIZE)
    )
    op = proto.op_type if is_known else f"{proto.domain}.{proto.op_type}"
    given = {each.name: helper.get_attribute_value(each) for each in proto.attribute}
    attributes = {
        k: v.decode(errors="replace") if isinstance(v, bytes) else v for k, v in given.items()
    }
    if not all(isinstance(name, str) for name in (op, *proto.input, *proto.output)):
        raise ValueError(f"a name in node {index} is not UTF-8")
    if not any(proto.output[:1]):
        raise ValueError(f"node {index} has no output")
    outputs = tuple(proto.output[: max(i for i, name in enumerate(proto.output) if name) + 1])
    return Node(index, op, tuple(proto.input), outputs, attributes, opset, proto)


def in_order(nodes: list[Node], given: set[str]) -> list[Node]:
    """The file's order, unless a node comes before one that it reads, as some tools leave them."""
    writer = {name: node.index for node in nodes for name in node.outputs}
    sources = {}
    for node in nodes:
        for name in filter(None, set(node.inputs) - given - writer.keys()):
            raise ValueError(f"nothing gives {name!r}, which node {node.index} reads")
        sources[node.index] = [writer[name] for name in node.inputs if name and name in writer]
    if all(earlier < index for index in sources for earlier in sources[index]):
        return nodes
    return [nodes[index] for index in graphlib.TopologicalSorter(sources).static_order()]


def guarded(work: Callable[[Values], Result], values: Values) -> Result:
    """A node that lacks an input or an attribute does not fit its tensors either."""
    try:
        return work(values)
    except (KeyError, TypeError, AttributeError, MemoryError) as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error


def fold(path: Path, node: Node, constants: Constants) -> None:
    """Makes a constant of what only rearranges or converts constants."""
    is_conversion = node.op in (QUANTIZE, DEQUANTIZE)
    is_simple = is_conversion or node.op in (*onnx_moves.MOVES, "Cast")
    if not is_simple or not all(name in constants for name in node.inputs if name):
        return
    sources = {name: constants[name] for name in node.inputs if name}

    def work(place: int, values: Values) -> Array:
        if is_conversion:
            return onnx_moves.conversion_of_constant(node, values)
        return onnx_moves.by_onnx(node, [values.get(name) for name in node.inputs])[place]

    def read(place: int) -> Array:
        try:
            return work(place, {name: get() for name, get in sources.items()})
        except (*DAMAGE, MemoryError, NotModelledError) as error:
            raise ModelError(
                f"{path}: cannot work out node {node.index} ({node.op}): {error}"
            ) from error

    constants |= {name: partial(read, place) for place, name in enumerate(node.outputs)}


def without_twins(nodes: list[Node], constants: Constants) -> Iterator[Node]:
    """Some tools give each reader of a tensor its own QuantizeLinear. The later ones just copy."""
    firsts: dict[object, str] = {}
    for node in nodes:
        given = [name for name in node.inputs[1:] if name]
        if (
            node.op == QUANTIZE
            and node.inputs[0] not in constants
            and constants.keys() >= set(given)
        ):
            parameters = [
                repr((each.dtype, each.tolist())) for each in (constants[n]() for n in given)
            ]
            first = firsts.setdefault(
                (node.inputs[0], str(node.attributes), *parameters), node.outputs[0]
            )
            if first != node.outputs[0]:
                node = replace(node, op="Identity", inputs=(first,), attributes={})
        yield node


class Reader:
    def __init__(self, path: Path) -> None:
        self.path, model = path, onnx.load(path, format="protobuf", load_external_data=False)
        graph = model.graph
        opsets = [each.version for each in model.opset_import if each.domain in DOMAINS]
        if not opsets or not graph.output:
            raise ValueError("it lacks its opset or its outputs")
        self.constants: Constants = {
            each.name: partial(self.read_initializer, each) for each in graph.initializer
        }
        self.inputs = [each.name for each in graph.input if each.name not in self.constants]
        self.outputs = [each.name for each in graph.output]
        given = [*self.inputs, *self.constants]
        listed = [node_of(index, proto, opsets[0]) for index, proto in enumerate(graph.node)]
        nodes = in_order(listed, set(given))
        for node in nodes:
            fold(path, node, self.constants)
        names = dict.fromkeys([*given, *(name for node in listed for name in node.outputs)])
        if not all(isinstance(name, str) for name in names):
            raise ValueError("a tensor's name is not UTF-8")
        types = infer(model, nodes)
        self.tensors = [
            tensor_of(name, types.get(name), self.constants.get(name)) for name in names
        ]
        self.index = {name: index for index, name in enumerate(names)}
        self.wiring = Wiring(list(without_twins(nodes, self.constants)), set(self.outputs))
        self.widened = onnx_runtime.widened_pairs(self.wiring)

    def read_initializer(self, proto: onnx.TensorProto) -> Array:
        own = onnx.TensorProto()
        own.CopyFrom(proto)  # Reading external data would store it in the model for good.
        try:
            return np.asarray(numpy_helper.to_array(own, str(self.path.parent)))
        except DAMAGE as error:
            raise ModelError(f"{self.path}: cannot read {proto.name!r}: {error}") from error

    def has_type(self, names: Sequence[str], *kinds: type) -> bool:
        dtypes = (self.tensors[self.index[name]].dtype for name in names)
        return all(any(np.issubdtype(d, kind) for kind in kinds) if d else False for d in dtypes)

    def is_plain_pool(self, group: Group) -> bool:
        """Whether a MaxPool is the reference's, and needs no conversion."""
        x, y = group.operands[0], group.results[0]
        given = group.node.attributes
        is_simple = max(given.get("dilations") or [1]) == 1 and not group.clamp
        return is_simple and x[1:3] == y[1:3] and self.has_type([x.values], np.int8, np.uint8)

    def work_of(self, group: Group) -> dict[str, Callable[[Values], Any]]:
        """The layer's `call` or its `move`."""
        node, op = group.node, group.node.op
        if node.attributes.get("channels_last"):
            raise NotModelledError(
                "it has been optimized for one machine; give the model as it was"
            )
        if op in (QUANTIZE, DEQUANTIZE):
            return {"call": partial(onnx_calls.conversion, group)}
        if op == "DynamicQuantizeLinear":
            return {"call": partial(onnx_calls.dynamic_quantization, group)}
        if group.label in ACCUMULATORS:
            return {"call": partial(onnx_calls.accumulators, group)}
        if op in ARITHMETIC and group.is_qdq:
            return {"call": partial(onnx_runtime.qdq_call, group, self.widened)}
        if op in ARITHMETIC and group.results[0].scale:
            return {"call": partial(onnx_calls.arithmetic, group)}
        if op == "MaxPool" and len(node.outputs) > 1:
            raise NotModelledError("the places of its maxima are not modelled")
        if op == "Resize" and not onnx_moves.only_repeats(node):
            raise NotModelledError("it does more than repeat elements")
        if op == "MaxPool" and self.is_plain_pool(group):
            return {"call": partial(onnx_calls.max_pool, group)}
        if op in onnx_moves.ON_SHAPES:
            kind = np.integer if op == "Cast" else np.int64
            if self.has_type([*node.inputs, *node.outputs], kind):
                return {"move": partial(onnx_moves.move, group)}
        elif op in MOVES and (op != "LeakyRelu" or group.results[0].scale):
            return {"move": partial(onnx_moves.move, group)}
        is_float = group.label == "QGemm" or self.has_type(node.outputs[:1], np.floating)
        raise NotModelledError(
            "it computes in float" if is_float else "exactq has no arithmetic for it"
        )

    def layer(self, group: Group) -> Layer:
        names, outputs = group.names, tuple(self.index[each.values] for each in group.results)
        place = group.node.index, group.label, tuple(self.index[name] for name in names), outputs
        try:
            ((kind, work),) = self.work_of(group).items()
        except NotModelledError as why:
            return Layer(*place, not_judged=str(why))

        def with_inputs(*inputs: Array) -> Any:
            return guarded(work, dict(zip(names, inputs, strict=True)))

        if kind == "move":
            return Layer(*place, move=with_inputs)
        data = {
            each.values for each in group.operands[: 2 if group.node.op in ("Add", "Mul") else 1]
        }
        varies = not all(name in data or name in self.constants for name in names)
        return Layer(*place, call=with_inputs, has_run_time_parameters=varies)

    def model(self) -> Model:
        groups = self.wiring.groups((*ARITHMETIC, *MOVES), self.constants)
        layers = [self.layer(group) for group in groups]

        def record(inputs: Mapping[int, Array], runtime: str) -> Iterator[tuple[int, Array]]:
            if runtime != onnx_runtime.X86:
                raise ModelError(f"{runtime} cannot run an .onnx file here; onnxruntime can")
            judged = [layer for layer in layers if not layer.not_judged]
            ends = [
                self.tensors[i]
                for each in judged
                for i in (*each.inputs, *each.outputs)
                if i is not None
            ]
            wanted = {
                each.name: None
                for each in ends
                if not each.constant and each.name not in self.inputs
            }
            feeds = {self.tensors[index].name: values for index, values in inputs.items()}
            shown = onnx_runtime.record(self.path, self.wiring, self.constants, wanted, feeds)
            return ((self.index[name], values) for name, values in shown)

        inputs, outputs = (
            tuple(map(self.index.__getitem__, n)) for n in (self.inputs, self.outputs)
        )
        runtimes = (onnx_runtime.X86,)
        return Model(self.path, self.tensors, layers, inputs, outputs, "onnx", runtimes, record)


def read(path: Path) -> Model:
    try:
        return Reader(path).model()
    except DAMAGE as error:
        raise ModelError(f"{path}: is truncated or damaged, or no ONNX model: {error}") from error
