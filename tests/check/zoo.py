"""A kernel for --command, as people write one in NumPy. Its argument names a mistake to make.

It follows onnx in quantize, dequantize and dynamic_quantize, and rescales as the case's dialect,
tflite or tflite-single, does.
"""

import json
import math
import sys

import numpy as np

FAULT = sys.argv[1]
INTEGERS = {"i8": np.int8, "u8": np.uint8, "i16": np.int16, "u16": np.uint16, "i32": np.int32}


def wrapped_at(name):
    """`channels_1024` makes a counter of channels wrap at 1024."""
    prefix, _, limit = FAULT.rpartition("_")
    return int(limit) if prefix == name else 2**62


def channels_of(case):
    index, shape = np.arange(len(case["x"])), case["shape"]
    if "axis" not in case or not case["x"]:
        return index * 0
    axis = case["axis"] % len(shape)
    if FAULT == "axis_minus_3" and case["axis"] == -3:
        axis += 1
    if FAULT == "first_equal_dimension":
        axis = shape.index(shape[axis])
    inner = math.prod(shape[axis + 1 : 5 if FAULT == "five_dimensions" else None])
    index %= wrapped_at("elements")
    channels = index // min(inner, wrapped_at("inner")) % shape[axis] % wrapped_at("channels")
    if FAULT == "equal_ends_mean_one_scale" and case["scale"][0] == case["scale"][-1]:
        channels *= len(set(case["zero_point"])) > 1
    channels[index // (inner * shape[axis]) >= wrapped_at("rows")] = 0
    return channels % len(case["zero_point"])


def zero_points_of(case):
    points = list(case["zero_point"])
    for i in range(1, len(points)):
        if FAULT == "zero_point_cached_by_scale" and case["scale"][i] == case["scale"][i - 1]:
            points[i] = points[i - 1]
    return np.array(points, np.int64)[channels_of(case)]


def saturate(case, y):
    limits = np.iinfo(INTEGERS[case["out"]])
    return np.clip(y, limits.min, limits.max).astype(np.int64).tolist()


def rounds_away(quotient):
    count = len(quotient)
    index = np.arange(count)
    return {
        "large_negative_ties": quotient < -100,
        "last_of_a_long_tensor": (index == count - 1) & (count > 4096),
        "first_of_a_later_chunk": (index % 8192 == 0) & (index > 0),
        "one_lane_of_64": index % 64 == 47,
        "tail_of_31": (index >= count - 31) & (count % 32 == 31) & (count > 256),
    }.get(FAULT, False)


def quantize(case):
    x, scale = np.float32(case["x"]), np.float32(case["scale"])[channels_of(case)]
    quotient = (x / scale).astype(float)
    if FAULT == "reciprocal_and_one_correction":
        guess = x * (1 / scale)
        refined = guess + (x - guess * scale) * (1 / scale)
        quotient = np.where((abs(x) > 1e-9) & (abs(guess) < 200), refined, quotient)
    if FAULT == "quotient_in_16_16":
        quotient = np.rint(quotient * 2**16) / 2**16
    away = np.trunc(quotient + np.copysign(0.5, quotient))
    level = np.where(rounds_away(quotient), away, np.rint(quotient))
    if FAULT == "saturates_to_16_bits_first":
        level = np.clip(level, -(2**15), 2**15 - 1) if case["out"] == "i16" else level
    y = level + zero_points_of(case)
    return {"y": saturate(case, y.astype("f4").astype(float) if FAULT == "adds_in_f32" else y)}


def dequantize(case):
    difference = np.array(case["x"], np.int64) - zero_points_of(case)
    factor = difference.astype("f8" if FAULT == "product_in_f64" else "f4")
    y = (factor * np.float32(case["scale"])[channels_of(case)]).astype("f4")
    if FAULT == "flushes_results":
        y[abs(y) < 2.0**-126] = 0
    return {"y": [value if math.isfinite(value) else str(value) for value in y.tolist()]}


def dynamic_quantize(case):
    x = np.float32(case["x"])
    seen = x[: wrapped_at("range_of_first")]
    if FAULT == "range_misses_a_long_tail" and len(x) > 1024:
        seen = x[: len(x) // 16 * 16]
    low, high = seen.min(initial=0), seen.max(initial=0)
    scale = (high - low) / np.float32(255) or np.float32(1)
    point = int(np.clip(np.rint(-low / scale), 0, 255))
    chosen = {"scale": [scale], "zero_point": [point]}
    return quantize(case | chosen) | {"scale": float(scale), "zero_point": point}


def round_twice(x, multiplier, shift):
    product = (x << max(shift, 0)) * multiplier
    high = (product + 2**30 - (FAULT == "high_half_ties_away" and product < 0)) >> 31
    right = min(max(-shift, 0), 30 if FAULT == "shifts_30_at_most" else 31)
    half = (1 << right) >> 1
    return (high + half - (high < 0 < right)) >> right


def round_once(x, multiplier, shift):
    product = x * multiplier
    if FAULT == "product_in_53_bits":
        product = int(float(product))
    if FAULT == "drops_low_partial_product":
        product -= (x & 0xFF) * (multiplier & 0xFF)
    return (product + (1 << (30 - shift))) >> (31 - shift)


def rescale(case):
    multiply = round_twice if case["dialect"] == "tflite" else round_once
    differences = (np.array(case["x"], np.int64) - zero_points_of(case)).tolist()
    y = [
        multiply(x, case["multiplier"][channel], case["shift"][channel])
        for x, channel in zip(differences, channels_of(case).tolist(), strict=True)
    ]
    return {"y": saturate(case, np.array(y, np.int64) + case["out_zero_point"])}


def answer(case):
    if not {case["in"], case["out"]} <= {"f32", *INTEGERS}:
        return {"skip": "only f32 and plain integers"}
    if case["op"] == "dynamic_quantize" and (case["out"] != "u8" or "axis" in case):
        return {"skip": "only u8 per tensor"}
    ops = (quantize, dequantize, dynamic_quantize, rescale)
    return next(op for op in ops if op.__name__ == case["op"])(case)


np.seterr(all="ignore")
for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
