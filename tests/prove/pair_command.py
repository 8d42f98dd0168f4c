"""xnnpack's mul of i8 as a --command, with the fault that the variable FAULT names."""

import json
import os
import sys

import numpy as np


def answer(case, fault):
    x = np.array(case["x"]).reshape(case["shape"])
    w = np.array(case["w"]).reshape(case["w_shape"])
    if fault == "takes_one_shape" and x.shape != w.shape:
        return {"skip": "no broadcasts"}
    if fault == "skips_one_row" and x.ndim == 2 and x.shape[1] == 77:
        return {"skip": "not this length"}
    scale, w_scale, out_scale = (np.float32(case[k][0]) for k in ("scale", "w_scale", "out_scale"))
    product = (x - case["zero_point"][0]) * (w - case["w_zero_point"][0])
    y = np.rint(product.astype(np.float32) * (scale * w_scale / out_scale)).astype(int)
    if fault == "one_pair_in_a_broadcast_tail" and w.size == 1 < x.size:
        tail = x.size // 4 * 4
        y[tail:] += (x[tail:] == 17) & (w == -5)
    return {"y": np.clip(y + case["out_zero_point"][0], -128, 127).ravel().tolist()}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line), os.environ.get("FAULT"))), flush=True)
