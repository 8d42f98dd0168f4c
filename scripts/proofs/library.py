"""Proves the library's fixed-point planner and kernels, as they are written, against the formulas.

The planner runs on unknown parameters. Each way that its tests can go picks a pipeline, and those
tests are then all that is assumed of the parameters while that pipeline is proved.
"""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from exactq.proofs import dialects, terms
from exactq.proofs.compiler import Clang
from exactq.proofs.dialects import INT32, MULTIPLIERS, is_in
from exactq.proofs.ir import Function, Instruction, Module, Operand, int_type
from exactq.proofs.memory import Bytes, Opaque, Pointer, Value, bytes_of
from exactq.proofs.solver import Answer, solve
from exactq.proofs.terms import Int, Truth, all_of, any_of, negation, unknown
from exactq.proofs.words import Word, limits
from scripts.common import ROOT
from scripts.proofs.claims import FLOAT_CORES, ISA_FLAGS, Job
from scripts.proofs.vectors import VectorMachine

HARNESS = Path(__file__).with_name("harness.c")
FORMULAS = {
    "once_up": dialects.once_upward,
    "once_away": dialects.once_away,
    "twice_up": dialects.twice_upward,
    "twice_away": dialects.twice_away,
}
# The functions that give the rounded product, before the zero point and the clamp.
CORES = re.compile(r"@((once|twice)_(up|away|unsigned|offset|magnitude)|power_of_two)")
# The functions that put a pipeline together. Paths that part in them are proved one at a time.
CHOOSERS = re.compile(r"@(add_\w+|exactq_\w+|offsets_fit)")


def form_of(question: Truth) -> Hashable:
    """Equal for two conditions that differ only in which objects their unknowns are."""
    places = {node: place for place, node in enumerate(terms.nodes_of(question))}

    def describe(item: object) -> Hashable:
        if isinstance(item, terms.Term):
            return item.constant, *((places[atom], factor) for atom, factor in item.parts)
        return ("node", places[item]) if isinstance(item, terms.Node) else item

    nodes = ((node.kind, node.low, node.high, *map(describe, node.operands)) for node in places)
    return describe(question), *nodes


class Library:
    """The library as clang reads it for one ISA. `root` may be a changed copy of optimized/."""

    def __init__(self, isa: str, root: Path = ROOT / "optimized") -> None:
        paths = [f"-I{root}", f"-I{root}/include", f"-DPROVED_KERNELS=exactq_{isa}_kernels"]
        self.clang = Clang(["-std=c11", *paths, *ISA_FLAGS[isa]])
        files = [HARNESS, root / f"isa/{isa}.c", *sorted(root.glob("plan/*.c"))]
        self.texts = {file: file.read_text() for file in files}
        self.modules = {HARNESS: self.clang.module(HARNESS)}
        self.homes: dict[str, Module | None] = {}
        self.refuted: set[Hashable] = set()

    def module_with(self, symbol: str) -> Module | None:
        if symbol not in self.homes:
            at_top_level = re.compile(rf"^\w.*\b{symbol[1:]}\b", re.M)
            files = (file for file, text in self.texts.items() if at_top_level.search(text))
            self.homes[symbol] = next(
                (m for m in map(self.module, files) if m.exports(symbol)), None
            )
        return self.homes[symbol]

    def module(self, file: Path) -> Module:
        if file not in self.modules:
            self.modules[file] = self.clang.module(file)
        return self.modules[file]

    def answer(self, question: Truth) -> Answer:
        """Most shifts ask some of the same questions."""
        if (form := form_of(question)) in self.refuted:
            return Answer(True)
        answer = solve(question)
        if not answer.is_decided:
            answer = solve(question, effort=10)
        if answer.is_decided and not answer.solution:
            self.refuted.add(form)
        return answer


