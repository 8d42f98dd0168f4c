"""Gives `exactq prove` every parameter set of a model, in the form that the kernel takes."""

import itertools
import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from exactq.models.execution import blaming
from exactq.models.files import read_model
from exactq.models.graph import Call, Case, Model, ModelError, NotModelledError
from exactq.models.inspecting import WITH_WEIGHTS, at_one_window, call_without_input
from exactq.models.presenting import Result, View, counted, listed
from exactq.models.reference import ProgramError, Reference, case_of, without_zeros
from exactq.models.running import output_names
from exactq.native import PROGRAM, ask
from exactq.saving import FilePath

CLAMP = ("out_min", "out_max")
PAIRS = ("add", "sub", "mul")
ELEMENTWISE = ("quantize", "dequantize", "requantize", "logistic", "tanh")
# A kernel that lacks one of these is a kernel for something else. Any other objection is a gap.
KIND = ("op", "dialect", "in", "out", "pair of types")


def without(case: Case, *keys: str) -> Case:
    return {key: value for key, value in case.items() if key not in keys}


def count_of(case: Case) -> int:
    lists = [value for value in without(case, "shape", "w_shape").values() if type(value) is list]
    return max(map(len, lists), default=1)


def by_channel(case: Case) -> list[Case]:
    """The same sets, each as a case of its own."""
    plain = without(case, "axis", "shape")
    lists = {key: value for key, value in plain.items() if isinstance(value, list)}
    return [
        plain | {key: values[channel % len(values)] for key, values in lists.items()}
        for channel in range(count_of(plain))
    ]


def last_step(op: str, case: Case, derived: Case) -> Iterator[Case]:
    """The ways to state how an op with weights scales its accumulator, the fullest first."""
    start = {"op": op, "in": "i32", "out": case["out"]}
    start |= {key: value for key, value in case.items() if key in (*CLAMP, "out_zero_point")}
    per_channel = count_of({"w_scale": case["w_scale"]}) > 1

    def channels(key: str) -> Any:
        return derived[key] if per_channel else derived[key][:1]

    if op == "rescale":
        if "multiplier" in derived:
            yield start | {"multiplier": channels("multiplier"), "shift": channels("shift")}
        return
    start["out_scale"] = case["out_scale"]
    epilogue = start | {"scale": case["scale"], "w_scale": without_zeros(case["w_scale"])}
    if "bias" in case:
        yield epilogue | {"bias": case["bias"]}
    yield epilogue
    yield start | {"scale": without_zeros(channels("accumulator_scale"))}


def forms_of(op: str, case: Case, derived: Case) -> Iterator[list[Case]]:
    """Each form is a list of cases. The last asks the least of a kernel."""
    case = case | {key: derived[key] for key in CLAMP if key in derived}
    if case["op"] in WITH_WEIGHTS:
        wholes = list(last_step(op, case, derived))
    elif op == "rescale":
        factor = {key: derived[key] for key in ("multiplier", "shift") if key in derived}
        wholes = [without(case, "scale", "out_scale") | {"op": op} | factor] if factor else []
    else:
        wholes = [case]
    for whole, dropped in itertools.product(wholes, [(), CLAMP]):
        form, count = without(whole, "shape", "w_shape", "axis", *dropped), count_of(whole)
        shapes = {"shape": [2], **({"w_shape": [2]} if op in PAIRS else {})}
        if count > 1:
            yield [form | {"shape": [2, count], "axis": -1}]
        yield [single | shapes for single in by_channel(form)]


def ops_for(case: Case) -> Sequence[str]:
    if case.get("bias_type") == "i64":
        raise NotModelledError("an i64 accumulator has too many values to try")
    if case["op"] in (*WITH_WEIGHTS, "requantize"):
        return ("rescale", "requantize")
    if case["op"] not in PAIRS + ELEMENTWISE or "block" in case:
        raise NotModelledError("it has no single input or pair of inputs to sweep")
    return (case["op"],)


