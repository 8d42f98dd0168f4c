"""Block kernels for --command, as people write them in NumPy. The argument names a mistake to make.

They follow ggml for its own formats, ocp for MX and torchao for nvfp4, and skip the other formats.
"""

import json
import sys

import numpy as np

FAULT = sys.argv[1] if __name__ == "__main__" else "none"
F32 = np.float32
# An element's fraction bits, least normal exponent and largest value.
E2M1, E4M3 = (1, 0, 6), (3, -6, 448)
MX = {"mxfp4": E2M1, "mxfp8_e4m3": E4M3, "mxfp6_e3m2": (2, -2, 28)}
E2M1_VALUES = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6], F32)


def floats(values):
    return np.array([float(value) for value in values], F32)


def inverse(d):
    return np.where(d == 0, F32(0), F32(1) / d)


def floor_log2(a):
    return np.where(a == 0, -999, np.frexp(a)[1] - 1)


def magnitude(x):
    a = np.abs(x[:, :-1] if FAULT == "peak-misses-the-last" else x).max(axis=1, keepdims=True)
    if FAULT == "tail-keeps-a-scale" and len(a) > 16 and len(a) % 16 == 1:
        a[-1] = a[-2]
    if FAULT == "blocks-in-8-bits":
        a = a[np.arange(len(a)) % 256]
    return a


def f16_bytes(d):
    stored = d.astype("<f2")
    if FAULT == "f16-saturates":
        stored = np.clip(d, -65504, 65504).astype("<f2")
    if FAULT == "f16-flushes":
        stored = np.where(np.abs(stored) < 2.0**-14, stored * 0, stored)
    if FAULT == "f16-ties-away":
        stored = (d.astype(np.float64) * (1 + 2.0**-30)).astype("<f2")
    return stored.view(np.uint8)


def nibbles(codes):
    codes = codes.astype(np.uint8)
    if FAULT == "nibbles-side-by-side":
        return codes[:, ::2] | codes[:, 1::2] << 4
    return codes[:, :16] | codes[:, 16:] << 4


def q8(x, has_sum):
    a = magnitude(x)
    d = a / F32(127)
    r = inverse(d.astype(np.float16).astype(F32) if FAULT == "uses-the-stored-scale" else d)
    if FAULT == "like-avx2":
        r = np.where(a == 0, F32(0), F32(127) / a)
    v = np.nan_to_num(x / d if FAULT == "divides" else x * r).astype(np.float64)
    codes = np.rint(v) if FAULT in ("like-neon", "like-avx2") else np.trunc(v + np.copysign(0.5, v))
    if FAULT == "adds-a-half-in-f32":
        codes = np.trunc((v + np.copysign(0.5, v)).astype(F32))
    factor = d.astype(np.float16).astype(F32) if FAULT == "sums-with-the-stored-scale" else d
    total = [f16_bytes(factor * (codes.sum(axis=1, keepdims=True).astype(F32) + 0))] * has_sum
    return [f16_bytes(d), *total, codes.astype(np.int8).view(np.uint8)]


def q4_0(x):
    searched = x[:, ::-1] if FAULT == "last-peak-wins" else x
    peak = np.take_along_axis(searched, np.abs(searched).argmax(axis=1)[:, None], 1)
    d = (peak if FAULT == "zero-keeps-its-sign" else peak + F32(0)) / F32(-8)
    v = x.astype(np.float64) * inverse(d) if FAULT == "fuses" else x * inverse(d)
    codes = np.trunc((v + F32(8.5)).astype(F32))
    return [f16_bytes(d), nibbles(codes % 16 if FAULT == "wraps" else np.minimum(codes, 15))]


def q4_1(x):
    searched = x[:, ::-1] if FAULT == "last-minimum-wins" else x
    m = np.take_along_axis(searched, searched.argmin(axis=1)[:, None], 1)
    d = (np.take_along_axis(x, x.argmax(axis=1)[:, None], 1) - m + F32(0)) / F32(15)
    return [f16_bytes(d), f16_bytes(m), nibbles(np.minimum((x - m) * inverse(d) + F32(0.5), 15))]


def ggml_mxfp4(x):
    a = magnitude(x)
    rounded = np.floor(np.log2(a.astype(np.float64)).astype(F32))
    e = np.clip((floor_log2(a) if FAULT == "like-ocp" else rounded) - 2, -127, 127).astype(int)
    v = np.abs(np.ldexp(x.astype(np.float64), -e))
    v = nearest(v, E2M1) if FAULT == "like-ocp" else v
    codes = np.abs(v[:, :, None] - E2M1_VALUES).argmin(axis=2)
    return [(e + 127).astype(np.uint8), nibbles(codes + 8 * ((x < 0) & (codes > 0)))]


