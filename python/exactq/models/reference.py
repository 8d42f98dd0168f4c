"""The reference, as a program that holds one layer at a time: `exactq serve-layers`."""

import json
import math
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from exactq.models.graph import Array, Call, Case, ModelError, NotModelledError, type_name
from exactq.models.restating import in_other_type
from exactq.native import PROGRAM

OUTPUT_TYPES = {
    type_name(np.dtype(name)): np.dtype(name)
    for name in ("float32", "float16", "int32", "int16", "uint16", "int8", "uint8")
}


def spell(values: Any) -> Any:
    """NumPy's values as a case has them. JSON has no infinity, and no integer beyond 2^53."""
    array = np.asarray(values)
    if array.dtype.kind in "fi" and not np.all(np.abs(array.astype(float)) < 2.0**53):
        return [str(item) if array.dtype.kind == "i" or not math.isfinite(item) else item
                for item in array.ravel().tolist()]  # fmt: skip
    return array.ravel().tolist() if array.ndim else array.tolist()


def case_of(call: Call) -> Case:
    """The call as a case that has no dialect and no data."""
    case = {"in": type_name(call.x.dtype), "shape": call.x.shape, **call.case}
    if call.w is not None:
        case |= {"w_type": type_name(call.w.dtype), "w_shape": call.w.shape}
    if call.accumulates_only:
        case |= {"out": case["in"], "scale": 1, "w_scale": 1, "out_scale": 1}
    return {key: spell(value) for key, value in case.items()}


def without_zeros(scales: Any) -> Any:
    """The reference refuses a scale of 0. At the least scale above it, every product is 0 too."""
    return np.where(np.equal(scales, 0), 2.0**-149, scales).tolist()


class ProgramError(ModelError):
    """The C program has refused its work, and has said why on standard error."""


class Reference:
    def __init__(self, *target: str) -> None:
        """`target` is the options that name a kernel, for `offer`."""
        self.process = subprocess.Popen(
            [PROGRAM, "serve-layers", "--json", *target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self) -> "Reference":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind:
            self.process.terminate()
        with suppress(BrokenPipeError):
            self.process.communicate()

    def ask(self, ask: str, *tensors: Array, **request: Any) -> dict[str, Any]:
        """The reply's tensor is its `bytes`."""
        assert self.process.stdin and self.process.stdout
        request |= {"ask": ask, "bytes": sum(tensor.nbytes for tensor in tensors)}
        with suppress(BrokenPipeError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            for tensor in tensors:
                self.process.stdin.write(tensor.tobytes())
            self.process.stdin.flush()
        line = self.process.stdout.readline()
        if not line:
            raise ModelError(f"{PROGRAM} ended with status {self.process.wait()}")
        reply: dict[str, Any] = json.loads(line)
        if "bytes" not in reply:
            raise ProgramError(reply["error"])
        if size := reply.pop("bytes"):
            reply["bytes"] = self.process.stdout.read(size)
        if "error" in reply:
            raise (NotModelledError if ask == "load" else ModelError)(reply["error"])
        return reply

    def runtimes(self, *required: str) -> list[str]:
        names: list[str] = self.ask("runtimes")["runtimes"]
        for name in required:
            if name not in names:
                raise ModelError(f"{name!r} is no runtime; it must be one of {', '.join(names)}")
        return names

    def load(self, call: Call) -> "LoadedCall":
        """Drops the call that was loaded before."""
        case = case_of(call)
        if "w_scale" in case and np.any(np.equal(call.case.get("w_scale", 1), 0)):
            case["w_scale"] = without_zeros(case["w_scale"])
        limits = call.activation and [
            end if math.isfinite(end) else None for end in call.activation
        ]
        data = [call.x] if call.w is None else [call.x, call.w]
        try:
            reply = self.ask(
                "load", *data, case=case, activation=limits, accumulates_only=call.accumulates_only
            )
        except NotModelledError as error:
            raise NotModelledError(f"the reference refuses its {error}") from error
        usual = reply["dialects"]
        others = {name: usual[other] for name, other in call.dialect_of.items() if other in usual}
        return LoadedCall(self, call, tuple(reply["shape"]), usual | others)


class LoadedCall:
    """Tensors go in and out in the model's layout."""

    def __init__(
        self, reference: Reference, call: Call, shape: tuple[int, ...], dialects: dict[str, str]
    ) -> None:
        self.ask, self.call, self.shape = reference.ask, call, shape
        self.dialects = dialects
        """By runtime. One that has no dialect for the call is missing."""
        self.dtype = OUTPUT_TYPES["i32" if call.accumulates_only else call.case["out"]]

    def evaluate(self, dialect: str) -> list[Array]:
        reply = self.ask("evaluate", dialect=dialect)
        y = np.frombuffer(reply.get("bytes", b""), self.dtype).reshape(self.shape)
        parameters = [
            np.array(reply[name], np.float32 if name == "scale" else self.dtype)
            for name in self.call.gives[1:]
        ]
        if self.call.gives_i8_as_u8:
            y = in_other_type(y)
        return [self.call.restore(y), *parameters]

    def in_domain(self, dialect: str) -> bool:
        return bool(self.ask("domain", dialect=dialect)["in_domain"])

    def places(self) -> Array:
        """For each element of the model's output, its index in the reference's."""
        count = math.prod(self.shape)
        return self.call.restore(np.arange(count, dtype=np.uint32).reshape(self.shape))

    def judge(self, outputs: Sequence[Array | None]) -> list[str]:
        """The dialects that give these outputs, of which only the first must be there."""
        theirs, places = outputs[0], self.places()
        assert theirs is not None
        check_like(
            theirs, places.shape, np.dtype(np.int8) if self.call.gives_i8_as_u8 else self.dtype
        )
        if self.call.gives_i8_as_u8:
            theirs = in_other_type(theirs)
        y = np.empty(places.size, self.dtype)
        y[places.ravel()] = theirs.ravel()
        others = zip(self.call.gives[1:], outputs[1:], strict=False)
        shown = {name: spell(values) for name, values in others if values is not None}
        return list(self.ask("judge", y, **shown)["matches"])


def check_like(theirs: Array, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if theirs.size != math.prod(shape) or theirs.dtype != dtype:
        raise ValueError(
            f"it gives {type_name(dtype)} {list(shape)}, but the dump has "
            f"{type_name(theirs.dtype)} {list(theirs.shape)}"
        )
