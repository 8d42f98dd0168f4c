"""Runs a function's IR on unknowns, down all of its paths at once.

Paths part at a branch and are merged where they meet. Wherever the function would be undefined, the
machine notes the condition as a `Fault`. So for any input, either the first fault that holds is one
that the function meets, or none holds and the result is the function's.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from exactq.errors import ExactqError
from exactq.proofs import terms, words
from exactq.proofs.ir import Function, Instruction, Line, Module, Operand, Type
from exactq.proofs.memory import (
    Bytes,
    Memory,
    Opaque,
    Piece,
    Pointer,
    Value,
    Variable,
    bytes_of,
    merge,
    merge_bytes,
)
from exactq.proofs.terms import Truth, all_of, negation
from exactq.proofs.words import NotModelledError, Word

# The functions that end a program, and what a call of each means.
FAILURES = {
    r"__ubsan_handle_(add|sub|mul|negate)_overflow\w*": "a signed overflow",
    r"__ubsan_handle_divrem_overflow\w*": "a division by zero, or one that overflows",
    r"__ubsan_handle_shift_out_of_bounds\w*": (
        "a shift count out of range, or a signed left shift of a negative value or past the sign"
    ),
    r"__ubsan_handle_out_of_bounds\w*": "an index out of bounds",
    r"__ubsan_handle_invalid_builtin\w*": "a count of the zeros in 0",
    r"__ubsan_handle_load_invalid_value\w*": "a bool that is neither 0 nor 1",
    r"__ubsan_handle_builtin_unreachable\w*": "a path that is marked unreachable",
    r"__ubsan_handle_nonnull_arg\w*": "a null argument that is marked nonnull",
    r"__assert_fail": "a failed assertion",
    r"abort|llvm\.trap": "an abort",
}
ANY_TYPE = ("", "omnipotent char")


class RefusalError(ExactqError):
    """Says what is not modelled, and where."""


@dataclass(frozen=True)
class Fault:
    condition: Truth
    what: str
    place: str


@dataclass
class State:
    path: tuple[Truth, ...]  # the conditions of the branches that lead here
    memory: Memory
    carried: tuple[Value, ...] = ()  # to the next block's phis, or out of the function


def _shared_length(a: State, b: State) -> int:
    pairs = zip(a.path, b.path, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] is pair[1], pairs))


def _merge_states(states: list[State]) -> State:
    """No input takes two paths, so the rest of one path's conditions tells it from the other."""
    while len(states) > 1:
        a, b = max(itertools.combinations(states, 2), key=lambda pair: _shared_length(*pair))
        shared = _shared_length(a, b)
        takes_a, takes_b = all_of(*a.path[shared:]), all_of(*b.path[shared:])
        takes_either = takes_a is negation(takes_b) or terms.any_of(takes_a, takes_b)
        both = State(
            a.path[:shared] + (() if takes_either is True else (takes_either,)),
            {v: merge_bytes(takes_a, c, b.memory[v]) for v, c in a.memory.items() if v in b.memory},
            tuple(merge(takes_a, *pair) for pair in zip(a.carried, b.carried, strict=True)),
        )
        states = [*(state for state in states if state is not a and state is not b), both]
    return states[0]


class _PathEndedError(Exception):
    """Every input that comes this way has met a fault."""


@dataclass
class Frame:
    function: Function
    registers: dict[str, Value]
    variables: list[Variable]
    line: Line | None = None


