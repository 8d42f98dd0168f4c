"""ONNX models for the tests, with the ops and attributes that exporters write."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx.shape_inference import infer_shapes


class Builder:
    def __init__(self, seed=0):
        self.nodes, self.constants, self.random = [], [], np.random.default_rng(seed)

    def constant(self, values):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def normal(self, *shape, spread=1.0):
        return self.constant(np.float32(self.random.normal(0, spread, shape)))

    def node(self, op, *inputs, outputs=1, **attributes):
        names = [f"{op}{len(self.nodes)}_{i}" for i in range(outputs)]
        given = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(op, given, names, f"/{names[0]}", **attributes))
        return names[0] if outputs == 1 else names

    def conv(self, x, ins, outs, *window, group=1, has_bias=True, **attributes):
        spread = (ins / group * np.prod(window)) ** -0.5
        w = self.normal(outs, ins // group, *window, spread=spread)
        bias = [self.normal(outs, spread=0.2)] * has_bias
        return self.node("Conv", x, w, *bias, group=group, kernel_shape=window, **attributes)

    def qdq(self, x, scale, zero_point, **attributes):
        parameters = self.constant(np.float32(scale)), self.constant(zero_point)
        y = self.node("QuantizeLinear", x, *parameters, **attributes)
        return self.node("DequantizeLinear", y, *parameters, **attributes)

    def model(self, shape, *outputs, opset=17, kind=TensorProto.FLOAT):
        x = helper.make_tensor_value_info("x", kind, shape)
        ys = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", [x], ys, self.constants)
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
        return infer_shapes(helper.make_model(graph, opset_imports=opsets, ir_version=10))


def branching(opset=17):
    """A little of ResNet, MobileNet, Inception and a squeeze-and-excite block."""
    b = Builder(1)
    x = b.node("Relu", b.conv("x", 3, 16, 3, 3, pads=[1] * 4))
    x = b.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1)
    y = b.node("Clip", b.conv(x, 16, 16, 3, 3, group=16, pads=[1] * 4), *np.float32([0, 6]))
    x = b.node("Relu", b.node("Add", b.conv(y, 16, 16, 1, 1, has_bias=False), x))
    pooled = b.node("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1)
    x = b.node(
        "Concat", b.conv(x, 16, 8, 3, 3, group=4, pads=[2] * 4, dilations=[2, 2]), pooled, axis=1
    )
    gate = b.node("Sigmoid", b.conv(b.node("GlobalAveragePool", x), 24, 24, 1, 1))
    x = b.node("AveragePool", b.node("Mul", x, gate), kernel_shape=[2, 2], strides=[2, 2])
    x = b.node("Gemm", b.node("Flatten", x), b.normal(10, 384, spread=0.2), b.normal(10), transB=1)
    return b.model(["batch", 3, 16, 16], b.node("Softmax", x), opset=opset)


def chain(opset=17):
    """The ops that move data, and the rarer attributes, with each tensor used once."""
    b = Builder(2)
    x = b.node("Pad", b.node("Transpose", "x", perm=[0, 3, 1, 2]), [0, 0, 1, 0, 0, 0, 0, 2])
    x = b.conv(x, 3, 6, 2, 3, group=3, strides=[1, 2], auto_pad="SAME_LOWER")
    x = b.node(
        "AveragePool",
        b.node("LeakyRelu", x, alpha=0.1),
        kernel_shape=[3, 2],
        strides=[2, 2],
        pads=[1, 0, 1, 0],
        ceil_mode=1,
    )
    x = b.node(
        "Resize",
        x,
        np.float32([]),
        np.float32([1, 1, 2, 2]),
        mode="nearest",
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    )
    x = b.node("Mul", *b.node("Split", x, axis=1, outputs=2))
    x = b.conv(b.node("Reshape", x, [0, 3, -1]), 3, 4, 5, strides=[3], auto_pad="VALID")
    x = b.node("MaxPool", x, kernel_shape=[2], strides=[2])
    x = b.node("Add", b.node("MatMul", x, b.normal(29, 7, spread=0.5)), b.normal(7))
    return b.model(["batch", 16, 16, 3], b.node("Softmax", x, axis=1), opset=opset)


def trained(kind=np.uint8):
    """A QDQ graph as PyTorch exports one after quantization-aware training: float weights behind
    their own QuantizeLinear, a float bias, Relu inside a group, and shapes worked out at run time.
    Its scales are powers of two, so that float arithmetic is exact up to the last op."""
    b, least = Builder(3), np.iinfo(kind).min

    def activation(x, exponent, zero_point=128):
        return b.qdq(x, 2.0**exponent, kind(least + zero_point))

    def weights(*shape):
        scales = 2.0 ** b.random.integers(-8, -6, shape[0])
        return b.qdq(b.normal(*shape, spread=0.15), scales, np.zeros(shape[0], np.int8), axis=0)

    def bias(count):
        return np.float32(b.random.integers(-9, 9, count) / 32)

    x = b.node(
        "Conv", activation("x", -5), weights(6, 2, 3, 2), bias(6), group=2, pads=[1, 0, 2, 1]
    )
    x = activation(b.node("Relu", x), -5, 0)
    y = b.node("Conv", x, weights(6, 1, 3, 3), group=6, auto_pad="SAME_UPPER")
    y = activation(b.node("Clip", y, *np.float32([-0.5, 1])), -6, 64)
    x = activation(b.node("Concat", activation(b.node("Add", x, y), -4), y, axis=1), -5, 40)
    x = activation(b.node("MaxPool", x, kernel_shape=[2, 2], dilations=[2, 1], pads=[1] * 4), -4)
    x = activation(b.node("AveragePool", x, kernel_shape=[2, 2], strides=[2, 2]), -4)
    x = activation(
        b.node("MatMul", x, activation(b.node("Transpose", x, perm=[0, 1, 3, 2]), -4)), -1
    )
    batch = b.node("Slice", b.node("Shape", "x"), [0], [1])
    x = activation(b.node("Reshape", x, b.node("Concat", batch, [-1], axis=0)), -1)
    x = activation(b.node("Gemm", x, weights(5, 192), bias(5), transB=1), -1)
    return b.model(["batch", 4, 7, 6], x, opset=19)


def residual(width=8, blocks=1, size=32):
    """ResNet as PyTorch's newer exporter writes it, with a ReduceMean for the global average."""
    b = Builder(4)
    x = b.node("Relu", b.conv("x", 3, width, 7, 7, strides=[2, 2], pads=[3] * 4))
    x = b.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for _ in range(blocks):
        y = b.node("Relu", b.conv(x, width, 2 * width, 3, 3, strides=[2, 2], pads=[1] * 4))
        y = b.conv(y, 2 * width, 2 * width, 3, 3, pads=[1] * 4)
        x = b.node("Relu", b.node("Add", y, b.conv(x, width, 2 * width, 1, 1, strides=[2, 2])))
        width *= 2
    x = b.node("Reshape", b.node("ReduceMean", x, [-1, -2]), [-1, width])
    x = b.node("Gemm", x, b.normal(10, width, spread=0.2), b.normal(10), transB=1)
    return b.model([1, 3, size, size], x, opset=18)
