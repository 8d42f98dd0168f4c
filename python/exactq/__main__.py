"""The `exactq` command. Python takes what reads models or solves, and the C program the rest."""

import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

from exactq.errors import ExactqError
from exactq.native import PROGRAM


def names_file(*suffixes: str) -> Callable[[list[str]], bool]:
    """Whether the first operand has such a suffix. If options come first, any file may be it."""

    def test(words: list[str]) -> bool:
        options_first = bool(words) and words[0].startswith("-")
        operands = filter(os.path.isfile, words) if options_first else words[:1]
        return any(Path(word).suffix.lower() in suffixes for word in operands)

    return test


def names_function(words: list[str]) -> bool:
    return "--all-parameters" in words or "--function" in words


class Route(NamedTuple):
    """`module` has `main(argv) -> int`, where `argv` starts with the command."""

    commands: tuple[str, ...]
    applies: Callable[[list[str]], bool]
    module: str


# The first row that fits is taken. oracle/cli/package_commands.c lists the same for --help.
ROUTES = [
    Route(("explain",), names_file(".gguf"), "exactq.blocks.cli"),
    Route(("explain", "inspect", "dump"), lambda _words: True, "exactq.models.cli"),
    Route(("run", "diff", "prove"), names_file(".tflite", ".onnx"), "exactq.models.cli"),
    Route(("prove",), names_function, "exactq.proofs.cli"),
]


def module_for(argv: list[str]) -> str | None:
    fitting = (row for row in ROUTES if argv and argv[0] in row.commands and row.applies(argv[1:]))
    return next((row.module for row in fitting), None)


def become_the_program(argv: list[str]) -> NoReturn:
    # Python ignores these signals, and a program that it starts would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *argv])


def refuse(why: object) -> int:
    print(f"exactq: {why}", file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps({"error": str(why)}))
    return 2


def main() -> int:
    argv = sys.argv[1:]
    if argv[:1] == ["help"] and argv[1:]:
        argv = [argv[1], "--help"]
    try:
        module = module_for(argv)
        if module is None:
            become_the_program(argv)
        status = int(importlib.import_module(module).main(argv))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ExactqError, OSError) as error:
        return refuse(error)
    except ModuleNotFoundError as error:
        return refuse(f"this needs the Python module {error.name}; exactq's extra `all` brings it")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:
        # Python's own status for this is 1, which would read as a finding.
        return refuse(traceback.format_exc())


if __name__ == "__main__":
    sys.exit(main())
