"""The row functions of llama.cpp's libggml-base, for `exactq check --command`.

The output starts as zeros, or with --used-buffer as other bytes.
"""

import ctypes
import math
import sys
from pathlib import Path

import numpy as np
from blocks import bytes_of, require_format, rows_of
from protocol import Array, Case, Result, serve

BLOCK_BYTES = {
    "q8_0": 34,
    "q8_1": 36,
    "q4_0": 18,
    "q4_1": 20,
    "q5_0": 22,
    "q5_1": 24,
    "q8_K": 292,
    "mxfp4": 17,
}
DEQUANTIZED = ("q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "q8_K", "q4_K", "q5_K", "q6_K", "mxfp4")
GGML = ctypes.CDLL(str(Path(sys.prefix) / "lib/libggml-base.so"))


def call(function: str, source: Array, destination: Array, count: int) -> None:
    GGML[function](source.ctypes, destination.ctypes, ctypes.c_int64(count))


def block_quantize(case: Case) -> Result:
    require_format(case, BLOCK_BYTES, has_bytes=True)
    x, fill = rows_of(case), 0x55 if "--used-buffer" in sys.argv else 0
    blocks = np.full(len(x) * BLOCK_BYTES[case["format"]], fill, np.uint8)
    call(f"quantize_row_{case['format']}_ref", x, blocks, x.size)
    return {"bytes": blocks.tobytes().hex()}


def block_dequantize(case: Case) -> Result:
    require_format(case, DEQUANTIZED, has_bytes=True)
    y = np.empty(math.prod(case["shape"]), np.float32)
    call(f"dequantize_row_{case['format']}", bytes_of(case), y, y.size)
    return {"y": y}


if __name__ == "__main__":
    package = next((Path(sys.prefix) / "conda-meta").glob("llama.cpp-*.json")).stem
    serve(
        f"{package} from conda-forge",
        {op.__name__: op for op in (block_quantize, block_dequantize)},
    )
