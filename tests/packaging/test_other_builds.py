"""The library alone, built as it would be for a sanitizer or a microcontroller."""

import pytest
from building import CONSUMER, HERE, INCLUDE, cmake_build
from helpers import SOURCE, run


def static_library(folder, *options):
    cmake_build(SOURCE, folder, "-DEXACTQ_TOOLS=OFF", "-DEXACTQ_WERROR=ON", *options)
    return folder / "optimized/libexactq.a"


def test_one_plan_in_many_threads_is_clean_under_thread_sanitizer(tmp_path):
    flags = "-fsanitize=thread -O1"
    library = static_library(tmp_path, "-DCMAKE_C_COMPILER=gcc", f"-DCMAKE_C_FLAGS={flags}")
    program = tmp_path / "threads"
    run("gcc", *flags.split(), "-I", INCLUDE, HERE / "threads.c", library, "-o", program)
    assert "scalar" in run(program, TSAN_OPTIONS="halt_on_error=1").split()


@pytest.mark.parametrize("cpu", ["-mcpu=cortex-m0", "-mcpu=cortex-m4 -mfloat-abi=hard"])
def test_scalar_build_links_for_a_bare_cortex_m(tmp_path, cpu):
    library = static_library(
        tmp_path,
        "-DEXACTQ_SCALAR_ONLY=ON",
        "-DCMAKE_BUILD_TYPE=MinSizeRel",
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_SYSTEM_PROCESSOR=arm",
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        f"-DCMAKE_C_FLAGS={cpu}",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    )
    program = tmp_path / "consumer"
    inputs = ["-I", INCLUDE, CONSUMER / "main.c", library]
    run("arm-none-eabi-gcc", *cpu.split(), "--specs=nosys.specs", *inputs, "-o", program)
    assert "Microcontroller" in run("arm-none-eabi-readelf", "--arch-specific", program)
    assert "exactq_quantize" in run("arm-none-eabi-nm", "--defined-only", program).split()
