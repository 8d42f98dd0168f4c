"""Builds small .tflite models with random weights, in the forms that converters write."""

import importlib
import math

import flatbuffers
import numpy as np
import tflite

NONE, RELU, RELU_N1_TO_1, RELU6 = range(4)
SAME, VALID = range(2)


def table(builder, kind, **fields):
    """Vectors are NumPy arrays, or lists of tables that are already built."""
    module = importlib.import_module(f"tflite.{kind}")
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            builder.Prep(16, value.nbytes)
            fields[name] = builder.CreateNumpyVector(value)
        elif isinstance(value, str):
            fields[name] = builder.CreateString(value)
        elif isinstance(value, list):
            builder.StartVector(4, len(value), 4)
            for offset in reversed(value):
                builder.PrependUOffsetTRelative(offset)
            fields[name] = builder.EndVector()
    getattr(module, f"{kind}Start")(builder)
    for name, value in fields.items():
        if value is not None:
            getattr(module, f"{kind}Add{name}")(builder, value)
    return getattr(module, f"{kind}End")(builder)


class Tensor:
    def __init__(self, index, name, dtype, shape, scale, zero_point, axis, data):
        self.index, self.name, self.dtype, self.shape = index, name, np.dtype(dtype), tuple(shape)
        self.scale, self.zero_point, self.axis, self.data = scale, zero_point, axis, data
        self.signature, self.type = None, self.dtype.name.upper()

    def write(self, builder, buffer):
        quantization = None
        if self.scale is not None:
            scales = np.atleast_1d(np.float32(self.scale))
            quantization = table(
                builder,
                "QuantizationParameters",
                Scale=scales,
                ZeroPoint=np.full(scales.shape, self.zero_point, np.int64),
                QuantizedDimension=self.axis,
            )
        return table(
            builder,
            "Tensor",
            Name=self.name,
            Shape=np.array(self.shape, np.int32),
            ShapeSignature=self.signature and np.array(self.signature, np.int32),
            Type=getattr(tflite.TensorType, self.type),
            Buffer=buffer,
            Quantization=quantization,
        )


