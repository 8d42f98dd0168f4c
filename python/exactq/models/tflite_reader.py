"""Reads the first subgraph of a .tflite file."""

import math
import mmap
import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tflite

from exactq.models import tflite_runtimes
from exactq.models.graph import Array, Layer, Model, ModelError, NotModelledError, Tensor
from exactq.models.tflite_ops import CALLS, MOVES, Operand, Operator

DTYPES = {
    code: np.dtype(name.lower())
    for name, code in vars(tflite.TensorType).items()
    if name.lower() in np.sctypeDict and name != "BFLOAT16" and not name.endswith("INT4")
}
OP_NAMES: dict[int, str] = {
    code: name for name, code in vars(tflite.BuiltinOperator).items() if name.isupper()
}


def vector(table: Any, field: str) -> Array:
    """The library gives 0 for a vector that was left out."""
    values = getattr(table, f"{field}AsNumpy")()
    return values if isinstance(values, np.ndarray) else np.zeros(0, np.int32)


def checked(index: int, count: int, what: str) -> int:
    if not 0 <= index < count:
        raise ValueError(f"it names {what} {index}, but has {count}")
    return index


class File:
    """The file is mapped. Its pages are let go after each read, so they do not add up."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.root = tflite.Model.GetRootAs(self.memory)
        self.buffers = [self.buffer(index) for index in range(self.root.BuffersLength())]

    def let_go(self) -> None:
        self.memory.madvise(mmap.MADV_DONTNEED)

    def buffer(self, index: int) -> Array:
        table = self.root.Buffers(index)
        # A model may keep its data behind the FlatBuffer.
        if table.Offset() > 1:
            return np.frombuffer(self.memory, np.uint8, table.Size(), table.Offset())
        data = vector(table, "Data")
        self.let_go()
        return data

    def copy(self, values: Array) -> Array:
        copy = values.astype(values.dtype.newbyteorder("="))
        self.let_go()
        return copy

    def operand(self, table: Any) -> Operand:
        name = (table.Name() or b"").decode(errors="replace")
        dtype, shape = DTYPES.get(table.Type()), tuple(vector(table, "Shape").tolist())
        if min(shape, default=0) < 0:
            raise ValueError(f"the tensor {name!r} has a negative size")
        data = self.buffers[checked(table.Buffer(), len(self.buffers), "buffer")]
        constant = None
        if table.Sparsity():
            dtype = None
        elif dtype and not table.IsVariable() and (data.size or math.prod(shape) == 0):
            if data.nbytes != math.prod(shape) * dtype.itemsize:
                raise ValueError(f"the data of the tensor {name!r} does not fill its shape")
            constant = partial(self.copy, data.view(dtype.newbyteorder("<")).reshape(shape))
        signature = vector(table, "ShapeSignature").tolist()
        sizes = signature if len(signature) == len(shape) and not constant else shape
        tensor = Tensor(name, dtype, tuple(None if size < 0 else size for size in sizes), constant)
        parameters = table.Quantization()
        if not parameters:
            return Operand(tensor, shape, np.zeros(0, np.float32), np.zeros(0, np.int64), 0)
        scales, zero_points = vector(parameters, "Scale"), vector(parameters, "ZeroPoint")
        axis = parameters.QuantizedDimension()
        return Operand(tensor, shape, self.copy(scales), self.copy(zero_points), axis)

    def op_name(self, index: int) -> str:
        table = self.root.OperatorCodes(checked(index, self.root.OperatorCodesLength(), "opcode"))
        table.Version()  # Converters write it at the very end, so it shows the smallest truncation.
        code: int = max(table.BuiltinCode(), table.DeprecatedBuiltinCode())
        if code == tflite.BuiltinOperator.CUSTOM:
            return f"CUSTOM {(table.CustomCode() or b'').decode(errors='replace')!r}"
        return OP_NAMES.get(code, f"BUILTIN {code}")

    def layer(self, index: int, table: Any, operands: list[Operand]) -> Layer:
        name = self.op_name(table.OpcodeIndex())
        inputs = tuple(
            None if tensor == -1 else checked(tensor, len(operands), "tensor")
            for tensor in vector(table, "Inputs").tolist()
        )
        outputs = tuple(
            checked(t, len(operands), "tensor") for t in vector(table, "Outputs").tolist()
        )
        layer = partial(Layer, index, name, inputs, outputs)
        if name not in CALLS and name not in MOVES:
            return layer(not_judged="exactq has no arithmetic for this op")
        if len(outputs) != 1 or not inputs or inputs[0] is None:
            raise ValueError(f"layer {index} ({name}) lacks its input or its one output")
        given = [None if tensor is None else operands[tensor] for tensor in inputs]
        operator = Operator(name, given, operands[outputs[0]], table)
        try:
            if any(operand and operand.tensor.dtype is None for operand in [*given, operator.y]):
                raise NotModelledError("it has a tensor that is sparse, or of a type such as int4")
            if name in MOVES:
                return layer(move=MOVES[name](operator))
            varies = name in ("FULLY_CONNECTED", "CONV_2D", "DEPTHWISE_CONV_2D") and any(
                operand and not operand.tensor.constant for operand in given[1:]
            )
            return layer(call=CALLS[name](operator), has_run_time_parameters=varies)
        except NotModelledError as why:
            return layer(not_judged=str(why))

    def model(self, path: Path) -> Model:
        graph = self.root.Subgraphs(checked(0, self.root.SubgraphsLength(), "subgraph"))
        operands = [self.operand(graph.Tensors(i)) for i in range(graph.TensorsLength())]
        layers = [
            self.layer(i, graph.Operators(i), operands) for i in range(graph.OperatorsLength())
        ]
        inputs, outputs = (
            tuple(checked(t, len(operands), "tensor") for t in vector(graph, side).tolist())
            for side in ("Inputs", "Outputs")
        )
        # A runtime cannot show a tensor that holds no numbers, such as a variable's handle.
        shown = [t for layer in layers for t in layer.outputs if operands[t].tensor.dtype]
        self.let_go()
        return Model(
            path,
            [operand.tensor for operand in operands],
            layers,
            inputs,
            outputs,
            "tflite",
            ("litert-xnnpack", "litert", "tflite-micro", "cmsis-nn"),
            partial(tflite_runtimes.record, path, shown),
        )


def read(path: Path) -> Model:
    try:
        return File(path).model(path)
    except (struct.error, TypeError, IndexError, OverflowError) as error:
        raise ModelError(f"{path}: the file is truncated or damaged") from error
    except ValueError as error:
        raise ModelError(f"{path}: the file is truncated or damaged: {error}") from error
