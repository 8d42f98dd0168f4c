"""The library's ops on NumPy arrays."""

import ctypes
import inspect
import tracemalloc

import gguf
import ml_dtypes
import numpy as np
import pytest
from helpers import SOURCE, run

import exactq
from exactq import dtypes, library, native

ONNX_I8 = {"dialect": "onnx", "out_type": "i8"}
X = np.linspace(-9, 9, 240, dtype=np.float32).reshape(4, 6, 10)
# The library takes a second operand that is one value, one row, or of the first one's shape.
NO_SUCH_BROADCAST = "w_shape"


def test_the_binding_agrees_with_the_header(tmp_path):
    structs = {"desc": library.Desc, "params": library.CParams, "block_desc": library.BlockDesc}
    facts = {
        f"offsetof(exactq_{struct}, {name})": getattr(binding, name).offset
        for struct, binding in structs.items()
        for name, _ in binding._fields_
    }
    facts |= {f"EXACTQ_{name.upper()}": library.type_number(name) for name in dtypes.DTYPES}
    facts |= {f"EXACTQ_{op.upper()}": number for number, op in enumerate(library.OPS, 1)}
    facts |= {"EXACTQ_PER_AXIS": library.PER_AXIS}
    facts |= {"sizeof(exactq_params)": ctypes.sizeof(library.CParams)}
    lines = [f'_Static_assert({fact} == {value}, "");' for fact, value in facts.items()]
    (tmp_path / "facts.c").write_text("\n".join(["#include <exactq/exactq.h>", *lines]))
    run("cc", "-fsyntax-only", "-I", SOURCE / "optimized/include", tmp_path / "facts.c")


def in_dialect(op, dialect):
    """The package's function for an op, as a kernel that takes each of its fields."""
    function = getattr(exactq, op)
    signature = inspect.signature(function)

    def kernel(*args, **kwargs):
        try:
            return function(*args, **kwargs, **{"dialect": dialect} if dialect else {})
        except exactq.ExactqError as error:
            if NO_SUCH_BROADCAST in str(error):
                raise exactq.UnsupportedError from None
            raise

    named = [each for each in signature.parameters.values() if each.name != "dialect"]
    kernel.__signature__ = signature.replace(parameters=named)
    return kernel


@pytest.mark.parametrize(
    ("op", "dialect"),
    [
        ("quantize", "onnx"),
        ("quantize", "one"),
        ("dequantize", "onnx"),
        ("rescale", "tflite"),
        ("rescale", "tflite-16x8"),
        ("requantize", "tflite"),
        ("add", "xnnpack"),
        ("sub", "tflite"),
        ("mul", "onnx"),
        ("split_multiplier", "tvm"),
        ("choose_params", "one"),
        ("choose_params", "pytorch-observer"),
        ("dynamic_quantize", "tflite"),
        ("dynamic_quantize", "absmax"),
        ("min_max", None),
    ],
)
def test_each_op_agrees_with_the_reference(op, dialect):
    passed = exactq.check(in_dialect(op, dialect), op, dialect=dialect, cases=200, max_elements=60)
    assert passed.cases == 200


def test_every_op_that_has_kernels_has_a_function():
    ops = {row["op"] for row in native.ask("dialects")["dialects"] if row["has_kernels"]}
    assert ops - set(exactq.__all__) == {"logistic", "tanh"}  # `lookup` serves these


def test_ggml_s_blocks_are_those_of_the_gguf_package():
    x, kind = np.tile(X[0], (1, 32)), gguf.GGMLQuantizationType.Q4_0
    blocks = exactq.block_quantize(x, format="q4_0", dialect="ggml")
    assert np.array_equal(blocks.bytes, gguf.quantize(x, kind)) and blocks[1:] == (None, None)
    y = exactq.block_dequantize(*blocks, format="q4_0", dialect="ggml")
    assert np.array_equal(y, gguf.dequantize(blocks.bytes, kind))


@pytest.mark.parametrize("format", ["mxfp4", "mxfp6_e2m3", "mxfp8_e4m3", "nvfp4"])
def test_other_blocks_give_back_what_they_can_hold(format):
    x = np.tile([[6, -3, 1.5, 0], [0.5, 1, -2, 6]], 16).astype(ml_dtypes.bfloat16) * 448
    x = x if format == "nvfp4" else x / 448
    names = {"format": format, "dialect": "torchao"}
    blocks = exactq.block_quantize(x, **names)
    assert blocks.scales.shape == (2, 4 if format == "nvfp4" else 2)
    assert np.array_equal(exactq.block_dequantize(*blocks, **names), x)
    with pytest.raises(exactq.ExactqError, match="scale_count"):
        exactq.block_dequantize(blocks.bytes, blocks.scales[1:], blocks.tensor_scale, **names)
    with pytest.raises(exactq.ExactqError, match="must be a multiple"):
        exactq.block_quantize(x.reshape(-1, 8), **names)