class Network:
    """Each method adds a layer, and returns its output. Real values stay within about +-8."""

    def __init__(self, dtype="int8", seed=0):
        self.dtype, self.random = np.dtype(dtype), np.random.default_rng(seed)
        self.tensors, self.operators, self.inputs = [], [], []

    def tensor(self, dtype, shape, scale=None, zero_point=0, axis=0, data=None):
        index = len(self.tensors)
        name = f"net/tensor;{index}"
        self.tensors.append(Tensor(index, name, dtype, shape, scale, zero_point, axis, data))
        return self.tensors[-1]

    def constant(self, values, dtype="int32", **quantization):
        values = np.array(values, dtype)
        return self.tensor(dtype, values.shape, data=values, **quantization)

    def values(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        if dtype.kind == "f":
            return self.random.uniform(-8, 8, shape).astype(dtype)
        return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)

    def activation(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.dtype)
        scale = self.random.uniform(8, 20) / 2 ** (8 * dtype.itemsize)
        middle = 128 if dtype == np.uint8 else 0
        zero_point = middle + int(self.random.integers(-40, 40)) if dtype.itemsize == 1 else 0
        return self.tensor(dtype, shape, scale, zero_point)

    def like(self, x, shape):
        return self.tensor(x.dtype, shape, x.scale, x.zero_point)

    def input(self, *shape, dtype=None):
        is_float = dtype == "float32"
        self.inputs.append(self.tensor(dtype, shape) if is_float else self.activation(shape, dtype))
        return self.inputs[-1]

    def op(self, name, inputs, output, kind=None, **options):
        self.operators.append((name, inputs, output, kind, options))
        return output

    def weights(self, x, shape, axis, has_bias, per_channel):
        channels = shape[axis]
        is_u8 = x.dtype == np.uint8
        count = channels if per_channel and not is_u8 else 1
        scale = self.random.uniform(0.5, 1.5, count) / 100 / math.sqrt(math.prod(shape) / channels)
        values = self.random.integers(-127, 128, shape) + 128 * is_u8
        dtype, zero_point = ("uint8", 131) if is_u8 else ("int8", 0)
        w = self.constant(
            values, dtype, scale=scale, zero_point=zero_point, axis=axis * (count > 1)
        )
        if not has_bias:
            return [x, w, None]
        product = np.float32(scale) * np.float32(x.scale)
        bias = self.random.uniform(-1, 1, channels) / product
        return [
            x,
            w,
            self.constant(bias, "int64" if x.dtype == np.int16 else "int32", scale=product),
        ]

    @staticmethod
    def slid(x, window, stride, dilation, padding):
        shrink = [(w - 1) * d * (padding == VALID) for w, d in zip(window, dilation, strict=True)]
        sides = zip(x.shape[1:3], shrink, stride, strict=True)
        return x.shape[0], *(-(-(length - less) // step) for length, less, step in sides)

    def conv(self, x, channels, window=(3, 3), stride=(1, 1), dilation=(1, 1), padding=SAME,
             activation=NONE, has_bias=True, per_channel=True, depthwise=False,
             groups=1):  # fmt: skip
        shape = (1, *window, channels) if depthwise else (channels, *window, x.shape[3] // groups)
        return self.op(
            "DEPTHWISE_CONV_2D" if depthwise else "CONV_2D",
            self.weights(x, shape, 3 if depthwise else 0, has_bias, per_channel),
            self.activation((*self.slid(x, window, stride, dilation, padding), channels)),
            "DepthwiseConv2DOptions" if depthwise else "Conv2DOptions",
            Padding=padding,
            StrideH=stride[0],
            StrideW=stride[1],
            DilationHFactor=dilation[0],
            DilationWFactor=dilation[1],
            FusedActivationFunction=activation,
            **({"DepthMultiplier": channels // x.shape[3]} if depthwise else {}),
        )

    def dense(self, x, channels, depth=None, keep=False, activation=NONE, has_bias=True,
              per_channel=False):  # fmt: skip
        depth = depth or x.shape[-1]
        rows = x.shape[:-1] if keep else (math.prod(x.shape) // depth,)
        return self.op(
            "FULLY_CONNECTED",
            self.weights(x, (channels, depth), 0, has_bias, per_channel),
            self.activation((*rows, channels)),
            "FullyConnectedOptions",
            KeepNumDims=keep,
            FusedActivationFunction=activation,
        )

    def pair(self, name, x, w, activation=NONE):
        """`w` is a tensor, or the shape of a constant."""
        if isinstance(w, tuple):
            w = self.activation(w)
            w.data = self.values(w.shape)
        y = self.activation(np.broadcast_shapes(x.shape, w.shape))
        y.scale *= 3 if name == "MUL" else 1
        return self.op(
            name, [x, w], y, f"{name.title()}Options", FusedActivationFunction=activation
        )

    def pool(self, name, x, window, stride, padding=VALID, activation=NONE):
        return self.op(
            name,
            [x],
            self.like(x, (*self.slid(x, window, stride, (1, 1), padding), x.shape[3])),
            "Pool2DOptions",
            Padding=padding,
            StrideH=stride[0],
            StrideW=stride[1],
            FilterHeight=window[0],
            FilterWidth=window[1],
            FusedActivationFunction=activation,
        )

    def mean(self, x, axes, keep):
        y = self.activation(np.zeros(x.shape).sum(tuple(np.atleast_1d(axes)), keepdims=keep).shape)
        y.scale /= 3
        return self.op("MEAN", [x, self.constant(axes)], y, "ReducerOptions", KeepDims=keep)

    def probability(self, name, x, beta=1.0):
        least, is_tanh = np.iinfo(x.dtype).min, name == "TANH"
        y = self.tensor(x.dtype, x.shape, (1 + is_tanh) / 256, least + 128 * is_tanh)
        if name == "SOFTMAX":
            return self.op(name, [x], y, "SoftmaxOptions", Beta=beta)
        return self.op(name, [x], y)

    def convert(self, x, dtype):
        if dtype == "float32":
            return self.op("DEQUANTIZE", [x], self.tensor(dtype, x.shape))
        return self.op("QUANTIZE", [x], self.activation(x.shape, dtype))

    def reshape(self, x, *shape):
        y = self.like(x, np.zeros(x.shape).reshape(shape).shape)
        return self.op("RESHAPE", [x, self.constant(shape)], y)

    def content(self, outputs=None):
        """By default, the outputs are the tensors that no layer reads."""
        read = {tensor for _, inputs, *_ in self.operators for tensor in inputs}
        outputs = outputs or [y for _, _, y, *_ in self.operators if y not in read]
        builder = flatbuffers.Builder()

        def indices(tensors):
            return np.array([tensor.index if tensor else -1 for tensor in tensors], np.int32)

        buffers, tensors, operators = [table(builder, "Buffer")], [], []
        for tensor in self.tensors:
            if tensor.data is not None:
                buffers.append(table(builder, "Buffer", Data=tensor.data.ravel().view(np.uint8)))
            tensors.append(tensor.write(builder, 0 if tensor.data is None else len(buffers) - 1))
        names = sorted({name for name, *_ in self.operators})
        for name, inputs, output, kind, options in self.operators:
            fields = {"Inputs": indices(inputs), "Outputs": indices([output])}
            if kind:
                fields["BuiltinOptions"] = table(builder, kind, **options)
                fields["BuiltinOptionsType"] = getattr(tflite.BuiltinOptions, kind)
            operators.append(table(builder, "Operator", OpcodeIndex=names.index(name), **fields))
        codes = [
            table(builder, "OperatorCode", BuiltinCode=code, DeprecatedBuiltinCode=min(code, 127))
            for code in (getattr(tflite.BuiltinOperator, name) for name in names)
        ]
        ends = {"Inputs": indices(self.inputs), "Outputs": indices(outputs)}
        graph = table(builder, "SubGraph", Tensors=tensors, Operators=operators, **ends)
        parts = {"OperatorCodes": codes, "Subgraphs": [graph], "Buffers": buffers}
        builder.Finish(table(builder, "Model", Version=3, **parts), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def save(self, path, outputs=None):
        path.write_bytes(self.content(outputs))
        return path


def small():
    """Layers 0 to 6: two convolutions, their sum, a pool, a reshape, a dense layer and softmax."""
    net = Network(seed=1)
    first = net.conv(net.input(1, 24, 24, 3), 8, activation=RELU6)
    total = net.pair("ADD", first, net.conv(first, 8, depthwise=True))
    flat = net.reshape(net.pool("AVERAGE_POOL_2D", total, (4, 4), (4, 4)), 1, -1)
    net.probability("SOFTMAX", net.dense(flat, 40))
    return net


def flatten_at_run_time(net, x):
    """What a converter writes for a Flatten whose batch is not fixed."""
    shape = net.op("SHAPE", [x], net.tensor("int32", [len(x.shape)]), "ShapeOptions", OutType=2)
    bounds = [net.constant([value]) for value in (0, 1, 1)]
    batch = net.tensor("int32", [])
    net.op("STRIDED_SLICE", [shape, *bounds], batch, "StridedSliceOptions", ShrinkAxisMask=1)
    width = math.prod(x.shape[1:])
    sizes = net.tensor("int32", [2])
    net.op("PACK", [batch, net.constant(width)], sizes, "PackOptions", ValuesCount=2)
    return net.op("RESHAPE", [x, sizes], net.like(x, (x.shape[0], width)))


def rearranged(net, x):
    """Every op that only moves data. `x` is [1, 8, 8, 8], and the result [1, 9, 10, 16]."""
    turned = net.op("TRANSPOSE", [x, net.constant([0, 2, 3, 1])], net.like(x, x.shape))
    axes = np.array([0], np.int32)
    less = net.op("SQUEEZE", [turned], net.like(x, (8, 8, 8)), "SqueezeOptions", SqueezeDims=axes)
    again = net.op("EXPAND_DIMS", [less, net.constant(0)], net.like(x, x.shape))
    widths, shape = net.constant([[0, 0], [0, 1], [2, 0], [0, 0]]), (1, 9, 10, 8)
    value = net.constant(17, x.dtype, scale=x.scale, zero_point=x.zero_point)
    parts = [
        net.op("PAD", [x, widths], net.like(x, shape)),
        net.op("PADV2", [again, widths, value], net.like(x, shape)),
    ]
    joined = net.like(x, (1, 9, 10, 16))
    return net.op("CONCATENATION", parts, joined, "ConcatenationOptions", Axis=-1)


def dilated_by_batches(net, x):
    """What a converter writes for a dilated convolution whose batch is not fixed. `x` is
    [1, 9, 10, C], and the result [1, 9, 9, 4]."""
    blocks = net.constant([2, 3])
    operands = [x, blocks, net.constant([[2, 3], [3, 2]])]
    x = net.op("SPACE_TO_BATCH_ND", operands, net.like(x, (6, 7, 5, x.shape[3])))
    x = net.conv(x, 4, padding=VALID)
    operands = [x, blocks, net.constant([[1, 0], [0, 0]])]
    return net.op("BATCH_TO_SPACE_ND", operands, net.like(x, (1, 9, 9, 4)))


def every_op(dtype, seed=0):
    """Float at both ends, and between them each op in several forms."""
    net = Network(dtype, seed)
    x = net.convert(net.input(1, 16, 15, 3, dtype="float32"), dtype)
    x = net.conv(x, 4, stride=(2, 2), activation=RELU)
    x = net.conv(x, 8, (2, 3), dilation=(2, 1), activation=RELU_N1_TO_1, depthwise=True)
    x = net.conv(rearranged(net, x), 19, (1, 2), padding=VALID, per_channel=False)
    gate = net.dense(net.mean(x, [1, 2], keep=True), 19, keep=True, per_channel=True)
    gate = gate if dtype == "int16" else net.probability("LOGISTIC", gate)
    x = net.pair("ADD", net.pair("MUL", x, gate), x, RELU6)
    x = net.pair("SUB", net.pair("ADD", x, (19,)), ())
    x = net.pool("MAX_POOL_2D", net.convert(x, dtype), (3, 2), (1, 2), SAME, RELU)
    x = net.pool("AVERAGE_POOL_2D", x, (2, 3), (2, 1), SAME)
    for name in "RELU", "RELU6":
        x = net.op(name, [x], net.activation(x.shape))
    net.mean(x, [2, 1], keep=False)
    net.dense(x, 9, has_bias=False)
    x = net.dense(flatten_at_run_time(net, x), 37)
    if dtype != "int16":
        net.probability("SOFTMAX", x, 0.5)
        x = net.probability("TANH", x)
    net.convert(x, "float32")
    return net


def mobilenet():
    """The shapes of tflite-micro's person_detect: MobileNet v1 at a quarter of its width."""
    net = Network()
    x = net.conv(net.input(1, 96, 96, 1), 8, stride=(2, 2), activation=RELU6, depthwise=True)
    steps = [
        (1, 16),
        (2, 32),
        (1, 32),
        (2, 64),
        (1, 64),
        (2, 128),
        *[(1, 128)] * 5,
        (2, 256),
        (1, 256),
    ]
    for stride, channels in steps:
        x = net.conv(x, x.shape[3], stride=(stride, stride), activation=RELU6, depthwise=True)
        x = net.conv(x, channels, (1, 1), activation=RELU6)
    x = net.conv(net.pool("AVERAGE_POOL_2D", x, (3, 3), (2, 2)), 2, (1, 1))
    net.probability("SOFTMAX", net.reshape(x, 1, 2))
    return net
