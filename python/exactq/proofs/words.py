"""What LLVM's integer instructions compute, and where they are undefined."""

import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass

from exactq.proofs import terms
from exactq.proofs.terms import Int, Truth, all_of, choose, equal, negation, one_if

# Takes the condition under which an operation is undefined, and what to call that.
Undefined = Callable[[Truth, str], None]


class NotModelledError(Exception):
    """Names something that the prover has no meaning for."""


@dataclass(frozen=True)
class Word:
    """`value` is right modulo 2^width. It is wrapped only where an operation can tell."""

    value: Int
    width: int

    @property
    def unsigned(self) -> Int:
        return self.value % (1 << self.width)

    @property
    def signed(self) -> Int:
        half = 1 << self.width - 1
        return (self.value + half) % (2 * half) - half

    def read(self, is_signed: bool) -> Int:
        return self.signed if is_signed else self.unsigned

    @property
    def is_set(self) -> Truth:
        return self.unsigned >= 1


def flag(condition: Truth) -> Word:
    return Word(one_if(condition), 1)


def limits(width: int, is_signed: bool) -> tuple[int, int]:
    return (-1 << width - 1, (1 << width - 1) - 1) if is_signed else (0, (1 << width) - 1)


def overflows(value: Int, width: int, is_signed: bool) -> Truth:
    low, high = limits(width, is_signed)
    return negation(terms.between(low, value, high))


def saturated(value: Int, width: int, is_signed: bool) -> Word:
    return Word(terms.clamp(value, *limits(width, is_signed)), width)


ARITHMETIC: dict[str, Callable[[Int, Int], Int]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
}
NO_WRAP_FLAGS = {"nsw": True, "nuw": False}


def _arithmetic(name: str, flags: Collection[str], a: Word, b: Word, undefined: Undefined) -> Int:
    for promise, is_signed in NO_WRAP_FLAGS.items():
        if promise in flags:
            exact = ARITHMETIC[name](a.read(is_signed), b.read(is_signed))
            undefined(overflows(exact, a.width, is_signed), "an overflow")
    # A constant such as 0xffffffff is read as -1, which keeps the bounds small.
    p, q = (word.signed if isinstance(word.value, int) else word.value for word in (a, b))
    return ARITHMETIC[name](p, q)


def _shift(name: str, flags: Collection[str], a: Word, b: Word, undefined: Undefined) -> Int:
    count = b.unsigned
    undefined(count >= a.width, "a shift count out of range")

    def for_count(result: Callable[[int], Int]) -> Int:
        return terms.by_cases(count, 0, a.width - 1, result)

    if name == "shl":
        for promise, is_signed in NO_WRAP_FLAGS.items():
            if promise in flags:
                exact = a.read(is_signed) * for_count(lambda n: 1 << n)
                undefined(overflows(exact, a.width, is_signed), "an overflow")
        return for_count(lambda n: a.value << n)
    value = a.read(name == "ashr")
    if "exact" in flags:
        undefined(for_count(lambda n: value % (1 << n)) >= 1, "an inexact shift")
    return for_count(lambda n: value >> n)


def _truncated_quotient(dividend: Int, divisor: Int) -> Int:
    if isinstance(divisor, int):
        size = abs(divisor) or 1
        quotient = (dividend + one_if(dividend < 0) * (size - 1)) // size
        return -quotient if divisor < 0 else quotient
    if choice := terms.as_choice(divisor):
        return choose(choice[0], *(_truncated_quotient(dividend, arm) for arm in choice[1:]))
    raise NotModelledError("a division by a value that varies with x or the multiplier")


def _division(name: str, flags: Collection[str], a: Word, b: Word, undefined: Undefined) -> Int:
    is_signed = name.startswith("s")
    dividend, divisor = a.read(is_signed), b.read(is_signed)
    undefined(equal(divisor, 0), "a division by zero")
    undefined(all_of(equal(dividend, -1 << a.width - 1), equal(divisor, -1)), "an overflow")
    quotient = _truncated_quotient(dividend, divisor)
    if name.endswith("div") and "exact" not in flags:
        return quotient
    remainder = dividend - quotient * divisor
    if name.endswith("rem"):
        return remainder
    undefined(negation(equal(remainder, 0)), "an inexact division")
    return quotient


