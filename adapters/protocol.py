"""Answers exactq's cases, one JSON object a line, for an adapter that runs as --command.

The Python package holds this same file as exactq.protocol, so it imports nothing but NumPy.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Case = dict[str, Any]
Result = dict[str, Any]
Array = NDArray[Any]
Ops = Mapping[str, Callable[[Case], Result]]

NUMPY_TYPES = {
    "f64": "float64",
    "f32": "float32",
    "f16": "float16",
    "i32": "int32",
    "i16": "int16",
    "u16": "uint16",
    "i8": "int8",
    "u8": "uint8",
}
LAYOUT_AXES = {"OHWI": 0, "IHWC": 3, "OI": 0}
# An answer that ignored one of these keys would be wrong, so an adapter must ask for each.
EXTRA_KEYS = ("block", "out_min", "out_max", "precision", "w_scale", "bias", "symmetric")


class UnsupportedError(Exception):
    """The framework does not claim to handle this case."""


def require(condition: bool, what: str) -> None:
    if not condition:
        raise UnsupportedError(f"needs {what}")


def require_no_clamp(case: Case) -> None:
    require("out_min" not in case and "out_max" not in case, "no clamp")


def axis_of(case: Case) -> int | None:
    """The channel axis, which may be negative, or None per tensor."""
    return LAYOUT_AXES[case["layout"]] if "layout" in case else case.get("axis")


def floats(values: list[float | str]) -> Array:
    return np.array([float(value) for value in values], np.float64)


def input_of(case: Case) -> Array:
    return np.asarray(floats(case["x"]).astype(NUMPY_TYPES[case["in"]]).reshape(case["shape"]))


def for_each_element(case: Case, key: str, default: float = 0) -> Array:
    """A parameter that is given once or for each channel, as one value for each element."""
    axis, shape = axis_of(case), [1] * len(case["shape"])
    if axis is not None:
        shape[axis] = -1
    values = floats(case.get(key, [default])).reshape(shape)
    return np.broadcast_to(values, case["shape"]).reshape(-1)


def as_convolution(case: Case) -> tuple[float, Array, Array]:
    """The input's scale, the weights' scales and the bias of a convolution of zeros whose last
    step is this requantize. Each element is an output channel, with its accumulator as the bias."""
    require(case["in"] == "i32" and len(case["x"]) > 0, "an element of i32")
    offsets = for_each_element(case, "bias") - for_each_element(case, "zero_point")
    sums = floats(case["x"]) + offsets
    require(bool(np.all((sums >= -(2**31)) & (sums < 2**31))), "accumulators that fit i32")
    if "w_scale" in case:
        return case["scale"][0], for_each_element(case, "w_scale"), sums.astype(np.int32)
    return 1, for_each_element(case, "scale"), sums.astype(np.int32)


def channels_of(case: Case) -> Array:
    """The input as one row for each channel."""
    x, axis = input_of(case), axis_of(case)
    require(x.size > 0, "an element")
    return x.reshape(1, -1) if axis is None else np.moveaxis(x, axis, 0).reshape(x.shape[axis], -1)


def from_channels(case: Case, rows: Array) -> Array:
    """Undoes `channels_of`."""
    axis = axis_of(case)
    if axis is None:
        return rows
    return np.moveaxis(rows.reshape(np.moveaxis(input_of(case), axis, 0).shape), 0, axis)


def window_of(case: Case) -> list[int]:
    return list(case["window"] if "window" in case else case["w_shape"][1:3])


def steps_of(case: Case, key: str) -> list[int]:
    """The stride or the dilation."""
    return list(case.get(key, [1, 1]))


def padding_of(case: Case) -> list[int]:
    return list(case.get("padding", [0, 0, 0, 0]))


def sliding_axes(case: Case) -> Iterator[tuple[int, int, int]]:
    """The input's length, the dilated window's length and the stride: down, then across."""
    for i, size in enumerate(window_of(case)):
        extent = (size - 1) * steps_of(case, "dilation")[i] + 1
        yield case["shape"][1 + i], extent, steps_of(case, "stride")[i]


def output_shape(case: Case) -> list[int]:
    op, shape = case["op"], list(case["shape"])
    if op in ("add", "sub", "mul"):
        return list(np.broadcast_shapes(shape, case["w_shape"]))
    for axis in case.get("axes", []):
        shape[axis] = 1
    if "window" in case or op.endswith("conv2d"):
        for i, (length, extent, stride) in enumerate(sliding_axes(case)):
            padded = length + sum(padding_of(case)[2 * i : 2 * i + 2])
            shape[1 + i] = (padded - extent) // stride + 1
    if "w_shape" in case:
        shape[-1] = case["w_shape"][3 if op == "depthwise_conv2d" else 0]
    return shape


def to_json(value: Any) -> Any:
    """A tensor becomes a flat list, and a float that JSON lacks becomes its name."""
    if isinstance(value, np.ndarray):
        return [to_json(element) for element in value.ravel().tolist()]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def answer(case: Case, ops: Ops, takes: Collection[str] = ()) -> Result:
    try:
        require(case["op"] in ops, "one of the ops " + ", ".join(ops))
        for key in EXTRA_KEYS:
            require(key in takes or case.get(key, False) is False, f"no {key}")
        return {key: to_json(value) for key, value in ops[case["op"]](case).items()}
    except UnsupportedError as reason:
        return {"skip": str(reason) or "not supported"}
    except Exception as error:
        lines = str(error).strip().splitlines()
        return {"error": lines[-1] if lines else type(error).__name__}


def record(path: str, case: Case, result: Result, source: str) -> None:
    line = json.dumps({**case, "expect": result, "source": source}, separators=(",", ":"))
    with Path(path).open("a", encoding="utf-8") as file:
        print(line, file=file)


def serve(source: str, ops: Ops, takes: Collection[str] = ()) -> None:
    """Answers until the input ends, and skips cases with extra keys other than those it `takes`.
    If RECORD_TO names a file, each answer is added to it."""
    # Frameworks print from native code, which must not end up among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    recording = os.environ.get("RECORD_TO")
    for line in sys.stdin:
        case = json.loads(line)
        result = answer(case, ops, takes)
        if recording and not result.keys() & {"skip", "error"}:
            record(recording, case, result, source)
        print(json.dumps(result), file=answers, flush=True)
