"""libexactq's block formats on NumPy arrays. Blocks lie along the last dimension."""

import ctypes
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from exactq.dtypes import DTYPES, Array, type_name
from exactq.errors import ExactqError
from exactq.library import BlockDesc, address, type_number


class Blocks(NamedTuple):
    """Both arrays are uint8, with a row for each row of the tensor. In ggml's dialects, `bytes`
    holds whole blocks and there are no `scales`. Only nvfp4 has a `tensor_scale`."""

    bytes: Array
    scales: Array | None
    tensor_scale: float | None


def _blocks_in_row(name: str, array: Array, length: int) -> int:
    if not array.ndim or array.shape[-1] % length:
        raise ExactqError(
            f"the last dimension of {name} {array.shape} must be a multiple of {length}"
        )
    return int(array.shape[-1]) // length


def _bytes(name: str, values: ArrayLike) -> Array:
    array = np.asarray(values, order="C")
    if array.itemsize != 1:
        raise ExactqError(f"{name} must be an array of bytes, and not of {array.dtype}")
    return array


def block_quantize(
    x: ArrayLike, *, format: str, dialect: str, tensor_scale: float | None = None
) -> Blocks:
    """Without a `tensor_scale`, nvfp4 takes the usual one for `x`."""
    x = np.asarray(x, DTYPES[type_name(np.asarray(x).dtype)], order="C")
    desc = BlockDesc("block_quantize", format, dialect)
    count = _blocks_in_row("x", x, desc.length)
    setattr(desc, "in", type_number(x.dtype))
    data, scales = (np.empty((*x.shape[:-1], count * each), np.uint8) for each in desc.sizes)
    desc.count, desc.byte_count, desc.scale_count = x.size, data.size, scales.size
    if tensor_scale is None and format.lower() == "nvfp4":
        desc.call("block_tensor_scale", address(x), ctypes.byref(usual := ctypes.c_float()))
        tensor_scale = usual.value
    desc.tensor_scale = tensor_scale or 0
    desc.call("block_quantize", address(x), address(data), address(scales))
    return Blocks(data, scales if desc.sizes[1] else None, desc.tensor_scale or None)


def block_dequantize(
    bytes: ArrayLike,
    scales: ArrayLike | None = None,
    tensor_scale: float | None = None,
    *,
    format: str,
    dialect: str,
) -> Array:
    """Takes what `block_quantize` gives, and returns f32."""
    desc, data = BlockDesc("block_dequantize", format, dialect), _bytes("bytes", bytes)
    codes = np.empty(0, np.uint8) if scales is None else _bytes("scales", scales)
    count = _blocks_in_row("bytes", data, desc.sizes[0])
    y = np.empty((*data.shape[:-1], count * desc.length), np.float32)
    desc.count, desc.byte_count, desc.scale_count = y.size, data.size, codes.size
    desc.tensor_scale = tensor_scale or 0
    desc.call("block_dequantize", address(data), address(codes), address(y))
    return y
