"""Each hazard's case must catch the kernel that the hazard is about. `prove` is here too."""

import json

import networks
import numpy as np
import pytest
from helpers import BUILD
from networks import Network
from runs import command

from exactq import models

KERNEL = BUILD / "tests/models/kernel.so"


def harmless(kind="dense", dtype="int8"):
    """A layer of three channels without a hazard, and its x, w, bias and y."""
    net = Network(dtype)
    if kind == "dense":
        y = net.dense(net.input(1, 6), 3, per_channel=True)
    else:
        y = net.conv(net.input(1, 5, 5, 3), 3, stride=(2, 2), depthwise=kind == "depthwise")
    x, w, bias = net.operators[0][1]
    w.data = np.clip(w.data, -64, 64)
    return net, x, w, bias, y


@pytest.fixture
def hazards(tmp_path, exactq):
    def find(net):
        found = models.inspect(net.save(tmp_path / "model.tflite")).hazards
        lines = "\n".join(json.dumps(hazard.case) for hazard in found)
        if found:
            assert exactq.json(0, "replay - --target reference", text=lines)["passed"] == len(found)
        return {hazard.kind: hazard for hazard in found}

    return find


def scaled(case, accumulator):
    ratio = case["scale"][0] * case["w_scale"][0] / case["out_scale"][0]
    return int(np.clip(round(accumulator * ratio) + case["out_zero_point"][0], -128, 127))


def accumulator_of(case):
    return case["bias"][0] + int(np.dot(np.subtract(case["x"], case["zero_point"]), case["w"]))


@pytest.mark.parametrize("kind", ["dense", "conv", "depthwise"])
@pytest.mark.parametrize("limit", [2**31 - 1, -(2**31)])
def test_an_accumulator_that_can_leave_i32_by_one(hazards, kind, limit):
    net, x, w, bias, _ = harmless(kind)
    weights = (w.data[..., 1] if kind == "depthwise" else w.data[1]).astype(int)
    products = np.stack([weights * (end - x.zero_point) for end in (-128, 127)])
    bias.data[1] = limit - (products.max(0) if limit > 0 else products.min(0)).sum()
    assert hazards(net) == {}
    bias.data[1] += np.sign(limit)
    found = hazards(net)["accumulator_overflow"]
    assert (found.channel, found.channels) == (1, 1)
    assert accumulator_of(found.case) == limit + np.sign(limit)
    assert found.case["expect"]["y"] != [scaled(found.case, -limit - 1)]


@pytest.mark.parametrize(("pair", "saturated"), [((64, 65), 32767), ((-127, -2), -32768)])
def test_a_pair_that_can_saturate(hazards, pair, saturated):
    net, _, w, _, _ = harmless()
    w.data[2] = 0, *pair, 0, 127, -127
    assert hazards(net) == {}
    w.data[2] = 0, 0, *pair, 0, 0
    case = hazards(net)["pair_saturation"].case
    assert (case["x"], case["w"]) == ([127, 127], list(pair))
    lost = 255 * sum(pair) - saturated
    assert case["expect"]["y"] == [scaled(case, accumulator_of(case))]
    assert case["expect"]["y"] != [scaled(case, accumulator_of(case) - lost)]


def with_ratio(ratio):
    net, x, w, bias, y = harmless()
    x.scale, y.scale, w.scale[2] = 0.5, 0.125, ratio / 4
    bias.scale = np.float32(w.scale) * x.scale
    return net


def test_a_multiplier_of_1_shl_30(hazards):
    assert hazards(with_ratio(0.2500001)) == {}
    case = hazards(with_ratio(0.25))["multiplier_power_of_two"].case
    assert (case["multiplier"], case["shift"]) == ([1 << 30], [-1])
    wrapping = (np.array(case["x"], np.int32) + np.int32(2)) >> 2
    assert np.clip(wrapping, -128, 127)[case["x"].index(2**31 - 1)] == -128
    assert case["expect"]["y"][case["x"].index(2**31 - 1)] == 127


def test_a_multiplier_of_1_and_above(hazards):
    assert hazards(with_ratio(0.99999)) == {}
    assert "multiplier_at_least_one" in hazards(with_ratio(1))
    case = hazards(with_ratio(2.5))["multiplier_at_least_one"].case
    shifted_too_late = [4, 4, 8]
    assert case["x"][:3] == [1, 2, 3] and case["expect"]["y"][:3] == [3, 5, 8] != shifted_too_late


