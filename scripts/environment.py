"""Installs the PyPI packages that the tests of the Python package need, under the build folder."""

import argparse
from pathlib import Path

from scripts.common import BUILD, ROOT, python_with


def tests_python(suffix: str = "") -> Path:
    return python_with(ROOT / f"tests/requirements{suffix}.txt", BUILD / f"python{suffix}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="the one that also has the runtimes")
    tests_python("-long" if parser.parse_args().long else "")
    return 0
