/* quantize. F is the input's float type. */
#include "ops/quantize.h"

#include "ops/one.h"

ref_type ref_division_type(const ref_call *call) {
    if (!call->precision && !call->scale_type)
        return call->in;
    return call->precision ? call->precision : ref_slot_type(call, REF_SCALE);
}

static number quotient_in(const operands *e, ref_type P) {
    static const char *const formulas[] = {[REF_F64] = "v = f64(x / s)",
                                           [REF_F32] = "v = f32(x / s)",
                                           [REF_F16] = "v = f16(x / s)",
                                           [REF_BF16] = "v = bf16(x / s)"};
    const bool converts = P != e->call->in || e->call->precision;
    const number x = converts ? step(e, "x = P(x)", round_in(P, e->x)) : e->x;
    const number s = converts ? step(e, "s = P(s)", round_in(P, e->s)) : e->s;
    return step(e, formulas[P], round_in(P, divide(x, s)));
}

static number quotient(const operands *e) {
    return quotient_in(e, e->call->in);
}

static number reciprocal(const operands *e) {
    return step(e, "r = f32(1 / s)", f32(divide(integer(1), e->s)));
}

static number product_with_reciprocal(const operands *e) {
    const number r = reciprocal(e);
    return step(e, "v = f32(x * r)", f32(multiply(e->x, r)));
}

static number onnx_to_integer(const operands *e) {
    const number v = quotient_in(e, ref_division_type(e->call));
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

static number onnx_to_float(const operands *e) {
    const number v = quotient_in(e, ref_division_type(e->call));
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
    number r = reciprocal(e);
    if (e->call->in == REF_F16)
        r = step(e, "r = f16(r)", round_in(REF_F16, r));
    const number v = step(e, "v = f32(x * r)", f32(multiply(e->x, r)));
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

number ref_quantize_tflite(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "n + z", add(n, e->z));
}

number ref_quantize_reciprocal_away(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "n + z", add(n, e->z));
}

static number tflite_optimized(const operands *e) {
    if (e->call->layout != REF_PER_TENSOR)
        return ref_quantize_tflite(e);
    if (in_whole_group(e, 8))
        return xnnpack(e);
    const number v = quotient_in(e, REF_F64);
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
    const ref_type F = call->in == REF_F64 ? REF_F64 : REF_F32;
    return slot == REF_SCALE ? ref_invertible_range_of(F) : ANY_VALUE;
}

static ref_interval onnx_scales(const ref_call *call, ref_field slot) {
    if (slot == REF_SCALE && call->scale_type != REF_E8M0)
        return ref_invertible_range_of(ref_division_type(call));
    return ANY_VALUE;
}

static ref_interval xnnpack_scales(const ref_call *call, ref_field slot) {
    if (slot == REF_SCALE && call->in == REF_F16)
        return XNNPACK_F16_SCALES;
    return invertible_scales(call, slot);
}

/* XNNPACK flushes subnormals by design. */
static bool is_not_subnormal(const ref_call *call, const ref_terms *terms) {
    (void)call;
    return terms->x == 0 || !(fabs(terms->x) < 0x1p-126);
}

static bool sum_fits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    const double rounded = roundf((float)(terms->x / terms->scale));
    return fits_i32(rounded) && fits_i32(rounded + terms->zero_point);
}

static bool product_fits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    const double rounded = roundf((float)(terms->x * (float)(1 / terms->scale)));
    return fits_i32(rounded) && fits_i32(rounded + terms->zero_point);
}

static bool both_fit(const ref_call *call, const ref_terms *terms) {
    return sum_fits(call, terms) && product_fits(call, terms);
}

static ref_interval scales_with_finite_limits(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SCALE ? (ref_interval){0x1p-126, 0x1p112} : ANY_VALUE;
}

static const ref_domain normal_scale = {"s and 1 / s are normal", invertible_scales, ref_always};
static const ref_domain onnx_domain = {
    "P(s) and its reciprocal are normal, of either sign; or s is an e8m0", onnx_scales, ref_always};
static const ref_domain xnnpack_domain = {
    "s and r are normal, and x is no subnormal f32; for f16, 2e-5 <= s <= 400", xnnpack_scales,
    is_not_subnormal};
