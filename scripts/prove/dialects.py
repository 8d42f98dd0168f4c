"""Asks the built program which dialects there are, and which parameters they take."""

import json

from scripts.common import EXACTQ, Json, attempt, output_of


def dialects_of(op: str) -> list[str]:
    """Those with kernels, but for any that take only i64, which has too many values to sweep."""
    rows = json.loads(output_of(EXACTQ, "dialects", "--json"))["dialects"]
    rows = [row for row in rows if row["op"] == op and row["has_kernels"]]
    return [row["dialect"] for row in rows if row["types"][0]["in"] != ["i64"]]


def is_valid(parameters: Json) -> bool:
    second_operand = {"w": [0]} if "w_type" in parameters else {}
    case = json.dumps(parameters | {"shape": [1], "x": [0]} | second_operand)
    return attempt(EXACTQ, "eval", "-", stdin=f"{case}\n").returncode == 0
