"""`make bench`: measures, then prints the tables. docs/reference/rules.md has the settings."""

import os
import subprocess
import sys

from scripts.common import BUILD, RUN


def measuring_python() -> str:
    """ONNX Runtime is timed beside the others, so the Python that has it does all the measuring."""
    candidates = [BUILD / "onnxruntime/bin/python", BUILD / "frameworks/onnxruntime/bin/python"]
    found = next((str(path) for path in candidates if path.exists()), sys.executable)
    return os.environ.get("BENCH_PYTHON") or found


def main() -> int:
    # Only a run of every section and case may replace the full results.
    is_filtered = os.environ.get("BENCH_SECTION") or os.environ.get("BENCH_CASE")
    results = BUILD / ("bench/partial.json" if is_filtered else "bench.json")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    status = subprocess.call([measuring_python(), "-B", RUN, "bench-measure", results])
    if status == 0:
        status = subprocess.call([sys.executable, "-B", RUN, "bench-report", results])
    return status if status >= 0 else 2
