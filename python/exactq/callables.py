"""`exactq.check`: holds a Python function to the reference.

The C program draws the cases, judges the answers and shrinks a finding, as for any --command. Its
command is relay.py, which brings each case back to this process. So the function may be a closure
over anything, even a GPU's context or a pool of threads, which a fork would break.
"""

import ctypes
import inspect
import json
import os
import re
import shlex
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from exactq import native, relay
from exactq.arguments import DEFAULTS, RENAMED, TYPE_FIELDS, arguments_of, left_out, result_of
from exactq.dtypes import type_name
from exactq.errors import ExactqError
from exactq.protocol import EXTRA_KEYS, Case, Result, UnsupportedError, answer, require

FLAG_NAMES = {"runtime": "as", **{ours: theirs for theirs, ours in RENAMED.items()}}
# A function that names one of these asks for cases that a --command does not get unasked.
WIDENING = {"block": "blocks", "out_min": "clamps", "precision": "scale_types"}
# A function that does not name one of these is sent only cases that leave it at its default.
NARROWING = ("zero_point", "w_zero_point", "out_zero_point", "stride", "dilation", "padding")
SKIPPING = ("out_min", "out_max", "nudged_min", "nudged_max", "saturate", "symmetric", "beta")
# Their dialects fix the output's parameters, so these have no default.
FIXED_OUTPUTS = ("softmax", "logistic", "tanh")


class Passed(NamedTuple):
    cases: int
    skipped: int
    seed: int


class CheckError(AssertionError):
    """The function is wrong, and the message explains how. `case` is as in a case file, and
    `function(*call.args, **call.kwargs)` repeats the call."""

    def __init__(self, text: str, case: Case, call: inspect.BoundArguments) -> None:
        super().__init__(text)
        self.case, self.call = case, call


def fields_of(op: str) -> tuple[list[str], list[str]]:
    """The names of what an op takes, and of what it gives, with `y` first."""
    ops = {row["op"]: row for row in native.ask("dialects")["ops"]}
    if op not in ops:
        raise ExactqError(f"op: {op!r} is not one of {', '.join(ops)}")
    takes = [RENAMED.get(name, name) for name in ops[op]["takes"] if name != "layout"]
    return takes, sorted(ops[op]["gives"], key=lambda name: name != "y")


class Kernel:
    """A function, with what its signature says of the cases that it takes."""

    def __init__(self, function: Callable[..., object], op: str, options: dict[str, Any]) -> None:
        self.function, self.op, self.options = function, op, options
        self.name = getattr(function, "__name__", "function")
        self.fields, self.gives = fields_of(op)
        try:
            self.signature = inspect.signature(function)
        except (TypeError, ValueError) as error:
            raise ExactqError(f"{error}: wrap it in a function that names its fields") from None
        self.parameters = self.parameters_by_field()
        kinds = [parameter.kind for parameter in self.signature.parameters.values()]
        self.takes_the_rest = inspect.Parameter.VAR_KEYWORD in kinds
        self.errors: dict[str, BaseException] = {}
        self.running: dict[int, Case] = {}  # by thread

    def parameters_by_field(self) -> dict[str, inspect.Parameter]:
        """The first parameter takes the input tensor, unless it is named for another field."""
        found = {}
        for place, each in enumerate(self.signature.parameters.values()):
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                continue
            is_needed = each.default is each.empty
            if each.name in self.fields or (each.name in ("op", "dialect") and is_needed):
                found[each.name] = each
            elif place == 0 and "x" in self.fields and "x" not in self.signature.parameters:
                found["x"] = each
            elif is_needed:
                raise ExactqError(
                    f"{self.name} has the parameter {each.name}, which is not one of "
                    f"{self.op}'s fields: {', '.join(self.fields)}"
                )
        if len(found.keys() & {"out_min", "out_max"}) == 1:
            raise ExactqError(f"{self.name} names only one of out_min and out_max")
        return found

    def takes(self, field: str) -> bool:
        return field in self.parameters or field in self.options or self.takes_the_rest

    def implied_options(self) -> dict[str, Any]:
        lacks = [field for field in self.fields if not self.takes(field)]
        implied = {field: DEFAULTS[field] for field in NARROWING if field in lacks}
        if self.op in FIXED_OUTPUTS:
            implied.pop("out_zero_point", None)
        if "bias" in lacks and "w" in self.fields:
            implied["bias"] = 0
        if "axis" in lacks and not self.options.keys() & {"per_channel", "layout"}:
            implied["per_tensor"] = True
        asked = self.parameters.keys() - self.options.keys()
        implied |= {WIDENING[field]: True for field in asked & WIDENING.keys()}
        if self.op == "requantize" and {"w_scale", "bias"} <= asked:
            implied["epilogues"] = True
        return implied

    def call_for(self, case: Case) -> inspect.BoundArguments:
        given = arguments_of(case)
        for field in SKIPPING:
            is_default = field not in given or given[field] is DEFAULTS.get(field)
            require(is_default or self.takes(field), f"no {field}")
        call = self.signature.bind_partial()
        for field, each in self.parameters.items():
            if field in given:
                call.arguments[each.name] = given.pop(field)
            elif each.default is each.empty:
                call.arguments[each.name] = left_out(case, field)
        for each in self.signature.parameters.values():
            if each.kind == each.VAR_KEYWORD:
                call.arguments[each.name] = {k: given[k] for k in self.fields if k in given}
        return call

    def result_for(self, case: Case) -> Result:
        try:
            call = self.call_for(case)
            self.running[threading.get_ident()] = case
            return result_of(case, self.function(*call.args, **call.kwargs), self.gives)
        except UnsupportedError:
            raise
        except BaseException as error:  # sys.exit() and pytest.skip() are wrong answers too
            text = " ".join(f"{type(error).__name__}: {error}".split())[:120]
            self.errors = {**dict(list(self.errors.items())[-300:]), text: error}
            raise RuntimeError(text) from None
        finally:
            self.running.pop(threading.get_ident(), None)

    def failure(self, case: Case, explanation: str) -> CheckError:
        call = self.call_for(case)
        with np.printoptions(floatmode="unique", threshold=64, linewidth=sys.maxsize):
            words = [*map(repr, call.args), *(f"{k}={v!r}" for k, v in call.kwargs.items())]
        shown = " ".join(f"{self.name}({', '.join(words)})".split())
        return CheckError(f"{explanation.rstrip()}\n  {'the call':16}{shown}", case, call)


