"""Reads the text of clang's unoptimized LLVM IR.

llvmlite's reader does not give an instruction's flags, predicate, element type or source line, and
the proof needs each of them. An instruction is parsed only when it is reached, and any word that is
not expected is refused.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from exactq.proofs.words import BINARY, CASTS, NotModelledError

TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@!#]?[-\w.$+]+|<\{|\}>|\S')
SYMBOL = r'@(?:"[^"]*"|[-\w.$]+)'
FLOAT_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "x86_fp80": 16, "fp128": 16}
CONSTANTS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0}
CLOSERS = {"[": "]", "<": ">", "{": "}", "<{": "}>", "(": ")"}
FLAGS = {"nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "inbounds"}
PURITIES = {
    "memory(none)": "const",
    "readnone": "const",
    "memory(read)": "pure",
    "readonly": "pure",
}
# The sizes and alignments below are those of these two.
TRIPLES = ("x86_64-", "aarch64-")


@dataclass(frozen=True)
class Type:
    kind: str  # int, ptr, float, void, array, vector or struct
    size: int = 0
    alignment: int = 1
    width: int = 0  # of an int, in bits
    members: tuple[Type, ...] = ()  # an array or a vector has one, `count` times
    offsets: tuple[int, ...] = ()
    count: int = 0

    @property
    def stored_size(self) -> int:
        return (self.width + 7) // 8 if self.kind == "int" else self.size

    def member(self, index: int) -> tuple[int, Type]:
        """Its offset and its type."""
        if self.kind == "struct":
            return self.offsets[index], self.members[index]
        return index * self.members[0].size, self.members[0]


def int_type(width: int) -> Type:
    size = 1 << ((width + 7) // 8 - 1).bit_length()
    if size > 16:
        raise NotModelledError(f"an integer of {width} bits")
    return Type("int", size, size, width)


def struct_type(members: list[Type], is_packed: bool) -> Type:
    offsets, end, greatest = [], 0, 1
    for member in members:
        alignment = 1 if is_packed else member.alignment
        offsets.append(end + -end % alignment)
        end, greatest = offsets[-1] + member.size, max(greatest, alignment)
    size = end + -end % greatest
    return Type("struct", size, greatest, 0, tuple(members), tuple(offsets), len(members))


POINTER, VOID = Type("ptr", 8, 8), Type("void")


@dataclass(frozen=True)
class Operand:
    type: Type
    form: str  # register, symbol, number, undefined, float, members or address
    content: Any = None
    must_be_set: bool = False
    copied_type: Type | None = None  # of a struct that is passed by value


@dataclass
class Instruction:
    opcode: str
    result: str = ""
    type: Type = VOID  # of the result; for alloca and getelementptr, of what it points to
    flags: list[str] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    alias: str = ""  # the C type that a load or a store goes through
    purity: str = ""  # const or pure, if a call's function is declared so


class Parser:
    def __init__(self, module: Module, text: str) -> None:
        self.module, self.tokens = module, ["", *reversed(TOKEN.findall(text))]

    @property
    def next(self) -> str:
        token: str = self.tokens[-1]
        return token

    def take(self, *expected: str) -> str:
        if not self.next or (expected and self.next not in expected):
            raise NotModelledError(f"`{self.next}` at this place in clang's IR")
        token: str = self.tokens.pop()
        return token

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def has_more_before(self, closer: str) -> bool:
        self.accept(",")
        return not self.accept(closer)

    def skip(self) -> None:
        closer = CLOSERS.get(self.take())
        while closer and self.has_more_before(closer):
            self.skip()

    def attributes(self) -> dict[str, Type | None]:
        """Takes the words up to the next type or value."""
        found: dict[str, Type | None] = {}
        stops = {
            *CONSTANTS,
            *FLOAT_BYTES,
            "ptr",
            "void",
            "undef",
            "poison",
            "getelementptr",
            "splat",
        }
        while re.fullmatch(r"(?!i\d+$)[a-z_]+", self.next) and self.next not in stops:
            word = self.take()
            if word in ("ptrtoint", "inttoptr", "blockaddress"):
                raise NotModelledError("an address that is used as a number")
            found[word] = None
            if word == "byval":
                _, found[word], _ = self.take("("), self.type(), self.take(")")
            elif word == "align" or self.next == "(":
                self.skip()
        return found

    def type(self) -> Type:
        token = self.take()
        if re.fullmatch(r"i\d+", token):
            return int_type(int(token[1:]))
        if token in FLOAT_BYTES:
            return Type("float", FLOAT_BYTES[token], FLOAT_BYTES[token])
        if token in ("[", "<"):
            count, _, member, _ = int(self.take()), self.take("x"), self.type(), self.take()
            size = count * member.size
            if token == "[":
                return Type("array", size, member.alignment, members=(member,), count=count)
            return Type("vector", size, size, members=(member,), count=count)
        if token in ("{", "<{"):
            members = []
            while self.has_more_before(CLOSERS[token]):
                members.append(self.type())
            return struct_type(members, is_packed=token == "<{")
        if token in self.module.types:
            return Parser(self.module, self.module.types[token]).type()
        if token in ("ptr", "void"):
            return POINTER if token == "ptr" else VOID
        raise NotModelledError(f"the type {token}")

    def value(self, type: Type) -> Operand:
        token = self.take()
        if token[0] in "%@":
            return Operand(type, "register" if token[0] == "%" else "symbol", token)
        if type.kind == "float":
            return Operand(type, "float")
        if token in CONSTANTS or re.fullmatch(r"-?\d+", token):
            return Operand(type, "number", CONSTANTS[token] if token in CONSTANTS else int(token))
        if token in ("undef", "poison"):
            return Operand(type, "undefined")
        if token.startswith('c"'):
            text = unescaped(token[2:-1])
            return Operand(type, "members", [Operand(int_type(8), "number", byte) for byte in text])
        if token == "getelementptr":
            address = Instruction(token, flags=self.flags())
            _, address.type = self.take("("), self.type()
            address.operands = self.operands_before(")")
            return Operand(type, "address", address)
        if token == "splat":
            return Operand(type, "members", self.operands_before(CLOSERS[self.take()]) * type.count)
        if token in CLOSERS:
            return Operand(type, "members", self.operands_before(CLOSERS[token]))
        raise NotModelledError(f"the constant `{token}` in clang's IR")

    def operand(self) -> Operand:
        type, marks = self.type(), self.attributes()
        value = self.value(type)
        return Operand(type, value.form, value.content, "noundef" in marks, marks.get("byval"))

    def operands_before(self, closer: str) -> list[Operand]:
        found = []
        while self.has_more_before(closer):
            found.append(self.operand())
        return found

    def flags(self) -> list[str]:
        found = []
        while self.next in FLAGS:
            found.append(self.take())
        return found

    def remaining(self, into: Instruction) -> None:
        """Takes operands, labels and indices up to the end of the line."""
        punctuation = (",", "[", "]") if into.opcode == "switch" else (",", "void")
        while self.next:
            if self.accept("label"):
                into.labels.append(self.take())
            elif self.accept("align"):
                self.take()
            elif self.accept("to"):
                into.type = self.type()
            elif self.next.isdigit():
                into.operands.append(self.value(int_type(32)))
            elif not any(map(self.accept, punctuation)):
                into.operands.append(self.operand())

    def call(self, into: Instruction) -> None:
        into.flags += self.attributes()
        into.type = self.type()
        if self.next == "(":
            self.skip()
        into.operands = [self.value(POINTER)]
        into.operands += self.operands_before(CLOSERS[self.take("(")])
        if self.next.startswith("#"):
            into.purity = self.module.purity(self.take())
        if self.next == "[":
            raise NotModelledError("an assumption about an address")

    def instruction(self) -> Instruction:
        result = self.take() if self.next.startswith("%") else ""
        self.accept("=")
        self.accept("tail")
        into = Instruction(self.take(), result, flags=self.flags())
        if into.opcode == "icmp":
            into.flags.append(self.take())
        if into.opcode in BINARY or into.opcode == "icmp":
            first, _ = self.operand(), self.take(",")
            into.operands = [first, self.value(first.type)]
        elif into.opcode in ("alloca", "load", "getelementptr"):
            into.type = self.type()
        elif into.opcode == "phi":
            into.type = self.type()
            while self.accept("["):
                into.operands.append(self.value(into.type))
                _, label, _ = self.take(","), self.take(), self.take("]")
                into.labels.append(label)
                self.accept(",")
        elif into.opcode == "call":
            self.call(into)
        elif into.opcode not in PLAIN_OPCODES:
            raise NotModelledError(f"the instruction {into.opcode}")
        self.remaining(into)
        return into


PLAIN_OPCODES = {
    *CASTS,
    *("br", "switch", "ret", "unreachable", "store", "select", "bitcast", "extractvalue"),
    *("insertvalue", "extractelement", "insertelement", "shufflevector"),
}
# These are looked for in the text, so that a refusal has the name that a C programmer knows.
REFUSED = {
    r"\basm\b": "inline assembly",
    r"^(load|store) (volatile|atomic)|^(atomicrmw|cmpxchg|fence)|@llvm\.mem.*i1 true\)": (
        "volatile or atomic memory"
    ),
    r"^(ptrtoint|inttoptr)": "an address that is used as a number",
    r"@llvm\.stacksave": "an array of variable length",
}


def unescaped(text: str) -> bytes:
    def byte(escape: re.Match[bytes]) -> bytes:
        return b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)])

    return re.sub(rb"\\(\\|\w\w)", byte, text.encode())


class Line:
    def __init__(self, module: Module, text: str) -> None:
        self.module, self.text = module, text

    @cached_property
    def instruction(self) -> Instruction:
        code = re.sub(r", ![\w.]+ !\d+", "", self.text)
        for pattern, name in REFUSED.items():
            if re.search(pattern, re.sub(r"^%\S+ = ", "", code)):
                raise NotModelledError(name)
        found = Parser(self.module, code).instruction()
        if tag := self.module.linked(self.text, "!tbaa "):
            access = self.module.linked(tag, r"!\{!\d+, ")
            found.alias = access.split('"')[1]
        return found

    @cached_property
    def has_floats(self) -> bool:
        """A variable or a member of such a type does not count until it is used."""
        has_type = re.search(rf"(?<![-\w.$%@])({'|'.join(FLOAT_BYTES)})\b", self.text)
        return bool(has_type) and not re.search(" = (alloca|getelementptr) ", self.text)

    @property
    def column(self) -> str:
        return "".join(re.findall(r"column: (\d+)", self.module.linked(self.text, "!dbg ")))

    @cached_property
    def place(self) -> str:
        """FILE:LINE, or nothing."""
        location = self.module.linked(self.text, "!dbg ")
        file = self.module.linked(self.module.linked(location, "scope: "), "file: ")
        name, line = (
            re.search(r'filename: "([^"]*)"', file),
            re.search(r"line: ([1-9]\d*)", location),
        )
        if not name or not line:
            return ""
        return f"{unescaped(name[1]).decode(errors='replace').removeprefix('./')}:{line[1]}"


class Function:
    def __init__(self, module: Module, name: str, head: str, body: str) -> None:
        self.module, self.name, self.head, self.body = module, name, head, body

    @cached_property
    def parameters(self) -> list[Operand]:
        parser = Parser(self.module, self.head.partition(self.name + "(")[2])
        return parser.operands_before(")")

    @cached_property
    def result_type(self) -> Type:
        parser = Parser(self.module, self.head)
        parser.attributes()
        return parser.type()

    @cached_property
    def purity(self) -> str:
        group = re.search(r" (#\d+)", self.head)
        return self.module.purity(group[1]) if group else ""

    @cached_property
    def blocks(self) -> dict[str, list[Line]]:
        """In reverse postorder: a block follows all that lead to it, unless they are in a loop."""
        blocks: dict[str, list[Line]] = {}
        # A switch has a line for each case.
        for text in re.sub(r"\n(    |  (?=\]))", " ", self.body).splitlines():
            if label := re.match(r'("[^"]*"|[-\w.$]+):', text):
                lines = blocks[f"%{label[1]}"] = []
            elif text.strip() and not text.strip().startswith("#dbg_"):
                lines.append(Line(self.module, text.strip()))
        finished: list[str] = []
        seen = set()
        waiting = [(next(iter(blocks)), False)]
        while waiting:
            name, is_finished = waiting.pop()
            if is_finished:
                finished.append(name)
            elif name not in seen:
                seen.add(name)
                successors = re.findall(r'label (%"[^"]*"|%[-\w.$]+)', blocks[name][-1].text)
                waiting += [(name, True), *((successor, False) for successor in successors)]
        return {name: blocks[name] for name in reversed(finished)}

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: rank for rank, name in enumerate(self.blocks)}


class Module:
    """One source file. A weak definition is left out, since the linker may replace it."""

    def __init__(self, text: str) -> None:
        self.triple = "".join(re.findall(r'^target triple = "(.*)"', text, re.M))
        if not self.triple.startswith(TRIPLES) or self.triple.endswith(("x32", "ilp32")):
            raise NotModelledError(f"the target {self.triple}")
        self.types = dict(re.findall(r"^(%\S+) = type (.*)", text, re.M))
        self.metadata = dict(re.findall(r"^(!\d+) = (.*)", text, re.M))
        self.groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.M))
        self.variables = dict(re.findall(rf"^({SYMBOL}) = (?!external|weak)(.*)", text, re.M))
        definitions = rf"^define (?!weak)([^@\n]*({SYMBOL})\([^\n]*)\n(.*?)^\}}"
        self.functions = {
            name: Function(self, name, head, body)
            for head, name, body in re.findall(definitions, text, re.M | re.S)
        }

    def linked(self, text: str, before: str) -> str:
        """The metadata that is named after the pattern `before`, or nothing."""
        link = re.search(before + r"(!\d+)", text)
        found: str = self.metadata[link[1]] if link else ""
        return found

    @cached_property
    def checked_places(self) -> set[str]:
        """Each FILE:LINE:COLUMN that has one of UBSan's checks, without the file's folder."""
        lines = (text for function in self.functions.values() for text in function.body.split("\n"))
        checks = (Line(self, text) for text in lines if "@__ubsan_handle_" in text)
        return {f"{Path(check.place).name}:{check.column}" for check in checks}

    def purity(self, group: str) -> str:
        """The C attribute, const or pure, that a group of LLVM's attributes has, or nothing."""
        return next((PURITIES[w] for w in self.groups[group].split() if w in PURITIES), "")

    def exports(self, name: str) -> bool:
        head = self.functions[name].head if name in self.functions else self.variables.get(name)
        return head is not None and not head.startswith(("internal", "private"))

    def constant(self, name: str) -> Operand | None:
        """A variable's value, unless it can change."""
        declared = re.match(r"(?:\w+ )*?constant (.*)", self.variables[name])
        return Parser(self, declared[1]).operand() if declared else None
