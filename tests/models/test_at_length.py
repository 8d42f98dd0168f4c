"""What takes seconds: whole proofs, the memory of a deep model, and progress."""

import json
import shlex
import subprocess

import numpy as np
from helpers import BUILD, EXACTQ
from networks import Network
from runs import Subject

from exactq import models


def test_a_kernel_is_proved_for_a_model(tmp_path):
    net = Network()
    net.dense(net.input(1, 4), 3)
    found = models.prove(net.save(tmp_path / "model.tflite"), BUILD / "tests/models/kernel.so")
    assert found.proved and found.outcome["inputs"] == 2**32


def chain(folder, depth):
    """Each layer has 1 MiB of weights, and each reshape moves 1 MiB."""
    net = Network()
    x, moved = net.input(1, 1024), net.input(1 << 20)
    for _ in range(depth):
        x, moved = net.dense(x, 1024), net.reshape(moved, -1)
    subject = Subject(net, folder, f"depth{depth}")
    np.savez(folder / "x.npz", **{f"#{i}": values for i, values in enumerate(subject.inputs)})
    return subject.path


def test_memory_does_not_grow_with_depth(tmp_path, exactq_package):
    def peak(*words):
        command = ["/usr/bin/time", "-f", "%M", *exactq_package.command, *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(done.stderr.split()[-1]) / 1024

    peaks = []
    for path in chain(tmp_path, 4), chain(tmp_path, 44):
        ran = peak("run", path, "x.npz", "--as", "cmsis-nn", "--dump", "all.npz")
        peaks.append([ran, peak("explain", path, "all.npz")])
    print(peaks)
    # The deeper model has 40 MiB more of weights, and as much more of tensors.
    assert np.all(np.subtract(peaks[1], peaks[0]) < 10), peaks


def test_long_work_shows_progress(tmp_path, capfd, monkeypatch):
    net = Network()
    net.dense(net.input(1, 4), 3)
    path = net.save(tmp_path / "model.tflite")
    models.inspect(path)
    assert capfd.readouterr().err == ""
    monkeypatch.setattr("exactq.models.execution.QUIET_SECONDS", 0)
    models.inspect(path)
    assert "0/1" in capfd.readouterr().err


def test_a_command_gets_the_product_of_the_scales(tmp_path):
    net = Network()
    net.dense(net.input(1, 4), 3)
    x, w, _ = net.operators[0][1]
    words = ["--command", shlex.join([str(EXACTQ), "eval", "-"])]
    path = net.save(tmp_path / "model.tflite")
    found = models.prove(path, runtime="litert-xnnpack", target=words, options=["--sample"])
    assert (found.layers[0].verdict, found.layers[0].forms) == ("sampled", ["requantize xnnpack"])
    (only,) = found.outcome["sets"]
    assert repr(float(np.float32(x.scale) * np.float32(w.scale[0])))[:12] in json.dumps(only)
