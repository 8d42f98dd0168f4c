"""Adds vectors and NEON's instructions to the prover, which refuses them in a user's function."""

import re
from collections.abc import Callable
from dataclasses import replace

from exactq.proofs import terms, words
from exactq.proofs.ir import Instruction, Line, Operand, Type
from exactq.proofs.machine import Machine
from exactq.proofs.memory import Bytes, Value, bytes_of
from exactq.proofs.terms import Int
from exactq.proofs.words import NotModelledError, Word


def shifted(value: Int, count: int, *, rounds: bool = False) -> Int:
    """A negative count shifts right."""
    if count >= 0:
        return value << count
    return (value + (rounds << -count - 1)) >> -count


def shifted_by_lane(value: Int, lane: Word, *, rounds: bool = False) -> Int:
    """The count is the lane's lowest byte."""
    count = Word(lane.value, 8).signed
    return terms.by_cases(count, -128, 127, lambda n: shifted(value, n, rounds=rounds))


def saturated(value: Int, width: int) -> Int:
    return words.saturated(value, width, is_signed=True).value


# Each lane's result, from the pseudocode in Arm's architecture manual. A test runs them under qemu.
NEON: dict[str, Callable[..., Int]] = {
    "smin": lambda a, b: words.extreme("smin", a, b),
    "smax": lambda a, b: words.extreme("smax", a, b),
    "umin": lambda a, b: words.extreme("umin", a, b),
    "sqadd": lambda a, b: saturated(a.signed + b.signed, a.width),
    "sqsub": lambda a, b: saturated(a.signed - b.signed, a.width),
    "sqxtn": lambda a: saturated(a.signed, a.width // 2),
    "sshl": lambda a, b: shifted_by_lane(a.signed, b),
    "ushl": lambda a, b: shifted_by_lane(a.unsigned, b),
    "srshl": lambda a, b: shifted_by_lane(a.signed, b, rounds=True),
    "sqshl": lambda a, b: saturated(shifted_by_lane(a.signed, b), a.width),
    "rshrn": lambda a, b: shifted_by_lane(a.unsigned, Word(-b.value, 8), rounds=True),
    "umull": lambda a, b: a.unsigned * b.unsigned,
    "sqdmulh": lambda a, b: saturated(shifted(a.signed * b.signed, 1 - a.width), a.width),
    "sqrdmulh": lambda a, b: saturated(
        shifted(a.signed * b.signed, 1 - a.width, rounds=True), a.width
    ),
}


class VectorMachine(Machine):
    def used(self, value: Value, type: Type) -> Value:
        if type.kind != "vector":
            return super().used(value, type)
        return tuple(self.used(lane, type.members[0]) for lane in self.parts(value, type))

    def lanes(self, operand: Operand, count: int) -> list[Word]:
        value = self.used(self.passed(operand), operand.type)
        found = value if isinstance(value, tuple) else (value,) * count
        return [lane for lane in found if isinstance(lane, Word)]

    def lane_function(self, step: Instruction) -> Callable[..., Word] | None:
        name = step.opcode
        width = step.type.members[0].width if step.type.kind == "vector" else 0
        if name in words.BINARY:
            return lambda a, b: words.binary(name, step.flags, a, b, self.undefined)
        if name in words.CASTS:
            return lambda a: words.cast(name, step.flags, a, width)
        if name == "icmp":
            return lambda a, b: words.flag(words.compare(step.flags[0], a, b))
        if name == "call" and (
            neon := re.match(r"@llvm\.aarch64\.neon\.(\w+)", step.operands[0].content)
        ):
            if neon[1] not in NEON:
                raise NotModelledError(f"NEON's {neon[1]}")
            return lambda *given: Word(NEON[neon[1]](*given), width)
        return None

    def instruction_of(self, line: Line) -> Instruction:
        """Floats may be moved about. Any arithmetic on them is still refused."""
        return line.instruction

    def execute(self, step: Instruction) -> Value:
        given = step.operands[step.opcode == "call" :]
        count = next((operand.type.count for operand in given if operand.type.kind == "vector"), 0)
        if count and (function := self.lane_function(step)):
            rows = list(zip(*(self.lanes(operand, count) for operand in given), strict=True))
            results = {row: function(*row) for row in dict.fromkeys(rows)}
            return tuple(results[row] for row in rows)
        match step.opcode:
            case "bitcast":
                return bytes_of(self.passed(given[0]), step.type.size)
            case "extractelement":
                return self.members(given[0])[self.number(given[1], "lane")]
            case "insertelement":
                lane = Operand(given[2].type, "number", self.number(given[2], "lane"))
                return self.compute(
                    replace(step, opcode="insertvalue", operands=[*given[:2], lane])
                )
            case "shufflevector":
                both = self.members(given[0]) + self.members(given[1])
                unset = Bytes.filled(given[0].type.members[0].size, unset=True)
                indices = self.members(given[2])
                numbers = (
                    i.joined() if isinstance(i, Bytes) and not i.unset else i for i in indices
                )
                return tuple(
                    both[i.value] if isinstance(i, Word) and isinstance(i.value, int) else unset
                    for i in numbers
                )
        return self.compute(step)

    def loop_back(self, is_only_path: bool) -> None:
        """A loop whose turns do not depend on the unknowns is simply followed."""
        if not is_only_path:
            super().loop_back(is_only_path)
