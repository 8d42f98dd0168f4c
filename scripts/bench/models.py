"""The section `explain`. It runs in the Python of `make test-long`, which has LiteRT."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from scripts.bench.sections import judge
from scripts.bench.settings import Settings
from scripts.common import BUILD, ROOT, Json, build, output_of

PYTHON = BUILD / "python-long/bin/python"
GOAL = {"litert-reference": 200.0}


def explain(run: Settings) -> Iterator[Json]:
    if run.cases_were_named:
        return
    if not PYTHON.exists():
        print("bench: explain not run: `make test-long` installs what it needs", file=sys.stderr)
        return
    build(BUILD, "exactq_cli")
    model = [Path(path).resolve() for path in [os.environ.get("BENCH_MODEL")] if path]
    settings = {"PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'python'}", "EXACTQ_BUILD": str(BUILD)}
    output = output_of(
        PYTHON, "-B", "tests/models/time_explain.py", *model, allowed=(0,), **settings
    )
    row = json.loads(output)
    yield row | {"goals": judge(row["ns"], row["peers"], GOAL)}
