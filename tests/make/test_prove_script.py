"""What `make prove` sweeps, and when it says that all was equal."""

import json

import pytest
from helpers import ops_and_dialects

from scripts.common import SetupError
from scripts.prove import main as prove
from scripts.prove.parameters import AWKWARD, nearest_valid, parameter_sets, parameters_by_op

RECORD = {"kind": "proof", "shard": 1, "shards": 1, "emulated": False, "seconds": 1.0}
RECORD |= {"inputs": 256, "differing": 0, "complete": True, "sets": [{}]}


@pytest.mark.parametrize("awkward", AWKWARD)
def test_every_dialect_of_an_element_wise_op_is_swept(awkward):
    swept = {(entry["op"], entry["dialect"]) for entry in parameter_sets(awkward)}
    listed = {(words[0], words[-1]) for words in ops_and_dialects()} - {("rescale", "tflite-16x8")}
    assert swept == {pair for pair in listed if pair[0] in parameters_by_op(awkward)}


def test_negative_scales_and_epilogues_are_swept():
    sets = parameter_sets(AWKWARD[0])
    negative = {entry["op"] for entry in sets if entry.get("scale", [1])[0] < 0}
    assert negative == {"quantize", "dequantize"}
    assert {"tflite", "xnnpack"} <= {entry["dialect"] for entry in sets if "bias" in entry}


def test_a_dialect_that_takes_no_parameters_stops_the_run():
    with pytest.raises(SetupError, match="quantize novel"):
        nearest_valid({"op": "quantize", "dialect": "novel"})


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    """Sweeps with a stand-in for exactq that prints this record."""
    program = tmp_path / "exactq"
    monkeypatch.setattr(prove, "EXACTQ", program)
    monkeypatch.setattr(prove, "RECORDS", tmp_path / "records")
    monkeypatch.setattr(prove, "stamp", dict)

    def run(status, **changes):
        program.write_text(f"#!/bin/sh\necho '{json.dumps(RECORD | changes)}'\nexit {status}\n")
        program.chmod(0o755)
        return prove.sweep("scalar", [{}], sample=False)

    return run


@pytest.mark.parametrize(
    "changes", [{"complete": False}, {"sets": [{"skipped": "why"}]}, {"inputs": 0}]
)
def test_a_sweep_that_left_something_out_has_not_passed(sweep, capsys, changes):
    assert sweep(0, **changes) == 2
    assert "all equal" not in capsys.readouterr().out


def test_a_later_pass_does_not_replace_the_record_of_a_failure(sweep, tmp_path):
    assert (sweep(1), sweep(0)) == (1, 0)
    results = [json.loads(file.read_text())["result"] for file in tmp_path.glob("records/*")]
    assert sorted(results) == ["failed", "passed"]
