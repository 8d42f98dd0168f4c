"""Asks z3 whether any values of the unknowns meet a condition.

z3 is given each product and each bitwise `and` as one more unknown, with some facts about it. The
real values meet those facts too, so if z3 finds no solution then there is none. A solution counts
only if the condition holds when it is worked out from the real unknowns alone. Otherwise z3 gets
the facts that its solution breaks, and is asked again.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import z3

from exactq.proofs import terms
from exactq.proofs.encoding import BitVectors, Encoding, Integers, IntegersBySimplex
from exactq.proofs.terms import Int, Node, Truth, Valuation, all_of, any_of, negation

RELAXED = ("product", "and")
MOST_ROUNDS = 48
# z3 may stall on what another encoding or another seed makes easy, so they take turns. A limit is a
# count of z3's own steps, which is the same on every run.
ATTEMPTS = [
    (Integers, 100_000),
    (IntegersBySimplex, 1_000_000),
    (Integers, 400_000),
    (BitVectors, 3_000_000),
    (Integers, 2_000_000),
    (BitVectors, 8_000_000),
]
STEPS = 15_000_000  # for all the questions about one condition
# On rare questions z3's numbers grow without end, while it counts no steps. So an attempt is also
# given up if it is this slow, which is about a hundredth of the usual rate.
LEAST_STEPS_PER_MILLISECOND = 10


@dataclass(frozen=True)
class Answer:
    is_decided: bool
    solution: Valuation | None = None


def _implies(premise: Truth, conclusion: Truth) -> Truth:
    return any_of(negation(premise), conclusion)


def _unknowns_of(*values: Int) -> list[Node]:
    return [node for node in terms.nodes_of(*values) if node.kind == "unknown"]


def _sign_rule(a: Int, b: Int) -> Iterator[Truth]:
    product = terms.loosened(a * b)
    for p in 1, -1:
        for q in 1, -1:
            yield _implies(all_of(a * p >= 0, b * q >= 0), product * (p * q) >= 0)


def _rules_at(node: Node, points: Iterable[tuple[int, int]]) -> list[Truth]:
    a, b = node.operands
    return [fact for p, q in points for fact in _sign_rule(a - p, b - q)]


def general_facts(node: Node) -> list[Truth]:
    """The signs and the bounds of a relaxed atom."""
    assert isinstance(node, terms.Atom)
    (a, b), both = node.operands, terms.term_of(node)
    if node.kind == "product":
        corners = itertools.product((a.low, 0, a.high), (b.low, 0, b.high))
        return _rules_at(node, [*corners, *itertools.product((1, -1), (1, -1))])
    # a - both is a & ~b, and a + b - both is a | b.
    return [
        terms.either(all_of(a < 0, b < 0), both < 0, both >= 0),
        terms.either(all_of(a < 0, b >= 0), a - both < 0, a - both >= 0),
        terms.either(all_of(b < 0, a >= 0), b - both < 0, b - both >= 0),
        terms.either(any_of(a < 0, b < 0), a + b - both < 0, a + b - both >= 0),
    ]


def exact_facts(node: Node, guess: Valuation) -> list[Truth]:
    """Facts that fix a relaxed atom's value where its operands are as guessed."""
    assert isinstance(node, terms.Atom)
    a, b = node.operands
    if node.kind == "product":
        return _rules_at(node, [(guess(a), guess(b))])
    top = terms.signed_width(a, b) - 1
    bits = [(all_of((a >> n) % 2 >= 1, (b >> n) % 2 >= 1), 1 << n) for n in range(top)]
    bits.append((all_of(a < 0, b < 0), -1 << top))
    by_bits = terms.weighted_sum((terms.one_if(bit), worth) for bit, worth in bits)
    return [terms.equal(terms.term_of(node), by_bits)]


