"""Apache TVM's Relay QNN operators, compiled case by case, for `exactq check --command`."""

import argparse
import functools
import logging
import platform
from collections.abc import Callable
from importlib.metadata import packages_distributions

import numpy as np
import tvm
from protocol import NUMPY_TYPES, Case, Result, axis_of, floats, input_of, require, serve
from tvm import relay

OPTIONS = argparse.Namespace()
INTEGERS = ("i8", "u8", "i16", "u16", "i32")
FLOWS = {
    "tvm-upward": ("UPWARD", "int64"),
    "tvm-nearest": ("TONEAREST", "int64"),
    "tvm-upward-f32": ("UPWARD", "float32"),
    "tvm-nearest-f32": ("TONEAREST", "float32"),
    "tvm-upward-f64": ("UPWARD", "float64"),
    "tvm-nearest-f64": ("TONEAREST", "float64"),
}


def parameters(case: Case) -> tuple[relay.Constant, relay.Constant]:
    shape = () if axis_of(case) is None else (-1,)
    scale = floats(case["scale"]).astype("float32").reshape(shape)
    zero_point = np.array(case["zero_point"], "int32").reshape(shape)
    return relay.const(scale), relay.const(zero_point)


def qnn_axis(case: Case) -> int:
    axis = axis_of(case)
    return -1 if axis is None else axis


def quantize(case: Case, x: relay.Var) -> relay.Expr:
    require(case["in"] == "f32" and case["out"] in INTEGERS, "f32 to an integer")
    scale, zero_point = parameters(case)
    # TVM always turns a division by one constant into a multiplication, so the scale is an input.
    if axis_of(case) is None and not OPTIONS.as_deployed:
        scale = relay.var("scale", shape=(), dtype="float32")
    return relay.qnn.quantize(x, scale, zero_point, qnn_axis(case), NUMPY_TYPES[case["out"]])


def dequantize(case: Case, x: relay.Var) -> relay.Expr:
    require(case["in"] in INTEGERS and case["out"] == "f32", "an integer to f32")
    return relay.qnn.dequantize(x, *parameters(case), qnn_axis(case))


def requantize(case: Case, x: relay.Var) -> relay.Expr:
    require(case["dialect"] in FLOWS, "a tvm dialect, which picks the flow")
    require("u16" not in (case["in"], case["out"]), "types other than u16")
    rounding, compute_dtype = FLOWS[case["dialect"]]
    return relay.qnn.requantize(
        x,
        *parameters(case),
        relay.const(case["out_scale"], "float32"),
        relay.const(case["out_zero_point"], "int32"),
        axis=qnn_axis(case),
        rounding=rounding,
        compute_dtype=compute_dtype,
        out_dtype=NUMPY_TYPES[case["out"]],
    )


def rescale(case: Case, x: relay.Var) -> relay.Expr:
    """Relay exposes only the upward multiply. The steps around it are those of requantize."""
    require(axis_of(case) is None, "one multiplier")
    centred = relay.cast(x, "int32") - relay.const(case["zero_point"][0], "int32")
    scaled = relay.fixed_point_multiply(centred, case["multiplier"][0], case["shift"][0])
    moved = scaled + relay.const(case["out_zero_point"], "int32")
    limits = np.iinfo(NUMPY_TYPES[case["out"]])
    return relay.cast(relay.clip(moved, limits.min, limits.max), NUMPY_TYPES[case["out"]])


def run(lower: Callable[[Case, relay.Var], relay.Expr], case: Case) -> Result:
    require(case["in"] in NUMPY_TYPES, "a plain type")
    require(len(case["x"]) > 0 and len(case["shape"]) > 0, "an element, and a dimension")
    x = relay.var("x", shape=case["shape"], dtype=NUMPY_TYPES[case["in"]])
    body = lower(case, x)
    variables = relay.analysis.free_vars(body)
    module = tvm.IRModule.from_expr(relay.Function(variables, body))
    inputs = [input_of(case) if v.same_as(x) else np.float32(case["scale"][0]) for v in variables]
    as_deployed = OPTIONS.as_deployed
    # The dialects are the lowering as written: no fused multiply-add, no merged constants.
    # Nehalem has SSE4.1, which picks TVM's usual float flow, and has no FMA.
    cpu = tvm.target.codegen.llvm_get_system_cpu() if as_deployed else "nehalem"
    disabled = [] if as_deployed else ["SimplifyExpr"]
    with tvm.transform.PassContext(opt_level=3 if as_deployed else 1, disabled_pass=disabled):
        executor = relay.create_executor("graph", module, tvm.cpu(), f"llvm -mcpu={cpu}")
        return {"y": executor.evaluate()(*inputs).numpy()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--as-deployed", action="store_true", help="constant scales, this CPU, every optimization"
    )
    parser.parse_args(namespace=OPTIONS)
    if platform.machine() != "x86_64":
        parser.error("this adapter compiles for x86-64")
    logging.disable(logging.WARNING)
    build = tvm.support.libinfo()
    serve(
        f"TVM {tvm.__version__} ({build['GIT_COMMIT_HASH'][:10]}), LLVM {build['LLVM_VERSION']}, "
        f"a third party's build: {packages_distributions()['tvm'][0]}",
        {
            op.__name__: functools.partial(run, op)
            for op in (quantize, dequantize, requantize, rescale)
        },
    )
