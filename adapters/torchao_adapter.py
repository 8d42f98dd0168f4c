"""torchao's MX and NVFP4 tensors on the CPU, for `exactq check --command`.

Its argument is the mode of the MX scale: floor, which is the default, ceil, even or rceil.
"""

import sys
from importlib.metadata import version

import torch
from blocks import require_format, rows_of
from protocol import Case, Result, floats, require, serve
from torchao.prototype.mx_formats import kernels, mx_tensor, nvfp4_tensor
from torchao.prototype.mx_formats.config import ScaleCalculationMode

MODE = ScaleCalculationMode(sys.argv[1] if sys.argv[1:] else "floor")
ELEMENTS = {
    "mxfp4": torch.float4_e2m1fn_x2,
    "mxfp6_e2m3": "fp6_e2m3",
    "mxfp6_e3m2": "fp6_e3m2",
    "mxfp8_e4m3": torch.float8_e4m3fn,
    "mxfp8_e5m2": torch.float8_e5m2,
}
# NVFP4 has no modes, so it goes with the default.
FORMATS = [*ELEMENTS, "nvfp4"] if MODE == ScaleCalculationMode.FLOOR else [*ELEMENTS]
INPUTS = {"f32": torch.float32, "bf16": torch.bfloat16}


def values_of(name: str, codes: torch.Tensor) -> torch.Tensor:
    if name.startswith("mxfp8"):
        return codes.float()
    if name.startswith("mxfp6"):
        return getattr(kernels, f"f6_{name[-4:]}_unpacked_to_f32")(codes)
    return kernels.f4_unpacked_to_f32(kernels.unpack_uint4(codes.view(torch.uint8)))


def codes_of(name: str, values: torch.Tensor) -> torch.Tensor:
    if name.startswith("mxfp8"):
        return values.to(ELEMENTS[name])
    if name.startswith("mxfp6"):
        return getattr(kernels, f"f32_to_f6_{name[-4:]}_unpacked")(values)
    return kernels.pack_uint4(kernels.f32_to_f4_unpacked(values))


def block_quantize(case: Case) -> Result:
    require_format(case, FORMATS, has_bytes=False)
    require(case["in"] in INPUTS, "f32 or bf16")
    name, x = case["format"], torch.from_numpy(rows_of(case)).to(INPUTS[case["in"]])
    if name != "nvfp4":
        scales, codes = mx_tensor.to_mx(x, ELEMENTS[name], 32, MODE)
        return {"scale": scales.float().numpy(), "y": values_of(name, codes).numpy()}
    computed = nvfp4_tensor.per_tensor_amax_to_scale(x.abs().max())
    t = (
        torch.tensor(case["tensor_scale"], dtype=torch.float32)
        if "tensor_scale" in case
        else computed
    )
    scales, codes = nvfp4_tensor.nvfp4_quantize(x, 16, t)
    y = values_of(name, codes)
    return {"scale": scales.float().numpy(), "y": y.numpy(), "tensor_scale": t.item()}


def block_dequantize(case: Case) -> Result:
    require_format(case, FORMATS, has_bytes=False)
    name = case["format"]
    codes = codes_of(name, torch.from_numpy(rows_of(case)))
    scales = torch.from_numpy(floats(case["scale"])).float().reshape(-1, 1)
    if name != "nvfp4":
        y = mx_tensor.to_dtype(
            codes, scales.to(torch.float8_e8m0fnu), ELEMENTS[name], 32, torch.float32
        )
        return {"y": y.numpy()}
    t = torch.tensor(case["tensor_scale"], dtype=torch.float32)
    tensor = nvfp4_tensor.NVFP4Tensor(codes, scales.to(torch.float8_e4m3fn), 16, torch.float32, t)
    return {"y": tensor.dequantize().numpy()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    source = f"torchao {version('torchao')}, {MODE.value}, on PyTorch {torch.__version__}"
    serve(source, {op.__name__: op for op in (block_quantize, block_dequantize)})
