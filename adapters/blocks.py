"""What the adapters of block formats share."""

from collections.abc import Collection

import numpy as np
from protocol import Array, Case, floats, require


def require_format(case: Case, formats: Collection[str], has_bytes: bool) -> None:
    """mxfp4 is held in ggml's bytes or as values, and the case's dialect says which."""
    require(case["format"] in formats, "one of the formats " + ", ".join(formats))
    require(case["dialect"].startswith("ggml") == has_bytes, "blocks that are held its own way")
    require(0 not in case["shape"], "a block")


def rows_of(case: Case) -> Array:
    """`x` in f32, with one row for each block."""
    length = {"nvfp4": 16, "q8_K": 256}.get(case["format"], 32)
    return floats(case["x"]).astype(np.float32).reshape(-1, length)


def bytes_of(case: Case) -> Array:
    return np.frombuffer(bytes.fromhex(case["bytes"]), np.uint8)
