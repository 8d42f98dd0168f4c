"""Finds the arithmetic that gives each layer of a dump from that run's own inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from exactq.models.dumps import Dump, DumpSource, describe_shape, same_bits
from exactq.models.execution import (
    Execution,
    MisfitError,
    Outcome,
    blaming,
    calls_by_runtime,
    with_progress,
)
from exactq.models.files import read_model
from exactq.models.graph import FLOAT, Array, Call, Case, Layer, Model, ModelError, NotModelledError
from exactq.models.presenting import Plot, Result, View, counted, listed, number
from exactq.models.reference import LoadedCall, Reference
from exactq.models.running import Difference, difference, difference_plots, drift, output_names
from exactq.saving import FilePath

NOT_SHOWN = "its output is not in the dump"
# No rounding is off by so many steps, but a tensor that has been overwritten is.
FAR_OFF = 8
OVERWRITTEN = (
    "Does the dump hold what the layers saw? LiteRT and tflite-micro reuse a tensor's memory\n"
    "unless they are asked to preserve all tensors, as `exactq dump` does."
)


@dataclass
class LayerVerdict:
    index: int
    op: str
    verdict: Literal["explained", "unexplained", "not judged"]
    matches: list[str] = field(default_factory=list)
    """The dialects that give every value. A layer that only moves data has none."""
    reason: str = ""
    from_layer: int | None = None
    """If the dump lacks the layer's input, the first layer that had to be computed to get it."""
    may_be_float: bool = False
    nearest: str | None = None
    """If nothing fits, the dialect that the next three are measured from."""
    differing: int = 0
    largest_difference: float = 0
    element: int | None = None
    """The flat index of an output that differs."""


