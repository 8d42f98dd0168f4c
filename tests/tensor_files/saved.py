"""Holds a saved tensor to an array, bit for bit."""

import numpy as np


def assert_saved(expected, path="y.npy"):
    saved = np.load(path)
    assert (saved.dtype, saved.shape) == (expected.dtype, expected.shape)
    assert saved.tobytes() == expected.tobytes()
