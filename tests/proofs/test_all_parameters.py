"""`exactq prove rescale --all-parameters`, as a user meets it."""

import json
import re
import shlex
import shutil

import pytest
from helpers import SOURCE
from provable import FAULTY, SOUND

from exactq.errors import ExactqError
from exactq.proofs import cli, solver

SINGLE = "(int32_t)(((int64_t)x * m + (1LL << (30 - s))) >> (31 - s))"
ONE_SHIFT = "--min-shift 0 --max-shift 0"


@pytest.fixture
def prove(tmp_path, monkeypatch, capsys):
    """Gives the exit status and the JSON. A source that is text is the body of a function f."""
    monkeypatch.chdir(tmp_path)

    def run(source, flags="", function="f", before="", dialect="tflite-single"):
        if isinstance(source, str):
            head = "int32_t f(int32_t x, int32_t m, int32_t s) {"
            (tmp_path / "f.c").write_text(f"#include <stdint.h>\n{before}\n{head}\n{source}\n}}\n")
            source = "f.c"
        words = ["--dialect", dialect, "--source", str(source), "--function", function, "--json"]
        status = cli.main(["prove", "rescale", "--all-parameters", *words, *shlex.split(flags)])
        return status, json.loads(capsys.readouterr().out)

    return run


def test_the_guide_finds_the_examples_fault_and_proves_it_mended(exactq_package, tmp_path):
    page = (SOURCE / "docs/guide/3-prove.md").read_text()
    section = page.partition("## Prove a function for every parameter")[2].partition("\n## ")[0]
    source = tmp_path / "rescale.c"
    shutil.copytree(SOURCE / "examples/rescale", tmp_path, dirs_exist_ok=True)
    statuses = []
    for kind, block in re.findall(r"^```(console|diff)\n(.*?)^```", section, re.M | re.S):
        first, rest = block.replace("\\\n", "").split("\n", 1)
        if kind == "diff":
            source.write_text(source.read_text().replace(first[1:], rest[1:].rstrip()))
            continue
        done = exactq_package.run(first.removeprefix("$ exactq "))
        assert re.sub(r"\(clang .*\)", "", done.stdout) == re.sub(r"\(clang .*\)", "", rest)
        statuses.append(done.returncode)
    assert statuses == [1, 1, 0]


def test_a_sound_function_is_proved_at_every_shift(prove):
    status, record = prove(SOUND, function="gemmlowp_style", dialect="TFLite")
    assert (status, record["proved"], record["unknown"]) == (0, True, [])
    assert record["whole_domain"] and record["proved_shifts"] == list(range(-31, 31))
    assert "case" not in record


def test_a_fault_at_one_point_is_saved_as_a_case_that_replays(prove, exactq):
    status, record = prove(FAULTY, "--save found.jsonl", "one_point")
    case = record["case"]
    assert (status, record["proved"]) == (1, False)
    assert (case["x"], case["multiplier"], case["shift"]) == ([-77654321], [1518500249], [-9])
    assert record["got"]["y"] == [case["expect"]["y"][0] + 1]
    assert exactq.run("replay found.jsonl --target scalar").returncode == 0


@pytest.mark.parametrize(
    "flags, status",
    [
        ("--min-shift -9 --max-shift -9 --min-x -77654321 --max-multiplier 1518500249", 1),
        ("--min-shift -9 --max-shift -9 --min-x -77654320", 0),
        ("--min-shift -9 --max-shift -9 --max-multiplier 1518500248", 0),
    ],
)
def test_the_bounds_narrow_the_claim_and_no_more(prove, flags, status):
    found, record = prove(FAULTY, flags, "one_point")
    assert (found, record["whole_domain"]) == (status, False)


def test_an_undecided_shift_is_named_and_the_rest_go_on(prove, monkeypatch):
    monkeypatch.setattr(solver, "MOST_ROUNDS", 6)
    status, record = prove(FAULTY, "--min-shift -4 --max-shift -2", "one_product")
    assert (status, record["proved"]) == (2, False)
    assert (record["unknown"], record["proved_shifts"]) == ([-3], [-4, -2])


def test_undefined_behaviour_is_named_with_its_line(prove):
    body = f"(void)(x + (x == 5555 ? INT32_MAX : 0));\nreturn {SINGLE};"
    status, record = prove(body, ONE_SHIFT)
    assert (status, record["undefined"]) == (1, {"what": "a signed overflow", "where": "f.c:4"})
    assert prove(body, "--min-shift 0 --max-shift 0 --cflags -fwrapv")[0] == 0


@pytest.mark.parametrize(
    "attribute, helper, call, words",
    [
        ("const", "int g(int *p) { return *p = 0; }", "g(&a)", "a store to a caller's variable"),
        (
            "pure",
            "int g(int *p) { return *p = 0; }",
            "(0, g)(&a)",
            "a store to a caller's variable",
        ),
        ("const", "int g(int *p) { return *p; }", "g(&a)", "a read of a caller's variable"),
        ("nonnull", "int g(int *p) { return !p; }", "g(0)", "a null argument"),
        ("returns_nonnull", "int *g(int *p) { return p; }", "g(0)", "a null result"),
    ],
)
def test_an_attribute_that_is_untrue_is_a_fault(prove, attribute, helper, call, words):
    body = f"int a = 0; if (x == 5555) (void){call};\nreturn {SINGLE};"
    try:
        record = prove(body, ONE_SHIFT, before=f"__attribute__(({attribute})) {helper}")[1]
        said = record["undefined"]["what"]
    except ExactqError as error:
        said = str(error)
    assert words in said


