"""cmake/targets.ini as CMake, Python and the program read it, and hosts other than this one."""

import subprocess
import sys

import pytest
from helpers import SOURCE, run

from scripts.common import RUN, read_toml
from scripts.targets import ARCHITECTURES, ISAS, USER_ISAS, architecture_named, listed_targets


def cmake_says(folder, *variables, machine="x86_64"):
    script = folder / "ask.cmake"
    lines = [f"set(CMAKE_SYSTEM_PROCESSOR {machine})", f'include("{SOURCE}/cmake/targets.cmake")']
    lines += [f'message(STATUS "${{{name}}}")' for name in variables]
    script.write_text("\n".join(["cmake_minimum_required(VERSION 3.21)", *lines]))
    return [line[3:].replace(";", " ") for line in run("cmake", "-P", script).splitlines()]


def test_cmake_and_python_read_the_same_values(tmp_path):
    values = {
        f"exactq_{kind}_{name}_{key}": value
        for kind, rows in (("architecture", ARCHITECTURES), ("isa", ISAS), ("user_isa", USER_ISAS))
        for name, row in rows.items()
        for key, value in row.items()
    }
    assert cmake_says(tmp_path, *values) == list(values.values())


def test_the_library_has_exactly_the_table_s_isas_in_its_order():
    assert list(listed_targets()) == ["reference", "native", *ISAS, *USER_ISAS]


def test_each_architecture_has_a_toolchain_file():
    assert {file.stem for file in SOURCE.glob("cmake/toolchains/*.cmake")} == set(ARCHITECTURES)


@pytest.mark.parametrize(
    ("machine", "architecture"),
    [("arm64", "aarch64"), ("armv7l", "armv7"), ("amd64", "x86_64"), ("armv6l", "armv6l")],
)
def test_each_spelling_of_a_machine_finds_its_architecture(tmp_path, machine, architecture):
    assert architecture_named(machine) == architecture
    assert cmake_says(tmp_path, "EXACTQ_HOST_ARCHITECTURE", machine=machine) == [architecture]


def test_the_tools_say_that_they_need_linux(tmp_path):
    options = ["-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_C_COMPILER_WORKS=ON"]
    done = subprocess.run(
        ["cmake", "-S", SOURCE, "-B", tmp_path, *options], capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "tools need Linux" in done.stderr


def as_python(version, *arguments, before=""):
    code = f"import runpy, sys; {before}sys.version_info = {version}; del sys.argv[0]; "
    code += "runpy.run_path(sys.argv[0], run_name='__main__')"
    command = [sys.executable, "-B", "-c", code, RUN, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_an_old_python_is_told_so():
    done = as_python((3, 9, 2), "fuzz")
    assert done.returncode == 2
    assert done.stderr.startswith("fuzz: needs Python 3.10 or later")


def test_python_3_10_reads_toml_or_names_the_package_that_it_lacks(monkeypatch):
    done = as_python((3, 10, 12), "planted", "--check", before="sys.modules['tomli'] = None; ")
    assert done.returncode == 2
    assert done.stderr.endswith("lacks the Python package tomli\n")
    monkeypatch.setitem(sys.modules, "tomllib", None)
    monkeypatch.setattr(sys, "version_info", (3, 10, 12))
    assert "tvm" in read_toml(SOURCE / "adapters/checks.toml")


def test_the_fleet_s_project_names_its_repository():
    assert "\nmain_repo: " in (SOURCE / ".clusterfuzzlite/project.yaml").read_text()
