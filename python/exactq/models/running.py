"""Runs a model as a runtime would, compares two such runs, and records a real one."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from exactq.models.dumps import Dump, Inputs, conform, keys_of, read_inputs, writing
from exactq.models.execution import Execution, Outcome, blaming, with_progress
from exactq.models.files import read_model
from exactq.models.graph import FLOAT, Array, Layer, Model, ModelError, NotModelledError
from exactq.models.presenting import Plot, Result, View, counted, number
from exactq.models.reference import Reference, check_like
from exactq.saving import FilePath, check_outputs


class DomainWarning(UserWarning):
    """A layer lies where its dialect's upstream promises nothing, so the runtime may differ."""


class FloatWarning(UserWarning):
    """A runtime computes layers in float, where the order of its sums can decide a rounding."""


@dataclass(frozen=True)
class Difference:
    elements: int
    differing: int
    largest_difference: float
    """In steps of an integer type, or in the values of a float one."""


def difference(ours: Array, theirs: Array) -> Difference:
    check_like(theirs, ours.shape, ours.dtype)
    a, b = ours.ravel(), theirs.ravel()
    differs = a.view(f"u{a.itemsize}") != b.view(f"u{a.itemsize}")
    gaps = np.abs(a[differs].astype(float) - b[differs].astype(float))
    largest = gaps[np.isfinite(gaps)].max(initial=0)
    return Difference(a.size, int(differs.sum()), (float if a.dtype.kind == "f" else int)(largest))


def output_names(model: Model) -> list[str]:
    return [model.tensors[layer.outputs[0]].name if layer.outputs else "" for layer in model.layers]


def difference_plots(sides: str, by_layer: Mapping[int, Difference]) -> list[Plot]:
    shares = {i: 100 * found.differing / max(found.elements, 1) for i, found in by_layer.items()}
    largest = {i: found.largest_difference for i, found in by_layer.items()}
    return [
        Plot(f"The largest difference between {sides}", largest),
        Plot(f"The percentage of values that differ between {sides}", shares),
    ]


def walk(
    model: Model, inputs: Mapping[int, Array], runtimes: Sequence[str]
) -> Iterator[tuple[Layer, dict[str, Outcome]]]:
    """Each layer, with what each runtime gets from its own earlier results."""

    def stop(layer: Layer, why: object) -> ModelError:
        return ModelError(f"{model.path}: cannot run {layer.label}: {why}")

    with Reference() as reference:
        reference.runtimes(*runtimes)
        for layer in model.layers:
            if layer.not_judged:
                raise stop(layer, layer.not_judged)
        execution = Execution(reference, model, runtimes, inputs)
        in_float: dict[str, list[str]] = {}
        for layer in with_progress(model):
            if lacking := execution.lacking(layer):
                raise stop(layer, f"nothing gives {model.label(lacking[0])}")
            try:
                with blaming(model, layer):
                    outcomes = execution.compute(layer)
            except NotModelledError as error:
                raise stop(layer, error) from error
            for runtime in runtimes:
                if runtime not in outcomes:
                    raise stop(layer, f"{runtime} has no dialect for it")
                if outcomes[runtime].dialect == FLOAT:
                    in_float.setdefault(runtime, []).append(str(layer.index))
                if not outcomes[runtime].in_domain:
                    message = (
                        f"{layer.label} is outside the domain of {outcomes[runtime].dialect}, "
                        f"so the real {runtime} may give something else"
                    )
                    warnings.warn(message, DomainWarning, stacklevel=3)
            execution.keep_outputs(layer, outcomes)
            execution.release(layer)
            yield layer, outcomes
    for runtime, indices in in_float.items():
        message = (
            f"{runtime} computes {counted(len(indices), 'layer')} in float ({', '.join(indices)}), "
            "so a value beside a tie may be one step off there"
        )
        warnings.warn(message, FloatWarning, stacklevel=3)


@dataclass(frozen=True)
class Run:
    outputs: dict[str, Array]
    """By name, or by `#INDEX` if that is empty or not unique, in the model's order."""

    @property
    def output(self) -> Array:
        if len(self.outputs) != 1:
            raise ModelError(f"the model has {len(self.outputs)} outputs, and not one")
        return next(iter(self.outputs.values()))


def files_among(inputs: Inputs) -> list[object]:
    return list(inputs) if isinstance(inputs, list | tuple) else [inputs]


def run(
    model: FilePath | Model, inputs: Inputs, runtime: str, *, dump: FilePath | None = None
) -> Run:
    """Gives what `runtime` would give, and saves every tensor to the .npz `dump`."""
    model = read_model(model)
    check_outputs([dump], [model.path, *files_among(inputs)])
    values = read_inputs(model, inputs)
    with writing(model, dump) as save:
        for tensor, given in values.items():
            save(tensor, given)
        for layer, outcomes in walk(model, dict(values), [runtime]):
            for tensor, computed in zip(layer.outputs, outcomes[runtime].outputs, strict=False):
                shaped = conform(model, tensor, computed, f"{model.path}: {layer.label}")
                save(tensor, shaped)
                if tensor in model.outputs:
                    values[tensor] = shaped.copy()
        for tensor in set(model.outputs) - set(values):
            constant = model.tensors[tensor].constant
            if not constant:
                raise ModelError(f"{model.path}: nothing gives the output, {model.label(tensor)}")
            values[tensor] = constant()
    keys = keys_of(model)
    return Run({keys[tensor]: values[tensor] for tensor in model.outputs})


