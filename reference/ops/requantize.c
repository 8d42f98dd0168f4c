/* requantize. */
#include "ops/fixed_point.h"

static number in_fixed_point(const operands *e, splitter *split, rounding *round_product) {
    const fixed_point factor = split(ref_ratio_f64(e));
    step(e, "m", integer(factor.multiplier));
    step(e, "shift", integer(factor.shift));
    return ref_scale_by(e, round_product, factor);
}

static number tflite(const operands *e) {
    return in_fixed_point(e, ref_split_tflite, ref_twice_away);
}

static number neon_double(const operands *e) {
    return in_fixed_point(e, ref_split_tflite, ref_twice_upward);
}

static number tflite_optimized(const operands *e) {
    if (e->call->layout == REF_PER_TENSOR && in_whole_group(e, 16))
        return neon_double(e);
    return tflite(e);
}

static number tflite_single(const operands *e) {
    return in_fixed_point(e, ref_split_tflite_single, ref_once_upward);
}

static number tvm_upward(const operands *e) {
    return in_fixed_point(e, ref_split_tvm, ref_once_upward);
}

static number tvm_nearest(const operands *e) {
    return in_fixed_point(e, ref_split_tvm, ref_once_away);
}

static number onnx(const operands *e) {
    const number ratio = ref_ratio_f32(e);
    const number d = step(e, "f32(d)", f32(ref_difference(e)));
    const number v = step(e, "v = f32(f32(d) * ratio)", f32(multiply(d, ratio)));
    const number n = step(e, "n = rne(v)", rne(v));
    return ref_add_out_zero_point(e, n);
}

static number xnnpack_cvt(const operands *e) {
    const number ratio = ref_ratio_f32(e);
    const number m = step(e, "m = rne(256 * ratio)", rne(times_two_to(ratio, 8)));
    const number d = ref_difference(e);
    const number v = step(e, "v = d * m / 256", times_two_to(multiply(d, m), -8));
    const number n = step(e, "n = rup(v)", rup(v));
    return ref_add_out_zero_point(e, n);
}

/* The value that TVM's float flows round, in the float type F. */
static number tvm_float_value(const operands *e, ref_type F) {
    const number ratio = step(e, "ratio' = F(ratio)", round_in(F, ref_ratio_f64(e)));
    const number x = step(e, "x' = F(x)", round_in(F, e->x));
    const number z = step(e, "z' = F(z)", round_in(F, e->z));
    const number zo = step(e, "zo' = F(zo)", round_in(F, from_double(e->terms->out_zero_point)));
    const number d = step(e, "d = F(x' - z')", round_in(F, subtract(x, z)));
    const number p = step(e, "p = F(d * ratio')", round_in(F, multiply(d, ratio)));
    return step(e, "v = F(p + zo')", round_in(F, add(p, zo)));
}

static number tvm_float_upward(const operands *e, ref_type F) {
    const number v = tvm_float_value(e, F);
    const number w = step(e, "w = F(v + 1/2)", round_in(F, add(v, half())));
    return step(e, "floor(w)", round_down(w));
}

static number tvm_upward_f32(const operands *e) {
    return tvm_float_upward(e, REF_F32);
}

static number tvm_upward_f64(const operands *e) {
    return tvm_float_upward(e, REF_F64);
}

static number tvm_nearest_f32(const operands *e) {
    return step(e, "rha(v)", rha(tvm_float_value(e, REF_F32)));
}

static number tvm_nearest_f64(const operands *e) {
    return step(e, "rha(v)", rha(tvm_float_value(e, REF_F64)));
}

/* The shift of the ratio's split, before any limit. The multiplier carries when the ratio is within
 * a part in 2^32 of the next power of two. */
static int shift_of(const ref_call *call, const ref_terms *terms) {
    return ilogb(ref_rough_ratio(call, terms) * (1 + 0x1p-32)) + 1;
}

static bool double_holds(const ref_call *call, const ref_terms *terms) {
    const int shift = shift_of(call, terms);
    return shift <= TFLITE_SHIFTS.max && ref_scaled_fits(call, terms, shift);
}

static bool single_holds(const ref_call *call, const ref_terms *terms) {
    return ref_scaled_fits(call, terms, 0);
}

