"""`run` and `diff`, and what the reader takes each operator for."""

import json
import math

import networks
import numpy as np
import pytest
from networks import Network
from runs import Subject, command

from exactq import models
from exactq.models.files import read_model
from exactq.models.reference import Reference, case_of


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_the_shortcuts_give_what_the_reference_gives_for_each_output(tmp_path, exactq, dtype):
    subject = Subject(networks.every_op(dtype), tmp_path)
    tensors, model, lines = subject.dump(), read_model(subject.path), []

    def value(tensor):
        return tensor.constant() if tensor.constant else tensors[tensor.name]

    with Reference() as reference:
        for layer in (layer for layer in model.layers if layer.call):
            call = layer.call(*(i if i is None else value(model.tensors[i]) for i in layer.inputs))
            loaded = reference.load(call)
            for dialect in set(loaded.dialects.values()):
                case = case_of(call) | {"dialect": dialect, "x": call.x.ravel().tolist()}
                case |= {} if call.w is None else {"w": call.w.ravel().tolist()}
                derived = loaded.ask("derive", dialect=dialect)
                case |= {key: derived[key] for key in ("out_min", "out_max") if key in derived}
                case["expect"] = {"y": loaded.evaluate(dialect)[0].ravel().tolist()}
                lines.append(json.dumps(case))
    summary = exactq.json(0, "replay - --target reference", text="\n".join(lines))
    assert summary["passed"] == len(lines) > 25


def test_a_group_of_a_convolution_reads_only_its_own_channels(tmp_path):
    net = Network("uint8")
    net.conv(net.input(1, 5, 5, 4), 6, groups=2)
    subject = Subject(net, tmp_path)
    before = subject.dump()[subject.key(0)]
    subject.inputs[0][..., 2:] ^= 0x55
    differs = subject.dump()[subject.key(0)] != before
    assert differs.any(axis=(0, 1, 2)).tolist() == [False] * 3 + [True] * 3


def test_a_convolution_between_batches_is_a_dilated_one(tmp_path):
    net = Network()
    x = net.input(1, 9, 10, 2)
    y = networks.dilated_by_batches(net, x)
    _, (_, w, bias), inner, kind, options = net.operators[1]
    widths = net.constant([[0, 0], [2, 3], [3, 2], [0, 0]])
    padded = net.op("PAD", [x, widths], net.like(x, (1, 14, 15, 2)))
    options = options | {"DilationHFactor": 2, "DilationWFactor": 3}
    whole = net.op("CONV_2D", [padded, w, bias], net.like(inner, (1, 10, 9, 4)), kind, **options)
    tensors = Subject(net, tmp_path).dump()
    assert np.array_equal(tensors[y.name], tensors[whole.name][:, 1:])


def plain(net, *shape):
    x = net.input(*shape)
    x.scale, x.zero_point = 1, 0
    return x


def output_of(net, folder, x, runtime="tflite-micro"):
    path = net.save(folder / "model.tflite")
    return models.run(path, np.array(x, np.int8).ravel(), runtime).output.ravel().tolist()


@pytest.mark.parametrize(
    ("width", "stride", "dilation", "sums"),
    [
        (2, 1, 1, [3, 6, 12, 24, 16]),
        (4, 2, 1, [7, 30, 24]),
        (1, 3, 1, [1, 8]),
        (2, 2, 3, [4, 18, 8]),
    ],
)
def test_same_padding_has_its_odd_column_last(tmp_path, width, stride, dilation, sums):
    net = Network()
    y = net.conv(plain(net, 1, 1, 5, 1), 1, (1, width), (1, stride), (1, dilation), has_bias=False)
    w = net.operators[0][1][1]
    w.data[:], w.scale, y.scale, y.zero_point = 1, 1, 1, 0
    assert output_of(net, tmp_path, [1, 2, 4, 8, 16]) == sums


@pytest.mark.parametrize(
    ("runtime", "ends"), [("tflite-micro", [-3, 3]), ("litert-xnnpack", [-2, 2])]
)
def test_each_runtime_rounds_an_activations_ends_in_its_own_way(tmp_path, runtime, ends):
    net = Network()
    x = plain(net, 1, 1, 2, 1)
    x.scale = 0.4
    net.pool("MAX_POOL_2D", x, (1, 1), (1, 1), activation=networks.RELU_N1_TO_1)
    assert output_of(net, tmp_path, [-100, 100], runtime) == ends


@pytest.mark.parametrize(
    ("runtime", "y"), [("tflite-micro", [0, 3, 6]), ("litert-xnnpack", [0, 6, 12])]
)
def test_only_litert_rescales_in_relu6(tmp_path, runtime, y):
    net = Network()
    net.op("RELU6", [plain(net, 3)], net.tensor("int8", [3], 0.5))
    assert output_of(net, tmp_path, [-5, 3, 100], runtime) == y


def test_data_is_moved_as_numpy_moves_it(tmp_path):
    net = Network()
    x = net.convert(net.input(1, 8, 8, 8), "int8")
    y = networks.flatten_at_run_time(net, networks.rearranged(net, x))
    tensors = Subject(net, tmp_path).dump()
    widths, values = [[0, 0], [0, 1], [2, 0], [0, 0]], tensors[x.name]
    first = np.pad(values, widths, constant_values=x.zero_point)
    second = np.pad(values.transpose(0, 2, 3, 1), widths, constant_values=17)
    assert np.array_equal(tensors[y.name], np.concatenate([first, second], 3).reshape(1, -1))