def _bitwise(name: str, flags: Collection[str], a: Word, b: Word, undefined: Undefined) -> Int:
    p, q = (word.read(a.width > 1) for word in (a, b))
    both = terms.bitwise_and(p, q)
    if "disjoint" in flags:
        undefined(negation(equal(both, 0)), "an overlap of bits")
    # A bit that is set in both is counted twice in the sum.
    result = both if name == "and" else p + q - both * (1 if name == "or" else 2)
    reach = 1 << terms.signed_width(p, q) - 1
    # The result can have only the signs that the operands' signs give.
    sign_of = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}[name]
    signs = {sign_of(i < 0, j < 0) for i in terms.bounds(p) for j in terms.bounds(q)}
    return terms.within(result, -reach if True in signs else 0, reach - 1 if False in signs else -1)


BINARY = {
    **dict.fromkeys(ARITHMETIC, _arithmetic),
    **dict.fromkeys(["shl", "lshr", "ashr"], _shift),
    **dict.fromkeys(["sdiv", "udiv", "srem", "urem"], _division),
    **dict.fromkeys(["and", "or", "xor"], _bitwise),
}
CASTS = ("trunc", "zext", "sext")


def binary(name: str, flags: Collection[str], a: Word, b: Word, undefined: Undefined) -> Word:
    return Word(BINARY[name](name, flags, a, b, undefined), a.width)


def cast(name: str, flags: Collection[str], a: Word, width: int) -> Word:
    if flags:
        raise NotModelledError(f"the instruction {name} {' '.join(sorted(flags))}")
    return Word(a.value if name == "trunc" else a.read(name == "sext"), width)


def compare(predicate: str, a: Word, b: Word) -> Truth:
    if predicate in ("eq", "ne"):
        same = equal(a.read(a.width > 1), b.read(a.width > 1))
        return same if predicate == "eq" else negation(same)
    difference = a.read(predicate[0] == "s") - b.read(predicate[0] == "s")
    relation = predicate[1:]
    holds = difference >= (0 if relation in ("ge", "lt") else 1)
    return holds if relation in ("ge", "gt") else negation(holds)


def extreme(name: str, a: Word, b: Word) -> Int:
    """One of smin, smax, umin and umax."""
    pick = terms.minimum if name.endswith("min") else terms.maximum
    return pick(a.read(name[0] == "s"), b.read(name[0] == "s"))


def _count_zeros(name: str, a: Word) -> Int:
    value = a.unsigned
    parts = (value >> n if name == "ctlz" else value % (2 << n) for n in range(a.width))
    return terms.weighted_sum((one_if(part <= 0), 1) for part in parts)


def _funnel_shift(name: str, high: Word, low: Word, count: Word) -> Int:
    width = high.width
    joined = (high.value << width) + low.unsigned
    return terms.by_cases(
        count.unsigned % width,
        0,
        width - 1,
        lambda n: joined >> (n if name == "fshr" else width - n),
    )


def intrinsic(
    name: str, given: list[Word], undefined: Undefined
) -> Word | tuple[Word, Word] | None:
    """One of LLVM's, by its name without `llvm.` and the types. None if it is not modelled."""
    a, width, is_signed = given[0], given[0].width, name.startswith("s")
    match name[1:].split("."):
        case [operation, "with", "overflow"]:
            exact = ARITHMETIC[operation](a.read(is_signed), given[1].read(is_signed))
            return Word(exact, width), flag(overflows(exact, width, is_signed))
        case ["add" | "sub" as operation, "sat"]:
            exact = ARITHMETIC[operation](a.read(is_signed), given[1].read(is_signed))
            return saturated(exact, width, is_signed)
    match name:
        case "smin" | "umin" | "smax" | "umax":
            return Word(extreme(name, *given), width)
        case "abs":
            is_least = equal(a.signed, -1 << width - 1)
            undefined(all_of(given[1].is_set, is_least), "an overflow in abs")
            return Word(choose(a.signed < 0, -a.signed, a.signed), width)
        case "ctlz" | "cttz":
            undefined(all_of(given[1].is_set, negation(a.is_set)), "a count of the zeros in 0")
            return Word(_count_zeros(name, a), width)
        case "ctpop":
            return Word(terms.weighted_sum(((a.value >> n) % 2, 1) for n in range(width)), width)
        case "bswap":
            moved = (((a.value >> n) % 256, 1 << width - 8 - n) for n in range(0, width, 8))
            return Word(terms.weighted_sum(moved), width)
        case "fshl" | "fshr":
            return Word(_funnel_shift(name, *given), width)
        case "expect":
            return a
    return None
