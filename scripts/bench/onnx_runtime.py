"""ONNX Runtime as a contender: one node on one thread, bound to the shared buffers."""

import time

import onnx
import onnxruntime

from scripts.bench.jobs import Array, Job, Op, Type
from scripts.bench.timing import Contender, without_waits

VERSION: str = onnxruntime.__version__
OPSET, IR_VERSION = 21, 10  # the first with blocks and 4-bit types
TYPES = {
    Type.F32: onnx.TensorProto.FLOAT,
    Type.I8: onnx.TensorProto.INT8,
    Type.I4: onnx.TensorProto.INT4,
    Type.F8E4M3FN: onnx.TensorProto.FLOAT8E4M3FN,
}


def model(job: Job) -> bytes:
    helper = onnx.helper
    param_shape = [] if job.axis is None else [job.param_count]
    if job.block:
        param_shape = [*job.shape[:-1], job.shape[-1] // job.block]
    node = helper.make_node(
        "QuantizeLinear" if job.op == Op.QUANTIZE else "DequantizeLinear",
        ["x", "scale", "zero"],
        ["y"],
        axis=job.axis or 0,
        block_size=job.block,
    )
    graph = helper.make_graph(
        [node],
        "bench",
        [helper.make_tensor_value_info("x", TYPES[job.source], job.shape)],
        [helper.make_tensor_value_info("y", TYPES[job.result], job.shape)],
        [
            helper.make_tensor("scale", TYPES[Type.F32], param_shape, job.scales()),
            helper.make_tensor("zero", TYPES[job.quantized], param_shape, job.zero_points()),
        ],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    made = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    return bytes(made.SerializeToString())


def contender(job: Job, x: Array, y: Array) -> Contender:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model(job), options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, TYPES[job.source], job.shape, x.ctypes.data)
    binding.bind_output("y", "cpu", 0, TYPES[job.result], job.shape, y.ctypes.data)

    def timed(calls: int) -> float:
        start = time.perf_counter_ns()
        for _ in range(calls):
            session.run_with_iobinding(binding)
        return (time.perf_counter_ns() - start) / calls

    return Contender("onnxruntime", without_waits(timed))
