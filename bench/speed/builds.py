"""The benchmark's own release builds: one for this machine, and one for each guest."""

import os
import subprocess
from pathlib import Path

FOLDER = Path("build/bench")


class SetupError(Exception):
    """A tool failed, or a setting is wrong."""


def output_of(*command: str | Path, stdin: str | None = None) -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def build(name: str, target: str, *options: str) -> Path:
    folder = FOLDER / name
    common = ("-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DEXACTQ_BENCH=ON")
    output_of("cmake", "-B", folder, *common, *options)
    jobs = os.environ.get("JOBS") or str(os.cpu_count())
    output_of("cmake", "--build", folder, "--target", target, "--parallel", jobs)
    return folder


def build_module() -> Path:
    folder = build("host", "exactq_bench", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON")
    return folder / "bench/native/libexactq_bench.so"


def build_guest(architecture: str) -> Path:
    toolchain = Path(f"cmake/toolchains/{architecture}.cmake").resolve()
    folder = build(architecture, "bench_guest", f"--toolchain={toolchain}", "-DEXACTQ_TOOLS=OFF")
    return folder / "bench/guest/bench_guest"


def archive(name: str) -> Path:
    return next((FOLDER / name).rglob("libexactq.a"))
