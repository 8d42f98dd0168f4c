"""Has clang read a user's function: into IR to prove it, and into a program to confirm a fault."""

import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from exactq.errors import ExactqError
from exactq.proofs.ir import Function, Module
from exactq.proofs.words import NotModelledError

Point = tuple[int, int, int]  # x, the multiplier and the shift

CLANGS = ("clang-19", "clang")
CHECKS = [
    *("shift", "integer-divide-by-zero", "array-bounds", "builtin", "bool", "unreachable"),
    "nonnull-attribute",
]
# clang works out an enumerator or a static initializer itself, so only a warning shows these there.
UNDEFINED_CONSTANTS = [
    *("-Winteger-overflow", "-Wshift-overflow", "-Wshift-count-overflow", "-Wshift-count-negative"),
]
WARNING = re.compile(r"^(.*:\d+:\d+): (?:warning|error): (.*) \[(-W[-\w]+)\]$", re.M)
# With -O2 the front end marks lifetimes and the types of accesses. No pass runs after it, so
# nothing can fold a loop, a float or undefined behaviour away. A failed check calls a function.
UNOPTIMIZED_IR = [
    *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names"),
    *("-gline-tables-only", "-fsanitize-minimal-runtime", "-fno-sanitize-recover=all"),
    *("-fno-sanitize-trap=all", "-o", "-"),
]
# Inlining serves a C99 `inline` function that has no other definition.
TRAPPING_OBJECT = [
    *("-c", "-fsanitize-trap=all", "-ftrivial-auto-var-init=pattern", "-Dmain=exactq_other_main"),
    *("-mllvm", "-inline-threshold=100000", "-ffunction-sections", "-fdata-sections", "-fPIE"),
]
WRAPPER = """\
#define EXACTQ_RETURNS(y) y (*)({x}, __INT32_TYPE__, __INT32_TYPE__)
__extension__ _Static_assert(_Generic(&{name}, EXACTQ_RETURNS(int): 1, EXACTQ_RETURNS(long): 1,
                        EXACTQ_RETURNS(long long): 1, default: 0), "exactq_wrong_type");
long long exactq_subject({x}, int, int);
long long exactq_subject({x} exactq_x, int exactq_multiplier, int exactq_shift) {{
    return ({name})(exactq_x, exactq_multiplier, exactq_shift);
}}
"""
DRIVER = """\
#include <stdio.h>
#include <sys/resource.h>
long long exactq_subject({x}, int, int);
int main(void) {{
    long long x;
    setrlimit(RLIMIT_CORE, &(struct rlimit){{0, 0}});
    for (int multiplier, shift; scanf("%lld %d %d", &x, &multiplier, &shift) == 3; fflush(stdout))
        printf("%lld\\n", exactq_subject(x, multiplier, shift));
}}
"""


class CompileError(ExactqError):
    """clang's own words."""


