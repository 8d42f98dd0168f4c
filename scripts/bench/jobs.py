"""A job is one library call: its parameters, and data that suits them."""

import math
import re
import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scripts.targets import ISAS

Array = NDArray[Any]


# These carry the values of exactq.h, or for the first three ops, of job.h.
class Op(IntEnum):
    DYNAMIC = -2  # exactq_dynamic_quantize
    LOOKUP = -1  # through a table of logistic
    MIN_MAX = 0
    QUANTIZE = 1
    DEQUANTIZE = 2
    RESCALE = 3
    REQUANTIZE = 4
    ADD = 5
    MUL = 7


class Dialect(IntEnum):
    """Those that the benchmark names. The survey asks the library for the rest."""

    ONNX = 1
    PYTORCH = 2
    XNNPACK = 3
    TFLITE = 4
    ONE = 6
    TVM_UPWARD = 10
    TVM_UPWARD_F32 = 12
    TVM_UPWARD_F64 = 14
    XNNPACK_CVT = 16
    TFLITE_16X8 = 18
    ABSMAX = 22


class Type(IntEnum):
    F64 = 1
    F32 = 2
    F16 = 3
    BF16 = 4
    I32 = 5
    I16 = 6
    U16 = 7
    I8 = 8
    U8 = 9
    I4 = 10
    U4 = 11
    I2 = 12
    U2 = 13
    F8E4M3FN = 14
    F8E4M3FNUZ = 15
    F8E5M2 = 16
    F8E5M2FNUZ = 17
    F4E2M1 = 18
    I64 = 19

    @property
    def bits(self) -> int:
        return int(re.findall(r"\d+", self.name)[0])

    @property
    def is_integer(self) -> bool:
        return self.name[0] in "IU"

    @property
    def middle(self) -> int:
        return 1 << (self.bits - 1) if self.name[0] == "U" else 0


ISA_NUMBERS = {name: number for number, name in enumerate(["native", *ISAS])}

# How far a quantized type reaches from its middle. A scale for all of i32 would be 0 as an f16.
LARGEST = {kind: min(2 ** (kind.bits - 1) - 0.5, 2**20) for kind in Type if kind.is_integer} | {
    Type.F8E4M3FN: 448.0,
    Type.F8E4M3FNUZ: 240.0,
    Type.F8E5M2: 57344.0,
    Type.F8E5M2FNUZ: 57344.0,
    Type.F4E2M1: 6.0,
}
ZERO_POINTS = {8: (-5, 3, 9, -2), 16: (-5, 3, 9, -2), 4: (-1, 0), 2: (-1, 0)}  # from the middle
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
    dialect: int
    source: Type
    result: Type
    shape: tuple[int, ...]
    axis: int | None = None
    block: int = 0
    ratio: float = 0.00293  # rescale's factor, or requantize's scale / out_scale
    bias: bool = False
    row_padding: int = 0  # unused elements after each row of the input
    isa: str = "native"
    unplanned: bool = False  # each call is exactq_apply
    symmetric: bool = False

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
    def is_rescaling(self) -> bool:
        return self.op in (Op.RESCALE, Op.REQUANTIZE)

    @property
    def operands(self) -> int:
        """A second one follows x in its buffer."""
        return 2 if self.op in (Op.ADD, Op.MUL) else 1

    @property
    def x_bytes(self) -> int:
        rows = self.operands * self.elements // self.shape[-1]
        return rows * self.row_stride * self.source.bits // 8

    @property
    def y_bytes(self) -> int:
        return 8 if self.op == Op.MIN_MAX else self.elements * self.result.bits // 8

    @property
    def param_count(self) -> int:
        if self.axis is None:
            return 1
        return self.elements // self.block if self.block else self.shape[self.axis]

    @property
    def quantized(self) -> Type:
        return next((kind for kind in (self.result, self.source) if kind in LARGEST), Type.I8)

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
        if self.is_rescaling:
            typical = self.ratio * OUT_SCALE
        else:
            typical = SATURATION_SIGMAS / LARGEST[self.quantized]
        octaves = np.random.default_rng(1).uniform(-1, 1, self.param_count)
        octaves[0] = 0
        return np.asarray(typical * 2**octaves, np.float32)

    def zero_points_of(self, kind: Type) -> tuple[int, ...]:
        is_symmetric = self.dialect in (Dialect.ONE, Dialect.TFLITE_16X8) and not kind.middle
        if is_symmetric or not kind.is_integer:
            return (0,)
        return tuple(kind.middle + offset for offset in ZERO_POINTS.get(kind.bits, (0,)))

    def zero_points(self) -> Array:
        kind = self.source if self.source in LARGEST else self.quantized
        return np.resize(np.array(self.zero_points_of(kind), np.int32), self.param_count)

    def output_parameters(self) -> tuple[float, int]:
        scale, zero_point = OUTPUTS.get(self.op, (0, 0))
        return scale, self.zero_points_of(self.result)[0] if self.is_rescaling else zero_point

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
        fraction, shift = math.frexp(self.ratio)
        head = struct.pack(
            f"{order}7i11Ififi2i4Id",
            *(self.op, self.dialect, self.source, self.result, ISA_NUMBERS[self.isa]),
            *(self.axis is not None, self.axis or 0, self.block, len(self.shape)),
            *(self.shape + (0,) * MAX_RANK)[:MAX_RANK],
            *(self.elements, self.x_bytes, self.y_bytes, self.param_count),
            *(self.biases().size, self.row_stride if self.row_padding else 0),
            *self.output_parameters(),
            *(W_SCALE, ZERO_POINTS[8][1], int(fraction * 2**31), shift),
            *(self.source.bits, self.result.bits, self.unplanned, self.symmetric),
            self.scales()[0],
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
        source = self.source
        steps = normal * (LARGEST[self.quantized] / SATURATION_SIGMAS)
        if self.is_rescaling and source.bits >= 32:
            return stored_as(source, np.rint(steps * OUT_SCALE / self.element_scales()))
        if source.is_integer:
            values = np.rint(normal * (LARGEST[source] / SATURATION_SIGMAS))
            reach = math.ceil(LARGEST[source])
            return stored_as(source, np.clip(values, -reach, reach - 1) + source.middle)
        if source in LARGEST:
            return small_float_codes(source, normal)
        return stored_as(source, steps * self.element_scales())


def stored_as(kind: Type, values: Array) -> Array:
    if kind == Type.BF16:
        return np.asarray(values.astype(np.float32).view(np.uint32) >> 16, np.uint16)
    if kind.bits >= 8:
        return values.astype(f"{kind.name[0].lower()}{kind.bits // 8}")
    fields = values.astype(int).reshape(-1, 8 // kind.bits) & (2**kind.bits - 1)
    return np.asarray((fields << np.arange(0, 8, kind.bits)).sum(axis=1), np.uint8)


def small_float_codes(kind: Type, normal: Array) -> Array:
    """Codes from 1 up to the last that every type of this width has a number for, with a sign."""
    greatest, sign = (0x7B, 0x80) if kind.bits == 8 else (7, 8)
    magnitudes = np.clip(np.rint(np.abs(normal) * greatest / SATURATION_SIGMAS), 1, greatest)
    return stored_as(Type.U8 if kind.bits == 8 else Type.U4, magnitudes + sign * (normal < 0))
