"""Bit-exact quantized ops on NumPy arrays, and checks of other kernels and of whole models."""

import importlib
from typing import TYPE_CHECKING

from exactq.errors import ExactqError

if TYPE_CHECKING:
    from exactq import models
    from exactq.block_ops import Blocks, block_dequantize, block_quantize
    from exactq.callables import CheckError, Passed, check
    from exactq.ops import (
        Params,
        Quantized,
        add,
        choose_params,
        dequantize,
        dynamic_quantize,
        lookup,
        min_max,
        mul,
        quantize,
        requantize,
        rescale,
        split_multiplier,
        sub,
    )
    from exactq.protocol import UnsupportedError
else:
    # The command imports this package too, and must not wait for NumPy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'exactq' has no attribute {name!r}")
        if name == "models":
            return importlib.import_module("exactq.models")
        parts = ("ops", "block_ops", "callables")
        modules = (importlib.import_module(f"exactq.{part}") for part in parts)
        globals()[name] = next(getattr(part, name) for part in modules if hasattr(part, name))
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Blocks",
    "CheckError",
    "ExactqError",
    "Params",
    "Passed",
    "Quantized",
    "UnsupportedError",
    "add",
    "block_dequantize",
    "block_quantize",
    "check",
    "choose_params",
    "dequantize",
    "dynamic_quantize",
    "lookup",
    "min_max",
    "models",
    "mul",
    "quantize",
    "requantize",
    "rescale",
    "split_multiplier",
    "sub",
]
