"""Reads the lists that people edit, and refuses an entry that the report would misread."""

from collections.abc import Iterator
from pathlib import Path

from scripts.common import Json, SetupError, read_toml


def key_problems(where: str, entry: Json, needed: str, optional: str = "") -> Iterator[str]:
    yield from (f"{where} lacks `{key}`" for key in needed.split() if key not in entry)
    known = f"{needed} {optional}".split()
    yield from (f"{where} has the unknown key `{key}`" for key in entry if key not in known)


def requirement_problems(listed: Json) -> Iterator[str]:
    for name, entry in listed["requirements"].items():
        yield from key_problems(name, entry, "title text code")
        if not entry["code"] or not isinstance(entry["code"], list):
            yield f"{name}: `code` must list FILE:FUNCTION"
        if name.partition("-")[0] not in listed["groups"]:
            yield f"{name} belongs to none of the groups"


def exclusion_problems(listed: Json) -> Iterator[str]:
    for entry in listed["exclusions"]:
        where = f"exclusion {entry.get('name')!r}"
        yield from key_problems(where, entry, "name class units reason places", "also_unless_run")
        inside = f"a place of {where}"
        for place in entry["places"]:
            if "function" in place:
                yield from key_problems(inside, place, "file function")
            else:
                yield from key_problems(inside, place, "file line", "branches lines_after")


def value_problems(listed: Json) -> Iterator[str]:
    for group in listed["groups"]:
        where = f"group {group.get('name')!r}"
        yield from key_problems(where, group, "name kernels classes", "only_on layouts")
        named = group["classes"] + group.get("layouts", [])
        unknown = [name for name in named if name not in listed["classes"]]
        yield from (f"{where} has the unknown class {name}" for name in unknown)


def read_lists(folder: Path) -> dict[str, Json]:
    checks = {
        "requirements": requirement_problems,
        "exclusions": exclusion_problems,
        "values": value_problems,
    }
    lists = {}
    for name, problems in checks.items():
        path = folder / f"{name}.toml"
        lists[name] = read_toml(path)
        if problem := next(problems(lists[name]), None):
            raise SetupError(f"{path}: {problem}")
    return lists
