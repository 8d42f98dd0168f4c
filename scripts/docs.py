"""`make docs`: writes the reference pages that follow from the program's own descriptions."""

import re
from pathlib import Path

from scripts.common import EXACTQ, ROOT, output_of, replace_text

FOLDER = ROOT / "docs/reference"
INTRODUCTION = """# Commands

`make docs` writes this page from `exactq --help` and from each command's `--help`.
[Formats, rules and limits](rules.md) has the JSON keys and the exit statuses.
"""


def quoted(text: str) -> str:
    return f"```text\n{text.strip()}\n```\n"


def commands_page() -> str:
    overview = output_of(EXACTQ, "--help")
    parts = [INTRODUCTION, quoted(overview)]
    # Commands share groups of options. Each group is shown where it first occurs.
    first_command: dict[str, str] = {}
    for name in re.findall(r"^  (\w+)  ", overview, re.MULTILINE):
        own, shared = [], []
        for group in output_of(EXACTQ, name, "--help").split("\n\n"):
            first = first_command.setdefault(" ".join(group.split()), name)
            if first == name or group.startswith(" "):
                own.append(group)
            else:
                heading = re.split(r"[:,.]", group)[0]
                shared.append(f'"{heading}" under [{first}](#{first})')
        parts += [f"## {name}\n", quoted("\n\n".join(own))]
        if shared:
            parts.append(f"It also takes these groups of options: {'; '.join(shared)}.\n")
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
