"""libexactq's descriptor and calls, as exactq/exactq.h declares them."""

import ctypes
import functools
import itertools
from ctypes import c_bool, c_double, c_float, c_int, c_int32, c_size_t, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from exactq.dtypes import DTYPES, NAMES, Array, is_integer, limits, type_name
from exactq.errors import ExactqError
from exactq.native import LIBRARY

OPS = ("quantize", "dequantize", "rescale", "requantize", "add", "sub", "mul")
PER_AXIS = 1

library = ctypes.CDLL(str(LIBRARY))
library.exactq_status_message.restype = ctypes.c_char_p
library.exactq_block_length.restype = c_size_t


@functools.cache
def names_of(kind: str) -> list[str]:
    """Those of a dialect or a format, in the order of their enumerators, which start at 1."""
    name_of = getattr(library, f"exactq_{kind}_name")
    name_of.restype = ctypes.c_char_p
    names = [name.decode() for name in itertools.takewhile(bool, map(name_of, itertools.count(1)))]
    return [name.lower().replace("_", "-") for name in names] if kind == "dialect" else names


def number_of(kind: str, name: str) -> int:
    for number, known in enumerate(names_of(kind), 1):
        if known.lower().replace("_", "-") == str(name).lower().replace("_", "-"):
            return number
    raise ExactqError(f"{kind}: libexactq lacks {name!r}. It has {', '.join(names_of(kind))}")


def type_number(kind: DTypeLike) -> int:
    return list(DTYPES).index(type_name(kind)) + 1


def integers(name: str, values: ArrayLike) -> Array:
    """NumPy and ctypes would both wrap or truncate a value that is no i32."""
    given = np.asarray(values)
    if given.dtype != np.int32:
        with np.errstate(all="ignore"):
            wide = given.astype(np.float64)
            if not np.array_equal(wide.astype(np.int32), wide):
                raise ExactqError(f"{name} must hold whole numbers that fit i32")
    return np.ascontiguousarray(given, np.int32)


def reals(values: ArrayLike, dtype: DTypeLike = np.float32) -> Array:
    # The library refuses, by name, a value that has become infinite.
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(values, dtype)


def one(name: str, values: Array) -> Any:
    if values.size != 1:
        raise ExactqError(f"{name} must be one number, not {values.size}")
    return values.item()


def address(array: Array | None) -> c_void_p:
    return c_void_p(None if array is None else array.ctypes.data)


def call(function: str, about: str, *arguments: object) -> None:
    if status := getattr(library, f"exactq_{function}")(*arguments):
        raise ExactqError(f"{about}: {library.exactq_status_message(status).decode()}")


class CParams(ctypes.Structure):
    _fields_ = (
        ("scale", c_double),
        ("zero_point", c_int32),
        ("nudged_min", c_float),
        ("nudged_max", c_float),
    )


