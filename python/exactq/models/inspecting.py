"""A model's true parameters, and those that have made real kernels go wrong."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from exactq.models.execution import blaming, with_progress
from exactq.models.files import read_model
from exactq.models.graph import Array, Call, Case, Layer, Model, NotModelledError
from exactq.models.presenting import Plot, Result, View, counted
from exactq.models.reference import Reference, case_of, without_zeros
from exactq.models.running import output_names
from exactq.saving import FilePath

WITH_WEIGHTS = ("fully_connected", "conv2d", "depthwise_conv2d")
SCALES = ("scale", "w_scale", "out_scale")


def call_without_input(model: Model, layer: Layer) -> Call:
    """The layer's call on zeros, in which each size that is left to run time is 1."""
    if not layer.call:
        raise NotModelledError(layer.not_judged or "it only moves data")
    values: list[Array | None] = []
    for tensor in (None if index is None else model.tensors[index] for index in layer.inputs):
        if tensor is None:
            values.append(None)
        elif tensor.constant:
            values.append(tensor.constant())
        elif tensor.dtype is None:
            raise NotModelledError("the model does not give the type of its input")
        else:
            shape = [1 if size is None else size for size in tensor.shape or ()]
            values.append(np.broadcast_to(np.zeros((), tensor.dtype), shape))
    try:
        call = layer.call(*values)
    except (ValueError, IndexError) as error:
        raise NotModelledError("its shapes are known only at run time") from error
    if layer.has_run_time_parameters and not call.accumulates_only:
        raise NotModelledError("its parameters are known only at run time")
    return call


def at_one_window(call: Call) -> Call:
    """What an op with weights derives does not depend on the size of its input."""
    if call.w is None or call.case["op"] not in WITH_WEIGHTS:
        return call
    depth = 1 if call.case["op"] == "depthwise_conv2d" else call.w.shape[-1]
    case = {k: v for k, v in call.case.items() if k not in ("stride", "dilation", "padding")}
    return replace(call, case=case, x=np.zeros((1, *call.w.shape[1:-1], depth), call.x.dtype))


@dataclass(frozen=True)
class Hazard:
    index: int
    op: str
    kind: str
    channels: int
    """How many of the layer's have it."""
    channel: int
    """The worst, which `detail` and `case` are about."""
    detail: str
    case: Case


@dataclass(frozen=True)
class LayerParameters:
    index: int
    op: str
    parameters: Case = field(default_factory=dict)
    """The keys of the layer's case, and what TFLite's kernels derive from them."""
    reason: str = ""
    """Why there are none."""


def span(values: Any) -> str:
    least, greatest = np.min(values).item(), np.max(values).item()
    ends = (f"{end:.6g}" for end in dict.fromkeys([least, greatest]))
    return "..".join(ends)