@dataclass
class LayerProof:
    index: int
    op: str
    verdict: str = "left out"
    """Or `proved`, `sampled`, `wrong` or `not proved`."""
    forms: list[str] = field(default_factory=list)
    """The op and the dialect in which its parameters were given to the kernel."""
    sets: int = 0
    reason: str = ""


@dataclass
class Planner:
    reference: Reference
    model: Model
    runtime: str | None
    dialect: str | None
    op: str | None
    is_command: bool
    """A command declares nothing, so it gets one op, and only the keys that every command knows."""

    def objection(self, cases: list[Case]) -> str | None:
        objections = (self.reference.ask("offer", case=case)["objection"] for case in cases)
        return next(filter(None, objections), None)

    def sets_in(self, op: str, case: Case, derived: Case, dialect: str) -> list[Case] | str:
        """The fullest form that the kernel takes, or what it objects to in the plainest."""
        objection, forms = "dialect", list(forms_of(op, case, derived))
        for form in forms[-1:] if self.is_command else forms:
            cases = [item | {"dialect": dialect} for item in form]
            if not (found := self.objection(cases)):
                return cases
            objection = found
        return objection

    def plan(self, call: Call, row: LayerProof) -> list[Case]:
        if call.accumulates_only:
            raise NotModelledError("it does not scale its accumulator")
        call = at_one_window(call.instead.get(self.runtime or "", call))
        case = case_of(call)
        ops = [op for op in ops_for(case) if self.op in (None, op)]
        loaded = self.reference.load(call)
        if self.runtime or self.dialect:
            dialects = [self.dialect or loaded.dialects.get(self.runtime or "", "")]
        else:
            dialects = list(dict.fromkeys([self.model.dialect, *loaded.dialects.values()]))
        objections: list[str] = []
        chosen: list[Case] = []
        for op in ops:
            if chosen and self.is_command:
                break
            for dialect in dialects:
                try:
                    derived = loaded.ask("derive", dialect=dialect)
                except ModelError:  # The layer lacks the dialect, but its last step may have it.
                    derived = loaded.ask("derive", dialect=loaded.dialects["cmsis-nn"])
                cases = self.sets_in(op, case, derived, dialect)
                if isinstance(cases, str):
                    objections.append(cases)
                    continue
                chosen += cases
                row.forms.append(f"{op} {dialect}")
                break
        gaps = [objection for objection in objections if objection not in KIND]
        if gaps:
            row.verdict, row.reason = "not proved", f"its {gaps[0]} is beyond the kernel's limits"
        elif not chosen:
            kinds = listed(ops or [case["op"]], "or")
            where = f" in {dialects[0]}" if len(dialects) == 1 and dialects[0] else ""
            row.reason = f"the kernel has no {kinds}{where} to prove for these types"
        return chosen


@dataclass(repr=False)
class Proof(Result):
    model: Model
    layers: list[LayerProof]
    outcome: dict[str, Any] = field(default_factory=dict)
    """What `exactq prove --json` gave for all of the sets."""
    is_wrong: bool = False
    """The kernel gave a wrong answer, crashed or broke a rule."""

    def count(self, *verdicts: str) -> int:
        return sum(layer.verdict in verdicts for layer in self.layers)

    @property
    def proved(self) -> bool:
        """Whether that holds for every layer of an op that the kernel has."""
        return bool(self.outcome.get("proved")) and not self.count("not proved")

    @property
    def summary(self) -> str:
        verdicts = ("wrong", "proved", "sampled", "not proved", "left out")
        counts = [f"{self.count(verdict)} {verdict}" for verdict in verdicts if self.count(verdict)]
        outcome = self.outcome
        lines = [
            f"{outcome['target']}{' (emulated)' * outcome['emulated']}: {outcome['differing']:,} "
            f"wrong of {outcome['inputs']:,} inputs, in "
            f"{counted(len(outcome['sets']), 'parameter set')}.",
            f"Of {counted(len(self.layers), 'layer')}: {', '.join(counts)}.",
            f"See the fault with: {outcome['replay']}"
            if "replay" in outcome
            else "Not proved: the sums of a layer with weights. `exactq check` samples those.",
        ]
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        layers = [asdict(layer) for layer in self.layers]
        return self.outcome | {"proved": self.proved, "layers": layers}

    def view(self) -> View:
        rows = [
            [str(row.index), row.op, row.verdict, str(row.sets or ""),
             "; ".join(filter(None, [", ".join(row.forms), row.reason]))]
            for row in self.layers
        ]  # fmt: skip
        return View(
            f"exactq prove {self.model.path.name}",
            ["layer", "op", "verdict", "sets", "given as"],
            rows,
            self.summary,
            marked={row.index for row in self.layers if row.verdict in ("wrong", "not proved")},
            names=output_names(self.model),
        )


