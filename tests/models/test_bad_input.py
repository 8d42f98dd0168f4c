"""Bad input gets exit status 2 and its cause, and no file is lost."""

import os
import pickle

import networks
import numpy as np
import pytest
from networks import Network
from runs import Subject, command

from exactq import models


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Subject(networks.small(), tmp_path)


def cause(capfd, *words):
    found, errors = command(capfd, 2, *words, "--json")
    assert errors == f"exactq: {found['error']}\n"
    return found["error"]


def test_a_truncated_model(small, capfd):
    content = small.path.read_bytes()
    for length in [*range(8, len(content), 397), len(content) - 40]:
        small.path.write_bytes(content[:length])
        assert "truncated" in cause(capfd, "inspect", small.path)
    for content in b"", b"version https://git-lfs":
        small.path.write_bytes(content)
        assert "not a model" in cause(capfd, "inspect", small.path)
    assert "gone.tflite: No such file" in cause(capfd, "inspect", "gone.tflite")


def test_a_float_model(tmp_path, capfd):
    net = Network()
    w = net.constant(np.ones((2, 4)), "int8", scale=1)
    operands = [net.input(1, 4, dtype="float32"), w]
    net.op("FULLY_CONNECTED", operands, net.tensor("float32", (1, 2)), "FullyConnectedOptions")
    assert "a float model" in cause(capfd, "inspect", net.save(tmp_path / "model.tflite"))


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda values: values.view(np.uint8), "has the type u8, but the model's is i8"),
        (lambda values: values.astype(np.float32), "has the type f32"),
        (lambda values: values.ravel()[1:], "has the shape [4607]"),
        (lambda values: np.concatenate([values, values]), "has the shape [2, 24, 24, 8]"),
        (lambda values: values.transpose(0, 3, 1, 2), "its layout is not that of the model's"),
    ],
)
def test_a_tensor_of_the_wrong_type_or_size(small, capfd, spoil, why):
    tensors = small.dump()
    dump = small.save(tensors | {small.key(1): spoil(tensors[small.key(1)])})
    error = cause(capfd, "explain", small.path, dump)
    assert why in error and small.key(1) in error


def test_a_batch_that_changes_within_the_dump(tmp_path):
    net = Network()
    x = net.input(1, 6)
    y = net.dense(x, 4)
    x.signature, y.signature = (-1, 6), (-1, 4)
    with pytest.raises(models.ModelError, match=r"gives i8 \[2, 4\], but the dump has i8 \[3, 4\]"):
        models.explain(
            net.save(tmp_path / "m.tflite"), {0: net.values((2, 6)), 3: net.values((3, 4))}
        )


def test_a_dump_of_another_model(small, capfd):
    tensors, weights = small.dump(), small.net.operators[0][1][1]
    renamed = {f"other/{key}": values for key, values in tensors.items()}
    renamed |= {key: tensors[key] for key in (small.net.inputs[0].name, small.key(6))}
    for dump in renamed, tensors | {weights.name: -weights.data}:
        assert "dump of another model" in cause(capfd, "explain", small.path, small.save(dump))
    twice = small.save(tensors | {"#0": np.flip(small.inputs[0])})
    assert "twice" in cause(capfd, "explain", small.path, twice)
    whole = tensors | {weights.name: weights.data, "#99": np.zeros(3)}
    assert "'#99'" in command(capfd, 0, "explain", small.path, small.save(whole))[0]


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_no_pickle_is_loaded(small, capfd):
    objects = np.array([MakesAFolder()])
    (small.folder / "board").mkdir()
    for name in "x.npy", "board/#0.npy":
        np.save(name, objects)
    (small.folder / "pickle.npz").write_bytes(pickle.dumps(MakesAFolder()))
    for dump in small.save({"#0": objects}), "board", "pickle.npz":
        assert "no pickle" in cause(capfd, "explain", small.path, dump)
    assert "no pickle" in cause(capfd, "run", small.path, "x.npy", "--as", "cmsis-nn")
    assert not (small.folder / "unpickled").exists()


def test_a_dump_that_is_cut_empty_or_one_array(small, capfd):
    dump = small.save(small.dump())
    dump.write_bytes(dump.read_bytes()[:5000])
    assert "truncated" in cause(capfd, "explain", small.path, dump)
    (small.folder / "board").mkdir()
    assert "holds no tensor" in cause(capfd, "explain", small.path, "board")
    np.save("x.npy", small.inputs[0])
    assert "a dump is an .npz" in cause(capfd, "explain", small.path, "x.npy")


def test_wrong_arguments(small, capfd):
    np.save("x.npy", small.inputs[0])
    np.save("float.npy", small.inputs[0].astype(np.float32))
    run = "run", small.path
    assert "is no runtime" in cause(capfd, *run, "x.npy", "--as", "tflite")
    assert "--as" in cause(capfd, *run, "x.npy")
    assert "has the type f32" in cause(capfd, *run, "float.npy", "--as", "cmsis-nn")
    assert "but 2 were given" in cause(capfd, *run, "x.npy", "x.npy", "--as", "cmsis-nn")
    assert "cannot start" in cause(
        capfd, "dump", small.path, "x.npy", "--as", "cmsis-nn", "-o", "d"
    )
    assert "is no dialect" in cause(capfd, "prove", small.path, "--dialect", "tf")


def test_no_output_replaces_an_input(small, capfd):
    np.save("x.npy", small.inputs[0])
    os.link(small.path, "link.npy")
    dump, run = small.save(small.dump()), ("run", small.path, "x.npy", "--as", "cmsis-nn")
    before = {path: path.read_bytes() for path in small.folder.iterdir()}
    for words in [
        (*run, "-o", "./x.npy"),
        (*run, "-o", "link.npy"),
        (*run, "-o", "both.npz", "--dump", "both.npz"),
        ("explain", small.path, dump, "--html", dump),
        ("inspect", small.path, "--save", small.path),
        ("dump", small.path, "x.npy", "-o", "x.npy"),
    ]:
        assert "reads or writes that file already" in cause(capfd, *words)
    assert {path: path.read_bytes() for path in small.folder.iterdir()} == before
