"""ONNX models, held to ONNX's own evaluator. test_onnx_runtime.py holds them to ONNX Runtime."""

import json
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator
from onnx_models import Builder, branching, trained

from exactq import ExactqError, models

X = np.float32(np.random.default_rng(0).normal(size=(2, 4, 7, 6)))
pytestmark = pytest.mark.filterwarnings("ignore:.*in float")


def evaluate(model, x):
    """Every tensor but the constants."""
    tensors = ReferenceEvaluator(model).run(None, {"x": x}, intermediate=True)
    constants = {each.name for each in model.graph.initializer}
    return {name: np.asarray(y) for name, y in tensors.items() if name and name not in constants}


@pytest.fixture
def saved(tmp_path):
    def save(model, **options):
        onnx.save(model, tmp_path / "m.onnx", **options)
        return tmp_path / "m.onnx"

    return save


def verdicts(explanation):
    return {(row.op, row.verdict) for row in explanation.layers if row.verdict != "explained"}


@pytest.mark.parametrize("kind", [np.uint8, np.int8])
def test_a_qdq_graph_is_explained_and_run(saved, kind):
    model = trained(kind)
    dump = evaluate(model, X)
    path = saved(model, save_as_external_data=True, size_threshold=100)
    found = models.explain(path, dump)
    assert verdicts(found) == set() and "onnxruntime" in found.runtimes
    expected = dump[model.graph.output[0].name]
    assert len(np.unique(expected)) > 5
    assert models.run(path, X, "onnxruntime").output.tobytes() == expected.tobytes()


def test_a_changed_value_is_traced_to_the_node_in_the_middle_of_its_group(saved):
    model = trained()
    path, dump = saved(model), evaluate(model, X)
    writers = {node.output[0]: (index, node) for index, node in enumerate(model.graph.node)}
    for index, node in writers.values():
        if node.op_type != "QuantizeLinear" or node.input[0] not in dump:
            continue
        index, middle = writers.get(node.input[0], (index, node))
        if middle.op_type in ("Relu", "Clip"):
            index = writers[middle.input[0]][0]
        changed = dump[node.output[0]].copy()
        changed.flat[-3] ^= 2
        found = models.explain(path, dump | {node.output[0]: changed})
        assert (found.first_unexplained, found.row(index).element) == (index, changed.size - 3)


def test_only_a_qdq_group_may_round_a_tie_as_float_does(saved):
    """The mean of 1 and 0 is 0 in float, but the integer kernel adds the odd zero point first."""
    x, parameters = np.uint8([[[[2, 1, 1, 1]]]]), (np.float32(1), np.uint8(1))
    pool = {"kernel_shape": [1, 2], "strides": [1, 2]}
    b = Builder()
    y = b.node("AveragePool", b.node("DequantizeLinear", "x", *parameters), **pool)
    y = b.node("QuantizeLinear", y, *parameters)
    path = saved(b.model(x.shape, y, kind=TensorProto.UINT8))
    assert models.run(path, x, "onnxruntime").output.ravel().tolist() == [2, 1]
    (row,) = models.explain(path, {"x": x, y: np.uint8([1, 1])}).layers
    assert (row.verdict, row.may_be_float, row.matches) == ("explained", True, ["float"])
    assert models.explain(path, {"x": x, y: np.uint8([1, 2])}).first_unexplained == 1
    b = Builder()
    y = b.node("QLinearAveragePool", "x", *parameters, *parameters, domain="com.microsoft", **pool)
    path = saved(b.model(x.shape, y, kind=TensorProto.UINT8))
    assert models.explain(path, {"x": x, y: np.uint8([1, 1])}).first_unexplained == 0


