/* fully_connected, conv2d and depthwise_conv2d: how each dialect requantizes the accumulator. */
#include "layers/accumulators.h"

static number accumulator(const operands *e) {
    const number sum = step(e, "sum(d * e)", from_double(e->terms->sum));
    const number bias = add(from_double(e->terms->bias), from_double(e->terms->x_rest));
    return step(e, "a = bias + sum(d * e)", add(bias, sum));
}

static number in_fixed_point(const operands *e, rescaler *R) {
    const number a = accumulator(e);
    return ref_add_out_zero_point(e, R(e, a, ref_ratio_f64(e)));
}

static number tflite(const operands *e) {
    return in_fixed_point(e, ref_rescale_tflite);
}

static number tflite_single(const operands *e) {
    return in_fixed_point(e, ref_rescale_single);
}

static number neon_double(const operands *e) {
    return in_fixed_point(e, ref_rescale_neon);
}

static number tflite_optimized(const operands *e) {
    if (e->call->in == REF_I8 && in_whole_group(e, 8))
        return neon_double(e);
    return tflite(e);
}

static number tflite_legacy(const operands *e) {
    const ref_call *call = e->call;
    if (call->in != REF_U8 && (call->op != REF_FULLY_CONNECTED || call->w_scale.count > 1))
        return tflite(e);
    const number a = accumulator(e);
    const number s =
        step(e, "s = f32(s * sw)", f32(multiply(e->s, from_double(e->terms->w_scale))));
    const number ratio = step(e, "ratio = f64(s / so)", f64(divide(s, out_scale(e))));
    return ref_add_out_zero_point(e, ref_rescale_tflite(e, a, ratio));
}

static number tflite_f64(const operands *e) {
    const number a = accumulator(e);
    const number v = step(e, "v = f64(a * ratio)", f64(multiply(a, ref_ratio_f64(e))));
    return ref_add_out_zero_point(e, step(e, "n = rha(v)", rha(v)));
}

static number in_f32(const operands *e) {
    const number a = step(e, "f32(a)", f32(accumulator(e)));
    const number v = step(e, "v = f32(f32(a) * ratio)", f32(multiply(a, ref_ratio_f32(e))));
    return ref_add_out_zero_point(e, step(e, "n = rne(v)", rne(v)));
}

static number rndnu(const operands *e) {
    const number a = accumulator(e);
    const number v = step(e, "v = a * ratio", multiply(a, ref_ratio_f32(e)));
    return ref_add_out_zero_point(e, step(e, "n = rup(v)", rup(v)));
}

/* An f32 loses nothing in TVM's split, which gives its q * 2^31 and k. */
static number rndnu16(const operands *e) {
    const number a = accumulator(e);
    const fixed_point split = ref_factor_of(e, ref_split_tvm, ref_ratio_f32(e));
    const number rounded = rha(dyadic(split.multiplier, -16));
    const long carry = less(integer(INT16_MAX), rounded);
    const number m =
        step(e, "m' = rha(m / 2^16), halved if it carries", times_two_to(rounded, -carry));
    const number shifted = step(e, "rup(a * 2^k)", rup(times_two_to(a, split.shift + carry)));
    const number t =
        step(e, "t = that, held to i16", clamp(shifted, integer(INT16_MIN), integer(INT16_MAX)));
    const number v = step(e, "v = t * m' / 2^15", times_two_to(multiply(t, m), -15));
    return ref_add_out_zero_point(e, step(e, "n = rup(v)", rup(v)));
}

static ref_interval symmetric_i8_weights(const ref_call *call, ref_field slot) {
    if (call->w_type == REF_I8 && slot == REF_W)
        return (ref_interval){-127, 127};
    if (call->w_type == REF_I8 && slot == REF_W_ZERO_POINT)
        return (ref_interval){0, 0};
    return ref_layer_bounds(call, slot);
}

static bool has_usual_weights(const ref_call *call) {
    return call->in == REF_U8 ? call->w_type == REF_U8 && ref_is_per_tensor(call)
                              : call->w_type == REF_I8;
}

