"""The awkward parameters with which `make prove` sweeps each dialect."""

import math
from dataclasses import dataclass

from scripts.common import Json, SetupError
from scripts.prove.dialects import dialects_of, is_valid


@dataclass(frozen=True)
class Awkward:
    scale: float  # of a float tensor
    ratio: float  # from an integer tensor to another
    multiplier: int
    shift: int
    integer_type: str
    zero_point: int  # of that type
    input_zero_point: int  # of an integer input
    w_scale: float
    bias: int


AWKWARD = [
    # A significand of all ones.
    Awkward(
        float.fromhex("0x1.fffffep-6"),
        float.fromhex("0x1.fffffep-10"),
        2**31 - 1,
        -9,
        "i8",
        -3,
        0,
        0.7,
        -12345,
    ),
    # A power of two.
    Awkward(2.0**-4, 2.0**-7, 2**30, -6, "u8", 128, 0, 0.5, 1),
    # Tiny, which leaves an i32 input only a few outputs.
    Awkward(float.fromhex("0x1.8p-127"), 1.1e-9, 1518500250, -30, "i8", 0, -77, 3.3, 2**31 - 1),
    # Huge, which saturates at once.
    Awkward(3e35, 77.7, 1234567891, 6, "i16", 100, 1000, 0.9, -(2**31)),
]


def shortcut(op: str, dialect: str, source: str, result: str, **parameters: object) -> Json:
    return {"op": op, "dialect": dialect, "in": source, "out": result} | parameters


# The sets above go between 32 bits and integers. These reach the kernels for other pairs of types.
# A sweep's calls are long enough for a direct kernel or a lookup.
HALF_SCALE = [float.fromhex("0x1.fcp-6")]
RATIO: Json = {"scale": [0.3717], "out_scale": 1, "out_zero_point": 11}
SHORTCUTS = [
    *(
        shortcut("quantize", "onnx", source, result, scale=HALF_SCALE)
        for source in ("f16", "bf16")
        for result in ("i8", "u16", "i32", "f8e4m3fn", "f8e5m2", "f8e5m2fnuz", "f4e2m1")
    ),
    *(
        shortcut("quantize", "onnx", "f32", result, scale=[AWKWARD[0].ratio * 0.7])
        for result in ("f8e4m3fn", "f8e5m2fnuz", "f4e2m1")
    ),
    shortcut("quantize", "pytorch", "bf16", "u8", scale=HALF_SCALE, zero_point=[131]),
    shortcut("quantize", "xnnpack", "f16", "i8", scale=HALF_SCALE, zero_point=[-3]),
    shortcut("dequantize", "onnx", "i16", "bf16", scale=HALF_SCALE, zero_point=[-300]),
    shortcut("dequantize", "onnx", "u8", "f16", scale=HALF_SCALE, zero_point=[131]),
    shortcut("dequantize", "onnx", "f8e4m3fn", "bf16", scale=HALF_SCALE),
    shortcut("dequantize", "onnx", "f8e4m3fnuz", "f32", scale=[0.3717]),
    shortcut("dequantize", "onnx", "f8e5m2", "f32", scale=[-0.3717]),
    shortcut("requantize", "tflite", "i8", "i8", zero_point=[-3], **RATIO),
    shortcut("requantize", "tflite", "i32", "i16", **RATIO),
    *(
        shortcut("requantize", dialect, "i16", "u16", zero_point=[-300], **RATIO)
        for dialect in ("tflite", "tvm-nearest", "onnx", "tvm-upward-f32", "tvm-nearest-f64")
    ),
    shortcut("rescale", "tvm-nearest", "i16", "i32", multiplier=[2**30 + 2**12], shift=[18]),
]

# For a dialect that refuses those parameters, the first of these changes that it takes.
NARROW_INPUT: Json = {"in": "i8", "zero_point": [0]}
CONCESSIONS: list[Json] = [
    {},
    {"zero_point": [0]},
    NARROW_INPUT,
    NARROW_INPUT | {"out": "i8", "out_zero_point": -3, "scale": [float.fromhex("0x1.fffffep-3")]},
]


def parameters_by_op(awkward: Awkward) -> dict[str, Json]:
    from_i32: Json = {"in": "i32", "zero_point": [awkward.input_zero_point]}
    to_integer = from_i32 | {"out": awkward.integer_type, "out_zero_point": awkward.zero_point}
    from_f32: Json = {"in": "f32", "out": awkward.integer_type, "zero_point": [awkward.zero_point]}
    # Pairs have 8 bits, and each operand's scale is within a few octaves of the output's.
    byte = awkward.integer_type if awkward.integer_type == "u8" else "i8"
    pairs: Json = {"in": byte, "out": byte, "w_type": byte, "w_shape": [1]}
    pairs |= {"scale": [math.frexp(awkward.scale)[0]], "zero_point": [awkward.zero_point]}
    pairs |= {"w_scale": [awkward.w_scale], "w_zero_point": [5], "out_zero_point": [11]}
    lookup: Json = {"in": "i8", "out": "i8", "scale": [awkward.w_scale / 16], "zero_point": [-9]}
    return {
        "add": pairs | {"out_scale": [1]},
        "sub": pairs | {"out_scale": [1]},
        "mul": pairs | {"out_scale": [48]},
        "logistic": lookup | {"out_scale": [2**-8], "out_zero_point": [-128]},
        "tanh": lookup | {"out_scale": [2**-7]},
        "quantize": from_f32 | {"scale": [awkward.scale]},
        "dequantize": from_i32 | {"out": "f32", "scale": [awkward.scale]},
        "rescale": to_integer | {"multiplier": [awkward.multiplier], "shift": [awkward.shift]},
        "requantize": to_integer | {"scale": [awkward.ratio], "out_scale": 1},
    }


def nearest_valid(wanted: Json) -> Json:
    """No dialect is left out unnoticed: one that takes none of the concessions stops the run."""
    for concession in CONCESSIONS:
        if is_valid(wanted | concession):
            return wanted | concession
    raise SetupError(f"{__file__} has no parameters that {wanted['op']} {wanted['dialect']} takes")


def parameter_sets(awkward: Awkward) -> list[Json]:
    """One set for each dialect of each element-wise op, and of add, sub and mul.

    Each of the former that takes them has another with a negative scale, and one with w_scale
    and bias.
    """
    plain = [
        nearest_valid({"op": op, "dialect": dialect} | parameters)
        for op, parameters in parameters_by_op(awkward).items()
        for dialect in dialects_of(op)
    ]
    single = [entry for entry in plain if "w_type" not in entry]
    negated = [entry | {"scale": [-entry["scale"][0]]} for entry in single if "scale" in entry]
    epilogue: Json = {"w_scale": [awkward.w_scale], "bias": [awkward.bias]}
    return plain + list(filter(is_valid, negated + [entry | epilogue for entry in single]))
