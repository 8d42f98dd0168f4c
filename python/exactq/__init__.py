"""Bit-exact quantized ops on NumPy arrays, and checks of other kernels and of whole models."""

from exactq.errors import ExactqError

__all__ = ["ExactqError"]
