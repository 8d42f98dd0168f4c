"""A dump holds tensors of one run of a model, by name or by `#INDEX`. Each is read when needed."""

import math
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from exactq.models.graph import Array, Model, ModelError, type_name
from exactq.saving import FilePath, replacing

DumpSource: TypeAlias = FilePath | Mapping[Any, Array]
Inputs: TypeAlias = Array | DumpSource | Sequence[Array | FilePath]
# Gives an array, or the bytes of a raw file.
Entry: TypeAlias = Callable[[], Array | bytes]


def same_bits(a: Array, b: Array) -> bool:
    return a is b or (a.dtype == b.dtype and a.tobytes() == b.tobytes())


@contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except (EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{name}: the file is truncated or damaged: {error}") from error
    except (ValueError, MemoryError) as error:
        cause = "it is no NumPy file of numbers, and no pickle is loaded"
        raise ModelError(f"{name}: {cause if 'pickle' in str(error) else error}") from error


def load(path: Path) -> Any:
    with reading(path):
        return np.load(path, allow_pickle=False)


def describe_shape(shape: Iterable[int | None]) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"


def in_shape(values: Array, shape: tuple[int | None, ...]) -> Array | None:
    """Flat values take the shape, and dimensions of 1 come and go. Nothing is transposed."""
    if values.ndim == len(shape) and all(
        size in (None, given) for size, given in zip(shape, values.shape, strict=True)
    ):
        return values
    known = math.prod(size for size in shape if size is not None)
    if shape.count(None) > 1 or known == 0:
        return None
    free = values.size // known if None in shape else 1
    sizes = tuple(free if size is None else size for size in shape)
    is_alike = values.ndim <= 1 or values.squeeze().shape == tuple(n for n in sizes if n != 1)
    return values.reshape(sizes) if is_alike and values.size == known * free > 0 else None


def conform(model: Model, index: int, given: Array | bytes, source: object) -> Array:
    """The values in the tensor's type and shape, which they must have in all but form."""
    tensor, where = model.tensors[index], f"{source}: {model.label(index)}"
    if isinstance(given, bytes):
        if tensor.dtype is None:
            raise ModelError(f"{where} is raw, but the model does not give its type")
        if len(given) % tensor.dtype.itemsize:
            raise ModelError(f"{where} has {len(given)} bytes, which are not {tensor.dtype} values")
        given = np.frombuffer(given, tensor.dtype.newbyteorder("<"))
    values = given.astype(given.dtype.newbyteorder("="), copy=False)
    if tensor.dtype is not None and values.dtype != tensor.dtype:
        types = f"{type_name(values.dtype)}, but the model's is {type_name(tensor.dtype)}"
        raise ModelError(f"{where} has the type {types}")
    shaped = values if tensor.shape is None else in_shape(values, tensor.shape)
    if shaped is None:
        raise ModelError(
            f"{where} has the shape {describe_shape(values.shape)}, so its size or its layout is "
            f"not that of the model's {describe_shape(tensor.shape or ())}"
        )
    return shaped


def entries_of(source: DumpSource) -> dict[str, Entry]:
    if isinstance(source, Mapping):
        return {
            key if isinstance(key, str) else f"#{key}": partial(np.asarray, source[key])
            for key in source
        }
    path = Path(source)
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix.lower() in (".npy", ".bin"))
        keys = [str(file.relative_to(path).with_suffix("")) for file in files]
        for key, count in Counter(keys).most_common(1):
            if count > 1:
                raise ModelError(f"{path}: {key!r} is in two files")
        return {
            key: file.read_bytes if file.suffix.lower() == ".bin" else partial(load_array, file)
            for key, file in zip(keys, files, strict=True)
        }
    archive = load(path)
    if isinstance(archive, np.ndarray):
        raise ModelError(f"{path}: a dump is an .npz, or a folder of .npy or .bin files")
    return {key: partial(archive.__getitem__, key) for key in archive.files}


def load_array(path: Path) -> Array:
    values = load(path)
    if not isinstance(values, np.ndarray):
        raise ModelError(f"{path}: holds several arrays, and not one")
    return values


def as_file_name(name: str) -> str:
    """People save a tensor `a/b;c:0` as `a_b_c_0`."""
    return re.sub(r"[^\w]", "_", name).strip("_")


def tensors_by_key(model: Model, spell: Callable[[str], str] = str) -> dict[str, int]:
    """Only the names that no other tensor has."""
    names = [spell(tensor.name) for tensor in model.tensors]
    counts = Counter(names)
    return {name: index for index, name in enumerate(names) if name and counts[name] == 1}


