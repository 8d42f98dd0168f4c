"""The library alone, built as it would be for a sanitizer or a microcontroller."""

import pytest
from building import CONSUMER, HERE, INCLUDE, cmake_build
from helpers import SOURCE, run

from scripts.targets import bare_metal_gcc, is_left_out, words


def static_library(folder, *options):
    cmake_build(SOURCE, folder, "-DEXACTQ_TOOLS=OFF", "-DEXACTQ_WERROR=ON", *options)
    return folder / "optimized/libexactq.a"


def test_one_plan_in_many_threads_is_clean_under_thread_sanitizer(tmp_path):
    flags = "-fsanitize=thread -O1"
    library = static_library(tmp_path, "-DCMAKE_C_COMPILER=gcc", f"-DCMAKE_C_FLAGS={flags}")
    program = tmp_path / "threads"
    run("gcc", *flags.split(), "-I", INCLUDE, HERE / "threads.c", library, "-o", program)
    assert "scalar" in run(program, TSAN_OPTIONS="halt_on_error=1").split()


def firmware_library(folder, cpu):
    """As docs/install.md builds it, but for size; and with the compiler's own short enums."""
    return static_library(
        folder,
        "-DCMAKE_BUILD_TYPE=MinSizeRel",
        "-DCMAKE_SYSTEM_NAME=Generic",
        "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
        f"-DCMAKE_C_FLAGS={cpu}",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    )


def test_the_library_links_for_a_cortex_m0(tmp_path):
    library, program = firmware_library(tmp_path, "-mcpu=cortex-m0"), tmp_path / "consumer"
    inputs = ["-I", INCLUDE, CONSUMER / "main.c", library]
    run("arm-none-eabi-gcc", "-mcpu=cortex-m0", "--specs=nosys.specs", *inputs, "-o", program)
    assert "Microcontroller" in run("arm-none-eabi-readelf", "--arch-specific", program)
    assert "exactq_quantize" in run("arm-none-eabi-nm", "--defined-only", program).split()


@pytest.mark.parametrize(("board", "isa"), [("cortex-m4", "cortex_m4"), ("cortex-m55", "helium")])
def test_a_product_s_own_build_runs_on_a_cortex_m(tmp_path, board, isa):
    if is_left_out(board):
        pytest.skip("needs `make TARGETS=helium`")
    library = firmware_library(tmp_path, f"-mcpu={board} -mfloat-abi=hard")
    assert f"exactq_{isa}_kernels" in run("arm-none-eabi-nm", "--defined-only", library).split()
    gcc = [*bare_metal_gcc(board), "-fshort-enums", "-O1"]
    includes = [f"-I{folder}" for folder in (INCLUDE, SOURCE / "oracle", SOURCE / "tests/foreign")]
    platform = [SOURCE / "oracle/worker" / name for name in words(board, "platform")]
    for name in "small", "scales":
        test = SOURCE / f"tests/library/test_{name}.c"
        run(*gcc, *includes, test, *platform, library, "-lm", "-o", tmp_path / name)
        run(*words(board, "emulator"), tmp_path / name)
