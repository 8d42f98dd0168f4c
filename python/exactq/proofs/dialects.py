"""The formulas and domains of `rescale`, with zero points of 0. Tests hold them to MPFR's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from exactq.proofs import terms
from exactq.proofs.terms import Int, Truth

Range = tuple[int, int]
INT32: Range = (-(2**31), 2**31 - 1)
MULTIPLIERS: Range = (0, 2**31 - 1)
Formula = Callable[[Int, Int, int], Int]


def round_up(value: Int, count: int) -> Int:
    """value / 2^count, to the nearest integer, with ties upward."""
    return value << -count if count <= 0 else (value + (1 << count - 1)) >> count


def round_away(value: Int, count: int) -> Int:
    """Taking 1 from a negative value turns its ties downward, and changes nothing else."""
    return round_up(value - terms.one_if(value < 0) if count > 0 else value, count)


def once_upward(x: Int, multiplier: Int, shift: int) -> Int:
    return round_up(x * multiplier, 31 - shift)


def once_away(x: Int, multiplier: Int, shift: int) -> Int:
    return round_away(x * multiplier, 31 - shift)


def twice_upward(x: Int, multiplier: Int, shift: int) -> Int:
    return round_up(once_upward(x, multiplier, max(shift, 0)), max(-shift, 0))


def twice_away(x: Int, multiplier: Int, shift: int) -> Int:
    return round_away(once_upward(x, multiplier, max(shift, 0)), max(-shift, 0))


def short_multiplier(x: Int, multiplier: Int, shift: int) -> Int:
    return round_up(x * terms.minimum(round_up(multiplier, 16), 32767), 15 - shift)


@dataclass(frozen=True)
class Dialect:
    formula: Formula
    shifts: Range
    headroom: int | None = None  # x * 2^(shift + headroom) must fit int32
    inputs: Range = INT32
    results: Range = INT32
    in_bits: int = 32
    out_bits: int = 32

    def inputs_at(self, shift: int) -> Range:
        left = 0 if self.headroom is None else max(shift + self.headroom, 0)
        return -(-self.inputs[0] >> left), self.inputs[1] >> left

    def admits(self, x: Int, multiplier: Int, shift: int) -> Truth:
        """Whether these lie in the dialect's domain."""
        return terms.all_of(
            self.shifts[0] <= shift <= self.shifts[1],
            is_in(multiplier, MULTIPLIERS),
            is_in(x, self.inputs_at(shift)),
            is_in(self.formula(x, multiplier, shift), self.results),
        )

    @property
    def condition(self) -> str:
        """What `admits` asks besides the ranges, in words."""
        if self.out_bits < 32:
            return f"the result fits i32; it is saturated to i{self.out_bits} and then compared"
        if self.headroom is None:
            return "the result fits i32"
        exponent = f"(shift + {self.headroom})" if self.headroom else "shift"
        return f"x * 2^{exponent} and the result fit i32"

    def output(self, result: Int) -> Int:
        """What is compared. An output of fewer than 32 bits saturates, on both sides."""
        limit = 1 << self.out_bits - 1
        return result if self.out_bits == 32 else terms.clamp(result, -limit, limit - 1)


def is_in(value: Int, allowed: Range) -> Truth:
    return terms.between(allowed[0], value, allowed[1])


def as_ranges(numbers: Iterable[int]) -> str:
    """Such as "-3..1, 5"."""
    given = set(numbers)
    starts = sorted(n for n in given if n - 1 not in given)
    ends = sorted(n for n in given if n + 1 not in given)
    return ", ".join(str(a) if a == b else f"{a}..{b}" for a, b in zip(starts, ends, strict=True))


DIALECTS = {
    "tflite": Dialect(twice_away, (-31, 30), headroom=0),
    "tflite-single": Dialect(once_upward, (-31, 30)),
    "tosa-double": Dialect(twice_away, (-31, 29), headroom=1),
    "neon-double": Dialect(twice_upward, (-31, 30), headroom=0),
    "tvm-upward": Dialect(once_upward, (-32, 31)),
    "tvm-nearest": Dialect(once_away, (-32, 31)),
    "tflite-16x8": Dialect(
        short_multiplier,
        (-31, 7),
        inputs=(1 - 2**47, 2**47 - 1),
        results=(2 - 2**31, 2**31 - 2),
        in_bits=64,
        out_bits=16,
    ),
}