def nearest(v, element):
    bits, least, largest = element
    step = np.ldexp(1.0, np.maximum(floor_log2(np.abs(v)), least) - bits)
    q = np.rint(v / step) * step
    if FAULT == "elements-flush":
        q = np.where(np.abs(q) < 2.0**least, q * 0, q)
    if FAULT == "rounds-through-f16":
        q = np.rint(v.astype(np.float16) / step) * step
    q = q if FAULT == "does-not-saturate" else np.clip(q, -largest, largest)
    return q + 0 if FAULT == "loses-minus-zero" else q


def mx(x, element):
    a, largest = magnitude(x), F32(element[2])
    e = floor_log2(a) - floor_log2(largest)
    if FAULT == "logarithm-in-f32":
        e = np.floor(np.log2(a.astype(np.float64)).astype(F32)) - floor_log2(largest)
    if FAULT == "like-nvidia":
        e = np.ceil(np.log2((a / largest).astype(np.float64)))
    e = np.clip(e, -126 if FAULT == "scale-stays-normal" else -127, 127).astype(int)
    return {"y": nearest(np.ldexp(x, -e), element), "scale": np.ldexp(1.0, e)}


def nvfp4(x, t):
    if t is None:
        t = np.abs(x.ravel()[: 512 if FAULT == "tensor-peak-stops" else None]).max() / F32(2688)
        t = t or F32(1)
    t = F32(t)
    s = nearest(np.maximum(magnitude(x) / F32(6) / t, F32(2**-6)), E4M3).astype(F32)
    v = x / (s * t) if FAULT == "divides" else x * (F32(1) / t / s)
    return {"y": nearest(v, E2M1), "scale": s, "tensor_scale": float(t)}


def quantize(case):
    name = case["format"]
    x = floats(case["x"]).reshape(-1, 16 if name == "nvfp4" else 32)
    if not case["dialect"].startswith("ggml"):
        return nvfp4(x, case.get("tensor_scale")) if name == "nvfp4" else mx(x, MX[name])
    others = {"q4_0": q4_0, "q4_1": q4_1, "mxfp4": ggml_mxfp4}
    parts = q8(x, name == "q8_1") if name in ("q8_0", "q8_1") else others[name](x)
    return {"bytes": np.hstack(parts).tobytes().hex()}


def f16_at(blocks, start):
    value = blocks[:, start : start + 2].copy().view("<f2").astype(F32)
    return np.where(np.abs(value) < 2.0**-14, value * 0, value) if FAULT == "f16-flushes" else value


def q4_k_values(blocks):
    c = blocks[:, 4:16]
    high = c[:, :4] if FAULT == "minimums-take-the-scales-bits" else c[:, 4:8]
    scales = np.hstack([c[:, :4] & 63, c[:, 8:] & 15 | c[:, :4] >> 6 << 4])
    mins = np.hstack([c[:, 4:8] & 63, c[:, 8:] >> 4 | high >> 6 << 4])
    codes = (blocks[:, 16:].reshape(-1, 4, 1, 32) >> np.uint8([[0], [4]]) & 15).reshape(-1, 8, 32)
    return (f16_at(blocks, 0) * scales)[..., None] * codes - (f16_at(blocks, 2) * mins)[..., None]


def q4_0_values(blocks):
    d, codes = f16_at(blocks, 0), np.hstack([blocks[:, 2:] & 15, blocks[:, 2:] >> 4]).astype(F32)
    return d * codes - d * 8 if FAULT == "multiplies-first" else d * (codes - 8)


def dequantize(case):
    if "bytes" in case:
        size, values = {"q4_0": (18, q4_0_values), "q4_K": (144, q4_k_values)}[case["format"]]
        return {
            "y": values(np.frombuffer(bytes.fromhex(case["bytes"]), np.uint8).reshape(-1, size))
        }
    s, t = floats(case["scale"])[:, None], F32(case.get("tensor_scale", 1))
    q = floats(case["x"]).reshape(len(s), -1)
    if FAULT == "least-scale-is-zero":
        s = np.where(s == 2.0**-127, F32(0), s)
    return {"y": q * s * t if FAULT == "tensor-scale-last" else q * (s * t)}


def answer(case):
    if 0 in case["shape"]:
        return {"skip": "empty"}
    try:
        result = (quantize if case["op"] == "block_quantize" else dequantize)(case)
    except KeyError:
        return {"skip": "another format"}
    return {
        key: [v if np.isfinite(v) else str(v) for v in value.ravel().tolist()]
        if isinstance(value, np.ndarray)
        else value
        for key, value in result.items()
    }


if __name__ == "__main__":
    np.seterr(all="ignore")
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
