"""faulty_layers.py FAULT: the model with one line changed, as a --command."""

import sys
from pathlib import Path

FAULTS = {
    "pads-with-0": ("(x - c.z) * inside[..., None]", "(x - c.z)"),
    "first-channel-scale": ('c.value("w_scale", channel)', 'c.value("w_scale")'),
    "one-rounding": ('if dialect == "tflite-single":', "if shift < 0:"),
    "late-left-shift": (
        "rup(n * m * two(max(shift, 0) - 31))",
        "rup(n * m * two(-31)) << max(shift, 0)",
    ),
    "sum-in-16-bits": ("int(total)", "held(int(total), -32768, 32767)"),
    "interleaved-multiplier": ("d.repeat(copies, axis=2)", "np.tile(d, copies)"),
    "little-headroom": ('15 if c.type == "i16" else 20', '15 if c.type == "i16" else 12'),
    "average-ties-up": ("rha(Fraction(sum(values)", "rup(Fraction(sum(values)"),
    "max-from-0": ("yield max(values)", "yield max(*values, 0)"),
    "no-beta": ('c.value("beta", default=1)', "1"),
}

if __name__ == "__main__":
    right, wrong = FAULTS[sys.argv[1]]
    source = Path(__file__).with_name("layer_model.py").read_text()
    assert source.count(right) == 1
    exec(source.replace(right, wrong), {"__name__": "__main__"})
