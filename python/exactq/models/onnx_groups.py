"""Finds the quantized ops of an ONNX graph, which has two ways to write each.

A QLinearConv names its scales and zero points among its inputs. In a QDQ graph, a float Conv lies
between DequantizeLinear and QuantizeLinear nodes that hold them. Both become the same Group.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from onnx import NodeProto

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
CLAMPS = ("Relu", "Clip")
RESHAPES = ("Reshape", "Flatten", "Squeeze")
PRODUCTS = ("Conv", "Gemm", "MatMul")
WITH_TWO_OPERANDS = (*PRODUCTS, "Add", "Mul")

# The op that each computes, where each operand's values, scale and zero point start among its
# inputs, and where the output's scale and zero point do. Any other input is a bias.
OPERATORS = {
    "QLinearConv": ("Conv", (0, 3), 6),
    "QLinearMatMul": ("MatMul", (0, 3), 6),
    "QGemm": ("Gemm", (0, 3), 7),
    "QLinearAdd": ("Add", (0, 3), 6),
    "QLinearMul": ("Mul", (0, 3), 6),
    "QLinearAveragePool": ("AveragePool", (0,), 3),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", (0,), 3),
    "QLinearSoftmax": ("Softmax", (0,), 3),
    "QLinearSigmoid": ("Sigmoid", (0,), 3),
    "QLinearLeakyRelu": ("LeakyRelu", (0,), 3),
    "QLinearConcat": ("Concat", (), 0),
}
BIAS_PLACES = {"QLinearConv": 8, "QGemm": 6}
ACCUMULATORS = {"MatMulInteger": "MatMul", "ConvInteger": "Conv"}


@dataclass(frozen=True)
class Node:
    index: int
    op: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    opset: int
    proto: NodeProto

    def input(self, place: int) -> str:
        """An input that is left out has an empty name."""
        return self.inputs[place] if place < len(self.inputs) else ""


class Operand(NamedTuple):
    """The names of a tensor and of its parameters. One without a scale is taken as it is."""

    values: str
    scale: str = ""
    zero_point: str = ""
    converter: Node | None = None
    """In a QDQ group, the node that holds the parameters."""


@dataclass(frozen=True)
class Group:
    node: Node
    """The op as it would be in a float graph."""
    label: str
    """The op's name in the file."""
    operands: tuple[Operand, ...]
    results: tuple[Operand, ...]
    clamp: Node | None = None
    reshape: Node | None = None
    """Quantizers leave a ReduceMean in float, and with it the node that flattens its output."""

    @property
    def is_qdq(self) -> bool:
        return self.results[0].converter is not None

    @property
    def names(self) -> list[str]:
        """Of all that it reads, with the first operand's values first."""
        names = [name for operand in self.operands for name in operand[:3]]
        names += [name for result in self.results for name in result[1:3]]
        names += [name for node in (self.clamp, self.reshape) if node for name in node.inputs[1:]]
        return [str(name) for name in dict.fromkeys(names) if name]


def operator_group(node: Node) -> Group:
    """Any node but a QLinear or an integer one stands for itself."""
    operands = [Operand(name) for name in node.inputs]
    op, results = node.op, [Operand(name) for name in node.outputs]
    if node.op in ACCUMULATORS:
        op = ACCUMULATORS[node.op]
        operands = [Operand(node.input(place), "", node.input(place + 2)) for place in (0, 1)]
    elif node.op in OPERATORS:
        op, places, out = OPERATORS[node.op]
        starts = places or range(2, len(node.inputs), 3)
        operands = [
            Operand(node.input(at), node.input(at + 1), node.input(at + 2)) for at in starts
        ]
        if node.op in BIAS_PLACES:
            operands.append(Operand(node.input(BIAS_PLACES[node.op])))
        results = [Operand(node.outputs[0], node.input(out), node.input(out + 1))]
    opset = node.attributes.get("opset", node.opset)
    label = node.proto.op_type if op == "Identity" else node.op
    return Group(replace(node, op=op, opset=opset), label, tuple(operands), tuple(results))


class Wiring:
    """Which node writes each tensor, and which read it."""

    def __init__(self, nodes: Sequence[Node], outputs: Collection[str]) -> None:
        self.nodes, self.outputs = nodes, outputs
        self.writer = {name: node for node in nodes for name in node.outputs if name}
        self.readers: dict[str, list[Node]] = defaultdict(list)
        for node in nodes:
            for name in node.inputs:
                self.readers[name].append(node)

    def only_reader(self, name: str, ops: Collection[str]) -> Node | None:
        """The node, if it is one of `ops` and takes the tensor first, and nothing else needs it."""
        readers = self.readers[name]
        is_alone = len(readers) == 1 and name not in self.outputs
        return (
            readers[0]
            if is_alone and readers[0].op in ops and readers[0].inputs[0] == name
            else None
        )

    def operand(self, name: str) -> Operand:
        node = self.writer.get(name)
        if node is None or node.op != DEQUANTIZE:
            return Operand(name)
        return Operand(node.input(0), node.input(1), node.input(2), node)

    def qdq_group(self, node: Node, constants: Collection[str]) -> Group | None:
        operands = tuple(map(self.operand, node.inputs))
        count = 2 if node.op in WITH_TWO_OPERANDS else len(operands) if node.op == "Concat" else 1
        if len(operands) < count or not all(operand.converter for operand in operands[:count]):
            return None
        clamp = self.only_reader(node.outputs[0], CLAMPS) if len(node.outputs) == 1 else None
        reshape = self.only_reader(node.outputs[0], RESHAPES) if node.op == "ReduceMean" else None
        results = []
        for name in (clamp or reshape or node).outputs:
            last = self.only_reader(name, [QUANTIZE])
            if last is None:
                return None
            results.append(Operand(last.outputs[0], last.input(1), last.input(2), last))
        # The group runs at its middle node's place, where these might not be known yet.
        later = [name for result in results for name in result[1:3]]
        later += [name for each in (clamp, reshape) if each for name in each.inputs[1:]]
        if not all(name in constants for name in later if name):
            return None
        return Group(node, node.op, operands, tuple(results), clamp, reshape)

    def groups(self, known_ops: Collection[str], constants: Collection[str]) -> list[Group]:
        """Leaves out what a QDQ group has taken in, and what only makes a constant."""
        groups, taken = [], set()
        for node in self.nodes:
            if node.index in taken or node.outputs[0] in constants:
                continue
            group = self.qdq_group(node, constants) if node.op in known_ops else None
            groups.append(group or operator_group(node))
            if group:
                inside = [
                    group.clamp,
                    group.reshape,
                    *(result.converter for result in group.results),
                ]
                taken |= {each.index for each in inside if each}
        needed = {name for group in groups for name in group.names} | set(self.outputs)
        return [
            group
            for group in groups
            if group.label != DEQUANTIZE or group.node.outputs[0] in needed
        ]