@pytest.mark.parametrize("source", ["float", "integer"])
@pytest.mark.parametrize("op", ["AveragePool", "Add", "Softmax"])
def test_a_changed_value_beside_a_tie_is_not_put_down_to_float(saved, op, source):
    """A quarter of these averages and half of these sums lie on a tie. The integer softmax is no
    rounding of the true one, so a mixture of the two is neither."""
    b, shape = Builder(), (16, 8) if op == "Softmax" else (1, 3, 32, 32)
    x = np.uint8(b.random.integers(0, 256, shape))
    real = b.node("DequantizeLinear", "x", np.float32(0.07), np.uint8(3))
    attributes = {"kernel_shape": [2, 2], "strides": [2, 2]} if op == "AveragePool" else {}
    y = b.node(op, *[real] * (2 if op == "Add" else 1), **attributes)
    scale = {"AveragePool": 0.07, "Add": 0.28, "Softmax": 1 / 254.99}[op]
    y = b.node("QuantizeLinear", y, np.float32(scale), np.uint8(0 if op == "Softmax" else 3))
    model = b.model(shape, y, opset=19, kind=TensorProto.UINT8)
    path = saved(model)
    in_float, in_integers = evaluate(model, x)[y], models.run(path, x, "onnxruntime").output
    if op == "AveragePool":
        # ONNX's evaluator sums in an order that is unknown here, which is no fault.
        with pytest.raises(ExactqError, match="may have been computed in float"):
            models.explain(path, {"x": x, y: in_float})
        real = (np.float32(x) - 3) * np.float32(scale)
        total = sum(real[..., i::2, j::2] for i in (0, 1) for j in (0, 1))
        in_float = np.uint8(np.rint(total / 4 / np.float32(scale)) + 3)
    right, other = (in_float, in_integers) if source == "float" else (in_integers, in_float)
    assert models.explain(path, {"x": x, y: right}).layers[0].verdict == "explained"
    places = np.flatnonzero(right != other)
    assert places.size > 1
    changed = right.copy()
    changed.flat[places[-1]] = other.flat[places[-1]]
    (row,) = models.explain(path, {"x": x, y: changed}).layers
    assert row.verdict == "unexplained"
    assert op == "Softmax" or (row.differing, row.element) == (1, places[-1])


def test_a_changed_value_is_found_whether_or_not_i8_was_made_u8(saved):
    b = Builder()
    pool = b.node("AveragePool", b.qdq("x", 0.07, np.int8(3)), kernel_shape=[2, 2])
    model = b.model((1, 3, 16, 16), b.qdq(pool, 0.07, np.int8(3)))
    path, x = saved(model), np.float32(b.random.normal(0, 3, (1, 3, 16, 16)))
    key = model.graph.node[3].output[0]
    for runtime in "onnxruntime", "onnxruntime-arm":
        models.run(path, x, runtime, dump=path.parent / "run.npz")
        dump = dict(np.load(path.parent / "run.npz"))
        dump[key].flat[-1] ^= 4
        row = models.explain(path, dump).row(2)
        assert (row.differing, row.element) == (1, dump[key].size - 1)


def test_the_floats_within_a_group_are_said_not_to_be_judged(saved):
    model = trained()
    found = models.explain(saved(model), evaluate(model, X))
    convolution = next(node for node in model.graph.node if node.op_type == "Conv")
    assert convolution.output[0] in found.inner and "no layer ends there" in str(found)


def dynamic():
    b = Builder()
    y, _, zero_point = b.node("DynamicQuantizeLinear", "x", outputs=3)
    w = np.int8(b.random.integers(-128, 128, (6, 5)))
    sums = b.node("MatMulInteger", y, w, zero_point, np.int8([3, 0, -7, 0, 1]))
    filters = np.uint8(b.random.integers(0, 256, (3, 4, 2, 2)))
    more = b.node("ConvInteger", y, filters, zero_point, np.uint8(99), pads=[1, 0, 0, 1])
    return b.model(X.shape, b.node("Erf", b.node("Cast", sums, to=TensorProto.FLOAT)), more)


