"""Finds the dialects that turn weights into a GGUF tensor's bytes.

libexactq does the searching, since it is fast. The reference confirms every mismatch that is
reported, and says whether it lies in the dialect's domain.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import exactq
from exactq.blocks.files import Array, Model, Quantized, Tile, Weights
from exactq.blocks.pairing import FLOATS, Conversion, conversions
from exactq.errors import ExactqError
from exactq.native import PROGRAM, ask, result_of

Json = dict[str, Any]
# So many of a dialect's mismatches are kept for the reference to look at.
MOST_KEPT = 256
NOT_QUANTIZED = "it is not quantized"


@cache
def dialects_by_format() -> dict[str, list[str]]:
    dialects: dict[str, list[str]] = {}
    for row in ask("dialects", "block_quantize")["dialects"]:
        for name in row["formats"]:
            dialects.setdefault(name, []).append(row["dialect"])
    return dialects


def is_ggml(dialect: str) -> bool:
    return dialect.startswith("ggml")


def differing_rows(x: Array, theirs: Array, format_name: str, dialect: str) -> Array:
    """The other dialects of mxfp4 pack neighbours into a byte, and ggml elements j and j + 16. A
    converter may keep or drop the sign of a zero when it packs them again."""
    ours = exactq.block_quantize(x, format=format_name, dialect=dialect)
    packed = ours.bytes.reshape(len(x), -1)
    if ours.scales is None:
        return np.flatnonzero((packed != theirs).any(axis=1))
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(len(x), -1)
    given = np.hstack([theirs[:, 1:] & 15, theirs[:, 1:] >> 4])
    differs = (codes != given) & ((codes | given) != 8)
    return np.flatnonzero(differs.any(axis=1) | (ours.scales.ravel() != theirs[:, 0]))


@dataclass
class Tally:
    """One dialect's mismatches under one conversion, and the first few as (place, x, bytes)."""

    dialect: str
    count: int = 0
    kept: list[tuple[tuple[int, ...], Array, Array]] = field(default_factory=list)

    def add(self, tensor: Quantized, tile: Tile, x: Array, theirs: Array) -> None:
        rows = differing_rows(x, theirs, tensor.format, self.dialect)
        self.count += len(rows)
        extents = [part.stop - part.start for part in tile]
        for row in rows[: MOST_KEPT - len(self.kept)]:
            within = np.unravel_index(row * tensor.block_length, extents)
            place = tuple(part.start + int(at) for part, at in zip(tile, within, strict=True))
            self.kept.append((place, x[row].copy(), theirs[row].copy()))


@dataclass(frozen=True)
class Pair:
    tensor: Quantized
    weights: Weights

    def compare(
        self,
        conversion: Conversion,
        tiles: Iterable[Tile],
        dialects: Sequence[str],
        *,
        gives_up: bool,
    ) -> list[Tally]:
        """With `gives_up`, it drops a dialect whose mismatches are too many to keep."""
        tallies = [Tally(dialect) for dialect in dialects]
        for tile in tiles:
            x = conversion.read(self.weights, tile).reshape(-1, self.tensor.block_length)
            theirs = self.tensor.read(tile)
            for tally in tallies:
                tally.add(self.tensor, tile, x, theirs)
            tallies = [tally for tally in tallies if not gives_up or tally.count <= MOST_KEPT]
            if not tallies:
                break
        return tallies

    def confirm(self, tally: Tally) -> Json:
        """What `exactq run --compare` says of the kept blocks. It would refuse blocks that all lie
        outside the domain, so as many blocks of zeros follow them."""
        x = np.array([block for _, block, _ in tally.kept])
        theirs = np.array([stored for _, _, stored in tally.kept])
        zeros = exactq.block_quantize(
            np.zeros_like(x), format=self.tensor.format, dialect=tally.dialect
        )
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "x.npy"), Path(folder, "theirs.npy")
            np.save(files[0], np.vstack([x, np.zeros_like(x)]))
            np.save(files[1], np.vstack([theirs, zeros.bytes.reshape(theirs.shape)]))
            flags = [
                "--dialect",
                tally.dialect,
                "--format",
                self.tensor.format,
                "--target",
                "reference",
            ]
            report = ask("run", "block_quantize", files[0], "--compare", files[1], *flags)
        if report["differing"] + report["outside_domain"] != len(x):
            raise ExactqError(
                f"libexactq and the reference disagree on {self.tensor.name} in {tally.dialect}"
            )
        return report

    def matches(self, conversion: Conversion, dialects: Sequence[str]) -> list[Tally]:
        """Those that give every block, or else those that give every block of their domain."""
        tallies = self.compare(conversion, conversion.tiles(self.tensor), dialects, gives_up=True)
        exact = [tally for tally in tallies if tally.count == 0]
        return exact or [
            tally
            for tally in tallies
            if is_ggml(tally.dialect) and self.confirm(tally)["differing"] == 0
        ]

    def nearest(
        self, ways: Sequence[Conversion], dialects: Sequence[str]
    ) -> tuple[Conversion, Tally]:
        """The conversion is chosen by the first tile, and the dialect by the whole tensor."""

        def share_wrong(way: Conversion) -> float:
            first = next(way.tiles(self.tensor))
            size = int(np.prod([part.stop - part.start for part in first]))
            return (
                min(tally.count for tally in self.compare(way, [first], dialects, gives_up=False))
                / size
            )

        best = min(ways, key=share_wrong)
        tallies = self.compare(best, best.tiles(self.tensor), dialects, gives_up=False)
        return best, min(tallies, key=lambda tally: tally.count)

    @property
    def block_count(self) -> int:
        return int(np.prod(self.tensor.shape)) // self.tensor.block_length


