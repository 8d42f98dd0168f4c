"""The commands that take a model."""

import argparse
import io
import json
import shlex
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from exactq import models
from exactq.errors import ExactqError
from exactq.models.dumps import writing
from exactq.models.files import read_model
from exactq.models.graph import ModelError, type_name
from exactq.models.presenting import Result, counted
from exactq.models.reference import ProgramError
from exactq.saving import as_lines, check_outputs, replacing, save_case

Options = argparse.Namespace
DUMPS = (
    "A dump is an .npz, or a folder of .npy or raw .bin files. Each key or file name is a "
    "tensor's name, or #INDEX."
)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, details: str, example: str) -> None:
        super().__init__(
            f"exactq {command}",
            description=description,
            epilog=f"{details} Example: exactq {command} {example}".strip(),
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.HelpFormatter(prog, width=96),
        )
        self.add_argument("model", metavar="MODEL", help="a .tflite or .onnx file")
        self.add_argument("--json", action="store_true", help="print JSON in place of text")

    def error(self, message: str) -> NoReturn:
        # These also take an op, and show that help unless they are given a model.
        model = "MODEL.tflite " if self.prog.split()[1] in ("run", "diff", "prove") else ""
        raise ModelError(f"{message}; see {self.prog} {model}--help")

    def add_inputs(self) -> None:
        meaning = "a file for each input in turn, or a dump that holds them"
        self.add_argument("inputs", metavar="X.npy", nargs="+", help=meaning)

    def add_runtime(self, meaning: str, *, required: bool = True) -> None:
        self.add_argument(
            "--as", dest="runtime", metavar="RUNTIME", required=required, help=meaning
        )

    def add_html(self) -> None:
        self.add_argument("--html", metavar="FILE", help="also write one self-contained page")


def present(options: Options, result: Result, text: object = None, **more: object) -> None:
    if options.html:
        result.save_html(options.html)
    print(json.dumps(result.to_json() | more) if options.json else text or result)


def explain(words: list[str]) -> int:
    parser = Parser(
        "explain",
        "Find the arithmetic that gives each layer of a run, and the runtime that has it.",
        f"{DUMPS} Exit status: 1 if a layer is unexplained, and 2 if nothing could be judged.",
        "model.tflite board.npz",
    )
    parser.add_argument("dump", metavar="DUMP", help="the tensors of one run")
    parser.add_argument(
        "--against",
        metavar="RUNTIME",
        help="also show how far each layer is from this runtime's run on the same input (default: "
        "with --html, the one that Python starts)",
    )
    parser.add_argument(
        "--save",
        metavar="FILE",
        help="add the first unexplained layer to this file (default: a new one in this folder)",
    )
    parser.add_html()
    options = parser.parse_args(words)
    check_outputs([options.html, options.save], [options.model, options.dump])
    model = read_model(options.model)
    against = options.against or (model.runtimes[0] if options.html else None)
    found, saved = models.explain(model, options.dump, against=against), {}
    view = found.view()
    if found.case:
        try:
            path = save_case(found.case, options.save)
            saved = {"saved": path, "replay": shlex.join(["exactq", "replay", path])}
            view.details = view.details.replace(
                found.steps, f"{found.steps}  replay with     {saved['replay']}\n"
            )
        except OSError as error:
            print(f"exactq: cannot save the layer: {error}", file=sys.stderr)
    present(options, found, view.text(), **saved)
    return int(found.first_unexplained is not None)


def run(words: list[str]) -> int:
    parser = Parser(
        "run",
        "Give a runtime's exact output for a model, without that runtime.",
        "It stops at an op for which exactq has no arithmetic.",
        "model.tflite x.npy --as tflite-micro -o y.npy",
    )
    parser.add_inputs()
    parser.add_runtime("one from `exactq runtimes`")
    parser.add_argument(
        "-o", "--output", metavar="Y.npy", help="write the output here, or several to an .npz"
    )
    parser.add_argument("--dump", metavar="DUMP.npz", help="write every tensor here")
    options = parser.parse_args(words)
    check_outputs([options.output, options.dump], [options.model, *options.inputs])
    model = read_model(options.model)
    is_archive = str(options.output).lower().endswith(".npz")
    if options.output and len(model.outputs) != 1 and not is_archive:
        raise ModelError(f"-o: the model has {len(model.outputs)} outputs, so name an .npz")
    found = models.run(model, options.inputs, options.runtime, dump=options.dump)
    if options.output and is_archive:
        with writing(model, options.output) as add:
            for tensor, values in zip(
                dict.fromkeys(model.outputs), found.outputs.values(), strict=True
            ):
                add(tensor, values)
    elif options.output:
        np.save(content := io.BytesIO(), found.output)  # NumPy cannot write to a pipe.
        with replacing(options.output) as file:
            file.write(content.getbuffer())
    if "/dev/stdout" in (options.output, options.dump):
        return 0
    outputs = [
        {"name": name, "type": type_name(values.dtype), "shape": list(values.shape)}
        for name, values in found.outputs.items()
    ]
    if options.json:
        print(json.dumps({"runtime": options.runtime, "outputs": outputs}))
        return 0
    for output, values in zip(outputs, found.outputs.values(), strict=True):
        print(f"{output['name']}: {output['type']} {output['shape']}")
        print(np.array2string(values, threshold=40, floatmode="unique"))
    return 0


