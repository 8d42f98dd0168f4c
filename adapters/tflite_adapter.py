"""TFLite's (LiteRT's) conversions and layers, for `exactq check --command`."""

import argparse
from importlib.metadata import version

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from layers import LAYER_KEYS
from protocol import Case, Result, require, serve
from tflite_models import CONVERSIONS, LAYERS, Model, convolution_of_zeros, model_of, serialize

PATHS = {
    "reference": OpResolverType.BUILTIN_REF,
    "optimized": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.AUTO,
}


def invoke(path: str, model: Model, must_delegate: bool) -> Result:
    interpreter = Interpreter(
        model_content=serialize(schema, model),
        experimental_op_resolver_type=PATHS[path],
        num_threads=1,
    )
    interpreter.allocate_tensors()
    if must_delegate:
        nodes = [node["op_name"] for node in interpreter._get_ops_details()]
        require("DELEGATE" in nodes, "a case that the delegate takes")
    for index, values in enumerate(model.feeds):
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    return {"y": interpreter.get_tensor(len(model.operands)).reshape(-1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", choices=PATHS, help="which of TFLite's sets of kernels to run")
    parser.add_argument("--conv", action="store_true", help="requantize by CONV_2D's last step")
    options = parser.parse_args()

    def run(case: Case) -> Result:
        if case["op"] == "depthwise_conv2d" and case["in"] == "i16":
            require(case.get("bias_type") == "i64", "an i64 bias")
        model = convolution_of_zeros(case) if options.conv else model_of(case)
        # A layer in another dialect is one that the delegate leaves to the optimized kernels.
        is_left = case["op"] in LAYERS and not case["dialect"].startswith("xnnpack")
        return invoke(options.path, model, options.path == "xnnpack" and not is_left)

    source = f"LiteRT {version('ai-edge-litert')}, {options.path} kernels"
    if options.conv:
        serve(f"{source}, CONV_2D", {"requantize": run}, LAYER_KEYS)
    else:
        serve(source, dict.fromkeys([*CONVERSIONS, *LAYERS], run), LAYER_KEYS)


if __name__ == "__main__":
    main()
