"""`make clean`: deletes from the build folder what a build makes, and nothing else.

Files are known by what they are and not by where they lie, since findings, the grown corpus, the
records of runs and people's own notes lie among them.
"""

import os
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

from scripts.common import BUILD, ROOT, SetupError
from scripts.report.site_files import remove_site

# Folders that a tool fills and that hold nothing for people.
TOOL_FOLDERS = ["CMakeFiles", "Testing", "_CPack_Packages", "__pycache__"]
TOOL_PATHS = ["lint/actionlint", "lint/mypy", "evidence/mcdc/profiles"]
VIRTUAL_ENVIRONMENT = ["bin", "include", "lib", "lib64", "share", "adapter", "requirements.txt"]

BUILT_NAMES = """
    CMakeCache.txt build.ninja .ninja_deps .ninja_log cmake_install.cmake CTestTestfile.cmake
    CPackConfig.cmake CPackSourceConfig.cmake compile_commands.json install_manifest*.txt
    exactqConfigVersion.cmake exactqFuzz.cmake exactq.pc libexactq.so* *.o *.a *.so *.gcno *.gcda
""".split()  # noqa: SIM905
BUILT_PATHS = """
    oracle/*.inc oracle/worker/*.log */oracle/*.inc */oracle/worker/*.log bench/loops/*.s
    evidence/*.json evidence/seeds.jsonl evidence/lcov/*.info fuzz/logs/*.log fuzz/logs/*.json
    packages/exactq*.deb packages/exactq*.tar.gz packages/exactq*.whl
""".split()  # noqa: SIM905
NEVER_ENTERED = ["findings", "corpus"]


def starts_with(file: Path, text: bytes) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(text)) == text


def is_built(file: Path) -> bool:
    path = str(file.relative_to(BUILD))
    if any(fnmatchcase(file.name, name) for name in BUILT_NAMES):
        return True
    if any(fnmatchcase(path, pattern) for pattern in BUILT_PATHS):
        return True
    if not file.is_file():
        return False
    if file.name == "Makefile":
        return starts_with(file, b"# CMAKE generated file")
    return os.access(file, os.X_OK) and starts_with(file, b"\x7fELF")


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def remove(path: Path) -> None:
    if is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def clean(folder: Path) -> None:
    if (folder / "pyvenv.cfg").exists():
        for name in [*VIRTUAL_ENVIRONMENT, "pyvenv.cfg"]:
            remove(folder / name)
    for path in list(folder.iterdir()):
        if not is_folder(path):
            if is_built(path):
                path.unlink()
        elif path.name in TOOL_FOLDERS or str(path.relative_to(BUILD)) in TOOL_PATHS:
            remove(path)
        elif path.name not in NEVER_ENTERED or not any(path.iterdir()):
            clean(path)
    if not any(folder.iterdir()) and (folder != BUILD or not (ROOT / "build").is_symlink()):
        folder.rmdir()


def main() -> int:
    if ROOT.is_relative_to(BUILD):
        raise SetupError(f"{BUILD} holds the sources, so it is not cleaned")
    for site in "report", "report-quick":
        remove_site(BUILD / site)
    if BUILD.exists():
        clean(BUILD)
    kept = [path.relative_to(BUILD) for path in BUILD.rglob("*") if path.is_file()]
    if kept:
        places = sorted({"/".join(path.parent.parts[:2]) or path.name for path in kept})
        print(f"Kept in {BUILD}, as no build makes them: {', '.join(places)}")
    return 0
