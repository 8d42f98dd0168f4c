"""RESCALE in TOSA's reference model, for `exactq check --command`."""

from importlib.metadata import version

import numpy as np
from protocol import (
    NUMPY_TYPES,
    Array,
    Case,
    Result,
    axis_of,
    channels_of,
    floats,
    for_each_element,
    from_channels,
    require,
    serve,
)
from tosa_tools import tosa_reference_model as model
from tosa_tools import tosa_serializer as tosa

# TOSA's integers have no sign. An attribute of RESCALE says how to read them.
TYPES = {
    "i8": tosa.DType.INT8,
    "u8": tosa.DType.INT8,
    "i16": tosa.DType.INT16,
    "u16": tosa.DType.INT16,
    "i32": tosa.DType.INT32,
}
ROUNDINGS = {
    "tosa-double": tosa.RoundingMode.DOUBLE_ROUND,
    "tflite-single": tosa.RoundingMode.SINGLE_ROUND,
}


def is_unsigned(kind: str) -> bool:
    return kind.startswith("u")


def signless(values: object, kind: str) -> Array:
    typed = np.ascontiguousarray(values, NUMPY_TYPES[kind])
    return typed.view(f"i{typed.itemsize}")


def graph_of(case: Case, shape: list[int]) -> bytes:
    source, target = case["in"], case["out"]
    graph = tosa.TosaSerializer()
    x = graph.currRegion.currBasicBlock.addTensor("x", shape, TYPES[source])
    graph.addInputTensor(x)
    constants = [
        (case["multiplier"], "i32"),
        ([31 - shift for shift in case["shift"]], "i8"),
        (case["zero_point"][:1], source),
        ([case["out_zero_point"]], target),
    ]
    names = [
        graph.addConst([len(values)], TYPES[kind], signless(values, kind)).name
        for values, kind in constants
    ]
    attributes = tosa.TosaSerializerAttribute()
    attributes.RescaleAttribute(
        scale32=True,
        rounding_mode=ROUNDINGS[case["dialect"]],
        per_channel=axis_of(case) is not None,
        input_unsigned=is_unsigned(source),
        output_unsigned=is_unsigned(target),
    )
    y = graph.addOutput(shape, TYPES[target])
    graph.addOperator(tosa.Op.RESCALE, [x.name, *names], [y.name], attributes)
    return bytes(graph.serialize())


def require_support(case: Case) -> None:
    require(case["dialect"] in ROUNDINGS, "tosa-double or tflite-single, which picks the rounding")
    types = [case["in"], case["out"]]
    require(set(types) <= TYPES.keys(), "integers of 8 to 32 bits")
    unsigned_count = sum(map(is_unsigned, types))
    require(unsigned_count + ("i32" in types) < 2, "i8 or i16 opposite an unsigned type")
    require(len(set(case["zero_point"])) == 1, "one zero point")


def require_tosa_domain(case: Case) -> None:
    """The model aborts on what TOSA forbids, and tflite-single promises more than TOSA does."""
    for kind, zero_point in (
        (case["in"], case["zero_point"][0]),
        (case["out"], case["out_zero_point"]),
    ):
        is_allowed = kind in ("i8", "u8") or zero_point == 0 or (kind, zero_point) == ("u16", 32768)
        require(is_allowed, "zero points that TOSA allows")
    require(max(case["shift"]) <= 29, "shifts up to 29")
    d = floats(case["x"]) - case["zero_point"][0]
    limit = 2 ** (30 - for_each_element(case, "shift"))
    require(bool(np.all((-limit <= d) & (d < limit))), "d * 2^(shift + 1) to fit i32")


def rescale(case: Case) -> Result:
    require_support(case)
    if case["dialect"] != "tosa-double":
        require_tosa_domain(case)
    # TOSA's channels are the last axis.
    x = channels_of(case).T
    outputs, status = model.run(graph_of(case, list(x.shape)), [signless(x, case["in"])])
    if status != model.GraphStatus.TOSA_VALID:
        raise ValueError(status.name)
    y = outputs[0].view(NUMPY_TYPES[case["out"]]).reshape(x.shape)
    return {"y": from_channels(case, y.T)}


if __name__ == "__main__":
    serve(f"TOSA's reference model, tosa-tools {version('tosa-tools')}", {"rescale": rescale})
