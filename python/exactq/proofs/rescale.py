"""Proves that a function is a dialect's `rescale`, one shift at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm

from exactq import native
from exactq.errors import ExactqError
from exactq.proofs import terms
from exactq.proofs.aiming import aimed_pairs
from exactq.proofs.compiler import Point, Subject
from exactq.proofs.dialects import DIALECTS, Dialect, Range, is_in
from exactq.proofs.machine import Fault, Machine
from exactq.proofs.solver import solve
from exactq.proofs.terms import Int, Truth, Valuation
from exactq.proofs.words import Word


@dataclass(frozen=True)
class Claim:
    """That the function is right wherever these ranges meet the dialect's domain."""

    dialect_name: str
    inputs: Range
    multipliers: Range
    shifts: Range

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.dialect_name]

    def inputs_at(self, shift: int) -> Range:
        low, high = self.dialect.inputs_at(shift)
        return max(low, self.inputs[0]), min(high, self.inputs[1])

    def parts_at(self, shift: int) -> list[Range]:
        """Its inputs, split by sign. Rounding code tests the sign, so each part is much simpler."""
        low, high = self.inputs_at(shift)
        return [part for part in [(max(low, 0), high), (low, min(high, -1))] if part[0] <= part[1]]

    def has_inputs_at(self, shift: int) -> bool:
        """A result's magnitude grows with |x| and the multiplier, so the least of them decide."""
        low, high = self.inputs_at(shift)
        least = min(max(0, low), high)
        return low <= high and self.dialect.admits(least, self.multipliers[0], shift) is True

    @property
    def shifts_with_inputs(self) -> list[int]:
        """From 0 outwards, so that a fault is shown at the plainest shift that has it."""
        shifts = range(self.shifts[0], self.shifts[1] + 1)
        return sorted(filter(self.has_inputs_at, shifts), key=abs)

    def aimed_points(self) -> list[Point]:
        return [
            (x, multiplier, shift)
            for shift in self.shifts_with_inputs
            for x, multiplier in aimed_pairs(self.inputs_at(shift), self.multipliers, shift)
            if self.dialect.admits(x, multiplier, shift)
        ]

    def case(self, points: Sequence[Point]) -> dict[str, Any]:
        x, multiplier, shift = map(list, zip(*points, strict=True))
        return {
            "op": "rescale",
            "dialect": self.dialect_name,
            "in": f"i{self.dialect.in_bits}",
            "out": f"i{self.dialect.out_bits}",
            "shape": [len(points)],
            **({"axis": 0} if len(points) > 1 else {}),
            "multiplier": multiplier,
            "shift": shift,
            "x": x,
        }

    def reference(self, points: Sequence[Point]) -> list[int]:
        case = json.dumps(self.case(points))
        return list(native.ask("eval", "-", "--target", "reference", stdin=case)["y"])


class Translation:
    """What the function does at one shift, for every x in a range and every multiplier."""

    def __init__(self, subject: Subject, claim: Claim, inputs: Range, shift: int) -> None:
        self.dialect, self.shift = claim.dialect, shift
        self.x = terms.unknown("x", *inputs)
        self.multiplier = terms.unknown("multiplier", *claim.multipliers)
        machine = Machine(subject.module_with)
        arguments = [Word(self.x, subject.x_bits), Word(self.multiplier, 32), Word(shift, 32)]
        result = machine.run(subject.entry, arguments)
        self.result: Int = result.signed if result else 0
        self.faults = machine.faults

    @property
    def goes_wrong(self) -> Truth:
        dialect, operands = self.dialect, (self.x, self.multiplier, self.shift)
        is_right = terms.equal(
            dialect.output(self.result), dialect.output(dialect.formula(*operands))
        )
        is_undefined = terms.any_of(*(fault.condition for fault in self.faults))
        fails = terms.any_of(is_undefined, terms.negation(is_right))
        return terms.all_of(dialect.admits(*operands), fails)

    def fault_at(self, point: Point) -> Fault | None:
        if not is_in(point[0], terms.bounds(self.x)):
            return None
        pairs = zip((self.x, self.multiplier), point, strict=False)
        holds = Valuation({node: value for term, value in pairs for node in terms.nodes_of(term)})
        return next((fault for fault in self.faults if holds(fault.condition)), None)


