"""TFLite's (LiteRT's) QUANTIZE, DEQUANTIZE and CONV_2D, for `exactq check --command`."""

import argparse
import functools
from importlib.metadata import version

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from protocol import Array, Case, Result, as_convolution, axis_of, input_of, require, serve

PATHS = {
    "reference": OpResolverType.BUILTIN_REF,
    "optimized": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.AUTO,
}
TYPES = {
    "f32": schema.TensorType.FLOAT32,
    "i32": schema.TensorType.INT32,
    "i16": schema.TensorType.INT16,
    "i8": schema.TensorType.INT8,
    "u8": schema.TensorType.UINT8,
}
OUTPUTS_BY_INPUT: dict[str, dict[str, tuple[str, ...]]] = {
    "quantize": {"f32": ("i8", "u8", "i16")},
    "dequantize": {"i8": ("f32",), "u8": ("f32",), "i16": ("f32",)},
    "requantize": {
        "i8": ("i8", "u8"),
        "u8": ("i8", "u8"),
        "i16": ("i8", "i16", "i32"),
        "i32": ("i8", "i16"),
    },
}


def require_support(case: Case) -> None:
    outputs = OUTPUTS_BY_INPUT[case["op"]].get(case["in"], ())
    require(case["out"] in outputs, "a pair of types that the operator has")
    require(len(case["x"]) > 0, "an element")
    if case["op"] == "requantize":
        require(axis_of(case) is None, "one scale")
        if case["in"] == "i32" or (case["in"] == "i16" and case["out"] != "i8"):
            require(case["zero_point"] == [0], "zero point 0")
        if case["in"] == "i16" and case["out"] != "i8":
            require(case["out_zero_point"] == 0, "output zero point 0")
    elif case["in"] == "i16":
        require(axis_of(case) is None and case["zero_point"] == [0], "one scale, and zero point 0")


def tensors_of(case: Case) -> list[schema.TensorT]:
    x = schema.TensorT(shape=case["shape"], type=TYPES[case["in"]])
    y = schema.TensorT(shape=case["shape"], type=TYPES[case["out"]])
    axis = axis_of(case)
    (y if case["op"] == "quantize" else x).quantization = schema.QuantizationParametersT(
        scale=case["scale"],
        zeroPoint=case["zero_point"],
        quantizedDimension=0 if axis is None else axis % len(case["shape"]),
    )
    if case["op"] == "requantize":
        y.quantization = schema.QuantizationParametersT(
            scale=[case["out_scale"]], zeroPoint=[case["out_zero_point"]]
        )
    return [x, y]


def model_of(
    tensors: list[schema.TensorT], code: int, node: schema.OperatorT, *constants: Array
) -> bytes:
    """The first tensor is the input and the second the output. Constants are buffers from 1 on."""
    graph = schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[1], operators=[node])
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[graph],
        buffers=[schema.BufferT(), *(schema.BufferT(data=c.view(np.uint8)) for c in constants)],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def invoke(path: str, model: bytes, x: Array) -> Result:
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=PATHS[path], num_threads=1
    )
    interpreter.allocate_tensors()
    if path == "xnnpack":
        nodes = [node["op_name"] for node in interpreter._get_ops_details()]
        require("DELEGATE" in nodes, "a case that the delegate takes")
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    return {"y": interpreter.get_tensor(1).reshape(-1)}


def convert(path: str, case: Case) -> Result:
    require_support(case)
    operators = schema.BuiltinOperator
    code = operators.DEQUANTIZE if case["op"] == "dequantize" else operators.QUANTIZE
    model = model_of(tensors_of(case), code, schema.OperatorT(inputs=[0], outputs=[1]))
    return invoke(path, model, input_of(case))


def convolve(path: str, case: Case) -> Result:
    require(case["out"] == "i8", "i8 output")
    scale, w_scales, bias = as_convolution(case)
    count = bias.size

    def tensor(
        kind: str, shape: list[int], scales: list[float], zero_point: int = 0, buffer: int = 0
    ) -> schema.TensorT:
        quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=[zero_point] * len(scales)
        )
        return schema.TensorT(shape, TYPES[kind], buffer, quantization=quantization)

    tensors = [
        tensor("i8", [1, 1, 1, 1], [scale]),
        tensor("i8", [1, 1, 1, count], [case["out_scale"]], case["out_zero_point"]),
        tensor("i8", [count, 1, 1, 1], list(w_scales), buffer=1),
        tensor("i32", [count], list((scale * w_scales).astype(np.float32)), buffer=2),
    ]
    node = schema.OperatorT(
        inputs=[0, 2, 3],
        outputs=[1],
        builtinOptionsType=schema.BuiltinOptions.Conv2DOptions,
        builtinOptions=schema.Conv2DOptionsT(strideW=1, strideH=1),
    )
    model = model_of(tensors, schema.BuiltinOperator.CONV_2D, node, np.ones(count, np.int8), bias)
    return invoke(path, model, np.zeros([1, 1, 1, 1], np.int8))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", choices=PATHS, help="which of TFLite's sets of kernels to run")
    parser.add_argument("--conv", action="store_true", help="requantize by CONV_2D's last step")
    options = parser.parse_args()
    source = f"LiteRT {version('ai-edge-litert')}, {options.path} kernels"
    if options.conv:
        requantize = functools.partial(convolve, options.path)
        serve(f"{source}, CONV_2D", {"requantize": requantize}, takes=("w_scale", "bias"))
    else:
        serve(source, dict.fromkeys(OUTPUTS_BY_INPUT, functools.partial(convert, options.path)))