class Run(VectorMachine):
    """One way through the planner. `turns` says which way its first tests go."""

    def __init__(self, library: Library, job: Job, turns: list[int]) -> None:
        super().__init__(library.module_with)
        self.job, self.turns = job, turns
        self.tests_passed: list[Truth] = []
        self.other_ways: list[list[int]] = []
        self.stages: list[str] = []
        self.is_planning = True
        self.outputs: list[Int] = []
        self.results: dict[Hashable, Value] = {}
        self.cuts: dict[Hashable, tuple[Int, Int]] = {}

    def exits(self, step: Instruction) -> list[tuple[str, Truth]]:
        found = [way for way in super().exits(step) if way[1] is not False]
        is_choice = self.is_planning and CHOOSERS.fullmatch(self.frames[-1].function.name)
        if len(found) == 1 or not is_choice or any("handler" in label for label, _ in found):
            return found
        if len(self.tests_passed) == len(self.turns):
            self.other_ways += ([*self.turns, turn] for turn in range(1, len(found)))
            self.turns = [*self.turns, 0]
        label, condition = found[self.turns[len(self.tests_passed)]]
        self.tests_passed.append(condition)
        return [(label, True)]

    def cut(self, value: Value) -> Value:
        """Puts a new unknown in the place of a core's result, so that the two halves of the
        pipeline can be proved apart."""
        if isinstance(value, tuple):
            return tuple(map(self.cut, value))
        assert isinstance(value, Word)
        pair = value.signed, unknown("rounded", *INT32)
        return Word(self.cuts.setdefault(terms.key_of(pair[0]), pair)[1], 32)

    def call(self, function: Function, arguments: list[Value]) -> Value:
        # A batch repeats each call, and a function that is given only numbers has no other input.
        lanes = [v for value in arguments for v in (value if isinstance(value, tuple) else [value])]
        words = [(terms.key_of(v.value), v.width) for v in lanes if isinstance(v, Word)]
        is_pure = len(words) == len(lanes) and not self.state.path and not self.is_planning
        key = (function, *words)
        if is_pure and key in self.results:
            return self.results[key]
        result = super().call(function, arguments)
        if CORES.fullmatch(function.name):
            result = self.cut(self.used(result, function.result_type))
        if is_pure:
            self.results[key] = result
        return result

    def text_at(self, operand: Operand) -> str:
        at = self.pointer(operand)
        whole = self.read(at, self.variable_at(at, 0).size - 1).joined()
        assert isinstance(whole, Word) and isinstance(whole.value, int)
        return whole.value.to_bytes(whole.width // 8, "little").decode()

    def elements_at(self, tile: Pointer, count: int, bits: int) -> Iterator[Int]:
        size = bits // 8
        content = self.read(tile, count * size)
        for at in range(0, count * size, size):
            element = self.used(content.cut(at, at + size), int_type(bits))
            assert isinstance(element, Word)
            yield element.signed

    def invoke(self, step: Instruction) -> Value:
        callee, *given = step.operands
        match callee.content:
            case "@proof_takes_stage":
                self.stages.append(self.text_at(given[0]))
                return Word(int(self.stages[-1] not in FLOAT_CORES), 1)
            case "@proof_has_planned":
                self.is_planning = False
            case "@proof_fills":
                x = bytes_of(
                    Word(self.word(given[2]).value, self.job.in_bits), self.job.in_bits // 8
                )
                self.write(self.pointer(given[0]), Bytes(x.pieces * self.number(given[1], "size")))
            case "@proof_reads":
                tile, count = self.pointer(given[0]), self.number(given[1], "size")
                self.outputs = list(self.elements_at(tile, count, self.job.out_bits))
            case "@prefetch_input" | "@prefetch_output":  # which change no value
                pass
            case "@to_f32":  # a direct kernel prepares limits that a rescale never reads
                return Opaque("floating-point arithmetic")
            case _:
                return super().invoke(step)
        return ()


class Calls:
    """The valid calls of a job at one shift with a multiplier above 0, or else at any with 0."""

    def __init__(self, job: Job, rounding: str, shift: int | None) -> None:
        inputs, outputs = limits(job.in_bits, True), limits(job.out_bits, True)
        x = unknown("x", *inputs)
        # With the difference as an unknown, the formula and the kernels share one product.
        has_offset = job.has_bias or job.in_bits < 32
        difference = unknown("difference", 2 * inputs[0], 2 * inputs[1] + 1) if has_offset else x
        offset = difference - x if job.has_bias else x - difference
        multiplier = 0 if shift is None else unknown("multiplier", 1, MULTIPLIERS[1])
        self.zero, self.min, self.max = (unknown(name, *outputs) for name in ("zero", "min", "max"))
        self.is_valid = all_of(is_in(offset, inputs), self.min <= self.max)
        self.exact = 0 if shift is None else FORMULAS[rounding](difference, multiplier, shift)
        self.arguments: dict[str, Int] = {
            "x": x,
            "multiplier": multiplier,
            "shift": unknown("shift", *INT32) if shift is None else shift,
            # Every question assumes `is_valid`, so the offset's bounds may rest on it.
            "zero_point": 0 if job.has_bias else terms.within(offset, *inputs),
            "bias": terms.within(offset, *inputs) if job.has_bias else 0,
            "out_zero_point": self.zero,
            "min": self.min,
            "max": self.max,
            "in_bits": job.in_bits,
            "out_bits": job.out_bits,
            "has_bias": int(job.has_bias),
            "run": 4096 if job.has_long_runs else 16,
            "rounds_twice": int("twice" in rounding),
            "ties_away": int("away" in rounding),
        }

    def failures(self, run: Run) -> list[Truth]:
        """If none can hold, the run is defined and each output is the formula's: the core gives the
        exact result or lies beyond the same end, and the rest adds the zero point and clamps."""
        is_planned = all_of(self.is_valid, *run.tests_passed)
        is_undefined = all_of(is_planned, any_of(*(fault.condition for fault in run.faults)))
        if not run.outputs:
            return [is_undefined]
        ((rounded, stand_in),) = run.cuts.values()
        low, high = self.min - self.zero, self.max - self.zero
        core_is_right = any_of(
            terms.equal(rounded, self.exact),
            all_of(rounded <= low, self.exact <= low),
            all_of(rounded >= high, self.exact >= high),
        )
        expected = terms.clamp(stand_in + self.zero, self.min, self.max)
        rest_is_right = all_of(*(terms.equal(y, expected) for y in run.outputs))
        return [
            is_undefined,
            all_of(is_planned, negation(core_is_right)),
            all_of(self.is_valid, negation(rest_is_right)),
        ]


def runs(library: Library, job: Job, arguments: dict[str, Int]) -> Iterator[Run]:
    entry = library.modules[HARNESS].functions["@rescale"]
    words = [Word(arguments[parameter.content[1:]], 32) for parameter in entry.parameters]
    ways: list[list[int]] = [[]]
    while ways:
        run = Run(library, job, ways.pop())
        run.run(entry, words)
        ways += run.other_ways
        yield run


@dataclass
class Outcome:
    pipelines: dict[str, set[int]] = field(default_factory=dict)  # and the shifts that reach each
    unknown: list[int | None] = field(default_factory=list)
    counterexample: dict[str, int | str] | None = None


def prove(library: Library, job: Job, rounding: str, shifts: Iterable[int | None]) -> Outcome:
    """A shift of None stands for a multiplier of 0, which the planner treats apart."""
    outcome = Outcome()
    for shift in shifts:
        calls = Calls(job, rounding, shift)
        for run in runs(library, job, calls.arguments):
            pipeline = "+".join(run.stages)
            answers = [library.answer(failure) for failure in calls.failures(run)]
            if found := next(filter(None, (answer.solution for answer in answers)), None):
                faults = (f"{f.what}, at {f.place}" for f in run.faults if found(f.condition))
                outcome.counterexample = {name: found(v) for name, v in calls.arguments.items()}
                outcome.counterexample |= {"pipeline": pipeline, "cause": next(faults, "wrong")}
                return outcome
            if not all(answer.is_decided for answer in answers):
                outcome.unknown.append(shift)
                continue
            # A way that no call can take is proved of nothing, and so is not listed.
            is_planned = all_of(calls.is_valid, *run.tests_passed)
            if run.outputs and shift is not None and library.answer(is_planned).solution:
                outcome.pipelines.setdefault(pipeline, set()).add(shift)
    return outcome
