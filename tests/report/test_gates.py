"""Each gate of the report fails when its evidence is spoiled, and only then."""

import pytest

from scripts.report.summary import summary
from scripts.report.tags import Tagged
from scripts.report.verdict import judge

FORMULAS = "tests/conformance/test_formulas.c"


def shortfalls(inputs):
    return "\n".join(summary(judge(inputs))["shortfalls"])


def set_count(inputs, unit, kind, line, count, phases=("by_tests", "by_all")):
    for phase in phases:
        (counts,) = inputs.stages["gcov"][phase][unit].values()
        counts[kind][line] = count


def exclusion(inputs):
    return inputs.lists["exclusions"]["exclusions"][0]


def test_whole_evidence_passes(inputs):
    found = summary(judge(inputs))
    assert (found["verdict"], found["shortfalls"]) == ("passed", [])
    assert {target["status"] for target in found["targets"].values()} == {"passed"}
    lines = {"hit": 4, "total": 4, "excluded": 3, "added_by_corpus": 0}
    assert found["targets"]["scalar"]["lines"] == lines
    assert found["targets"]["neon"]["emulated"]
    assert found["requirements"] == {"verified": 1, "total": 1}


def test_one_isa_does_not_hide_the_gap_of_another(inputs):
    set_count(inputs, "z14", "branches", "2", [1, 0])
    found = summary(judge(inputs))
    assert found["shortfalls"] == ["z14: optimized/add.h:2: a branch is not covered"]
    assert [name for name, t in found["targets"].items() if t["status"] != "passed"] == ["z14"]


def test_a_gap_in_shared_code_fails_each_target_of_its_architecture(inputs):
    set_count(inputs, "shared-s390x", "lines", "2", 0)
    targets = summary(judge(inputs))["targets"]
    assert [name for name, t in targets.items() if t["status"] == "failed"] == ["z14", "z15"]


def test_what_the_corpus_adds_is_kept_apart(inputs):
    set_count(inputs, "reference", "branches", "2", [1, 0], phases=["by_tests"])
    branches = summary(judge(inputs))["targets"]["reference"]["branches"]
    assert (branches["hit"], branches["added_by_corpus"]) == (2, 1)


def test_a_condition_without_independent_effect_fails(inputs):
    inputs.stages["mcdc"]["units"]["avx2"]["optimized/add.h"]["2"][1] = False
    assert "avx2: optimized/add.h:2: a condition" in shortfalls(inputs)


def test_a_unit_with_no_counters_is_not_complete(inputs):
    del inputs.stages["gcov"]["by_all"]["shared-armv7"]
    assert "shared-armv7: no code was measured" in shortfalls(inputs)


@pytest.mark.parametrize(
    ("kind", "line", "count", "why"),
    [
        ("branches", "2", [1, 1], "0 branches are untaken, not 1"),
        ("branches", "2", [0, 0], "2 branches are untaken, not 1"),
        ("lines", "2", 0, "the whole line never runs"),
        ("lines", "3", 1, "0 later lines never run, not 1"),
        ("lines", "6", 1, "`pad`: it runs"),
    ],
)
def test_an_exclusion_is_stale_when_its_counts_change(inputs, kind, line, count, why):
    set_count(inputs, "scalar", kind, line, count)
    assert why in shortfalls(inputs)


@pytest.mark.parametrize(
    ("line", "text", "why"),
    [(1, "if (x > WIDTH)", "0 lines hold"), (2, "y = x > LANES;", "2 lines hold")],
)
def test_an_exclusion_is_stale_when_its_text_changes(inputs, texts, line, text, why):
    texts["optimized/add.h"][line] = text
    found = shortfalls(inputs)
    assert why in found
    assert "scalar: optimized/add.h:2: a branch is not covered" in found


def test_code_that_no_unit_covers_cannot_be_excluded(inputs):
    for isa in inputs.stages["gcov"]["values"]["targets"]:
        set_count(inputs, isa, "lines", "6", 0)
    assert "`pad`: no other unit covers it" in shortfalls(inputs)


@pytest.mark.parametrize("change", [{"class": "whim"}, {"reason": ""}])
def test_an_exclusion_needs_a_class_and_a_reason(inputs, change):
    exclusion(inputs).update(change)
    assert "needs a listed class and a reason" in shortfalls(inputs)


def test_an_exclusion_can_wait_on_an_isa_that_did_not_run(without_avx512):
    exclusion(without_avx512).update(units=[], also_unless_run={"scalar": "avx512"})
    assert shortfalls(without_avx512) == ""
    exclusion(without_avx512).update(also_unless_run={"scalar": "avx2"})
    assert "scalar: optimized/add.h:6: the line is not covered" in shortfalls(without_avx512)


def test_orphans_fail_in_both_directions(inputs):
    inputs.tags = [Tagged(FORMULAS, 2, "adds", ("ADD-2",))]
    inputs.untagged = ["some_test"]
    assert shortfalls(inputs).split("\n") == [
        "some_test names no requirement",
        "conformance/test_formulas.c:adds names ADD-2, which is not a requirement",
        "ADD-1 has no test",
    ]


def test_a_requirement_points_to_code_that_exists(inputs):
    inputs.lists["requirements"]["requirements"]["ADD-1"]["code"] = ["reference/add.c:gone"]
    assert "reference/add.c:gone, which is not there" in shortfalls(inputs)