def run_proof(lines: list[str], words: Sequence[str]) -> tuple[int, Any]:
    command = [str(PROGRAM), "prove", "--sets", "-", "--json", *words]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            output, _ = process.communicate("\n".join(lines))
        except KeyboardInterrupt:
            # It has had the signal too, and says how far it got.
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.terminate()
            raise
    outcome = json.loads(output.splitlines()[0]) if output else {}
    if "error" in outcome:
        raise ProgramError(outcome["error"])
    if not outcome:
        raise ModelError(f"{PROGRAM} ended with status {process.returncode}")
    return process.returncode, outcome


def prove(
    model: FilePath | Model,
    kernel: FilePath | None = None,
    *,
    runtime: str | None = None,
    dialect: str | None = None,
    op: str | None = None,
    target: Sequence[str] = (),
    options: Sequence[str] = (),
) -> Proof:
    """Proves a kernel, by default libexactq's, for each parameter set of each op that it has.

    Without `runtime` or `dialect`, a layer is taken in the format's own dialect, or else in one
    that the kernel declares. `target` is other words that name a kernel, such as `--source k.c`,
    and `options` are those of `exactq prove`, such as `--sample`."""
    model = read_model(model)
    target = [*target, *(["--kernel", str(kernel)] if kernel else [])]
    if runtime and dialect:
        raise ModelError("give only one of a dialect and a runtime")
    if op not in (None, "rescale", *PAIRS, *ELEMENTWISE):
        raise ModelError(f"{op!r} is not one of rescale, {', '.join(PAIRS + ELEMENTWISE)}")
    if dialect and dialect not in (row["dialect"] for row in ask("dialects")["dialects"]):
        raise ModelError(f"{dialect!r} is no dialect; see exactq dialects")
    proof, users = Proof(model, []), dict[str, list[LayerProof]]()
    with Reference(*target) as reference:
        reference.runtimes(*filter(None, [runtime]))
        is_command = any(word.startswith("--command") for word in target)
        planner = Planner(reference, model, runtime, dialect, op, is_command)
        for layer in model.layers:
            proof.layers.append(row := LayerProof(layer.index, layer.op))
            try:
                with blaming(model, layer):
                    cases = planner.plan(call_without_input(model, layer), row)
            except NotModelledError as why:
                row.reason, cases = str(why), []
            for line in dict.fromkeys(
                json.dumps(without(case, "shape", "w_shape")) for case in cases
            ):
                users.setdefault(line, []).append(row)
                row.sets += count_of(json.loads(line))
    if not users:
        reasons = [
            row.reason for row, layer in zip(proof.layers, model.layers, strict=True) if layer.call
        ]
        raise ModelError(
            f"{model.path}: nothing to prove; in its first quantized layer, {reasons[0]}"
        )
    status, proof.outcome = run_proof(list(users), [*target, *options])
    give_verdicts(proof, users, status)
    return proof


def give_verdicts(proof: Proof, users: dict[str, list[LayerProof]], status: int) -> None:
    """A fault ends a proof before its second pass, so no other layer is proved then."""
    results = iter(proof.outcome["sets"])
    clean = "proved" if proof.outcome["proved"] else "sampled" if status == 0 else "not proved"
    for line, rows in users.items():
        own = list(itertools.islice(results, count_of(json.loads(line))))
        for row in rows:
            if any(result["differing"] for result in own):
                row.verdict = "wrong"
            elif row.verdict == "left out":
                row.verdict = clean
    proof.is_wrong = status == 1