class Desc(ctypes.Structure):
    """The library takes a descriptor that ends early, so later members need not be listed."""

    _fields_ = (
        ("size", c_size_t),
        ("op", c_int),
        ("dialect", c_int),
        ("in", c_int),
        ("out", c_int),
        ("rank", c_size_t),
        ("shape", c_void_p),
        ("layout", c_int),
        ("axis", c_int),
        ("block", c_size_t),
        ("param_count", c_size_t),
        ("scale", c_void_p),
        ("scale_f64", c_void_p),
        ("multiplier", c_void_p),
        ("shift", c_void_p),
        ("nudged_min", c_void_p),
        ("nudged_max", c_void_p),
        ("zero_point_count", c_size_t),
        ("zero_point", c_void_p),
        ("out_scale", c_float),
        ("out_zero_point", c_int32),
        ("out_min", c_int32),
        ("out_max", c_int32),
        ("clamp", c_bool),
        ("no_saturate", c_bool),
        ("isa", c_int),
        ("w_scale_count", c_size_t),
        ("w_scale", c_void_p),
        ("bias_count", c_size_t),
        ("bias", c_void_p),
        ("scale_type", c_int),
        ("precision", c_int),
        ("symmetric", c_bool),
        ("x_row_stride", c_size_t),
        ("y_row_stride", c_size_t),
        ("w_type", c_int),
        ("w_rank", c_size_t),
        ("w_shape", c_void_p),
        ("w_zero_point_count", c_size_t),
        ("w_zero_point", c_void_p),
    )

    def __init__(
        self, op: str, dialect: str | None, x: Array | None, out_type: DTypeLike | None
    ) -> None:
        super().__init__(size=ctypes.sizeof(self), op=OPS.index(op) + 1 if op in OPS else 0)
        self.arrays: dict[str, Array] = {}  # keeps alive what the members point to
        self.dimensions: tuple[int, ...] = ()
        self.about = op
        if x is not None:
            self.dimensions = x.shape
            self.set_type("in", x.dtype)
            self.set_shape("", x.shape)
            self.about += f" from {NAMES[x.dtype]}"
        if out_type is not None:
            self.out_name = type_name(out_type)
            self.set_type("out", out_type)
            self.about += f" to {self.out_name}"
        if dialect is not None:
            self.dialect = number_of("dialect", dialect)
            self.about += f" in {dialect}"

    def point(self, member: str, values: Array) -> None:
        self.arrays[member] = values
        setattr(self, member, address(values))

    def set_type(self, member: str, kind: DTypeLike | None) -> None:
        setattr(self, member, 0 if kind is None else type_number(kind))

    def set_shape(self, prefix: str, shape: tuple[int, ...]) -> None:
        self.point(f"{prefix}shape", np.array(shape, np.uintp))
        setattr(self, f"{prefix}rank", len(shape))

    def set_integer(self, member: str, value: ArrayLike) -> None:
        setattr(self, member, one(member, integers(member, value)))

    def set_channels(self, axis: int | None, block: int | None = None) -> None:
        """Also sets `param_count`, which is 1 for an axis that the library will refuse."""
        self.sets: tuple[int, ...] = ()
        if block is not None:
            self.block = one("block", integers("block", block))
            if block <= 0:
                raise ExactqError(f"{self.about}: block must be positive")
        if axis is not None:
            self.layout = PER_AXIS
            self.set_integer("axis", axis)
            sizes = list(self.dimensions)
            if -len(sizes) <= axis < len(sizes):
                sizes[axis] = -(-sizes[axis] // (block or 1))
                self.sets = tuple(sizes) if block else (sizes[axis],)
        self.param_count = int(np.prod(self.sets))

    def fits_sets(self, member: str, values: Array) -> Array:
        """Blocks' parameters that are transposed have the right count, so shapes are compared."""
        is_transposed = bool(self.block) and values.ndim > 1 and values.shape != self.sets
        if values.size != 1 and (values.size != self.param_count or is_transposed):
            wanted = f"have the shape {self.sets}" if self.sets else "be one number without an axis"
            raise ExactqError(f"{self.about}: {member} must {wanted}, but has {values.shape}")
        return values

    def set_for_each(self, member: str, values: Array) -> None:
        """For a member of `param_count` values. One value serves all channels."""
        if self.fits_sets(member, values).size != self.param_count:
            values = np.full(self.param_count, values.item(), values.dtype)
        self.point(member, values)

    def set_counted(self, member: str, values: Array) -> None:
        self.point(member, self.fits_sets(member, values))
        setattr(self, f"{member}_count", values.size)

    def set_clamp(self, out_min: int | None, out_max: int | None) -> None:
        if out_min is None and out_max is None:
            return
        least, greatest = limits(self.out_name) if is_integer(self.out_name) else (0, 0)
        self.clamp = True
        self.set_integer("out_min", least if out_min is None else out_min)
        self.set_integer("out_max", greatest if out_max is None else out_max)

    def call(self, function: str, *arguments: object) -> None:
        call(function, self.about, ctypes.byref(self), *arguments)


class BlockDesc(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("format", c_int),
        ("dialect", c_int),
        ("in", c_int),
        ("count", c_size_t),
        ("byte_count", c_size_t),
        ("scale_count", c_size_t),
        ("tensor_scale", c_float),
        ("isa", c_int),
    )

    def __init__(self, op: str, format: str, dialect: str) -> None:
        numbers = number_of("format", format), number_of("dialect", dialect)
        super().__init__(ctypes.sizeof(self), *numbers)
        self.about = f"{op} of {format} in {dialect}"
        self.length: int = library.exactq_block_length(self.format)
        self.count, counts = self.length, (c_size_t(), c_size_t())
        self.call("block_sizes", *map(ctypes.byref, counts))
        self.sizes = counts[0].value, counts[1].value  # of one block: its bytes and its scales

    def call(self, function: str, *arguments: object) -> None:
        call(function, self.about, ctypes.byref(self), *arguments)
