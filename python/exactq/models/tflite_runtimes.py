"""Records the tensors of a real run of a .tflite model. A runtime is imported when it is used."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from exactq.models.graph import Array, ModelError

RESOLVERS = {
    "litert-xnnpack": "AUTO",
    "litert-optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "litert-reference": "BUILTIN_REF",
}


def with_outputs(content: bytes, outputs: list[int]) -> bytes:
    """The XNNPACK delegate hides every tensor that is not an output of the model."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    graph.outputs = list(dict.fromkeys([*graph.outputs, *outputs]))
    for tensor in graph.tensors:
        # Old converters gave a bias its weights' quantized dimension, which LiteRT now refuses.
        if tensor.quantization and tensor.shape is not None and len(tensor.shape) == 1:
            tensor.quantization.quantizedDimension = 0
    for buffer in model.buffers:
        if buffer.offset > 1:
            buffer.data = content[buffer.offset : buffer.offset + buffer.size]
            buffer.offset = buffer.size = 0
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def run_litert(
    content: bytes, tensors: list[int], inputs: Mapping[int, Array], runtime: str
) -> list[Array]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(
        model_content=with_outputs(content, tensors),
        experimental_op_resolver_type=OpResolverType[RESOLVERS[runtime]],
        num_threads=1,
    )
    for details in interpreter.get_input_details():
        if (shape := inputs[details["index"]].shape) != tuple(details["shape"]):
            interpreter.resize_tensor_input(details["index"], shape)
    interpreter.allocate_tensors()
    for index, values in inputs.items():
        interpreter.set_tensor(index, values)
    interpreter.invoke()
    return [interpreter.get_tensor(index) for index in tensors]


def run_micro(content: bytes, tensors: list[int], inputs: Mapping[int, Array]) -> list[Array]:
    from tflite_micro.python.tflite_micro.runtime import Interpreter, InterpreterConfig

    interpreter = Interpreter.from_bytes(
        content,
        arena_size=1 << 28,  # Only the pages that it uses take memory.
        intrepreter_config=InterpreterConfig.kPreserveAllTensors,
    )
    for place, values in enumerate(inputs.values()):
        interpreter.set_input(values, place)
    interpreter.invoke()
    return [interpreter.GetTensor(index, 0)["tensor_data"].copy() for index in tensors]


def record(
    path: Path, tensors: list[int], inputs: Mapping[int, Array], runtime: str
) -> Iterator[tuple[int, Array]]:
    if runtime not in (names := [*RESOLVERS, "tflite-micro"]):
        raise ModelError(f"cannot start {runtime!r}; a dump comes from one of {', '.join(names)}")
    try:
        if runtime in RESOLVERS:
            values = run_litert(path.read_bytes(), tensors, inputs, runtime)
        else:
            values = run_micro(path.read_bytes(), tensors, inputs)
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"{path}: {runtime} cannot run it: {str(error).strip()}") from error
    return zip(tensors, map(np.asarray, values), strict=True)
