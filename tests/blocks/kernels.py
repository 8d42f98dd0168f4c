"""How the tests start block_kernel.py."""

import shlex
import sys
from pathlib import Path


def kernel(fault="none"):
    return "--command", shlex.join(
        [sys.executable, str(Path(__file__).with_name("block_kernel.py")), fault]
    )


def line_of(explanation, label):
    """What follows a label, or None."""
    lines = (line[18:] for line in explanation.splitlines() if line[2:18].strip() == label)
    return next(lines, None)
