"""Answers exactq's cases, one JSON object a line, for an adapter that runs as --command."""

import json
import math
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Case = dict[str, Any]
Result = dict[str, Any]
Array = NDArray[Any]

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


class UnsupportedError(Exception):
    """The framework does not claim to handle this case."""


def require(condition: bool, what: str) -> None:
    if not condition:
        raise UnsupportedError(f"needs {what}")


def axis_of(case: Case) -> int | None:
    """The channel axis, which may be negative, or None per tensor."""
    return LAYOUT_AXES[case["layout"]] if "layout" in case else case.get("axis")


def floats(values: list[float | str]) -> Array:
    return np.array([float(value) for value in values], np.float64)


def input_of(case: Case) -> Array:
    return floats(case["x"]).astype(NUMPY_TYPES[case["in"]]).reshape(case["shape"])


def to_json(value: Any) -> Any:
    """A tensor becomes a flat list, and a float that JSON lacks becomes its name."""
    if isinstance(value, np.ndarray):
        return [to_json(element) for element in value.ravel().tolist()]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def answer(case: Case, ops: Mapping[str, Callable[[Case], Result]]) -> Result:
    try:
        require(case["op"] in ops, "one of the ops " + ", ".join(ops))
        require("out_min" not in case and "out_max" not in case, "no clamp")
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


def serve(source: str, ops: Mapping[str, Callable[[Case], Result]]) -> None:
    """Answers until the input ends. If RECORD_TO names a file, each answer is added to it."""
    # Frameworks print from native code, which must not end up among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    recording = os.environ.get("RECORD_TO")
    for line in sys.stdin:
        case = json.loads(line)
        result = answer(case, ops)
        if recording and not result.keys() & {"skip", "error"}:
            record(recording, case, result, source)
        print(json.dumps(result), file=answers, flush=True)