class Search:
    def __init__(self, goal: Truth, effort: int) -> None:
        self.goal, self.effort = goal, effort
        self.relaxed = [node for node in terms.nodes_of(goal) if node.kind in RELAXED]
        self.facts: list[Truth] = []
        self.general_facts = functools.cache(general_facts)
        self.context = z3.Context()
        self.steps_taken = self.steps_counted = 0

    def ask_once(self, encoding: Encoding, limit: int, seed: int) -> Answer:
        solver = encoding.solver(self.context)
        timeout = limit // LEAST_STEPS_PER_MILLISECOND
        solver.set(rlimit=limit, timeout=max(timeout, 10_000), random_seed=seed, ctrl_c=False)
        solver.from_string(encoding.text)
        verdict = solver.check()
        if verdict == z3.unknown:
            self.steps_taken += limit
            self.context, self.steps_counted = z3.Context(), 0
        else:
            counted = solver.statistics().get_key_value("rlimit count")
            self.steps_taken += counted - self.steps_counted
            self.steps_counted = counted
        if verdict != z3.sat:
            return Answer(verdict == z3.unsat)
        free = [node for node in encoding.names if node.kind in ("unknown", *RELAXED)]
        model = solver.model()
        return Answer(True, Valuation({node: encoding.value(model, node) for node in free}))

    def ask(self, *more: Truth, attempts: int = len(ATTEMPTS)) -> Answer:
        question = all_of(self.goal, *self.facts, *more)
        if isinstance(question, bool):
            return Answer(True, Valuation({}) if question else None)
        for seed, (encoding, steps) in enumerate(ATTEMPTS[:attempts]):
            limit = min(steps * self.effort, STEPS * self.effort - self.steps_taken)
            if limit <= 0:  # which z3 would take for no limit
                break
            answer = self.ask_once(encoding(question), min(limit, 2**31), seed)
            if answer.is_decided:
                return answer
        return Answer(False)

    def real_solution(self, guess: Valuation | None) -> Valuation | None:
        if not guess:
            return None
        real = Valuation({n: value for n, value in guess.values.items() if n.kind == "unknown"})
        return real if real(self.goal) else None

    def with_fixed(self, unknown: Node, value: int) -> Valuation | None:
        """A product is linear, and so exact, once one of its factors is known."""
        assert isinstance(unknown, terms.Atom)
        known, pins = Valuation({unknown: value}), [terms.equal(terms.term_of(unknown), value)]
        for node in (node for node in self.relaxed if node.kind == "product"):
            for a, b in itertools.permutations(node.operands):
                if _unknowns_of(a) == [unknown]:
                    pins.append(terms.equal(terms.loosened(a * b), b * known(a)))
        return self.real_solution(self.ask(*pins, attempts=1).solution)

    def near(self, guess: Valuation, turn: int) -> Valuation | None:
        factors = (a for node in self.relaxed if node.kind == "product" for a in node.operands)
        for unknown in reversed(_unknowns_of(*factors)):
            value = unknown.high if turn == 5 else guess(unknown)
            if found := self.with_fixed(unknown, value):
                return found
        return None

    def learn(self, guess: Valuation, turn: int) -> None:
        """Adds facts that the guess breaks. The bits of an `and` are the last resort."""
        wrong = [
            node
            for node in self.relaxed
            if guess(node) != terms.MEANINGS[node.kind](*map(guess, node.operands))
        ]
        broken = [fact for node in wrong for fact in self.general_facts(node) if not guess(fact)]
        self.facts += broken
        for node in wrong:
            if not broken or (node.kind == "product" and turn > 1):
                self.facts += (fact for fact in exact_facts(node, guess) if not guess(fact))

    def run(self) -> Answer:
        for turn in range(1, MOST_ROUNDS * self.effort + 1):
            answer = self.ask()
            guess = answer.solution
            if not guess:
                return answer
            found = self.real_solution(guess)
            if not found and turn in (4, 5, 7, 12, 24, 48):
                found = self.near(guess, turn)
            if found:
                return Answer(True, found)
            self.learn(guess, turn)
        return Answer(False)


def solve(goal: Truth, effort: int = 1) -> Answer:
    if isinstance(goal, bool):
        return Answer(True, Valuation({}) if goal else None)
    return Search(goal, effort).run()
