"""Writes files and cases so that an error loses nothing."""

import hashlib
import itertools
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from exactq.errors import ExactqError

FilePath: TypeAlias = str | os.PathLike[str]


def check_outputs(outputs: list[FilePath | None], inputs: list[object]) -> None:
    """Refuses an output that is an input, a file of one, or another output, by any name."""
    taken = [Path(item) for item in inputs if isinstance(item, str | os.PathLike)]
    for path in (Path(item) for item in outputs if item is not None):
        if path.exists() and not path.is_file() and not path.is_dir():
            continue
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise ExactqError(f"{path}: cannot be written, since it is a folder or lies in none")
        for other in taken:
            is_same = path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            )
            if is_same or (path.exists() and other.resolve() in path.resolve().parents):
                raise ExactqError(f"{path}: the command reads or writes that file already")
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


def as_lines(cases: Sequence[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases).encode()


def save_case(case: dict[str, Any], path: str | None) -> str:
    """Adds to a file that the user names, as `check` does, or else makes a new one."""
    line = as_lines([case])
    if path:
        old = Path(path).read_bytes() if Path(path).is_file() else b""
        line = old.removesuffix(b"\n") + b"\n" + line if old else line
    else:
        numbers = itertools.count(int(hashlib.sha256(line).hexdigest()[:12], 16))
        names = (Path(f"exactq-{case['op']}-{number:012x}.jsonl") for number in numbers)
        path = next(str(name) for name in names if not name.exists() or name.read_bytes() == line)
    with replacing(path) as file:
        file.write(line)
    return path
