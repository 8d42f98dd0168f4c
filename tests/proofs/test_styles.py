"""Every sound style is proved, and no planted fault is. The solver alone must find the faults."""

import pytest
from provable import FAULTY, SOUND, functions_in, prover_of
from test_meanings import assert_read_as_compiled

from exactq.errors import ExactqError

UNCONFIRMED = {
    "unset_local": "a read of `y` before it is set",
    "unset_times_zero": "a read of `spare` before it is set",
    "missing_return": "the end of `missing_return` without a return",
    "false_assumption": "an assumption that is false",
    "ended_lifetime": "an access to memory that no variable holds",
    "overlapping_copy": "a memcpy between bytes that overlap",
    "unchecked": "an overflow",
}


@pytest.mark.parametrize("name, dialect", functions_in(SOUND).items())
def test_a_sound_style_is_proved(name, dialect, tmp_path):
    prover = prover_of(SOUND, name, dialect, tmp_path)
    verdict = prover.prove()
    low, high = prover.claim.shifts
    assert verdict.is_proved and sorted(verdict.proved_shifts) == list(range(low, high + 1))


@pytest.mark.parametrize(
    "name, dialect",
    [("gemmlowp_style", "neon-double"), ("neon_style", "tflite"), ("by_division", "tvm-upward")],
)
def test_a_function_is_not_another_dialects(name, dialect, tmp_path):
    assert prover_of(SOUND, name, dialect, tmp_path).solve_each_shift(1).counterexample


@pytest.mark.parametrize("name", [name for name in functions_in(FAULTY) if name != "one_product"])
def test_a_planted_fault_is_found(name, tmp_path):
    prover = prover_of(FAULTY, name, "tflite-single", tmp_path)
    try:
        assert prover.solve_each_shift(1).counterexample
    except ExactqError as error:
        assert f"{UNCONFIRMED[name]} is undefined, and is reached at x = 5555" in str(error)


def test_a_fault_that_is_too_hard_to_find_is_not_proved(tmp_path):
    verdict = prover_of(FAULTY, "one_product", "tflite-single", tmp_path).prove()
    assert (verdict.is_proved, verdict.unknown_shifts) == (False, [-3])


def test_more_random_functions_are_read_as_they_run(tmp_path):
    assert_read_as_compiled(range(40, 240), tmp_path)
