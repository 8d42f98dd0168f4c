"""Reading what other programs write: tags, test results, counters and records."""

import json
import shutil
import subprocess
import sys

import pytest
from helpers import SOURCE

from scripts import checkout, common
from scripts.common import SetupError
from scripts.report import identity, mcdc, paths, tracefiles
from scripts.report.lists import read_lists
from scripts.report.programs import Program, run_program
from scripts.report.tags import is_program_of, tags_in
from scripts.report.traceability import untagged_tests
from scripts.targets import HOST

# Spelt apart, so that the report does not take this file's examples for its tags.
TAG = "Verifies" + ":"


@pytest.mark.parametrize(
    "text",
    [
        f"/* {TAG} A-1, B-22 */\nstatic void one(void **state) {{",
        f"/* Why.\n * {TAG} A-1,\n * B-22 */\nstatic void one(void **state) {{",
        f"// {TAG} A-1,\r\n// B-22\r\nstatic void one(void **state) {{",
        f"# {TAG} A-1 B-22\n@pytest.mark.parametrize('x', ['C-3'])\ndef one(x):",
    ],
)
def test_tags_are_read_as_people_write_them(text):
    (tag,) = tags_in("file", text)
    assert (tag.name, tag.requirements, tag.line) == ("one", ("A-1", "B-22"), text.count("\n") + 1)


def test_untagged_tests_are_found():
    text = f"/* {TAG} A-1 */\nstatic void a(void) {{}}\ncmocka_unit_test(a), cmocka_unit_test(b)"
    assert untagged_tests({"f.c": text}, tags_in("f.c", text)) == ["f.c: b"]


def test_programs_are_matched_to_their_sources():
    assert is_program_of("library/calls-s390x", "tests/library/test_calls.c")
    assert is_program_of("library/primitives_z14", "tests/library/primitives_main.c")
    assert not is_program_of("library/calls_twice", "tests/library/test_calls.c")
    assert not is_program_of("reference/refusals", "tests/library/test_refusals.c")


def result_of(*command, only=()):
    return run_program(Program("a/b", list(command), {}, False), {}, only)


def test_the_stand_in_for_cmocka_reports_each_outcome(tmp_path):
    (tmp_path / "t.c").write_text(
        "#include <cmocka.h>\n"
        "static void good(void **s) { assert_in_range(2, 1, 2); }\n"
        'static void bad(void **s) { assert_memory_equal("ab", "ac", 2); }\n'
        "static void idle(void **s) { skip(); }\n"
        "int main(void) { const struct CMUnitTest t[] = {cmocka_unit_test(bad),\n"
        "  cmocka_unit_test(idle), cmocka_unit_test(good)};\n"
        "  return cmocka_run_group_tests(t, NULL, NULL); }\n"
    )
    subprocess.check_call(["cc", f"-I{SOURCE}/tests/foreign", "t.c", "-o", "t"], cwd=tmp_path)
    result = result_of(str(tmp_path / "t"))
    assert result["status"] == "failed"
    assert result["tests"] == {"good": "passed", "bad": "failed", "idle": "skipped"}


def test_exit_statuses_are_told_apart():
    statuses = [result_of("sh", "-c", f"exit {n}")["status"] for n in (0, 77, 1)]
    assert statuses == ["passed", "not run", "failed"]
    assert result_of()["status"] == "failed"


def test_pytest_results_are_read_by_function(tmp_path):
    file = tmp_path / "test_x.py"
    file.write_text(
        "import pytest\ndef test_a(): pass\ndef test_b(): pytest.skip()\n"
        "def test_c(): assert 0\ndef test_d(): pass\n"
    )
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", str(file)]
    results = result_of(*command, only=["test_a", "test_b", "test_c"])["tests"]
    assert results == {"test_a": "passed", "test_b": "skipped", "test_c": "failed"}


def test_a_header_s_records_are_summed_and_other_sources_dropped():
    def record(path, first, second):
        branches = f"BRDA:2,0,0,{first}\nBRDA:2,0,1,{second}"
        return f"TN:\nSF:{path}\nFN:1,f\nDA:2,1\n{branches}\nend_of_record\n"

    header = SOURCE / "optimized/x.h"
    text = record(header, 1, "-") + record("/usr/include/y.h", 0, 0) + record(header, 2, 0)
    counts = {"lines": {"2": 2}, "branches": {"2": [3, 0]}, "functions": {"f": 1}}
    assert tracefiles.parse(text, "optimized") == {"optimized/x.h": counts}


def test_mcdc_records_of_one_header_stay_apart_by_isa():
    def function(name, *conditions):
        return {
            "name": name,
            "filenames": [f"{SOURCE}/optimized/x.h"],
            "mcdc_records": [[7, 5, 8, 30, 0, 5, list(conditions)]],
            "branches": [[line, 5, line, 30, 1, 1, 0, 0, 6] for line in (7, 8, 9)],
        }

    functions = [function("avx2.c:f", True, True), function("sse41.c:f", True, False)]
    functions += [function("plan.c:f", True, False), function("apply.c:f", False, True)]
    units = mcdc.parse({"data": [{"functions": functions}]})
    lines = {unit: files["optimized/x.h"] for unit, files in units.items()}
    shown = {unit: found["7"] + found["8"] for unit, found in lines.items()}
    assert shown == {"avx2": [True, True], "sse41": [True, False], f"shared-{HOST}": [True, True]}