def replayed(case: Json) -> tuple[Json, str]:
    """The reference's own result for a case with a wrong `expect`, and its explanation."""
    line = json.dumps(case)
    command = [str(PROGRAM), "replay", "-", "--target", "reference", "--json"]
    done = subprocess.run(command, input=line, capture_output=True, text=True, check=False)
    result_of(done.returncode, done.stdout, done.stderr)
    steps = "\n".join(row for row in done.stderr.splitlines() if row.startswith("  "))
    return ask("eval", "-", "--target", "reference", stdin=line), steps


def unexplained(pair: Pair, ways: Sequence[Conversion], dialects: Sequence[str]) -> Json:
    conversion, tally = pair.nearest(ways, [name for name in dialects if is_ggml(name)])
    report = pair.confirm(tally)
    if report["differing"] == 0:
        return not_judged(f"the first {len(tally.kept)} blocks that differ lie outside the domain")
    place, x, theirs = tally.kept[report["first_differing"]]
    case = {
        "op": "block_quantize",
        "dialect": tally.dialect,
        "format": pair.tensor.format,
        "in": "f32",
        "shape": [len(x)],
        "x": x.tolist(),
    }
    got = {"bytes": theirs.tobytes().hex()}
    right, steps = replayed(case | {"expect": got})
    return {
        "verdict": "unexplained",
        "matches": [],
        "conversion": conversion.steps(),
        "nearest": tally.dialect,
        "differing": tally.count,
        "place": list(place),
        "case": case | {"expect": right},
        "got": got,
        "explanation": steps,
    }


def not_judged(reason: str) -> Json:
    return {"verdict": "not judged", "matches": [], "reason": reason}


def judge(model: Model, pair: Pair) -> Json:
    tensor, weights = pair.tensor, pair.weights
    dialects, ways = dialects_by_format()[tensor.format], conversions(model, tensor, weights)
    if weights.dtype not in FLOATS:
        return not_judged(f"its weights are {weights.dtype}")
    if not ways:
        return not_judged(
            f"its shape is {list(tensor.shape)}, but that of its weights {list(weights.shape)}"
        )
    if pair.block_count == 0:
        return not_judged("it is empty")
    for conversion in ways:
        found = pair.matches(conversion, dialects)
        excused = max((tally.count for tally in found), default=0)
        if 2 * excused > pair.block_count:
            return not_judged("most of its blocks differ, outside the domain")
        if found:
            names = [tally.dialect for tally in found]
            return {
                "verdict": "explained",
                "matches": names,
                "conversion": conversion.steps(),
                "blocks": pair.block_count,
                "outside_domain": excused,
            }
    return unexplained(pair, ways, dialects) | {"blocks": pair.block_count}


def explain_tensor(model: Model, index: int, weights: Weights | None) -> Json:
    tensor = model.tensors[index]
    # GGUF's NVFP4 is another layout, with no scale for the tensor.
    if tensor.format == "nvfp4" or tensor.format not in dialects_by_format():
        outcome = not_judged(
            NOT_QUANTIZED
            if tensor.block_length == 1
            else f"no dialect quantizes to this {tensor.format}"
        )
    elif weights is None:
        outcome = not_judged("no weights have its name")
    else:
        outcome = judge(model, Pair(tensor, weights))
    return {
        "index": index,
        "name": tensor.name,
        "format": tensor.format,
        "weights": weights.name if weights else None,
    } | outcome


def summarize(tensors: list[Json]) -> Json:
    """`dialects` has, for each format, those that give every tensor of it that was judged."""
    dialects: dict[str, list[str]] = {}
    for row in tensors:
        if row["verdict"] != "not judged":
            matches: list[str] = row["matches"]
            so_far = dialects.get(row["format"], matches)
            dialects[row["format"]] = [name for name in so_far if name in matches]
    wrong = (row["index"] for row in tensors if row["verdict"] == "unexplained")
    return {"tensors": tensors, "first_unexplained": next(wrong, None), "dialects": dialects}
