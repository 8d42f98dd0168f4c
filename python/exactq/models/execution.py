"""Takes tensors through a model's layers as several runtimes would, side by side."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from tqdm import tqdm

from exactq.models.dumps import Dump, same_bits
from exactq.models.graph import FLOAT, Array, Call, Layer, Model, ModelError
from exactq.models.reference import Reference

QUIET_SECONDS = 2


def with_progress(model: Model) -> Iterator[Layer]:
    """Shows a bar once the work has taken a while, and seldom redraws it in a log."""
    interval = 0.2 if sys.stderr.isatty() else 10
    yield from tqdm(
        model.layers, unit="layer", delay=QUIET_SECONDS, mininterval=interval, leave=False
    )


class MisfitError(ModelError):
    """The values that a layer was given do not fit it."""


@contextmanager
def blaming(model: Model, layer: Layer) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise MisfitError(
            f"{model.path}: {layer.label} does not fit its tensors: {error}"
        ) from error


def calls_by_runtime(call: Call, runtimes: Iterable[str]) -> list[tuple[Call, list[str]]]:
    """The usual call comes first, also if no runtime makes it."""
    groups: dict[int, tuple[Call, list[str]]] = {id(call): (call, [])}
    for runtime in runtimes:
        made = call.instead.get(runtime, call)
        groups.setdefault(id(made), (made, []))[1].append(runtime)
    return list(groups.values())


class Outcome(NamedTuple):
    outputs: Sequence[Array]
    dialect: str | None = None
    """None if the layer only moves data."""
    in_domain: bool = True
    may_be_float: bool = False


class Execution:
    """A tensor is a constant, or is taken from `given`, or has a value for each runtime. That value
    is kept only until the last layer that reads it. Runtimes that agree share one array."""

    def __init__(
        self,
        reference: Reference,
        model: Model,
        runtimes: Sequence[str],
        given: Dump | Mapping[int, Array],
    ) -> None:
        self.reference, self.model, self.runtimes, self.given = reference, model, runtimes, given
        self.computed: dict[int, dict[str, Array]] = {}
        self.last_reader = {tensor: layer for layer in model.layers for tensor in layer.inputs}

    def lacking(self, layer: Layer) -> list[int]:
        return [
            tensor
            for tensor in layer.inputs
            if tensor is not None
            and not self.model.tensors[tensor].constant
            and tensor not in self.given
            and tensor not in self.computed
        ]

    def inputs(self, layer: Layer) -> list[tuple[list[Array | None], list[str]]]:
        """Each distinct list of input values, with the runtimes that have it."""
        columns: list[Mapping[str, Array | None]] = []
        for tensor in layer.inputs:
            if tensor is None:
                columns.append(dict.fromkeys(self.runtimes))
            elif tensor in self.computed:
                columns.append(self.computed[tensor])
            else:
                constant = self.model.tensors[tensor].constant
                shared = constant() if constant else self.given[tensor]
                columns.append(dict.fromkeys(self.runtimes, shared))
        groups = defaultdict(list)
        for runtime in self.runtimes:
            if all(runtime in column for column in columns):
                groups[tuple(id(column[runtime]) for column in columns)].append(runtime)
        return [([column[group[0]] for column in columns], group) for group in groups.values()]

    def evaluate(self, call: Call, runtimes: list[str]) -> dict[str, Outcome]:
        loaded = self.reference.load(call)
        used = {name: loaded.dialects[name] for name in runtimes if name in loaded.dialects}
        outcomes = {
            dialect: Outcome(
                loaded.evaluate(dialect), dialect, loaded.in_domain(dialect), call.may_be_float
            )
            for dialect in set(used.values())
        }
        found = {name: outcomes[dialect] for name, dialect in used.items()}
        for name in found.keys() & call.float_in:
            outputs = call.in_float()[:1] if call.in_float else found[name].outputs
            found[name] = Outcome(outputs, FLOAT, may_be_float=True)
        return found

    def compute(self, layer: Layer) -> dict[str, Outcome]:
        """A runtime that has no dialect for the layer has no outcome, here or after it."""
        outcomes: dict[str, Outcome] = {}
        for values, runtimes in self.inputs(layer):
            if layer.move:
                outcomes |= dict.fromkeys(runtimes, Outcome(layer.move(*values)))
            elif layer.call:
                for call, makers in calls_by_runtime(layer.call(*values), runtimes):
                    outcomes |= self.evaluate(call, makers) if makers else {}
        return outcomes

    def keep(self, tensor: int, values: Mapping[str, Array]) -> None:
        distinct: list[Array] = []
        self.computed[tensor] = {}
        for runtime, own in values.items():
            shared = next((other for other in distinct if same_bits(own, other)), None)
            if shared is None:
                distinct.append(shared := own)
            self.computed[tensor][runtime] = shared

    def keep_outputs(self, layer: Layer, outcomes: Mapping[str, Outcome]) -> None:
        for place, tensor in enumerate(layer.outputs):
            if tensor in self.last_reader:
                self.keep(tensor, {name: got.outputs[place] for name, got in outcomes.items()})

    def release(self, layer: Layer) -> None:
        for tensor in layer.inputs:
            if tensor is not None and self.last_reader[tensor] is layer:
                self.computed.pop(tensor, None)
