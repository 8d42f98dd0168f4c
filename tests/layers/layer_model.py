"""The layers a second time, in fractions and decimals. As a program, it is a sound --command."""

import itertools
import json
import math
import sys
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np

HALF = Fraction(1, 2)
I32_MAX = 2**31 - 1
RANGES = {"i8": (-128, 127), "u8": (0, 255), "i16": (-32768, 32767)}


def two(exponent):
    return Fraction(2) ** exponent


def exponent_of(value):
    """The k of value = q * 2^k, with 1/2 <= |q| < 1."""
    value = abs(Fraction(value))
    k = value.numerator.bit_length() - value.denominator.bit_length()
    return k + (value >= two(k))


def rounded(value, bits, least):
    unit = two(max(exponent_of(value) - bits, least))
    return round(value / unit) * unit


def f32(value):
    return rounded(Fraction(value), 24, -149)


def f64(value):
    return rounded(Fraction(value), 53, -1074)


def rup(value):
    return math.floor(value + HALF)


def rha(value):
    return rup(value) if value >= 0 else -rup(-value)


def held(value, low, high):
    return min(max(value, low), high)


def in_decimals(function, value):
    with localcontext() as context:
        context.prec = 70
        return Fraction(function(Decimal(value.numerator) / value.denominator))


def exp(value):
    return in_decimals(Decimal.exp, Fraction(held(value, -800, 800)))


