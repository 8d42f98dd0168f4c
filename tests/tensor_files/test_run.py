"""`exactq run`, on files that NumPy writes and reads back."""

import json
import pickle
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import EXACTQ
from saved import assert_saved

QUANTIZE = "quantize x.npy -o y.npy --dialect onnx --scale 0.5"
X = (np.arange(24, dtype=np.float32).reshape(2, 3, 4) - 12) * 6.25


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(words, **options):
    command = [EXACTQ, "run", *words.split()]
    return subprocess.run(command, capture_output=True, text=True, **options)


def summary(words, status=0):
    done = run(words + " --json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def expect_refused(words, cause, **options):
    Path("y.npy").write_text("old")
    before = set(Path().iterdir())
    done = run(words, **options)
    assert done.returncode == 2
    assert cause in done.stderr
    assert Path("y.npy").read_text() == "old"
    assert set(Path().iterdir()) == before


def quantized(x, scale=0.5, zero_point=0, low=-128, high=127):
    steps = np.rint(np.float32(x) / np.float32(scale)) + zero_point
    return np.asarray(np.clip(steps, low, high), dtype=np.int8)


def noise(*shape):
    return np.random.default_rng(1).normal(0, 30, shape).astype(np.float32)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f2", ">f2", "<f8", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_way_of_saving(version, dtype, order):
    with Path("x.npy").open("wb") as file:
        np.lib.format.write_array(file, X.astype(dtype, order=order), version)
    assert summary(QUANTIZE)["saturated"] == 3
    assert_saved(quantized(X))


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 8])
def test_degenerate_shapes(shape):
    x = np.full(shape, 3, np.float32)
    np.save("x.npy", x)
    assert summary(QUANTIZE)["elements"] == x.size
    assert_saved(quantized(x))


def test_an_empty_tensor_has_its_parameters_checked():
    np.save("x.npy", np.zeros((0, 2), np.float32))
    expect_refused(QUANTIZE + ",0 --axis 1", "scale[1] is 0")


def test_float64_is_rounded_unless_asked_for():
    np.save("x.npy", [1.25 + 2**-40, 1.0])
    assert "float64 was rounded to f32, which changed 1 value" in run(QUANTIZE).stdout
    assert_saved(np.int8([2, 2]))
    assert "rounded" not in run(QUANTIZE + " --in f64").stdout
    assert_saved(np.int8([3, 2]))


def test_float16_is_widened_for_a_dialect_that_lacks_it():
    np.save("x.npy", np.float16([1.25]))
    assert summary(QUANTIZE.replace("onnx", "tflite"))["in"] == "f32"
    assert_saved(np.int8([3]))


@pytest.mark.parametrize("dtype", ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", ">u8"])
def test_every_integer_dtype(dtype):
    np.save("x.npy", np.array([0, 5, 127], dtype))
    summary("dequantize x.npy -o y.npy --dialect tvm --scale 0.5 --zero-point 1")
    assert_saved(np.float32([-0.5, 2, 63]))


def test_rescale_and_requantize_take_negative_flags():
    np.save("x.npy", [[-20, 20], [1000, -1000]])
    expected = np.int8([[-7, 0], [127, -128]])
    common = " x.npy -o y.npy --dialect tflite --axis -1 --zero-point -4,-4 --out-zero-point -3"
    fixed_point = " --multiplier 1073741824,1073741824 --shift -1,-2"
    assert summary("rescale" + common + fixed_point)["saturated"] == 1
    assert_saved(expected)
    summary("requantize" + common + " --scale 2,1 --out-scale 8")
    assert_saved(expected)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_channels_and_statistics_across_pieces(axis):
    x = noise(3, 701, 401)
    x[0, 0, :4] = 31.875, -32.125, np.nan, np.inf
    along = [-1 if i == axis else 1 for i in range(3)]
    scale = np.linspace(0.25, 0.75, x.shape[axis], dtype=np.float32).reshape(along)
    zero_point = np.arange(x.shape[axis]).reshape(along) % 7
    for name, array in {"x": x, "s": scale, "z": zero_point}.items():
        np.save(name, array)
    seen = summary(f"{QUANTIZE.replace('0.5', 's.npy')} --zero-point z.npy --axis {axis}")
    numbers = np.where(np.isnan(x), np.float32(0), x)
    y = quantized(numbers, scale, zero_point)
    assert_saved(y)
    assert seen["saturated"] == np.sum(np.rint(numbers / scale) + zero_point != y)
    assert seen["nans"] == 1
    error = np.abs((y - zero_point) * np.float64(scale) - x)[np.isfinite(x)]
    assert seen["max_error"] == error.max()
    assert seen["rms_error"] == np.sqrt(np.cumsum(error**2)[-1] / error.size)


def test_packed_blocks_there_and_back():
    x = noise(601, 499)
    scale = np.abs(noise(601, 16)) + np.float32(1)
    np.save("x.npy", x)
    np.save("s.npy", scale)
    blocks = " --dialect onnx --scale s.npy --axis 1 --block 32"
    summary("quantize x.npy -o y.npy --out i4" + blocks)
    spread = np.repeat(scale, 32, axis=1)[:, :499]
    y = quantized(x, spread, low=-8, high=7)
    assert_saved(y)
    summary("dequantize y.npy -o back.npy --in i4" + blocks)
    assert_saved(y * spread, "back.npy")


@pytest.mark.parametrize("order", "CF")
def test_blocks_that_span_pieces_read_their_parameters_again(order):
    x = noise(3, 270_000)
    scale = np.abs(noise(2, 270_000)) + np.float32(1)
    zero_point = np.arange(scale.size).reshape(scale.shape) % 7
    for name, array in {"x": x, "s": scale, "z": zero_point}.items():
        np.save(name, np.asarray(array, order=order))
    summary(f"{QUANTIZE.replace('0.5', 's.npy')} --zero-point z.npy --axis 0 --block 2")
    assert_saved(quantized(x, scale[[0, 0, 1]], zero_point[[0, 0, 1]]))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("s", 0, "scale[9999] is 0"), ("z", 128, "zero_point[9999]"), ("z", 0.5, "element 9999")],
)
def test_a_late_bad_parameter_leaves_no_output(name, value, cause):
    np.save("x.npy", np.zeros(320_000, np.float32))
    for each in "sz":
        np.save(each, np.append(np.ones(9999), value if each == name else 1))
    words = f"{QUANTIZE.replace('0.5', 's.npy')} --zero-point z.npy --axis 0 --block 32"
    expect_refused(words, cause)


