"""The small calls keep to their flash, stack and instructions. These are counted, never timed."""

import pytest
from helpers import BUILD

from scripts.bench import small
from scripts.targets import HOST


def archive_of(architecture):
    folder = BUILD if architecture == HOST else BUILD / "workers/gcc" / architecture
    archive = folder / "optimized/libexactq.a"
    if not archive.exists():
        pytest.skip(f"there is no {architecture} build")
    return archive


@pytest.mark.parametrize(("architecture", "call"), small.MOST_BYTES)
def test_a_small_call_links_only_its_own_job(architecture, call):
    size = small.linked_bytes(architecture, archive_of(architecture), call)
    assert 1000 < size <= small.MOST_BYTES[architecture, call]


@pytest.mark.parametrize("board", small.BOARDS)
def test_firmware_needs_few_instructions_and_little_stack(board):
    row = small.rescale_row(board, archive_of(board), 16)
    assert row["stack"] > 0
    assert [goal["met"] for goal in row["goals"]] == [True] * (1 + (board == "cortex-m4"))
