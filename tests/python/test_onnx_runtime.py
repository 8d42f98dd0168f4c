"""ONNX models as ONNX Runtime quantizes and runs them."""

import itertools
import logging

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx_models import Builder, branching, chain, residual, trained
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from exactq import models

U8, I8 = QuantType.QUInt8, QuantType.QInt8
pytestmark = pytest.mark.filterwarnings("ignore:.*in float", "error:showing the inner")
logging.disable(logging.WARNING)
onnxruntime.set_default_logger_severity(3)


def sample(model, seed):
    sizes = [size.dim_value or 2 for size in model.graph.input[0].type.tensor_type.shape.dim]
    return np.float32(np.random.default_rng(seed).normal(size=sizes))


class Samples(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.left = [{"x": sample(model, seed)} for seed in range(2)]

    def get_next(self):
        return self.left.pop() if self.left else None


def quantized(folder, model, form, activations, **options):
    onnx.save(model, folder / "float.onnx")
    # Without VNNI, x86-64 saturates pairs of products unless the weights have 7 bits.
    options |= {"quant_format": form, "activation_type": activations, "reduce_range": True}
    quantization.quantize_static(
        folder / "float.onnx", folder / "m.onnx", Samples(model), **options
    )
    return folder / "m.onnx"


def assert_explained_and_run(path, x):
    dump = models.dump(path, x)
    found = models.explain(path, dump)
    assert [row for row in found.layers if row.verdict != "explained"] == []
    assert "onnxruntime" in found.runtimes
    (theirs,) = onnxruntime.InferenceSession(path).run(None, {"x": x})
    assert models.run(path, x, "onnxruntime").output.tobytes() == theirs.tobytes()
    return dump


@pytest.mark.parametrize(
    ("network", "form", "activations", "per_channel"),
    list(itertools.product([branching, chain], QuantFormat, [U8, I8], [False, True])),
)
def test_a_cnn_is_explained_run_and_traced(tmp_path, network, form, activations, per_channel):
    path = quantized(tmp_path, network(), form, activations, per_channel=per_channel)
    dump = assert_explained_and_run(path, sample(network(), 9))
    model = models.files.read_model(path)
    for layer in model.layers[per_channel::2]:
        name = model.tensors[layer.outputs[0]].name
        changed = dump[name].copy()
        changed.reshape(-1).view(np.uint8)[changed.nbytes // 2] ^= 2
        assert models.explain(model, dump | {name: changed}).first_unexplained == layer.index


@pytest.mark.parametrize("form", QuantFormat)
@pytest.mark.parametrize(
    ("opset", "activations", "options"),
    [
        (11, U8, {"weight_type": U8}),
        (13, U8, {"weight_type": U8, "per_channel": True}),
        (21, I8, {"extra_options": {"ActivationSymmetric": True}}),
        (17, I8, {"extra_options": {"DedicatedQDQPair": True, "AddQDQPairToWeight": True}}),
    ],
)
def test_other_opsets_and_options(tmp_path, form, opset, activations, options):
    path = quantized(tmp_path, branching(opset), form, activations, **options)
    assert_explained_and_run(path, sample(branching(), 9))


@pytest.mark.parametrize("form", QuantFormat)
@pytest.mark.parametrize("activations", [U8, I8])
def test_a_global_average_that_stays_in_float(tmp_path, form, activations):
    path = quantized(tmp_path, residual(), form, activations)
    assert_explained_and_run(path, sample(residual(), 9))


@pytest.mark.parametrize("kind", [np.uint8, np.int8])
def test_a_trained_export(tmp_path, kind):
    onnx.save(trained(kind), tmp_path / "m.onnx")
    assert_explained_and_run(tmp_path / "m.onnx", sample(trained(), 9))


def test_groups_that_all_run_in_float_are_said_to(tmp_path):
    model = onnx.load(path := quantized(tmp_path, branching(), QuantFormat.QDQ, U8))
    names = [node.output[0] for node in model.graph.node]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names[:-1])
    x = sample(branching(), 9)
    tensors = onnxruntime.InferenceSession(model.SerializeToString()).run(names, {"x": x})
    found = models.explain(path, {"x": x, **dict(zip(names, tensors, strict=True))})
    assert found.first_unexplained is None and "onnxruntime" in found.runtimes
    assert {row.op for row in found.layers if row.may_be_float} == {"AveragePool", "Softmax"}


@pytest.mark.parametrize("seed", range(90))
def test_any_window(tmp_path, seed):
    """In the odd seeds, the input is i8 and has two readers, so that x86-64 computes in float."""
    b = Builder(seed)
    op, rank = ("Conv", "MaxPool", "AveragePool")[seed % 3], 1 + (seed % 5 > 0)
    window, channels = b.random.integers(1, 5, rank), b.random.choice([2, 6, 16])
    given = {"kernel_shape": window, "strides": b.random.integers(1, 4, rank)}
    if b.random.random() < 0.3:
        given["auto_pad"] = b.random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
        given["strides"] = np.minimum(given["strides"], window if op != "Conv" else 3)
    else:
        given["pads"] = b.random.integers(0, np.tile(window, 2))
        given |= {} if op == "Conv" else {"ceil_mode": b.random.integers(2)}
    if op == "AveragePool":
        given["count_include_pad"] = b.random.integers(2)
    zero_point = np.int8(3) if seed % 2 else np.uint8(131)
    x = b.qdq("x", 0.0317, zero_point)
    shape, weights = [2, channels, *b.random.integers(4, 10, rank)], []
    if op == "Conv":
        given["group"] = b.random.choice([1, 2, channels])
        w = b.normal(2 * channels, channels // given["group"], *window, spread=0.1)
        weights = [b.qdq(w, 0.00731, np.int8(0))]
    y = b.qdq(
        b.node(op, x, *weights, **{k: v.tolist() for k, v in given.items()}), 0.0317, zero_point
    )
    if seed % 2:
        y = b.node("Concat", b.node("Flatten", y), b.node("Flatten", x), axis=1)
    onnx.save(model := b.model(np.array(shape).tolist(), y), tmp_path / "m.onnx")
    assert_explained_and_run(tmp_path / "m.onnx", sample(model, seed))