@dataclass(repr=False)
class Explanation(Result):
    model: Model
    layers: list[LayerVerdict] = field(default_factory=list)
    runtimes: list[str] = field(default_factory=list)
    """Those that give every tensor that could be judged."""
    parting: int | None = None
    """The layer that left none of the format's own runtimes, and then those left before it."""
    runtimes_before: list[str] = field(default_factory=list)
    steps: str = ""
    """How the first unexplained layer's first differing element is computed."""
    case: Case | None = None
    """That layer for `exactq replay`, with the dump's output as `expect`."""
    ignored: list[str] = field(default_factory=list)
    """The dump's keys that name no tensor of the model."""
    inner: list[str] = field(default_factory=list)
    """The dump's tensors that no layer reads or writes, such as the floats within a QDQ group."""
    against: str | None = None
    drift: dict[int, Difference] = field(default_factory=dict)
    """By layer, how far the dump is from a run of `against` on the same input."""

    @property
    def first_unexplained(self) -> int | None:
        return next((row.index for row in self.layers if row.verdict == "unexplained"), None)

    def row(self, index: int) -> LayerVerdict:
        return next(row for row in self.layers if row.index == index)

    def name_runtimes(self, runtimes: list[str]) -> str:
        """One that cannot open the model is named only if there is no other."""
        return listed([name for name in runtimes if self.model.is_native(name)] or runtimes, "or")

    def describe_parting(self) -> str:
        assert self.parting is not None
        row = self.row(self.parting)
        before = self.name_runtimes(self.runtimes_before)
        return (
            f"Before layer {row.index} ({row.op}) the run fits {before}, but that layer does not."
        )

    def describe_fault(self, row: LayerVerdict) -> str:
        if row.from_layer is not None:
            return (
                f"No runtime gives the output of layer {row.index} ({row.op}). The cause lies in "
                f"layers {row.from_layer} to {row.index}: dump their tensors too, to find it."
            )
        sentence = f"Layer {row.index} ({row.op}) is the first that no known arithmetic gives."
        if self.parting != row.index:
            return f"{self.describe_parting()}\n{sentence}"
        if not any(other.matches for other in self.layers[: self.layers.index(row)]):
            return sentence
        before = self.name_runtimes(self.runtimes_before)
        return f"Before layer {row.index}, the run fits {before}.\n{sentence}"

    @property
    def summary(self) -> str:
        if self.first_unexplained is not None:
            return self.describe_fault(self.row(self.first_unexplained))
        total = len(self.layers)
        explained = sum(row.verdict == "explained" for row in self.layers)
        floats = sum(row.may_be_float for row in self.layers)
        count = (
            f"All {total} layers are explained."
            if explained == total > 1
            else f"Explained: {explained} of {counted(total, 'layer')}. "
            f"Not judged: {total - explained}."
        )
        if floats:
            count += f" The runtime may have computed {floats} of them in float."
        if not self.runtimes:
            return f"{count} But no one runtime gives them all.\n{self.describe_parting()}"
        subject = "This run"
        if left := {row.reason for row in self.layers if row.verdict == "not judged"}:
            is_whole = left == {NOT_SHOWN} and not self.inner
            subject = "Each tensor of the dump" if is_whole else "What could be judged"
        parting = [] if self.parting is None else [self.describe_parting()]
        ending = f"{subject} is what {self.name_runtimes(self.runtimes)} gives."
        return "\n".join([count, *parting, ending])

    def to_json(self) -> dict[str, Any]:
        layers = [asdict(row) for row in self.layers]
        for row in layers:
            if row["index"] in self.drift:
                row["against"] = asdict(self.drift[row["index"]])
        fault = {"explanation": self.steps, "case": self.case} if self.steps else {}
        return {
            "layers": layers,
            "first_unexplained": self.first_unexplained,
            "runtimes": self.runtimes,
            "parting": self.parting,
            "summary": self.summary,
            "ignored": self.ignored,
            "inner": self.inner,
            **fault,
        }

    def cells(self, row: LayerVerdict) -> list[str]:
        cells = [str(row.index), row.op, row.verdict]
        if self.against:
            found = self.drift.get(row.index)
            size = f", by up to {number(found.largest_difference)}" if found else ""
            cells.append(f"{found.differing:,}{size if found.differing else ''}" if found else "")
        return [*cells, "; ".join(filter(None, [", ".join(row.matches), row.reason]))]

    def notes(self) -> Iterator[str]:
        if self.first_unexplained is not None and self.model.dialect == "tflite":
            row = self.row(self.first_unexplained)
            if row.largest_difference > FAR_OFF:
                yield OVERWRITTEN
        if self.ignored:
            keys = counted(len(self.ignored), "key")
            yield f"Not in the model: {keys} of the dump, such as {self.ignored[0]!r}."
        if self.inner:
            tensors = counted(len(self.inner), "tensor")
            yield f"Not judged, since no layer ends there: {tensors}, such as {self.inner[0]!r}."

    def view(self) -> View:
        judged = [row for row in self.layers if row.verdict != "not judged" or row.may_be_float]
        own = {row.index: row.largest_difference for row in judged}
        plots = [Plot("The largest difference from the nearest known arithmetic", own)]
        against = [f"differ from {self.against}"] if self.against else []
        return View(
            f"exactq explain {self.model.path.name}",
            ["layer", "op", "verdict", *against, "dialects that fit"],
            [self.cells(row) for row in self.layers],
            self.summary,
            "\n".join(filter(None, [self.steps, *self.notes()])),
            {row.index for row in self.layers if row.verdict == "unexplained"},
            output_names(self.model),
            plots
            + (difference_plots(f"the dump and {self.against}", self.drift) if against else []),
        )


def needed_tensors(model: Model, dump: Dump) -> set[int]:
    """Those that the dump lacks, but from which one that it has can be computed."""
    needed: set[int] = set()
    for layer in reversed(model.layers):
        if not layer.not_judged and any(t in dump or t in needed for t in layer.outputs):
            needed.update(t for t in layer.inputs if t is not None and t not in dump)
    return needed


def inner_tensors(model: Model, dump: Dump) -> list[str]:
    ends = {tensor for layer in model.layers for tensor in (*layer.inputs, *layer.outputs)}
    others = (model.tensors[index] for index in dump.entries if index not in ends)
    return [tensor.name for tensor in others if not tensor.constant]


def followed_result(loaded: LoadedCall, dialect: str, theirs: Array) -> tuple[str, Array] | None:
    """The known result that a QDQ group's output should be, with its name. None if a float kernel
    that is unknown here could round otherwise."""
    op, in_float = loaded.call.case["op"], loaded.call.in_float
    if not in_float or op == "softmax":
        return None
    known = [(dialect, loaded.evaluate(dialect)[0]), *((FLOAT, y) for y in in_float())]
    name, nearest = min(known, key=lambda each: difference(each[1], theirs).differing)
    # Many averages lie on a tie. A sum in another order would leave each known result about as
    # often as they leave each other, and not just here and there.
    spread = min(filter(None, (difference(nearest, y).differing for _, y in known)), default=0)
    if op == "average_pool2d" and 10 * difference(nearest, theirs).differing > spread:
        return None
    return name, nearest


