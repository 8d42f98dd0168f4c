"""What `make wheel` gives, installed where there is no checkout."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import BUILD, SOURCE, run
from onnx_models import trained


class Installation:
    def __init__(self, folder):
        self.folder = folder

    def run(self, program, *words, status=0):
        environment = {"PATH": "/usr/bin:/bin", "EXACTQ_CACHE": str(self.folder / "cache")}
        command = [self.folder / "bin" / program, *words]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's dependencies are those of this test's own environment."""
    folder = tmp_path_factory.mktemp("wheel") / "an environment"
    # The release test covers the other architectures' workers, which take minutes to build.
    options = {
        "CMAKE_ARGS": "-DEXACTQ_FOREIGN_WORKERS=OFF",
        "EXACTQ_BUILD": str(BUILD / "tests/python"),
    }
    wheel = re.search(r"^Wrote (.*)", run(SOURCE / "scripts/run", "wheel", **options), re.M)[1]
    assert "manylinux" in wheel
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))
    run(folder / "bin/python", "-m", "pip", "install", "--no-index", f"{wheel}[onnx,tflite]")
    Path(wheel).unlink()
    return Installation(folder)


def test_it_needs_only_the_libraries_that_every_linux_has(installed):
    (program,) = installed.folder.glob("lib/*/site-packages/exactq/prefix/bin/exactq")
    found = re.findall(r"^\s*(lib[\w+]+).* => (.*) \(", run("ldd", program), re.M)
    outside = {name for name, path in found if not path.startswith(os.fspath(installed.folder))}
    assert outside <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
    assert "libmpfr" in dict(found)
    assert (program.parents[2] / "py.typed").exists()


def test_it_checks_a_kernel_from_its_sources(installed):
    assert "passed" in installed.run("exactq", "check", "quantize", "--dialect=onnx", "--cases=50")
    sources = [f"--source={path}" for path in SOURCE.glob("examples/rescale/*.c")]
    found = installed.run("exactq", "check", "rescale", "--dialect=tvm-upward", *sources, status=1)
    assert "wrong answer" in found


def test_it_explains_a_model(installed):
    onnx.save(trained(), installed.folder / "m.onnx")
    np.save(
        installed.folder / "x.npy", np.float32(np.random.default_rng(0).normal(size=(1, 4, 7, 6)))
    )
    installed.run("exactq", "dump", "m.onnx", "x.npy", "-o", "run.npz")
    words = ["explain", "m.onnx", "run.npz", "--html", "run.html", "--json"]
    assert "onnxruntime" in json.loads(installed.run("python", "-m", "exactq", *words))["runtimes"]
    assert "<svg" in (installed.folder / "run.html").read_text()


def test_it_runs_the_examples(installed):
    def examples(page):
        return re.findall(r"^```python\n(.*?)^```", (SOURCE / page).read_text(), re.M | re.S)

    arrays, check = examples("docs/guide/9-python.md")
    assert "[  0   2  -2 127]" in installed.run("python", "-c", arrays)
    (installed.folder / "test_quantize.py").write_text(check)
    assert "f32 reciprocal" in installed.run("python", "-m", "pytest", "test_quantize.py", status=1)
    (installed.folder / "test_quantize.py").write_text(
        check.replace("x * (1 / scale)", "x / scale")
    )
    installed.run("python", "-m", "pytest", "test_quantize.py")
    for example in examples("README.md"):
        installed.run("python", "-c", example)