static const ref_domain tflite_domain = {"the rounded quotient, and its sum with z, fit i32",
                                         ref_unbounded, sum_fits};
static const ref_domain reciprocal_away_domain = {
    "s and r are normal; the rounded product, and its sum with z, fit i32", invertible_scales,
    product_fits};
static const ref_domain tflite_optimized_domain = {"those of tflite and of reciprocal-away",
                                                   invertible_scales, both_fit};
static const ref_domain one_domain = {
    "2^-126 <= s <= 2^112, and any limits that are given are ones that its chooser gives",
    scales_with_finite_limits, ref_one_holds};

static void any_sign(const ref_call *call, ref_field slot, ref_limits *limits) {
    (void)call;
    if (slot == REF_SCALE)
        limits->reason = "must be finite in its type, and not 0";
}

static const ref_extras onnx_extras = {.fields = REF_BIT(REF_BLOCK) | REF_BIT(REF_PRECISION),
                                       .has_signed_scales = true,
                                       .limit = any_sign};
static const ref_extras pytorch_extras = {.types = {TYPE(F16) | TYPE(BF16), BYTES}};
static const ref_extras xnnpack_extras = {.types = {TYPE(F16), TYPE(I8)}};

static const ref_variant variants[] = {
    {"onnx",
     {{ONNX_FLOATS | TYPE(F64), ONNX_QUANTIZED}},
     {"rne(v) + z, where v = P(P(x) / P(s)) and P is the precision; to float8 or float4, v is "
      "rounded to that type",
      ref_quantize_onnx, NULL},
     &onnx_domain,
     &onnx_extras,
     ONNX ", onnx/reference/ops/op_quantize_linear.py; also Apache TVM from 0.24 on"},
    {"pytorch",
     {{TYPE(F32), INTEGERS}},
     {"f32(rne(f32(x * r)) + f32(z))", ref_quantize_pytorch, NULL},
     &normal_scale,
     &pytorch_extras,
     PYTORCH "AffineQuantizerBase.cpp; for 16-bit floats, quantized_decomposed in 2.13.0"},
    {"xnnpack",
     {{TYPE(F32), INTEGERS}},
     {"rne(f32(x * r)) + z; for f16, r is first rounded to f16", xnnpack, NULL},
     &xnnpack_domain,
     &xnnpack_extras,
     XNNPACK "f32-qs8-vcvt and f16-qs8-vcvt"},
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
     TVM "op/quantize.cc; also 0.22 and 0.23"},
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
     {"rha(f32(x * r)) + z", ref_quantize_reciprocal_away, NULL},
     &reciprocal_away_domain,
     NULL,
     "Apache TVM 0.19.0 with one constant scale, and 0.20 and 0.21; also the rounding of LiteRT "
     "2.4.1's hybrid ops, in neon_tensor_utils.cc"},
    {"tflite-optimized",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {"xnnpack in whole groups of 8 elements, and rha(f64(x / s)) + z for the rest; with an axis, "
      "tflite",
      tflite_optimized, NULL},
     &tflite_optimized_domain,
     &ref_by_position,
     LITERT "the optimized kernel of QUANTIZE, on x86-64"},
};

static ref_type scale_type(const ref_call *call) {
    return call->in;
}

/* ONNX's own reference keeps a quotient of -0 in f4e2m1 unless it is handed a zero point. */
static void concede(const ref_call *call, size_t element, const ref_result *ours,
                    const ref_result *theirs) {
    if (call->out != REF_F4E2M1 || ref_load_bits(call->out, ours->y.data, element) != 0 ||
        ref_get(&theirs->y, element) != 0)
        return;
    const ref_terms terms = ref_element_terms(call, element);
    if (!signbit(terms.x) != !signbit(terms.scale))
        ref_put(&ours->y, element, ref_get(&theirs->y, element));
}

const ref_op_info ref_quantize_op = {
    .name = "quantize",
    .summary = "Turns floats into quantized values, with a given scale and zero point.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT, TAKES_SCALE,
              TAKES_SCALE_TYPE, [REF_PRECISION] = {.need = REF_EXTRA}, NUDGED_LIMITS},
    .gives = {GIVES_Y},
    .quantizes = true,
    .scale_type = scale_type,
    .concede = concede,
};
