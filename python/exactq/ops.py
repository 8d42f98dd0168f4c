"""libexactq's ops on NumPy arrays. docs/reference/ops.md gives each one's fields and formulas.

A parameter is one number or, with `axis`, one for each channel. A type is NumPy's, or one of
exactq's names such as "i8". `out` is an array that takes the result, and may be `x` itself.
A call that the library refuses raises ExactqError, and has written nothing.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from exactq.dtypes import DTYPES, NAMES, PACKED_BITS, Array, pack, type_name, unpack
from exactq.errors import ExactqError
from exactq.library import CParams, Desc, address, call, integers, number_of, one, reals

SCALE_TYPES = ("f32", "f16", "bf16", "e8m0")


class Params(NamedTuple):
    """The nudged limits are None outside the dialects `one` and `one-floored`."""

    scale: float
    zero_point: int
    nudged_min: float | None = None
    nudged_max: float | None = None


class Quantized(NamedTuple):
    """The parameters have the shape () for a whole tensor, and else a value for each channel."""

    y: Array
    scale: Array
    zero_point: Array
    nudged_min: Array | None = None
    nudged_max: Array | None = None


def _tensor(values: ArrayLike) -> Array:
    given = np.asarray(values)
    return given.astype(DTYPES[type_name(given.dtype)], copy=False)


def _row_stride(array: Array) -> int | None:
    """0 if the array is dense, and None unless it is dense rows at even distances."""
    if array.flags.c_contiguous:
        return 0
    *outer, (length, step) = zip(array.shape, array.strides, strict=True)
    outer = [(size, stride) for size, stride in outer if size > 1]
    if not outer or (length > 1 and step != array.itemsize):
        return None
    stride, rest = divmod(outer[-1][1], array.itemsize)
    is_even = all(outer[i - 1][1] == outer[i][0] * outer[i][1] for i in range(1, len(outer)))
    return int(stride) if is_even and not rest and stride >= length else None


def _input(desc: Desc, x: Array, takes_strides: bool = True) -> Array:
    """`x` itself, unless the library cannot read it where it lies."""
    if bits := PACKED_BITS.get(NAMES[x.dtype]):
        return pack(x, bits)
    stride = _row_stride(x) if takes_strides else None
    desc.x_row_stride = stride or 0
    return np.asarray(x, order="C") if stride is None else x


def _output_array(dtype: DTypeLike, shape: tuple[int, ...], out: Array | None) -> Array:
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or (out.dtype, out.shape) != (dtype, shape):
        raise ExactqError(f"out must be an array of {dtype} with the shape {shape}")
    if not out.flags.writeable:
        raise ExactqError("out is read-only")
    return out


@contextmanager
def _writing(desc: Desc, y: Array, takes_strides: bool = True) -> Iterator[Array]:
    """Gives `y` itself, or else a buffer whose contents go to `y` if the call succeeds."""
    stride = _row_stride(y) if takes_strides or y.flags.c_contiguous else None
    if bits := PACKED_BITS.get(NAMES[y.dtype]):
        yield (packed := np.empty(-(-y.size * bits // 8), np.uint8))
        unpack(packed, bits, y)
    elif stride is None:
        yield (dense := np.empty(y.shape, y.dtype))
        y[...] = dense
    else:
        desc.y_row_stride = stride
        yield y


def _apply(desc: Desc, x: Array, out: Array | None) -> Array:
    y = _output_array(DTYPES[desc.out_name], x.shape, out)
    source = _input(desc, x)
    with _writing(desc, y) as destination:
        desc.call("apply", address(source), address(destination))
    return y


def _set_scales(desc: Desc, real: str, scale: ArrayLike, scale_type: DTypeLike | None) -> None:
    """As in ONNX, a scale that has a type keeps it. A plain number takes the data's."""
    if real == "f64":
        desc.set_for_each("scale_f64", reals(scale, np.float64))
    else:
        desc.set_for_each("scale", reals(scale))
        own = NAMES.get(np.asarray(scale).dtype)
        scale_type = own if scale_type is None and own in SCALE_TYPES else scale_type
    desc.set_type("scale_type", scale_type)


def _set_nudged(desc: Desc, **limits: ArrayLike | None) -> None:
    for member, values in limits.items():
        if values is not None:
            desc.set_for_each(member, reals(values))


