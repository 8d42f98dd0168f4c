"""`exactq explain MODEL.gguf WEIGHTS.safetensors`."""

import argparse
import json
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import NoReturn

from tqdm import tqdm

from exactq.blocks.explaining import NOT_QUANTIZED, Json, explain_tensor, summarize
from exactq.blocks.files import read_model, read_weights
from exactq.blocks.pairing import pair, read_map
from exactq.errors import ExactqError
from exactq.models.presenting import counted
from exactq.saving import check_outputs, save_case


class Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(
            "exactq explain",
            description="Find the dialect that turned weights into each tensor of a GGUF file.",
            epilog="Tensors are paired by --map, by equal names, or by the names that llama.cpp's "
            "converter gives. Exit status: 1 if a tensor is unexplained, and 2 if nothing could be "
            "judged. Example: exactq explain model.gguf model.safetensors",
            allow_abbrev=False,
            formatter_class=lambda prog: argparse.HelpFormatter(prog, width=96),
        )
        self.add_argument("model", metavar="MODEL.gguf", type=Path, help="the quantized file")
        self.add_argument(
            "weights",
            metavar="WEIGHTS",
            type=Path,
            nargs="+",
            help=".safetensors files, or folders that hold them",
        )
        self.add_argument(
            "--map",
            action="append",
            default=[],
            help="pairs GGUF_NAME=WEIGHTS_NAME with commas between them, or a JSON file of pairs",
        )
        self.add_argument(
            "--save",
            metavar="FILE",
            help="add the first unexplained block to this file (default: a new one in this folder)",
        )
        self.add_argument("--json", action="store_true", help="print JSON in place of text")

    def error(self, message: str) -> NoReturn:
        raise ExactqError(f"{message}; see exactq explain MODEL.gguf --help")


def printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)


def outcome_of(row: Json) -> str:
    if row["verdict"] == "not judged":
        return f"not judged: {row['reason']}"
    notes = list(row["conversion"])
    if row.get("outside_domain"):
        notes.append(f"but for {counted(row['outside_domain'], 'block')} outside the domain")
    found = ", ".join(row["matches"])
    if not found:
        share = f"{row['differing']:,} of {counted(row['blocks'], 'block')}"
        found = f"UNEXPLAINED: {share} differ from {row['nearest']}"
    return f"{found} ({'; '.join(notes)})" if notes else found


def text_of(report: Json) -> str:
    tensors = report["tensors"]
    shown = [row for row in tensors if row.get("reason") != NOT_QUANTIZED]
    width = max(len(printable(name)) for name in ["tensor", *(row["name"] for row in shown)])
    lines = [f"index  {'tensor':{width}}  format  dialects"]
    lines += [
        f"{row['index']:5}  {printable(row['name']):{width}}  {row['format']:6}  {outcome_of(row)}"
        for row in shown
    ]
    if report["first_unexplained"] is not None:
        first = tensors[report["first_unexplained"]]
        block = f"The block at {first['place']} of {printable(first['name'])}"
        lines += ["", f"{block} differs from {first['nearest']}:", first["explanation"]]
        lines += [f"  replay with     {report['replay']}"] if "replay" in report else []
    counts = Counter(row["verdict"] for row in shown)
    counts["not quantized"] = len(tensors) - len(shown)
    kinds = "explained", "unexplained", "not judged", "not quantized"
    lines += ["", f"Tensors: {', '.join(f'{counts[kind]} {kind}' for kind in kinds)}."]
    for name, dialects in report["dialects"].items():
        lines.append(f"Dialects that give every {name} tensor: {', '.join(dialects) or 'none'}")
    return "\n".join(lines)


def nothing_judged(tensors: list[Json]) -> ExactqError:
    quantized = [row for row in tensors if row["reason"] != NOT_QUANTIZED]
    if not quantized:
        return ExactqError("nothing could be judged: the GGUF file has no quantized tensor")
    first = next((row for row in quantized if row["weights"]), quantized[0])
    hint = "" if first["weights"] else "; --map pairs tensors whose names differ"
    return ExactqError(
        f"nothing could be judged; {printable(first['name'])}: {first['reason']}{hint}"
    )


def main(argv: list[str]) -> int:
    """`argv` starts with the command."""
    options = Parser().parse_args(argv[1:])
    check_outputs([options.save], [options.model, *options.weights, *options.map])
    stated = {name: source for text in options.map for name, source in read_map(text).items()}
    model = read_model(options.model)
    paired = pair(model, read_weights(options.weights), stated)
    progress = tqdm(model.tensors, unit="tensor", leave=False, disable=None)
    tensors = [
        explain_tensor(model, index, paired.get(tensor.name))
        for index, tensor in enumerate(progress)
    ]
    report = summarize(tensors)
    if not report["dialects"]:
        raise nothing_judged(tensors)
    if report["first_unexplained"] is not None:
        try:
            path = save_case(tensors[report["first_unexplained"]]["case"], options.save)
            report |= {"saved": path, "replay": shlex.join(["exactq", "replay", path])}
        except OSError as error:
            print(f"exactq: cannot save the block: {error}", file=sys.stderr)
    print(json.dumps(report) if options.json else text_of(report))
    return int(report["first_unexplained"] is not None)
