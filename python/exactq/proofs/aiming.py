"""Inputs at which a fixed-point multiply is likely to go wrong."""

import random
from collections.abc import Iterator

from exactq.proofs.dialects import Range


def aimed_pairs(inputs: Range, multipliers: Range, shift: int) -> Iterator[tuple[int, int]]:
    """Pairs of x and a multiplier in these ranges, the plainest first and the same on every run."""
    chance = random.Random(shift)
    drawn = [chance.randint(*multipliers) for _ in range(2)]
    for multiplier in dict.fromkeys([2**30, 3 << 29, 2**30 + 1, *drawn, *multipliers[::-1], 1]):
        if not multipliers[0] <= multiplier <= multipliers[1]:
            continue
        xs = [0, 1, -1, *inputs[::-1], chance.randint(*inputs), chance.randint(*inputs) >> 12]
        # Where the result is this many halves: at ties, and at the ends of the results' range.
        for halves in 1, -1, 3, -3, 2**32 - 1, -(2**32) - 1:
            x = (halves << 62 - shift) // (max(multiplier, 1) << 32)
            xs += [x, x - 1, x + 1]
        yield from ((x, multiplier) for x in dict.fromkeys(xs) if inputs[0] <= x <= inputs[1])
