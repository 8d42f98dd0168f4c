"""Exact integer arithmetic on unknowns.

A `Term` is a constant plus multiples of atoms. An `Atom` is an unknown, or an operation that is not
linear. Whatever is known to be constant is a plain `int` or `bool`, so the same code computes with
numbers and with unknowns. Each term has bounds that hold for every value of the unknowns, whichever
path a program takes.

Each operation returns a normal form, and equal atoms are one object. So a product that is built
from 16-bit halves comes out as the same term as the whole product.
"""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

_serials = itertools.count()


class Node:
    """A node is newer than its operands, so the order of `serial` is an order of evaluation."""

    def __init__(self, kind: str, operands: tuple[Any, ...], low: int = 0, high: int = 1) -> None:
        self.kind, self.operands, self.low, self.high = kind, operands, low, high
        self.serial = next(_serials)


class Atom(Node):
    """An `unknown`, a `product`, a `quotient` by a constant, a `choice`, or a bitwise `and`."""


class Condition(Node):
    """That a term is `nonnegative`, that `all` of some conditions hold, or that one does `not`."""


class Term:
    __slots__ = ("constant", "high", "low", "parts")

    def __init__(self, parts: Parts, constant: int, low: int, high: int) -> None:
        self.parts, self.constant, self.low, self.high = parts, constant, low, high

    def __add__(self, other: Int) -> Int:
        return weighted_sum([(self, 1), (other, 1)])

    def __sub__(self, other: Int) -> Int:
        return weighted_sum([(self, 1), (other, -1)])

    def __rsub__(self, other: int) -> Int:
        return weighted_sum([(self, -1)], other)

    def __neg__(self) -> Int:
        return weighted_sum([(self, -1)])

    def __mul__(self, other: Int) -> Int:
        return _multiply(self, other, {})

    def __floordiv__(self, divisor: int) -> Int:
        return _divide(self, divisor)

    def __mod__(self, divisor: int) -> Int:
        return within(self - self // divisor * divisor, 0, divisor - 1)

    def __lshift__(self, count: int) -> Int:
        return self * (1 << count)

    def __rshift__(self, count: int) -> Int:
        return self // (1 << count)

    def __ge__(self, other: Int) -> Truth:
        return _nonnegative(self - other)

    def __le__(self, other: Int) -> Truth:
        return _nonnegative(other - self)

    def __gt__(self, other: Int) -> Truth:
        return negation(self <= other)

    def __lt__(self, other: Int) -> Truth:
        return negation(self >= other)

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value")

    __radd__ = __add__
    __rmul__ = __mul__


Int: TypeAlias = int | Term
Truth: TypeAlias = bool | Condition
Parts: TypeAlias = tuple[tuple[Atom, int], ...]

_nodes: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()


def key_of(value: object) -> Hashable:
    """Equal keys mean equal values. The bounds are no part of a key."""
    return (value.parts, value.constant) if isinstance(value, Term) else value


def _condition(kind: str, *operands: object) -> Condition:
    found: Condition = _nodes.setdefault((kind, *map(key_of, operands)), Condition(kind, operands))
    return found


def _atom(kind: str, operands: tuple[object, ...], low: int, high: int) -> Int:
    atom = _nodes.setdefault((kind, *map(key_of, operands)), Atom(kind, operands, low, high))
    return within(term_of(atom), low, high)


def term_of(atom: Atom) -> Term:
    return Term(((atom, 1),), 0, atom.low, atom.high)


def unknown(name: str, low: int, high: int) -> Int:
    return low if low == high else term_of(Atom("unknown", (name,), low, high))


def bounds(value: Int) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else (value.low, value.high)


def within(value: Int, low: int, high: int) -> Int:
    """The same value with tighter bounds, which the caller knows to hold."""
    if isinstance(value, int):
        return value
    low, high = max(low, value.low), min(high, value.high)
    assert low <= high
    return low if low == high else Term(value.parts, value.constant, low, high)


def _linear(parts: Parts, constant: int) -> Int:
    low = high = constant
    for atom, factor in parts:
        low += factor * (atom.low if factor > 0 else atom.high)
        high += factor * (atom.high if factor > 0 else atom.low)
    return low if low == high else Term(parts, constant, low, high)


def loosened(value: Int) -> Int:
    """The same value, with only the bounds that follow from those of its atoms."""
    return value if isinstance(value, int) else _linear(value.parts, value.constant)


def weighted_sum(addends: Iterable[tuple[Int, int]], constant: int = 0) -> Int:
    factors: dict[Atom, int] = {}
    low = high = constant
    for value, weight in addends:
        least, greatest = bounds(value)
        low += weight * (least if weight > 0 else greatest)
        high += weight * (greatest if weight > 0 else least)
        if isinstance(value, int):
            constant += weight * value
            continue
        constant += weight * value.constant
        for atom, factor in value.parts:
            factors[atom] = factors.get(atom, 0) + weight * factor
    parts = sorted((part for part in factors.items() if part[1]), key=lambda part: part[0].serial)
    return within(_linear(tuple(parts), constant), low, high)


def as_choice(value: Term) -> tuple[Condition, Int, Int] | None:
    """A term that varies only by one choice, as its condition and its two values."""
    (atom, factor), *others = value.parts
    if others or atom.kind != "choice":
        return None
    condition, chosen, otherwise = atom.operands
    return condition, chosen * factor + value.constant, otherwise * factor + value.constant


def negation(condition: Truth) -> Truth:
    if isinstance(condition, bool):
        return not condition
    return condition.operands[0] if condition.kind == "not" else _condition("not", condition)


def all_of(*conditions: Truth) -> Truth:
    members: set[Condition] = set()
    for condition in conditions:
        if condition is False:
            return False
        if isinstance(condition, Condition):
            members.update(condition.operands if condition.kind == "all" else [condition])
    if any(member.kind == "not" and member.operands[0] in members for member in members):
        return False
    if len(members) <= 1:
        return members.pop() if members else True
    return _condition("all", *sorted(members, key=lambda member: member.serial))


def any_of(*conditions: Truth) -> Truth:
    return negation(all_of(*map(negation, conditions)))


def either(condition: Truth, chosen: Truth, otherwise: Truth) -> Truth:
    if chosen is otherwise:
        return chosen
    return any_of(all_of(condition, chosen), all_of(negation(condition), otherwise))


def between(low: Int, value: Int, high: Int) -> Truth:
    return all_of(value >= low, value <= high)


def equal(a: Int, b: Int) -> Truth:
    return between(0, a - b, 0)


def _nonnegative(value: Int) -> Truth:
    if isinstance(value, int):
        return value >= 0
    if value.low >= 0 or value.high < 0:
        return value.low >= 0
    atom, factor = value.parts[0]
    if factor < 0:
        return negation(_nonnegative(-1 - value))
    common = math.gcd(*(factor for _, factor in value.parts))
    if common > 1:
        return _nonnegative(_divide_exactly(value, common))
    if len(value.parts) == 1 and atom.kind == "quotient":
        # floor(n / d) + c >= 0 just where n + c * d >= 0.
        return _nonnegative(atom.operands[0] + value.constant * atom.operands[1])
    choice = as_choice(value)
    if choice and (isinstance(choice[1], int) or isinstance(choice[2], int)):
        return either(choice[0], choice[1] >= 0, choice[2] >= 0)
    return _condition("nonnegative", value)


def _bit(condition: Condition) -> Int:
    """1 where the condition holds, and else 0.

    A carry is found by comparing remainders. For t in -d..d - 1, the bit of t >= 0 is
    1 + floor(t / d), and in that form the remainders' quotients cancel those in the next word.
    """
    if condition.kind == "nonnegative":
        value: Term = condition.operands[0]
        for atom, factor in value.parts:
            if atom.kind == "quotient" and -abs(factor) <= value.low and value.high < abs(factor):
                whole, rest = _split(value, abs(factor))
                return within(1 + whole + rest // abs(factor), 0, 1)
    return _atom("choice", (condition, 1, 0), 0, 1)


def choose(condition: Truth, chosen: Int, otherwise: Int) -> Int:
    if isinstance(condition, bool):
        return chosen if condition else otherwise
    if condition.kind == "not":
        return choose(condition.operands[0], otherwise, chosen)
    ends = (*bounds(chosen), *bounds(otherwise))
    step = chosen - otherwise
    if isinstance(step, int):
        return within(otherwise + _bit(condition) * step, min(ends), max(ends))
    return _atom("choice", (condition, chosen, otherwise), min(ends), max(ends))


def one_if(condition: Truth) -> Int:
    return choose(condition, 1, 0)


def minimum(a: Int, b: Int) -> Int:
    return within(choose(a <= b, a, b), *map(min, zip(bounds(a), bounds(b), strict=True)))


def maximum(a: Int, b: Int) -> Int:
    return within(choose(a >= b, a, b), *map(max, zip(bounds(a), bounds(b), strict=True)))


def clamp(value: Int, low: Int, high: Int) -> Int:
    return minimum(maximum(value, low), high)


def by_cases(value: Int, low: int, high: int, result: Callable[[int], Int]) -> Int:
    """`result(value)` for a value in low..high, and anything for the others."""
    if isinstance(value, Term) and (choice := as_choice(value)):
        return choose(choice[0], *(by_cases(arm, low, high, result) for arm in choice[1:]))
    low, high = max(low, bounds(value)[0]), min(high, bounds(value)[1])
    found = result(high) if low <= high else 0
    for case in reversed(range(low, high)):
        found = choose(value <= case, result(case), found)
    return found


def _multiply(a: Int, b: Int, known: dict[tuple[Atom, Atom], Int]) -> Int:
    if isinstance(a, int):
        return weighted_sum([(b, a)])
    if isinstance(b, int):
        return weighted_sum([(a, b)])
    addends = [(_multiply_atoms(p, q, known), f * g) for p, f in a.parts for q, g in b.parts]
    addends += [(a, b.constant), (b, a.constant)]
    corners = [p * q for p in bounds(a) for q in bounds(b)]
    return within(weighted_sum(addends, -a.constant * b.constant), min(corners), max(corners))


def _multiply_atoms(a: Atom, b: Atom, known: dict[tuple[Atom, Atom], Int]) -> Int:
    """A product goes inside a choice, so that every branch shares the product of the unknowns."""
    a, b = sorted((a, b), key=lambda atom: (atom.kind != "choice", atom.serial))
    if (a, b) not in known:
        if a.kind == "choice":
            condition, *arms = a.operands
            known[a, b] = choose(condition, *(_multiply(arm, term_of(b), known) for arm in arms))
        else:
            corners = [p * q for p in (a.low, a.high) for q in (b.low, b.high)]
            known[a, b] = _atom("product", (term_of(a), term_of(b)), min(corners), max(corners))
    return known[a, b]


def _divide_exactly(value: Term, divisor: int) -> Int:
    """The floor of the quotient, where the divisor divides the factor of every atom."""
    parts = tuple((atom, factor // divisor) for atom, factor in value.parts)
    quotient = _linear(parts, value.constant // divisor)
    return within(quotient, value.low // divisor, value.high // divisor)


def _split(value: Term, divisor: int) -> tuple[Int, Int]:
    """w and r with value = w * d + r, so that floor(value / d) = w + floor(r / d)."""
    parts = tuple((atom, f // divisor) for atom, f in value.parts if f % divisor == 0)
    whole = _linear(parts, value.constant // divisor)
    return whole, value - whole * divisor


def _divide(value: Term, divisor: int) -> Int:
    assert divisor > 0
    low, high = value.low // divisor, value.high // divisor
    if low == high:
        return low
    whole, rest = _split(value, divisor)
    if isinstance(rest, int) or rest.low // divisor == rest.high // divisor:
        return within(whole + bounds(rest)[0] // divisor, low, high)
    if high == low + 1:
        return low + one_if(value >= high * divisor)
    return within(whole + _divide_rest(rest, divisor), low, high)


def _divide_rest(value: Term, divisor: int) -> Int:
    low, high = value.low // divisor, value.high // divisor
    if high == low + 1:
        return low + one_if(value >= high * divisor)
    common = math.gcd(divisor, *(factor for _, factor in value.parts))
    if common > 1:
        return _divide_exactly(value, common) // (divisor // common)
    for atom, factor in reversed(value.parts):
        if atom.kind == "quotient" and factor == 1:
            # floor((floor(n / a) + w) / d) = floor((n + w * a) / (a * d))
            numerator, inner = atom.operands
            merged: Int = numerator + (value - term_of(atom)) * inner
            merged = within(merged, value.low * inner, value.high * inner + inner - 1)
            # This pays only if atoms cancel, or at least none is added.
            if isinstance(merged, int) or len(merged.parts) <= len(numerator.parts):
                return merged // int(inner * divisor)
    return _atom("quotient", (value, divisor), low, high)


def _mask(value: Int, mask: int) -> Int:
    if isinstance(value, int):
        return value & mask
    if mask < 0:
        return value - _mask(value, ~mask)
    # Each run of ones keeps the difference of two remainders.
    edges = mask ^ mask << 1
    places = [place for place in range(edges.bit_length()) if edges >> place & 1]
    runs = [(value % (1 << place), -1 if mask >> place & 1 else 1) for place in places]
    return within(weighted_sum(runs), 0, mask)


def signed_width(*values: Int) -> int:
    """The bits that hold any of the values in two's complement."""
    return 1 + max(max(end, ~end) for value in values for end in bounds(value)).bit_length()


def bitwise_and(a: Int, b: Int) -> Int:
    """In two's complement, with the signs extended without end."""
    if isinstance(a, int):
        return _mask(b, a)
    if isinstance(b, int):
        return _mask(a, b)
    if key_of(a) == key_of(b):
        return a
    for p, q in (a, b), (b, a):
        if p.high == p.low + 1:
            return choose(p >= p.high, _mask(q, p.high), _mask(q, p.low))
    for p, q in (a, b), (b, a):
        common = math.gcd(p.constant, *(factor for _, factor in p.parts))
        if (unit := common & -common) > 1:
            return bitwise_and(p // unit, q // unit) * unit
    for p, q in (a, b), (b, a):
        choice = as_choice(p)
        if choice and (isinstance(choice[1], int) or isinstance(choice[2], int)):
            return choose(choice[0], bitwise_and(choice[1], q), bitwise_and(choice[2], q))
    limits = [value.high for value in (a, b) if value.low >= 0]
    if limits:
        return _atom("and", (a, b), 0, min(limits))
    return _atom("and", (a, b), -1 << signed_width(a, b) - 1, max(a.high, b.high))


def nodes_of(*roots: Int | Truth) -> list[Node]:
    """Everything that the roots depend on, operands first."""
    found: set[Node] = set()
    waiting: list[object] = list(roots)
    while waiting:
        item = waiting.pop()
        if isinstance(item, Term):
            waiting += (atom for atom, _ in item.parts)
        elif isinstance(item, Node) and item not in found:
            found.add(item)
            waiting += item.operands
    return sorted(found, key=lambda node: node.serial)


MEANINGS: dict[str, Callable[..., int]] = {
    "product": lambda a, b: a * b,
    "quotient": lambda numerator, divisor: numerator // divisor,
    "choice": lambda condition, chosen, otherwise: chosen if condition else otherwise,
    "and": lambda a, b: a & b,
    "nonnegative": lambda value: value >= 0,
    "all": lambda *conditions: all(conditions),
    "not": lambda condition: not condition,
}


class Valuation:
    """The values of terms and conditions, from those of the unknowns and of any other atoms."""

    def __init__(self, given: dict[Node, int]) -> None:
        self.values = dict(given)

    def __call__(self, item: Int | Truth | Node) -> int:
        if isinstance(item, Term):
            return item.constant + sum(factor * self(atom) for atom, factor in item.parts)
        if not isinstance(item, Node):
            return item
        if item not in self.values:
            is_free = item.kind == "unknown"
            self.values[item] = (
                min(max(0, item.low), item.high)
                if is_free
                else MEANINGS[item.kind](*map(self, item.operands))
            )
        return self.values[item]
