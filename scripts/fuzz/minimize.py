"""Keeps in corpus/seeds the fewest short inputs, of the seeds and the grown corpus, that reach the
same edges. FUZZ_HARNESSES and FUZZ_TARGETS narrow it.

It deletes only short inputs that libFuzzer named, and none in a subfolder.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from scripts.common import SetupError, in_parallel
from scripts.fuzz.harnesses import (
    FINDINGS,
    WORK,
    Harness,
    build_harnesses,
    chosen_harnesses,
    environment,
    failing_input,
)
from scripts.fuzz.seeds import SEEDS, inputs_in, is_from_libfuzzer

# Longer inputs are left to the generator, which makes them at once.
MAX_SEED_BYTES = 1024


def short_inputs(folder: Path) -> list[Path]:
    files = filter(is_from_libfuzzer, folder.glob("*"))
    return [file for file in files if file.stat().st_size <= MAX_SEED_BYTES]


def merge(harness: Harness, programs: Path, kept: Path, candidates: Path) -> None:
    """Adds to `kept` those candidates that reach further edges."""
    FINDINGS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as artifacts:
        options = ["-set_cover_merge=1", "-use_counters=0", f"-artifact_prefix={artifacts}/"]
        done = subprocess.run(
            [harness.program(programs), *options, kept, candidates],
            env=environment(EXACTQ_FUZZ_FINDINGS=FINDINGS),
            capture_output=True,
        )
        # A merge passes over an input that fails, which is the very one to keep.
        failed = [file for file in Path(artifacts).iterdir() if failing_input(file.name)]
        for file in failed:
            shutil.copy(file, FINDINGS / f"{harness.name}-{file.name}")
    if done.returncode or failed:
        raise SetupError(f"{harness.name} fails on its corpus, so its seeds stay: run make fuzz")


def minimize(harness: Harness, programs: Path) -> str:
    seeds = SEEDS / harness.name
    replaceable = short_inputs(seeds)
    offered = {
        file.name: file for file in replaceable + short_inputs(WORK / "corpus" / harness.name)
    }
    with tempfile.TemporaryDirectory() as scratch:
        candidates, kept = Path(scratch, "candidates"), Path(scratch, "kept")
        candidates.mkdir()
        kept.mkdir()
        for number, file in enumerate(sorted(set(inputs_in(seeds)) - set(replaceable))):
            shutil.copy(file, kept / f"{number}.input")
        for file in offered.values():
            shutil.copy(file, candidates)
        merge(harness, programs, kept, candidates)
        chosen = {file.name for file in kept.iterdir()} & offered.keys()
    if not chosen:
        return f"{harness.name}: no input was chosen, so its seeds stay"
    seeds.mkdir(exist_ok=True)
    for name in chosen:
        if not (seeds / name).exists():
            shutil.copy(offered[name], seeds)
    for file in replaceable:
        if file.name not in chosen:
            file.unlink()
    return f"{harness.name}: kept {len(chosen)} of {len(offered)} inputs"


def main() -> int:
    harnesses, programs = chosen_harnesses(), build_harnesses()
    print(*in_parallel(lambda harness: minimize(harness, programs), harnesses), sep="\n")
    return 0
