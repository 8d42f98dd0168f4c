"""Without any one of the planner's tests, the library's proofs give a counterexample."""

import shutil
from functools import cache

import pytest
from helpers import SOURCE

from scripts.proofs.claims import BIASED, BYTES, HALVES, LONG, WORDS
from scripts.proofs.library import Library, prove

library_of = cache(Library)
PLANNER = "plan/fixed_point.c"
# The text that is taken out, what replaces it, and the proof that must then fail.
PRECONDITIONS = [
    ("f.multiplier == 1 << 30", "1", WORDS, "once_up", -5),
    ("f.shift >= -30", "1", WORDS, "once_up", -31),
    ("f.shift <= 1", "1", WORDS, "once_up", 2),
    ("core[0] == STAGE_once_up", "1", WORDS, "twice_up", -5),
    (
        "j->variant->rounds_twice && found.room_for_half",
        "found.room_for_half",
        BYTES,
        "once_away",
        -5,
    ),
    ("&= has_room_for_half(form)", "= 1", BYTES, "twice_away", -31),
    ("&= left_shift_is_harmless(form, p)", "= 1", WORDS, "twice_away", 1),
    ("p->in_bits <= 16 ? 15 : 0", "16", HALVES, "twice_up", 16),
    ("(above > below ? above : below)", "above", WORDS, "twice_up", 1),
    ("(above > below ? above : below)", "below", WORDS, "twice_up", 1),
    ("left > 15", "left > 99", HALVES, "twice_up", 16),
    ("p->out_bits <= 16 && !shifts_left", "p->out_bits <= 16", LONG, "twice_up", 1),
    ("found.shifts_left |= form.left != 0", "", BYTES, "twice_up", 1),
    ("j->variant->ties_away && half != 0", "0", BYTES, "twice_away", -5),
    ("j->variant->ties_away && half != 0", "j->variant->ties_away", BYTES, "twice_away", 0),
    ("!j->variant->ties_away && half != 0", "0", BIASED, "once_up", -5),
    ("!offsets_fit(j)", "0", BIASED, "twice_up", -5),
    ("f.shift != -32", "1", BIASED, "twice_up", -32),
    ("&& found.fits_signed", "", BIASED, "twice_up", -31),
    ("&& twice && found.fits_signed", "&& found.fits_signed", BIASED, "once_away", -5),
    ("&& found.fits_magnitude", "", BIASED, "twice_up", 0),
    ("&& core[0] != STAGE_once_away", "", BIASED, "once_away", -5),
    ("else if (found.may_saturate)", "else if (1)", BIASED, "once_away", -28),
]
FAULTS = [
    ("scalar", "kernels/rounding_shifts.h", "+ borrow", "", WORDS, "once_away", -5),
    ("scalar", "isa/scalar.h", "max - offset[i]", "max", BYTES, "twice_up", -5),
    ("neon", "isa/arm.h", "v & -count", "v", WORDS, "twice_away", 0),
    ("neon", "isa/arm.h", "vqshlq_s32", "vshlq_s32", WORDS, "twice_up", 3),
]


@pytest.mark.parametrize(
    "isa, file, old, new, job, rounding, shift",
    [*(("scalar", PLANNER, *row) for row in PRECONDITIONS), *FAULTS],
)
def test_a_changed_library_is_not_proved(isa, file, old, new, job, rounding, shift, tmp_path):
    root = shutil.copytree(SOURCE / "optimized", tmp_path / "optimized")
    text = (root / file).read_text()
    assert old in text, f"{file} has changed, so this list must too"
    (root / file).write_text(text.replace(old, new, 1))
    assert prove(Library(isa, root), job, rounding, [shift]).counterexample
    unchanged = prove(library_of(isa), job, rounding, [shift])
    assert (unchanged.counterexample, unchanged.unknown) == (None, [])
