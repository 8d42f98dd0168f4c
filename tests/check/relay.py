"""A --command that lets exactq answer, but for the one deviation that its argument names."""

import json
import math
import os
import subprocess
import sys
import time

FAULT = sys.argv[1]
EXACTQ = os.path.join(os.environ["EXACTQ_BUILD"], "exactq")


def deviate(case, answer):
    values = [float(v) for v in case.get("x", [case.get("min"), case.get("max")])]
    zeros = bool(values) and not any(values)
    if FAULT == "refuses_zeros" and zeros:
        return {"error": "division by zero"}
    if FAULT == "nan_scale_of_zeros" and zeros and "axis" not in case:
        return answer | {"scale": "nan"}
    if FAULT == "other_scale_of_zeros" and zeros and "axis" not in case:
        return answer | {"scale": 2**-23}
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
    return answer


with subprocess.Popen(
    [EXACTQ, "eval", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
) as right:
    for case in map(json.loads, sys.stdin):
        dropped = FAULT.removeprefix("drops:").split(",")
        asked = {key: value for key, value in case.items() if key not in dropped}
        print(json.dumps(asked), file=right.stdin, flush=True)
        print(json.dumps(deviate(case, json.loads(right.stdout.readline()))), flush=True)
