"""Runs of small models, and the commands called in this process, which starts quicker."""

import json
from pathlib import Path

import numpy as np

from exactq import models
from exactq.models import cli


class Subject:
    """A network as a file, with random inputs."""

    def __init__(self, net, folder, name="model"):
        self.net, self.folder = net, Path(folder)
        self.path = net.save(self.folder / f"{name}.tflite")
        self.inputs = [net.values(x.shape, x.dtype) for x in net.inputs]

    def key(self, layer):
        return self.net.operators[layer][2].name

    def dump(self, runtime="tflite-micro"):
        models.run(self.path, self.inputs, runtime, dump=self.folder / "dump.npz")
        return dict(np.load(self.folder / "dump.npz"))

    def save(self, tensors):
        np.savez(self.folder / "changed.npz", **tensors)
        return self.folder / "changed.npz"


def changed(tensors, key, element, by=1):
    """One value is moved towards the middle of its range."""
    values = tensors[key].copy()
    old = values.flat[element].item()
    values.flat[element] = old + by if old < 64 else old - by
    return tensors | {key: values}


def command(capfd, status, *words):
    """Its standard output, parsed under --json, and its standard error."""
    capfd.readouterr()
    got = cli.main([str(word) for word in words])
    out, errors = capfd.readouterr()
    assert got == status, out + errors
    return json.loads(out) if "--json" in words else out, errors
