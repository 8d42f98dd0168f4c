"""Each verdict of `explain`, and the faulty dumps that could slip through it."""

import json
from dataclasses import replace

import networks
import numpy as np
import pytest
from networks import Network
from runs import Subject, changed, command

from exactq import models
from exactq.models.files import read_model


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Subject(networks.small(), tmp_path)


def verdicts(found):
    return [layer.verdict for layer in found.layers]


@pytest.mark.parametrize(
    ("runtime", "other"),
    [
        ("tflite-micro", "litert-optimized"),
        ("litert-optimized", "litert-xnnpack"),
        ("litert-xnnpack", "litert-reference"),
    ],
)
def test_a_run_is_told_from_another_runtimes(small, runtime, other):
    found = models.explain(small.path, small.dump(runtime))
    assert verdicts(found) == ["explained"] * 7
    assert runtime in found.runtimes and other not in found.runtimes
    assert runtime in found.summary and "onnxruntime" not in found.summary


@pytest.mark.parametrize("layer", range(7))
@pytest.mark.parametrize("element", [0, -1])
def test_one_changed_value_is_traced_to_its_layer(small, layer, element):
    tensors = changed(small.dump(), small.key(layer), element, by=2)
    found = models.explain(small.path, tensors)
    row = found.layers[layer]
    assert (found.first_unexplained, found.runtimes) == (layer, [])
    assert (row.differing, row.largest_difference) == (1, 2)
    assert row.element == element % tensors[small.key(layer)].size