def describe_side(case: Case, kind: str, scale: str, zero_point: str) -> str:
    if kind not in case or scale not in case:
        return str(case.get(kind, ""))
    return f"{case[kind]} {span(case[scale])} {span(case.get(zero_point, 0))}"


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    model: Model
    layers: list[LayerParameters]
    hazards: list[Hazard]

    @property
    def summary(self) -> str:
        inspected = sum(bool(layer.parameters) for layer in self.layers)
        layers = len({hazard.index for hazard in self.hazards})
        found = (
            f"{counted(len(self.hazards), 'hazard')} in {layers}" if layers else "No hazard in any"
        )
        return f"{found} of the {counted(inspected, 'layer')} whose parameters are known."

    def to_json(self) -> dict[str, Any]:
        return {
            "layers": [asdict(layer) for layer in self.layers],
            "hazards": [asdict(hazard) for hazard in self.hazards],
        }

    @staticmethod
    def cells(layer: LayerParameters) -> list[str]:
        case = layer.parameters
        sides = [("in", "scale", "zero_point"), ("out", "out_scale", "out_zero_point")]
        if case.get("op") == "quantize":
            sides = [("in", "", ""), ("out", "scale", "zero_point")]
        x, y = (describe_side(case, *side) for side in sides)
        notes = [layer.reason] if layer.reason else []
        if "multiplier" in case:
            multipliers = set(case["multiplier"])
            notes += [f"multiplier {multipliers.pop()}"] if len(multipliers) == 1 else []
            notes.append(f"shift {span(case['shift'])}")
        if "out_min" in case:
            notes.append(f"clamp {case['out_min']}..{case['out_max']}")
        w = describe_side(case, "w_type", "w_scale", "w_zero_point")
        return [str(layer.index), layer.op, x, w, y, ", ".join(notes)]

    def view(self) -> View:
        lines = []
        for kind in dict.fromkeys(hazard.kind for hazard in self.hazards):
            lines.append(kind)
            for hazard in (hazard for hazard in self.hazards if hazard.kind == kind):
                more = f" and {hazard.channels - 1} more" if hazard.channels > 1 else ""
                lines.append(
                    f"  layer {hazard.index}, channel {hazard.channel}{more}: {hazard.detail}"
                )
        reach = {
            layer.index: max(
                max(case["accumulator_max"]), -min(case["accumulator_min"])
            ).bit_length()
            for layer in self.layers
            if "accumulator_max" in (case := layer.parameters)
        }
        return View(
            f"exactq inspect {self.model.path.name}",
            ["layer", "op", "x: type, scale, zero point", "w", "y", "TFLite derives"],
            [self.cells(layer) for layer in self.layers],
            self.summary,
            "\n".join(lines),
            # Nearly every layer has pairs that can saturate, so they would drown the rest.
            {hazard.index for hazard in self.hazards if hazard.kind != "pair_saturation"},
            output_names(self.model),
            [Plot("The bits that an accumulator's magnitude can need", reach)],
        )


def zero_scales(reference: Reference, layer: Layer, call: Call) -> list[Hazard]:
    """Only ONNX's dequantize takes such a scale, so that is what shows it."""
    hazards = []
    for key in SCALES:
        zeros = np.flatnonzero(np.ravel(call.case.get(key, 1)) == 0)
        if zeros.size:
            x = np.array([1, 2, 127], np.int8)
            shown = Call({"op": "dequantize", "out": "f32", "scale": 0.0}, x)
            y = reference.load(shown).evaluate("onnx")[0]
            detail = f"{key} is 0, so every value stands for 0, and a kernel may divide by it"
            case = case_of(shown) | {"dialect": "onnx", "x": x.tolist(), "note": detail}
            case["expect"] = {"y": y.tolist()}
            hazards.append(
                Hazard(layer.index, layer.op, "zero_scale", zeros.size, int(zeros[0]), detail, case)
            )
    return hazards


def inspect_layer(reference: Reference, model: Model, layer: Layer, found: Inspection) -> Case:
    call = call_without_input(model, layer)
    found.hazards.extend(zero_scales(reference, layer, call))
    case = case_of(call)
    if call.accumulates_only:
        case = {key: value for key, value in case.items() if key not in SCALES} | {"out": "i32"}
    if "out_scale" not in call.case and not call.accumulates_only:
        return case
    scale = {"scale": without_zeros(call.case["scale"])} if "scale" in call.case else {}
    loaded = reference.load(at_one_window(replace(call, case=call.case | scale)))
    derived = loaded.ask("derive", dialect=loaded.dialects.get("cmsis-nn", model.dialect))
    bias_scale = (
        None if call.bias_scale is None else np.nan_to_num(call.bias_scale).ravel().tolist()
    )
    dialect = model.dialect if model.dialect in loaded.dialects.values() else "tflite"
    for hazard in loaded.ask("hazards", dialect=dialect, bias_scale=bias_scale)["hazards"]:
        found.hazards.append(Hazard(layer.index, layer.op, **hazard))
    return case | derived


def inspect(model: FilePath | Model) -> Inspection:
    """Lists each layer's parameters, and the hazards among them."""
    found = Inspection(read_model(model), [], [])
    with Reference() as reference:
        for layer in with_progress(found.model):
            try:
                with blaming(found.model, layer):
                    parameters = inspect_layer(reference, found.model, layer, found)
                found.layers.append(LayerParameters(layer.index, layer.op, parameters))
            except NotModelledError as why:
                found.layers.append(LayerParameters(layer.index, layer.op, reason=str(why)))
    return found
