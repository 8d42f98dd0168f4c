"""What ONNX Runtime makes of a QDQ group in a session with default options, and a run of it.

It fuses a group into an integer kernel only if the activations on both sides have one type. On
x86-64 it first turns each i8 activation into u8, unless that has several readers or is an output
of the model, and it fuses Conv and MatMul only for u8. It computes any other group in float.
"""

import platform
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from exactq.models.graph import Array, Call, ModelError
from exactq.models.onnx_calls import arithmetic, result_quantization
from exactq.models.onnx_groups import DEQUANTIZE, PRODUCTS, QUANTIZE, Group, Node, Wiring
from exactq.models.onnx_moves import dequantized, quantized
from exactq.models.onnx_values import Values, as_image, from_image, sliding_of
from exactq.models.restating import in_other_type

X86, ARM = "onnxruntime", "onnxruntime-arm"


def average_pool(node: Node, x: Array) -> list[Array]:
    """One kernel sums a window row by row, and takes channels that fill its registers. The other
    sums each column first. Averages often lie on a tie, where that decides the result."""
    sliding, image = sliding_of(node, x.shape[2:], node.attributes["kernel_shape"]), as_image(x)
    windows, counted = sliding.windows(image, 0), np.ones_like(image[:1, :, :, :1])
    if node.attributes.get("count_include_pad"):
        counted = np.pad(counted, [(0, 0), *sliding.padding, (0, 0)], constant_values=1)
        sliding = sliding._replace(padding=[(0, 0), (0, 0)])
    counts = sliding.windows(counted, 0).sum(axis=(4, 5))
    rows, columns = map(range, sliding.window)
    by_rows = sum(windows[..., i, j] for i in rows for j in columns)
    by_columns = sum(sum(windows[..., i, j] for i in rows) for j in columns)
    is_by_rows = x.ndim == 3 or x.shape[1] % 16 == 0 or sliding.stride[1] > 2
    sums = [by_rows, by_columns] if is_by_rows else [by_columns, by_rows]
    return [from_image(total / counts, x.ndim) for total in sums]


def softmax(node: Node, x: Array) -> list[Array]:
    axis = node.attributes.get("axis", -1 if node.opset >= 13 else 1)
    axes = axis if node.opset >= 13 else tuple(range(axis % x.ndim, x.ndim))
    powers = np.exp(x - x.max(axes, keepdims=True), dtype=np.float64)
    return [(powers / powers.sum(axes, keepdims=True)).astype(x.dtype)]


# Each gives the results that a float kernel may, the likeliest first. In the other ops, the
# integer kernel's result is as near to the float one's as any that could be worked out here.
IN_FLOAT: dict[str, Callable[..., list[Array]]] = {
    "Add": lambda _, x, w: [x + w],
    "Mul": lambda _, x, w: [x * w],
    "AveragePool": average_pool,
    "Softmax": softmax,
}


def in_float(group: Group, values: Values) -> list[Array]:
    inputs = [dequantized(operand, values) for operand in group.operands]
    return [quantized(group, values, [y])[0] for y in IN_FLOAT[group.node.op](group.node, *inputs)]


def widened_pairs(wiring: Wiring) -> dict[str, tuple[Node, Node]]:
    """By the tensor between them, the conversions that become u8 on x86-64 if they are i8."""
    pairs = {}
    for first in (node for node in wiring.nodes if node.op == QUANTIZE and node.input(2)):
        second = wiring.only_reader(first.outputs[0], [DEQUANTIZE])
        if second and second.input(2):
            name = second.outputs[0]
            if len(wiring.readers[name]) + (name in wiring.outputs) == 1:
                pairs[first.outputs[0]] = first, second
    return pairs


def qdq_call(group: Group, widened: Collection[str], values: Values) -> Call:
    op, out = group.node.op, result_quantization(group, values).dtype
    call = replace(arithmetic(group, values), may_be_float=True)
    activations = group.operands[: 2 if op in ("Add", "Mul") else 1]
    types = [(each.values, values[each.values].dtype) for each in activations]
    types.append((group.results[0].values, out))
    on_arm = {dtype.name for _, dtype in types}
    on_x86 = {"uint8" if name in widened else dtype.name for name, dtype in types}
    is_fused = {ARM: len(on_arm) == 1, X86: len(on_x86) == 1}
    is_fused[X86] &= on_x86 == {"uint8"} or op not in ("Conv", "MatMul")
    has_kernel = op != "ReduceMean" and "out_min" not in call.case
    float_in = tuple(name for name in is_fused if not (has_kernel and is_fused[name]))
    call = replace(call, float_in=float_in)
    if op in IN_FLOAT:
        call = replace(call, in_float=partial(in_float, group, values))
    # The integers of a product are the same in either type.
    if X86 not in float_in and out == np.int8 and on_x86 == {"uint8"} and op not in PRODUCTS:
        as_u8 = arithmetic(group, values, as_u8=True)
        as_u8 = replace(as_u8, may_be_float=True, in_float=call.in_float)
        return replace(call, instead={X86: as_u8})
    return call


def widen(model: onnx.ModelProto, pair: Sequence[Node], zero_point: Array) -> None:
    name = f"{pair[0].outputs[0]} zero point as u8"
    model.graph.initializer.append(numpy_helper.from_array(in_other_type(zero_point), name))
    for node in (model.graph.node[each.index] for each in pair):
        node.input[2] = name
        for attribute in node.attribute:
            if attribute.name == "output_dtype" and node.op_type == QUANTIZE:
                attribute.i = onnx.TensorProto.UINT8


def run_session(model: onnx.ModelProto, path: Path, feeds: Values) -> dict[str, Any]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        outputs = session.run(None, dict(feeds))
    except Exception as error:  # Its errors have no base class of their own.
        raise ModelError(f"{path}: ONNX Runtime cannot run it: {error}") from error
    return dict(zip((output.name for output in session.get_outputs()), outputs, strict=True))


def record(
    path: Path,
    wiring: Wiring,
    constants: Mapping[str, Callable[[], Array]],
    wanted: Collection[str],
    feeds: Values,
) -> Iterator[tuple[str, Array]]:
    """A tensor shows only as an output of the model, and so would stay i8. To keep the session
    from computing its groups in float, this makes it u8 beforehand, as the session would have."""
    model, widened = onnx.load(path), set()
    plain = run_session(model, path, feeds)
    for name, pair in widened_pairs(wiring).items() if platform.machine() == "x86_64" else []:
        zeros = [constants[node.input(2)]() for node in pair if node.input(2) in constants]
        is_alike = len(zeros) == 2 and zeros[0].size == 1 and np.array_equal(zeros[0], zeros[1])
        if is_alike and zeros[0].dtype == np.int8 and name in wanted:
            widen(model, pair, zeros[0])
            widened.add(name)
    kept = [info for info in model.graph.value_info if info.name not in widened]
    model.graph.ClearField("value_info")
    model.graph.value_info.extend(kept)
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in wanted if n not in plain)
    shown = run_session(model, path, feeds)
    arrays = {name: values for name, values in shown.items() if isinstance(values, np.ndarray)}
    if any(arrays[name].tobytes() != plain[name].tobytes() for name in plain.keys() & arrays):
        warnings.warn(
            "showing the inner tensors has changed the output, since ONNX Runtime then fuses less",
            stacklevel=2,
        )
    for name, values in arrays.items():
        yield name, in_other_type(values) if name in widened else values
