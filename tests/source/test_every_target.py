"""Judges kernels in each target's intrinsics with an installed exactq, and follows the guide."""

import json
import re
import shutil
import subprocess

import pytest
from helpers import EXACTQ, SOURCE, follow_guide, install, run

from scripts.targets import ARCHITECTURES, ISAS, USER_ISAS, architecture_of

CHECK = "check dequantize --dialect onnx --source kernel.c --cases 100 --target"
LISTING = {row["name"]: row for row in json.loads(run(EXACTQ, "targets", "--json"))["targets"]}
TARGETS = [*ISAS, *USER_ISAS]
LENGTHS = {"sve2": list(range(128, 2049, 128)), "rvv": [128, 256, 512, 1024]}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def exactq(exactq, prefix):
    exactq.path = prefix / "bin/exactq"
    return exactq


def need(target):
    row = ISAS.get(target) or USER_ISAS[target]
    tools = [f"{ARCHITECTURES[architecture_of(target)]['triple']}-gcc", row.get("emulator", "sh")]
    if LISTING[target]["cpu_lacks_it"] or not all(shutil.which(t.split()[0]) for t in tools):
        assert not LISTING[target]["required"], f"{target} is required"
        pytest.skip(f"{target} cannot run here")


def replay(exactq, found):
    done = subprocess.run(found["replay"], shell=True, cwd=exactq.folder, capture_output=True)
    return done.returncode


@pytest.mark.parametrize("target", TARGETS)
def test_each_kernel_gets_its_verdict(exactq, target):
    need(target)
    sound = exactq.json(0, CHECK, target)
    assert (sound["cases"], sound["target"]) == (100, target)
    assert sound["emulated"] == LISTING[target]["emulated"]
    assert sound.get("vector_bits") == LENGTHS.get(target)

    faulty = exactq.json(1, CHECK, target, "--cflags", "-DDISTRIBUTES")
    assert faulty["got"]["y"] != faulty["case"]["expect"]["y"]
    assert replay(exactq, faulty) == 1

    over_read = exactq.json(1, CHECK, target, "--cflags", "-DOVER_READS")
    assert "outside x" in over_read["got"]["error"]


@pytest.mark.parametrize("target", [name for name in TARGETS if name != "scalar"])
def test_coverage_shows_the_vector_path(exactq, target):
    need(target)
    done = exactq.run(CHECK, target, "--coverage", "cov", "--inside-only")
    assert re.search(r"vector path +ran: ", done.stdout), done.stdout + done.stderr
    calls = 100 * len(LENGTHS.get(target, [0]))
    assert f"FNDA:{calls},run\n" in (exactq.folder / "cov/coverage.info").read_text()


@pytest.mark.parametrize("target", LENGTHS)
def test_a_kernel_that_is_right_at_one_length_is_caught(exactq, target):
    need(target)
    fault = ["--cflags", "-DFIXED_WIDTH"]
    found = exactq.json(1, CHECK, target, *fault)
    assert re.search(
        r"vector length +this case is wrong with 256.* right with 128", found["explanation"]
    )
    assert replay(exactq, found) == 1
    exactq.json(0, CHECK, target, *fault, "--vector-bits", 128)
    assert replay(exactq, exactq.json(1, CHECK, target, *fault, "--vector-bits", 1024)) == 1

    kernel = ["--source", "kernel.c", "--target", target, *fault, "--vector-bits", "128,512"]
    prove = "prove dequantize --dialect onnx --in i8 --scale 0.1 --zero-point 3"
    assert replay(exactq, exactq.json(1, prove, *kernel)) == 1
    assert exactq.json(1, "identify dequantize --cases 50", *kernel)["matches"] == []
    assert "128 256" in exactq.json(2, CHECK, target, "--vector-bits", 100)["error"]


@pytest.mark.parametrize("target", ["neon", "rvv", "cortex-m4", "helium"])
def test_a_kernel_may_allocate_print_and_assert(exactq, target):
    need(target)
    kernel = exactq.folder / "kernel.c"
    headers = "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    calls = 'char *volatile room = malloc(9); printf("%p", room); free(room); assert(i < 40);'
    kernel.write_text(headers + kernel.read_text().replace("return true;", f"{calls} return 1;"))
    exactq.json(0, CHECK, target, "--max-elements", 39)
    assert "crashed: Abort" in exactq.json(1, CHECK, target, "--shrink-seconds", 0)["got"]["error"]


def test_an_abort_of_the_emulator_is_no_finding(exactq):
    need("rvv")
    kernel = exactq.folder / "kernel.c"
    cast = "v = __riscv_vfcvt_rtz_x_f_v_i32m1(__riscv_vreinterpret_f32m1(v), n);"
    store = '__riscv_vse32_v_i32m1((int32_t *)y, v, n); __asm__ volatile("" ::: "memory");'
    convert = "vfloat32m1_t f ="
    extra = f"{{ vint32m1_t kept = v; {cast} {store} v = kept; }} {convert}"
    kernel.write_text(kernel.read_text().replace(convert, extra))
    done = exactq.run(CHECK, "rvv")
    assert done.returncode == 0 or "the emulator aborted" in done.stderr, done.stdout + done.stderr
    assert done.returncode != 1


@pytest.mark.parametrize("target", ["sve2", "cortex-m4", "helium", "rvv"])
def test_a_project_fuzzes_on_the_same_targets(prefix, tmp_path, target):
    need(target)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(mine NONE)
        find_package(exactq REQUIRED PATHS "{prefix}/lib/cmake")
        exactq_add_fuzz(mine SOURCES kernel.c DIALECT onnx TARGETS {target}
                        COMPILE_OPTIONS -DDISTRIBUTES "-DTEXT=\\"a b\\"")
    """)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    command = ["cmake", "--build", tmp_path / "build", "--target", "fuzz"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (
        f"wrong answer from dequantize on target {target} (emulated)" in done.stdout + done.stderr
    )


def test_the_cortex_m_walk_through(prefix, tmp_path):
    need("helium")
    project = shutil.copytree(SOURCE / "examples/cortex_m", tmp_path / "my project")
    follow_guide("10-your-cpu.md", project, prefix / "bin")


def test_a_case_too_large_for_the_board_is_skipped(exactq):
    need("cortex-m4")
    case = {"op": "dequantize", "dialect": "onnx", "in": "i8", "out": "f32", "scale": [2]}
    text = "".join(json.dumps(case | {"shape": [n], "x": [1] * n}) + "\n" for n in (1, 2 << 20, 1))
    done = exactq.run("eval - --source kernel.c --target cortex-m4", text=text)
    first, large, last = map(json.loads, done.stdout.splitlines())
    assert first == last == {"y": [2]}
    assert "memory" in large["skip"]
