"""eval, replay, targets and dialects, and the options that all commands share."""

import json
import os
import resource
import shlex
import subprocess
from pathlib import Path

import pytest
from helpers import EXACTQ

EDGES = sorted(Path("corpus/edges").glob("*.jsonl"))
CASE = {
    "op": "quantize",
    "dialect": "onnx",
    "in": "f32",
    "out": "i8",
    "shape": [2],
    "scale": [2],
    "x": [3, 5],
}


def exactq(*words, text=None, **options):
    command = [EXACTQ, *words]
    return subprocess.run(command, input=text, capture_output=True, text=True, **options)


def lines(*cases):
    return "".join(json.dumps(case) + "\n" for case in cases)


def answering(reply):
    return f"while read -r line; do echo {shlex.quote(reply)}; done"


def test_every_command_has_help_with_an_example():
    overview = exactq("--help").stdout.split("\n\n")[1]
    names = [line.split()[0] for line in overview.splitlines()]
    assert {"eval", "replay", "targets", "dialects", "run"} <= set(names)
    for name in names:
        shown = exactq(name, "--help")
        assert shown.returncode == 0
        assert exactq("help", name).stdout == shown.stdout
        assert f"exactq {name}" in shown.stdout.partition("Example:")[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Usage"),
        ("evaluate", '"evaluate" is not a command'),
        ("eval", "missing argument"),
        ("eval a b", 'unexpected argument "b"'),
        ("eval - --tagret scalar", "--tagret: unknown option"),
        ("eval - --target", "--target: missing argument"),
        ("eval - --target avx3", '"avx3" is not one of'),
        ("eval - --target scalar --command cat", "only one of"),
        ("eval missing.jsonl", "missing.jsonl: No such file"),
        ("eval corpus", "corpus: Is a directory"),
        ("replay - --target scalar", "nothing was compared"),
        ("replay - --ways 0", "--ways"),
        ("dialects quantise", '"quantise" is not one of'),
        ("run quantize x -o y", "--dialect: missing"),
        ("run quantize x -o y --dialect tvm-upward", '--dialect: "tvm-upward" is not one of'),
        ("run quantize x --in float8", '--in: "float8" is not one of'),
        ("run quantize x --scale 1,,2", '--scale: "" is not a number'),
        ("run quantize x --scale 1;2", '--scale: "1;2" is not a number'),
        ("run quantize x --scale 1 --scale 2", "--scale: given twice"),
        ("run quantize x --zero-point 1.5", "--zero-point: 1.5 is not"),
        ("run quantize x --shift 2147483648", "--shift: 2147483648 is not"),
        ("run quantize x --axis 0,1", "--axis: takes one value"),
        ("run quantize x --saturate no", "--saturate"),
    ],
)
def test_a_bad_command_line_names_the_cause(words, cause):
    done = exactq(*words.split(), text="")
    assert done.returncode == 2
    assert cause in done.stderr


def test_json_errors_are_json():
    done = exactq("replay", "--unknown", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (2, {"error": "--unknown: unknown option"})


# Verifies: REFUSE-16
def test_eval_goes_on_after_a_bad_line():
    done = exactq("eval", "-", text=lines(CASE, {**CASE, "scale": [0]}, CASE))
    first, second, third = map(json.loads, done.stdout.splitlines())
    assert first == third == {"y": [2, 2]}
    assert second["error"].startswith("<stdin>:2: scale:")
    assert done.returncode == 2


def test_eval_reads_pythons_non_finite_numbers():
    case = {**CASE, "shape": [3], "x": [float(v) for v in ("nan", "inf", "-inf")], "note": "NaN"}
    assert exactq("eval", "-", text=lines(case)).stdout == '{"y":[0,127,-128]}\n'


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(CASE, indent=2) * 2,
        json.dumps(CASE) * 2,
        json.dumps([CASE, CASE]),
        json.dumps([CASE, CASE], indent=0),
        json.dumps([CASE, CASE], indent="\t").replace("\n", "\r\n"),
        lines({**CASE, "op": "QuantizeLinear", "dialect": "ONNX", "in": "np.float32"})
        + lines({**CASE, "dialect": "torch", "in": "FLOAT", "out": "torch.qint8"}),
        lines({**CASE, "in": "kTfLiteFloat32"}, {**CASE, "in": "fp32", "out": "std::int8_t"}),
    ],
)
def test_eval_reads_cases_as_people_write_them(text):
    assert exactq("eval", "-", "--target", "Scalar", text=text).stdout == '{"y":[2,2]}\n' * 2


