"""gfloat's MX blocks, for `exactq check --command`.

It is given f64, or with --f32 f32. It skips the mxint8 blocks in which an element would round to
-2, unless it is given --minus-two.
"""

import math
import sys
from importlib.metadata import version

import gfloat
import numpy as np
from blocks import require_format, rows_of
from gfloat import formats
from protocol import Case, Result, floats, require, serve

FORMATS = {
    "mxfp4": formats.format_info_mxfp4_e2m1,
    "mxfp6_e2m3": formats.format_info_mxfp6_e2m3,
    "mxfp6_e3m2": formats.format_info_mxfp6_e3m2,
    "mxfp8_e4m3": formats.format_info_mxfp8_e4m3,
    "mxfp8_e5m2": formats.format_info_mxfp8_e5m2,
    "mxint8": formats.format_info_mxint8,
}


def block_quantize(case: Case) -> Result:
    require_format(case, FORMATS, has_bytes=False)
    info = FORMATS[case["format"]]
    scales, elements = [], []
    for x in rows_of(case).astype(np.float32 if "--f32" in sys.argv else np.float64):
        scale = float(gfloat.compute_scale_amax(info.etype.emax, x))
        reaches_minus_two = case["format"] == "mxint8" and (x / scale).min() <= -255 / 128
        require("--minus-two" in sys.argv or not reaches_minus_two, "no element that rounds to -2")
        scale_code, *codes = gfloat.encode_block(info, scale, (x / scale).tolist())
        scales.append(gfloat.decode_float(info.stype, scale_code).fval)
        elements += [gfloat.decode_float(info.etype, code).fval for code in codes]
    return {"scale": np.array(scales), "y": np.array(elements)}


def block_dequantize(case: Case) -> Result:
    require_format(case, FORMATS, has_bytes=False)
    info = FORMATS[case["format"]]
    y: list[float] = []
    for scale, x in zip(floats(case["scale"]).tolist(), rows_of(case).tolist(), strict=True):
        scale_code = (
            info.stype.code_of_nan if math.isnan(scale) else gfloat.encode_float(info.stype, scale)
        )
        y += gfloat.decode_block(
            info, [scale_code, *(gfloat.encode_float(info.etype, q) for q in x)]
        )
    return {"y": np.array(y).astype(np.float32)}


if __name__ == "__main__":
    np.seterr(all="ignore")
    serve(
        f"gfloat {version('gfloat')}",
        {op.__name__: op for op in (block_quantize, block_dequantize)},
    )