static bool fixed_point_holds(const ref_call *call, const ref_terms *terms, bool shifts_first) {
    const double a = terms->sum + terms->bias, ratio = ref_rough_ratio(call, terms);
    if (!has_usual_weights(call))
        return false;
    if (call->bias_type == REF_I64)
        return fabs(a) < 0x1p47 && ratio < 127 && fabs(a) * ratio < 0x1p30;
    return ref_rescale_fits(terms, a, ratio, shifts_first);
}

static bool double_holds(const ref_call *call, const ref_terms *terms) {
    return fixed_point_holds(call, terms, true);
}

static bool single_holds(const ref_call *call, const ref_terms *terms) {
    return fixed_point_holds(call, terms, false);
}

static bool xnnpack_holds(const ref_call *call, const ref_terms *terms) {
    return has_usual_weights(call) && fits_i32(terms->sum + terms->bias) &&
           ref_ratio_is_within(terms, 0x1p-32, 256);
}

static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    return (call->in == REF_U8 || call->w_type == REF_I8) && fits_i32(terms->sum + terms->bias) &&
           ref_ratio_is_within(terms, 0x1p-126, 0x1p126);
}

#define USUAL_WEIGHTS                                                                              \
    LAYER_SCALES "; u8 has u8 weights, per tensor, and the others have i8 weights with zw = 0 "    \
                 "and w >= -127; "
#define WIDE_BIAS "; with an i64 bias, abs(a) < 2^47, W < 127 and abs(a * W) < 2^30"

static const ref_domain double_domain = {
    USUAL_WEIGHTS "shift <= 30, and a, a * 2^L and the result fit i32" WIDE_BIAS,
    symmetric_i8_weights, double_holds};
static const ref_domain single_domain = {USUAL_WEIGHTS
                                         "shift <= 30, and a and the result fit i32" WIDE_BIAS,
                                         symmetric_i8_weights, single_holds};
static const ref_domain xnnpack_domain = {USUAL_WEIGHTS "a fits i32, and 2^-32 <= N < 256",
                                          symmetric_i8_weights, xnnpack_holds};
static const ref_domain onnx_domain = {
    LAYER_SCALES "; i8 has i8 weights; a fits i32, and N and 1 / N are normal", ref_layer_bounds,
    onnx_holds};

#define ROW_TFLITE(upstream)                                                                       \
    {"tflite", SAME_BYTES_OR_I16, {"R(a, W) + zo", tflite, NULL}, &double_domain, NULL, upstream}
#define ROW_SINGLE(upstream)                                                                       \
    {"tflite-single",                                                                              \
     SAME_BYTES_OR_I16,                                                                            \
     {"R(a, W) + zo", tflite_single, NULL},                                                        \
     &single_domain,                                                                               \
     NULL,                                                                                         \
     upstream}
#define ROW_NEON(upstream)                                                                         \
    {"neon-double", SAME_BYTES_OR_I16, {"R(a, W) + zo", neon_double, NULL}, &double_domain,        \
     NULL,          upstream}
#define ROW_LEGACY(where)                                                                          \
    {"tflite-legacy",                                                                              \
     SAME_BYTES_OR_I16,                                                                            \
     {"R(a, f64(f32(s * sw) / so)) + zo " where "; otherwise tflite", tflite_legacy, NULL},        \
     &double_domain,                                                                               \
     NULL,                                                                                         \
     TFLITE_LEGACY}
#define ROW_ONNX(upstream)                                                                         \
    {"onnx",       SAME_BYTES, {"rne(f32(f32(a) * N)) + zo", in_f32, NULL},                        \
     &onnx_domain, NULL,       ONNX_RUNTIME_LAYERS upstream}
#define ROW_XNNPACK                                                                                \
    {"xnnpack",       SAME_BYTES, {"rne(f32(f32(a) * N)) + zo", in_f32, NULL},                     \
     &xnnpack_domain, NULL,       LITERT_XNNPACK}
#define ROW_RNDNU                                                                                  \
    {"xnnpack-rndnu", SAME_BYTES, {"rup(a * N) + zo", rndnu, NULL},                                \
     &xnnpack_domain, NULL,       LITERT_XNNPACK " on Arm, for u8"}