def quantize(
    x: ArrayLike,
    scale: ArrayLike,
    zero_point: ArrayLike = 0,
    *,
    dialect: str,
    out_type: DTypeLike,
    axis: int | None = None,
    block: int | None = None,
    out_min: int | None = None,
    out_max: int | None = None,
    saturate: bool = True,
    scale_type: DTypeLike | None = None,
    precision: DTypeLike | None = None,
    nudged_min: ArrayLike | None = None,
    nudged_max: ArrayLike | None = None,
    out: Array | None = None,
) -> Array:
    """Turns floats into quantized values, with a given scale and zero point."""
    x = _tensor(x)
    desc = Desc("quantize", dialect, x, out_type)
    desc.set_channels(axis, block)
    _set_scales(desc, NAMES[x.dtype], scale, scale_type)
    _set_nudged(desc, nudged_min=nudged_min, nudged_max=nudged_max)
    desc.set_counted("zero_point", integers("zero_point", zero_point))
    desc.set_type("precision", precision)
    desc.set_clamp(out_min, out_max)
    desc.no_saturate = not saturate
    return _apply(desc, x, out)


def dequantize(
    x: ArrayLike,
    scale: ArrayLike,
    zero_point: ArrayLike = 0,
    *,
    dialect: str,
    out_type: DTypeLike = "f32",
    axis: int | None = None,
    block: int | None = None,
    scale_type: DTypeLike | None = None,
    nudged_min: ArrayLike | None = None,
    nudged_max: ArrayLike | None = None,
    out: Array | None = None,
) -> Array:
    """Turns quantized values back into floats."""
    x = _tensor(x)
    desc = Desc("dequantize", dialect, x, out_type)
    desc.set_channels(axis, block)
    _set_scales(desc, desc.out_name, scale, scale_type)
    _set_nudged(desc, nudged_min=nudged_min, nudged_max=nudged_max)
    desc.set_counted("zero_point", integers("zero_point", zero_point))
    return _apply(desc, x, out)


def rescale(
    x: ArrayLike,
    multiplier: ArrayLike,
    shift: ArrayLike,
    *,
    dialect: str,
    out_type: DTypeLike,
    zero_point: ArrayLike = 0,
    out_zero_point: int = 0,
    axis: int | None = None,
    out_min: int | None = None,
    out_max: int | None = None,
    out: Array | None = None,
) -> Array:
    """Multiplies integers by multiplier * 2^(shift - 31)."""
    x = _tensor(x)
    desc = Desc("rescale", dialect, x, out_type)
    desc.set_channels(axis)
    desc.set_for_each("multiplier", integers("multiplier", multiplier))
    desc.set_for_each("shift", integers("shift", shift))
    desc.set_counted("zero_point", integers("zero_point", zero_point))
    desc.set_integer("out_zero_point", out_zero_point)
    desc.set_clamp(out_min, out_max)
    return _apply(desc, x, out)


def requantize(
    x: ArrayLike,
    scale: ArrayLike,
    out_scale: float,
    *,
    dialect: str,
    out_type: DTypeLike,
    zero_point: ArrayLike = 0,
    out_zero_point: int = 0,
    w_scale: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    axis: int | None = None,
    out_min: int | None = None,
    out_max: int | None = None,
    out: Array | None = None,
) -> Array:
    """Takes integers from one scale and zero point to another. With `w_scale` and `bias`, it is
    the last step of a convolution, and `scale` is one number."""
    x = _tensor(x)
    desc = Desc("requantize", dialect, x, out_type)
    desc.set_channels(axis)
    if w_scale is None:
        desc.set_for_each("scale", reals(scale))
    else:
        desc.point("scale", reals(one("scale", reals(scale))))
        desc.set_counted("w_scale", reals(w_scale))
    if bias is not None:
        desc.set_counted("bias", integers("bias", bias))
    desc.set_counted("zero_point", integers("zero_point", zero_point))
    desc.out_scale = one("out_scale", reals(out_scale))
    desc.set_integer("out_zero_point", out_zero_point)
    desc.set_clamp(out_min, out_max)
    return _apply(desc, x, out)