class Clang:
    def __init__(self, flags: Sequence[str] = ()) -> None:
        self.program = next(filter(shutil.which, CLANGS), "")
        if not self.program:
            raise ExactqError(f"--all-parameters needs clang: install the package {CLANGS[0]}")
        if int(self.version.split()[1].partition(".")[0]) < 15:  # whose IR has typed pointers
            raise ExactqError(f"{self.version} is too old: install the package {CLANGS[0]}")
        wraps = "-fwrapv" in flags and "-fno-wrapv" not in flags
        checks = ",".join(CHECKS + ["signed-integer-overflow"] * (not wraps))
        # Only a warning tells of unsequenced changes to a variable, so it must not be silenced.
        self.flags = [flag for flag in flags if flag != "-w"]
        self.flags += ["-O2", f"-fsanitize={checks}", "-Wno-error", "-Werror=unsequenced"]

    def run(self, *arguments: str | Path, text: str = "") -> str:
        done = subprocess.run(
            [self.program, *arguments], input=text, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise CompileError(f"{self.program} failed:\n{done.stderr.rstrip()}")
        return done.stdout

    def compile(self, source: Path, mode: Sequence[str], after: str = "") -> str:
        """Compiles a source, followed by the text `after`."""
        return self.run(*self.flags, *mode, "-include", str(source), "-x", "c", "-", text=after)

    def warnings(self, source: Path) -> list[tuple[str, str, str]]:
        """The FILE:LINE:COLUMN, the words and the flag of each."""
        plain = ["-fno-color-diagnostics", "-fdiagnostics-show-option", "-fshow-column"]
        mode = ["-fsyntax-only", *plain, *UNDEFINED_CONSTANTS, "-x", "c", str(source.absolute())]
        done = subprocess.run([self.program, *self.flags, *mode], capture_output=True)
        return WARNING.findall(done.stderr.decode(errors="replace"))

    def module(self, source: Path, after: str = "") -> Module:
        try:
            return Module(self.compile(source, UNOPTIMIZED_IR, after))
        except NotModelledError as error:
            raise ExactqError(f"{source}: {error} is not modelled") from None

    @cached_property
    def version(self) -> str:
        return f"clang {self.run('-dumpversion').strip()}"


class Subject:
    """A function `f(x, multiplier, shift)` in some sources. `folder` is for scratch files."""

    def __init__(
        self, sources: Sequence[Path], name: str, x_bits: int, clang: Clang, folder: Path
    ) -> None:
        self.sources, self.name, self.clang, self.folder = sources, name, clang, folder
        self.x_bits, self.x_type = x_bits, f"__INT{x_bits}_TYPE__"
        self.wrapper = WRAPPER.format(name=name, x=self.x_type)
        self.home, module = self._find()
        self.modules = {self.home: module}
        self.entry: Function = module.functions["@exactq_subject"]
        self.used = {self.home: module}
        if f"@{name}" not in module.functions and not self.module_with(f"@{name}"):
            raise ExactqError(
                f"--function: {name} is declared, but no source defines it for certain"
            )

    def _find(self) -> tuple[Path, Module]:
        for source in self.sources:
            try:
                return source, self.clang.module(source, self.wrapper)
            except CompileError as error:
                self.clang.module(source)  # raises, if the source itself is at fault
                if f"undeclared identifier '{self.name}'" in str(error):
                    continue
                if not re.search(r"exactq_wrong_type|<stdin>:2:", str(error)):
                    raise
                raise ExactqError(
                    f"{source}: the type of {self.name} must be int32_t {self.name}("
                    f"int{self.x_bits}_t x, int32_t multiplier, int32_t shift), or the same "
                    "returning int64_t. Write a function of that type which calls it"
                ) from None
        names = ", ".join(map(str, self.sources))
        raise ExactqError(f"--function: there is no function {self.name} in {names}")

    def module_with(self, symbol: str) -> Module | None:
        """The other sources are compiled only if the function needs something from them."""
        for source in self.sources:
            if source not in self.modules:
                self.modules[source] = self.clang.module(source)
            if self.modules[source].exports(symbol):
                return self.used.setdefault(source, self.modules[source])
        return None

    def check_constants(self) -> None:
        """Refuses an undefined constant, unless UBSan has a check there, which a proof heeds."""
        for source, module in self.used.items():
            for place, words, flag in self.clang.warnings(source):
                if flag in UNDEFINED_CONSTANTS and Path(place).name not in module.checked_places:
                    raise ExactqError(f"{place}: a constant's value is undefined: {words}")

    @cached_property
    def program(self) -> Path:
        if (triple := self.entry.module.triple).partition("-")[0] != platform.machine():
            raise ExactqError(
                f"--cflags: code for {triple} cannot be run here to confirm a verdict"
            )
        objects = [self.folder / f"{index}.o" for index in range(len(self.used))]
        for source, path in zip(self.used, objects, strict=True):
            after = self.wrapper if source == self.home else ""
            self.clang.compile(source, [*TRAPPING_OBJECT, "-o", str(path)], after)
        program = self.folder / "subject"
        link: list[str | Path] = [*objects, "-Wl,--gc-sections", "-o", program, "-x", "c", "-"]
        self.clang.run(*link, text=DRIVER.format(x=self.x_type))
        return program

    def results(self, points: Sequence[Point]) -> list[int | None]:
        """What the compiled function returns. The list ends early, with None, where it stops."""
        text = "".join(f"{x} {multiplier} {shift}\n" for x, multiplier, shift in points)
        done = subprocess.run([self.program], input=text, capture_output=True, text=True)
        return [*map(int, done.stdout.split()), None][: len(points)]
