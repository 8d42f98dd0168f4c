"""The test functions, and ways to hand them to the prover."""

import re
from pathlib import Path

from exactq.proofs.compiler import Clang, Subject
from exactq.proofs.dialects import DIALECTS, MULTIPLIERS
from exactq.proofs.rescale import Claim, Prover

SOUND = Path(__file__).with_name("sound.c")
FAULTY = Path(__file__).with_name("faulty.c")


def functions_in(source):
    """Each function that is not static, with the comment that stands above it."""
    pattern = r"^(?:/\* ([\w -]+) \*/\n)?(?!static)(?:\S+ )?int\d\d_t (\w+)\(int\d\d_t x"
    return {name: comment for comment, name in re.findall(pattern, source.read_text(), re.M)}


def whole_claim(dialect, shifts=None):
    return Claim(dialect, DIALECTS[dialect].inputs, MULTIPLIERS, shifts or DIALECTS[dialect].shifts)


def prover_of(source, name, dialect, folder, shifts=None):
    subject = Subject([source], name, DIALECTS[dialect].in_bits, Clang(), folder)
    return Prover(subject, whole_claim(dialect, shifts))