def test_a_file_may_wrap_a_case_anywhere(tmp_path):
    (tmp_path / "wrapped").write_text(json.dumps(CASE).replace(", ", ",\n "))
    assert exactq("eval", tmp_path / "wrapped").stdout == '{"y":[2,2]}\n'


def test_a_lack_of_memory_is_named():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (40 << 20, 40 << 20))

    if b"__asan_init" in Path(EXACTQ).read_bytes():
        pytest.skip("AddressSanitizer cannot start under a limit on memory")
    text = lines({**CASE, "shape": [2 << 20], "x": [1] * (2 << 20)})
    assert exactq("eval", "-", text=text, preexec_fn=limit).stderr == "exactq: out of memory\n"


def test_eval_gives_valid_json_for_any_bytes(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.jsonl")
    path.write_bytes(b'{"\xff"}\n' + lines({**CASE, "a" + "é" * 40: 1}).encode())
    done = exactq("eval", path, errors="replace")
    assert [list(json.loads(line)) for line in done.stdout.splitlines()] == [["error"]] * 2


def test_eval_answers_before_its_input_ends():
    pipe = subprocess.PIPE
    with subprocess.Popen([EXACTQ, "eval", "-"], stdin=pipe, stdout=pipe, text=True) as child:
        for cut in '{"op":', '{"op":"quan', '{"op":"quantize",', "nonsense", "[1, 2]":
            print(cut, file=child.stdin, flush=True)
            assert "error" in json.loads(child.stdout.readline())
        child.stdin.write(lines(CASE))
        child.stdin.flush()
        assert json.loads(child.stdout.readline()) == {"y": [2, 2]}


def test_eval_writes_floats_exactly():
    x = [-0.0, "nan", "-inf", 2.0**-16]
    case = {**CASE, "op": "dequantize", "in": "f8e5m2", "out": "f32", "shape": [4], "x": x}
    y = json.loads(exactq("eval", "-", text=lines({**case, "scale": [0.1]})).stdout)["y"]
    assert repr(y) == repr([-0.0, "nan", "-inf", 13421773 * 2.0**-43])


def test_eval_fails_if_it_cannot_write():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([EXACTQ, "eval", EDGES[0]], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert b"standard output" in done.stderr


def broadcasts_freely(case):
    """Whether it is an add, sub or mul whose w is not of x's shape, one value or one row."""
    if case["op"] not in ("add", "sub", "mul"):
        return False
    x, w = ([1] * (8 - len(case[key])) + case[key] for key in ("shape", "w_shape"))
    return w not in (x, [1] * 8, [1] * 7 + x[-1:])


# Verifies: LIB-1
def test_every_available_isa_replays_the_edges():
    done = exactq("replay", "--json", *EDGES)
    summary = json.loads(done.stdout)
    count = sum(len(path.read_text().splitlines()) for path in EDGES)
    assert (done.returncode, summary["passed"], summary["failed"]) == (0, count, 0), done.stderr
    passed = {row["name"]: row["passed"] for row in summary["targets"] if row["available"]}
    assert {"reference", "scalar"} <= set(passed)
    listed = json.loads(exactq("dialects", "--json").stdout)["dialects"]
    lacking = {(row["op"], row["dialect"]) for row in listed if not row["has_kernels"]}
    cases = [json.loads(line) for path in EDGES for line in path.read_text().splitlines()]
    skipped = sum(
        (case["op"], case.get("dialect")) in lacking or broadcasts_freely(case) for case in cases
    )
    assert passed.pop("reference") == count
    assert set(passed.values()) == {count - skipped}


def test_replay_reports_a_wrong_expect():
    cases = lines({**CASE, "expect": {"y": [2, 2]}}, {**CASE, "expect": {"y": [2, 3]}})
    done = exactq("replay", "-", "--target", "scalar", text=cases)
    assert done.returncode == 1
    assert "<stdin>:2: expect" in done.stdout
    assert "1 passed, 1 failed" in done.stdout


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ('{"y":[2,2]}', 0),
        ('{"y":[2,2],"error":null,"skip":false}', 0),
        ('{\n "y": [\n  2,\n  2\n ]\n}', 0),
        ('[{"y":[2.0,2]}]', 0),
        ('{"y":[2,3]}', 1),
        ('{"y":[2,258]}', 1),
        ('{"y":[2,2.25]}', 1),
        ('{"y":[2,NaN]}', 1),
        ('{"error":"no"}', 1),
        ('{"error":null}', 2),
        ('{"skip":"no"}', 2),
    ],
)
def test_replay_judges_a_command(reply, status):
    case = lines({**CASE, "expect": {"y": [2, 2]}})
    assert exactq("replay", "-", "--command", answering(reply), text=case).returncode == status


