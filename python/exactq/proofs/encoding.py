"""Writes a condition for z3, in SMT-LIB. A product is left free within its bounds."""

from abc import ABC, abstractmethod

import z3

from exactq.proofs import terms
from exactq.proofs.terms import Condition, Int, Node, Term


class Encoding(ABC):
    def __init__(self, goal: Condition) -> None:
        self.names = {node: f"n{index}" for index, node in enumerate(terms.nodes_of(goal))}
        self.lines: list[str] = []
        for node in self.names:
            if isinstance(node, Condition):
                self.define(node, "Bool", self.condition(node))
            else:
                self.atom(node)
        self.text = "\n".join([*self.lines, f"(assert {self.names[goal]})"])

    def define(self, node: Node, sort: str, text: str) -> None:
        self.lines.append(f"(define-const {self.names[node]} {sort} {text})")

    def condition(self, node: Node) -> str:
        if node.kind == "nonnegative":
            return self.nonnegative(node.operands[0])
        operands = " ".join(self.names[operand] for operand in node.operands)
        return f"({'and' if node.kind == 'all' else 'not'} {operands})"

    @abstractmethod
    def nonnegative(self, value: Term) -> str: ...

    @abstractmethod
    def atom(self, node: Node) -> None: ...

    @abstractmethod
    def solver(self, context: z3.Context) -> z3.Solver: ...

    @abstractmethod
    def value(self, model: z3.ModelRef, node: Node) -> int: ...


class Integers(Encoding):
    def term(self, value: Int) -> str:
        if isinstance(value, int):
            return str(value) if value >= 0 else f"(- {-value})"
        parts = (f"(* {self.term(factor)} {self.names[atom]})" for atom, factor in value.parts)
        text = f"(+ {self.term(value.constant)} {' '.join(parts)})"
        if terms.bounds(value) != terms.bounds(terms.loosened(value)):
            self.require(value.low, text, value.high)
        return text

    def require(self, low: int, text: str, high: int) -> None:
        self.lines.append(f"(assert (<= {self.term(low)} {text} {self.term(high)}))")

    def nonnegative(self, value: Term) -> str:
        return f"(>= {self.term(value)} 0)"

    def atom(self, node: Node) -> None:
        name = self.names[node]
        if node.kind == "choice":
            condition, *arms = node.operands
            self.define(
                node, "Int", f"(ite {self.names[condition]} {' '.join(map(self.term, arms))})"
            )
            return
        self.lines.append(f"(declare-const {name} Int)")
        self.require(node.low, name, node.high)
        if node.kind == "quotient":
            numerator, divisor = node.operands
            self.require(0, f"(- {self.term(numerator)} (* {divisor} {name}))", divisor - 1)

    def solver(self, context: z3.Context) -> z3.Solver:
        return z3.SimpleSolver(context)

    def value(self, model: z3.ModelRef, node: Node) -> int:
        found: int = model.eval(z3.Int(self.names[node], model.ctx), True).as_long()
        return found


class IntegersBySimplex(Integers):
    """For z3's older solver of linear arithmetic, whose steps are cheaper."""

    def solver(self, context: z3.Context) -> z3.Solver:
        solver = super().solver(context)
        solver.set("arith.solver", 2)
        return solver


class BitVectors(Encoding):
    """Each value is signed, and as wide as its bounds need. A sum is right modulo 2^width, and so
    it is exact when its bounds fit that width."""

    def width(self, node: Node) -> int:
        return terms.signed_width(node.low, node.high)

    def resized(self, text: str, width: int, wanted: int) -> str:
        if wanted >= width:
            return f"((_ sign_extend {wanted - width}) {text})"
        return f"((_ extract {wanted - 1} 0) {text})"

    def term(self, value: Int, width: int) -> str:
        if isinstance(value, int):
            return f"(_ bv{value % (1 << width)} {width})"
        text = self.term(value.constant, width)
        for atom, factor in value.parts:
            operand = self.resized(self.names[atom], self.width(atom), width)
            scaled = f"(bvmul {self.term(abs(factor), width)} {operand})"
            text = f"({'bvadd' if factor > 0 else 'bvsub'} {text} {scaled})"
        return text

    def nonnegative(self, value: Term) -> str:
        width = terms.signed_width(value)
        return f"(bvsge {self.term(value, width)} {self.term(0, width)})"

    def quotient(self, numerator: Term, divisor: int, wanted: int) -> str:
        width = terms.signed_width(numerator, divisor) + 1
        text, count = self.term(numerator, width), divisor.bit_length() - 1
        if divisor == 1 << count:
            return self.resized(f"((_ extract {width - 1} {count}) {text})", width - count, wanted)
        by = self.term(divisor, width)
        return self.resized(f"(bvsdiv (bvsub {text} (bvsmod {text} {by})) {by})", width, wanted)

    def atom(self, node: Node) -> None:
        name, width = self.names[node], self.width(node)
        sort = f"(_ BitVec {width})"
        if node.kind == "choice":
            condition, *arms = node.operands
            both = " ".join(self.term(arm, width) for arm in arms)
            self.define(node, sort, f"(ite {self.names[condition]} {both})")
        elif node.kind == "quotient":
            numerator, divisor = node.operands
            self.define(node, sort, self.quotient(numerator, divisor, width))
        else:
            low, high = self.term(node.low, width), self.term(node.high, width)
            self.lines.append(f"(declare-const {name} {sort})")
            self.lines.append(f"(assert (and (bvsle {low} {name}) (bvsle {name} {high})))")
        if node.kind == "and":
            both = " ".join(self.term(operand, width) for operand in node.operands)
            self.lines.append(f"(assert (= {name} (bvand {both})))")

    def solver(self, context: z3.Context) -> z3.Solver:
        return z3.SolverFor("QF_BV", ctx=context)

    def value(self, model: z3.ModelRef, node: Node) -> int:
        name = z3.BitVec(self.names[node], self.width(node), model.ctx)
        found: int = model.eval(name, True).as_signed_long()
        return found
