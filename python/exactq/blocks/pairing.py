"""Which weights a GGUF tensor was made from, and the ways in which converters rearrange them."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np

from exactq.blocks.files import Array, Model, Quantized, Tile, Weights
from exactq.errors import ExactqError

TILE_ELEMENTS, TRANSPOSED_WIDTH = 1 << 20, 1 << 10
FLOATS = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}


def read_map(text: str) -> dict[str, str]:
    """A JSON file, or pairs such as `a=b,c=d`."""
    if "=" in text and not Path(text).exists():
        pairs = (pair.partition("=") for pair in text.split(","))
        return {name.strip(): source.strip() for name, _, source in pairs}
    try:
        stated = json.loads(Path(text).read_bytes())
    except ValueError as error:
        raise ExactqError(f"--map: {text} is not JSON ({error})") from None
    if not isinstance(stated, dict) or not all(isinstance(name, str) for name in stated.values()):
        raise ExactqError(f"--map: {text} must hold one object, from GGUF names to weights' names")
    return stated


def usual_names(model: Model, weights: Mapping[str, Weights]) -> dict[str, str]:
    """The names that llama.cpp's converter gives to weights, for this architecture."""
    known = {name: number for number, name in gguf.MODEL_ARCH_NAMES.items()}
    layers = model.settings["block_count"]
    if model.architecture not in known or not isinstance(layers, int):
        return {}
    renaming = gguf.get_tensor_name_map(known[model.architecture], min(layers, len(model.tensors)))
    renamed = ((renaming.get_name(name, (".weight", ".bias")), name) for name in weights)
    return {new: old for new, old in renamed if new}


def pair(
    model: Model, weights: Mapping[str, Weights], stated: Mapping[str, str]
) -> dict[str, Weights]:
    """The stated map comes first, then equal names, and then the converter's."""
    names = {tensor.name for tensor in model.tensors}
    for name, source in stated.items():
        if name not in names:
            raise ExactqError(f"--map: the GGUF file has no tensor {name!r}; its names come first")
        if source not in weights:
            raise ExactqError(f"--map: the weights have no tensor {source!r}")
    sources = usual_names(model, weights) | {name: name for name in weights} | dict(stated)
    return {name: weights[sources[name]] for name in names & sources.keys()}


@dataclass(frozen=True)
class Conversion:
    """What a converter did to the weights before it quantized them."""

    is_transposed: bool = False
    head_rows: int = 0  # if it interleaved the two halves of each head, as it does for llama's RoPE
    rounded_to: str | None = None  # the type of a file in between

    def steps(self) -> list[str]:
        rounding = [f"rounded to {self.rounded_to.lower()}"] if self.rounded_to else []
        return ["transposed"] * self.is_transposed + ["permuted"] * bool(self.head_rows) + rounding

    def tiles(self, tensor: Quantized) -> Iterator[Tile]:
        """A tile has whole blocks and whole heads, and lies in few pages of either file."""
        *outer, length = tensor.shape
        width = min(length, TRANSPOSED_WIDTH if self.is_transposed else TILE_ELEMENTS)
        unit = self.head_rows or 1
        rows = max(TILE_ELEMENTS // width // unit, 1) * unit
        steps = ([1] * len(outer) + [rows, width])[-len(tensor.shape) :]
        cuts = [
            [slice(start, min(start + step, size)) for start in range(0, size, step)]
            for size, step in zip(tensor.shape, steps, strict=True)
        ]
        return itertools.product(*cuts)

    def read(self, weights: Weights, tile: Tile) -> Array:
        """The f32 values that the quantizer saw in a tile of the GGUF tensor."""
        if self.is_transposed:
            x: Array = weights.read((*tile[:-2], tile[-1], tile[-2])).swapaxes(-1, -2)
        else:
            x = weights.read(tile)
        if self.head_rows:
            x = x.reshape(-1, 2, self.head_rows // 2, x.shape[-1]).swapaxes(1, 2)
        with np.errstate(over="ignore", invalid="ignore"):
            x = x.astype(np.float32, order="C")
            if self.rounded_to:
                x = x.astype(FLOATS[self.rounded_to]).astype(np.float32)
        return x


def head_rows_of(model: Model, tensor: Quantized) -> int:
    """The rows of one head in a query's or a key's matrix, or else 0."""
    heads = model.settings["attention.head_count"]
    if tensor.name.endswith("attn_k.weight"):
        heads = model.settings["attention.head_count_kv"] or heads
    elif not tensor.name.endswith("attn_q.weight"):
        return 0
    fits = isinstance(heads, int) and heads > 0 and tensor.shape[0] % (2 * heads) == 0
    return tensor.shape[0] // heads if fits and len(tensor.shape) == 2 else 0


def conversions(model: Model, tensor: Quantized, weights: Weights) -> list[Conversion]:
    """Those that the shapes allow, from the plainest on."""
    shape, head_rows = weights.shape, head_rows_of(model, tensor)
    layouts = [(False, 0)] * (tensor.shape == shape)
    layouts += [(False, head_rows)] * (tensor.shape == shape and head_rows > 0)
    if len(shape) > 1 and tensor.shape == (*shape[:-2], shape[-1], shape[-2]):
        layouts.append((True, 0))
    roundings = [None, *(name for name in ("F16", "BF16") if name != weights.dtype)]
    return [Conversion(*layout, rounding) for rounding in roundings for layout in layouts]
