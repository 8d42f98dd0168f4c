"""States a layer in a form that the reference has, and that gives the same numbers."""

import numpy as np

from exactq.models.graph import Array, require

MAX_DENSE_WEIGHTS = 1 << 28


def in_other_type(values: Array) -> Array:
    """i8 as u8, or the reverse. With its zero point moved likewise, it means the same numbers."""
    return np.asarray(values.view(np.uint8) ^ 0x80).view(
        np.uint8 if values.dtype == np.int8 else np.int8
    )


def block_diagonal(blocks: Array, zero_point: Array) -> Array:
    """Takes weights of [group, O, ..., I] to [group * O, ..., group * I]. Each output then reads
    every group's inputs, and the other groups' add nothing, since their weights stand for 0."""
    groups, outputs, *middle, inputs = blocks.shape
    if groups == 1:
        return np.asarray(blocks[0])
    require(blocks.size * groups <= MAX_DENSE_WEIGHTS, "it has too many groups of weights")
    dense = np.empty((groups, outputs, *middle, groups, inputs), blocks.dtype)
    dense.reshape(groups * outputs, -1)[...] = np.reshape(zero_point, (-1, 1))
    for group in range(groups):
        dense[group, ..., group, :] = blocks[group]
    return dense.reshape(groups * outputs, *middle, groups * inputs)
