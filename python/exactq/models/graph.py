"""A model as tensors and layers, whatever its file's format. A reader builds one of these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactq.errors import ExactqError

Array = NDArray[Any]
Case = dict[str, Any]
# Stands in place of a dialect for a layer that a runtime computes in float.
FLOAT = "float"

_TYPE_NAMES = {
    "float32": "f32",
    "float16": "f16",
    "int64": "i64",
    "int32": "i32",
    "int16": "i16",
    "uint16": "u16",
    "int8": "i8",
    "uint8": "u8",
}


class ModelError(ExactqError):
    """A model, a dump or an input is bad, or the work cannot be done."""


class NotModelledError(Exception):
    """The reference has no arithmetic for this layer. The message says why, as a clause."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise NotModelledError(otherwise)


def type_name(dtype: np.dtype[Any]) -> str:
    """The name that a case gives a type, or else NumPy's."""
    return _TYPE_NAMES.get(dtype.name, dtype.name)


@dataclass(frozen=True)
class Tensor:
    """Its place in `Model.tensors` is the INDEX of a dump's key `#INDEX`."""

    name: str
    dtype: np.dtype[Any] | None
    """None if the file does not say, or if NumPy lacks the type."""
    shape: tuple[int | None, ...] | None
    """None for a size, or a whole shape, that is known only at run time."""
    constant: Callable[[], Array] | None = None
    """Reads a constant's values. Nothing keeps them, so that memory does not grow with depth."""


@dataclass(frozen=True)
class Call:
    """A layer with its input values, as one call of the reference."""

    case: Case
    """`op`, `out`, the parameters and the attributes, as in a case file. Values may be NumPy's.
    `in`, `shape`, `w_type` and `w_shape` follow from `x` and `w`. There is no `dialect`."""
    x: Array
    """In the reference's layout, which is NHWC for images. It need not be contiguous."""
    w: Array | None = None
    restore: Callable[[Array], Array] = lambda y: y
    """Brings the reference's `y` into the model's shape and layout. It only moves elements."""
    gives: tuple[str, ...] = ("y",)
    """The result that each output of the layer is. `y` comes first."""
    activation: tuple[float, float] | None = None
    """The real limits of a fused activation, which each dialect rounds to a clamp in its way."""
    bias_scale: Array | None = None
    """The scales that the file gives the bias. No runtime reads them, but `inspect` does."""
    accumulates_only: bool = False
    """The output is the i32 accumulators of an op with weights. `case` then needs only `op`, the
    zero points and the attributes."""
    may_be_float: bool = False
    """A runtime may dequantize, compute in float and quantize, which is no dialect."""
    float_in: tuple[str, ...] = ()
    """The runtimes that are known to do so."""
    in_float: Callable[[], Sequence[Array]] | None = None
    """The outputs that float kernels give, in the model's layout, with the likeliest first."""
    gives_i8_as_u8: bool = False
    """The model's output is i8, but the call's is the same numbers as u8."""
    instead: Mapping[str, "Call"] = field(default_factory=dict)
    """For each runtime that does not make this call, the one that it makes."""
    dialect_of: Mapping[str, str] = field(default_factory=dict)
    """For each runtime that lacks its usual kernel here, the runtime whose dialect it uses."""


@dataclass(frozen=True)
class Layer:
    """One operator of the file, or a group that acts as one. Of `call`, `move` and `not_judged`,
    it has exactly one. The two functions take the value of each input, constants too, and None
    for one that is left out. They may raise NotModelledError, and a ValueError or IndexError
    means that the values do not fit the layer."""

    index: int
    """The operator's place in the file."""
    op: str
    """Its name in the file's format."""
    inputs: tuple[int | None, ...]
    outputs: tuple[int, ...]
    call: Callable[..., Call] | None = None
    move: Callable[..., Sequence[Array]] | None = None
    """Gives the outputs of an op that only moves data, which every runtime does alike."""
    not_judged: str = ""
    """Why not, as a clause."""
    has_run_time_parameters: bool = False
    """A scale, a zero point, the weights or the bias is not a constant."""

    @property
    def label(self) -> str:
        return f"layer {self.index} ({self.op})"


@dataclass(frozen=True)
class Model:
    path: Path
    tensors: Sequence[Tensor]
    layers: Sequence[Layer]
    """In an order in which they can run."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    dialect: str
    """The format's own."""
    runtimes: tuple[str, ...]
    """How the names of the runtimes that open this format begin. The first names its default."""
    record: Callable[[Mapping[int, Array], str], Iterator[tuple[int, Array]]]
    """Runs the real runtime of that name on these inputs, and yields each tensor that it can
    show, inputs aside. It raises ModelError for a runtime that it cannot start."""

    def label(self, tensor: int) -> str:
        name = self.tensors[tensor].name
        return f"tensor #{tensor} ({name!r})" if name else f"tensor #{tensor}"

    def is_native(self, runtime: str) -> bool:
        return runtime.startswith(self.runtimes)