@pytest.mark.parametrize("side", ["x", "w", "y"])
def test_a_zero_scale(hazards, side):
    net, x, w, bias, y = harmless()
    x.scale, w.scale[1], y.scale = (
        x.scale * (side != "x"),
        w.scale[1] * (side != "w"),
        y.scale * (side != "y"),
    )
    bias.scale = np.float32(w.scale) * np.float32(x.scale)
    (found,) = hazards(net).values()
    assert (found.kind, found.channel) == ("zero_scale", side == "w")
    assert set(found.case["expect"]["y"]) == {0} != set(found.case["x"])


def test_a_bias_whose_scale_is_not_the_product(hazards):
    net, _, _, bias, _ = harmless()
    bias.scale = np.nextafter(bias.scale, 1)
    assert hazards(net) == {}
    bias.scale[1] *= 2
    case = hazards(net)["bias_scale"].case
    assert case["bias"] == [bias.data[1]]
    assert case["expect"]["y"] == [scaled(case, bias.data[1])] != [scaled(case, 2 * bias.data[1])]


def test_the_parameters_are_those_that_tflite_derives(tmp_path, capfd):
    net = with_ratio(0.75)
    net.operators[0][4]["FusedActivationFunction"] = networks.RELU6
    net.operators[0][2].zero_point = -100
    net.operators[0][1][1].data[0] = 127
    path, cases = net.save(tmp_path / "model.tflite"), tmp_path / "cases.jsonl"
    found, _ = command(capfd, 0, "inspect", path, "--json", "--save", cases)
    own = found["layers"][0]["parameters"]
    assert (own["multiplier"][2], own["shift"][2]) == (3 << 29, 0)
    assert (own["out_min"], own["out_max"]) == (-100, -52)
    assert [json.loads(cases.read_text())] == [hazard["case"] for hazard in found["hazards"]]
    text, _ = command(capfd, 0, "inspect", path, "--html", tmp_path / "page.html")
    assert "clamp -100..-52" in text and "pair_saturation" in (tmp_path / "page.html").read_text()


@pytest.fixture
def two_layers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = Network()
    net.probability("SOFTMAX", net.dense(net.dense(net.input(1, 4), 3), 2, per_channel=True))
    return net


def verdicts(found):
    return [(layer["verdict"], layer["sets"]) for layer in found["layers"]]


def test_prove_reaches_the_last_channel_of_the_last_layer(two_layers, tmp_path, capfd, monkeypatch):
    path = two_layers.save(tmp_path / "model.tflite")
    words = "prove", path, "--kernel", KERNEL, "--sample", "--json"
    found, _ = command(capfd, 0, *words)
    assert verdicts(found) == [("sampled", 1), ("sampled", 2), ("left out", 0)]
    assert not found["proved"] and found["layers"][0]["forms"] == ["rescale tflite-single"]
    multiplier = models.inspect(path).layers[1].parameters["multiplier"][-1]
    monkeypatch.setenv("WRONG_MULTIPLIER", str(multiplier))
    found, _ = command(capfd, 1, *words)
    assert verdicts(found)[:2] == [("not proved", 1), ("wrong", 2)]
    assert found["case"]["multiplier"] == [multiplier]


def test_a_set_beyond_the_kernels_limits_is_not_passed(two_layers, tmp_path, capfd):
    two_layers.operators[1][1][1].scale[1] = 100
    words = "prove", two_layers.save(tmp_path / "model.tflite"), "--kernel", KERNEL, "--sample"
    assert "its shift is beyond the kernel's limits" in command(capfd, 2, *words)[0]
    assert "nothing to prove" in command(capfd, 2, *words, "--as", "litert-xnnpack")[1]


def test_libexactq_is_proved_by_default(tmp_path):
    net = Network()
    net.convert(net.probability("TANH", net.input(4)), "float32")
    found = models.prove(net.save(tmp_path / "model.tflite"), runtime="litert-xnnpack")
    assert found.proved and found.outcome["inputs"] == 512
    assert [layer.forms for layer in found.layers] == [["tanh xnnpack"], ["dequantize xnnpack"]]