def test_integer_nodes_are_explained_among_float_ones(saved, exactq_package):
    model = dynamic()
    path, dump = saved(model), evaluate(model, X)
    assert verdicts(models.explain(path, dump)) == {("Cast", "not judged"), ("Erf", "not judged")}
    for index, node in enumerate(model.graph.node[:3]):
        for name in node.output:
            changed = np.asarray(dump[name] + dump[name].dtype.type(1))
            assert models.explain(path, dump | {name: changed}).first_unexplained == index
    with pytest.raises(ExactqError, match=r"cannot run layer 3 \(Cast\)"):
        models.run(path, X, "onnxruntime")
    dump[model.graph.node[1].output[0]].flat[7] += 1
    np.savez(path.parent / "dump.npz", **dump)
    found = exactq_package.json(1, "explain m.onnx dump.npz")
    assert found["first_unexplained"] == 1
    assert exactq_package.run("replay", found["saved"]).returncode == 1


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "why"),
    [
        ("Tanh", [], {}, "it computes in float"),
        ("Relu", [], {"domain": "com.microsoft"}, "exactq has no arithmetic for it"),
        ("Resize", ["", np.float32([1, 1, 2, 2])], {"mode": "linear"}, "more than repeat"),
        ("Resize", ["", np.float32([1, 1, 1.5, 1])], {}, "whole factors"),
        ("AveragePool", [], {"kernel_shape": [2, 2], "dilations": [2, 2]}, "dilated"),
    ],
)
def test_run_stops_by_name_at_what_is_not_modelled(saved, op, inputs, attributes, why):
    b = Builder()
    y = b.node(op, b.qdq("x", 0.1, np.uint8(128)), *inputs, **attributes)
    model = b.model(X.shape, b.qdq(y, 0.1, np.uint8(128)), opset=19)
    with pytest.raises(ExactqError, match=rf"cannot run layer 2 \((com.microsoft.)?{op}\).*{why}"):
        models.run(saved(model), X, "onnxruntime")


def test_nodes_out_of_order_and_stale_shapes_do_no_harm(saved):
    model = trained()
    expected = models.run(saved(model), X, "onnxruntime").output
    model.graph.node.reverse()
    for info in model.graph.value_info:
        for size in info.type.tensor_type.shape.dim:
            size.dim_value = 9
    assert np.array_equal(models.run(saved(model), X, "onnxruntime").output, expected)


def test_bad_input_is_refused_with_its_cause(saved, exactq_package):
    def refusal(*words):
        done = exactq_package.run(*words, "--json")
        assert done.returncode == 2
        return json.loads(done.stdout)["error"]

    path, dump = saved(trained()), evaluate(trained(), X)
    name = next(name for name, y in dump.items() if y.dtype == np.uint8)
    for wrong, cause in [
        (evaluate(dynamic(), X), "another model"),
        (dump | {name: dump[name].view(np.int8)}, "has the type i8"),
        (dump | {name: dump[name][..., 1:]}, "has the shape"),
        (dump | {name: dump[name][1:]}, "does not fit"),
    ]:
        with pytest.raises(ExactqError, match=cause):
            models.explain(path, wrong)
    path.write_bytes(path.read_bytes()[:-900])
    assert "truncated or damaged" in refusal("inspect m.onnx")
    with pytest.raises(ExactqError, match="a float model"):
        models.inspect(saved(branching()))
    saved(trained(), save_as_external_data=True, size_threshold=100, location="weights")
    (path.parent / "weights").unlink()
    with pytest.raises(ExactqError, match="cannot read"):
        models.run(path, X, "onnxruntime")


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_run_or_refused(tmp_path):
    whole, choose, refused = trained().SerializeToString(), random.Random(1), 0
    for _ in range(40):
        content = bytearray(whole)
        content[choose.randrange(len(whole))] = choose.randrange(256)
        (tmp_path / "m.onnx").write_bytes(content)
        try:
            models.run(tmp_path / "m.onnx", X, "onnxruntime")
        except ExactqError:
            refused += 1
    assert 0 < refused < 40
