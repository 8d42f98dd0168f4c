"""The section `explain`: a whole model's explanation, beside one run of LiteRT's reference kernels.

It runs in the Python of `make test-long`, which has LiteRT, as `python -m scripts.bench.models`."""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from scripts.bench.sections import judge
from scripts.bench.settings import Settings
from scripts.bench.timing import Contender, time_in_turns
from scripts.common import BUILD, ROOT, Json, SetupError, attempt, build, output_of

PYTHON = BUILD / "python-long/bin/python"
PEER = "litert-reference"
GOAL = {PEER: 200.0}


def explain(run: Settings) -> Iterator[Json]:
    if run.cases_were_named:
        return
    if not PYTHON.exists():
        print("bench: explain not run: `make test-long` installs what it needs", file=sys.stderr)
        return
    build(BUILD, "exactq_cli")
    model = os.environ.get("BENCH_MODEL")
    if not model:
        model = str(BUILD / "bench/mobilenet.tflite")
        output_of(PYTHON, "-B", "tests/models/networks.py", model)
    settings = {"PYTHONPATH": str(ROOT / "python"), "EXACTQ_BUILD": str(BUILD)}
    done = attempt(PYTHON, "-B", "-m", __name__, Path(model).resolve(), **settings)
    if done.returncode != 0:
        raise SetupError(f"cannot time {model}: {done.stderr.strip().splitlines()[-1]}")
    yield json.loads(done.stdout)


def cpu_ns() -> float:
    """That of the reference's process counts too."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time_ns() + 1e9 * (children.ru_utime + children.ru_stime)


def contender(name: str, work: Callable[[], object]) -> Contender:
    def timed(calls: int) -> float:
        start = cpu_ns()
        for _ in range(calls):
            work()
        return (cpu_ns() - start) / calls

    return Contender(name, timed)


def measure(path: Path, dump: Path) -> Json:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    from exactq import models
    from exactq.models.tflite_runtimes import with_outputs

    interpreter = Interpreter(
        model_content=with_outputs(path.read_bytes(), []),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        num_threads=1,
    )
    interpreter.allocate_tensors()
    random, inputs = np.random.default_rng(0), {}
    for tensor in interpreter.get_input_details():
        inputs[tensor["index"]] = random.integers(-128, 128, tensor["shape"]).astype(
            tensor["dtype"]
        )
        interpreter.set_tensor(tensor["index"], inputs[tensor["index"]])
    models.dump(path, inputs, PEER, save=dump)
    if PEER not in models.explain(path, dump).runtimes:
        raise SetupError(f"the run of {PEER} is not explained")
    ours = contender("exactq", lambda: models.explain(path, dump))
    timings = time_in_turns([ours, contender(PEER, interpreter.invoke)], 0)
    own, peer = timings["exactq"], timings[PEER]
    return {
        "case": f"explain {path.stem}",
        "ns": own.ns,
        "spread": own.spread,
        "samples": own.samples,
        "peers": {PEER: peer.ns},
        "peer_spreads": {PEER: peer.spread},
        "goals": judge(own.ns, {PEER: peer.ns}, GOAL),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measure(Path(sys.argv[1]), Path(folder) / "dump.npz")))