static bool tvm_holds(const ref_call *call, const ref_terms *terms) {
    return ref_contains(TVM_SHIFTS, shift_of(call, terms)) && ref_scaled_fits(call, terms, 0);
}

static bool ratio_is_normal(const ref_call *call, const ref_terms *terms) {
    return ref_contains(ref_invertible_range_of(REF_F32), ref_rough_ratio(call, terms));
}

static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    return ratio_is_normal(call, terms) &&
           (terms->w_scale == 1 ||
            ref_contains(ref_normal_range_of(REF_F32), terms->scale * terms->w_scale)) &&
           (call->out == REF_I32 ? ref_scaled_fits(call, terms, 0)
                                 : fits_i32(terms->x - ref_neutral_input(call, terms)));
}

static bool xnnpack_holds(const ref_call *call, const ref_terms *terms) {
    const float product = (float)(terms->scale * terms->w_scale);
    return onnx_holds(call, terms) && (float)(product / terms->out_scale) < 256;
}

static bool float_flow_holds(const ref_call *call, const ref_terms *terms) {
    const double most = (fabs(terms->x) + fabs(terms->zero_point)) * ref_rough_ratio(call, terms);
    return ratio_is_normal(call, terms) &&
           (most + fabs(terms->out_zero_point) < 0x1p30 ||
            fabs(ref_y_in_i32(call, terms, terms->out_zero_point)) < INT32_MAX);
}

static ref_interval normal_scales(const ref_call *call, ref_field slot) {
    (void)call;
    return ref_field_of(slot)->role == REF_ROLE_SCALE ? ref_normal_range_of(REF_F32) : ANY_VALUE;
}

#define AS_RESCALE "that of its rescale"

static const ref_domain double_domain = {AS_RESCALE, ref_unbounded, double_holds};
static const ref_domain single_domain = {AS_RESCALE, ref_unbounded, single_holds};
static const ref_domain tvm_domain = {AS_RESCALE, ref_unbounded, tvm_holds};
static const ref_domain onnx_domain = {
    "the ratio and its reciprocal are normal f32; d, and an i32 result, fit i32", ref_unbounded,
    onnx_holds};
static const ref_domain xnnpack_domain = {
    "that of onnx, each scale is normal, and the ratio is below 256", normal_scales, xnnpack_holds};
static const ref_domain float_flow_domain = {
    "the ratio and its reciprocal are normal f32, and the result fits i32", ref_unbounded,
    float_flow_holds};
static const ref_domain cvt_domain = {"s and so are normal", normal_scales, ref_always};

static const ref_extras epilogue = {.fields = REF_BIT(REF_W_SCALE) | REF_BIT(REF_BIAS)};
static const ref_extras cvt_extras = {
    .ratio = {{0x1p-8, 0x1p7}, "xnnpack-cvt needs a ratio to out_scale from 2^-8 to 2^7"}};

#define SPLIT_AS(dialect)                                                                          \
    "its rescale, with m and shift from " dialect "'s split of f64(s * sw / so)"
#define IN_F32 {"rne(f32(f32(d) * f32(f32(s * sw) / so))) + zo", onnx, NULL}
#define FLOAT_FLOW(F)                                                                              \
    ", where F is " F " and v = F(F(F(F(x) - F(z)) * F(f64(s / so))) + F(zo)), not fused"
#define TVM_FLOAT_FLOW TVM "op/requantize.cc, with a float compute_dtype"

