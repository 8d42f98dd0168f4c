"""The values that a function handles, and the bytes of its local variables and constants."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from typing import TypeAlias

from exactq.proofs import terms
from exactq.proofs.ir import Function
from exactq.proofs.terms import Truth
from exactq.proofs.words import Word


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    size: int


@dataclass(frozen=True)
class Pointer:
    target: Variable | Function | None
    offset: int = 0


@dataclass(frozen=True)
class Opaque:
    """A value that may be copied, but is refused if it is used."""

    what: str


@dataclass(frozen=True)
class Piece:
    size: int
    value: Word | Pointer | Opaque
    unset: Truth = False  # where nothing has been stored
    alias: str = ""  # the C type that it was stored as

    def cut(self, start: int, end: int) -> Piece:
        if end - start == self.size:
            return self
        if not isinstance(self.value, Word):
            return replace(self, size=end - start, value=Opaque("a part of an address"))
        part = Word(self.value.value >> 8 * start, 8 * (end - start))
        return replace(self, size=end - start, value=part)


@dataclass(frozen=True)
class Bytes:
    """Memory in little-endian order, kept in the pieces that were stored.

    clang passes a small struct as one integer. That stays in this form, with its padding unset,
    unless arithmetic is done on it.
    """

    pieces: tuple[Piece, ...]
    complaint: str = "a read of a value that was never set"

    @staticmethod
    def filled(size: int, byte: int = 0, unset: bool = False) -> Bytes:
        value = Word(int.from_bytes(bytes([byte]) * size, "little"), 8 * size)
        return Bytes((Piece(size, value, unset),) if size else ())

    @property
    def ends(self) -> list[int]:
        return list(itertools.accumulate((piece.size for piece in self.pieces), initial=0))

    @property
    def unset(self) -> Truth:
        return terms.any_of(*(piece.unset for piece in self.pieces))

    def cut(self, start: int, end: int) -> Bytes:
        found, at = [], 0
        for piece in self.pieces:
            if at >= end:
                break
            if max(start, at) < min(end, at + piece.size):
                found.append(piece.cut(max(start - at, 0), min(end - at, piece.size)))
            at += piece.size
        return Bytes(tuple(found), self.complaint)

    def stored_as(self, alias: str) -> Bytes:
        return Bytes(tuple(Piece(p.size, p.value, p.unset, alias) for p in self.pieces))

    def overwritten(self, start: int, new: Bytes) -> Bytes:
        after = self.cut(start + new.ends[-1], self.ends[-1])
        return Bytes(self.cut(0, start).pieces + new.pieces + after.pieces)

    def joined(self) -> Word | Pointer | Opaque:
        if len(self.pieces) == 1:
            return self.pieces[0].value
        size = self.ends[-1]
        addends = []
        for piece, at in zip(self.pieces, self.ends, strict=False):
            if not isinstance(piece.value, Word):
                return Opaque("a part of an address")
            # Whatever lies above the last piece is beyond the width.
            part = piece.value.value if at + piece.size == size else piece.value.unsigned
            addends.append((part, 1 << 8 * at))
        return Word(terms.weighted_sum(addends), 8 * size)

    def as_one_piece(self) -> Bytes:
        """If it is one small number that is wholly set."""
        aliases = {piece.alias for piece in self.pieces} - {""}
        if self.unset is not False or len(aliases) > 1 or self.ends[-1] > 16:
            return self
        value = self.joined()
        if not isinstance(value, Word):
            return self
        return Bytes((Piece(self.ends[-1], value, False, "".join(aliases)),))


Value: TypeAlias = "Word | Pointer | Opaque | Bytes | tuple[Value, ...]"
# A variable is missing once its lifetime has ended.
Memory: TypeAlias = dict[Variable, Bytes]


def bytes_of(value: Value, size: int, alias: str = "") -> Bytes:
    if isinstance(value, Bytes):
        return value
    if isinstance(value, tuple):  # the lanes of a vector
        lanes = (bytes_of(lane, size // len(value), alias) for lane in value)
        return Bytes(tuple(piece for lane in lanes for piece in lane.pieces))
    if isinstance(value, Word) and value.width != 8 * size:
        value = Word(value.unsigned, 8 * size)
    return Bytes((Piece(size, value, False, alias),))


def _merge_scalars(
    condition: Truth, a: Word | Pointer | Opaque, b: Word | Pointer | Opaque
) -> Word | Pointer | Opaque:
    if isinstance(a, Word) and isinstance(b, Word):
        return Word(terms.choose(condition, a.value, b.value), a.width)
    return a if a == b else Opaque("memory whose address varies with x or the multiplier")


def _merge_pieces(condition: Truth, a: Piece, b: Piece) -> Piece:
    if a is b:
        return a
    unset = terms.either(condition, a.unset, b.unset)
    if a.unset is True or b.unset is True:
        return replace(b if a.unset is True else a, unset=unset)
    aliases = {a.alias, b.alias} - {""}
    value = _merge_scalars(condition, a.value, b.value)
    return Piece(a.size, value, unset, " or ".join(sorted(aliases)))


def merge_bytes(condition: Truth, a: Bytes, b: Bytes) -> Bytes:
    if a is b:
        return a
    merged: list[Piece] = []
    for span in itertools.pairwise(sorted(set(a.ends) & set(b.ends))):
        p, q = a.cut(*span), b.cut(*span)
        # Where a path has changed part of a number, it is simpler to choose between whole numbers.
        if len(p.pieces) + len(q.pieces) > 2 and p.unset is q.unset is False:
            p, q = p.as_one_piece(), q.as_one_piece()
        for part in itertools.pairwise(sorted({*p.ends, *q.ends})):
            merged.append(_merge_pieces(condition, *p.cut(*part).pieces, *q.cut(*part).pieces))
    return Bytes(tuple(merged), a.complaint)


def merge(condition: Truth, a: Value, b: Value) -> Value:
    """The value that is `a` where the condition holds, and `b` elsewhere."""
    if a is b:
        return a
    if isinstance(a, tuple) and isinstance(b, tuple):
        return tuple(merge(condition, *pair) for pair in zip(a, b, strict=True))
    if isinstance(a, Word | Pointer | Opaque) and isinstance(b, Word | Pointer | Opaque):
        return _merge_scalars(condition, a, b)
    size = next(value.ends[-1] for value in (a, b) if isinstance(value, Bytes))
    return merge_bytes(condition, bytes_of(a, size), bytes_of(b, size))
