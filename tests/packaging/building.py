"""What the packaging tests share: where things are, and ways to run the usual tools."""

import os
import shutil
from pathlib import Path

from helpers import SOURCE, run

HERE = Path(__file__).resolve().parent
INCLUDE = SOURCE / "optimized/include"
CONSUMER = HERE / "consumer"
CONSUMER_OUTPUT = "1 3 -1 127\n"
JOBS = os.environ.get("JOBS") or os.cpu_count()


def cmake_build(source, folder, *options, target="all", **environment):
    run("cmake", "-S", source, "-B", folder, *options, **environment)
    run("cmake", "--build", folder, "--parallel", JOBS, "--target", target, **environment)


def copy_checkout(destination):
    """Copies the project's files as they are now, committed or not."""
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=SOURCE)
    for name in listing.split("\0"):
        if (SOURCE / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, destination / name)
    return destination


def symbols(file, *options):
    names = run("nm", "--format=just-symbols", *options, file).split()
    return {name.partition("@")[0] for name in names}


def dynamic_entries(file, tag):
    rows = map(str.split, run("objdump", "-p", file).splitlines())
    return [row[1] for row in rows if row[:1] == [tag]]
