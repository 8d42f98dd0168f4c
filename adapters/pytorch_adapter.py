"""PyTorch's quantized tensors and min-max observer on the CPU, for `exactq check --command`."""

import warnings

import torch
from protocol import Case, Result, axis_of, floats, input_of, require, require_no_clamp, serve
from torch.ao.quantization.observer import MinMaxObserver

TYPES = {"i8": torch.qint8, "u8": torch.quint8, "i32": torch.qint32}
LEVELS = {"i8": (-128, 127), "u8": (0, 255), "i4": (-8, 7), "u4": (0, 15)}


def channel_parameters(case: Case, axis: int) -> tuple[torch.Tensor, torch.Tensor, int]:
    scales = torch.from_numpy(floats(case["scale"]))
    zero_points = torch.tensor(case["zero_point"], dtype=torch.int64)
    return scales, zero_points, axis % len(case["shape"])


def quantize(case: Case) -> Result:
    require(case["in"] == "f32" and case["out"] in TYPES, "f32 to i8, u8 or i32")
    require_no_clamp(case)
    x, axis, out = torch.from_numpy(input_of(case)), axis_of(case), TYPES[case["out"]]
    if axis is None:
        y = torch.quantize_per_tensor(x, case["scale"][0], case["zero_point"][0], out)
    else:
        y = torch.quantize_per_channel(x, *channel_parameters(case, axis), out)
    return {"y": y.int_repr().numpy()}


def dequantize(case: Case) -> Result:
    require(case["in"] in TYPES and case["out"] == "f32", "i8, u8 or i32 to f32")
    x, axis = torch.from_numpy(input_of(case)), axis_of(case)
    if axis is None:
        q = torch._make_per_tensor_quantized_tensor(x, case["scale"][0], case["zero_point"][0])
    else:
        q = torch._make_per_channel_quantized_tensor(x, *channel_parameters(case, axis))
    return {"y": q.dequantize().numpy()}


def observe(case: Case, x: torch.Tensor) -> Result:
    """4 bits are 8 with a narrower range. Naming the whole range 0..255 would move its centre."""
    lo, hi = LEVELS[case["out"]]
    lo, hi = case.get("out_min", lo), case.get("out_max", hi)
    narrowed = {} if hi - lo == 255 else {"quant_min": lo, "quant_max": hi}
    observer = MinMaxObserver(
        dtype=torch.qint8 if case["out"].startswith("i") else torch.quint8,
        qscheme=torch.per_tensor_symmetric if case.get("symmetric") else torch.per_tensor_affine,
        **narrowed,
    )
    observer(x)
    scale, zero_point = observer.calculate_qparams()
    return {"scale": scale.item(), "zero_point": zero_point.item()}


def choose_params(case: Case) -> Result:
    ends = torch.tensor([case["min"], case["max"]], dtype=torch.float32)
    if case["dialect"] == "pytorch-observer":
        return observe(case, ends)
    require(case["out"] == "u8" and not case.get("symmetric"), "asymmetric u8")
    require_no_clamp(case)
    scale, zero_point = torch._choose_qparams_per_tensor(ends, reduce_range=False)
    return {"scale": scale, "zero_point": zero_point}


def dynamic_quantize(case: Case) -> Result:
    require(case["out"] == "u8" and axis_of(case) is None, "u8 per tensor")
    require(len(case["x"]) > 0 and not case.get("symmetric"), "an element, and no symmetry")
    require_no_clamp(case)
    x = torch.from_numpy(input_of(case))
    y = torch.quantize_per_tensor_dynamic(x, torch.quint8, reduce_range=False)
    return {"y": y.int_repr().numpy(), "scale": y.q_scale(), "zero_point": y.q_zero_point()}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message=".*deprecated")
    torch.set_num_threads(1)
    serve(
        f"PyTorch {torch.__version__}, engine {torch.backends.quantized.engine}",
        {op.__name__: op for op in (quantize, dequantize, choose_params, dynamic_quantize)},
        takes=("out_min", "out_max", "symmetric"),
    )
