"""`make prove`: every dialect of the element-wise kernels, on awkward parameters, on every target.

Native targets get every input, and emulated ones a sample of the wide ones.
Records go to build/prove/.

PROVE=quick        a sample with the first parameters, and two full sweeps on this CPU
PROVE_TARGETS      the targets to use (default: all)
PROVE_SHARD=I/N    one slice of the inputs
REQUIRE_TARGETS    targets that fail the run if they cannot run here
JOBS               the cores to use
"""

import json
import os
import subprocess

from scripts.checkout import stamp
from scripts.common import BUILD, EXACTQ, Json, SetupError, cores, list_setting, now, write_json
from scripts.prove.parameters import AWKWARD, SHORTCUTS, parameter_sets
from scripts.targets import ISAS, listed_targets

RECORDS = BUILD / "prove"
SWEPT_WHEN_QUICK = [("quantize", "onnx"), ("requantize", "tflite")]
# All pairs are tried even in a sample, which takes an emulator seconds.
QUICK_PAIRS = [("add", "xnnpack"), ("mul", "tflite")]
STATUSES = {"passed": 0, "failed": 1, "interrupted": 2}


def kernel_of(entry: Json) -> tuple[str, str]:
    return entry["op"], entry["dialect"]


def result_of(record: Json, status: int) -> str:
    """A sweep has passed only if it finished and judged every set."""
    if status == 1 or record["differing"] or any("failure" in entry for entry in record["sets"]):
        return "failed"
    judged = record["inputs"] and not any("skipped" in entry for entry in record["sets"])
    return "passed" if record["complete"] and judged else "interrupted"


def sweep(target: str, sets: list[Json], *, sample: bool) -> int:
    """Runs one sweep, keeps its record and prints its row. Returns its exit status."""
    started, sources = now(), stamp()
    command = [str(EXACTQ), "prove", "--json", "--everywhere", "--sets", "-", "--target", target]
    command += ["--shard", os.environ.get("PROVE_SHARD") or "1/1", "--jobs", str(cores())]
    command += ["--save", str(RECORDS / f"{target}-wrong.jsonl"), *["--sample"] * sample]
    lines = "".join(json.dumps(entry) + "\n" for entry in sets)
    done = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode not in (0, 1):
        print(f"{target:9} did not finish")
        return 2
    record = json.loads(done.stdout) | {"started": started.isoformat(timespec="seconds")} | sources
    result = record["result"] = result_of(record, done.returncode)
    name = f"{target}-{record['kind']}-{len(sets)}-sets-{record['shard']}-of-{record['shards']}"
    if result == "failed":
        # A later run that passes must not replace it.
        name += f"-failed-{started:%Y%m%dT%H%M%S}"
    write_json(RECORDS / f"{name}.json", record)
    words = {"passed": "all equal", "failed": f"WRONG: {record.get('replay', '')}"}
    print(
        f"{target:9} {'emulated' if record['emulated'] else 'native':9} {record['kind']:7}"
        f"{len(sets):5} {record['inputs']:17,} {record['differing']:10,} "
        f"{record['seconds']:7.1f}  {words.get(result, 'NOT ALL JUDGED')}",
        flush=True,
    )
    return STATUSES[result]


def main() -> int:
    mode = os.environ.get("PROVE") or "all"
    if mode not in ("all", "quick"):
        raise SetupError(f"PROVE: must be all or quick, not {mode}")
    quick, named, listing = mode == "quick", list_setting("PROVE_TARGETS", ISAS), listed_targets()
    sets = [
        entry for awkward in AWKWARD[: 1 if quick else None] for entry in parameter_sets(awkward)
    ]
    if quick:
        sets = [entry for entry in sets if "w_type" not in entry or kernel_of(entry) in QUICK_PAIRS]
    else:
        sets += SHORTCUTS
    RECORDS.mkdir(exist_ok=True)
    print(
        f"{'target':19} {'kind':7}{'sets':>5} {'inputs':>17} {'differing':>10} seconds", flush=True
    )
    statuses = []
    for name in named or ISAS:
        target = listing[name]
        if target["available"]:
            statuses.append(sweep(name, sets, sample=quick or target["emulated"]))
        else:
            print(f"{name:9} not run: {target['reason']}")
            if target["required"] or named:
                statuses.append(2)
    if quick and not named:
        chosen = [
            next(entry for entry in sets if kernel_of(entry) == pair) for pair in SWEPT_WHEN_QUICK
        ]
        statuses.append(sweep("native", chosen, sample=False))
    return max(statuses, default=2)
