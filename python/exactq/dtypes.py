"""exactq's types as NumPy's."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from exactq.errors import ExactqError

Array = NDArray[Any]
DType = np.dtype[Any]

# In the order of exactq_type, which starts at 1.
DTYPES: dict[str, DType] = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "i32": np.dtype(np.int32),
    "i16": np.dtype(np.int16),
    "u16": np.dtype(np.uint16),
    "i8": np.dtype(np.int8),
    "u8": np.dtype(np.uint8),
    "i4": np.dtype(ml_dtypes.int4),
    "u4": np.dtype(ml_dtypes.uint4),
    "i2": np.dtype(ml_dtypes.int2),
    "u2": np.dtype(ml_dtypes.uint2),
    "f8e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8e4m3fnuz": np.dtype(ml_dtypes.float8_e4m3fnuz),
    "f8e5m2": np.dtype(ml_dtypes.float8_e5m2),
    "f8e5m2fnuz": np.dtype(ml_dtypes.float8_e5m2fnuz),
    "f4e2m1": np.dtype(ml_dtypes.float4_e2m1fn),
    "i64": np.dtype(np.int64),
    "e8m0": np.dtype(ml_dtypes.float8_e8m0fnu),
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}
# The library packs these, and ml_dtypes gives each element a byte.
PACKED_BITS = {"i4": 4, "u4": 4, "f4e2m1": 4, "i2": 2, "u2": 2}


def type_name(kind: DTypeLike) -> str:
    """exactq's name for a type. Its own names come first: `i8` has 8 bits, not NumPy's 8 bytes."""
    if isinstance(kind, str) and kind in DTYPES:
        return kind
    try:
        return NAMES[np.dtype(kind).newbyteorder("=")]
    except (KeyError, TypeError):
        raise ExactqError(f"the type {kind} is not one of {', '.join(DTYPES)}") from None


def is_integer(name: str) -> bool:
    return name[0] in "iu"


def limits(name: str) -> tuple[int, int]:
    count = 1 << int(name[1:])
    least = -count // 2 if name[0] == "i" else 0
    return least, least + count - 1


def pack(values: Array, bits: int) -> Array:
    """The first element takes the lowest bits of a byte."""
    codes = values.reshape(-1).view(np.uint8) & ((1 << bits) - 1)
    each = 8 // bits
    packed = np.zeros(-(-codes.size // each), np.uint8)
    for place in range(each):
        part = codes[place::each]
        packed[: part.size] |= part << (place * bits)
    return packed


def unpack(packed: Array, bits: int, into: Array) -> None:
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    codes = (packed[:, None] >> shifts) & ((1 << bits) - 1)
    into.view(np.uint8)[...] = codes.reshape(-1)[: into.size].reshape(into.shape)