def split(ratio):
    shift = exponent_of(ratio)
    m = rha(ratio * two(31 - shift))
    m, shift = (m // 2, shift + 1) if m > I32_MAX else (m, shift)
    return (m, shift) if m and shift >= -31 else (0, 0)


def rescale(n, m, shift, dialect):
    if dialect == "tflite-single":
        return rup(n * m * two(shift - 31))
    high = rup(n * m * two(max(shift, 0) - 31))
    return (rup if dialect == "neon-double" else rha)(high * two(min(shift, 0)))


def by_position(place, length, group):
    return "neon-double" if place < length // group * group else "tflite"


class Case:
    def __init__(self, fields):
        self.fields = fields
        self.op, self.dialect, self.type = fields["op"], fields["dialect"], fields["in"]
        self.x = np.array(fields["x"], dtype=np.int64).reshape(fields["shape"])
        self.w = np.array(fields.get("w", []), dtype=np.int64).reshape(fields.get("w_shape", [0]))
        self.s, self.so = f32(self.value("scale")), f32(self.value("out_scale"))
        self.z, self.zo = self.value("zero_point"), self.value("out_zero_point")

    def value(self, key, channel=0, default=0):
        values = self.fields.get(key, default)
        return values[channel % len(values)] if isinstance(values, list) else values

    def windows(self, height, width):
        """Each window as [row, column, channel], and which of its taps are not padding."""
        top, bottom, left, right = self.fields.get("padding", [0] * 4)
        stride, dilation = (self.fields.get(key, [1, 1]) for key in ("stride", "dilation"))
        padded = np.pad(self.x, [(0, 0), (top, bottom), (left, right), (0, 0)])
        inside = np.pad(np.ones(self.x.shape[1:3], bool), [(top, bottom), (left, right)])
        tall, wide = (height - 1) * dilation[0] + 1, (width - 1) * dilation[1] + 1
        for image in padded:
            for row in range(0, image.shape[0] - tall + 1, stride[0]):
                for column in range(0, image.shape[1] - wide + 1, stride[1]):
                    at = np.s_[row : row + tall : dilation[0], column : column + wide : dilation[1]]
                    yield image[at], inside[at]


def sums(c):
    """Rows of sums, with one for each output channel."""
    is_depthwise = c.op == "depthwise_conv2d"
    channels = c.w.shape[3 if is_depthwise else 0]
    zw = np.array([c.value("w_zero_point", i) for i in range(channels)])
    if c.op == "fully_connected":
        return (c.x.reshape(-1, c.w.shape[1]) - c.z) @ (c.w.T - zw)
    patches = [(x - c.z) * inside[..., None] for x, inside in c.windows(*c.w.shape[1:3])]
    if is_depthwise:
        copies = channels // c.x.shape[3]
        return [(d.repeat(copies, axis=2) * (c.w[0] - zw)).sum(axis=(0, 1)) for d in patches]
    return [d.ravel() @ (c.w.reshape(channels, -1).T - zw) for d in patches]


def requantize(c, a, channel, channels):
    sw = f32(c.value("w_scale", channel))
    wide, narrow = f64(c.s * sw / c.so), f32(f32(c.s * sw) / c.so)
    k = exponent_of(narrow) + (rha(narrow * two(15 - exponent_of(narrow))) == 2**15)
    in_floats = {
        "tflite-f64": rha(f64(a * wide)),
        "onnx": round(f32(f32(a) * narrow)),
        "xnnpack": round(f32(f32(a) * narrow)),
        "xnnpack-rndnu": rup(a * narrow),
        "xnnpack-rndnu16": rup(
            held(rup(a * two(k)), *RANGES["i16"]) * rha(narrow * two(15 - k)) * two(-15)
        ),
    }
    if c.dialect in in_floats:
        return in_floats[c.dialect]
    is_per_tensor = c.op == "fully_connected" and len(c.fields["w_scale"]) == 1
    if c.dialect == "tflite-legacy" and (c.type == "u8" or is_per_tensor):
        wide = f64(f32(c.s * sw) / c.so)
    m, shift = split(wide)
    if c.fields.get("bias_type") == "i64":
        return rup(a * min(rup(m * two(-16)), 32767) * two(shift - 15))
    is_vector = c.dialect == "tflite-optimized" and c.type == "i8"
    return rescale(a, m, shift, by_position(channel, channels, 8) if is_vector else c.dialect)


def with_weights(c):
    for row in sums(c):
        for channel, total in enumerate(row):
            a = int(total) + int(c.value("bias", channel))
            yield requantize(c, a, channel, len(row)) + c.zo


def inner_loop(c, shape):
    """The length of the optimized add's innermost loop, and whether it repeats one value."""
    x, w = (((1,) * len(shape) + each.shape)[-len(shape) :] for each in (c.x, c.w))
    axes = [("=" if a == b else "xw"[b == 1], n) for a, b, n in zip(x, w, shape, strict=True)]
    loops = [
        (kind, math.prod(n for _, n in same))
        for kind, same in itertools.groupby((each for each in axes if each[1] != 1), lambda a: a[0])
    ]
    kinds = "".join(kind for kind, _ in loops)
    fits = kinds.count("x") < 2 and kinds.count("w") < 2 and (c.type != "i16" or kinds == "=")
    return (loops[-1][1], kinds[-1] != "=") if loops and fits else (1, False)


def tflite_add(c, d, e, place, shape):
    sw = f32(c.value("w_scale"))
    k, t = 15 if c.type == "i16" else 20, 2 * max(c.s, sw)
    length, repeats = inner_loop(c, shape)
    group = 8 if c.type == "u8" or repeats else 16

    def inner(n, scale):
        m, shift = split(f64(scale / t))
        if c.dialect != "tflite-optimized" or place % length >= length // group * group:
            return rescale(n << k, m, shift, c.dialect)
        if group == 8:
            return math.floor(rup(n * m * two(k - 31)) * two(shift))
        return rup(math.floor(n * two(k + shift)) * m * two(-31))

    total = inner(d, c.s) + inner(e, sw) * (-1 if c.op == "sub" else 1)
    return rescale(total, *split(f64(t / (2**k * c.so))), c.dialect) + c.zo


def add(c, x, w, place, shape):
    zw = c.value("w_zero_point")
    if c.dialect.startswith("tflite"):
        return tflite_add(c, x - c.z, w - zw, place, shape)
    a, b = f32(c.s / c.so), f32(f32(c.value("w_scale")) / c.so)
    if c.dialect != "onnx":
        bits, rounding = (21, rup) if c.dialect == "xnnpack" else (22, rha)
        unit = two(exponent_of(max(a, b)) - bits)
        second = (w - zw) * round(b / unit) * (-1 if c.op == "sub" else 1)
        return rounding(((x - c.z) * round(a / unit) + second) * unit) + c.zo
    z = c.z
    long_axes = [axis for axis in range(-len(shape), 0) if shape[axis] > 1]
    if not long_axes or ((1,) * 8 + c.x.shape)[long_axes[-1]] == 1:
        x, z, a, w, zw, b = w, zw, b, x, z, a
    return round(f32(x * a + f32(w * b + f32(c.zo - f32(a * z + f32(b * zw))))))


def mul(c, x, w, _place, _shape):
    product, sw = (x - c.z) * (w - c.value("w_zero_point")), f32(c.value("w_scale"))
    narrow = f32(f32(c.s * sw) / c.so)
    ratio = narrow if c.dialect == "tflite-legacy" else f64(c.s * sw / c.so)
    return {
        "xnnpack": round(f32(product * narrow)) + c.zo,
        "xnnpack-rndnu": rup(product * narrow) + c.zo,
        "onnx": round(f32(f32(product * narrow) + c.zo)),
        "onnx-arm": round(f32(product * narrow + c.zo)),
    }.get(c.dialect, rescale(product, *split(ratio), c.dialect) + c.zo)


def two_operands(c):
    x, w = np.broadcast_arrays(c.x, c.w)
    for place, pair in enumerate(zip(x.ravel().tolist(), w.ravel().tolist(), strict=True)):
        yield (mul if c.op == "mul" else add)(c, *pair, place, x.shape)


def onnx_mean(c, total, n):
    return round(f32(f32(total - n * c.z) * f32(c.s / f32(n * c.so)))) + c.zo


def pool(c):
    is_global = c.fields["window"] == c.fields["shape"][1:3] and not any(
        c.fields.get("padding", [])
    )
    for window, inside in c.windows(*c.fields["window"]):
        for values in window[inside].T.tolist():
            if c.op == "max_pool2d":
                yield max(values)
            elif c.dialect == "tflite":
                yield rha(Fraction(sum(values), len(values)))
            elif is_global:
                yield onnx_mean(c, sum(values), len(values))
            else:
                total = 0
                for x in values:
                    total = f32(total + f32((x - c.z) * c.s))
                yield round(f32(f32(f32(total / len(values)) / c.so) + c.zo))


def mean(c):
    axes = tuple(sorted(axis % c.x.ndim for axis in c.fields["axes"]))
    totals = np.ravel(c.x.sum(axis=axes)).tolist()
    n = c.x.size // len(totals)
    r = f32(f32(c.s / c.so) * f32(Fraction(1, n)))
    m, shift = split(f64(c.s / c.so))
    j = min(n.bit_length() - 1, 31 + shift)
    is_optimized = (c.dialect, c.x.ndim, axes) == ("tflite-optimized", 4, (1, 2))
    for place, total in enumerate(totals):
        if c.dialect == "onnx":
            yield onnx_mean(c, total, n)
        elif c.dialect == "xnnpack":
            yield round(f32(f32(total * r) + f32(c.zo - f32(n * c.z * r))))
        elif c.dialect == "xnnpack-arm":
            yield round(f32(total * r + f32(c.zo - n * c.z * r)))
        elif is_optimized and c.type != "i16":
            v, channels = f32(f32(c.z * c.s) / c.so), c.x.shape[3]
            rounding = by_position(place % channels, channels, 16)
            scaled = rescale(total, *split(f32(c.s / f32(n * c.so))), rounding)
            yield scaled + c.zo - int(f32(v + (HALF if v >= 0 else -HALF)))
        else:
            yield rescale(total - n * c.z, (m << j) // n, shift - j, c.dialect) + c.zo


def times(a, b):
    return (a * b + 2**30) >> 31


EXP_FACTORS = [round(2**31 * exp(-two(j - 2))) for j in range(7)]


def fixed_exp(a, f):
    if a == 0:
        return I32_MAX
    rho = a % 2 ** (f - 2) - 2 ** (f - 2)
    t = (rho << 31 - f) + 2**28
    q = times(t, t)
    higher = times(rha(times(q, q) * two(-2)) + times(q, t), 715827883)
    result = 1895147668 + times(1895147668, t + rha((higher + q) * HALF))
    for j, factor in enumerate(EXP_FACTORS):
        if (rho - a) >> (f - 2 + j) & 1:
            result = times(result, factor)
    return result


def fixed_inverse(a):
    h = (a + 2**31) // 2
    y = 1515870810 + times(h, -1010580540)
    for _ in range(3):
        y += 4 * times(y, 2**29 - times(h, y))
    return y


def sum_in_f32(values):
    total = 0
    for value in values:
        total = f32(total + value)
    return total


def softmax_row(c, row):
    beta = f32(c.value("beta", default=1))
    if c.dialect == "tflite":
        m, shift = split(min(beta * c.s * 2**26, I32_MAX))
        radius = 31 * two(26 - shift)
        exps = [0 if -u > radius else fixed_exp(rescale(u, m, shift, "tflite"), 26) for u in row]
        total = sum(rha(e * two(-12)) for e in exps)
        b, bits = total.bit_length(), 16 if c.fields["out"] == "i16" else 8
        inverse = min(2 * fixed_inverse(total * two(32 - b) - 2**31), I32_MAX)
        low = RANGES[c.fields["out"]][0]
        return [rha(times(inverse, e) * two(bits - 11 - b)) + low for e in exps]
    if c.dialect == "onnx":
        top = f32(in_decimals(Decimal.ln, f32((two(128) - two(104)) / len(row))))
        exps = [f32(exp(f64(f64(u + f64((top - 5) / c.s)) * c.s))) for u in row]
        factor = math.floor(f32(1 / c.so)) / sum_in_f32(exps)
        return [round(f64(h * factor)) + c.zo for h in exps]
    exps = [f32(exp(f32(f32(c.s * beta) * u))) for u in row]
    if c.dialect == "tflite-arm":
        table = [rha(f32(g * 65535)) for g in exps]
        factor = split(f32(1 / f32(f32(sum(table)) * c.so)))
        roundings = [by_position(place, len(row), 16) for place in range(len(row))]
        return [rescale(g, *factor, how) + c.zo for g, how in zip(table, roundings, strict=True)]
    r = f32(1 / f32(sum_in_f32(exps) * c.so))
    values = [f32(g * r) for g in exps]
    return [math.floor(f32(v + HALF)) if c.type == "u8" else rha(v) + c.zo for v in values]


def softmax(c):
    for row in c.x.reshape(-1, c.x.shape[-1]):
        yield from softmax_row(c, (row - row.max()).tolist())


def micro_sigmoid(c, d):
    m, shift = split(c.s * 2**27)
    if abs(d) >= math.floor(15 * two(27 - shift)):
        return 127 if d > 0 else -128
    a = rescale(d, m, shift, "tflite")
    if c.op == "tanh":
        size = min(4 * fixed_inverse(fixed_exp(-abs(a), 26)) - 2**31, I32_MAX)
        return rha(held(a, -1, 1) * size * two(-24))
    p = min(2 * fixed_inverse(fixed_exp(-abs(a), 27)), I32_MAX)
    return rha((p if a > 0 else I32_MAX - p if a < 0 else 2**30) * two(-23)) - 128


NUMERATOR = (
    "4.37031012579801e-11 1.15627324459942e-07 6.08574864600143e-05 8.51377133304701e-03 "
    "2.48287947061529e-01"
)
DENOMINATOR = (
    "6.10247389755681e-13 5.76102136993427e-09 6.29106785017040e-06 1.70198817374094e-03 "
    "1.16817656904453e-01 9.93151921023180e-01"
)


def horner(coefficients, at):
    result = 0
    for text in coefficients.split():
        result = f32(result * at + f32(text))
    return result


def sigmoid(c, d):
    if c.dialect == "tflite-micro":
        return micro_sigmoid(c, d)
    v = f32(d * c.s)
    if c.dialect == "onnx":
        v = held(v, -18, 18)
        ratio = f32(f32(horner(NUMERATOR, f32(v * v)) * v) / horner(DENOMINATOR, f32(v * v)))
        return round(f32(held(f32(ratio + HALF), 0, 1) / c.so)) + c.zo
    near = f32 if c.dialect == "tflite" else f64
    f = near(1 - 2 / (exp(2 * v) + 1) if c.op == "tanh" else 1 / near(1 + near(exp(-v))))
    steps = f32(f32(f) * f32(1 / c.so))
    return rha(steps) + c.zo if c.dialect == "tflite" else round(f32(steps + c.zo))


def sigmoids(c):
    return (sigmoid(c, x - c.z) for x in c.x.ravel().tolist())


OPS = {
    **dict.fromkeys(["fully_connected", "conv2d", "depthwise_conv2d"], with_weights),
    **dict.fromkeys(["add", "sub", "mul"], two_operands),
    **dict.fromkeys(["average_pool2d", "max_pool2d"], pool),
    **dict.fromkeys(["logistic", "tanh"], sigmoids),
    "mean": mean,
    "softmax": softmax,
}


def answer(fields):
    low, high = RANGES[fields["out"]]
    low, high = fields.get("out_min", low), fields.get("out_max", high)
    return {"y": [int(held(y, low, high)) for y in OPS[fields["op"]](Case(fields))]}


def serve():
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    serve()
