"""exactq inside another CMake project."""

import json
import re
import shlex

import pytest
from building import CONSUMER, CONSUMER_OUTPUT, HERE, cmake_build, copy_checkout
from helpers import EXACTQ, SOURCE, assert_check_passes, ops_and_dialects, run


def test_fetch_content_builds_only_the_library_with_only_a_c_compiler(tmp_path):
    repository, build = copy_checkout(tmp_path / "exactq"), tmp_path / "build"
    run("git", "init", "--initial-branch=main", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "all", cwd=repository)
    cmake_build(CONSUMER, build, f"-DEXACTQ_URL={repository.as_uri()}", "-DLIBRARY=exactq::exactq")
    assert run(build / "consumer") == CONSUMER_OUTPUT

    built = {file.name for file in (build / "_deps/exactq-build").rglob("*") if file.is_file()}
    assert {name for name in built if name.startswith("lib")} == {"libexactq.a"}
    looked_for = re.findall(r"^(\w+):FILEPATH", (build / "CMakeCache.txt").read_text(), re.M)
    assert {name for name in looked_for if not re.match("CMAKE_(?!CXX)|GIT_", name)} == set()
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_a_parents_fast_math_native_tuning_and_lto_change_no_bit(tmp_path, compiler):
    options = [f"-DCMAKE_C_COMPILER={compiler}", f"-DEXACTQ_SOURCE={SOURCE}"]
    cmake_build(HERE / "parent", tmp_path, *options, target="worker")
    (worker,) = tmp_path.glob("exactq/exactq-worker-*")
    for target in json.loads(run(EXACTQ, "targets", "--json"))["targets"]:
        name = target["name"]
        if target["available"] and not target["emulated"] and name not in ("reference", "native"):
            launcher = {f"EXACTQ_LAUNCHER_{name.upper()}": shlex.quote(str(worker))}
            for arguments in ops_and_dialects():
                assert_check_passes(arguments, name, 100, **launcher)
