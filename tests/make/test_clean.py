"""`make clean` deletes what was built, and nothing else."""

import shutil

import pytest
from helpers import SOURCE, run

BUILT = [
    "CMakeCache.txt",
    "CMakeFiles/rules.ninja",
    "optimized/libexactq.a",
    "fuzz/instrumented/build.ninja",
    "report/index.html",
    "frameworks/tvm/pyvenv.cfg",
    "frameworks/tvm/lib/python3/site.py",
]
KEPT = [
    "fuzz/findings/quantize-avx2-0badcafe.jsonl",
    "fuzz/findings/kernel.so",
    "fuzz/corpus/quantize/0123",
    "fuzz/runs/20270101.json",
    "prove/z15-wrong.jsonl",
    "frameworks/tvm/findings.jsonl",
    "exactq-quantize-0123456789ab.jsonl",
    "bench.json",
    "notes.txt",
    "report/review.html",
    "tests/my toolchain.cmake",
    "tests/Makefile",
]


@pytest.fixture
def checkout(tmp_path):
    shutil.copy(SOURCE / "Makefile", tmp_path)
    shutil.copytree(SOURCE / "scripts", tmp_path / "scripts")
    return tmp_path


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)
    shutil.copy(shutil.which("sh"), folder / "exactq")


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_findings_records_and_notes_stay(checkout):
    fill(checkout / "build", BUILT + KEPT)
    assert "fuzz/findings" in run("make", "clean", cwd=checkout)
    assert files_in(checkout / "build") == set(KEPT)


def test_a_folder_with_nothing_to_keep_goes(checkout):
    fill(checkout / "build", BUILT)
    for _ in "with a build", "without one":
        run("make", "clean", cwd=checkout)
        assert not (checkout / "build").exists()


def test_no_other_folder_is_touched(checkout):
    for name in "build", "other":
        fill(checkout / name, BUILT)
    (checkout / "build/link").symlink_to(checkout / "other")
    run("make", "clean", cwd=checkout, EXACTQ_BUILD=str(checkout / "other"))
    assert files_in(checkout / "other") == {*BUILT, "exactq"}