def test_float8_is_written_as_values_and_read_as_values_or_bits():
    np.save("x.npy", np.float32([0.5, -1000]))
    assert summary(QUANTIZE + " --out f8e4m3fn")["saturated"] == 1
    assert_saved(np.float32([1, -448]))
    bits = np.uint8([0x38, 0xFE])
    for stored in (np.load("y.npy"), bits, bits.view("i1"), bits.view("V1")):
        np.save("x.npy", stored)
        summary("dequantize x.npy -o y.npy --dialect onnx --in f8e4m3fn --out f16 --scale 2")
        assert_saved(np.float16([2, -896]))


@pytest.mark.parametrize("dtype", ["i2", "u2", "V2"])
def test_bfloat16_is_read_as_bits(dtype):
    np.save("x.npy", np.uint16([0x3FC0, 0xC000]).view(dtype))
    assert summary(QUANTIZE + " --in bf16")["rounded_inputs"] == 0
    assert_saved(np.int8([3, -4]))


def test_packed_bytes_are_not_taken_for_single_values():
    dequantize = "dequantize x.npy -o y.npy --dialect onnx --scale 1 --in "
    np.save("x.npy", np.uint8([0x07, 0x0E, 0xFE]).view("V1"))
    summary(dequantize + "i4")
    assert_saved(np.float32([7, -2, -2]))
    expect_refused(dequantize + "u4", "byte 2 is 0xfe")
    np.save("x.npy", np.uint8([0x21]))
    expect_refused(dequantize + "f4e2m1", "unpack")


@pytest.mark.parametrize(("shape", "flags"), [((1, 4), "--axis 0"), ((2, 4), "--axis 1 --block 2")])
def test_transposed_parameters_are_refused(shape, flags):
    words = f"{QUANTIZE.replace('0.5', 's.npy')} {flags}"
    np.save("x.npy", np.ones((4, 4), np.float32))
    np.save("s.npy", np.ones(shape).T)
    summary(words)
    np.save("s.npy", np.ones(shape))
    expect_refused(words, "--scale: dimension")


@pytest.mark.parametrize("dialect", ["onnx", "pytorch", "tflite", "one"])
def test_dynamic_quantize_agrees_with_eval(dialect):
    x = noise(3, 50)
    x[1] = 0
    np.save("x.npy", x)
    seen = summary(f"dynamic_quantize x.npy -o y.npy --dialect {dialect} --axis 0 --save-params p")
    case = {"op": "dynamic_quantize", "dialect": dialect, "in": "f32", "out": "u8", "axis": 0}
    line = json.dumps({**case, "shape": x.shape, "x": x.ravel().tolist()})
    expected = json.loads(subprocess.check_output([EXACTQ, "eval", "-"], input=line, text=True))
    assert_saved(np.uint8(expected.pop("y")).reshape(x.shape))
    for field, values in expected.items():
        assert seen[field] == np.load(f"p.{field}.npy").tolist() == values


def test_a_mismatch_is_explained():
    x = np.zeros((600, 500), np.float32)
    x[599, 7] = 1.25
    theirs = quantized(x)
    np.save("x.npy", x)
    np.save("theirs.npy", theirs.ravel())
    compare = "quantize x.npy --compare theirs.npy --dialect onnx --scale 0.5"
    assert summary(compare)["differing"] == 0
    theirs[599, 7] = 3
    np.save("theirs.npy", theirs)
    seen = summary(compare, status=1)
    assert (seen["differing"], seen["first_differing"]) == (1, 599 * 500 + 7)
    explanation = run(compare).stdout
    assert "2.5" in explanation
    # One value is too little to name their dialect by.
    assert "tflite" not in explanation
    assert "exactq identify" in explanation


