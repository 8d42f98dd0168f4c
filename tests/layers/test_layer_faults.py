"""check finds faults that are planted in the model of the layers."""

import shlex
import sys
from pathlib import Path

import pytest

FAULTY = Path(__file__).resolve().with_name("faulty_layers.py")


@pytest.mark.parametrize(
    ("op", "fault"),
    [
        ("conv2d", "pads-with-0"),
        ("conv2d", "first-channel-scale"),
        ("conv2d", "one-rounding"),
        ("fully_connected", "late-left-shift"),
        ("fully_connected --in i8", "sum-in-16-bits"),
        ("depthwise_conv2d", "interleaved-multiplier"),
        ("add", "little-headroom"),
        ("mul", "one-rounding"),
        ("average_pool2d", "average-ties-up"),
        ("max_pool2d", "max-from-0"),
        ("softmax", "no-beta"),
    ],
)
def test_a_fault_is_found_and_its_case_replays(exactq, op, fault):
    faulty = shlex.join([sys.executable, str(FAULTY), fault])
    found = exactq.json(1, f"check {op} --dialect tflite --shrink-seconds 0.2 --command", faulty)
    assert "steps of tflite" in found["explanation"]
    assert exactq.json(1, "replay", found["saved"], "--command", faulty)["failed"] == 1
