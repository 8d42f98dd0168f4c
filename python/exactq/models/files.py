"""Opens a model, and writes a file so that an error loses nothing."""

import importlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from exactq.models.graph import Model, ModelError

FilePath: TypeAlias = str | os.PathLike[str]


def read_model(source: FilePath | Model) -> Model:
    if isinstance(source, Model):
        return source
    path = Path(source)
    with path.open("rb") as file:
        is_tflite = file.read(8)[4:] == b"TFL3"
    if not is_tflite and path.suffix.lower() != ".onnx":
        raise ModelError(f"{path}: not a model: it lacks TFLite's mark TFL3, and is no .onnx file")
    # Each reader needs its format's library, and a user may have only one.
    reader = "tflite_reader" if is_tflite else "onnx_reader"
    model: Model = importlib.import_module(f"exactq.models.{reader}").read(path)
    if not any(layer.call for layer in model.layers):
        others = [
            f"; {layer.label}: {layer.not_judged}" for layer in model.layers if not layer.move
        ]
        raise ModelError(
            f"{path}: a float model, or one with no quantized layer that exactq knows"
            + "".join(others[:1])
        )
    return model


def check_outputs(outputs: list[FilePath | None], inputs: list[object]) -> None:
    """Refuses an output that is an input, a file of one, or another output, by any name."""
    taken = [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]
    for path in (Path(item) for item in outputs if item is not None):
        if path.exists() and not path.is_file() and not path.is_dir():
            continue
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise ModelError(f"{path}: cannot be written, since it is a folder or lies in none")
        for other in taken:
            is_same = path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            )
            if is_same or (path.exists() and other.resolve() in path.resolve().parents):
                raise ModelError(f"{path}: the command reads or writes that file already")
        taken.append(path)


@contextmanager
def replacing(target: FilePath) -> Iterator[IO[bytes]]:
    """The old contents stay until the block has ended well. A device or pipe is written at once."""
    if Path(target).exists() and not Path(target).is_file():
        with Path(target).open("wb") as device:
            yield device
        return
    path = Path(target).resolve()
    fresh = path.with_name(f".exactq-{os.urandom(6).hex()}")
    try:
        with fresh.open("xb") as file:
            if path.exists():
                shutil.copymode(path, fresh)
            yield file
        fresh.replace(path)
    finally:
        fresh.unlink(missing_ok=True)