def diff(words: list[str]) -> int:
    parser = Parser(
        "diff",
        "Show where two runtimes part in a model, and how the difference grows.",
        "Neither runtime is needed. Exit status: 1 if any layer differs.",
        "model.tflite x.npy --as tflite-micro --against litert-xnnpack",
    )
    parser.add_inputs()
    parser.add_runtime("one from `exactq runtimes`")
    parser.add_argument("--against", metavar="RUNTIME", required=True, help="the other one")
    parser.add_html()
    options = parser.parse_args(words)
    check_outputs([options.html], [options.model, *options.inputs])
    found = models.diff(options.model, options.inputs, options.runtime, options.against)
    present(options, found)
    return int(found.first_differing is not None)


def inspect(words: list[str]) -> int:
    parser = Parser(
        "inspect",
        "List a model's parameters, and those that have made real kernels go wrong.",
        "--json has every channel's parameters. A hazard is no fault, so the exit status is 0.",
        "model.tflite --save hazards.jsonl",
    )
    parser.add_argument("--save", metavar="FILE", help="write a case for each hazard here")
    parser.add_html()
    options = parser.parse_args(words)
    check_outputs([options.html, options.save], [options.model])
    found = models.inspect(options.model)
    if options.save:
        with replacing(options.save) as file:
            file.write(as_lines([hazard.case for hazard in found.hazards]))
    hint = "--save FILE writes a case for each, which `exactq replay FILE --kernel` tries on yours."
    present(options, found, f"{found}\n{hint}" if found.hazards and not options.save else None)
    return 0


def prove(words: list[str]) -> int:
    parser = Parser(
        "prove",
        "Prove a kernel for every parameter set of a model that is of an op that it has.",
        "A layer with weights is proved as rescale or requantize of its accumulator. The kernel "
        "is named as for an op, by --kernel, --source, --target or --command.",
        "model.tflite --kernel kernel.so",
    )
    parser.add_runtime("take each layer in the dialect of this runtime", required=False)
    parser.add_argument(
        "--dialect", metavar="D", help="or in this one (default: the format's, or the kernel's)"
    )
    parser.add_argument("--op", metavar="OP", help="only this op of the kernel, such as rescale")
    passed = {
        "--sample": None,
        "--everywhere": None,
        "--shard": "I/N",
        "--jobs": "N",
        "--save": "FILE",
    }
    for flag, value in passed.items():
        kind: dict[str, Any] = {"metavar": value} if value else {"action": "store_true"}
        parser.add_argument(flag, help="as for an op", **kind)
    parser.add_html()
    options, target = parser.parse_known_args(words)
    check_outputs([options.html, options.save], [options.model, *target])
    given = {flag: getattr(options, flag[2:]) for flag in passed}
    found = models.prove(
        options.model,
        runtime=options.runtime,
        dialect=options.dialect,
        op=options.op,
        target=target,
        options=[
            flag if value is True else f"{flag}={value}" for flag, value in given.items() if value
        ],
    )
    present(options, found)
    return 1 if found.is_wrong else 2 if found.count("not proved") else 0


def dump(words: list[str]) -> int:
    parser = Parser(
        "dump",
        "Run a model in the real runtime on this machine, and save its tensors for explain.",
        "The runtime's Python package must be installed.",
        "model.tflite x.npy --as litert-reference -o run.npz",
    )
    parser.add_inputs()
    parser.add_runtime(
        "litert-xnnpack, litert-optimized, litert-reference, tflite-micro or onnxruntime "
        "(default: the one that Python starts)",
        required=False,
    )
    parser.add_argument("-o", "--output", metavar="DUMP.npz", required=True, help="write them here")
    options = parser.parse_args(words)
    tensors = models.dump(options.model, options.inputs, options.runtime, save=options.output)
    saved = f"Saved {counted(len(tensors), 'tensor')} to {options.output}."
    print(
        json.dumps({"tensors": list(tensors), "saved": options.output}) if options.json else saved
    )
    return 0


COMMANDS: dict[str, Callable[[list[str]], int]] = {
    command.__name__: command for command in (explain, run, diff, inspect, prove, dump)
}


def main(argv: list[str]) -> int:
    """`argv` starts with the command."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda note, *_: print(f"exactq: {note}", file=sys.stderr)
            return COMMANDS[argv[0]](argv[1:])
    except BrokenPipeError:
        raise
    except (ExactqError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}"
            if isinstance(error, OSError) and error.filename
            else str(error)
        )
        if not isinstance(error, ProgramError):
            print(f"exactq: {cause}", file=sys.stderr)
        if "--json" in argv:
            print(json.dumps({"error": cause}))
        return 2