@dataclass(frozen=True)
class Counterexample:
    point: Point
    expected: int
    actual: int | None  # None if the compiled function stopped
    fault: Fault | None


@dataclass
class Verdict:
    proved_shifts: list[int] = field(default_factory=list)
    unknown_shifts: list[int] = field(default_factory=list)
    counterexample: Counterexample | None = None

    @property
    def is_proved(self) -> bool:
        return bool(self.proved_shifts) and not self.unknown_shifts and not self.counterexample


def describe(point: Point) -> str:
    return "x = {}, multiplier = {}, shift = {}".format(*point)


class Prover:
    def __init__(self, subject: Subject, claim: Claim) -> None:
        """Raises if the function has something that is not modelled, at any shift of the claim."""
        self.subject, self.claim = subject, claim
        shifts = claim.shifts_with_inputs
        if not shifts:
            raise ExactqError(
                f"nothing to prove: no input in these ranges is in {claim.dialect_name}'s domain"
            )
        self.translations = {
            shift: [Translation(subject, claim, part, shift) for part in claim.parts_at(shift)]
            for shift in shifts
        }

    def fault_at(self, point: Point) -> Fault | None:
        faults = (part.fault_at(point) for part in self.translations[point[2]])
        return next(filter(None, faults), None)

    def first_failure(self, points: Sequence[Point]) -> Counterexample | None:
        """Where the compiled function stops, or differs from the MPFR reference."""
        answers = zip(self.claim.reference(points), self.subject.results(points), strict=False)
        for point, (expected, actual) in zip(points, answers, strict=False):
            if actual is None or self.claim.dialect.output(actual) != expected:
                fault = self.fault_at(point)
                if actual is None and not fault:
                    raise ExactqError(
                        f"the compiled function stops at {describe(point)}, for no reason that its "
                        "source shows. Do --cflags ask for instructions that this CPU lacks?"
                    )
                return Counterexample(point, expected, actual, fault)
        return None

    def confirmed(self, point: Point) -> Counterexample:
        if found := self.first_failure([point]):
            return found
        where = describe(point)
        if fault := self.fault_at(point):
            raise ExactqError(
                f"{fault.place}: {fault.what} is undefined, and is reached at {where}. The "
                "compiled function happens to be right there, so there is no case to save"
            )
        raise ExactqError(
            f"at {where}, the compiled function is right but the prover's reading of it is not. "
            "This is a fault in exactq or in clang, and nothing is proved"
        )

    def solve_each_shift(self, effort: int) -> Verdict:
        verdict = Verdict()
        progress = tqdm(self.translations.items(), unit="shift", delay=3, leave=False, disable=None)
        for shift, parts in progress:
            is_decided = True
            for part in parts:
                answer = solve(part.goes_wrong, effort)
                if found := answer.solution:
                    point = (found(part.x), found(part.multiplier), shift)
                    verdict.counterexample = self.confirmed(point)
                    return verdict
                is_decided &= answer.is_decided
            (verdict.proved_shifts if is_decided else verdict.unknown_shifts).append(shift)
        return verdict

    def prove(self, effort: int = 1) -> Verdict:
        """Trying aimed inputs first finds most faults at once, and checks on the prover too."""
        if found := self.first_failure(self.claim.aimed_points()):
            return Verdict(counterexample=found)
        verdict = self.solve_each_shift(effort)
        # This comes last, since a counterexample says more than a refusal.
        if not verdict.counterexample:
            self.subject.check_constants()
        return verdict
