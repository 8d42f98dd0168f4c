"""A user's kernel that follows no named dialect, fuzzed against a recipe."""

import os
import subprocess

from helpers import BUILD, run

KERNEL = """
#include <exactq/adapter.h>

static bool run(const exactq_call *call) {
    const float scale = call->desc.scale[0], offset = (float)-call->desc.zero_point[0] * scale;
    for (size_t i = 0; i < call->count; i++)
        ((float *)call->y)[i] = (float)((const int8_t *)call->x)[i] * scale + offset;
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_DEQUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_F32),
};
"""
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(kernel NONE)
find_package(exactq REQUIRED)
exactq_add_fuzz(kernel SOURCES kernel.c DIALECT zero=after COMPILE_OPTIONS -ffp-contract=off)
"""


def fuzz(harness, corpus, **settings):
    settings = {f"EXACTQ_FUZZ_{key}": str(value) for key, value in settings.items()}
    return subprocess.run(
        [BUILD / harness, "-runs=1000", "-seed=1", corpus],
        env=os.environ | settings,
        cwd=corpus.parent,
        capture_output=True,
        text=True,
    )


def test_a_kernel_is_held_to_the_recipe_that_is_named_and_to_no_other(tmp_path):
    (tmp_path / "kernel.c").write_text(KERNEL)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    run("cmake", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("env", "FUZZ_SECONDS=1", "FUZZ_SEED=1", "cmake", "--build", build, "--target", "fuzz")

    folder = build / "exactq-fuzz/kernel-native"
    kernel = {"WORKER": folder / "worker", "TARGET": "native", "SHRINK_SECONDS": 1}
    done = fuzz("exactq-fuzz-kernel", folder / "corpus", **kernel, DIALECT="zero=fused")
    assert done.returncode == 1
    assert '"dialect":"zero=fused"' in done.stderr


def test_the_library_is_not_fuzzed_against_a_recipe(tmp_path):
    done = fuzz("fuzz_quantize", tmp_path, TARGET="scalar", DIALECT="round=away,zero=before")
    assert done.returncode == 2
    assert "libexactq has no kernels for a recipe" in done.stderr