@contextmanager
def serving(kernel: Kernel) -> Iterator[str]:
    """Gives a --command that reaches the kernel. Each start of that command gets a thread, so one
    that hangs holds up neither the next nor the caller."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            # The program ends a command when it likes, and SystemExit ends a call that hangs.
            with suppress(OSError, json.JSONDecodeError, SystemExit):
                for line in self.rfile:
                    result = answer(json.loads(line), {kernel.op: kernel.result_for}, EXTRA_KEYS)
                    self.wfile.write(f"{json.dumps(result)}\n".encode())

    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/cases", Handler) as server,
    ):
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield "exec " + shlex.join([sys.executable, "-IS", relay.__file__, f"{folder}/cases"])
        finally:
            server.shutdown()
            for thread in list(kernel.running):
                stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
                stop(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))


def flags_of(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + FLAG_NAMES.get(name, name).replace("_", "-")
        if name in TYPE_FIELDS:
            yield f"{flag}={type_name(value)}"
        elif name in ("saturate", "symmetric"):
            yield f"{flag}={str(bool(value)).lower()}"
        elif isinstance(value, bool):
            yield from [flag] * value
        elif isinstance(value, str | os.PathLike):
            yield f"{flag}={os.fspath(value)}"
        elif np.ndim(value):
            yield f"{flag}={np.ravel(value).tolist()}"
        else:
            yield f"{flag}={np.asarray(value).item()}"


def hang_of(kernel: Kernel, thread: int, case: Case) -> CheckError:
    stack = traceback.extract_stack(sys._current_frames().get(thread))
    ours = max(i for i, frame in enumerate(stack) if frame.filename == __file__)
    where = "".join(traceback.format_list(stack[ours + 1 :]))
    return kernel.failure(case, f"no answer in time, which `timeout` sets: {kernel.op}\n{where}")


def check(
    function: Callable[..., object],
    op: str,
    *,
    dialect: str | None = None,
    runtime: str | None = None,
    in_type: DTypeLike | None = None,
    out_type: DTypeLike | None = None,
    cases: int | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    save: str | Path | None = None,
    **options: Any,
) -> Passed:
    """Compares `function` with the reference for `op`, in a `dialect` or as a `runtime` does it.

    The function's first parameter takes `x`. The others are named for the op's fields, and say
    which cases it gets: without `axis`, for example, they are all per tensor. It returns the
    result, or raises UnsupportedError to skip a case. `options` are the other flags of
    `exactq check`, such as `max_elements=100` or `scale=0.5`.

    A wrong value, type or shape, an exception and a hang all raise CheckError, which is an
    AssertionError. Bad options, or too few cases that could be judged, raise ExactqError.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    options |= {"dialect": dialect, "runtime": runtime, "in_type": in_type, "out_type": out_type}
    options |= {"cases": cases, "seed": seed, "timeout": timeout, "save": save or os.devnull}
    options = {name: value for name, value in options.items() if value is not None}
    kernel = Kernel(function, op, options)
    # What happens outside the domain fails no check, and a test has nobody to tell of it.
    options = {"inside_only": not options.get("everywhere")} | kernel.implied_options() | options
    with serving(kernel) as command:
        words = [
            str(native.PROGRAM),
            "check",
            op,
            *flags_of(options),
            f"--command={command}",
            "--json",
        ]
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        for thread, case in list(kernel.running.items()) if done.returncode != 1 else []:
            raise hang_of(kernel, thread, case)
    report = native.result_of(done.returncode, done.stdout, done.stderr)
    if done.returncode == 0:
        return Passed(report["cases"], report["skipped"], report["seed"])
    # The command that the program would replay with is gone.
    gone = "replay with" if save else "replay with|saved to"
    findings = [each["explanation"] for each in report.get("findings", [report])]
    explanation = re.sub(rf"(?m)^  ({gone}) .*\n", "", "\n".join(findings))
    said = report["got"].get("error", "")
    cause = next((error for text, error in kernel.errors.items() if said.endswith(text)), None)
    raise kernel.failure(report["case"], explanation) from cause