def test_a_free_batch_takes_any_size(tmp_path):
    net = Network()
    x = net.input(1, 6)
    y = net.dense(x, 4)
    x.signature, y.signature = (-1, 6), (-1, 4)
    path, rows = net.save(tmp_path / "model.tflite"), net.values((5, 6))
    batch = models.run(path, rows, "cmsis-nn").output
    assert batch.tolist() == [models.run(path, row, "cmsis-nn").output[0].tolist() for row in rows]
    assert "cmsis-nn" in models.explain(path, {0: rows.ravel(), y.index: batch.ravel()}).runtimes


def test_the_command_writes_the_output_and_the_dump(tmp_path, exactq_package):
    subject = Subject(networks.small(), tmp_path)
    np.save(tmp_path / "x.npy", subject.inputs[0][0])
    found = exactq_package.json(0, "run model.tflite x.npy --as cmsis-nn -o y.npy --dump all.npz")
    assert found["outputs"] == [{"name": subject.key(6), "type": "i8", "shape": [1, 40]}]
    saved, expected = np.load(tmp_path / "all.npz"), subject.dump("cmsis-nn")
    assert all(np.array_equal(saved[key], expected[key]) for key in expected) and len(saved) == 8
    assert np.array_equal(np.load(tmp_path / "y.npy"), expected[subject.key(6)])


def test_several_inputs_and_outputs(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = Network()
    x, w = net.input(4), net.input(4)
    outputs = [net.pair("SUB", x, w).name, net.pair("SUB", w, x).name]
    subject = Subject(net, tmp_path)
    for name, values in zip("xw", subject.inputs, strict=True):
        np.save(name, values)
    words = "run", subject.path, "x.npy", "w.npy", "--as", "cmsis-nn", "-o"
    assert "name an .npz" in command(capfd, 2, *words, "y.npy")[1]
    command(capfd, 0, *words, "y.npz")
    expected = subject.dump("cmsis-nn")
    for got in np.load("y.npz"), models.run(subject.path, "dump.npz", "cmsis-nn").outputs:
        assert {key: got[key].tolist() for key in got} == {k: expected[k].tolist() for k in outputs}


def rescaling_concatenation(net):
    parts = [net.input(2), net.input(2)]
    net.op("CONCATENATION", parts, net.like(parts[0], [4]), "ConcatenationOptions")


def powers_of_two(net):
    x = net.input(2, dtype="int16")
    y = net.op("ADD", [x, x], net.tensor("int16", [2], 0.5), "AddOptions")
    x.scale = y.scale


@pytest.mark.parametrize(
    ("add_layer", "cause"),
    [
        (lambda net: net.op("SVDF", [net.input(2)], net.activation([2])), r"\(SVDF\)"),
        (lambda net: net.dense(net.input(1, 2), 2, activation=4), "not a clamp"),
        (lambda net: net.probability("SOFTMAX", net.input(2, dtype="int16")), "in i16"),
        (rescaling_concatenation, "rescales"),
        (powers_of_two, "powers of two"),
    ],
)
def test_run_stops_at_what_is_not_modelled_and_loses_nothing(tmp_path, add_layer, cause):
    net = Network()
    net.dense(net.input(1, 2), 2)
    add_layer(net)
    subject = Subject(net, tmp_path)
    (tmp_path / "dump.npz").write_text("old")
    with pytest.raises(models.ModelError, match=f"cannot run layer 1 .*{cause}"):
        subject.dump()
    assert (tmp_path / "dump.npz").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_run_warns_where_the_runtime_promises_nothing(tmp_path):
    net = Network()
    net.dense(plain(net, 1, 2), 1)
    net.operators[0][1][1].data[:] = 127
    net.operators[0][1][2].data[:] = 2**31 - 1
    with pytest.warns(UserWarning, match="layer 0 .* outside the domain of tflite"):
        output_of(net, tmp_path, [1, 1])


def test_diff_counts_each_layer_of_two_whole_runs(tmp_path, capfd):
    subject = Subject(networks.small(), tmp_path)
    ours, theirs = subject.dump("tflite-micro"), subject.dump("litert-xnnpack")
    words = "diff", subject.path, tmp_path / "dump.npz", "--as", "tflite-micro", "--against"
    found, _ = command(capfd, 1, *words, "litert-xnnpack", "--json", "--html", tmp_path / "a.html")
    for layer in found["layers"]:
        gaps = np.abs(
            ours[subject.key(layer["index"])] - theirs[subject.key(layer["index"])].astype(int)
        )
        assert (layer["differing"], layer["largest_difference"]) == (np.sum(gaps > 0), gaps.max())
        assert layer["elements"] == math.prod(gaps.shape)
    assert found["first_differing"] == 0 and "<svg" in (tmp_path / "a.html").read_text()
    assert "agree in every layer" in command(capfd, 0, *words, "cmsis-nn")[0]