static const ref_variant variants[] = {
    {"onnx",
     {{INTEGERS, INTEGERS}},
     IN_F32,
     &onnx_domain,
     &epilogue,
     ONNX_RUNTIME ", onnxruntime/core/mlas/lib/quantize.cpp: the last step of QLinearConv"},
    {"tflite",
     {{INTEGERS, INTEGERS}},
     {SPLIT_AS("tflite"), tflite, NULL},
     &double_domain,
     &epilogue,
     TFLITE "common.h"},
    {"tflite-single",
     {{INTEGERS, INTEGERS}},
     {SPLIT_AS("tflite-single"), tflite_single, NULL},
     &single_domain,
     &epilogue,
     TFLITE "common.h, with TFLITE_SINGLE_ROUNDING"},
    {"neon-double",
     {{INTEGERS, INTEGERS}},
     {SPLIT_AS("tflite"), neon_double, NULL},
     &double_domain,
     &epilogue,
     TFLITE "common.h, its vector code"},
    {"tvm-upward",
     {{INTEGERS, INTEGERS}},
     {SPLIT_AS("tvm"), tvm_upward, NULL},
     &tvm_domain,
     NULL,
     TVM "op/requantize.cc"},
    {"tvm-nearest",
     {{INTEGERS, INTEGERS}},
     {SPLIT_AS("tvm"), tvm_nearest, NULL},
     &tvm_domain,
     NULL,
     TVM "op/requantize.cc"},
    {"tvm-upward-f32",
     {{INTEGERS, INTEGERS}},
     {"floor(F(v + 1/2))" FLOAT_FLOW("f32"), tvm_upward_f32, NULL},
     &float_flow_domain,
     NULL,
     TVM_FLOAT_FLOW},
    {"tvm-nearest-f32",
     {{INTEGERS, INTEGERS}},
     {"rha(v)" FLOAT_FLOW("f32"), tvm_nearest_f32, NULL},
     &float_flow_domain,
     NULL,
     TVM_FLOAT_FLOW ", where the CPU has SSE4.1; elsewhere TVM adds 1/2 and truncates"},
    {"tvm-upward-f64",
     {{INTEGERS, INTEGERS}},
     {"floor(F(v + 1/2))" FLOAT_FLOW("f64"), tvm_upward_f64, NULL},
     &float_flow_domain,
     NULL,
     TVM_FLOAT_FLOW},
    {"tvm-nearest-f64",
     {{INTEGERS, INTEGERS}},
     {"rha(v)" FLOAT_FLOW("f64"), tvm_nearest_f64, NULL},
     &float_flow_domain,
     NULL,
     TVM_FLOAT_FLOW ", where the CPU has SSE4.1; elsewhere TVM adds 1/2 and truncates"},
    {"xnnpack-cvt",
     {{TYPE(I8), TYPE(I8)}, {TYPE(U8), TYPE(U8)}},
     {"rup(d * rne(256 * f32(s / so)) / 256) + zo; a ratio outside 2^-8..2^7 is refused",
      xnnpack_cvt, NULL},
     &cvt_domain,
     &cvt_extras,
     XNNPACK "qs8-vcvt"},
    {"xnnpack",
     {{INTEGERS, INTEGERS}},
     IN_F32,
     &xnnpack_domain,
     &epilogue,
     LITERT "its XNNPACK delegate: the last step of a convolution"},
    {"tflite-optimized",
     {{BYTES, BYTES}},
     {"neon-double in whole groups of 16 elements; for the rest, and with an axis, tflite",
      tflite_optimized, NULL},
     &double_domain,
     &ref_by_position,
     LITERT "the optimized kernel of QUANTIZE, on x86-64"},
};

static ref_refusal check_ratio(const ref_call *call, size_t channel) {
    const ref_extras *extras = call->variant->extras;
    if (!extras || !extras->ratio.reason)
        return (ref_refusal){0};
    const number s = from_double(ref_get(&call->scale, channel));
    const number ratio = f32(divide(s, from_double(ref_get(&call->out_scale, 0))));
    const bool is_fine = ref_contains(extras->ratio.values, to_double(ratio));
    return (ref_refusal){is_fine ? NULL : extras->ratio.reason, REF_SCALE, channel, true};
}

const ref_op_info ref_requantize_op = {
    .name = "requantize",
    .summary = "Takes integers from one scale and zero point to another. With w_scale and bias, it "
               "is the last step of a convolution.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT,
              TAKES_SCALE, [REF_W_SCALE] = {REF_EXTRA, REF_EACH_CHANNEL},
              [REF_BIAS] = {REF_EXTRA, REF_EACH_CHANNEL}, [REF_OUT_SCALE] = {.need = REF_REQUIRED},
              [REF_OUT_ZERO_POINT] = {.need = REF_DEFAULTED}},
    .gives = {GIVES_Y},
    .scale_type = ref_scale_is_f32,
    .check = check_ratio,
};
