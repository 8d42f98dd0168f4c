"""A --command that lets exactq answer, but for the one deviation that its argument names."""

import json
import math
import os
import subprocess
import sys
import time
from pathlib import Path

FAULT = sys.argv[1]
EXACTQ = Path(os.environ["EXACTQ_BUILD"]) / "exactq"


def deviate_on_zeros(case, answer):
    if FAULT == "refuses_zeros":
        return {"error": "division by zero"}
    scales = {"nan_scale_of_zeros": "nan", "other_scale_of_zeros": 2**-23}
    return answer | {"scale": scales[FAULT]} if FAULT in scales and "axis" not in case else answer


def change_question(case):
    if FAULT == "flushes_subnormals":
        return case | {"x": [0 if abs(float(x)) < 2**-126 else x for x in case["x"]]}
    if FAULT == "only_tosa_zero_points" and case["in"] in ("i16", "i32"):
        return case | {"zero_point": [0]}
    if FAULT == "symmetric_from_max_alone":
        return case | {"min": -abs(case["max"]), "max": abs(case["max"])}
    if FAULT == "range_need_not_hold_zero" and case["min"] > 0:
        return case | {"min": 0, "max": case["max"] - case["min"]}
    dropped = FAULT.removeprefix("drops:").split(",")
    return {key: value for key, value in case.items() if key not in dropped}


def change_channels(case, answer):
    if FAULT == "nan_in_a_channel_of_zeros" and len(set(answer["scale"])) > 1:
        answer["scale"] = ["nan" if s == 2**-126 else s for s in answer["scale"]]
    if FAULT == "symmetric_reaches_minus_128":
        answer["y"] = [-128 if y == -127 else y for y in answer["y"]]
    if FAULT == "clamps_to_the_narrowed_range" and "out_max" in case:
        answer["y"] = [min(y, case["out_max"]) for y in answer["y"]]
    return answer


def deviate(case, answer):
    values = [float(v) for v in case.get("x", [case.get("min"), case.get("max")])]
    if values and not any(values) and "zeros" in FAULT:
        return deviate_on_zeros(case, answer)
    if FAULT == "skips_all_but_0" and any(values):
        return {"skip": "not zero"}
    if FAULT == "refuses_ending_at_zero" and values[0] <= -1 and values[1] == 0:
        return {"error": "assertion failed"}
    if FAULT == "refuses_negative_ranges" and values[0] < values[1] < 0:
        return {"error": "assertion failed"}
    if FAULT == "negative_zero" and case["out"] == "f4e2m1":
        signs = [math.copysign(1, x * case["scale"][0]) for x in values]
        return {"y": [y or 0.0 * sign for y, sign in zip(answer["y"], signs, strict=True)]}
    if FAULT == "raises_on_nan" and any(map(math.isnan, values)):
        raise ValueError("cannot convert NaN")
    if FAULT == "hangs_on_nan" and any(map(math.isnan, values)):
        time.sleep(600)
    if FAULT == "raises_on_negative_scales" and min(case["scale"]) <= 0:
        raise ValueError("the scale must be positive")
    return change_channels(case, answer) if "axis" in case else answer


with subprocess.Popen(
    [EXACTQ, "eval", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
) as right:
    for case in map(json.loads, sys.stdin):
        print(json.dumps(change_question(case)), file=right.stdin, flush=True)
        print(json.dumps(deviate(case, json.loads(right.stdout.readline()))), flush=True)
