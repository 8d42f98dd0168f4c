"""Holds `exactq run dequantize` to ONNX Runtime, on weights from its own symmetric int4 quantizer.

It needs onnxruntime, onnx and onnx_ir, so `make test` does not run it. Give it the program's path:

    python tests/tensor_files/onnxruntime_int4.py build/exactq
"""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantFormat
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

ROWS, COLUMNS, BLOCK = 256, 48, 32


def quantized_model(weights, form):
    element = helper.np_dtype_to_tensor_dtype(weights.dtype)
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["a", "w"], ["y"], name="product")],
        "product",
        [helper.make_tensor_value_info("a", element, [ROWS, ROWS])],
        [helper.make_tensor_value_info("y", element, [ROWS, COLUMNS])],
        [numpy_helper.from_array(weights, "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    quantizer = MatMulNBitsQuantizer(model, block_size=BLOCK, is_symmetric=True, quant_format=form)
    quantizer.process()
    return quantizer.model.model


def inputs_of(model, op):
    node = next(node for node in model.graph.node if node.op_type == op)
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    return node, [tensors[name] for name in node.input if name in tensors]


def run_runtime(model, output, dtype):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run([output], {"a": np.eye(ROWS, dtype=dtype)})[0]


def run_exactq(x, scales, flags):
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "x"), x)
        np.save(Path(folder, "s"), scales)
        words = (
            f"run dequantize x.npy -o y.npy --dialect onnx --scale s.npy --block {BLOCK} {flags}"
        )
        subprocess.run([Path(sys.argv[1]).resolve(), *words.split()], cwd=folder, check=True)
        return np.load(Path(folder, "y.npy"))


def dequantize_linear(weights):
    model = quantized_model(weights, QuantFormat.QDQ)
    node, (x, scales) = inputs_of(model, "DequantizeLinear")
    assert (scales < 0).any()
    model.graph.output.append(onnx.ValueInfoProto(name=node.output[0]))
    ours = run_exactq(x, scales, f"--in i4 --axis 0 --out {weights.dtype}")
    return ours, run_runtime(model, node.output[0], weights.dtype)


def matmul_n_bits(weights):
    """Its product with the identity shows the weights, but that a sum turns -0 into +0."""
    model = quantized_model(weights, QuantFormat.QOperator)
    _, (packed, scales) = inputs_of(model, "MatMulNBits")
    x = np.stack([packed & 15, packed >> 4], axis=-1).reshape(COLUMNS, ROWS)
    ours = run_exactq(x, scales, "--in u4 --zero-point 8 --axis 1")
    return ours.T + np.float32(0), run_runtime(model, "y", weights.dtype)


def main():
    logging.disable(logging.INFO)
    weights = np.random.default_rng(1).normal(0, 0.05, (ROWS, COLUMNS))
    weights[:BLOCK, 0] = 0
    for compare, dtype in (
        (dequantize_linear, np.float32),
        (dequantize_linear, np.float16),
        (matmul_n_bits, np.float32),
    ):
        ours, theirs = compare(weights.astype(dtype))
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.tobytes() == theirs.tobytes()
        print(f"{compare.__name__}, {ours.dtype}: equal to ONNX Runtime {onnxruntime.__version__}")


if __name__ == "__main__":
    main()
