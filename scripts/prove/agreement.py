"""Prints the docs' table of which dialects agree, from runs of `exactq diff`."""

import json

from scripts.common import EXACTQ, Json, output_of
from scripts.prove.dialects import dialects_of, is_valid

# Each op's input type, and its parameters as `exactq diff` takes them.
PARAMETERS: dict[str, tuple[str, Json]] = {
    "quantize": ("f32", {"scale": 7, "zero_point": 1}),
    "requantize": ("i32", {"scale": 1, "out_scale": 6, "out_zero_point": 1}),
}


def arguments_of(op: str) -> str:
    flags = (f"--{key.replace('_', '-')} {value}" for key, value in PARAMETERS[op][1].items())
    return " ".join([op, *flags])


def compared_dialects(op: str) -> list[str]:
    source, parameters = PARAMETERS[op]
    call: Json = {"op": op, "in": source, "out": "i8"}
    call |= {key: value if "out_" in key else [value] for key, value in parameters.items()}
    return [dialect for dialect in dialects_of(op) if is_valid(call | {"dialect": dialect})]


def differing(op: str, dialect: str, against: str) -> str:
    words = [*arguments_of(op).split(), "--dialect", dialect, "--against", against, "--json"]
    return str(json.loads(output_of(EXACTQ, "diff", *words, allowed=(0, 1)))["differing"] or "=")


def main() -> int:
    compared = {op: compared_dialects(op) for op in PARAMETERS}
    columns = max(map(len, compared.values())) - 1
    print("| Job and dialect |" + "".join(f" {n + 1} |" for n in range(columns)))
    print("|---|" + "--:|" * columns)
    for op, dialects in compared.items():
        print(f"| `{arguments_of(op)}` |" + " |" * columns)
        for row, dialect in enumerate(dialects):
            cells = [f" {differing(op, dialect, against)} |" for against in dialects[:row]]
            print(f"| {row + 1}. {dialect} |" + "".join(cells) + " |" * (columns - row))
    return 0
