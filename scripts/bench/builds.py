"""The benchmark's own release builds: one for this machine, and one for each guest."""

from pathlib import Path

from scripts.common import BUILD, build, configure
from scripts.targets import toolchain_option

FOLDER = BUILD / "bench"


def build_for(name: str, target: str, *options: str) -> Path:
    folder = FOLDER / name
    configure(folder, "-DCMAKE_BUILD_TYPE=Release", "-DEXACTQ_BENCH=ON", *options)
    build(folder, target)
    return folder


def build_module() -> Path:
    folder = build_for("host", "exactq_bench", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON")
    return folder / "bench/native/libexactq_bench.so"


def build_guest(architecture: str) -> Path:
    options = [toolchain_option(architecture), "-DEXACTQ_TOOLS=OFF"]
    return build_for(architecture, "bench_guest", *options) / "bench/guest/bench_guest"


def archive(name: str) -> Path:
    return FOLDER / name / "optimized/libexactq.a"
