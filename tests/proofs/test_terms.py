"""Holds the algebra and the solver to Python's integers, on ranges small enough to try whole."""

import itertools
import operator
import random

import pytest
import z3

from exactq.proofs import solver, terms
from exactq.proofs.encoding import BitVectors, Integers, IntegersBySimplex

RANGES = [(-9, 7), (0, 12)]
POINTS = list(itertools.product(*(range(low, high + 1) for low, high in RANGES)))
RELATIONS = [operator.lt, operator.le, operator.gt, operator.ge]


def operations(chance):
    """Each as a function of terms, and as one of numbers that shares nothing with it."""
    n, d = chance.randint(-20, 20), chance.choice([2, 3, 4, 6, 8, 16])
    relation = chance.choice(RELATIONS)
    plain = [
        *(operator.add, operator.sub, operator.mul),
        lambda a, b: a * d + b,
        lambda a, b: a * n - b * d + n,
        lambda a, _: a // d,
        lambda a, b: (a // 2 + b) // d,
        lambda a, _: a % d,
    ]
    return [
        *((function, function) for function in plain),
        (terms.bitwise_and, operator.and_),
        (lambda a, _: terms.bitwise_and(a, n), lambda a, _: a & n),
        (terms.minimum, min),
        (terms.maximum, max),
        (lambda a, b: terms.choose(relation(a, n), b, d), lambda a, b: b if relation(a, n) else d),
        (
            lambda a, b: terms.choose(relation(a, b), a, -b),
            lambda a, b: a if relation(a, b) else -b,
        ),
        (lambda a, b: -terms.one_if(terms.equal(a, b)), lambda a, b: -(a == b)),
        (
            lambda a, b: terms.by_cases(a % 3, 0, 2, lambda k: b << k),
            lambda a, b: b << a % 3,
        ),
    ]


def random_terms(seed, steps):
    """Terms with their values at every point. The first two are the unknowns."""
    chance = random.Random(seed)
    made = [(terms.unknown("v", *RANGES[i]), [p[i] for p in POINTS]) for i in range(2)]
    for _ in range(steps):
        (a, a_values), (b, b_values) = chance.choice(made[-2:]), chance.choice(made)
        on_terms, on_numbers = chance.choice(operations(chance))
        made.append((on_terms(a, b), list(map(on_numbers, a_values, b_values))))
    return made


def valuations(made):
    unknowns = terms.nodes_of(made[0][0], made[1][0])
    return [terms.Valuation(dict(zip(unknowns, point, strict=True))) for point in POINTS]


def test_every_term_has_the_right_values_and_lies_within_its_bounds():
    for seed in range(80):
        made = random_terms(seed, 7)
        points = valuations(made)
        for term, values in made:
            assert [at(term) for at in points] == values, seed
            assert terms.bounds(term)[0] <= min(values) <= max(values) <= terms.bounds(term)[1]
        for node in terms.nodes_of(made[-1][0]):
            assert all(node.low <= at(node) <= node.high for at in points), seed


@pytest.mark.parametrize("encoding", [Integers, IntegersBySimplex, BitVectors])
def test_the_solver_finds_just_the_values_that_a_term_can_have(encoding, monkeypatch):
    monkeypatch.setattr(solver, "ATTEMPTS", [(encoding, 1_000_000)])
    answers = []
    for seed in range(20):
        term, values = random_terms(seed, 4)[-1]
        rarest = min(set(values), key=values.count)
        missing = next(v for v in itertools.count(rarest) if v not in values)
        for wanted in rarest, missing:
            answer = solver.solve(terms.equal(term, wanted))
            if answer.is_decided:
                assert bool(answer.solution) == (wanted in values), seed
                assert not answer.solution or answer.solution(term) == wanted
                answers.append(wanted in values)
    assert min(answers.count(True), answers.count(False)) >= 15


def test_every_fact_that_the_solver_may_learn_is_true():
    x, m = made = [terms.unknown("v", *ends) for ends in RANGES]
    points = valuations([(term,) for term in made])
    atoms = terms.nodes_of(x * m, x * x, terms.bitwise_and(x, m - 5), terms.bitwise_and(x, m))
    relaxed = [node for node in atoms if node.kind in solver.RELAXED]
    assert len(relaxed) == 4
    for node, guess in itertools.product(relaxed, points[::50]):
        for fact in solver.general_facts(node) + solver.exact_facts(node, guess):
            assert all(at(fact) for at in points)


def test_an_attempt_that_runs_out_of_steps_decides_nothing(monkeypatch):
    x = terms.unknown("x", 0, 1000)
    monkeypatch.setattr(z3.Solver, "check", lambda _: z3.unknown)
    assert solver.solve(terms.equal(x % 7, 3)) == solver.Answer(False)
