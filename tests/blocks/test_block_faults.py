"""With default flags, check finds, shrinks and explains faults planted in block kernels."""

import pytest
from kernels import kernel, line_of

Q, D = "block_quantize --dialect", "block_dequantize --dialect"
SCALE, ELEMENT = "the scale", "element"

# The check, the fault, the elements once shrunk, the wrong part, and the dialects that fit.
PLANTED = [
    (f"{Q} ggml", "like-neon", 32, ELEMENT, "ggml-neon"),
    (f"{Q} ggml", "like-avx2", 32, ELEMENT, "ggml-avx2"),
    (f"{Q} ggml-neon", "like-avx2", 32, ELEMENT, "ggml-avx2"),
    (f"{Q} ggml-avx2", "none", 32, ELEMENT, "ggml"),
    (f"{Q} ggml", "fuses", 32, ELEMENT, "ggml-fma"),
    (f"{Q} ggml-fma --format q4_1", "none", 32, ELEMENT, "ggml"),
    (f"{Q} ggml", "like-ocp", 32, "", "ocp, torchao"),
    (f"{Q} ggml", "divides", 32, ELEMENT, None),
    (f"{Q} ggml", "adds-a-half-in-f32", 32, ELEMENT, None),
    (f"{Q} ggml", "uses-the-stored-scale", 32, ELEMENT, None),
    (f"{Q} ggml", "sums-with-the-stored-scale", 32, "the sum s", None),
    (f"{Q} ggml --format q8_0", "f16-saturates", 32, SCALE, None),
    (f"{Q} ggml --format q8_0", "f16-flushes", 32, SCALE, None),
    (f"{Q} ggml --format q8_0", "f16-ties-away", 32, SCALE, None),
    (f"{Q} ggml", "peak-misses-the-last", 32, SCALE, None),
    (f"{Q} ggml", "last-peak-wins", 32, SCALE, None),
    (f"{Q} ggml", "zero-keeps-its-sign", 32, SCALE, None),
    (f"{Q} ggml", "last-minimum-wins", 32, "the minimum m", None),
    (f"{Q} ggml", "wraps", 32, ELEMENT, None),
    (f"{Q} ggml", "nibbles-side-by-side", 32, ELEMENT, None),
    (f"{Q} ggml", "tail-keeps-a-scale", 17 * 32, SCALE, None),
    (f"{Q} ggml", "blocks-in-8-bits", 257 * 32, SCALE, None),
    (f"{Q} ocp", "like-nvidia", 32, SCALE, "nvidia"),
    (f"{Q} torchao-rceil", "like-nvidia", 32, SCALE, "nvidia"),
    (f"{Q} torchao-even", "none", 32, SCALE, "ocp, torchao"),
    (f"{Q} ocp", "logarithm-in-f32", 32, SCALE, None),
    (f"{Q} ocp", "scale-stays-normal", 32, SCALE, None),
    (f"{Q} ocp", "elements-flush", 32, ELEMENT, None),
    (f"{Q} ocp", "rounds-through-f16", 32, ELEMENT, None),
    (f"{Q} ocp", "does-not-saturate", 32, ELEMENT, None),
    (f"{Q} ocp", "loses-minus-zero", 32, ELEMENT, None),
    (f"{Q} torchao", "divides", 16, ELEMENT, None),
    (f"{Q} modelopt --format nvfp4 --in f32", "none", 16, "", "torchao"),
    (f"{Q} torchao", "tensor-peak-stops", 33 * 16, "the tensor's scale", None),
    (f"{D} ggml --format q4_0", "f16-flushes", 32, ELEMENT, None),
    (f"{D} ggml", "multiplies-first", 32, ELEMENT, None),
    (f"{D} ggml", "minimums-take-the-scales-bits", 256, ELEMENT, None),
    (f"{D} ocp", "least-scale-is-zero", 32, ELEMENT, None),
    (f"{D} torchao", "tensor-scale-last", 16, ELEMENT, None),
    (f"{D} modelopt", "none", 16, ELEMENT, "torchao"),
]


@pytest.mark.parametrize(("words", "fault", "elements", "part", "dialects"), PLANTED)
def test_a_fault_is_found_shrunk_and_explained(exactq, words, fault, elements, part, dialects):
    report = exactq.json(1, f"check {words}", *kernel(fault))
    assert report["case"]["shape"] == [elements]
    assert line_of(report["explanation"], "wrong part").startswith(part)
    assert line_of(report["explanation"], "other dialects") == dialects
    assert exactq.run("replay", report["saved"], *kernel(fault)).returncode == 1
    assert exactq.run("replay", report["saved"], "--target", "reference").returncode == 0


@pytest.mark.parametrize(
    "words", [f"{Q} ggml", f"{Q} ocp", f"{Q} torchao", f"{D} ggml", f"{D} torchao"]
)
def test_the_sound_kernel_passes(exactq, words):
    assert exactq.json(0, f"check {words} --cases 1000", *kernel())["cases"] == 1000