#define ROW_RNDNU16                                                                                \
    {"xnnpack-rndnu16",                                                                            \
     SAME_BYTES,                                                                                   \
     {"rup(t * m / 2^15) + zo, where N = q * 2^k, m = rha(q * 2^15) with the split's carry, and "  \
      "t is rup(a * 2^k) held to i16",                                                             \
      rndnu16, NULL},                                                                              \
     &xnnpack_domain,                                                                              \
     NULL,                                                                                         \
     LITERT_XNNPACK " on a Cortex-A53, for u8"}

static const ref_variant fully_connected_variants[] = {
    ROW_TFLITE(TFLITE_MICRO "; also CMSIS-NN 99f736a6"),
    ROW_SINGLE(LITERT_OPTIMIZED " on Arm; also " CMSIS_SINGLE),
    ROW_NEON(LITERT_OPTIMIZED " on x86-64"),
    ROW_LEGACY("for u8, or with one w_scale"),
    {"tflite-f64",
     SAME_BYTES_OR_I16,
     {"rha(f64(a * W)) + zo", tflite_f64, NULL},
     &single_domain,
     NULL,
     LITERT_REFERENCE},
    ROW_ONNX(", QLinearMatMul and QGemm"),
    ROW_XNNPACK,
    ROW_RNDNU,
    ROW_RNDNU16,
};

static const ref_variant conv2d_variants[] = {
    ROW_TFLITE(LITERT_REFERENCE "; also " TFLITE_MICRO " and CMSIS-NN 99f736a6"),
    ROW_SINGLE(LITERT_OPTIMIZED " on Arm; also " CMSIS_SINGLE),
    ROW_NEON(LITERT_OPTIMIZED " on x86-64"),
    ROW_LEGACY("for u8"),
    ROW_ONNX(", QLinearConv"),
    ROW_XNNPACK,
    ROW_RNDNU,
    ROW_RNDNU16,
};

static const ref_variant depthwise_variants[] = {
    ROW_TFLITE(LITERT_REFERENCE "; also " TFLITE_MICRO " and CMSIS-NN 99f736a6"),
    ROW_SINGLE(CMSIS_SINGLE),
    ROW_NEON(LITERT_OPTIMIZED " on Arm, for u8 with 3 by 3 windows and a multiple of 8 channels"),
    ROW_LEGACY("for u8"),
    {"tflite-optimized",
     SAME_BYTES_OR_I16,
     {"for i8, neon-double in whole groups of 8 channels; otherwise tflite", tflite_optimized,
      NULL},
     &double_domain,
     &ref_by_position,
     LITERT_OPTIMIZED},
    ROW_ONNX(", QLinearConv"),
    ROW_XNNPACK,
    ROW_RNDNU,
};

#define TAKES_WEIGHTS                                                                              \
    TAKES_ONE_SCALE_EACH_SIDE, TAKES_W(REF_ONE_OR_EACH_CHANNEL),                                   \
        [REF_BIAS] = {REF_DEFAULTED, REF_EACH_CHANNEL}, [REF_BIAS_TYPE] = {.need = REF_OPTIONAL}

const ref_op_info ref_fully_connected_op = {
    .name = "fully_connected",
    .summary =
        "Multiplies each row of the input by OI weights, and requantizes a = bias + sum(d * e).",
    VARIANTS(fully_connected_variants),
    .takes = {TAKES_WEIGHTS},
    LAYER(ref_fully_connected_layer),
};

const ref_op_info ref_conv2d_op = {
    .name = "conv2d",
    .summary = "Convolves an NHWC input with OHWI weights, and requantizes a = bias + sum(d * e). "
               "Padding adds nothing.",
    VARIANTS(conv2d_variants),
    .takes = {TAKES_WEIGHTS, TAKES_WINDOWS, [REF_DILATION] = {.need = REF_OPTIONAL}},
    LAYER(ref_conv2d_layer),
};

const ref_op_info ref_depthwise_conv2d_op = {
    .name = "depthwise_conv2d",
    .summary = "Is conv2d with IHWC weights, where I is 1 and each output channel reads one input "
               "channel.",
    VARIANTS(depthwise_variants),
    .takes = {TAKES_WEIGHTS, TAKES_WINDOWS, [REF_DILATION] = {.need = REF_OPTIONAL}},
    LAYER(ref_depthwise_layer),
};