def test_lookup_reads_an_index_as_unsigned():
    table = np.arange(256, dtype=np.uint8)[::-1]
    assert exactq.lookup(np.int8([[0, -1], [1, -128]]), table).tolist() == [[255, 0], [254, 127]]


@pytest.mark.parametrize("padding", [0, 8])
def test_dense_arrays_and_padded_rows_are_not_copied(padding):
    x = np.ones((4, 256, 256 + padding), np.float32)[..., :256]
    whole = np.zeros((4, 256, 256 + padding), np.int8)
    y = whole[..., :256]
    tracemalloc.start()
    assert exactq.quantize(x, 0.5, **ONNX_I8, out=y) is y
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.size // 8
    assert (y == 2).all() and not whole[..., 256:].any()


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.T,
        lambda a: a[::-1],
        lambda a: a[:, ::-1],
        lambda a: a[:, :5, :7],
        lambda a: a[:, ::2],
        lambda a: a[..., ::2],
        lambda a: a[..., 3:4],
        lambda a: a[1, :, 2],
        lambda a: a[1, 2, 3, ...],
        lambda a: a[:0],
    ],
)
def test_any_view_may_be_the_input_or_the_output(view):
    expected = np.zeros(X.shape, np.int8)
    view(expected)[...] = view(exactq.quantize(X, 0.1, **ONNX_I8))
    whole = np.zeros(X.shape, np.int8)
    exactq.quantize(view(X), 0.1, **ONNX_I8, out=view(whole))
    assert np.array_equal(whole, expected)


def test_byte_order_broadcasts_and_work_in_place():
    y = exactq.quantize(X, 0.1, **ONNX_I8)
    assert np.array_equal(exactq.quantize(X.astype(">f4"), 0.1, **ONNX_I8), y)
    repeated = exactq.quantize(np.broadcast_to(X[0, 0], (3, 10)), 0.1, **ONNX_I8)
    assert np.array_equal(repeated, [y[0, 0]] * 3)
    halved = exactq.requantize(y, 1, 2, **ONNX_I8)
    assert np.array_equal(exactq.requantize(y, 1, 2, **ONNX_I8, out=y), halved)


def test_narrow_types_are_those_of_ml_dtypes():
    y = exactq.quantize(np.float32([-9, -1.5, 2.5]), 1, dialect="onnx", out_type=ml_dtypes.int4)
    assert (y.dtype, y.tolist()) == (ml_dtypes.int4, [-8, -2, 2])
    x = exactq.dequantize(y, 0.5, dialect="onnx", out_type="bf16")
    assert (x.dtype, x.tolist()) == (ml_dtypes.bfloat16, [-4, -1, 1])


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"scale": 0}, "scale"),
        ({"scale": [1, 2]}, "scale must be one number without an axis"),
        ({"scale": [1, 2], "axis": 1}, r"scale must have the shape \(6,\)"),
        ({"scale": np.ones((4, 5, 6)), "axis": 2, "block": 2}, r"\(4, 6, 5\)"),
        ({"axis": 3}, "axis"),
        ({"axis": 0, "block": -1}, "block"),
        ({"zero_point": 2**32}, "zero_point must hold whole numbers"),
        ({"zero_point": 0.5}, "zero_point must hold whole numbers"),
        ({"zero_point": 128}, "zero_point"),
        ({"out_max": 2**32 + 5}, "out_max"),
        ({"dialect": "nobody"}, "lacks 'nobody'"),
        ({"dialect": "tflite", "x": X.astype(np.float64)}, "from f64 to i8 in tflite"),
        ({"out_type": "i7"}, "the type i7"),
        ({"x": ["text"]}, "is not one of"),
        ({"out": np.zeros(240, np.int8)}, "out must be"),
        ({"out": np.broadcast_to(np.int8(0), X.shape)}, "read-only"),
    ],
)
def test_a_bad_call_is_refused_by_name_and_writes_nothing(wrong, named):
    y = np.full(X.shape, 7, np.int8)
    with pytest.raises(exactq.ExactqError, match=named):
        exactq.quantize(**{"x": X, "scale": 1, "out": y} | ONNX_I8 | wrong)
    assert (y == 7).all()