def test_outside_the_domain_is_told_apart():
    compare = QUANTIZE + " --compare theirs.npy"
    np.save("x.npy", np.float32([np.nan, 1]))
    np.save("theirs.npy", np.uint8([255, 2]))
    assert summary(compare)["outside_domain"] == 1
    assert summary(compare + " --everywhere", status=1)["differing"] == 1
    np.save("x.npy", np.float32([np.nan, np.nan]))
    expect_refused(compare, "nothing was compared")


def test_their_output_is_neither_reshaped_nor_rounded():
    np.save("x.npy", np.int8([[1, 2]]))
    compare = "dequantize x.npy -o y.npy --compare theirs.npy --dialect onnx --scale 1"
    np.save("theirs.npy", np.float32([[1], [2]]))
    expect_refused(compare, "shape")
    np.save("theirs.npy", [[1, 2 + 2**-40]])
    expect_refused(compare, "not of the output type")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}], object), "pickled"),
        (np.zeros(1, [("a", "f4")]), "structured"),
        (np.zeros(1, np.complex64), "dtype"),
        (np.zeros(1, bool), "dtype"),
        (np.zeros(1, "V2"), "--in"),
        (np.zeros((1,) * 9, np.float32), "rank"),
    ],
)
def test_arrays_that_are_not_tensors(array, cause):
    np.save("x.npy", array)
    expect_refused(QUANTIZE, cause)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:4], "truncated"),
        (lambda data: data[:50], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:6] + b"\x04" + data[7:], "version"),
        (lambda data: data[:6] + b"\x02\x00\xff\xff\xff\xff", "limit"),
        (lambda data: data.replace(b"'shape'", b"'shade'"), "malformed"),
        (lambda data: data.replace(b"(2, 3", b"(-2,3"), "malformed"),
        (lambda data: data.replace(b"4), }" + b" " * 20, b"4" * 21 + b"), }"), "overflows"),
        (lambda data: pickle.dumps(X), "pickle"),
        (lambda data: b"PK\x03\x04" + data, ".npz"),
        (lambda data: b"1.0, 2.0, 3.0\n", "not a .npy file"),
    ],
)
def test_damaged_files(spoil, cause):
    np.save("x.npy", X)
    Path("x.npy").write_bytes(spoil(Path("x.npy").read_bytes()))
    expect_refused(QUANTIZE, cause)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (QUANTIZE + " --axis 1", "scale: needs 3 values"),
        (QUANTIZE + " --layout OI", "layout"),
        (QUANTIZE + " --zero-point 128", "zero_point[0] is 128, for i8"),
        (QUANTIZE.replace("y.npy", "-"), "-o: must be a file"),
        (QUANTIZE + " --shift 1", "shift: not a field"),
        (QUANTIZE + " --save-params p", "--save-params"),
        (QUANTIZE.replace("-o y.npy", ""), "give -o"),
        (QUANTIZE.replace("y.npy", "missing/y.npy"), "missing/y.npy: No such file"),
        (QUANTIZE.replace("0.5", "missing.npy"), "--scale: missing.npy"),
        ("choose_params x.npy -o y.npy --dialect onnx", "gives no tensor"),
    ],
)
def test_bad_flags(words, cause):
    np.save("x.npy", X)
    expect_refused(words, cause)


def test_a_late_bad_value_leaves_no_output():
    np.save("x.npy", np.append(np.zeros(300_000, np.int64), 2**31))
    expect_refused("dequantize x.npy -o y.npy --dialect onnx --scale 1", "element 300000")
    np.save("x.npy", np.append(np.zeros(300_000, np.float32), np.inf))
    expect_refused("dynamic_quantize x.npy -o y.npy --dialect onnx", "infinity")


def test_running_out_of_memory_leaves_no_output():
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))

    np.lib.format.open_memmap("x.npy", "w+", np.float32, (2**14, 2**14), fortran_order=True)
    expect_refused(QUANTIZE, "out of memory", preexec_fn=limit_memory)


def test_an_interruption_leaves_no_output():
    np.save("x.npy", X)
    words = [EXACTQ, "run", *QUANTIZE.replace("x.npy", "-").split()]
    with subprocess.Popen(words, stdin=subprocess.PIPE) as child:
        child.stdin.write(Path("x.npy").read_bytes()[:-1])
        child.stdin.flush()
        while len(list(Path().iterdir())) == 1 and child.poll() is None:
            time.sleep(0.01)
        child.terminate()
        assert child.wait() == -signal.SIGTERM
    assert list(Path().iterdir()) == [Path("x.npy")]


def test_a_replaced_file_keeps_its_link_and_permissions():
    np.save("x.npy", X)
    Path("real.npy").touch(mode=0o600)
    Path("y.npy").symlink_to("real.npy")
    summary(QUANTIZE)
    assert_saved(quantized(X), "real.npy")
    assert Path("real.npy").stat().st_mode & 0o777 == 0o600