@pytest.mark.parametrize(
    ("results", "word"), [({"adds": "skipped"}, "skipped"), ({"other": "passed"}, "not run")]
)
def test_only_a_test_that_passed_verifies(inputs, results, word):
    for name in "release", "gcov":
        inputs.stages[name]["programs"]["conformance/formulas"]["tests"] = results
    assert f"ADD-1 is not verified: its tests are {word}" in shortfalls(inputs)


def test_a_crash_on_the_release_build_outweighs_a_pass_with_counters(inputs):
    inputs.stages["release"]["programs"]["conformance/formulas"].update(status="failed", tests={})
    found = summary(judge(inputs))
    assert found["requirements"]["verified"] == 0
    assert found["targets"]["avx2"]["status"] == "failed"


@pytest.mark.parametrize(
    ("program", "failed"),
    [
        ("library/calls-s390x", ["z14", "z15"]),
        ("library/calls", ["scalar", "sse41", "avx2", "avx512"]),
        ("library/primitives_neon", ["neon"]),
        ("reference/storage", ["reference"]),
        ("cli/commands", []),
    ],
)
def test_a_failed_program_marks_the_targets_that_it_judges(inputs, program, failed):
    inputs.stages["release"]["programs"][program] = {"status": "failed", "tests": {}}
    found = summary(judge(inputs))
    assert found["verdict"] == "failed"
    assert [name for name, t in found["targets"].items() if t["status"] == "failed"] == failed


def test_the_release_build_must_run_the_same_cases(inputs):
    inputs.stages["release"]["values"]["targets"]["neon"]["tests"]["adds"] -= 1
    assert shortfalls(inputs) == "neon: the release build did not run the cases that gcov measured"


def test_a_failed_corpus_case_fails(inputs):
    inputs.stages["release"]["corpus"]["z15"]["failed"] = 1
    assert shortfalls(inputs) == "z15: its replay of the corpus is failed"


@pytest.mark.parametrize(("key", "name"), [("tie", "tie"), ("tail 63", "tails")])
def test_an_empty_cell_fails(inputs, key, name):
    for stage in "release", "gcov":
        del inputs.stages[stage]["values"]["targets"]["armv7"]["kernels"]["add"][key]
    assert shortfalls(inputs) == f"armv7: kernel add lacks cases of class {name}"


def test_a_kernel_that_is_compiled_and_never_chosen_fails(inputs):
    set_count(inputs, "neon", "functions", "stage_fused", 1)
    assert "neon: kernel fused lacks cases of class tie" in shortfalls(inputs)


def test_a_new_kernel_must_be_listed(inputs, texts):
    texts["optimized/kernels/kernels.h"].append("    STAGE(novel)")
    assert shortfalls(inputs) == "reports/values.toml lacks the kernel novel"


def test_planted_faults_must_be_many_and_found_quickly(inputs):
    planted = inputs.stages["planted"]
    planted.update(result="failed", median_cases=6, total=39, faults=planted["faults"][:39])
    assert "a median of 6 cases\nonly 39 planted faults ran" in shortfalls(inputs)
    planted["faults"][0]["result"] = "survived"
    assert "fault-0 survived" in shortfalls(inputs)


def test_an_isa_that_the_cpu_lacks_is_not_run_and_has_no_hits(without_avx512):
    found = summary(judge(without_avx512))
    assert found["verdict"] == "passed"
    assert found["targets"]["avx512"]["status"] == "not run"
    assert found["targets"]["avx512"]["lines"]["hit"] == 0


@pytest.mark.parametrize("change", [{"required": True}, {"cpu_lacks_it": False}])
def test_a_required_isa_or_a_missing_toolchain_fails(without_avx512, change):
    without_avx512.listing["avx512"] |= change
    assert shortfalls(without_avx512).startswith("avx512 did not run")


def test_an_available_target_that_no_case_reached_fails(inputs):
    del inputs.stages["gcov"]["values"]["targets"]["z14"]
    assert shortfalls(inputs) == "z14 did not run: no test case reached it"


def test_evidence_from_other_sources_fails(inputs):
    inputs.stages["mcdc"]["sources"] = "older"
    assert shortfalls(inputs) == "the mcdc stage ran on other sources: run it again"


@pytest.mark.parametrize("current", [False, True])
@pytest.mark.parametrize("kind", ["fuzz_runs", "source_proofs"])
def test_a_recorded_failure_counts_only_on_this_commit(inputs, current, kind):
    setattr(inputs, kind, [{"file": "run.json", "result": "failed", "current": current}])
    assert bool(shortfalls(inputs)) == current


def test_a_tool_that_reports_no_branches_does_not_pass(inputs):
    for phase in "by_tests", "by_all":
        inputs.stages["gcov"][phase]["neon"]["optimized/add.h"]["branches"] = {}
    assert shortfalls(inputs) == "neon: no branch was measured"


def test_a_tool_that_reports_no_functions_does_not_empty_the_value_table(inputs):
    inputs.stages["gcov"]["by_all"]["neon"]["optimized/add.h"]["functions"] = {}
    assert "neon: none of its kernels was found" in shortfalls(inputs)


def test_a_tool_that_reports_no_conditions_does_not_pass(inputs):
    inputs.stages["mcdc"]["units"] = {}
    assert shortfalls(inputs) == "no MC/DC condition was measured"


def test_a_header_in_which_no_kernel_is_found_does_not_pass(inputs, texts):
    texts["optimized/kernels/kernels.h"] = []
    assert "no kernel was found" in shortfalls(inputs)


def test_faults_that_did_not_run_do_not_make_up_the_number(inputs):
    inputs.stages["planted"].update(total=1, not_run=39)
    assert shortfalls(inputs) == "only 1 planted faults ran"