class Machine:
    def __init__(self, find_module: Callable[[str], Module | None]) -> None:
        """`find_module` gives the module that exports a symbol."""
        self.find_module = find_module
        self.faults: list[Fault] = []
        self.state = State((), {})
        self.frames: list[Frame] = []
        self.constants: Memory = {}
        self.symbols: dict[tuple[Module, str], Pointer] = {}
        # For each running function that is marked const or pure, the variables of its callers.
        self.promises: list[tuple[str, set[Variable]]] = []

    def run(self, function: Function, arguments: list[Word]) -> Word | None:
        """The result, or None if every path meets a fault."""
        try:
            result = self.call(function, list(arguments))
            assert isinstance(result, Word)
            return result
        except _PathEndedError:
            return None
        except NotModelledError as error:
            raise RefusalError(f"{self.place()}: {error} is not modelled") from None

    def place(self) -> str:
        """The innermost line that is known. The first frame is the caller's own wrapper."""
        places = (frame.line.place for frame in reversed(self.frames[1:]) if frame.line)
        return next(filter(None, places), self.frames[-1].function.name[1:])

    def undefined(self, condition: Truth, what: str) -> None:
        reached = condition is not False and all_of(*self.state.path, condition)
        if reached is not False:
            self.faults.append(Fault(reached, what, self.place()))
        if condition is True:
            raise _PathEndedError

    # Values

    def symbol(self, module: Module, name: str) -> Pointer:
        is_own = name in module.functions or name in module.variables
        home = module if is_own else self.find_module(name)
        if not home:
            raise NotModelledError(f"`{name[1:]}`, which no source defines for certain,")
        if name in home.functions:
            return Pointer(home.functions[name])
        if (home, name) not in self.symbols:
            value = home.constant(name)
            if not value:
                raise NotModelledError(f"memory that can change, the variable `{name[1:]}`,")
            variable = Variable(name[1:], value.type.size)
            self.symbols[home, name] = Pointer(variable)
            self.constants[variable] = self.stored_form(self.passed(value, home), value.type)
        return self.symbols[home, name]

    def passed(self, operand: Operand, module: Module | None = None) -> Value:
        """An operand as it is copied: bytes that are not set are no fault yet."""
        type, content = operand.type, operand.content
        module = module or self.frames[-1].function.module
        match operand.form:
            case "register":
                return self.frames[-1].registers[content]
            case "number" if type.kind == "int":
                return Word(content, type.width)
            case "number" | "undefined":
                return Bytes.filled(type.stored_size, unset=operand.form == "undefined")
            case "float":
                return Opaque("floating-point arithmetic")
            case "symbol":
                return self.symbol(module, content)
            case "address":
                return self.address(content, module)
        return tuple(self.passed(member, module) for member in content)

    def used(self, value: Value, type: Type) -> Value:
        """A value as it is computed with."""
        if isinstance(value, Bytes):
            self.undefined(value.unset, value.complaint)
            value = value.joined()
        if isinstance(value, Opaque):
            raise NotModelledError(value.what)
        if type.kind == "ptr" and value == Word(0, 64):
            return Pointer(None)
        if not isinstance(value, Pointer if type.kind == "ptr" else Word):
            raise NotModelledError("an address that is used as a number, or the reverse,")
        return Word(value.value, type.width) if isinstance(value, Word) else value

    def checked(self, value: Value, type: Type) -> Value:
        """A value that must be set. Its pieces stay apart, as they may only be moved."""
        if isinstance(value, Bytes) and len(value.pieces) > 1:
            self.undefined(value.unset, value.complaint)
            return value
        return self.used(value, type)

    def word(self, operand: Operand) -> Word:
        value = self.used(self.passed(operand), operand.type)
        if not isinstance(value, Word):
            raise NotModelledError("an address that is used as a number")
        return value

    def pointer(self, operand: Operand, module: Module | None = None) -> Pointer:
        value = self.used(self.passed(operand, module), operand.type)
        assert isinstance(value, Pointer)
        return value

    def number(self, operand: Operand, what: str) -> int:
        value = self.word(operand).signed
        if not isinstance(value, int):
            raise NotModelledError(f"memory whose {what} varies with x or the multiplier")
        return value

    def stored_form(self, value: Value, type: Type, alias: str = "") -> Bytes:
        if not isinstance(value, tuple) or type.kind == "vector":
            return bytes_of(value, type.stored_size, alias)
        pieces: list[Piece] = []
        end = 0
        for index, member in enumerate(value):
            offset, member_type = type.member(index)
            pieces += Bytes.filled(offset - end, unset=True).pieces
            pieces += self.stored_form(member, member_type).pieces
            end = offset + member_type.stored_size
        return Bytes((*pieces, *Bytes.filled(type.size - end, unset=True).pieces))

    def parts(self, value: Value, type: Type) -> tuple[Value, ...]:
        if isinstance(value, tuple):
            return value
        assert isinstance(value, Bytes)
        places = map(type.member, range(type.count))
        return tuple(value.cut(offset, offset + part.stored_size) for offset, part in places)

    def members(self, operand: Operand) -> tuple[Value, ...]:
        return self.parts(self.passed(operand), operand.type)

    # Memory

    def allocate(self, name: str, size: int) -> Pointer:
        variable = Variable(name, size)
        self.frames[-1].variables.append(variable)
        self.state.memory[variable] = Bytes.filled(size, unset=True)
        return Pointer(variable)

    def address(self, step: Instruction, module: Module | None = None) -> Pointer:
        base = self.pointer(step.operands[0], module)
        first, *others = (self.number(index, "address") for index in step.operands[1:])
        offset, type = base.offset + first * step.type.size, step.type
        for index in others:
            inner, type = type.member(index)
            offset += inner
        size = base.target.size if isinstance(base.target, Variable) else 0
        self.undefined(not 0 <= offset <= size, "an address outside its variable")
        return Pointer(base.target, offset)

    def variable_at(self, at: Pointer, size: int) -> Variable:
        target = at.target
        is_alive = target in self.state.memory or target in self.constants
        self.undefined(not is_alive, "an access to memory that no variable holds")
        assert isinstance(target, Variable)
        self.undefined(at.offset + size > target.size, "an access outside a variable")
        return target

    def is_outside(self, variable: Variable, *purities: str) -> bool:
        return any(purity in purities and variable in outer for purity, outer in self.promises)

    def read(self, at: Pointer, size: int) -> Bytes:
        variable = self.variable_at(at, size)
        self.undefined(
            self.is_outside(variable, "const"),
            "a read of a caller's variable in a function marked const",
        )
        content = self.state.memory.get(variable) or self.constants[variable]
        complaint = f"a read of `{variable.name}` before it is set"
        if variable.name == "retval":
            complaint = f"the end of `{self.frames[-1].function.name[1:]}` without a return"
        return Bytes(content.cut(at.offset, at.offset + size).pieces, complaint)

    def write(self, at: Pointer, content: Bytes) -> None:
        variable = self.variable_at(at, content.ends[-1])
        self.undefined(variable in self.constants, "a store to a constant")
        self.undefined(
            self.is_outside(variable, "const", "pure"),
            "a store to a caller's variable in a function marked const or pure",
        )
        self.state.memory[variable] = self.state.memory[variable].overwritten(at.offset, content)

    def load(self, step: Instruction) -> Value:
        content = self.read(self.pointer(step.operands[0]), step.type.stored_size)
        if step.result.startswith("%bf.") and content.unset is not False:
            raise NotModelledError("a bit-field in a struct that is not wholly set")
        # clang gives an alias to each read that the source has, but not to its own copies.
        if not step.alias and step.type.width % 8 == 0:
            return content
        for piece in content.pieces:
            if step.alias not in ANY_TYPE and piece.alias not in (*ANY_TYPE, step.alias):
                raise NotModelledError(
                    f"a read of {piece.alias} as {step.alias}, which C's aliasing rule forbids,"
                )
        return self.checked(content, step.type)

    def store(self, step: Instruction) -> None:
        value, at = step.operands
        content = self.stored_form(self.passed(value), value.type)
        if step.alias:
            content = content.stored_as("" if step.alias in ANY_TYPE else step.alias)
        self.write(self.pointer(at), content)

    def memory_intrinsic(self, name: str, given: list[Operand]) -> None:
        if name.startswith("lifetime"):
            variable = self.pointer(given[-1]).target
            assert isinstance(variable, Variable)
            self.state.memory.pop(variable, None)
            if name == "lifetime.start":
                self.state.memory[variable] = Bytes.filled(variable.size, unset=True)
            return
        to, size = self.pointer(given[0]), self.number(given[2], "size") % (1 << 64)
        self.variable_at(to, size)
        if name == "memset":
            self.write(to, Bytes.filled(size, self.number(given[1], "content") % 256))
            return
        source = self.pointer(given[1])
        overlaps = to.target is source.target and 0 < abs(to.offset - source.offset) < size
        self.undefined(name == "memcpy" and overlaps, "a memcpy between bytes that overlap")
        self.write(to, self.read(source, size).stored_as(""))

    # Instructions

    def compare(self, step: Instruction) -> Truth:
        (predicate,) = step.flags
        if step.operands[0].type.kind != "ptr":
            return words.compare(predicate, *map(self.word, step.operands))
        a, b = map(self.pointer, step.operands)
        if a.target is b.target:
            return words.compare(predicate, Word(a.offset, 64), Word(b.offset, 64))
        if predicate in ("eq", "ne") and None in (a.target, b.target):
            return predicate == "ne"
        raise NotModelledError("a comparison of two variables' addresses")

    def intrinsic(self, name: str, step: Instruction) -> Value:
        given = step.operands[1:]
        if name in ("memcpy", "memmove", "memset", "lifetime.start", "lifetime.end"):
            self.memory_intrinsic(name, given)
            return ()
        if name == "assume":
            self.undefined(negation(self.word(given[0]).is_set), "an assumption that is false")
            return ()
        takes_integers = given and all(operand.type.kind == "int" for operand in given)
        if takes_integers and (
            found := words.intrinsic(name, list(map(self.word, given)), self.undefined)
        ):
            return found
        raise NotModelledError(f"the intrinsic llvm.{name}")

    def invoke(self, step: Instruction) -> Value:
        callee, *given = step.operands
        if callee.form == "symbol":
            name = callee.content[1:]
            if failure := self.failure_of(name):
                self.undefined(True, failure)
            if name.startswith("llvm."):
                return self.intrinsic(re.sub(r"^llvm\.|(\.(v\d+)?[ip]\d+)+$", "", name), step)
        function = self.pointer(callee).target
        if not isinstance(function, Function):
            raise NotModelledError("a call of something other than a function")
        expected = [function.result_type, *(p.type for p in function.parameters)]
        if expected != [step.type, *(operand.type for operand in given)]:
            raise NotModelledError(f"a call of `{function.name[1:]}` with other types than its own")
        arguments = [self.argument(operand) for operand in given]
        # The optimizer drops or moves a call on the strength of these attributes.
        promises = self.promises
        purities = {step.purity, function.purity} - {""}
        self.promises = promises + [(purity, set(self.state.memory)) for purity in purities]
        try:
            result = self.call(function, arguments)
        finally:
            self.promises = promises
        if "nonnull" in step.flags:
            is_null = self.used(result, step.type) == Pointer(None)
            self.undefined(is_null, "a null result that is marked nonnull")
        return result

    def argument(self, operand: Operand) -> Value:
        if operand.copied_type:
            copy = self.allocate("an argument", operand.copied_type.size)
            self.write(copy, self.read(self.pointer(operand), operand.copied_type.size))
            return copy
        value = self.passed(operand)
        return self.checked(value, operand.type) if operand.must_be_set else value

    def failure_of(self, name: str) -> str | None:
        if f"@{name}" in self.frames[-1].function.module.functions:
            return None
        return next((what for call, what in FAILURES.items() if re.fullmatch(call, name)), None)

    def compute(self, step: Instruction) -> Value:
        name, given = step.opcode, step.operands
        if name in words.BINARY:
            a, b = map(self.word, given)
            return words.binary(name, step.flags, a, b, self.undefined)
        if name in words.CASTS:
            return words.cast(name, step.flags, self.word(given[0]), step.type.width)
        match name:
            case "load":
                return self.load(step)
            case "store":
                self.store(step)
                return ()
            case "alloca" if not given:
                return self.allocate(re.sub(r"^%|\.addr$", "", step.result), step.type.size)
            case "getelementptr":
                return self.address(step)
            case "icmp":
                return words.flag(self.compare(step))
            case "select":
                condition, a, b = self.word(given[0]).is_set, *map(self.word, given[1:])
                return merge(condition, a, b)
            case "call":
                return self.invoke(step)
            case "extractvalue" if len(given) == 2:
                return self.members(given[0])[int(given[1].content)]
            case "insertvalue" if len(given) == 3:
                members = list(self.members(given[0]))
                members[given[2].content] = self.passed(given[1])
                return tuple(members)
        raise NotModelledError(f"the instruction {name}")

    def instruction_of(self, line: Line) -> Instruction:
        if line.has_floats:
            raise NotModelledError("floating-point arithmetic")
        return line.instruction

    def execute(self, step: Instruction) -> Value:
        types = [step.type, *(operand.type for operand in step.operands)]
        if step.opcode != "alloca" and any(type.kind == "vector" for type in types):
            callee = step.operands[0].content if step.opcode == "call" else ""
            named = f"the intrinsic `{callee[1:]}`" if callee else "vector code"
            raise NotModelledError(named)
        return self.compute(step)

    # Control

    def exits(self, step: Instruction) -> list[tuple[str, Truth]]:
        """Where a block goes next, and when."""
        if step.opcode == "unreachable":
            self.undefined(True, "a path that is marked unreachable")
        if not step.operands:
            return [(step.labels[0], True)]
        value, *cases = map(self.word, step.operands)
        if step.opcode == "br":
            return list(zip(step.labels, [value.is_set, negation(value.is_set)], strict=True))
        matches = [words.compare("eq", value, case) for case in cases]
        return list(zip(step.labels, [negation(terms.any_of(*matches)), *matches], strict=True))

    def branch(self, step: Instruction, source: str) -> list[tuple[str, State]]:
        frame, exits = self.frames[-1], []
        checks = 0
        for label, condition in self.exits(step):
            if condition is False:
                continue
            # A failed check is noted here, and the other path goes on without its condition.
            call = re.match(r"call void @(\w+)\(\)", frame.function.blocks[label][0].text)
            if failure := call and self.failure_of(call[1]):
                self.undefined(condition, failure)
                checks += 1
            else:
                exits.append((label, condition))
        if checks and len(exits) == 1:
            exits = [(exits[0][0], True)]
        found = []
        for label, condition in exits:
            lines = itertools.takewhile(
                lambda line: " = phi " in line.text, frame.function.blocks[label]
            )
            phis = (line.instruction for line in lines)
            carried = tuple(self.passed(phi.operands[phi.labels.index(source)]) for phi in phis)
            path = self.state.path + (() if condition is True else (condition,))
            found.append((label, State(path, dict(self.state.memory), carried)))
        return found

    def run_block(self, label: str) -> list[tuple[str, State]]:
        """Gives the states that leave it. One that returns has no label."""
        frame, carried = self.frames[-1], iter(self.state.carried)
        *body, last = frame.function.blocks[label]
        for frame.line in body:
            step = self.instruction_of(frame.line)
            value = next(carried) if step.opcode == "phi" else self.execute(step)
            frame.registers[step.result] = value
        frame.line = last
        if self.instruction_of(last).opcode != "ret":
            return self.branch(last.instruction, label)
        results = [self.passed(operand) for operand in last.instruction.operands]
        if len(self.frames) == 1:
            results = [self.word(operand) for operand in last.instruction.operands]
        return [("", replace(self.state, carried=tuple(results) or ((),)))]

    def loop_back(self, is_only_path: bool) -> None:
        raise NotModelledError("a loop")

    def call(self, function: Function, arguments: list[Value]) -> Value:
        if any(frame.function is function for frame in self.frames):
            raise NotModelledError(f"recursion, in `{function.name[1:]}`,")
        names = (parameter.content for parameter in function.parameters)
        frame = Frame(function, dict(zip(names, arguments, strict=True)), [])
        self.frames.append(frame)
        # Without loops each block runs once, after all that lead to it, so paths share registers.
        waiting = {next(iter(function.blocks)): [replace(self.state, carried=())]}
        returned: list[State] = []
        while waiting:
            label = min(waiting, key=function.ranks.__getitem__)
            self.state = _merge_states(waiting.pop(label))
            try:
                leaving = self.run_block(label)
            except _PathEndedError:
                continue
            for target, state in leaving:
                if target and function.ranks[target] <= function.ranks[label]:
                    self.loop_back(len(leaving) == 1 and not waiting)
                (waiting.setdefault(target, []) if target else returned).append(state)
        self.frames.pop()
        if not returned:
            raise _PathEndedError
        self.state = _merge_states(returned)
        for variable in frame.variables:
            self.state.memory.pop(variable, None)
        return self.state.carried[0]