FLOAT8 = {**CASE, "out": "f8e4m3fn", "shape": [], "scale": 1, "x": 107}
TENTH = {**CASE, "op": "dequantize", "in": "i8", "out": "f32", "shape": [], "scale": 0.1, "x": 3}


@pytest.mark.parametrize(
    ("case", "y", "status"),
    [
        (FLOAT8, 104, 0),
        (FLOAT8, 107, 1),
        (TENTH, 0.30000001192092896, 0),
        (TENTH, 0.3, 0),
        (TENTH, 0.300000012, 0),
        (TENTH, 0.30000001, 1),
        (TENTH, 0.30000000447034836, 1),
        ({**TENTH, "x": 0}, 1e-50, 1),
        ({**TENTH, "x": 127, "scale": 1e38}, float("inf"), 0),
        ({**TENTH, "x": 127, "scale": 1e38}, 1.27e40, 1),
    ],
)
def test_an_answer_is_compared_as_given(case, y, status):
    stored = lines({**case, "expect": {"y": [y]}})
    assert exactq("replay", "-", "--target", "reference", text=stored).returncode == status
    command = answering(json.dumps({"y": [y]}))
    assert exactq("replay", "-", "--command", command, text=lines(case)).returncode == status


@pytest.mark.parametrize(("skipped", "status"), [(CASE, 2), (TENTH, 0)])
def test_replay_passes_only_if_what_is_mostly_skipped_is_another_kind(skipped, status):
    command = """read -r line; echo '{"y":[2,2]}'; """ + answering('{"skip":"no"}')
    text = lines(CASE, *[skipped] * 9)
    assert exactq("replay", "-", "--command", command, text=text).returncode == status


def test_the_reference_alone_needs_an_expect():
    done = exactq("replay", "-", "--target", "reference", text=lines(CASE))
    assert done.returncode == 2
    assert "no case has an expect" in done.stderr


def test_replay_stops_at_a_bad_line():
    done = exactq("replay", "-", "--target", "scalar", text=lines(CASE, {**CASE, "axes": 0}))
    assert (done.returncode, done.stdout) == (2, "")
    assert "<stdin>:2: axes" in done.stderr


def test_a_target_runs_exactly_if_it_is_listed_as_available():
    for target in json.loads(exactq("targets", "--json").stdout)["targets"]:
        done = exactq("eval", "-", "--target", target["name"], text=lines(CASE))
        expected = (
            (0, '{"y":[2,2]}\n') if target["available"] and target["has_kernels"] else (2, "")
        )
        assert (done.returncode, done.stdout) == expected


def test_every_dialect_is_described_documented_and_has_an_edge_case():
    listed = json.loads(exactq("dialects", "--json").stdout)["dialects"]
    cases = [json.loads(line) for path in EDGES for line in path.read_text().splitlines()]
    covered = {(case["op"], case["dialect"]) for case in cases if "dialect" in case}
    assert {(entry["op"], entry["dialect"]) for entry in listed} == covered
    manual = Path("docs/reference/ops.md").read_text()
    for entry in listed:
        assert entry["formula"] and entry["domain"]
        assert f"`{entry['dialect']}`" in manual