def describe_difference(row: LayerVerdict, what: str) -> str:
    verb = "differs" if row.differing == 1 else "differ"
    size = f"by {'' if row.differing == 1 else 'up to '}{number(row.largest_difference)}"
    return f"{counted(row.differing, 'value')} {verb} from {what}, {size}"


class Judge:
    """Goes through the layers in order, and narrows down the runtimes."""

    def __init__(self, reference: Reference, model: Model, dump: Dump) -> None:
        self.reference, self.model, self.dump = reference, model, dump
        self.runtimes = sorted(reference.runtimes(), key=lambda name: not model.is_native(name))
        self.execution = Execution(reference, model, self.runtimes, dump)
        self.needed = needed_tensors(model, dump)
        self.found = Explanation(model, runtimes=list(self.runtimes), ignored=dump.ignored)
        self.found.inner = inner_tensors(model, dump)
        # For a computed tensor: the first arithmetic behind it that the dump does not show, and
        # whether any of that may have been done in float.
        self.unseen_since: dict[int, int] = {}
        self.maybe_float: set[int] = set()

    def narrow(self, layer: Layer, fitting: list[str]) -> None:
        found = self.found
        left = [name for name in found.runtimes if name in fitting]
        if found.parting is None and not any(map(self.model.is_native, left)):
            found.parting, found.runtimes_before = layer.index, found.runtimes
        found.runtimes = left

    @property
    def likeliest(self) -> list[str]:
        return self.found.runtimes or self.found.runtimes_before

    def shown(self, layer: Layer) -> list[Array | None]:
        return [self.dump.get(tensor) for tensor in layer.outputs]

    def judge_call(self, layer: Layer, call: Call) -> LayerVerdict:
        row, theirs = LayerVerdict(layer.index, layer.op, "explained"), self.shown(layer)
        fitting = []
        calls = calls_by_runtime(call, self.runtimes)
        for made, makers in calls:
            loaded = self.reference.load(made)
            matches = loaded.judge(theirs)
            row.matches += [dialect for dialect in matches if dialect not in row.matches]
            fitting += [name for name in makers if loaded.dialects.get(name) in matches]
        if call.may_be_float:
            # Showing an i8 tensor keeps ONNX Runtime from making it u8, so either call may be its.
            fitting = [name for name, own in loaded.dialects.items() if own in row.matches]
            fitting += self.fitting_in_float(row, call, loaded, theirs, fitting)
        if not row.matches:
            y = self.dump[layer.outputs[0]]
            if len(calls) > 1:
                loaded = self.reference.load(self.nearest_call(calls, y))
                loaded.judge(theirs)
            self.describe_mismatch(row, loaded, y)
        if row.verdict != "not judged":
            self.narrow(layer, fitting)
        return row

    def nearest_call(self, calls: list[tuple[Call, list[str]]], theirs: Array) -> Call:
        """The likeliest runtime's wins a tie."""

        def distance(group: tuple[Call, list[str]]) -> tuple[int, bool]:
            made, makers = group
            loaded = self.reference.load(made)
            results = (loaded.evaluate(dialect)[0] for dialect in set(loaded.dialects.values()))
            fewest = min(difference(y, theirs).differing for y in results)
            return fewest, self.likeliest[0] not in makers

        return min(calls, key=distance)[0]

    def fitting_in_float(
        self,
        row: LayerVerdict,
        call: Call,
        loaded: LoadedCall,
        theirs: list[Array | None],
        fitting: list[str],
    ) -> list[str]:
        """The further runtimes that fit if they computed the layer in float. A session's options
        can make any of the format's own do so, which is tried only if none fits otherwise."""
        native = list(filter(self.model.is_native, self.runtimes))
        tried = call.float_in if set(native) & set(fitting) else native
        further = [name for name in tried if name not in fitting]
        if not further or theirs[0] is None:
            return []
        if any(same_bits(y, theirs[0]) for y in (call.in_float() if call.in_float else [])):
            row.matches.append(FLOAT)
        elif not (
            row.matches and loaded.ask("explain", preferred=[], with_case=False)["float_could_give"]
        ):
            return []
        row.may_be_float, row.reason = True, "it may have been computed in float"
        return further

    def describe_mismatch(self, row: LayerVerdict, loaded: LoadedCall, theirs: Array) -> None:
        dialects = [loaded.dialects[name] for name in self.likeliest if name in loaded.dialects]
        outside = [name for name in dict.fromkeys(dialects) if not loaded.in_domain(name)]
        is_first = self.found.first_unexplained is None
        followed = followed_result(loaded, dialects[0], theirs) if dialects else None
        reply = loaded.ask("explain", preferred=dialects, with_case=is_first)
        row.nearest, row.differing = reply["nearest"], reply["differing"]
        row.largest_difference = reply["largest_difference"]
        row.reason = describe_difference(row, reply["nearest"])
        if loaded.call.may_be_float and reply["float_could_give"] and not followed:
            row.verdict, row.may_be_float = "not judged", True
            row.reason = f"it may have been computed in float: {row.reason}, and only beside ties"
            return
        row.verdict = "unexplained"
        if reply["field"] == "y":
            row.element = int(np.argmax(loaded.places().ravel() == reply["element"]))
        else:
            row.reason = f"its {reply['field']} is not that of {row.nearest}"
        if outside:
            row.reason += f"; the layer is outside the domain of {listed(outside)}"
        if is_first:
            self.found.steps = f"layer {row.index} ({row.op}), against {row.nearest}"
            self.found.steps += ", with i8 values as u8\n" if loaded.call.gives_i8_as_u8 else "\n"
            self.found.steps += reply["explanation"]
            note = f"layer {row.index} ({row.op}) of a model; expect is what the dump holds"
            self.found.case = reply["case"] | {"note": note} if "case" in reply else None
        if followed and followed[0] == FLOAT:
            row.nearest = FLOAT
            self.describe_element(row, followed[1], theirs, FLOAT)

    def describe_element(self, row: LayerVerdict, ours: Array, theirs: Array, what: str) -> None:
        """For a result that the reference does not give, and that so has no steps."""
        found, bits = difference(ours, theirs), f"u{ours.itemsize}"
        row.verdict = "unexplained"
        row.differing, row.largest_difference = found.differing, found.largest_difference
        row.reason = describe_difference(row, what)
        row.element = int(np.argmax(ours.ravel().view(bits) != theirs.ravel().view(bits)))
        if self.found.first_unexplained is None:
            place = describe_shape(map(int, np.unravel_index(row.element, ours.shape)))
            self.found.steps = (
                f"layer {row.index} ({row.op}), against {what}\n"
                f"  element         {row.element}, at {place} of shape "
                f"{describe_shape(ours.shape)}\n"
                f"  expected        {ours.flat[row.element]}\n"
                f"  actual          {theirs.flat[row.element]}\n"
            )

    def judge_move(self, layer: Layer, outcome: Outcome) -> LayerVerdict:
        row = LayerVerdict(layer.index, layer.op, "explained", reason="it only moves data")
        for ours, theirs in zip(outcome.outputs, self.shown(layer), strict=False):
            if theirs is not None and difference(ours, theirs).differing:
                self.describe_element(row, ours, theirs, "the data that it moves")
                self.narrow(layer, [])
                break
        return row

    def judge_span(self, layer: Layer, since: int, outcomes: Mapping[str, Outcome]) -> LayerVerdict:
        """The layer's input is not in the dump, so each runtime has computed its own."""
        theirs = self.shown(layer)
        found = {
            name: [
                difference(ours, shown)
                for ours, shown in zip(outcome.outputs, theirs, strict=False)
                if shown is not None
            ]
            for name, outcome in outcomes.items()
        }
        counts = {name: sum(part.differing for part in parts) for name, parts in found.items()}
        fitting = [name for name, count in counts.items() if count == 0]
        row = LayerVerdict(layer.index, layer.op, "explained", from_layer=since)
        row.matches = list(dict.fromkeys(filter(None, (outcomes[n].dialect for n in fitting))))
        row.reason = f"computed from layer {since} on"
        if not fitting:
            nearest = min(
                (name for name in self.runtimes if name in counts), key=counts.__getitem__
            )
            row.differing = counts[nearest]
            row.largest_difference = max(part.largest_difference for part in found[nearest])
            row.reason += f", {describe_difference(row, nearest)}"
            row.may_be_float = layer.outputs[0] in self.maybe_float
            row.verdict = "not judged" if row.may_be_float else "unexplained"
        if row.may_be_float:
            row.reason = f"some layers may have been computed in float: {row.reason}"
        else:
            self.narrow(layer, fitting)
        return row

    def compute(self, layer: Layer, since: int | None) -> dict[str, Outcome]:
        """Keeps each runtime's values of the outputs that the dump lacks."""
        outcomes = self.execution.compute(layer)
        if not outcomes:
            raise NotModelledError("no runtime has a dialect for it and for the layers before it")
        since = layer.index if since is None and layer.call else since
        if self.maybe_float.intersection(layer.inputs) or any(
            outcome.may_be_float for outcome in outcomes.values()
        ):
            self.maybe_float.update(layer.outputs)
        for place, tensor in enumerate(layer.outputs):
            if tensor in self.needed:
                values = {name: outcome.outputs[place] for name, outcome in outcomes.items()}
                self.execution.keep(tensor, values)
                if since is not None:
                    self.unseen_since[tensor] = since
        return outcomes

    def judge(self, layer: Layer) -> LayerVerdict:
        if layer.not_judged:
            raise NotModelledError(layer.not_judged)
        is_shown = layer.outputs[0] in self.dump
        is_needed = not self.needed.isdisjoint(layer.outputs)
        if (is_shown or is_needed) and (lacking := self.execution.lacking(layer)):
            raise NotModelledError(f"its input, tensor #{lacking[0]}, is not in the dump")
        earlier = [self.unseen_since[t] for t in layer.inputs if t in self.unseen_since]
        since = min(earlier, default=None)
        by_runtime = is_needed or (is_shown and (layer.move or since is not None))
        outcomes = self.compute(layer, since) if by_runtime else {}
        if not is_shown:
            raise NotModelledError(NOT_SHOWN)
        if since is not None:
            row = self.judge_span(layer, since, outcomes)
        elif layer.call:
            row = self.judge_call(layer, layer.call(*self.execution.inputs(layer)[0][0]))
        else:
            row = self.judge_move(layer, next(iter(outcomes.values())))
        self.maybe_float.difference_update(t for t in layer.outputs if t in self.dump)
        return row

    def explain(self) -> Explanation:
        for layer in with_progress(self.model):
            try:
                with blaming(self.model, layer):
                    row = self.judge(layer)
            except NotModelledError as why:
                row = LayerVerdict(layer.index, layer.op, "not judged", reason=str(why))
            except MisfitError as error:
                # A wrong value may be a size, which then does not fit a later layer.
                if self.found.first_unexplained is None:
                    raise
                row = LayerVerdict(layer.index, layer.op, "not judged", reason=str(error.__cause__))
            self.found.layers.append(row)
            self.execution.release(layer)
        return self.found


def obstacle(found: Explanation) -> str:
    """A layer that no dump could get judged comes before one that this dump lacks."""
    pairs = zip(found.model.layers, found.layers, strict=True)
    left = [(layer, row) for layer, row in pairs if row.verdict == "not judged"]
    lasting = [(layer, row) for layer, row in left if layer.not_judged or row.may_be_float]
    layer, row = (lasting or left)[0]
    return f"{layer.label}: {row.reason}"


def explain(
    model: FilePath | Model, dump: DumpSource, *, against: str | None = None
) -> Explanation:
    """Judges each layer of a dump. With `against`, it also measures how far each has drifted from
    that runtime's run on the same input."""
    model = read_model(model)
    tensors = Dump(model, dump)
    with Reference() as reference:
        reference.runtimes(*filter(None, [against]))
        found = Judge(reference, model, tensors).explain()
        # A layer that only moves data rightly says nothing about any arithmetic.
        if found.first_unexplained is None and not any(
            row.matches or (row.verdict == "explained" and row.from_layer is not None)
            for row in found.layers
        ):
            raise ModelError(f"{tensors.name}: nothing could be judged; {obstacle(found)}")
        if against:
            found.against, found.drift = against, drift(reference, model, tensors, against)
    return found
