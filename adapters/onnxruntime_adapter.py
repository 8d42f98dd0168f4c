"""ONNX Runtime's CPU kernels and its offline quantizer, for `exactq check --command`."""

import argparse
import ctypes
import math
import os
import sys
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnx_layers import CONTRIB, NODES, TO_NHWC
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from onnxruntime.quantization import quant_utils
from protocol import (
    EXTRA_KEYS,
    Array,
    Case,
    Result,
    UnsupportedError,
    as_convolution,
    axis_of,
    channels_of,
    floats,
    from_channels,
    require,
    require_no_clamp,
    serve,
)

OPSET, IR_VERSION = 25, 13
TYPES = {
    "f32": TensorProto.FLOAT,
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "e8m0": TensorProto.FLOAT8E8M0,
    "i32": TensorProto.INT32,
    "i16": TensorProto.INT16,
    "u16": TensorProto.UINT16,
    "i8": TensorProto.INT8,
    "u8": TensorProto.UINT8,
    "i4": TensorProto.INT4,
    "u4": TensorProto.UINT4,
    "i2": TensorProto.INT2,
    "u2": TensorProto.UINT2,
    "f8e4m3fn": TensorProto.FLOAT8E4M3FN,
    "f8e4m3fnuz": TensorProto.FLOAT8E4M3FNUZ,
    "f8e5m2": TensorProto.FLOAT8E5M2,
    "f8e5m2fnuz": TensorProto.FLOAT8E5M2FNUZ,
    "f4e2m1": TensorProto.FLOAT4E2M1,
}


def tensor(values: list[float | str], kind: str, shape: list[int]) -> Array:
    return floats(values).astype(helper.tensor_dtype_to_np_dtype(TYPES[kind])).reshape(shape)


def read(value: onnxruntime.OrtValue) -> Array:
    """Goes by the raw bytes, since ONNX Runtime gives no NumPy view of packed types."""
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    packed = TensorProto(dims=value.shape(), data_type=value.element_type(), raw_data=data)
    unpacked = numpy_helper.to_array(packed)
    is_float = "float" in unpacked.dtype.name
    return np.asarray(unpacked, np.float64 if is_float else np.int64)


