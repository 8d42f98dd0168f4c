"""The Python guide's examples do what it says."""

import re
import sys

import pytest
from helpers import SOURCE, run

PAGE = (SOURCE / "docs/guide/9-python.md").read_text()
ARRAYS, CHECK = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_arrays_are_as_the_comments_say():
    shown = re.findall(r"  # (.*)", ARRAYS)
    assert run(sys.executable, "-c", ARRAYS, PYTHONPATH=SOURCE / "python").splitlines() == shown


@pytest.mark.filterwarnings("ignore:overflow")
def test_the_check_finds_the_fault_that_is_shown():
    exec(CHECK, names := {})
    with pytest.raises(AssertionError) as caught:
        names["test_my_quantize"]()
    shown = re.search(r"^```text\n(.*?)\n^```", PAGE, re.MULTILINE | re.DOTALL)[1]
    pattern = ".*".join(map(re.escape, shown.split("  ...\n")))
    assert re.fullmatch(pattern, str(caught.value), re.DOTALL)
