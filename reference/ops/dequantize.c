/* dequantize. F is the output's float type, to which the caller rounds. */
#include "ops/one.h"

static number subtract_first(const operands *e) {
    const number d = step(e, "d = f32(x - z)", f32(subtract(e->x, e->z)));
    return step(e, "f32(d * s)", f32(multiply(d, e->s)));
}

static number xnnpack(const operands *e) {
    operands narrowed = *e;
    if (e->call->out == REF_F16)
        narrowed.s = step(e, "s = f16(s)", round_in(REF_F16, e->s));
    return subtract_first(&narrowed);
}

static number multiply_first_in_groups(const operands *e, bool fuses) {
    if (e->call->layout != REF_PER_TENSOR || !in_whole_group(e, 8))
        return subtract_first(e);
    const number offset =
        step(e, "o = f32(-z * s)", f32(multiply(subtract(integer(0), e->z), e->s)));
    if (fuses)
        return step(e, "f32(x * s + o)", fused(e->x, e->s, offset));
    const number v = step(e, "v = f32(x * s)", f32(multiply(e->x, e->s)));
    return step(e, "f32(v + o)", f32(add(v, offset)));
}

static number tflite_optimized(const operands *e) {
    return multiply_first_in_groups(e, false);
}

static number tflite_arm(const operands *e) {
    return multiply_first_in_groups(e, true);
}

static number one(const operands *e) {
    if (e->call->in != REF_U8)
        return subtract_first(e);
    const number nmin = ref_nudged_limits(e, REF_U8).min;
    const number v = step(e, "v = f32(x * s)", f32(multiply(e->x, e->s)));
    return step(e, "f32(v + nmin)", f32(add(v, nmin)));
}

static bool difference_fits(const ref_call *call, const ref_terms *terms) {
    return call->in != REF_I32 || fits_i32(terms->x - terms->zero_point);
}

static ref_interval no_i32_zero_point(const ref_call *call, ref_field slot) {
    if (slot == REF_ZERO_POINT && call->in == REF_I32)
        return (ref_interval){0, 0};
    return ANY_VALUE;
}

static ref_interval normal_scales(const ref_call *call, ref_field slot) {
    if (slot != REF_SCALE)
        return ANY_VALUE;
    return call->out == REF_F16 ? XNNPACK_F16_SCALES : ref_normal_range_of(REF_F32);
}

static ref_interval scales_with_finite_limits(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SCALE ? (ref_interval){0, 0x1p112} : ANY_VALUE;
}

static const ref_domain onnx_domain = {"z = 0 for i32; s may be negative or 0", no_i32_zero_point,
                                       ref_always};
static const ref_domain usual_domain = {"d fits i32", ref_unbounded, difference_fits};
static const ref_domain xnnpack_domain = {"d fits i32, and s is normal; for f16, 2e-5 <= s <= 400",
                                          normal_scales, difference_fits};
static const ref_domain one_domain = {
    "s <= 2^112, and any limits that are given are ones that its chooser gives",
    scales_with_finite_limits, ref_one_holds};

static void any_finite_scale(const ref_call *call, ref_field slot, ref_limits *limits) {
    (void)call;
    if (slot == REF_SCALE)
        *limits = (ref_limits){{0, limits->values.max}, "must be finite in its type"};
}

static const ref_extras onnx_extras = {
    .fields = REF_BIT(REF_BLOCK), .has_signed_scales = true, .limit = any_finite_scale};
static const ref_extras pytorch_extras = {.types = {BYTES, TYPE(F16) | TYPE(BF16)}};
static const ref_extras xnnpack_extras = {.types = {TYPE(I8), TYPE(F16)}};

#define USUAL_FORMULA {"F(f32(f32(d) * s))", subtract_first, NULL}

static const ref_variant variants[] = {
    {"onnx",
     {{ONNX_QUANTIZED, ONNX_FLOATS}},
     {"F(f32(f32(d) * s)); a float8 NaN, infinity or -0 passes through", subtract_first, NULL},
     &onnx_domain,
     &onnx_extras,
     ONNX ", onnx/reference/ops/op_dequantize_linear.py"},
    {"pytorch",
     {{INTEGERS, TYPE(F32)}},
     USUAL_FORMULA,
     &usual_domain,
     &pytorch_extras,
     PYTORCH "AffineQuantizerBase.cpp"},
    {"xnnpack",
     {{INTEGERS, TYPE(F32)}},
     {"F(f32(f32(d) * F(s)))", xnnpack, NULL},
     &xnnpack_domain,
     &xnnpack_extras,
     XNNPACK "qs8-f32-vcvt and qs8-f16-vcvt"},
    {"tflite",
     {{INTEGERS, TYPE(F32)}},
     USUAL_FORMULA,
     &usual_domain,
     NULL,
     TFLITE "reference/dequantize.h"},
    {"tvm", {{INTEGERS, TYPE(F32)}}, USUAL_FORMULA, &usual_domain, NULL, TVM "op/dequantize.cc"},
    {"one",
     {{BYTES | TYPE(I16), TYPE(F32)}},
     {"from u8, f32(f32(x * s) + nudged_min), not fused; from i8 and i16, f32(x * s)", one, NULL},
     &one_domain,
     &ref_one_extras,
     ONE},
    {"tflite-optimized",
     {{BYTES | TYPE(I16), TYPE(F32)}},
     {"f32(f32(x * s) + f32(-z * s)) in whole groups of 8 elements; for the rest, and with an "
      "axis, tflite",
      tflite_optimized, NULL},
     &ref_whole_domain,
     &ref_by_position,
     LITERT "the optimized kernel of DEQUANTIZE, on x86-64"},
    {"tflite-arm",
     {{BYTES | TYPE(I16), TYPE(F32)}},
     {"tflite-optimized, but with fma(x, s, f32(-z * s))", tflite_arm, NULL},
     &ref_whole_domain,
     &ref_by_position,
     LITERT "the same kernel where it is built with FMA, as on AArch64; not run"},
};

static ref_type scale_type(const ref_call *call) {
    return call->out;
}

const ref_op_info ref_dequantize_op = {
    .name = "dequantize",
    .summary = "Turns quantized values back into floats.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT, TAKES_SCALE, TAKES_SCALE_TYPE, NUDGED_LIMITS},
    .gives = {GIVES_Y},
    .scale_type = scale_type,
};