def run(op: str, inputs: list[Array], outputs: list[str], **attributes: Any) -> list[Array]:
    """Runs a model of one node, whose outputs have the given types."""
    constants = [numpy_helper.from_array(array, f"x{i}") for i, array in enumerate(inputs)]
    results = [
        helper.make_tensor_value_info(f"y{i}", TYPES[kind], None) for i, kind in enumerate(outputs)
    ]
    domain, _, name = op.rpartition(".")
    node = helper.make_node(
        name, [x.name for x in constants], [y.name for y in results], domain=domain
    )
    node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    model = helper.make_model(
        helper.make_graph([node], op, [], results, constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(CONTRIB, 1)],
        ir_version=IR_VERSION,
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except NoKernel as error:
        raise UnsupportedError("no kernel for these types") from error
    return [read(value) for value in session.run_with_ort_values(None, {})]


def linear(op: str, case: Case, real: str, quantized: str, **attributes: int) -> Result:
    require_no_clamp(case)
    axis, block = axis_of(case), case.get("block", 0)
    shape = []
    if axis is not None:
        attributes.update(axis=axis, block_size=block)
        shape = list(case["shape"]) if block else [case["shape"][axis]]
        if block:
            shape[axis] = math.ceil(shape[axis] / block)
    x = tensor(case["x"], case["in"], case["shape"])
    scale = tensor(case["scale"], case.get("scale_type", real), shape)
    zero_point = tensor(case["zero_point"], quantized, shape)
    return {"y": run(op, [x, scale, zero_point], [case["out"]], **attributes)[0]}


def quantize(case: Case) -> Result:
    require(case["in"] != "f64" and case["out"] != "i32", "types in QuantizeLinear's schema")
    require(case.get("precision") != "bf16", "a precision of f32 or f16")
    attributes = {"saturate": int(case.get("saturate", True))}
    if "precision" in case:
        attributes["precision"] = TYPES[case["precision"]]
    return linear("QuantizeLinear", case, case["in"], case["out"], **attributes)


def dequantize(case: Case) -> Result:
    out = case["out"]
    attributes = {} if case.get("scale_type", out) == out else {"output_dtype": TYPES[out]}
    return linear("DequantizeLinear", case, out, case["in"], **attributes)


def requantize(case: Case) -> Result:
    """ONNX has no such op. It is the last step of QLinearConv."""
    out = case["out"]
    require(out in ("i8", "u8"), "an output of 8 bits")
    require_no_clamp(case)
    scale, w_scales, bias = as_convolution(case)
    data = [tensor([0], out, [1, 1, 1, 1]), tensor([scale], "f32", []), tensor([0], out, [])]
    ones = np.ones([bias.size, 1, 1, 1], np.int8)
    weights: list[Array] = [ones, w_scales.astype(np.float32), np.zeros(bias.size, np.int8)]
    output = [tensor([case["out_scale"]], "f32", []), tensor([case["out_zero_point"]], out, [])]
    return {"y": run("QLinearConv", [*data, *weights, *output, bias], [out])[0]}


def is_offline(case: Case) -> bool:
    """Whether the offline quantizer chooses the parameters, and not DynamicQuantizeLinear."""
    return case["dialect"] == "onnx-quantizer" or case["out"] != "u8" or bool(case.get("symmetric"))


def choose_offline(case: Case, low: float, high: float) -> tuple[Array, Array]:
    lo, hi = quant_utils.get_qmin_qmax_for_qType(TYPES[case["out"]])
    zero_point, scale = quant_utils.compute_scale_zp(
        np.array(low, np.float32),
        np.array(high, np.float32),
        np.array(case.get("out_min", lo), lo.dtype),
        np.array(case.get("out_max", hi), hi.dtype),
        case.get("symmetric", False),
    )
    return scale, zero_point


def choose_params(case: Case) -> Result:
    require(is_offline(case), "a chooser of the offline quantizer")
    scale, zero_point = choose_offline(case, case["min"], case["max"])
    return {"scale": scale.item(), "zero_point": int(zero_point)}


def quantize_offline(case: Case) -> Result:
    rows = channels_of(case)
    require(not np.isnan(rows).any(), "no NaN")
    chosen = [choose_offline(case, row.min(), row.max()) for row in rows]
    y = [
        quant_utils.quantize_nparray(TYPES[case["out"]], row, *parameters).astype(np.int64)
        for row, parameters in zip(rows, chosen, strict=True)
    ]
    return {
        "y": from_channels(case, np.array(y)),
        "scale": [scale.item() for scale, _ in chosen],
        "zero_point": [int(zero_point) for _, zero_point in chosen],
    }


def dynamic_quantize(case: Case) -> Result:
    if is_offline(case):
        return quantize_offline(case)
    require(axis_of(case) is None, "one scale")
    require_no_clamp(case)
    x = tensor(case["x"], "f32", case["shape"])
    y, scale, zero_point = run("DynamicQuantizeLinear", [x], ["u8", "f32", "u8"])
    return {"y": y, "scale": scale.item(), "zero_point": zero_point.item()}


def layer(case: Case) -> Result:
    require(case["in"] in ("i8", "u8"), "8 bits")
    require_no_clamp(case)
    node = NODES[case["op"]](case)
    y = run(node.operator, node.inputs, [case["out"]], **node.attributes)[0]
    return {"y": y.transpose(TO_NHWC) if node.is_nchw else y}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", help="run under qemu-x86_64 as this model, such as Haswell")
    if cpu := parser.parse_args().cpu:
        os.execvp("qemu-x86_64", ["qemu-x86_64", "-cpu", cpu, sys.executable, __file__])
    ops = (quantize, dequantize, requantize, choose_params, dynamic_quantize)
    by_name = {op.__name__: op for op in ops} | dict.fromkeys(NODES, layer)
    serve(f"ONNX Runtime {onnxruntime.__version__}", by_name, EXTRA_KEYS)
