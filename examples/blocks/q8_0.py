"""ggml's q8_0 in NumPy, as a program for `exactq check --command`. It has one fault."""

import json
import sys

import numpy as np
from numpy.typing import NDArray


def quantize(x: NDArray[np.float32]) -> bytes:
    d = np.abs(x).max(axis=1, keepdims=True) / np.float32(127)
    inverse = np.where(d == 0, np.float32(0), np.float32(1) / d)
    codes = np.rint(x * inverse).astype(np.int8)
    return np.hstack([d.astype("<f2").view(np.int8), codes]).tobytes()


np.seterr(all="ignore")
for line in sys.stdin:
    case = json.loads(line)
    answer = {"skip": "only q8_0"}
    if case["format"] == "q8_0":
        values = np.array([float(value) for value in case["x"]], np.float32)
        answer = {"bytes": quantize(values.reshape(-1, 32)).hex()}
    print(json.dumps(answer), flush=True)
