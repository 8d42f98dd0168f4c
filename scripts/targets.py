"""The table of targets, cmake/targets.ini, which explains each key; and what can run here."""

import configparser
import json
import platform
import re
import shutil
from pathlib import Path

from scripts.common import EXACTQ, ROOT, Json, list_setting, output_of

TABLE = configparser.ConfigParser(interpolation=None)
TABLE.read_string((ROOT / "cmake/targets.ini").read_text())


def rows(kind: str) -> dict[str, dict[str, str]]:
    headings = [heading.split() for heading in TABLE.sections()]
    return {name: dict(TABLE[f"{kind} {name}"]) for first, name in headings if first == kind}


ARCHITECTURES = rows("architecture")
ISAS = rows("isa")
USER_ISAS = rows("user_isa")


def architecture_named(machine: str) -> str:
    known = (name for name, row in ARCHITECTURES.items() if re.fullmatch(row["machines"], machine))
    return next(known, machine)


HOST = architecture_named(platform.machine())


def architecture_of(target: str, host: str = HOST) -> str:
    return (ISAS | USER_ISAS).get(target, {}).get("architecture", host)


def isas_of(architecture: str) -> list[str]:
    return [name for name, row in ISAS.items() if row.get("architecture") == architecture]


def gnu_tool(architecture: str, tool: str) -> str:
    return f"{ARCHITECTURES[architecture]['triple']}-{tool}"


def words(architecture: str, *keys: str) -> list[str]:
    return [word for key in keys for word in ARCHITECTURES[architecture].get(key, "").split()]


def is_optional(architecture: str) -> bool:
    return "optional" in ARCHITECTURES.get(architecture, {})


def is_bare_metal(architecture: str) -> bool:
    return "link_flags" in ARCHITECTURES[architecture]


def has_toolchain(architecture: str) -> bool:
    """Whether its emulator is here, and its gcc with a C library."""
    gcc = gnu_tool(architecture, "gcc")
    library = "picolibc.specs" if is_bare_metal(architecture) else "libc.a"
    if not (shutil.which(gcc) and shutil.which(words(architecture, "emulator")[0])):
        return False
    return Path(output_of(gcc, f"-print-file-name={library}").strip()).is_absolute()


def is_left_out(architecture: str) -> bool:
    """Whether it is optional, and its toolchain is neither here nor asked for."""
    asked_for = set(required_targets()) & set(isas_of(architecture))
    return is_optional(architecture) and not asked_for and not has_toolchain(architecture)


def bare_metal_gcc(architecture: str) -> list[str]:
    """The start of a command that compiles and links a program for qemu's board."""
    return [gnu_tool(architecture, "gcc"), *words(architecture, "flags", "gcc_flags", "link_flags")]


def toolchain_option(architecture: str) -> str:
    return f"--toolchain={ROOT}/cmake/toolchains/{architecture}.cmake"


def required_targets() -> list[str]:
    """A misspelt name is refused, as it would otherwise require nothing."""
    return list_setting("REQUIRE_TARGETS", ["reference", "native", *ISAS, *USER_ISAS])


def listed_targets() -> dict[str, Json]:
    """What `exactq targets` says of each."""
    required_targets()
    listing = json.loads(output_of(EXACTQ, "targets", "--json"))["targets"]
    return {target["name"]: target for target in listing}
