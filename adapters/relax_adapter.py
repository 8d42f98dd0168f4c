"""Present Apache TVM's Relax operators, compiled case by case, for `exactq check --command`."""

import functools

import numpy as np
import tvm
from protocol import NUMPY_TYPES, Case, Result, axis_of, floats, input_of, require, serve
from tvm import relax

OPERATORS = {"quantize": relax.op.quantize, "dequantize": relax.op.dequantize}
INTEGERS = ("i8", "u8", "i16", "u16")


def run(op: str, case: Case) -> Result:
    real, quantized = (case["in"], case["out"]) if op == "quantize" else (case["out"], case["in"])
    require(real == "f32" and quantized in INTEGERS, "f32, and an integer of 8 or 16 bits")
    require(case.get("scale_type", "f32") == "f32", "an f32 scale")
    require(len(case["x"]) > 0 and len(case["shape"]) > 0, "an element, and a dimension")
    axis = axis_of(case)
    shape = () if axis is None else (-1,)
    scale = relax.const(floats(case["scale"]).astype("float32").reshape(shape))
    zero_point = relax.const(np.array(case["zero_point"], NUMPY_TYPES[quantized]).reshape(shape))
    x = relax.Var("x", relax.TensorType(case["shape"], NUMPY_TYPES[case["in"]]))
    builder = relax.BlockBuilder()
    with builder.function("main", [x]):
        y = OPERATORS[op](x, scale, zero_point, axis or 0, NUMPY_TYPES[case["out"]])
        builder.emit_func_output(builder.emit(y))
    machine = relax.VirtualMachine(tvm.compile(builder.get(), "llvm"), tvm.cpu())
    return {"y": machine["main"](tvm.runtime.tensor(input_of(case))).numpy()}


if __name__ == "__main__":
    serve(
        f"Apache TVM {tvm.__version__}, Relax",
        {op: functools.partial(run, op) for op in OPERATORS},
    )
