import shutil
from pathlib import Path

import pytest
from helpers import BUILD

KERNEL = Path(__file__).with_name("dequantize.c")


@pytest.fixture(autouse=True)
def shared_cache(monkeypatch, tmp_path):
    """The workers' own sources are then compiled once for all tests."""
    monkeypatch.setenv("EXACTQ_CACHE", str(BUILD / "source-cache"))
    shutil.copy(KERNEL, tmp_path / "kernel.c")
