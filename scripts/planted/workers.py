"""Builds workers that each hold one fault."""

import json
import shlex
import shutil
import tempfile
from pathlib import Path

from scripts.common import BUILD, CLANG, build, configure, output_of
from scripts.planted.faults import LIBRARY, Fault
from scripts.targets import ISAS, bare_metal_gcc, is_bare_metal, toolchain_option


class SoundWorker:
    """One architecture's instrumented worker with no fault, whose objects the faulty ones share."""

    def __init__(self, architecture: str) -> None:
        self.architecture = architecture
        self.name = f"exactq-worker-{architecture}"
        self.folder = BUILD / "fuzz/sound-workers" / architecture
        self.program = self.folder / self.name
        configure(
            self.folder,
            toolchain_option(architecture),
            *(f"-DCMAKE_C_COMPILER={CLANG}", "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1"),
            *("-DCMAKE_EXE_LINKER_FLAGS=", "-DEXACTQ_TOOLS=OFF", "-DEXACTQ_WORKER=fuzz"),
            f"-DCMAKE_PROJECT_INCLUDE={Path(__file__).resolve().with_name('unoptimized.cmake')}",
        )
        build(self.folder, "worker")
        steps = json.loads(self.ask_ninja("compdb"))
        self.compilations = [step for step in steps if step["file"].endswith(".c")]

    def ask_ninja(self, *question: str) -> str:
        return output_of("ninja", "-C", self.folder, "-t", *question)

    def is_touched(self, fault: Fault, source: Path, output: str) -> bool:
        """Other ISAs' kernels are left sound, since the fault is tried on one."""
        if source.parent.name == "isa" and source.stem in ISAS.keys() - {fault.target}:
            return False
        inputs = self.ask_ninja("deps", output).splitlines()[1:]
        return any((self.folder / line.strip()).resolve() == fault.path for line in inputs)

    def plant(self, fault: Fault, folder: Path) -> Path:
        """Compiles again what the fault touches, from a copy, and links a worker in `folder`."""
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(LIBRARY, Path(scratch, "optimized"))
            (copy / fault.file).write_text(fault.faulty_text())
            objects = []
            for number, step in enumerate(self.compilations):
                words, output = shlex.split(step["command"]), self.folder / step["output"]
                if self.is_touched(fault, Path(step["file"]), step["output"]):
                    output = Path(scratch, f"{number}.o")
                    words = [word.replace(str(LIBRARY), str(copy)) for word in words]
                    words[words.index("-o") + 1] = str(output)
                    words[words.index("-MF") + 1] = f"{output}.d"
                    output_of(*words)
                objects.append(output)
            link = [CLANG, *(word for word in words if word.startswith("--target="))]
            if is_bare_metal(self.architecture):
                link = bare_metal_gcc(self.architecture)
            output_of(*link, "-static", *objects, "-o", folder / self.name)
        return folder / self.name
