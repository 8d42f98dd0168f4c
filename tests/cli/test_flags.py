"""Flags as people type them, and files of parameters as they save them."""

import re

import numpy as np
import pytest

CHECK = "check quantize --dialect onnx"
RUN = "run quantize x.npy -o y.npy --dialect onnx"


def refused(done, cause):
    assert done.returncode == 2, done.stdout
    assert cause in done.stderr


@pytest.mark.parametrize("text", ["010", "+10", "1e1", "1_0", "10.0", "0xa", " 10 "])
def test_a_count_is_decimal(exactq, text):
    assert exactq.json(0, CHECK, "--cases", text)["cases"] == 10


def test_a_seed_is_read_exactly(exactq):
    def cases_sent(seed):
        command = f"tee sent.jsonl | {exactq.path} eval -"
        exactq.json(0, CHECK + " --cases 3", "--seed", seed, "--command", command)
        return (exactq.folder / "sent.jsonl").read_text().splitlines()[:2]

    assert cases_sent("08") == cases_sent(8)
    assert cases_sent(2**53 + 1) != cases_sent(2**53)


@pytest.mark.parametrize(
    ("flag", "text"),
    [
        ("--cases", "1.5"),
        ("--cases", "1,000"),
        ("--seed", "9" * 20),
        ("--min-shift", "2147483648"),
        ("--min-scale", "nan"),
        ("--max-scale", "1,5"),
    ],
)
def test_a_bad_number_names_its_flag(exactq, flag, text):
    refused(exactq.run(CHECK, flag, text), flag + ": ")


@pytest.mark.parametrize("command", ["check", "diff", "identify", "prove", "replay", "run"])
def test_no_flag_may_be_empty_or_repeated(exactq, command):
    flags = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)(=?)", exactq.run(command + " -h").stdout, re.M)
    assert len(flags) > 4
    values = {"--dialect": "onnx", "--in": "i8", "--out": "i8", "--layout": "OI"}
    values |= {"--saturate": "true", "--scale-type": "f32", "--precision": "f32"}
    values |= {"--w-type": "i8", "--bias-type": "i32", "--format": "q8_0"}
    for flag, takes_value in flags:
        once = [flag, values.get(flag, "1")] if takes_value else [flag]
        if flag not in ("--help", "--source", "--cflags"):
            refused(exactq.run(command, *once, *once), flag + ": given twice")
        if takes_value and flag != "--cflags":
            refused(exactq.run(command, flag, ""), flag + ": its value is empty")


@pytest.mark.parametrize(
    "flag",
    ["--multiplier 1,073,741,824", "--multiplier 1,518,500,250", "--scale 0,05", "--scale 1,024"],
)
def test_one_number_with_commas_is_not_a_list(exactq, flag):
    refused(exactq.run("prove rescale --dialect tflite " + flag), "would be read as a list of")


def test_a_decimal_comma_is_pointed_out(exactq):
    prove = "prove dequantize --dialect onnx --scale "
    assert "read as 2 values, 1 and 5" in exactq.run(prove + "1,5").stderr
    assert "read as" not in exactq.run(prove + "1.5,2").stderr


@pytest.mark.parametrize("text", ["-8,100", "[-8, 100]", "(-08, 1e2)", "\N{MINUS SIGN}8,1_00"])
def test_lists_as_they_are_pasted(exactq, text):
    np.save(exactq.folder / "x.npy", np.float32([3, 3]))
    exactq.json(0, RUN + " --axis 0 --scale 0x1.8p0,1", "--zero-point", text)
    assert np.load(exactq.folder / "y.npy").tolist() == [-6, 103]


def quantize_with(exactq, flags, **files):
    for name, array in {"x": np.float32([8, 8]), **files}.items():
        np.save(exactq.folder / name, array)
    done = exactq.run(f"{RUN} --axis 0 {flags}")
    assert done.returncode == 0, done.stderr
    return np.load(exactq.folder / "y.npy"), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("scales", "note"),
    [(np.uint16([0x3F00, 0x4080]).view("V2"), "bf16"), (np.uint8([126, 129]).view("V1"), "E8M0")],
)
def test_scales_as_ml_dtypes_saves_them(exactq, scales, note):
    y, said = quantize_with(exactq, "--scale s.npy", s=scales)
    assert y.tolist() == [16, 2]
    assert note in said


