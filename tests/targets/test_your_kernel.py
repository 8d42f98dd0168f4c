"""Follows docs/guide/2-your-kernel.md, taking its commands and code from the page itself."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BUILD, install

GUIDE = Path("docs/guide/2-your-kernel.md").read_text()
EXAMPLE = Path("examples/rescale")
TARGETS = ["native", "neon", "z15"]


def blocks(language, page=GUIDE):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "my project")


@pytest.fixture
def shell(prefix, project):
    path = [str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
    environment = {"PATH": os.pathsep.join(path), "FUZZ_SEED": "1"}
    environment["EXACTQ_CACHE"] = str(BUILD / "source-cache")

    def run(command, status=0):
        done = subprocess.run(
            command, shell=True, cwd=project, env=environment, text=True, capture_output=True
        )
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
        return done.stdout + done.stderr

    return run


def replace(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def assert_shows_overflow(case):
    assert case["multiplier"] == [1 << 30]
    assert max(case["x"]) + (1 << -case["shift"][0]) >= 1 << 31


def test_the_page_quotes_the_example():
    assert blocks("c") == [(EXAMPLE / "adapter.c").read_text()]
    assert set(blocks("cmake")[0].splitlines()) <= set(
        (EXAMPLE / "CMakeLists.txt").read_text().splitlines()
    )


def test_the_walk_finds_the_overflow_and_then_passes(shell, project):
    (check,), mended, (configure, fuzz) = (block.splitlines() for block in blocks("sh")[:3])
    shell(configure)
    shell(check, status=1)
    assert_shows_overflow(json.loads(shell(f"{check} --json 2>/dev/null", status=1))["case"])

    shell(f"{fuzz} --keep-going", status=2)
    for target in TARGETS:
        (finding,) = project.glob(f"build/exactq-fuzz/rescale-{target}/findings/*.jsonl")
        assert_shows_overflow(json.loads(finding.read_text()))

    old, new = (line[1:] for line in blocks("diff")[0].splitlines())
    replace(project / "rescale.c", old, new)
    for command in mended:
        shell(command)
    assert "WARNING" not in shell(fuzz)


def test_undefined_behaviour_is_named_and_hides_no_wrong_answer(shell, project):
    source = project / "rescale.c"
    right = "rounded = x + (INT64_C(1) << (bits - 1));"
    replace(source, *(line[1:] for line in blocks("diff")[0].splitlines()))
    replace(source, right, f"{right} volatile int twice = x << 1; twice = x + x;")
    shell("cmake -B build")
    fuzz = "make -C build fuzz_rescale_neon FUZZ_SECONDS=3"
    output = shell(fuzz, status=2)
    assert re.search(r"cause +undefined behaviour: signed integer overflow.*rescale.c:8", output)
    assert re.search(r"harmless.*left shift of a negative value.*rescale.c:8", output)

    replay = re.search(r"^Replay: (.*)", output, re.MULTILINE)[1]
    shell(replay, status=1)
    replace(source, " twice = x + x;", "")
    assert "harmless" in shell(fuzz)
    shell(replay)

    replace(source, "    if (multiplier ==", "    volatile int n = -x; n *= n; if (multiplier ==")
    replace(source, right, "rounded = x;")
    output = shell(fuzz, status=2)
    assert output.index("overflow in a multiplication") < output.index("FINDING: wrong answer")


def test_a_python_command_passes(shell, project):
    (project / "quantize.py").write_text(blocks("python")[0])
    assert json.loads(shell(f"{blocks('sh')[3].strip()} --json 2>/dev/null"))["cases"] == 200


def test_a_convolution_in_c_is_found_faulty_and_then_passes(shell, project):
    shutil.rmtree(project)
    shutil.copytree("examples/convolution", project)
    page = Path("docs/guide/7-layers.md").read_text()
    assert blocks("c", page)[0] in (project / "adapter.c").read_text()
    check, mend, *mended = blocks("sh", page)[0].splitlines()
    shell("cmake -B build && make -C build")
    assert "takes the padding" in shell(
        f"{check.split(' --source')[0]} --kernel build/kernel.so", 1
    )
    assert "takes the padding for inputs of 0" in shell(check, status=1)
    shell("make -C build fuzz --keep-going", status=2)
    for target in TARGETS:
        (finding,) = project.glob(f"build/exactq-fuzz/conv2d-{target}/findings/*.jsonl")
        assert any(json.loads(finding.read_text())["padding"])
    for command in mend, *mended:
        shell(command)
