"""A job is one library call: its parameters, and data that suits them."""

import math
import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scripts.targets import ISAS

Array = NDArray[Any]


# These carry the values of exactq.h, or for the first two ops, of job.h.
class Op(IntEnum):
    LOOKUP = -1  # through a table of logistic
    MIN_MAX = 0
    QUANTIZE = 1
    DEQUANTIZE = 2
    REQUANTIZE = 4
    ADD = 5
    MUL = 7


class Dialect(IntEnum):
    ONNX = 1
    XNNPACK = 3
    TFLITE = 4
    TVM_UPWARD = 10
    TVM_UPWARD_F32 = 12


class Type(IntEnum):
    F32 = 2
    I32 = 5
    I8 = 8
    I4 = 10
    F8E4M3FN = 14


ISA_NUMBERS = {name: number for number, name in enumerate(["native", *ISAS])}

BITS = {Type.F32: 32, Type.I32: 32, Type.I8: 8, Type.I4: 4, Type.F8E4M3FN: 8}
LARGEST = {Type.I8: 127.5, Type.I4: 7.5, Type.F8E4M3FN: 448.0}
ZERO_POINTS = {Type.I8: (-5, 3, 9, -2), Type.I4: (-1, 0)}
SATURATION_SIGMAS = 2.17  # 3% of a normal distribution lies further out
OUT_SCALE = float(np.float32(0.0473))
MAX_RANK = 3
W_SCALE = 0.0113
# The output's scale and zero point. About 3% of the sums and of the products saturate.
OUTPUTS = {
    Op.REQUANTIZE: (OUT_SCALE, -5),
    Op.ADD: (0.0197, -5),
    Op.MUL: (0.0129, -5),
    Op.LOOKUP: (1 / 256, -128),
}


@dataclass(frozen=True)
class Job:
    """With an axis, parameters vary along it; with a block too, that axis must be the last."""

    op: Op
    dialect: Dialect
    source: Type
    result: Type
    shape: tuple[int, ...]
    axis: int | None = None
    block: int = 0
    ratio: float = 0.00293  # requantize: scale / out_scale
    bias: bool = False
    row_padding: int = 0  # unused elements after each row of the input
    isa: str = "native"

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def row_stride(self) -> int:
        return self.shape[-1] + self.row_padding

    @property
    def is_layer(self) -> bool:
        return self.op in (Op.ADD, Op.MUL, Op.LOOKUP)

    @property
    def operands(self) -> int:
        """A second one follows x in its buffer."""
        return 2 if self.op in (Op.ADD, Op.MUL) else 1

    @property
    def x_bytes(self) -> int:
        rows = self.operands * self.elements // self.shape[-1]
        return rows * self.row_stride * BITS[self.source] // 8

    @property
    def y_bytes(self) -> int:
        return 8 if self.op == Op.MIN_MAX else self.elements * BITS[self.result] // 8

    @property
    def param_count(self) -> int:
        if self.axis is None:
            return 1
        return self.elements // self.block if self.block else self.shape[self.axis]

    @property
    def quantized(self) -> Type:
        return self.result if self.result in LARGEST else Type.I8

    def resized(self, elements: int) -> "Job":
        """The same job with as many whole rows as fit in `elements`."""
        row = self.shape[1:]
        return replace(self, shape=(max(1, elements // math.prod(row)), *row))

    def bare(self) -> "Job":
        return replace(self, bias=False, row_padding=0)

    def per_tensor(self) -> "Job":
        return replace(self.bare(), shape=(self.elements,), axis=None, block=0)

    def scales(self) -> Array:
        """Channels differ by up to a factor of 4, so they also differ in exponent and shift."""
        if self.op == Op.REQUANTIZE:
            typical = self.ratio * OUT_SCALE
        else:
            typical = SATURATION_SIGMAS / LARGEST[self.quantized]
        octaves = np.random.default_rng(1).uniform(-1, 1, self.param_count)
        octaves[0] = 0
        return np.asarray(typical * 2**octaves, np.float32)

    def zero_points(self) -> Array:
        accumulators = self.source == Type.I32
        choices = (0,) if accumulators else ZERO_POINTS.get(self.quantized, (0,))
        return np.resize(np.array(choices, np.int32), self.param_count)

    def biases(self) -> Array:
        """Up to a fifth of the output's range."""
        count = self.param_count if self.bias else 0
        return np.asarray(np.random.default_rng(3).uniform(-50, 50, count) / self.ratio, np.int32)

    def padded(self, data: Array) -> Array:
        """Whole rows of input, as they lie in memory."""
        if not self.row_padding:
            return data
        return np.pad(data.reshape(-1, self.shape[-1]), [(0, 0), (0, self.row_padding)]).ravel()

    def packed(self, order: str = "=") -> bytes:
        """The job as job.h reads it, in the given byte order."""
        head = struct.pack(
            f"{order}7i11Ififi",
            *(self.op, self.dialect, self.source, self.result, ISA_NUMBERS[self.isa]),
            *(self.axis is not None, self.axis or 0, self.block, len(self.shape)),
            *(self.shape + (0,) * MAX_RANK)[:MAX_RANK],
            *(self.elements, self.x_bytes, self.y_bytes, self.param_count),
            *(self.biases().size, self.row_stride if self.row_padding else 0),
            *OUTPUTS.get(self.op, (0, 0)),
            *(W_SCALE, ZERO_POINTS[Type.I8][1]),
        )
        scales = self.scales().astype(f"{order}f4")
        integers = np.concatenate([self.zero_points(), self.biases()]).astype(f"{order}i4")
        return head + scales.tobytes() + integers.tobytes()

    def element_scales(self) -> Array:
        inner = 1 if self.axis is None else math.prod(self.shape[self.axis :][1:])
        return np.resize(np.repeat(self.scales(), self.block or inner), self.elements)

    def usual_data(self) -> Array:
        """Normally distributed, with about 3% beyond the range of the quantized type."""
        normal = np.random.default_rng(2).standard_normal(self.operands * self.elements, np.float32)
        steps = normal * (LARGEST[self.quantized] / SATURATION_SIGMAS)
        if self.source == Type.I8:
            return np.asarray(np.clip(np.rint(steps), -128, 127), np.int8)
        if self.source == Type.I32:
            return np.asarray(np.rint(steps * OUT_SCALE / self.element_scales()), np.int32)
        return np.asarray(steps * self.element_scales(), np.float32)
