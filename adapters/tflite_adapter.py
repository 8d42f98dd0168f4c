"""TFLite's (LiteRT's) QUANTIZE and DEQUANTIZE operators, for `exactq check --command`."""

import argparse
import functools
from importlib.metadata import version

import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from protocol import Case, Result, axis_of, input_of, require, serve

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
    require("block" not in case and len(case["x"]) > 0, "an element, and no blocks")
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


def model_of(case: Case) -> bytes:
    operators = schema.BuiltinOperator
    code = operators.DEQUANTIZE if case["op"] == "dequantize" else operators.QUANTIZE
    node = schema.OperatorT(inputs=[0], outputs=[1])
    graph = schema.SubGraphT(tensors=tensors_of(case), inputs=[0], outputs=[1], operators=[node])
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[graph],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def run(path: str, case: Case) -> Result:
    require_support(case)
    interpreter = Interpreter(
        model_content=model_of(case), experimental_op_resolver_type=PATHS[path], num_threads=1
    )
    interpreter.allocate_tensors()
    if path == "xnnpack":
        nodes = [node["op_name"] for node in interpreter._get_ops_details()]
        require("DELEGATE" in nodes, "a case that the delegate takes")
    interpreter.set_tensor(0, input_of(case))
    interpreter.invoke()
    return {"y": interpreter.get_tensor(1).reshape(-1)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", choices=PATHS, help="which of TFLite's sets of kernels to run")
    chosen = parser.parse_args().path
    serve(
        f"LiteRT {version('ai-edge-litert')}, {chosen} kernels",
        dict.fromkeys(OUTPUTS_BY_INPUT, functools.partial(run, chosen)),
    )
