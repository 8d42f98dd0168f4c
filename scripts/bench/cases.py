"""The named cases and their goals."""

from dataclasses import dataclass, field, replace

from scripts.bench.jobs import Dialect, Job, Op, Type

USUAL = 1 << 16
LARGE = 1 << 26

Goals = dict[str, float]  # the most time that exactq may take, as a multiple of each peer's


@dataclass(frozen=True)
class Case:
    name: str
    job: Job
    goals: Goals
    large_goals: Goals = field(default_factory=dict)

    def usual_goals(self, isa: str) -> Goals:
        return self.goals if self.job.op == Op.MIN_MAX else allowed_on(isa, self.goals)


def allowed_on(isa: str, goals: Goals) -> Goals:
    """For goals against `limit` that are set for AVX-512. Narrower vectors get twice the time."""
    if isa == "avx512" or "limit" not in goals:
        return goals
    return goals | {"limit": 2 * goals["limit"]}


def innermost(job: Job, channels: int) -> Job:
    return replace(job, shape=(USUAL // channels, channels), axis=-1)


def rows(job: Job, inner: int) -> Job:
    return replace(job, shape=(USUAL // inner, inner), axis=0)


def middle(job: Job, inner: int, channels: int = 24) -> Job:
    return replace(job, shape=(USUAL // (channels * inner), channels, inner), axis=1)


QUANTIZE = Job(Op.QUANTIZE, Dialect.ONNX, Type.F32, Type.I8, (USUAL,))
DEQUANTIZE = Job(Op.DEQUANTIZE, Dialect.XNNPACK, Type.I8, Type.F32, (USUAL,))
REQUANTIZE = Job(Op.REQUANTIZE, Dialect.TFLITE, Type.I32, Type.I8, (USUAL,))
UPWARD = replace(REQUANTIZE, dialect=Dialect.TVM_UPWARD)
BLOCKED = replace(innermost(QUANTIZE, 256), result=Type.I4, block=32)
ADD = Job(Op.ADD, Dialect.XNNPACK, Type.I8, Type.I8, (USUAL,))

CASES = (
    Case("quantize-xnnpack", replace(QUANTIZE, dialect=Dialect.XNNPACK), {"limit": 1.1}),
    Case("quantize-onnx", QUANTIZE, {"xnnpack": 1.1}, {"limit": 1.15}),
    Case("quantize-tflite", replace(QUANTIZE, dialect=Dialect.TFLITE), {"xnnpack": 1.4}),
    Case("quantize-onnx-last3", innermost(QUANTIZE, 3), {"xnnpack": 1.6}),
    Case("quantize-onnx-last64", innermost(QUANTIZE, 64), {"xnnpack": 1.6}),
    Case("quantize-onnx-rows9", rows(QUANTIZE, 9), {"xnnpack": 3.0}),
    Case("quantize-i4-block32", BLOCKED, {"xnnpack": 3.0}),
    Case("quantize-f8e4m3fn", replace(QUANTIZE, result=Type.F8E4M3FN), {"xnnpack": 5.0}),
    Case("dequantize", DEQUANTIZE, {"limit": 1.1}, {"xnnpack": 0.6}),
    Case("dequantize-last3", innermost(DEQUANTIZE, 3), {"limit": 1.1}),
    Case("requantize-tvm-upward", UPWARD, {"limit": 2.1}),
    Case(
        "requantize-tvm-upward-f32",
        replace(REQUANTIZE, dialect=Dialect.TVM_UPWARD_F32),
        {"limit": 2.1},
    ),
    Case("requantize-pow2", replace(UPWARD, ratio=2**-8), {"limit": 1.5}),
    Case("requantize-tflite", REQUANTIZE, {"limit": 2.8, "gemmlowp": 0.6}, {"limit": 1.15}),
    Case("requantize-tflite-last64", innermost(REQUANTIZE, 64), {"limit": 3.3}),
    Case("requantize-tflite-bias", replace(innermost(REQUANTIZE, 64), bias=True), {"bare": 1.3}),
    Case(
        "requantize-tflite-padded", replace(innermost(REQUANTIZE, 24), row_padding=8), {"bare": 2.0}
    ),
    Case("minmax", replace(QUANTIZE, op=Op.MIN_MAX, result=Type.F32), {"limit": 1.3}),
    Case("add-xnnpack", ADD, {"xnnpack": 1.0}),
    Case("add-tflite", replace(ADD, dialect=Dialect.TFLITE), {"xnnpack": 2.5}),
    Case("mul-xnnpack", replace(ADD, op=Op.MUL), {"xnnpack": 0.6}),
    Case("lookup", replace(ADD, op=Op.LOOKUP), {"xnnpack": 1.2}),
)


def pair(job: Job, source: Type, result: Type, dialect: Dialect, at_most: float) -> Case:
    """A per-tensor job with other types, which its name gives."""
    name = "-".join(part.name.lower().replace("_", "-") for part in (source, result, dialect))
    changed = replace(job, source=source, result=result, dialect=dialect)
    return Case(name, changed, {"limit": at_most})


def by_rows(name: str, job: Job, inner: int, at_most: float) -> Case:
    return Case(f"{name}-rows{inner}", rows(job, inner), {"limit": at_most})


BYTES = replace(REQUANTIZE, ratio=1.13)
DYNAMIC = replace(QUANTIZE, op=Op.DYNAMIC, dialect=Dialect.TFLITE)
WEIGHTS = replace(DYNAMIC, symmetric=True)
ABSMAX = replace(DYNAMIC, dialect=Dialect.ABSMAX)
UNPLANNED = replace(BLOCKED, unplanned=True)

# Jobs that Debian's XNNPACK and gemmlowp lack, or do only in part. They are held to `limit`.
CORNERS = (
    pair(BYTES, Type.I8, Type.I8, Dialect.XNNPACK_CVT, 3),
    pair(BYTES, Type.I8, Type.I8, Dialect.TFLITE, 3),
    pair(QUANTIZE, Type.F16, Type.I8, Dialect.ONNX, 5),
    pair(QUANTIZE, Type.BF16, Type.I8, Dialect.ONNX, 5),
    pair(QUANTIZE, Type.F16, Type.I8, Dialect.PYTORCH, 2.4),
    pair(QUANTIZE, Type.BF16, Type.I8, Dialect.PYTORCH, 2.4),
    pair(QUANTIZE, Type.F16, Type.I8, Dialect.XNNPACK, 2.4),
    pair(DEQUANTIZE, Type.I8, Type.F16, Dialect.ONNX, 3),
    pair(QUANTIZE, Type.F32, Type.F8E4M3FN, Dialect.ONNX, 4),
    pair(QUANTIZE, Type.BF16, Type.F8E4M3FN, Dialect.ONNX, 8),
    pair(DEQUANTIZE, Type.F8E4M3FN, Type.F32, Dialect.ONNX, 2),
    pair(DEQUANTIZE, Type.F8E4M3FN, Type.BF16, Dialect.ONNX, 3),
    pair(QUANTIZE, Type.F32, Type.I16, Dialect.ONNX, 2.5),
    pair(REQUANTIZE, Type.I32, Type.I16, Dialect.TFLITE, 3),
    pair(REQUANTIZE, Type.I32, Type.I8, Dialect.TVM_UPWARD_F64, 6),
    pair(QUANTIZE, Type.F32, Type.U8, Dialect.ONE, 2),
    Case("f32-i4-block32-apply", UNPLANNED, {"limit": 3.5}),
    Case(
        "i4-f32-block32-apply",
        replace(UNPLANNED, op=Op.DEQUANTIZE, source=Type.I4, result=Type.F32),
        {"limit": 3},
    ),
    by_rows("dynamic-tflite", DYNAMIC, 1024, 2.5),
    by_rows("dynamic-tflite", DYNAMIC, 32, 8),
    by_rows("dynamic-tflite-symmetric", WEIGHTS, 1024, 2.5),
    by_rows("dynamic-tflite-symmetric", WEIGHTS, 32, 8),
    by_rows("dynamic-absmax-i8", ABSMAX, 4096, 2.5),
    by_rows("dynamic-absmax-f8e4m3fn", replace(ABSMAX, result=Type.F8E4M3FN), 4096, 5),
)

ONE_OF_EACH_OP = ("quantize-onnx", "dequantize", "requantize-tflite")

WORST_CASE_GOAL = {"usual": 4.0}
CLIFF_GOAL = {"per-tensor": 4.0}
ONE_CALL_GOAL = {"plain-c": 1.0, "plain-c-native": 1.6}
