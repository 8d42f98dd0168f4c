"""faulty_layers.py FAULT: the model with one expression changed, as a --command."""

import sys
from pathlib import Path

ROWS = "(c.x.reshape(-1, c.w.shape[1]) - c.z) @ (c.w.T - zw)"
ACCUMULATOR = 'int(total) + int(c.value("bias", channel))'
CLAMP = "held(y, low, high)"

FAULTS = {
    "pairs-saturate": (
        ROWS,
        "[[sum(held(int(x[i : i + 2] @ w[i : i + 2]), -32768, 32767) for i in range(0, len(x), 2))"
        " for w in (c.w.T - zw).T] for x in c.x - c.z]",
    ),
    "sum-in-f32": (
        ROWS,
        "[[np.cumsum(x * w, dtype=np.float32)[-1] for w in (c.w.T - zw).T] for x in c.x - c.z]",
    ),
    "depth-in-12-bits": (ROWS, "(c.x - c.z)[:, :4096] @ (c.w.T - zw)[:4096]"),
    "pads-with-0": ("(x - c.z) * inside[..., None]", "(x - c.z)"),
    "padding-swapped": ("top, bottom, left, right =", "top, bottom, right, left ="),
    "dilation-across-ignored": (
        "column : column + wide : dilation[1]",
        "column : column + width",
    ),
    "first-channel-scale": ('c.value("w_scale", channel)', 'c.value("w_scale")'),
    "tail-keeps-a-scale": (
        'c.value("w_scale", channel)',
        'c.value("w_scale", min(channel, channels // 16 * 16 or channel))',
    ),
    "channel-in-8-bits": ('c.value("bias", channel)', 'c.value("bias", channel % 256)'),
    "no-w-zero-point": ('c.value("w_zero_point", i)', "0"),
    "bias-in-f32": ('c.value("bias", channel)', 'np.float32(c.value("bias", channel))'),
    "bias-in-16-bits": (
        'c.value("bias", channel)',
        'held(c.value("bias", channel), -32768, 32767)',
    ),
    "accumulator-wraps": (ACCUMULATOR, f"({ACCUMULATOR} + 32768) % 65536 - 32768"),
    "sum-in-16-bits": ("int(total)", "held(int(total), -32768, 32767)"),
    "one-rounding": ('if dialect == "tflite-single":', "if shift < 0:"),
    "late-left-shift": (
        "rup(n * m * two(max(shift, 0) - 31))",
        "rup(n * m * two(-31)) << max(shift, 0)",
    ),
    "ratio-doubled": ("m, shift = split(wide)", "m, shift = split(2 * wide)"),
    "ratio-in-f32": ("m, shift = split(wide)", "m, shift = split(narrow)"),
    "no-clamp": (CLAMP, 'held(y, *RANGES[fields["out"]])'),
    "early-clamp": (
        CLAMP,
        'held(held(y - (zo := fields["out_zero_point"][0]), fields.get("out_min", -math.inf),'
        ' fields.get("out_max", math.inf)) + zo, *RANGES[fields["out"]])',
    ),
    "interleaved-multiplier": ("d.repeat(copies, axis=2)", "np.tile(d, copies)"),
    "little-headroom": ('15 if c.type == "i16" else 20', '15 if c.type == "i16" else 12'),
    "add-ties-up": ("(2**k * c.so))), c.dialect)", '(2**k * c.so))), "neon-double")'),
    "broadcast-repeats": (
        "zip(x.ravel().tolist(), w.ravel().tolist()",
        "zip(x.ravel().tolist(), np.resize(c.w, x.size).tolist()",
    ),
    "average-ties-up": ("rha(Fraction(sum(values)", "rup(Fraction(sum(values)"),
    "counts-padding": ("sum(values), len(values)))\n", "sum(values), inside.size))\n"),
    "pool-sum-in-16-bits": ("Fraction(sum(values),", "Fraction(held(sum(values), -32768, 32767),"),
    "max-from-0": ("yield max(values)", "yield max(*values, 0)"),
    "mean-sum-in-16-bits": ("c.x.sum(axis=axes)", "c.x.sum(axis=axes, dtype=np.int16)"),
    "no-beta": ('c.value("beta", default=1)', "1"),
    "softmax-sum-truncated": ("rha(e * two(-12))", "e >> 12"),
    "softmax-sum-stops": ("two(-12)) for e in exps)", "two(-12)) for e in exps[:256]) or 2**19"),
    "sigmoid-ties-even": ("rha(steps) + c.zo", "round(steps) + c.zo"),
}

if __name__ == "__main__":
    right, wrong = FAULTS[sys.argv[1]]
    source = Path(__file__).with_name("layer_model.py").read_text()
    assert source.count(right) == 1
    exec(source.replace(right, wrong), {"__name__": "__main__"})