def dump(
    model: FilePath | Model,
    inputs: Inputs,
    runtime: str | None = None,
    *,
    save: FilePath | None = None,
) -> dict[str, Array]:
    """Runs the real runtime, by default LiteRT or ONNX Runtime as Python starts it, and gives its
    tensors. `save` is an .npz to write them to."""
    model = read_model(model)
    check_outputs([save], [model.path, *files_among(inputs)])
    tensors = read_inputs(model, inputs)
    tensors |= dict(model.record(dict(tensors), runtime or model.runtimes[0]))
    with writing(model, save) as add:
        for tensor, values in tensors.items():
            add(tensor, values)
    keys = keys_of(model)
    return {keys[tensor]: values for tensor, values in tensors.items()}


@dataclass(frozen=True)
class LayerDifference(Difference):
    index: int
    op: str
    dialect: str | None
    against: str | None


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    model: Model
    runtime: str
    against: str
    layers: list[LayerDifference]

    @property
    def first_differing(self) -> int | None:
        return next((layer.index for layer in self.layers if layer.differing), None)

    @property
    def summary(self) -> str:
        sides = f"{self.runtime} and {self.against}"
        first = next((layer for layer in self.layers if layer.differing), None)
        if not first:
            return f"{sides} agree in every layer on this input."
        worst = max(self.layers, key=lambda layer: layer.largest_difference)
        ends = [
            row
            for row, layer in zip(self.layers, self.model.layers, strict=True)
            if set(layer.outputs) & set(self.model.outputs)
        ]
        differing, total = sum(end.differing for end in ends), sum(end.elements for end in ends)
        largest = max((end.largest_difference for end in ends), default=0)
        ending = (
            f"In the output, {differing:,} of {counted(total, 'value')} differ, by up to "
            f"{number(largest)}."
            if differing
            else "The output is the same."
        )
        return (
            f"{sides} part at layer {first.index} ({first.op}), in "
            f"{counted(first.differing, 'value')}.\nThe largest difference is "
            f"{number(worst.largest_difference)}, at layer {worst.index}. {ending}"
        )

    def to_json(self) -> dict[str, Any]:
        layers = [asdict(layer) for layer in self.layers]
        return {"layers": layers, "first_differing": self.first_differing, "summary": self.summary}

    def view(self) -> View:
        rows = [
            [
                str(layer.index),
                layer.op,
                layer.dialect or "",
                layer.against or "",
                f"{layer.differing:,} of {layer.elements:,}",
                number(layer.largest_difference),
            ]
            for layer in self.layers
        ]
        return View(
            f"exactq diff {self.model.path.name}",
            ["layer", "op", self.runtime, self.against, "differing", "by up to"],
            rows,
            self.summary,
            marked={layer.index for layer in self.layers if layer.index == self.first_differing},
            names=output_names(self.model),
            plots=difference_plots(
                f"{self.runtime} and {self.against}", {row.index: row for row in self.layers}
            ),
        )


def diff(model: FilePath | Model, inputs: Inputs, runtime: str, against: str) -> Comparison:
    """Runs the model as two runtimes, each from its own results, and compares every layer."""
    model = read_model(model)
    layers = []
    for layer, outcomes in walk(model, read_inputs(model, inputs), [runtime, against]):
        ours, theirs = outcomes[runtime], outcomes[against]
        found = asdict(difference(ours.outputs[0], theirs.outputs[0]))
        found |= {"dialect": ours.dialect, "against": theirs.dialect}
        layers.append(LayerDifference(index=layer.index, op=layer.op, **found))
    return Comparison(model, runtime, against, layers)


def drift(reference: Reference, model: Model, theirs: Dump, runtime: str) -> dict[int, Difference]:
    """How far each layer of a dump is from a runtime's run on the same input. Past a layer that
    cannot be run, the runtime goes on from the dump's tensor."""
    execution, found = Execution(reference, model, [runtime], theirs), {}
    for layer in with_progress(model):
        with blaming(model, layer):
            try:
                outcomes = {} if execution.lacking(layer) else execution.compute(layer)
            except NotModelledError:
                outcomes = {}
            if outcomes:
                execution.keep_outputs(layer, outcomes)
            if outcomes and layer.outputs[0] in theirs:
                ours = outcomes[runtime].outputs[0]
                found[layer.index] = difference(ours, theirs[layer.outputs[0]])
        execution.release(layer)
    return found
