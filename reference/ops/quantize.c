/* quantize. F is the input's float type. */
#include "ops/quantize.h"

#include "ops/one.h"

static number quotient(const operands *e) {
    static const char *const formulas[] = {[REF_F64] = "v = f64(x / s)",
                                           [REF_F32] = "v = f32(x / s)",
                                           [REF_F16] = "v = f16(x / s)",
                                           [REF_BF16] = "v = bf16(x / s)"};
    return step(e, formulas[e->call->in], round_in(e->call->in, divide(e->x, e->s)));
}

static number reciprocal(const operands *e) {
    return step(e, "r = f32(1 / s)", f32(divide(integer(1), e->s)));
}

static number product_with_reciprocal(const operands *e) {
    const number r = reciprocal(e);
    return step(e, "v = f32(x * r)", f32(multiply(e->x, r)));
}

static number onnx_to_integer(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

static number onnx_to_float(const operands *e) {
    const number v = quotient(e);
    /* Only f4e2m1 adds its zero point. That is 0, so the sum is exact, but it turns -0 into +0. */
    return e->call->out == REF_F4E2M1 ? step(e, "v + z", add(v, e->z)) : v;
}

number ref_quantize_onnx(const operands *e) {
    return ref_type_of(e->call->out)->is_integer ? onnx_to_integer(e) : onnx_to_float(e);
}

number ref_quantize_pytorch(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rne(v)", rne(v));
    const number z = step(e, "z' = f32(z)", f32(e->z));
    return step(e, "f32(n + z')", f32(add(n, z)));
}

static number xnnpack(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

number ref_quantize_tflite(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "n + z", add(n, e->z));
}

static number reciprocal_away(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "n + z", add(n, e->z));
}

static number tvm(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rha(v)", rha(v));
    const number z = step(e, "z' = F(z)", round_in(e->call->in, e->z));
    return step(e, "F(n + z')", round_in(e->call->in, add(n, z)));
}

static number clamp_keeping_nan(number value, range limits) {
    return is_nan(value) ? value : clamp(value, limits.min, limits.max);
}

static number one_asymmetric(const operands *e) {
    const range nudged = ref_nudged_limits(e, REF_U8);
    const number r = reciprocal(e);
    const number c = step(e, "c = clamp(x, nmin, nmax)", clamp_keeping_nan(e->x, nudged));
    const number d = step(e, "d = f32(c - nmin)", f32(subtract(c, nudged.min)));
    const number v = step(e, "v = f32(d * r)", f32(multiply(d, r)));
    return step(e, "rha(v)", rha(v));
}

static number one_symmetric(const operands *e) {
    const number hi = from_double(ref_type_of(e->call->out)->max);
    const range nudged = ref_nudged_limits(e, e->call->out);
    const number r = reciprocal(e);
    const number c = step(e, "c = clamp(x, -nmax, nmax)", clamp_keeping_nan(e->x, nudged));
    const number v = step(e, "v = f32(c * r)", f32(multiply(c, r)));
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "clamp(n, -hi, hi)", clamp_keeping_nan(n, (range){negate(hi), hi}));
}

number ref_quantize_one(const operands *e) {
    return e->call->out == REF_U8 ? one_asymmetric(e) : one_symmetric(e);
}

static ref_interval invertible_scales(const ref_call *call, ref_field slot) {
    return slot == REF_SCALE ? ref_invertible_range_of(call->in) : ANY_VALUE;
}

static bool sum_fits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    const double rounded = roundf((float)(terms->x / terms->scale));
    return fits_i32(rounded) && fits_i32(rounded + terms->zero_point);
}

static bool product_fits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    const double rounded = round((float)(terms->x * (float)(1 / terms->scale)));
    return fits_i32(rounded) && fits_i32(rounded + terms->zero_point);
}

static ref_interval scales_with_finite_limits(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SCALE ? (ref_interval){0x1p-126, 0x1p112} : ANY_VALUE;
}

static const ref_domain normal_scale = {"s and 1 / s are normal", invertible_scales, ref_always};
static const ref_domain tflite_domain = {"the rounded quotient, and its sum with z, fit i32",
                                         ref_unbounded, sum_fits};
static const ref_domain reciprocal_away_domain = {
    "s and r are normal; the rounded product, and its sum with z, fit i32", invertible_scales,
    product_fits};
static const ref_domain one_domain = {
    "2^-126 <= s <= 2^112, and any limits that are given are ones that its chooser gives",
    scales_with_finite_limits, ref_one_holds};

static const ref_extras onnx_extras = {.fields = REF_BIT(REF_BLOCK)};

static const ref_variant variants[] = {
    {"onnx",
     {{ONNX_FLOATS | TYPE(F64), ONNX_QUANTIZED}},
     {"rne(F(x / s)) + z; to float8 or float4, F(x / s) is rounded to that type", ref_quantize_onnx,
      NULL},
     &normal_scale,
     &onnx_extras,
     ONNX ", onnx/reference/ops/op_quantize_linear.py"},
    {"pytorch",
     {{TYPE(F32), INTEGERS}},
     {"f32(rne(f32(x * r)) + f32(z))", ref_quantize_pytorch, NULL},
     &normal_scale,
     NULL,
     PYTORCH "AffineQuantizerBase.cpp"},
    {"xnnpack",
     {{TYPE(F32), INTEGERS}},
     {"rne(f32(x * r)) + z", xnnpack, NULL},
     &normal_scale,
     NULL,
     XNNPACK "f32-qs8-vcvt"},
    {"tflite",
     {{TYPE(F32), INTEGERS}},
     {"rha(f32(x / s)) + z", ref_quantize_tflite, NULL},
     &tflite_domain,
     NULL,
     TFLITE "reference/quantize.h"},
    {"tvm",
     {{TYPE(F32) | TYPE(F64), INTEGERS}},
     {"F(rha(F(x / s)) + F(z))", tvm, NULL},
     &normal_scale,
     NULL,
     TVM "op/quantize.cc"},
    {"one",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {"to u8, rha(f32(f32(c - nudged_min) * r)), where c is x held between the nudged limits, "
      "which default to f32(-z * s) and f32((255 - z) * s); to i8 and i16, rha(f32(c * r)) held "
      "to +-hi, where c is x held to +-f32(hi * s)",
      ref_quantize_one, NULL},
     &one_domain,
     &ref_one_extras,
     ONE "; its i8 is read from revision 66d83b46, and has not been run"},
    {"reciprocal-away",
     {{TYPE(F32), INTEGERS}},
     {"rha(f32(x * r)) + z", reciprocal_away, NULL},
     &reciprocal_away_domain,
     NULL,
     "Apache TVM 0.19.0 with one constant scale, and 0.20 and 0.21; also the rounding of LiteRT "
     "2.4.1's hybrid ops, in neon_tensor_utils.cc"},
};

static ref_type scale_type(const ref_call *call) {
    return call->in;
}

const ref_op_info ref_quantize_op = {
    .name = "quantize",
    .summary = "Turns floats into quantized values, with a given scale and zero point.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT, TAKES_SCALE, NUDGED_LIMITS},
    .gives = {GIVES_Y},
    .quantizes = true,
    .scale_type = scale_type,
};
