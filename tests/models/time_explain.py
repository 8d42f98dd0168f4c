"""Usage: time_explain.py [MODEL]

Prints a row for `make bench`: the CPU time of explaining a model, beside one run of LiteRT's
reference kernels. The default model has the shapes of person_detect, and random weights."""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import networks
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from exactq import models
from exactq.models.tflite_runtimes import with_outputs
from scripts.bench.timing import Contender, time_in_turns

PEER = "litert-reference"


def cpu_ns():
    """That of the reference's process counts too."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time_ns() + 1e9 * (children.ru_utime + children.ru_stime)


def contender(name, work):
    def timed(calls):
        start = cpu_ns()
        for _ in range(calls):
            work()
        return (cpu_ns() - start) / calls

    return Contender(name, timed)


def measure(path, dump):
    interpreter = Interpreter(
        model_content=with_outputs(path.read_bytes(), []),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        num_threads=1,
    )
    interpreter.allocate_tensors()
    noise, inputs = networks.Network(), {}
    for tensor in interpreter.get_input_details():
        inputs[tensor["index"]] = noise.values(tensor["shape"], tensor["dtype"])
        interpreter.set_tensor(tensor["index"], inputs[tensor["index"]])
    models.dump(path, inputs, PEER, save=dump)
    assert PEER in models.explain(path, dump).runtimes
    ours = contender("exactq", lambda: models.explain(path, dump))
    timings = time_in_turns([ours, contender(PEER, interpreter.invoke)], 0)
    own, peer = timings["exactq"], timings[PEER]
    return {
        "case": path.stem,
        "ns": own.ns,
        "spread": own.spread,
        "samples": own.samples,
        "peers": {PEER: peer.ns},
        "peer_spreads": {PEER: peer.spread},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        built = Path(name) / "mobilenet.tflite"
        model = Path(sys.argv[1]) if sys.argv[1:] else networks.mobilenet().save(built)
        print(json.dumps(measure(model, Path(name) / "dump.npz")))
