"""The NumPy quantizers of the `gguf` package, for `exactq check --command`.

It skips the blocks in which the sign of a zero decides a stored byte, unless it is given
--signed-zeros.
"""

import sys
from importlib.metadata import version

import numpy as np
from blocks import bytes_of, require_format, rows_of
from gguf import GGMLQuantizationType, quants
from protocol import Array, Case, Result, require, serve

QUANTIZED = ("q8_0", "q4_0", "q4_1", "q5_0", "q5_1", "mxfp4")
DEQUANTIZED = (*QUANTIZED, "q4_K", "q5_K", "q6_K")


def has_deciding_zero(name: str, x: Array) -> bool:
    extreme = x.min(axis=1) if name.endswith("_1") else np.abs(x).max(axis=1)
    return name[:2] in ("q4", "q5") and bool(np.signbit(x[extreme == 0]).any())


def block_quantize(case: Case) -> Result:
    require_format(case, QUANTIZED, has_bytes=True)
    name, x = case["format"], rows_of(case)
    require("--signed-zeros" in sys.argv or not has_deciding_zero(name, x), "no -0 as an extreme")
    return {"bytes": quants.quantize(x, GGMLQuantizationType[name.upper()]).tobytes().hex()}


def block_dequantize(case: Case) -> Result:
    require_format(case, DEQUANTIZED, has_bytes=True)
    return {"y": quants.dequantize(bytes_of(case), GGMLQuantizationType[case["format"].upper()])}


if __name__ == "__main__":
    np.seterr(all="ignore")
    serve(f"gguf {version('gguf')}", {op.__name__: op for op in (block_quantize, block_dequantize)})
