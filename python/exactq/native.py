"""Where the C program and libexactq are, and how the program is asked for an answer."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from exactq.errors import ExactqError

# A wheel holds what `cmake --install` writes. In a checkout, EXACTQ_BUILD names the build folder.
if build := os.environ.get("EXACTQ_BUILD"):
    PROGRAM = Path(build).resolve() / "exactq"
    LIBRARY = Path(build).resolve() / "optimized/libexactq.so"
else:
    PROGRAM = Path(__file__).parent / "prefix/bin/exactq"
    LIBRARY = Path(__file__).parent / "prefix/lib/libexactq.so"


def result_of(status: int, output: str, errors: str) -> dict[str, Any]:
    """The JSON of a run that agreed or found a mismatch. Any other run raises its message."""
    if status not in (0, 1):
        message = errors.strip().removeprefix("exactq: ")
        raise ExactqError(message or f"{PROGRAM} ended with status {status}")
    return dict(json.loads(output))


def ask(*arguments: str | Path, stdin: str = "") -> dict[str, Any]:
    """Runs one of the program's commands with --json."""
    command = [PROGRAM, *arguments, "--json"]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, errors="replace")
    return result_of(done.returncode, done.stdout, done.stderr)
