"""The quick part of the library's proofs. `make prove` has every shift."""

from functools import cache

import pytest

from scripts.proofs.claims import BIASED, BYTES, HALVES, ROUNDINGS, WORDS
from scripts.proofs.library import Library, prove

library_of = cache(Library)


def pipelines_proved(isa, job, rounding, shifts):
    outcome = prove(library_of(isa), job, rounding, shifts)
    assert (outcome.counterexample, outcome.unknown) == (None, [])
    return outcome.pipelines


@pytest.mark.parametrize("isa", ["scalar", "neon"])
def test_the_shortcut_for_a_power_of_two_at_the_ends_of_its_shifts(isa):
    assert pipelines_proved(isa, WORDS, "once_up", [-31, -30, 1])["power_of_two"] == {-30, 1}


@pytest.mark.parametrize("isa", ["scalar", "neon"])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_each_core_in_32_bit_lanes(isa, rounding):
    assert pipelines_proved(isa, WORDS, rounding, [-7])[rounding] == {-7}


def test_two_roundings_as_one_unsigned_multiply():
    assert pipelines_proved("scalar", BYTES, "twice_away", [-31, 0])["twice_unsigned8"] == {-31, 0}


def test_the_cores_that_take_a_bias():
    assert {"twice_offset8", "twice_magnitude8"} < set(
        pipelines_proved("scalar", BIASED, "twice_away", [-7])
    )


def test_a_narrow_input_and_a_multiplier_of_zero():
    assert pipelines_proved("scalar", HALVES, "once_away", [13, None])
