"""What the scripts here share: the list of harnesses, their settings, and how they are built."""

import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("EXACTQ_BUILD") or ROOT / "build").resolve()
WORK = Path(os.environ.get("FUZZ_WORK") or BUILD / "fuzz").resolve()
INSTRUMENTED = BUILD / "fuzz/instrumented"
SEEDS = ROOT / "corpus/seeds"
CLANG = "clang-19"
FLAGS = (
    "-O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all "
    "-fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link "
    "-fsanitize-address-use-after-return=never -fno-sanitize-coverage=stack-depth,indirect-calls "
    f'"-fsanitize-coverage-allowlist={ROOT}/fuzz/coverage.txt"'
)
ARCHITECTURES = {
    "scalar": platform.machine(),
    **dict.fromkeys(["sse41", "avx2", "avx512"], "x86_64"),
    "neon": "aarch64",
    "armv7": "armv7",
    **dict.fromkeys(["z14", "z15"], "s390x"),
}


@dataclass(frozen=True)
class Harness:
    name: str
    share: int  # of the time
    subject: str = ""  # what it tests, if not an op on the targets

    def program(self, folder: Path) -> Path:
        return folder / f"fuzz_{self.name}"


HARNESSES = [
    Harness("quantize", 28),
    Harness("dequantize", 11),
    Harness("rescale", 15),
    Harness("requantize", 18),
    Harness("dynamic_quantize", 8),
    Harness("min_max", 5),
    Harness("choose_params", 3),
    Harness("split_multiplier", 2),
    Harness("api", 4, "invalid calls"),
    Harness("case_reader", 3, "case files"),
    Harness("npy_reader", 3, ".npy files"),
]


def fail(message: str) -> NoReturn:
    print(f"fuzz: {message}", file=sys.stderr)
    sys.exit(2)


def number(name: str, default: int) -> int:
    """A setting that is a whole number above 0."""
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        fail(f"{name} must be a whole number from 1 to {2**31 - 1}, not {text!r}")
    return int(text)


def names(name: str) -> list[str]:
    """A setting that is a list, with commas or spaces."""
    return os.environ.get(name, "").replace(",", " ").split()


def jobs() -> int:
    return number("JOBS", len(os.sched_getaffinity(0)))


def chosen_harnesses() -> list[Harness]:
    known = {harness.name: harness for harness in HARNESSES}
    usual = [h.name for h in HARNESSES if not (h.subject and names("FUZZ_TARGETS"))]
    wanted = dict.fromkeys(names("FUZZ_HARNESSES") or usual)
    for name in wanted:
        if name not in known:
            fail(f"FUZZ_HARNESSES: {name!r} is not one of {', '.join(known)}")
    return [known[name] for name in wanted]


def commit() -> str | None:
    """The checkout's commit, or None outside one."""
    if not (ROOT / ".git").exists():
        return None
    described = ["git", "-C", str(ROOT), "describe", "--always", "--abbrev=40", "--dirty"]
    return subprocess.run(described, capture_output=True, text=True).stdout.strip() or None


def build_step(*command: str | Path) -> None:
    """Runs a command, and shows its output only if it fails."""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        fail(f"the build failed:\n{done.stdout[-6000:]}")


def build_targets(folder: Path, *targets: str) -> None:
    build_step("cmake", "--build", folder, "--parallel", str(jobs()), "--target", *targets)


def given_programs() -> Path | None:
    """The folder of ready-built harnesses that FUZZ_PROGRAMS names."""
    if not (name := os.environ.get("FUZZ_PROGRAMS")):
        return None
    folder = Path(name).resolve()
    for harness in chosen_harnesses():
        if not harness.program(folder).exists():
            fail(f"FUZZ_PROGRAMS: there is no {harness.program(folder)}")
    return folder


def build_plainly(*targets: str) -> Path:
    """Builds in the ordinary folder, whose harnesses have no sanitizers."""
    build_step("cmake", "-S", ROOT, "-B", BUILD)
    build_targets(BUILD, *targets)
    return BUILD


def judges_only_workers() -> bool:
    """If so, sanitizers in the harnesses would watch no code under test, at a quarter the speed."""
    host = platform.machine()
    architectures = {ARCHITECTURES.get(name, host) for name in names("FUZZ_TARGETS") or ["scalar"]}
    return host not in architectures and not any(h.subject for h in chosen_harnesses())


def build_harnesses() -> Path:
    """Builds the harnesses and the workers that report coverage. Returns the former's folder."""
    if given := given_programs():
        return given
    print("Building the instrumented harnesses and workers", file=sys.stderr)
    if judges_only_workers():
        return build_plainly("workers_fuzz", "fuzz_harnesses", "fuzz_decode")
    build_plainly("workers_fuzz")
    build_step(
        *("cmake", "-S", ROOT, "-B", INSTRUMENTED, "-G", "Ninja", f"-DCMAKE_C_COMPILER={CLANG}"),
        *("-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_C_FLAGS={FLAGS}"),
        "-DEXACTQ_FUZZ_ENGINE=-fsanitize=fuzzer",
    )
    build_targets(INSTRUMENTED, "fuzz_harnesses", "fuzz_decode")
    return INSTRUMENTED


def environment(**settings: str | Path) -> dict[str, str]:
    """A harness's environment: the caller's, with FUZZ_TARGETS passed on."""
    defaults = {
        "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    targets = {"EXACTQ_FUZZ_TARGET": ",".join(names("FUZZ_TARGETS"))}
    return defaults | dict(os.environ) | targets | {k: str(v) for k, v in settings.items()}
