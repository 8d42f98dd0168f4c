"""Holds the prover's formulas to the reference, and its reading of C to compiled code."""

import itertools
import json
import random
import subprocess
from pathlib import Path

import pytest
import random_c
from helpers import BUILD
from provable import whole_claim

from exactq import native
from exactq.proofs import terms
from exactq.proofs.aiming import aimed_pairs
from exactq.proofs.compiler import DRIVER, Clang, Subject
from exactq.proofs.dialects import DIALECTS, INT32, MULTIPLIERS
from exactq.proofs.machine import Machine
from exactq.proofs.words import Word
from scripts.proofs.vectors import NEON, VectorMachine
from scripts.targets import ARCHITECTURES, HOST

EDGES = [0, 1, -1, 2, -2, 127, -129, 32767, -32768, 2**30, *INT32, -(2**31) + 1]


def answers(command, text):
    return list(map(int, subprocess.check_output(command, input=text, text=True).split()))


def test_every_dialect_of_rescale_has_a_formula():
    assert set(DIALECTS) == {
        row["dialect"] for row in native.ask("dialects", "rescale")["dialects"]
    }


@pytest.mark.parametrize("name", DIALECTS)
def test_the_formula_on_unknowns_is_the_references(name):
    claim, dialect = whole_claim(name), DIALECTS[name]
    x, multiplier = terms.unknown("x", *dialect.inputs), terms.unknown("m", *MULTIPLIERS)
    unknowns = terms.nodes_of(x, multiplier)
    formulas = {
        s: dialect.output(dialect.formula(x, multiplier, s)) for s in claim.shifts_with_inputs
    }
    points = claim.aimed_points()
    found = [terms.Valuation(dict(zip(unknowns, p, strict=False)))(formulas[p[2]]) for p in points]
    assert len(points) > 2000
    assert found == claim.reference(points)


@pytest.mark.parametrize("name", DIALECTS)
def test_the_domain_is_the_references(name):
    claim, dialect = whole_claim(name), DIALECTS[name]
    low, high = dialect.shifts
    points = set()
    for shift in low - 1, low, -1, 0, 1, 2, 7, high, high + 1:
        ends = [end + step for end in dialect.inputs_at(shift) for step in (-1, 0, 1)]
        pairs = [*aimed_pairs(dialect.inputs, (2**30, 2**31 - 1), shift), *((x, 0) for x in ends)]
        points |= {
            (x, m, shift) for x, m in pairs if dialect.in_bits > 32 or INT32[0] <= x <= INT32[1]
        }
    cases = "".join(json.dumps(claim.case([point])) + "\n" for point in points)
    inside = answers([BUILD / "tests/proofs/proofs_in_domain"], cases)
    assert inside == [dialect.admits(*point) for point in points]
    assert set(inside) == {0, 1}


def assert_read_as_compiled(numbers, folder):
    source = folder / "random.c"
    source.write_text(random_c.program(numbers))
    subject = Subject([source], "chosen", 32, Clang(), folder)
    stops = 0
    for number in numbers:
        x, m = (terms.unknown(name, *INT32) for name in "xm")
        machine = Machine(subject.module_with)
        result = machine.run(subject.entry, [Word(x, 32), Word(m, 32), Word(number, 32)])
        signed = result.signed if result else 0
        chance = random.Random(number)
        values = [*EDGES, *(chance.randint(*INT32) >> chance.randrange(31) for _ in range(13))]
        defined, undefined = {}, []
        for point in ((chance.choice(values), chance.choice(values), number) for _ in range(30)):
            at = terms.Valuation(dict(zip(terms.nodes_of(x, m), point, strict=False)))
            if any(at(fault.condition) for fault in machine.faults):
                undefined.append(point)
            else:
                defined[point] = at(signed)
                assert all(n.low <= value <= n.high for n, value in at.values.items()), number
        expected = [*defined.values(), *[None] * len(undefined[:1])]
        assert subject.results([*defined, *undefined[:1]]) == expected, random_c.function(number)
        stops += bool(undefined)
    assert 0 < stops < len(numbers)


def test_random_functions_are_read_as_they_run(tmp_path):
    assert_read_as_compiled(range(40), tmp_path)


def test_neons_instructions_mean_what_they_do_on_an_arm_cpu(tmp_path):
    source = Path(__file__).with_name("neon.c")
    clang = Clang(["--target=aarch64-linux-gnu"])
    subject = Subject([source], "instruction", 32, clang, tmp_path)
    assert all(
        f"neon.{name}." in "".join(f.body for f in subject.entry.module.functions.values())
        for name in NEON
    )
    pairs = [
        *itertools.product([1, -3, *INT32], [-1, 1, -31, -32, 31, 33, 257, *INT32]),
        (-(2**30), 3),
    ]
    points = [(a, b, which) for a, b in pairs for which in range(14)][::3]
    program, driver = tmp_path / "neon", tmp_path / "driver.c"
    driver.write_text(f'#include "{source}"\n{subject.wrapper}{DRIVER.format(x="int")}')
    clang.run("--target=aarch64-linux-gnu", "-static", driver, "-o", program)
    emulator = [] if HOST == "aarch64" else [ARCHITECTURES["aarch64"]["emulator"]]
    text = "".join("{} {} {}\n".format(*point) for point in points)
    results = (
        VectorMachine(subject.module_with).run(subject.entry, [Word(n, 32) for n in point]).signed
        for point in points
    )
    assert list(results) == answers([*emulator, program], text)
