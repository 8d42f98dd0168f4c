"""`make wheel`: builds the Python package, and puts the libraries that it links inside it."""

import os
import tempfile
from pathlib import Path

from scripts.common import BUILD, ROOT, cores, output_of, python_with


def main() -> int:
    python = python_with(ROOT / "scripts/requirements-wheel.txt", BUILD / "wheel-tools")
    with_patchelf = f"{python.parent}:{os.environ['PATH']}"
    packages = BUILD / "packages"
    print("building the wheel, which compiles everything afresh", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-deps", "--no-build-isolation", "--wheel-dir", folder]
        jobs = str(cores())
        output_of(python, "-m", "pip", "wheel", *options, ROOT, CMAKE_BUILD_PARALLEL_LEVEL=jobs)
        (plain,) = Path(folder).glob("*.whl")
        output_of(python, "-m", "auditwheel", "repair", "-w", packages, plain, PATH=with_patchelf)
    print(f"Wrote {max(packages.glob('exactq*.whl'), key=os.path.getmtime)}")
    return 0