class _Binary:
    """`w` has the type of `x`, and is one value, one row, or of the shape of `x`."""

    def __init__(self, op: str) -> None:
        self.op = op

    def __call__(
        self,
        x: ArrayLike,
        w: ArrayLike,
        *,
        dialect: str,
        scale: float,
        w_scale: float,
        out_scale: float,
        zero_point: int = 0,
        w_zero_point: int = 0,
        out_zero_point: int = 0,
        out_min: int | None = None,
        out_max: int | None = None,
        out: Array | None = None,
    ) -> Array:
        x, w = _tensor(x), np.asarray(_tensor(w), order="C")
        desc = Desc(self.op, dialect, x, x.dtype)
        desc.set_channels(None)
        desc.set_type("w_type", w.dtype)
        desc.set_shape("w_", w.shape)
        desc.set_for_each("scale", reals(scale))
        desc.set_counted("w_scale", reals(w_scale))
        desc.set_counted("zero_point", integers("zero_point", zero_point))
        desc.set_counted("w_zero_point", integers("w_zero_point", w_zero_point))
        desc.out_scale = one("out_scale", reals(out_scale))
        desc.set_integer("out_zero_point", out_zero_point)
        desc.set_clamp(out_min, out_max)
        y = _output_array(x.dtype, (1,) * (w.ndim - x.ndim) + x.shape, out)
        source = _input(desc, x, takes_strides=False)
        with _writing(desc, y, takes_strides=False) as destination:
            desc.call("apply_binary", address(source), address(w), address(destination))
        return y


add, sub, mul = _Binary("add"), _Binary("sub"), _Binary("mul")


def lookup(x: ArrayLike, table: ArrayLike) -> Array:
    """Gives table[x] for bytes, where an i8 of -1 takes the last of the 256 entries."""
    x, table = np.asarray(x, order="C"), np.asarray(table, order="C")
    if x.itemsize != 1 or table.itemsize != 1 or table.shape != (256,):
        raise ExactqError("lookup: x and table must have 8-bit types, and table 256 entries")
    y = np.empty(x.shape, table.dtype)
    call("lookup", "lookup", 0, address(table), address(x), ctypes.c_size_t(x.size), address(y))
    return y


def split_multiplier(real: float, *, dialect: str) -> tuple[int, int]:
    """Gives the multiplier and the shift that `rescale` takes."""
    multiplier, shift = ctypes.c_int32(), ctypes.c_int32()
    given = number_of("dialect", dialect), ctypes.c_double(real)
    about = f"split_multiplier in {dialect}"
    call("split_multiplier", about, *given, ctypes.byref(multiplier), ctypes.byref(shift))
    return multiplier.value, shift.value


def min_max(x: ArrayLike, *, axis: int | None = None) -> tuple[Array, Array]:
    """The least and greatest value of an f32 tensor, or of each channel. NaNs are skipped."""
    x = _tensor(x)
    desc = Desc("min_max", None, x, None)
    desc.set_channels(axis)
    least, greatest = np.empty(desc.sets, np.float32), np.empty(desc.sets, np.float32)
    source = _input(desc, x)
    desc.call("min_max", address(source), address(least), address(greatest))
    return least, greatest


def _chosen_names(dialect: str) -> tuple[str, ...]:
    return Params._fields if dialect.lower().startswith("one") else Params._fields[:2]


def choose_params(
    min: float,
    max: float,
    *,
    dialect: str,
    out_type: DTypeLike,
    symmetric: bool = False,
    out_min: int | None = None,
    out_max: int | None = None,
) -> Params:
    """Chooses a scale and a zero point for the values from `min` to `max`."""
    desc, chosen = Desc("choose_params", dialect, None, out_type), CParams()
    desc.symmetric = symmetric
    desc.set_clamp(out_min, out_max)
    desc.call("choose", ctypes.c_float(min), ctypes.c_float(max), ctypes.byref(chosen))
    return Params(*(getattr(chosen, name) for name in _chosen_names(dialect)))


def dynamic_quantize(
    x: ArrayLike,
    *,
    dialect: str,
    out_type: DTypeLike,
    axis: int | None = None,
    symmetric: bool = False,
    saturate: bool = True,
    out_min: int | None = None,
    out_max: int | None = None,
    out: Array | None = None,
) -> Quantized:
    """Chooses parameters from an f32 tensor's own range, and quantizes it with them."""
    x = _tensor(x)
    desc = Desc("dynamic_quantize", dialect, x, out_type)
    desc.set_channels(axis)
    desc.symmetric, desc.no_saturate = symmetric, not saturate
    desc.set_clamp(out_min, out_max)
    chosen = np.empty(desc.sets, np.dtype(CParams))
    y = _output_array(DTYPES[desc.out_name], x.shape, out)
    source = _input(desc, x)
    with _writing(desc, y) as destination:
        desc.call("dynamic_quantize", address(source), address(destination), address(chosen))
    return Quantized(y, *(chosen[name].copy() for name in _chosen_names(dialect)))
