"""The second half of `make prove`: proofs of the library's source, for every multiplier.

Exit status: 0 all proved, 1 a counterexample, 2 something is unknown. The record goes to
build/prove/source/. It follows PROVE, PROVE_TARGETS, PROVE_SHARD and JOBS, as the sweeps do.
"""

import os
import subprocess
import sys

from scripts.common import ROOT, RUN, list_setting
from scripts.environment import tests_python
from scripts.proofs.claims import ISA_FLAGS


def chosen_isas() -> list[str]:
    named = list_setting("PROVE_TARGETS")
    return [isa for isa in ISA_FLAGS if isa in named or not named]


def main() -> int:
    """Runs record.py in the tests' Python environment, which has z3."""
    if not chosen_isas():
        print(f"No source is proved: that is only for {' and '.join(ISA_FLAGS)}", file=sys.stderr)
        return 0
    settings = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    return subprocess.call([tests_python(), "-B", RUN, "proofs-record"], env=settings)