def test_float8_e5m2_has_a_dtype_of_its_own(exactq):
    path = exactq.folder / "s.npy"
    np.save(path, np.uint8([0x38, 0x44]))
    path.write_bytes(path.read_bytes().replace(b"|u1", b"<f1"))
    assert quantize_with(exactq, "--scale s.npy")[0].tolist() == [16, 2]


def test_raw_zero_points_have_the_type_of_their_side(exactq):
    flags = "--zero-point z.npy --scale 8,8"
    raw = np.uint8([0x0E, 0x02]).view("V1")
    assert quantize_with(exactq, flags + " --out i4", z=raw)[0].tolist() == [-1, 3]
    assert quantize_with(exactq, flags + " --out u4", z=raw)[0].tolist() == [15, 3]
    refused(exactq.run(f"{RUN} --axis 0 {flags}"), "-1 in i4 but 15 in u4")


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_zero_points_give_the_output_its_type(exactq, dtype):
    flags = "--scale 1,1 --zero-point z.npy"
    assert quantize_with(exactq, flags, z=np.array([1, 125], dtype))[0].dtype == dtype
    assert quantize_with(exactq, flags + " --out i8")[0].tolist() == [9, 127]


def test_integers_read_as_bits_are_announced(exactq):
    y, said = quantize_with(exactq, "--scale 1,1 --in f16", x=np.int16([0x3C00, 0x4000]))
    assert y.tolist() == [1, 2]
    assert "x.npy: its integers were read as the bits of f16" in said


@pytest.mark.parametrize(
    ("words", "dtype", "types"),
    [
        ("quantize --dialect onnx --scale 1", "f4", "f32 i8"),
        ("dequantize --dialect onnx --scale 1", "u1", "u8 f32"),
        ("requantize --dialect onnx --scale 1 --out-scale 1", "u1", "u8 i8"),
        ("requantize --dialect xnnpack-cvt --scale 1 --out-scale 1", "u1", "u8 u8"),
        ("dynamic_quantize --dialect tflite", "f4", "f32 u8"),
    ],
)
def test_default_types(exactq, words, dtype, types):
    np.save(exactq.folder / "x.npy", np.ones(2, dtype))
    seen = exactq.json(0, f"run {words} x.npy -o y.npy")
    assert [seen["in"], seen["out"]] == types.split()


def test_the_reference_page_holds_each_formula_as_text(exactq):
    page = exactq.run("dialects --markdown").stdout
    assert "r = f32(1 / s)" in page
    assert "## min\\_max" in page
    assert not re.search(r"(?<!\\)[*_<>\[\]]", re.sub(r"`[^`]*`", "", page))
    text = re.sub(r"\\(.)", r"\1", page)
    listed = exactq.json(0, "dialects")["dialects"]
    for row in listed:
        assert "| {formula} | {domain} | {upstream} |".format(**row) in text
    [cvt] = [row for row in listed if row["dialect"] == "xnnpack-cvt"]
    assert cvt["types"] == [{"in": [name], "out": [name]} for name in ("i8", "u8")]
    assert "| `xnnpack-cvt` | i8 to i8; u8 to u8 |" in page


def test_dialects_lists_what_only_some_take_and_each_choice_of_a_recipe(exactq):
    listed = exactq.json(0, "dialects quantize")
    rows = {row["dialect"]: row for row in listed["dialects"]}
    assert rows["xnnpack"]["types"][-1] == {"in": ["f16"], "out": ["i8"]}
    assert rows["onnx"]["also_takes"] == ["block", "precision"]
    pages = [exactq.run(f"dialects quantize {flag}").stdout for flag in ("", "--markdown")]
    steps = listed["recipes"][0]["steps"]
    assert [step["name"] for step in steps] == ["scale", "round", "zero"]
    for spelling in (f"{s['name']}={choice['name']}" for s in steps for choice in s["choices"]):
        assert all(spelling in page for page in pages)
        recipe = spelling + ",scale=reciprocal" * (spelling == "zero=fused")
        exactq.json(0, f"diff quantize --scale 1e9 --dialect {recipe} --against {recipe}")