class Dump:
    """Opening one checks each tensor's type and size, and that its constants are the model's."""

    def __init__(self, model: Model, source: DumpSource) -> None:
        self.model = model
        self.name = "the dump" if isinstance(source, Mapping) else os.fspath(source)
        self.entries: dict[int, Entry] = {}
        exact = tensors_by_key(model) | {f"#{i}": i for i in range(len(model.tensors))}
        loose = tensors_by_key(model, as_file_name)
        strangers = []
        for key, entry in entries_of(source).items():
            index = exact.get(key, loose.get(as_file_name(key)))
            if index is None:
                strangers.append(key)
            else:
                self.add(index, entry)
        # A runtime may show a few scratch tensors of its own.
        self.ignored = strangers
        if len(strangers) >= len(self.entries):
            raise ModelError(
                f"{self.name}: a dump of another model? {len(strangers)} of its "
                f"{len(strangers) + len(self.entries)} keys, such as {strangers[0]!r}, name no "
                f"tensor of {model.path}. A key is a tensor's name or #INDEX"
                if strangers
                else f"{self.name}: holds no tensor"
            )

    def add(self, index: int, entry: Entry) -> None:
        where, constant = (
            f"{self.name}: {self.model.label(index)}",
            self.model.tensors[index].constant,
        )
        try:
            values = self.read(index, entry)
        except ModelError as error:
            raise ModelError(f"{error}. Is it a dump of {self.model.path}?") from error
        if constant and not same_bits(values, constant()):
            raise ModelError(f"{where} is a constant, and differs: it is a dump of another model")
        if index in self and not same_bits(values, self[index]):
            raise ModelError(f"{where} is there twice, with different values")
        self.entries[index] = entry

    def read(self, index: int, entry: Entry) -> Array:
        with reading(f"{self.name}: {self.model.label(index)}"):
            given = entry()
        return conform(self.model, index, given, self.name)

    def __contains__(self, index: int) -> bool:
        return index in self.entries

    def __getitem__(self, index: int) -> Array:
        return self.read(index, self.entries[index])

    def get(self, index: int) -> Array | None:
        return self.read(index, self.entries[index]) if index in self else None


def read_input(model: Model, index: int, source: Array | FilePath) -> Array:
    if not isinstance(source, str | os.PathLike):
        name, values = "the input", np.asarray(source)
    elif Path(source).suffix.lower() == ".bin":
        return conform(model, index, Path(source).read_bytes(), source)
    else:
        name, values = os.fspath(source), load_array(Path(source))
    if values.dtype == np.float64 and model.tensors[index].dtype == np.float32:
        values = values.astype(np.float32)
    return conform(model, index, values, name)


def is_dump(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).is_dir() or Path(source).suffix.lower() == ".npz"
    return isinstance(source, Mapping)


def read_inputs(model: Model, inputs: Inputs) -> dict[int, Array]:
    """`inputs` is one array or file for each input in turn, or a dump that holds them."""
    sources: list[Any] = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    if len(sources) == 1 and is_dump(sources[0]):
        dump = Dump(model, sources[0])
        for index in model.inputs:
            if index not in dump:
                raise ModelError(f"{dump.name}: lacks the input, {model.label(index)}")
        return {index: dump[index] for index in model.inputs}
    if len(sources) != len(model.inputs):
        wanted = ", ".join(map(model.label, model.inputs))
        raise ModelError(f"{model.path}: its inputs are {wanted}, but {len(sources)} were given")
    pairs = zip(model.inputs, sources, strict=True)
    return {index: read_input(model, index, source) for index, source in pairs}


def keys_of(model: Model) -> list[str]:
    """Each tensor's key in a dump that exactq writes."""
    names = {index: name for name, index in tensors_by_key(model).items()}
    plain = {i: name for i, name in names.items() if name.isprintable() and name[0] != "#"}
    return [plain.get(index, f"#{index}") for index in range(len(model.tensors))]


@contextmanager
def writing(model: Model, path: FilePath | None) -> Iterator[Callable[[int, Array], None]]:
    """Gives a function that adds a tensor to an .npz, or that does nothing if there is no path."""
    if path is None:
        yield lambda _index, _values: None
        return
    keys = keys_of(model)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def add(index: int, values: Array) -> None:
            with archive.open(f"{keys[index]}.npy", "w", force_zip64=True) as member:
                np.save(member, np.asarray(values, order="C"), allow_pickle=False)

        yield add
