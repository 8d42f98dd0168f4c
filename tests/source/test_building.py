"""--source on this CPU: what it builds, when it builds again, and what it says if it cannot."""

import json
import os
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

CHECK = "check dequantize --dialect onnx --cases 40 --target scalar"
ADAPTER = """
#include <exactq/adapter.h>
#include "one.h"
static bool run(const exactq_call *call) {
    for (size_t i = 0; i < call->count; i++)
        ((float *)call->y)[i] = one(((const int8_t *)call->x)[i], call->desc.zero_point[0],
                                    call->desc.scale[0]);
    return true;
}
const exactq_adapter exactq_kernel = {EXACTQ_ADAPTER_VERSION, run, EXACTQ_BIT(EXACTQ_DEQUANTIZE),
                                      EXACTQ_BIT(EXACTQ_I8), EXACTQ_BIT(EXACTQ_F32)};
"""
RIGHT = "static float one(int x, int z, float s) { return (float)(x - z) * s; }\n"
WRONG = RIGHT.replace("x - z", "x + z")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def status(exactq, *more):
    return exactq.run(CHECK, "--source", "adapter.c", *more).returncode


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "adapter.c", ADAPTER)
    write(tmp_path / "second/one.h", RIGHT)
    return tmp_path


def wrap_gcc(path, before="", flags=""):
    write(path, f'#!/bin/sh\n{before}\nexec {shutil.which("gcc")} {flags} "$@"\n')
    path.chmod(0o755)


def test_a_finding_says_whose_kernel_ran_and_replays(exactq, tmp_path):
    source = tmp_path / "my dir/it's <a>.c"
    write(source, (tmp_path / "kernel.c").read_text())
    flags = ["--source", source, "--cflags", "-DDISTRIBUTES -DTEXT='a b'", "--junit", "out.xml"]
    found = exactq.json(1, CHECK, *flags)
    assert (found["target"], found["emulated"]) == ("scalar", False)
    assert found["sources"] == [str(source)]
    assert found["compiled_with"][-2:] == ["-DDISTRIBUTES", "-DTEXT=a b"]
    name = "it's <a>.c for scalar"
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("name"), suite.get("tests")) == (name, "1")
    assert suite.find("properties/property[@name='emulated']").get("value") == "false"
    assert json.loads((tmp_path / found["saved"]).read_text())["note"] == f"found in {name}"

    def replay():
        return subprocess.run(found["replay"], shell=True, cwd=tmp_path, capture_output=True)

    assert replay().returncode == 1
    source.write_text(source.read_text().replace("DISTRIBUTES", "MENDED"))
    assert replay().returncode == 0


def test_identify_and_prove_take_sources(exactq):
    named = exactq.json(0, "identify dequantize --cases 60 --source kernel.c")
    assert "onnx" in named["matches"]
    assert (named["target"], named["sources"]) == ("native", ["kernel.c"])
    prove = "prove dequantize --dialect onnx --in i8 --scale 0.1 --zero-point 3 --source kernel.c"
    assert exactq.json(0, prove)["proved"]
    assert not exactq.json(1, prove, "--cflags", "-DDISTRIBUTES")["proved"]


