"""The package's `exactq` command: which lines Python takes, and that C gets the rest unchanged."""

import sys
import types

import pytest

from exactq import ExactqError
from exactq import __main__ as command


@pytest.mark.parametrize(
    ("line", "module"),
    [
        ("explain m.tflite dump.npz", "exactq.models.cli"),
        ("explain --help", "exactq.models.cli"),
        ("explain M.GGUF m.safetensors", "exactq.blocks.cli"),
        ("run m.onnx x.npy", "exactq.models.cli"),
        ("diff --as onnxruntime here.onnx x.npy", "exactq.models.cli"),
        ("prove m.tflite --kernel k.so", "exactq.models.cli"),
        ("prove rescale --source f.c --all-parameters", "exactq.proofs.cli"),
        ("prove rescale --function f", "exactq.proofs.cli"),
        ("prove quantize --command here.onnx", None),
        ("run quantize x.npy", None),
        ("run", None),
        ("", None),
    ],
)
def test_a_line_goes_to_its_module_and_the_program_alone_says_so(
    line, module, tmp_path, monkeypatch, exactq
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.onnx").touch()
    assert command.module_for(line.split()) == module
    done = exactq.run(line)
    assert ("pip install" in done.stderr) == bool(module)
    assert done.returncode == 2


@pytest.mark.parametrize("line", ["--version", "check quantize --dialect nobody"])
def test_the_program_answers_for_itself(line, exactq, exactq_package):
    direct, through = exactq.run(line), exactq_package.run(line)
    assert through.returncode == direct.returncode
    assert (through.stdout, through.stderr) == (direct.stdout, direct.stderr)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (ExactqError("m.onnx is cut short"), "exactq: m.onnx is cut short\n"),
        (ModuleNotFoundError(name="onnx"), "needs the Python module onnx"),
        (ZeroDivisionError(), "Traceback"),
    ],
)
def test_no_error_reads_as_a_finding(error, said, monkeypatch, capsys):
    def fail(_argv):
        raise error

    monkeypatch.setitem(sys.modules, "exactq.models.cli", types.SimpleNamespace(main=fail))
    monkeypatch.setattr(sys, "argv", ["exactq", "inspect", "m.onnx"])
    assert command.main() == 2
    assert said in capsys.readouterr().err