@pytest.mark.parametrize(
    ("described", "dirty", "same"),
    [
        ("abc123", False, True),
        ("v1-2-gabc123", False, True),
        ("abc123-dirty", False, False),
        ("abc123", True, False),
        ("fff", False, False),
        (None, False, False),
    ],
)
def test_a_record_is_current_only_on_the_same_clean_commit(described, dirty, same):
    assert identity.is_of_checkout(described, "abc123def", dirty) == same


@pytest.mark.parametrize("text", ["{", "[]", json.dumps({"seed": 1})])
def test_a_damaged_record_is_named(tmp_path, text):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(SetupError, match=r"run\.json is damaged"):
        identity.records_in(tmp_path, ["seed"], {"commit": None, "dirty": None, "sources": ""})


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("requirements", "\ncode =", "\ncodes =", "RULE-1 lacks `code`"),
        ("requirements", ".RULE-1]", ".ROLE-1]", "ROLE-1 belongs to none"),
        ("exclusions", ", branches = 1", ", branch = 1", "unknown key `branch`"),
        ("values", '["tie", "low"', '["tye", "low"', "unknown class tye"),
        ("values", "[classes]", "[classes", r"values\.toml: .*line"),
    ],
)
def test_a_slip_in_a_list_is_named(tmp_path, file, old, new, cause):
    for path in SOURCE.glob("reports/*.toml"):
        shutil.copy(path, tmp_path)
    assert read_lists(tmp_path)[file]
    spoiled = tmp_path / f"{file}.toml"
    spoiled.write_text(spoiled.read_text().replace(old, new, 1))
    with pytest.raises(SetupError, match=cause):
        read_lists(tmp_path)


def test_the_notes_of_a_deleted_source_are_passed_over(tmp_path):
    objects = tmp_path / "optimized/CMakeFiles/objects.dir/isa"
    objects.mkdir(parents=True)
    for name in "scalar", "deleted":
        (objects / f"{name}.c.gcno").touch()
    assert tracefiles.notes_in(tmp_path, "optimized") == [objects / "scalar.c.gcno"]


@pytest.mark.parametrize(
    "function", ["FN:3,f", "FN:3,9,f", "FNL:0,3,9\nFNA:0,5,f"], ids=["1.16", "2.0", "2.3"]
)
def test_each_version_of_lcov_gives_the_function(function):
    text = f"TN:\nSF:{SOURCE}/optimized/x.c\n{function}\nDA:3,5\nend_of_record\n"
    assert tracefiles.parse(text, "optimized")["optimized/x.c"]["functions"] == {"f": 3}


@pytest.mark.parametrize("runs", [True, False])
def test_the_installed_lcov_gives_functions_lines_and_branches(tmp_path, monkeypatch, runs):
    source = tmp_path / "optimized/x.c"
    source.parent.mkdir()
    source.write_text("int main(int n, char **v) {\n  if (n > 1)\n    return 1;\n  return 0;\n}\n")
    subprocess.check_call(["gcc", "--coverage", source, "-o", "x"], cwd=tmp_path)
    if runs:
        subprocess.check_call([tmp_path / "x"])
    monkeypatch.setattr(paths, "ROOT", tmp_path)
    found = tracefiles.capture([tmp_path / "x.gcno"], HOST, "optimized", tmp_path / "x.info")
    counts = found["optimized/x.c"]
    assert counts["functions"] == {"main": 1}
    assert (counts["lines"]["3"], counts["lines"]["4"]) == (0, int(runs))
    assert not runs or sorted(counts["branches"]["2"]) == [0, 1]


@pytest.mark.parametrize(
    ("result", "sources", "counts"),
    [("failed", "same", True), ("failed", "other", False), ("passed", "same", False)],
)
def test_a_failure_on_uncommitted_sources_counts(tmp_path, result, sources, counts):
    record = {"started": "", "seconds": 1, "commit": "abc-dirty", "sources": sources}
    (tmp_path / "run.json").write_text(json.dumps(record | {"result": result}))
    now = {"commit": "abc", "dirty": True, "sources": "same"}
    assert identity.records_in(tmp_path, [], now)[0]["current"] == counts


def test_a_tag_does_not_hide_the_commit_from_a_record(tmp_path, monkeypatch):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email="]
    for words in "init -q", "commit -q --allow-empty -m first", "tag -a v1 -m v1":
        subprocess.check_call([*git, *words.split()])
    for module in checkout, common:
        monkeypatch.setattr(module, "ROOT", tmp_path)
    assert identity.is_of_checkout(checkout.stamp()["commit"], checkout.checkout()["commit"], False)
