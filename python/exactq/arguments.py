"""Turns a case into the arguments of a Python function, and what that returns into an answer."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from exactq.dtypes import DTYPES, Array, is_integer, limits
from exactq.protocol import Case, Result, axis_of, floats, output_shape

# `in` is a keyword, and `out` is a buffer to NumPy's users.
RENAMED = {"in": "in_type", "out": "out_type"}
TYPE_FIELDS = ("in_type", "out_type", "w_type", "bias_type", "scale_type", "precision")
INTEGER_FIELDS = ("multiplier", "shift", "zero_point", "w_zero_point", "out_zero_point", "bias")
LISTS = ("shape", "w_shape", "window", "stride", "dilation", "padding", "axes")
# What a field means when a case leaves it out. The others are None then.
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(["zero_point", "w_zero_point", "out_zero_point", "bias"], np.int32(0)),
    **dict.fromkeys(["w_scale", "beta"], np.float32(1)),
    **dict.fromkeys(["stride", "dilation"], (1, 1)),
    "padding": (0, 0, 0, 0),
    "saturate": True,
    "symmetric": False,
}


def values_of(values: Any, kind: str) -> Array:
    flat = values if isinstance(values, list) else [values]
    return (np.array(flat, np.int64) if is_integer(kind) else floats(flat)).astype(DTYPES[kind])


def type_of(case: Case, field: str) -> str:
    if field in INTEGER_FIELDS:
        return str(case.get(f"{field}_type", "i32"))
    if field == "scale" and case["op"] in ("quantize", "dequantize"):
        return str(case.get("scale_type", case["in" if case["op"] == "quantize" else "out"]))
    return "f64" if field == "real" else "f32"


def parameter(case: Case, field: str) -> Any:
    """A NumPy scalar if one value serves the whole tensor, and else an array."""
    values, axis = values_of(case[field], type_of(case, field)), axis_of(case)
    is_whole = field.startswith("out_") or (field == "scale" and "w_scale" in case)
    if axis is None or is_whole:
        is_list = values.size != 1 or (field == "bias" and "w" in case)
        return values if is_list else values[0]
    shape = list(case["shape"])
    shape[axis] = math.ceil(shape[axis] / case.get("block", 1))
    sets = shape if "block" in case else [shape[axis]]
    return np.full(sets, values[0]) if values.size == 1 else values.reshape(sets)


def argument(case: Case, field: str) -> Any:
    value = case[field]
    if field == "x":
        return values_of(value, case.get("in", "f32")).reshape(case["shape"])
    if field == "bytes":
        return np.frombuffer(bytearray.fromhex(value), np.uint8)
    if field == "scale" and "format" in case:
        return values_of(value, "f32").reshape(*case["shape"][:-1], -1 if value else 0)
    if field == "w":
        return values_of(value, case["w_type"]).reshape(case["w_shape"])
    if RENAMED.get(field, field) in TYPE_FIELDS:
        return DTYPES[value]
    if field in LISTS:
        return tuple(value)
    if isinstance(value, str | bool) and field not in ("min", "max", "real", "out_scale"):
        return value
    return value if field in ("axis", "block", "out_min", "out_max") else parameter(case, field)


def arguments_of(case: Case) -> dict[str, Any]:
    fields = [field for field in case if field not in ("expect", "how", "note", "source")]
    given = {RENAMED.get(field, field): argument(case, field) for field in fields}
    if given.pop("layout", None):
        given["axis"] = axis_of(case)
        # To TFLite's chooser, a layout of weights also means that i8 is symmetric.
        if case["op"] == "dynamic_quantize" and (case["dialect"], case["out"]) == ("tflite", "i8"):
            given["symmetric"] = True
    return given


def left_out(case: Case, name: str) -> Any:
    if name in ("out_min", "out_max") and is_integer(case["out"]):
        return limits(case["out"])[name == "out_max"]
    return DEFAULTS.get(name)


def checked_y(case: Case, returned: object) -> Array:
    """The values of a type that NumPy lacks may also come as int8, uint8 or float32."""
    y, out, shape = np.asarray(returned), case.get("out", "f32"), tuple(output_shape(case))
    dtype, holder = DTYPES[out], {"i": np.int8, "u": np.uint8}.get(out[0], np.float32)
    is_held = y.dtype == holder and dtype.type.__module__ != "numpy"
    # A block's elements are judged by value, whichever type holds them.
    if y.dtype != dtype and not is_held and case["op"] != "block_quantize":
        what = y.dtype if y.dtype != object else type(returned).__name__
        raise TypeError(f"it returned {what}, where out_type is {dtype}")
    if y.shape != shape:
        raise ValueError(f"it returned the shape {y.shape}, where the output's is {shape}")
    return y.astype(np.int64 if is_integer(out) else np.float64)


def result_of(case: Case, returned: Any, gives: Sequence[str]) -> Result:
    """Several results come in a mapping, or in a tuple in the order of `gives`. ggml's blocks
    come as one array."""
    if "bytes" in gives and isinstance(returned, np.ndarray):
        return {"bytes": np.asarray(returned).tobytes().hex()}
    if len(gives) == 1:
        returned = (returned,)
    if not isinstance(returned, Mapping):
        if not isinstance(returned, tuple) or len(returned) > len(gives):
            raise TypeError(f"it must return a tuple of {', '.join(gives)}")
        returned = dict(zip(gives, returned, strict=False))
    return {
        name: checked_y(case, value) if name == "y" else np.asarray(value, np.float64)
        for name, value in returned.items()
        if value is not None or name == "y"
    }
