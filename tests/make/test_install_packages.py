"""scripts/install-packages, on a PATH where dpkg, apt and sudo are stand-ins that keep a log."""

import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path("scripts/install-packages").resolve()


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "log"
        self.log.touch()
        for tool in ["awk", "bash", "comm", "env", "grep", "sort", "xargs", "echo"]:
            (folder / tool).symlink_to(shutil.which(tool))
        self.provide("id", "echo 1000")
        self.provide("dpkg", "echo amd64")
        self.provide("dpkg-query", "echo installed gcc; echo config-files purged")
        self.provide("apt-get", 'echo "$*" >> log')
        self.provide("sudo", 'echo sudo >> log; exec "$@"')

    def provide(self, tool, script):
        (self.folder / tool).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / tool).chmod(0o755)

    def install(self, packages, **environment):
        (self.folder / "list").write_text(packages)
        environment["PATH"] = self.folder
        return subprocess.run(
            [SCRIPT, "list"], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def installed(self):
        return self.log.read_text().partition("--no-install-recommends")[2].split()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_is_silent_when_nothing_is_missing(machine):
    done = machine.install("gcc\n")
    assert (done.returncode, done.stderr, machine.log.read_text()) == (0, "", "")


def test_installs_and_names_only_what_is_missing(machine):
    done = machine.install("# a comment\r\n\r\ngcc\r\npurged  # why\r\nnew")
    assert (done.returncode, done.stderr) == (0, "exactq: installing new purged\n")
    assert machine.installed() == ["new", "purged"]


@pytest.mark.parametrize(
    ("host", "cross_compilers"),
    [
        ("amd64", {"aarch64-linux-gnu", "arm-linux-gnueabihf", "s390x-linux-gnu"}),
        ("arm64", {"arm-linux-gnueabihf", "s390x-linux-gnu", "x86-64-linux-gnu"}),
        ("s390x", set()),
    ],
)
def test_each_host_gets_the_cross_compilers_that_debian_has_for_it(machine, host, cross_compilers):
    machine.provide("dpkg", f"echo {host}")
    machine.install(Path("packages.txt").read_text())
    assert {name[4:] for name in machine.installed() if name[:4] == "gcc-"} == cross_compilers


@pytest.mark.parametrize(
    ("targets", "compilers"),
    [
        ("helium", {"arm-none-eabi"}),
        ("neon, rvv", {"riscv64-linux-gnu"}),
        ("all", {"arm-none-eabi", "riscv64-linux-gnu"}),
    ],
)
def test_a_large_toolchain_comes_only_by_name(machine, targets, compilers):
    machine.install("@targets", TARGETS=targets, CI="true")
    usual = {"aarch64-linux-gnu", "arm-linux-gnueabihf", "s390x-linux-gnu"}
    assert {name[4:] for name in machine.installed() if name[:4] == "gcc-"} == usual | compilers
    assert ("qemu-system-arm" in machine.installed()) == ("arm-none-eabi" in compilers)


def test_a_misspelt_target_installs_nothing(machine):
    done = machine.install("@targets", TARGETS="helum")
    assert (done.returncode, machine.log.read_text()) == (2, "")
    assert '"helum" is not one of' in done.stderr


def test_can_be_turned_off(machine):
    done = machine.install("new\n", INSTALL_PACKAGES="0")
    assert (done.returncode, machine.log.read_text()) == (0, "")
    assert "new" in done.stderr


def test_root_needs_no_sudo_or_prompt(machine):
    machine.provide("id", "echo 0")
    machine.install("new\n")
    assert machine.log.read_text().startswith("--yes update")


def test_a_user_gets_the_prompts_of_sudo_and_apt(machine):
    machine.install("new\n")
    assert "sudo\ninstall" in machine.log.read_text()
    assert "--yes" not in machine.log.read_text()


def test_a_user_without_sudo_is_told_what_root_must_run(machine):
    (machine.folder / "sudo").unlink()
    done = machine.install("new\n")
    assert done.returncode == 2
    assert "apt-get install --no-install-recommends new" in done.stderr


def test_a_failed_installation_stops_the_build(machine):
    machine.provide("apt-get", "exit 100")
    done = machine.install("new\n")
    assert done.returncode == 2
    assert "could not install new" in done.stderr


def test_other_systems_are_told_what_is_needed(machine):
    (machine.folder / "apt-get").unlink()
    done = machine.install("gcc\nnew\n")
    assert done.returncode == 0
    assert "equivalents of: gcc new" in done.stderr


# As apt behaves where gcc-multilib is installed and a cross compiler is asked for.
CONFLICTING_APT = """
case "$*" in
*--simulate*cross*) echo "Remv gcc-multilib [4:12.2.0-3]" ;;
*--simulate* | *update*) ;;
*--no-remove*cross*) exit 100 ;;
*cross*) echo removed gcc-multilib >> log ;;
*) echo "$*" >> log ;;
esac
"""


@pytest.mark.parametrize(("user", "ci"), [(0, ""), (1000, "true"), (1000, "")])
@pytest.mark.parametrize("others", [[], ["new"]])
def test_a_package_that_would_remove_another_is_left_out(machine, user, ci, others):
    machine.provide("id", f"echo {user}")
    machine.provide("apt-get", CONFLICTING_APT)
    done = machine.install("\n".join(["cross", *others]), CI=ci)
    assert done.returncode == 0
    assert "without cross, as installing it would remove gcc-multilib" in done.stderr
    assert "removed" not in machine.log.read_text()
    assert machine.installed() == others