def test_a_changed_or_hidden_header_builds_again(exactq, project):
    flags = ["--cflags", "-Ifirst -I second"]
    header = project / "second/one.h"
    assert status(exactq, *flags) == 0
    stamp = header.stat()
    header.write_text(WRONG)
    os.utime(header, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert status(exactq, *flags) == 1
    write(project / "first/one.h", RIGHT)
    assert status(exactq, *flags) == 0


def test_only_a_change_of_flags_or_compiler_compiles_again(exactq, project):
    def compilations(*flags):
        log.write_text("")
        assert status(exactq, "--compiler", "./cc", "--cflags", "-Isecond @flags", *flags) == 0
        return log.read_text().count("-c adapter.c")

    log = project / "log"
    wrap_gcc(project / "cc", 'echo "$@" >> log', "-O0")
    write(project / "flags", "-fwrapv")
    assert [compilations(), compilations()] == [1, 0]
    assert " -c " not in log.read_text()
    assert compilations("--cflags", "-fno-strict-aliasing") == 1
    write(project / "flags", "-fno-wrapv")
    assert compilations() == 1
    wrap_gcc(project / "cc", 'echo "$@" >> log; true')
    assert compilations() == 1


def test_a_file_that_is_edited_while_it_compiles_is_not_kept(exactq, project):
    write(project / "edited.h", WRONG)
    edit = 'case "$*" in *"-c adapter.c"*) mv edited.h second/one.h;; esac 2>/dev/null'
    wrap_gcc(project / "cc", edit)
    flags = ["--compiler", "./cc", "--cflags", "-Isecond"]
    assert status(exactq, *flags) == 1
    write(project / "second/one.h", RIGHT)
    assert status(exactq, *flags) == 0


def test_runs_share_an_empty_cache_and_leave_only_objects(exactq, project, monkeypatch):
    monkeypatch.setenv("EXACTQ_CACHE", str(project / "new/cache"))
    write(project / "first/one.h", WRONG)
    with ThreadPoolExecutor() as pool:
        ends = pool.map(lambda d: status(exactq, f"--cflags=-I{d}"), ["first", "second"])
    assert list(ends) == [1, 0]
    assert not list(project.glob("new/cache/exactq-run-*"))


def test_only_its_own_old_files_leave_the_cache(exactq, project, monkeypatch):
    monkeypatch.setenv("EXACTQ_CACHE", str(project))
    old = [project / name for name in ("exactq-built-0.o", "exactq-run-abcdef", "notes.o")]
    for path in old:
        path.touch()
        os.utime(path, (0, 0))
    wrap_gcc(project / "cc", 'case "$*" in *" -c "*) exit 1;; esac')
    assert status(exactq, "--compiler", "./cc") == 2
    assert [path.exists() for path in old] == [False, False, True]


def test_c_and_cxx_link_with_a_library_and_may_print(exactq, project):
    write(project / "second/one.h", "float one(int x, int z, float s);\n")
    code = """#include <cstdio>
        #include <vector>
        static const std::vector<int> zeros(3);
        extern "C" float times(float a, float b), elsewhere();
        extern "C" float never_called() { return elsewhere(); }
        extern "C" float one(int x, int z, float s) {
            std::puts("hello");
            return times(static_cast<float>(x - z + zeros.at(2)), s);
        }"""
    write(project / "one.cc", code)
    write(project / "times.c", "float times(float a, float b) { return a * b; }")
    archive = "gcc -c times.c && ar rc libtimes.a times.o"
    subprocess.run(archive, shell=True, cwd=project, check=True)
    flags = "-std=c++17 -std=c11 -Werror -Isecond -L . -ltimes"
    words = ["--source", "adapter.c", "--source", "one.cc", "--max-elements", 3, "--cflags", flags]
    assert exactq.json(0, CHECK, *words)["cases"] == 40


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--source adapter.c", "adapter.c:3:10: fatal error: one.h"),
        ("--source second/one.h", "name its folder in --cflags with -I"),
        ("--source gone.c", "--source gone.c: No such file"),
        ("--source empty.c", "no source defines exactq_kernel"),
        ("--source kernel.c --source kernel.c", "multiple definition"),
        ("--source kernel.c --compiler gone", "--compiler: gone is missing"),
        ("--source kernel.c --vector-bits 128", "--vector-bits: needs a --target"),
        ("--source kernel.c --save kernel.c", "is the same file"),
        ("--source kernel.c --cflags -c", "--cflags: leave out -c"),
        ("--source kernel.c --cflags -fshort-enums", "fno_short_enums"),
        ("--source kernel.c --cflags -mfloat-abi=softfp", "the FPU's registers"),
        ("--cflags -O3", "--cflags: goes with --source"),
        ("--coverage here", "--coverage: goes with --source"),
    ],
)
def test_a_refusal_names_its_cause(exactq, project, words, cause):
    write(project / "empty.c", "")
    assert cause in exactq.json(2, CHECK, *words.split())["error"]


@pytest.mark.parametrize(
    ("target", "packages"),
    [
        ("z15", "gcc-s390x-linux-gnu libc6-dev-s390x-cross"),
        ("helium", "gcc-arm-none-eabi picolibc-arm-none-eabi"),
        ("rvv", "clang-19"),
    ],
)
def test_a_missing_toolchain_is_named_by_its_packages(exactq, monkeypatch, target, packages):
    monkeypatch.setenv("PATH", "")
    done = exactq.run(f"check dequantize --dialect onnx --source kernel.c --target {target}")
    assert done.returncode == 2
    assert f"install {packages}" in done.stderr


def test_cxx_without_the_cross_library_names_its_package(exactq, project, monkeypatch):
    """A gcc for this CPU stands in for one that has no C++."""
    script = """case "$*" in
        *.cc*|*c++*) echo "fatal error: cannot execute cc1plus" >&2; exit 1;;
        *" -c "*) for last; do :; done; touch "$last"; exit;;
    esac"""
    wrap_gcc(project / "bin/s390x-linux-gnu-gcc", script)
    monkeypatch.setenv("PATH", f"{project / 'bin'}:{os.environ['PATH']}")
    write(project / "one.cc", "")
    error = exactq.json(2, "check dequantize --dialect onnx --source one.cc --target z15")["error"]
    assert "install g++-s390x-linux-gnu" in error


def test_a_kept_worker_serves_through_a_launcher(exactq, tmp_path, monkeypatch):
    built = exactq.run("build --source kernel.c --cflags -DDISTRIBUTES --target scalar -o worker")
    assert built.returncode == 0, built.stderr
    monkeypatch.setenv("EXACTQ_LAUNCHER_SCALAR", shlex.quote(str(tmp_path / "worker")))
    assert exactq.run(CHECK).returncode == 1
