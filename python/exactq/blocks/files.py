"""GGUF files and safetensors weights, which are read a tile at a time.

Each read maps its file anew, so that the pages that it touched do not pile up in this process.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  With it, NumPy knows the bfloat16 that safetensors asks for.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from exactq.errors import ExactqError

Array = NDArray[Any]
Shape = tuple[int, ...]
Tile = tuple[slice, ...]


def without_ones(shape: Iterable[int]) -> Shape:
    """Converters drop and add dimensions of 1, so those are left out of every shape here."""
    return tuple(int(size) for size in shape if size != 1)


@dataclass(frozen=True)
class Quantized:
    """A tensor of a GGUF file. Its shape is NumPy's, which is the reverse of the file's."""

    name: str
    format: str
    shape: Shape
    block_length: int
    block_bytes: int
    path: Path
    offset: int

    def read(self, tile: Tile) -> Array:
        """The tile's blocks, one in each row."""
        *outer, last = tile
        shape = (*self.shape[:-1], self.shape[-1] // self.block_length, self.block_bytes)
        blocks = np.memmap(self.path, np.uint8, "r", self.offset, shape)
        columns = slice(last.start // self.block_length, last.stop // self.block_length)
        index = (*outer, columns)
        return np.array(blocks[index]).reshape(-1, self.block_bytes)


@dataclass(frozen=True)
class Weights:
    """A tensor of a safetensors file."""

    name: str
    dtype: str
    stored_shape: Shape
    path: Path

    @property
    def shape(self) -> Shape:
        return without_ones(self.stored_shape)

    def read(self, tile: Tile) -> Array:
        parts = iter(tile)
        index = tuple(slice(0, 1) if size == 1 else next(parts) for size in self.stored_shape)
        with safe_open(self.path, "np") as file:
            values: Array = file.get_slice(self.name)[index]
        return values.reshape([part.stop - part.start for part in tile])


@dataclass(frozen=True)
class Model:
    tensors: list[Quantized]
    architecture: str
    settings: dict[str, Any]  # such as block_count, without the architecture's prefix


SETTINGS = ("block_count", "attention.head_count", "attention.head_count_kv")


def read_model(path: Path) -> Model:
    try:
        reader = gguf.GGUFReader(path)
    except (ValueError, IndexError, KeyError, OverflowError) as error:
        raise ExactqError(f"{path}: not a whole GGUF file that gguf can read ({error})") from None
    if reader.endianess != gguf.GGUFEndian.LITTLE:
        raise ExactqError(f"{path}: is big-endian; convert it with gguf-convert-endian")

    def setting(key: str) -> Any:
        field = reader.get_field(key)
        return field.contents() if field else None

    def describe(tensor: gguf.ReaderTensor) -> Quantized:
        name = tensor.tensor_type.name.lower().replace("_k", "_K")
        length, size = gguf.GGML_QUANT_SIZES[tensor.tensor_type]
        shape = without_ones(reversed(tensor.shape))
        return Quantized(tensor.name, name, shape, length, size, path, tensor.data_offset)

    architecture = str(setting("general.architecture"))
    settings = {key: setting(f"{architecture}.{key}") for key in SETTINGS}
    return Model([describe(tensor) for tensor in reader.tensors], architecture, settings)


def shards_of(path: Path) -> list[Path]:
    shards = sorted(path.glob("*.safetensors")) if path.is_dir() else [path]
    if not shards:
        raise ExactqError(f"{path}: holds no .safetensors file")
    return shards


def read_weights(paths: Iterable[Path]) -> dict[str, Weights]:
    """The tensors of some files, and of the files in some folders."""
    found: dict[str, Weights] = {}
    for path in (shard for given in paths for shard in shards_of(given)):
        try:
            with safe_open(path, "np") as file:
                parts = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
                tensors = [
                    Weights(name, part.get_dtype(), tuple(part.get_shape()), path)
                    for name, part in parts.items()
                ]
        except SafetensorError as error:
            raise ExactqError(f"{path}: not a whole safetensors file ({error})") from None
        for tensor in tensors:
            if tensor.name in found and not path.samefile(found[tensor.name].path):
                raise ExactqError(f"{tensor.name} is in both {found[tensor.name].path} and {path}")
            found[tensor.name] = tensor
    return found