def test_attributes_that_are_true_are_no_obstacle(prove):
    before = """
        static void put(int *p, int v) { *p = v; }
        __attribute__((const)) static int same(int v) { int own; put(&own, v); return own; }
        __attribute__((pure, nonnull, returns_nonnull)) static int *at(int *p) { return p + !*p; }
    """
    body = f"int a[] = {{0, 0}}; *at(a) = same(x); x = a[1];\nreturn {SINGLE};"
    assert prove(body, ONE_SHIFT, before=before)[0] == 0


@pytest.mark.parametrize(
    "constant", ["static const int k = INT32_MAX + 1;", "enum { k = INT32_MAX * 2 };"]
)
def test_an_undefined_constant_is_not_proved(prove, constant):
    with pytest.raises(ExactqError, match=r"f\.c:4:\d+: a constant's value is undefined"):
        prove(f"{constant} return {SINGLE} + (k & 0);", ONE_SHIFT)


def test_a_helper_may_lie_in_another_source(prove, tmp_path):
    head = "int32_t g(int32_t x, int32_t m, int32_t s)"
    (tmp_path / "g.c").write_text(f"#include <stdint.h>\n{head} {{ return {SINGLE} + EXTRA; }}")
    before = f"{head}; void absent(void); int main(void) {{ absent(); }}"
    for extra in 0, 1:
        flags = f"--source g.c --cflags -DEXTRA={extra} --min-shift 0 --max-shift 0"
        assert prove("return g(x, m, s);", flags, before=before)[0] == extra


@pytest.mark.parametrize(
    "before, body, words",
    [
        ("", "for (int i = 0; i < 2; i++) x += 0;", "f.c:4: a loop"),
        ("", "again: if (m == 77) { m--; goto again; }", "f.c:4: a loop"),
        ("", "x += (int)(0.0 * x);", "f.c:4: floating-point"),
        ("", '__asm__("" : "+r"(x));', "f.c:4: inline assembly"),
        ("static int zero;", "x += zero;", "f.c:4: memory that can change, the variable `zero`"),
        ("", "volatile int y = x;", "f.c:4: volatile"),
        ("const int t[2] = {0};", "x += t[x & 1];", "f.c:4: memory whose address varies"),
        ("", "int a = 0, b = 1; x += *(m < 9 ? &a : &b);", "f.c:4: memory whose address varies"),
        ("", "x += *(short *)&m;", "f.c:4: a read of int as short"),
        ("int other(int);", "x = other(x);", "f.c:4: `other`, which no source defines"),
        ("__attribute__((weak)) int g(void) { return 0; }", "x += g();", "f.c:4: `g`"),
        ("", "if (m == 5) return f(x, 0, s);", "f.c:4: recursion"),
        (
            "",
            "x += __builtin_readcyclecounter() & 0;",
            "f.c:4: the intrinsic llvm.readcyclecounter",
        ),
        ("typedef int v __attribute__((vector_size(16)));", "x = (v){x}[0];", "f.c:4: vector code"),
        ("", "x += 0 / (m | 1);", "f.c:4: a division by a value that varies"),
        (
            "",
            "x = *(int *)__builtin_assume_aligned(&x, 4);",
            "f.c:4: an assumption about an address",
        ),
        ("", "x = x++;", "unsequenced"),
        ("", "x = ;", "f.c:4:5: error"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name_and_line(prove, before, body, words):
    with pytest.raises(ExactqError, match=re.escape(words)):
        prove(f"{body}\nreturn {SINGLE};", before=before)


@pytest.mark.parametrize(
    "before, flags, function, words",
    [
        ("", "--min-shift 3 --max-shift 2", "f", "nothing to prove"),
        ("", "--min-shift 31", "f", "nothing to prove"),
        ("", "--min-shift 30 --min-x 65536 --min-multiplier 65536", "f", "nothing to prove"),
        ("", "--min-shift 0x3", "f", "not a whole decimal number"),
        ("", "--min-shift 1 --min-shift 2", "f", "--min-shift: given more than once"),
        ("", "--save f.c", "f", "reads or writes that file"),
        ("", "--source gone.c", "f", "gone.c is not a file"),
        ("", "", "f()", "not the name of a C function"),
        ("", "", "g", "there is no function g in f.c"),
        ("int g(int, int, int);", "", "g", "g is declared, but"),
        ("int g(int x, int m, unsigned s) { return 0; }", "", "g", "the type of g must be"),
        ("short g(int x, int m, int s) { return 0; }", "", "g", "the type of g must be"),
    ],
)
def test_a_claim_that_is_empty_or_unclear_is_refused(prove, before, flags, function, words):
    with pytest.raises(ExactqError, match=re.escape(words)):
        prove("return 0;", flags, function, before)
