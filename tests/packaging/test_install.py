"""An installation, moved to a folder with a space in its name, as products find it."""

import shlex

import pytest
from building import CONSUMER, CONSUMER_OUTPUT, cmake_build, dynamic_entries
from helpers import BUILD, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def pkg_config(prefix, *options):
    (file,) = prefix.rglob("exactq.pc")
    return shlex.split(run("pkg-config", *options, "exactq", PKG_CONFIG_PATH=file.parent))


@pytest.mark.parametrize(("library", "shared"), [("exactq", False), ("shared", True)])
def test_find_package(prefix, tmp_path, library, shared):
    cmake_build(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLIBRARY=exactq::{library}")
    assert run(tmp_path / "consumer") == CONSUMER_OUTPUT
    needed = dynamic_entries(tmp_path / "consumer", "NEEDED")
    assert any(name.startswith("libexactq") for name in needed) == shared


@pytest.mark.parametrize("static", [[], ["--static"]])
def test_pkg_config(prefix, tmp_path, static):
    flags = pkg_config(prefix, "--cflags", "--libs", *static)
    run("cc", CONSUMER / "main.c", *flags, *static, "-o", tmp_path / "consumer")
    (library,) = prefix.rglob("libexactq.so")
    assert run(tmp_path / "consumer", LD_LIBRARY_PATH=library.parent) == CONSUMER_OUTPUT


def test_header_package_and_changelog_have_one_version(prefix):
    (version,) = pkg_config(prefix, "--modversion")
    assert f'EXACTQ_VERSION "{version}"' in (prefix / "include/exactq/exactq.h").read_text()
    assert f"## {version}" in (prefix / "share/doc/exactq/CHANGELOG.md").read_text()


@pytest.mark.parametrize(
    ("installed", "wanted", "satisfies"),
    [("0.1.7", "0.1", True), ("0.2.0", "0.1", False), ("0.1.0", "0.2", False)],
)
def test_only_the_same_minor_version_satisfies(prefix, tmp_path, installed, wanted, satisfies):
    (version,) = pkg_config(prefix, "--modversion")
    (file,) = prefix.rglob("exactqConfigVersion.cmake")
    (tmp_path / file.name).write_text(file.read_text().replace(version, installed))
    (tmp_path / "exactqConfig.cmake").touch()
    script = tmp_path / "find.cmake"
    script.write_text(
        f'find_package(exactq {wanted} QUIET PATHS "{tmp_path}" NO_DEFAULT_PATH)\n'
        'message(STATUS "${exactq_FOUND}")\n'
    )
    assert run("cmake", "-P", script) == f"-- {int(satisfies)}\n"