def test_a_value_between_two_right_ones_is_not_taken_on_trust(small):
    """Most outputs are filled in from the sums on either side of theirs."""
    tensors = small.dump()
    values = tensors[small.key(0)]
    clamped = np.flatnonzero(values == values.min())
    for element in clamped[:: len(clamped) // 5]:
        found = models.explain(small.path, changed(tensors, small.key(0), element))
        assert (found.first_unexplained, found.layers[0].element) == (0, element)


def test_only_a_gross_fault_asks_whether_memory_was_reused(small):
    for by, is_asked in (2, False), (60, True):
        found = models.explain(small.path, changed(small.dump(), small.key(2), 0, by))
        assert ("reuse a tensor's memory" in str(found)) == is_asked


def test_errors_do_not_pile_up(small):
    tensors = small.dump()
    tensors[small.net.inputs[0].name] = np.flip(small.inputs[0])
    assert verdicts(models.explain(small.path, tensors)) == ["unexplained"] + ["explained"] * 6


def test_the_command_shows_the_steps_and_saves_a_case_that_replays(small, capfd, exactq_package):
    dump = small.save(changed(small.dump(), small.key(1), 100))
    done = exactq_package.run("explain", small.path, dump)
    assert done.returncode == 1
    assert (
        "steps of tflite\n" in done.stdout
        and "element         100, at [0, 0, 12, 4]" in done.stdout
    )
    assert done.stdout.endswith(
        "Layer 1 (DEPTHWISE_CONV_2D) is the first that no known arithmetic gives.\n"
    )
    found, _ = command(capfd, 1, "explain", small.path, dump, "--json")
    assert found["replay"] in done.stdout and found["first_unexplained"] == 1
    assert json.loads((small.folder / found["saved"]).read_text()) == found["case"]
    replayed = exactq_package.run("replay --target reference", found["saved"])
    assert replayed.returncode == 1 and "1, first y[100]" in replayed.stdout


def test_save_adds_to_a_file(small, capfd):
    dump = small.save(changed(small.dump(), small.key(6), 0, by=9))
    (small.folder / "cases.jsonl").write_text('{"kept":1}')
    command(capfd, 1, "explain", small.path, dump, "--save", "cases.jsonl")
    old, new = map(json.loads, (small.folder / "cases.jsonl").read_text().splitlines())
    assert (old, new["op"]) == ({"kept": 1}, "softmax")


def test_layers_of_two_runtimes_are_explained_but_are_no_one_runtime(tmp_path):
    net = Network()
    x = net.input(1, 30, 30, 3)
    first, second = net.conv(x, 8), net.conv(x, 8)
    subject = Subject(net, tmp_path)
    tensors = subject.dump() | {second.name: subject.dump("litert-xnnpack")[second.name]}
    found = models.explain(subject.path, tensors)
    assert (verdicts(found), found.runtimes) == (["explained"] * 2, [])
    assert "no one runtime" in found.summary and found.to_json()["parting"] == 1
    # Nor may one layer take some values from each.
    mixed = tensors[first.name].copy()
    mixed[0, 15:] = subject.dump("litert-xnnpack")[first.name][0, 15:]
    assert models.explain(subject.path, tensors | {first.name: mixed}).first_unexplained == 0


def test_a_layer_that_only_another_formats_runtime_gives_is_pointed_out(tmp_path):
    net = Network()
    net.pool("AVERAGE_POOL_2D", net.input(1, 8, 8, 4), (2, 2), (2, 2))
    subject = Subject(net, tmp_path)
    found = models.explain(subject.path, subject.dump("onnxruntime"))
    assert (found.parting, found.runtimes[0]) == (0, "onnxruntime")
    assert "but that layer does not" in found.summary


def test_a_wrong_scalar_is_unexplained(tmp_path):
    net = Network()
    net.dense(networks.flatten_at_run_time(net, net.input(1, 2, 2)), 2)
    subject = Subject(net, tmp_path)
    tensors = subject.dump() | {subject.key(1): np.int32(0)}
    assert models.explain(subject.path, tensors).first_unexplained == 1


def test_a_missing_clamp_and_padding_with_0_are_unexplained(small):
    tensors, faulty = small.dump(), networks.small()
    faulty.operators[0][4]["FusedActivationFunction"] = networks.NONE
    unclamped = Subject(faulty, small.folder, "faulty")
    unclamped.inputs = small.inputs
    assert models.explain(small.path, unclamped.dump()).first_unexplained == 0
    faulty = networks.small()
    faulty.inputs[0].shape = (1, 26, 26, 3)
    faulty.operators[0][4]["Padding"] = networks.VALID
    padded = Subject(faulty, small.folder, "faulty")
    padded.inputs = [np.pad(small.inputs[0], [(0, 0), (1, 1), (1, 1), (0, 0)])]
    tensors[small.key(0)] = padded.dump()[small.key(0)]
    assert models.explain(small.path, tensors).first_unexplained == 0


@pytest.mark.parametrize("wrong", [-0.0, np.nan, np.inf])
def test_floats_are_compared_by_their_bits(tmp_path, wrong):
    net = Network()
    x = net.input(3)
    y = net.convert(x, "float32")
    tensors = {x.name: np.full(3, x.zero_point, np.int8), y.name: np.float32([0, wrong, 0])}
    found = models.explain(net.save(tmp_path / "model.tflite"), tensors)
    assert found.layers[0].element == 1 and "unexplained" in str(found)
    json.dumps(found.to_json(), allow_nan=False)


def test_the_input_and_the_output_alone_name_the_runtimes(tmp_path):
    net = Network()
    x = net.input(1, 30, 30, 3)
    y = net.reshape(net.conv(net.conv(x, 8), 8), -1)
    subject = Subject(net, tmp_path)
    ends = {key: subject.dump("litert-optimized")[key] for key in (x.name, y.name)}
    found = models.explain(subject.path, ends)
    assert verdicts(found) == ["not judged", "not judged", "explained"]
    assert found.runtimes == ["litert-optimized"]
    found = models.explain(subject.path, changed(ends, y.name, 5))
    assert (found.first_unexplained, found.runtimes, found.case) == (2, [], None)
    assert "The cause lies in layers 0 to 2" in found.summary


def test_a_gap_in_the_dump_hides_no_fault(small):
    tensors = changed(small.dump(), small.key(2), 7, by=3)
    del tensors[small.key(1)]
    found = models.explain(small.path, tensors)
    assert (found.first_unexplained, found.layers[2].from_layer) == (2, 1)


def test_an_unknown_op_is_not_judged_and_the_layers_after_it_are(tmp_path):
    net = Network()
    x = net.input(2, 9)
    middle = net.op("HARD_SWISH", [x], net.activation(x.shape))
    y = net.probability("LOGISTIC", middle)
    path, values = net.save(tmp_path / "model.tflite"), np.full((2, 9), middle.zero_point, np.int8)
    tensors = {x.name: values, middle.name: values, y.name: np.zeros_like(values)}
    found = models.explain(path, tensors)
    assert verdicts(found) == ["not judged", "explained"]
    assert "Not judged: 1" in found.summary and "This run" not in found.summary
    del tensors[middle.name]
    with pytest.raises(models.ModelError, match=r"nothing could be judged; layer 0 \(HARD_SWISH\)"):
        models.explain(path, tensors)


def test_a_right_move_alone_is_no_verdict(small):
    tensors = {key: small.dump()[key] for key in (small.key(3), small.key(4))}
    with pytest.raises(models.ModelError, match="nothing could be judged"):
        models.explain(small.path, tensors)


def test_only_differences_beside_ties_are_put_down_to_float(tmp_path):
    net = Network()
    x, w = net.input(600), net.input(600)
    y = net.pair("MUL", x, w)
    x.scale, w.scale, y.scale, x.zero_point, w.zero_point, y.zero_point = 0.5, 0.5, 1, 0, 0, 0
    model = read_model(net.save(tmp_path / "model.tflite"))
    (layer,) = model.layers
    group = replace(layer, call=lambda *values: replace(layer.call(*values), may_be_float=True))
    quarters = np.resize(np.arange(100, dtype=np.int8), 600)
    tensors = {x.name: quarters, w.name: np.ones(600, np.int8), y.name: (quarters + 1) // 4}
    with pytest.raises(models.ModelError, match="may have been computed in float"):
        models.explain(replace(model, layers=[group]), tensors)
    found = models.explain(replace(model, layers=[group]), changed(tensors, y.name, 1))
    assert found.first_unexplained == 0


@pytest.mark.parametrize("form", ["name.npy", "flattened name.bin", "index.bin"])
def test_a_folder_reads_like_an_archive(small, form):
    for tensor in small.net.tensors:
        if (values := small.dump().get(tensor.name)) is not None:
            names = {"n": tensor.name, "f": f"net_tensor_{tensor.index}", "i": f"#{tensor.index}"}
            file = small.folder / "board" / f"{names[form[0]]}{form[-4:]}"
            file.parent.mkdir(parents=True, exist_ok=True)
            np.save(file, np.asfortranarray(values)) if "npy" in form else values.tofile(file)
    (small.folder / "board/notes.txt").write_text("from the board")
    assert verdicts(models.explain(small.path, small.folder / "board")) == ["explained"] * 7


def test_the_page_is_self_contained_and_names_stay_text(tmp_path, capfd):
    net = networks.small()
    net.operators[0][2].name = '<script>alert("x")</script>'
    subject = Subject(net, tmp_path, "<img src=x>")
    words = "explain", subject.path, subject.save(subject.dump()), "--html", tmp_path / "page.html"
    found, _ = command(capfd, 0, *words, "--json")
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "<img" not in page and "http" not in page
    assert "&lt;script&gt;" in page and page.count("<td>explained</td>") == 7
    differences = models.diff(subject.path, subject.inputs, "tflite-micro", "litert-xnnpack").layers
    drift = [layer["against"]["differing"] for layer in found["layers"]]
    assert drift == [layer.differing for layer in differences] and any(drift)
    assert page.count("<rect") == 3 * 7
