"""The list of harnesses, their settings, and how they are built."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from scripts.common import BUILD, CLANG, ROOT, SetupError, build, configure, list_setting, output_of
from scripts.targets import HOST, architecture_of, required_targets

WORK = Path(os.environ.get("FUZZ_WORK") or BUILD / "fuzz").resolve()
INSTRUMENTED = BUILD / "fuzz/instrumented"
FINDINGS = WORK / "findings"
FLAGS = (
    "-O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all "
    "-fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link "
    "-fsanitize-address-use-after-return=never -fno-sanitize-coverage=stack-depth,indirect-calls "
    f'"-fsanitize-coverage-allowlist={ROOT}/fuzz/coverage.txt"'
)


@dataclass(frozen=True)
class Harness:
    name: str
    share: int  # of the time
    subject: str = ""  # what it tests, if not an op on the targets

    def program(self, folder: Path) -> Path:
        return folder / f"fuzz_{self.name}"


SHARES = dict(re.findall(r"^(\w+) (\d+)$", (ROOT / "fuzz/ops.txt").read_text(), re.M))
OPS = list(SHARES)
HARNESSES = [
    *(Harness(op, int(share)) for op, share in SHARES.items()),
    Harness("api", 4, "invalid calls"),
    Harness("case_reader", 3, "case files"),
    Harness("npy_reader", 3, ".npy files"),
]
HARNESSES.sort(key=lambda harness: (bool(harness.subject), -harness.share))


def chosen_harnesses() -> list[Harness]:
    known = {harness.name: harness for harness in HARNESSES}
    usual = [h.name for h in HARNESSES if not (h.subject and list_setting("FUZZ_TARGETS"))]
    return [known[name] for name in list_setting("FUZZ_HARNESSES", known) or usual]


def failing_input(name: str) -> bool:
    """All that libFuzzer saves is a failure, but for a slow unit: a busy machine makes those."""
    return "slow-unit-" not in Path(name).name


def given_programs() -> Path | None:
    """The folder of ready-built harnesses that FUZZ_PROGRAMS names."""
    if not (name := os.environ.get("FUZZ_PROGRAMS")):
        return None
    folder = Path(name).resolve()
    for harness in chosen_harnesses():
        if not harness.program(folder).exists():
            raise SetupError(f"FUZZ_PROGRAMS: there is no {harness.program(folder)}")
    return folder


def build_plainly(*targets: str) -> Path:
    """Builds in the ordinary folder, whose harnesses have no sanitizers."""
    output_of("cmake", "-S", ROOT, "-B", BUILD)
    build(BUILD, *targets)
    return BUILD


def judges_only_workers() -> bool:
    """If so, sanitizers in the harnesses would watch no code under test, at a quarter the speed."""
    architectures = map(architecture_of, list_setting("FUZZ_TARGETS") or ["scalar"])
    return HOST not in architectures and not any(h.subject for h in chosen_harnesses())


def build_harnesses() -> Path:
    """Builds the harnesses and the workers that report coverage. Returns the former's folder."""
    required_targets()
    if given := given_programs():
        return given
    print("Building the instrumented harnesses and workers", file=sys.stderr)
    rebuild = shlex.join(["cmake", "--build", str(BUILD), "--target", "workers_fuzz"])
    # A finding's replay command starts with this, so that it tries the kernels as they are by then.
    os.environ["EXACTQ_FUZZ_REBUILD"] = rebuild
    if judges_only_workers():
        return build_plainly("workers_fuzz", "fuzz_harnesses", "fuzz_decode")
    build_plainly("workers_fuzz")
    configure(
        INSTRUMENTED,
        *(f"-DCMAKE_C_COMPILER={CLANG}", "-DCMAKE_BUILD_TYPE=None", f"-DCMAKE_C_FLAGS={FLAGS}"),
        "-DEXACTQ_FUZZ_ENGINE=-fsanitize=fuzzer",
    )
    build(INSTRUMENTED, "fuzz_harnesses", "fuzz_decode")
    harnesses = shlex.join(["cmake", "--build", str(INSTRUMENTED), "--target", "fuzz_harnesses"])
    os.environ["EXACTQ_FUZZ_REBUILD"] = f"{rebuild} && {harnesses}"
    return INSTRUMENTED


def environment(**settings: str | Path) -> dict[str, str]:
    """A harness's environment: the caller's, less what would swap or narrow its subject unseen."""
    swapping = ("EXACTQ_FUZZ_WORKER", "EXACTQ_FUZZ_OP", "EXACTQ_FUZZ_DIALECT")
    inherited = {key: value for key, value in os.environ.items() if key not in swapping}
    defaults = {
        "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    targets = {"EXACTQ_FUZZ_TARGET": ",".join(list_setting("FUZZ_TARGETS"))}
    return defaults | inherited | targets | {k: str(v) for k, v in settings.items()}
