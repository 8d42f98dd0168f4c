"""An i8 convolution with one fault, as a --command. It needs only Python."""

import itertools
import json
import math
import sys
from typing import Any


def requantize(accumulator: int, ratio: float) -> int:
    """Multiplies in fixed point and rounds twice, as TFLite does."""
    fraction, shift = math.frexp(ratio)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, shift = 2**30, shift + 1
    high = ((accumulator << max(shift, 0)) * multiplier + 2**30) >> 31
    if shift >= 0:
        return high
    size = (abs(high) + (1 << (-shift - 1))) >> -shift if shift >= -31 else 0
    return size if high >= 0 else -size


def convolve(case: dict[str, Any]) -> list[int]:
    images, height, width, depth = case["shape"]
    channels, tall, wide, _ = case["w_shape"]
    down, across = case.get("stride", [1, 1])
    top, bottom, left, right = case.get("padding", [0, 0, 0, 0])
    zero_point, w_scales = case["zero_point"][0], case["w_scale"]
    rows = range(-top, height + bottom - tall + 1, down)
    columns = range(-left, width + right - wide + 1, across)
    y = []
    for image, row, column in itertools.product(range(images), rows, columns):
        patch: list[int] = []
        for i, j in itertools.product(range(row, row + tall), range(column, column + wide)):
            start = ((image * height + i) * width + j) * depth
            is_inside = 0 <= i < height and 0 <= j < width
            patch += case["x"][start : start + depth] if is_inside else [0] * depth
        for channel in range(channels):
            weights = case["w"][channel * len(patch) : (channel + 1) * len(patch)]
            total = sum((x - zero_point) * w for x, w in zip(patch, weights, strict=True))
            ratio = case["scale"][0] * w_scales[channel % len(w_scales)] / case["out_scale"][0]
            value = requantize(total + case["bias"][channel], ratio) + case["out_zero_point"][0]
            y.append(min(max(value, case.get("out_min", -128)), case.get("out_max", 127)))
    return y


def answer(case: dict[str, Any]) -> dict[str, Any]:
    if case["in"] != "i8" or max(case.get("dilation", [1])) > 1:
        return {"skip": "only i8, and no dilation"}
    return {"y": convolve(case)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
