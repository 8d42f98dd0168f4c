"""Holds `explain` and `run` to LiteRT and tflite-micro themselves, on models that are built here,
and on each .tflite file of the folder that EXACTQ_MODELS names."""

import itertools
import os
import platform
import re
import shlex
import shutil
from pathlib import Path

import networks
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from helpers import BUILD, SOURCE, follow_guide
from networks import Network
from runs import changed

from exactq import models
from exactq.models.dumps import keys_of
from exactq.models.files import read_model
from exactq.models.tflite_runtimes import with_outputs

RUNTIMES = ["litert-reference", "litert-optimized", "litert-xnnpack", "tflite-micro"]
FOLDER = os.environ.get("EXACTQ_MODELS")
pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="these are the runtimes' x86 names"),
    pytest.mark.filterwarnings("ignore::exactq.models.running.DomainWarning"),
]


def inputs_for(model, seed):
    """Noise, a quiet input, and one at the type's limits."""
    net, inputs = Network(seed=seed), []
    for tensor in (model.tensors[index] for index in model.inputs):
        values = net.values([size or 1 for size in tensor.shape], tensor.dtype)
        ends = np.where(values > np.median(values), values.max(), values.min())
        inputs.append([values, values // 8, ends][seed % 3])
    return inputs


def plain_run(model, inputs):
    """The delegate's outputs, without the inner tensors that a dump asks it for."""
    interpreter = Interpreter(model_content=with_outputs(model.path.read_bytes(), []))
    interpreter.allocate_tensors()
    for index, values in zip(model.inputs, inputs, strict=True):
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    return [interpreter.get_tensor(index).tobytes() for index in model.outputs]


def hold_to(runtime, path, seed):
    model = read_model(path)
    inputs, keys = inputs_for(model, seed), keys_of(model)
    tensors = models.dump(model, inputs, runtime)
    found = models.explain(model, tensors)
    left = {layer.op for layer in found.layers if layer.verdict != "explained"}
    assert left <= {"SVDF"} and runtime in found.runtimes, str(found)
    if not left:
        ours = [values.tobytes() for values in models.run(model, inputs, runtime).outputs.values()]
        assert ours == [tensors[keys[index]].tobytes() for index in model.outputs]
        assert runtime != "litert-xnnpack" or ours == plain_run(model, inputs)
    if not left and seed == 0:
        ends = {keys[index]: tensors[keys[index]] for index in model.inputs + model.outputs}
        assert runtime in models.explain(model, ends).runtimes
    random = np.random.default_rng([seed, RUNTIMES.index(runtime)])
    layer = random.choice([layer for layer in model.layers if not layer.not_judged])
    key = keys[layer.outputs[0]]
    spoilt = models.explain(model, changed(tensors, key, random.integers(tensors[key].size)))
    # A value beside a tie may become another dialect's, and is then no longer this runtime's.
    assert layer.index in (spoilt.first_unexplained, spoilt.parting), str(spoilt)
    assert runtime not in spoilt.runtimes


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_every_op(tmp_path, dtype, seed):
    path = networks.every_op(dtype, seed).save(tmp_path / "model.tflite")
    for runtime in RUNTIMES[:3] if dtype == "uint8" else RUNTIMES:
        hold_to(runtime, path, seed)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_groups_and_dilation_by_batches(tmp_path, dtype):
    net = Network(dtype)
    x = net.input(1, 9, 10, 8)
    net.conv(x, 120, groups=4)
    if dtype != "int16":
        networks.dilated_by_batches(net, x)
    for runtime in RUNTIMES[:3] if dtype == "uint8" else RUNTIMES:
        hold_to(runtime, net.save(tmp_path / "model.tflite"), 0)


@pytest.mark.filterwarnings("error::exactq.models.running.DomainWarning")
@pytest.mark.parametrize(
    ("dtype", "pair"), [("int8", (-35, 21)), ("uint8", (93, 149)), ("int16", (-345, 207))]
)
def test_every_way_to_broadcast_the_optimized_add(tmp_path, dtype, pair):
    """At these scales, the pair's sum depends on which of the kernel's loops takes it."""
    net, inputs = Network(dtype), []
    for sizes in itertools.product([(2, 2), (2, 1), (1, 2)], repeat=3):
        for last in (27, 27), (27, 1), (1, 27), (1, 1):
            x, w = (net.input(*shape) for shape in zip(*sizes, last, strict=True))
            y = net.pair("ADD", x, w)
            x.scale, w.scale, y.scale = 0.06105366, 0.03602986, 0.035850678
            x.zero_point = w.zero_point = y.zero_point = 128 * (dtype == "uint8")
            inputs += [np.full(x.shape, pair[0], dtype), np.full(w.shape, pair[1], dtype)]
    path = net.save(tmp_path / "model.tflite")
    theirs = models.dump(path, inputs, "litert-optimized")
    ours = models.run(path, inputs, "litert-optimized").outputs
    assert {key: y.tolist() for key, y in ours.items()} == {k: theirs[k].tolist() for k in ours}
    assert len(np.unique(np.concatenate([y.ravel() for y in ours.values()]))) == 2


def unusual_forms():
    """Each makes some runtime leave its usual kernel."""
    net = Network()
    x = net.input(1, 20, 20, 8)
    net.dense(x, 8)
    w = net.operators[-1][1][1]
    w.data, net.inputs = None, [x, w]
    net.pair("ADD", x, x.shape)
    net.operators[-1][1][1].scale *= 1e-4
    net.convert(x, "int8").scale *= 1000
    for zero_point in 0, 1:
        y = net.conv(x, 2, activation=networks.RELU_N1_TO_1)
        y.scale, y.zero_point = 0.4, zero_point
    net.conv(x, 2)
    for tensor in net.operators[-1][1][1:]:
        tensor.scale[0] *= 1e-12
    return net


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_unusual_forms(tmp_path, runtime):
    hold_to(runtime, unusual_forms().save(tmp_path / "model.tflite"), 0)


@pytest.mark.parametrize("path", sorted(Path(FOLDER).glob("*.tflite")) if FOLDER else [], ids=str)
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_models_of_the_folder(path, runtime):
    for seed in range(3):
        hold_to(runtime, path, seed)


def test_a_variables_handle_is_left_out_of_a_dump(tmp_path):
    net = Network()
    y = net.dense(net.input(1, 4), 2)
    handle = net.op(
        "VAR_HANDLE", [], net.tensor("int32", []), "VarHandleOptions", SharedName="state"
    )
    handle.type = "RESOURCE"
    path = net.save(tmp_path / "model.tflite", [y])
    found = models.explain(path, models.dump(path, net.values((1, 4))))
    assert [layer.verdict for layer in found.layers] == ["explained", "not judged"]


def test_the_folder_has_models():
    assert not FOLDER or any(Path(FOLDER).glob("*.tflite"))


def test_the_guide_shows_what_its_commands_print(tmp_path, monkeypatch):
    resnet = Path(FOLDER or "") / "pretrainedResnet_quant.tflite"
    if not resnet.exists():
        pytest.skip("EXACTQ_MODELS has no copy of the guide's model")
    shutil.copy(resnet, tmp_path / "resnet.tflite")
    settings = shlex.join([f"PYTHONPATH={SOURCE / 'python'}", f"EXACTQ_BUILD={BUILD}"])
    (tmp_path / "exactq").write_text(f'#!/bin/sh\nexec env {settings} python -m exactq "$@"\n')
    (tmp_path / "exactq").chmod(0o755)
    follow_guide("8-models.md", tmp_path, tmp_path)
    monkeypatch.chdir(tmp_path)
    page = (SOURCE / "docs/guide/8-models.md").read_text()
    exec(re.search(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1], {})
