"""`make docs`: writes the reference pages that follow from the program's own descriptions."""

import re
from pathlib import Path

from scripts.common import BUILD, EXACTQ, ROOT, output_of, replace_text
from scripts.environment import tests_python

FOLDER = ROOT / "docs/reference"
PACKAGE_HEADING = "\nWith the Python package"
INTRODUCTION = """# Commands

`make docs` writes this page from `exactq --help` and from each command's `--help`.
[Formats, rules and limits](rules.md) has the JSON keys and the exit statuses.
"""


def quoted(text: str) -> str:
    return f"```text\n{text.strip()}\n```\n"


def package_section(form: str) -> str:
    words = form.replace("MODEL", "MODEL.tflite").split()
    command = [str(tests_python()), "-B", "-m", "exactq", *words, "--help"]
    shown = output_of(*command, PYTHONPATH=str(ROOT / "python"), EXACTQ_BUILD=str(BUILD))
    return f"## {form}\n\n{quoted(shown)}"


def commands_page() -> str:
    overview = output_of(EXACTQ, "--help")
    parts = [INTRODUCTION, quoted(overview)]
    # Commands share groups of options. Each group is shown where it first occurs.
    first_command: dict[str, str] = {}
    for name in re.findall(r"^  (\w+)  ", overview, re.MULTILINE):
        own, shared = [], []
        shown = output_of(EXACTQ, name, "--help").partition(PACKAGE_HEADING)[0]
        for group in shown.split("\n\n"):
            first = first_command.setdefault(" ".join(group.split()), name)
            if first == name or group.startswith(" "):
                own.append(group)
            else:
                heading = re.split(r"[:,.]", group)[0]
                shared.append(f'"{heading}" under [{first}](#{first})')
        parts += [f"## {name}\n", quoted("\n\n".join(own))]
        if shared:
            parts.append(f"It also takes these groups of options: {'; '.join(shared)}.\n")
    forms = overview.partition(PACKAGE_HEADING)[2].split("\n\n")[0].splitlines()[1:]
    parts += [package_section(form.strip().split("  ")[0]) for form in forms]
    return "\n".join(parts)


def pages() -> dict[Path, str]:
    return {
        FOLDER / "ops.md": output_of(EXACTQ, "dialects", "--markdown"),
        FOLDER / "commands.md": commands_page(),
    }


def main() -> int:
    for path, text in pages().items():
        replace_text(path, text)
        print(f"Wrote {path.relative_to(ROOT)}")
    return 0
