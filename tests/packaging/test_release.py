"""What `make install` and `make package` give, once the checkout that made them is gone."""

import shutil

import pytest
from building import copy_checkout
from helpers import assert_check_passes, run


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    checkout = copy_checkout(folder / "the checkout")
    run("make", "install", "package", f"PREFIX={folder}/make install", cwd=checkout)
    (deb,) = checkout.glob("build/packages/*.deb")
    (tarball,) = checkout.glob("build/packages/*.tar.gz")
    run("dpkg-deb", "--raw-extract", deb, folder / "deb")
    run("tar", "-xf", tarball, "--strip-components=1", "--one-top-level=tarball", cwd=folder)
    shutil.rmtree(checkout)
    return folder


@pytest.mark.parametrize("prefix", ["make install", "deb/usr", "tarball"])
@pytest.mark.parametrize("target", ["native", "neon", "z15"])
def test_exactq_finds_its_workers(release, prefix, target):
    program = release / prefix / "bin/exactq"
    assert_check_passes(["quantize", "--dialect", "onnx"], target, 100, program)


def test_every_form_holds_the_same_files(release):
    def files(prefix):
        return {file.relative_to(release / prefix) for file in (release / prefix).rglob("*")}

    assert files("make install") == files("deb/usr") == files("tarball")


def test_deb_declares_the_libraries_that_it_links(release):
    control = (release / "deb/DEBIAN/control").read_text().splitlines()
    (depends,) = (line for line in control if line.startswith("Depends:"))
    assert {"libc6", "libmpfr6", "libjansson4"} <= set(depends.split())
