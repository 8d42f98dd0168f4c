"""ONNX Runtime's CPU kernels, for `exactq check --command`."""

import ctypes
import math

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel
from protocol import Array, Case, Result, UnsupportedError, axis_of, floats, require, serve

OPSET, IR_VERSION = 25, 13
TYPES = {
    "f32": TensorProto.FLOAT,
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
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


def run(op: str, inputs: list[Array], outputs: list[str], **attributes: int) -> list[Array]:
    """Runs a model of one node, whose outputs have the given types."""
    constants = [numpy_helper.from_array(array, f"x{i}") for i, array in enumerate(inputs)]
    results = [
        helper.make_tensor_value_info(f"y{i}", TYPES[kind], None) for i, kind in enumerate(outputs)
    ]
    node = helper.make_node(op, [x.name for x in constants], [y.name for y in results])
    node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    model = helper.make_model(
        helper.make_graph([node], op, [], results, constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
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
    axis, block = axis_of(case), case.get("block", 0)
    shape = []
    if axis is not None:
        attributes.update(axis=axis, block_size=block)
        shape = list(case["shape"]) if block else [case["shape"][axis]]
        if block:
            shape[axis] = math.ceil(shape[axis] / block)
    x = tensor(case["x"], case["in"], case["shape"])
    scale = tensor(case["scale"], real, shape)
    zero_point = tensor(case["zero_point"], quantized, shape)
    return {"y": run(op, [x, scale, zero_point], [case["out"]], **attributes)[0]}


def quantize(case: Case) -> Result:
    require(case["in"] != "f64" and case["out"] != "i32", "types in QuantizeLinear's schema")
    saturate = int(case.get("saturate", True))
    return linear("QuantizeLinear", case, case["in"], case["out"], saturate=saturate)


def dequantize(case: Case) -> Result:
    return linear("DequantizeLinear", case, case["out"], case["in"])


def requantize(case: Case) -> Result:
    """ONNX has no such op. It is the last step of a QLinearConv of zeros, with x as the bias."""
    out, count = case["out"], len(case["x"])
    require(case["in"] == "i32" and out in ("i8", "u8"), "i32 to 8 bits")
    require(axis_of(case) is None and case["zero_point"] == [0], "one scale, and zero point 0")
    require(count > 0, "an element")
    data = [tensor([0], out, [1, 1, 1, 1]), tensor(case["scale"], "f32", []), tensor([0], out, [])]
    ones = tensor([1] * count, "i8", [count, 1, 1, 1])
    weights = [ones, tensor([1], "f32", []), tensor([0], "i8", [])]
    output = [tensor([case["out_scale"]], "f32", []), tensor([case["out_zero_point"]], out, [])]
    bias = tensor(case["x"], "i32", [count])
    return {"y": run("QLinearConv", [*data, *weights, *output, bias], [out])[0]}


def dynamic_quantize(case: Case) -> Result:
    require(case["out"] == "u8" and axis_of(case) is None, "u8 per tensor")
    x = tensor(case["x"], "f32", case["shape"])
    y, scale, zero_point = run("DynamicQuantizeLinear", [x], ["u8", "f32", "u8"])
    return {"y": y, "scale": scale.item(), "zero_point": zero_point.item()}


if __name__ == "__main__":
    serve(
        f"ONNX Runtime {onnxruntime.__version__}",
        {op.__name__: op for op in (quantize, dequantize, requantize, dynamic_quantize)},
    )
