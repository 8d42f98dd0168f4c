/* choose_params, and dynamic_quantize, which finds the range first and quantizes afterwards. */
#include "ops/choosers.h"
#include "ops/min_max.h"
#include "ops/one.h"
#include "ops/quantize.h"

static ref_type scale_type(const ref_call *call) {
    chooser *choose = call->variant->formula.parameters;
    const bool is_double =
        choose == ref_choose_pytorch || (choose == ref_choose_tflite && !ref_is_symmetric(call));
    return is_double ? REF_F64 : REF_F32;
}

static bool is_all_zero(const ref_terms *terms) {
    return terms->min == 0 && terms->max == 0;
}

/* What choose_params would give, which may be a scale of 0. */
static ref_terms choice_for(const ref_call *call, const ref_terms *terms) {
    ref_call choice = *call;
    choice.op = REF_CHOOSE_PARAMS;
    return ref_parameters(&choice, terms, NULL);
}

static bool scale_is_normal(const ref_call *call, const ref_terms *terms) {
    return is_all_zero(terms) ||
           ref_contains(ref_invertible_range_of(REF_F32), choice_for(call, terms).scale);
}

static bool scale_is_usable(const ref_call *call, const ref_terms *terms) {
    return call->op == REF_CHOOSE_PARAMS || scale_is_normal(call, terms);
}

static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    if (!ref_is_dynamic_quantize_linear(call))
        return scale_is_normal(call, terms);
    const double width = fmax(terms->max, 0) - fmin(terms->min, 0);
    return (width == 0 || (float)(width / 255) != 0) && scale_is_usable(call, terms);
}

static bool tflite_holds(const ref_call *call, const ref_terms *terms) {
    if (call->op == REF_CHOOSE_PARAMS && !call->symmetric)
        return terms->min <= 0 && terms->max >= 0;
    return scale_is_usable(call, terms);
}

static bool limits_are_finite(const ref_call *call, const ref_terms *terms) {
    const ref_terms choice = choice_for(call, terms);
    return isfinite(choice.nudged_max - choice.nudged_min) && scale_is_usable(call, terms);
}

/* The symmetric chooser of 2020 asserts on a single point. */
static bool one_holds(const ref_call *call, const ref_terms *terms) {
    return (call->out == REF_U8 || terms->min < terms->max || is_all_zero(terms)) &&
           limits_are_finite(call, terms);
}

#define NORMAL "the range is (0, 0), or s and 1 / s are normal f32"
#define USABLE "to quantize, " NORMAL

static const ref_domain normal_scale = {NORMAL, ref_unbounded, scale_is_normal};
static const ref_domain onnx_domain = {NORMAL, ref_unbounded, onnx_holds};
static const ref_domain pytorch_domain = {USABLE, ref_unbounded, scale_is_usable};
static const ref_domain tflite_domain = {"a given asymmetric range holds 0; " USABLE, ref_unbounded,
                                         tflite_holds};
static const ref_domain one_domain = {
    "the limits are finite; for i8 and i16, min < max or both are 0; " USABLE, ref_unbounded,
    one_holds};
static const ref_domain floored_domain = {"the limits are finite; " USABLE, ref_unbounded,
                                          limits_are_finite};

static void narrowed_around_zero(const ref_call *call, ref_field slot, ref_limits *limits) {
    static const char reason[] = "must be in the output type, with out_min <= 0 < out_max";
    const ref_interval levels = ref_range_of(call->out);
    if (slot == REF_OUT_MIN)
        *limits = (ref_limits){{levels.min, 0}, reason};
    if (slot == REF_OUT_MAX)
        *limits = (ref_limits){{1, levels.max}, reason};
}

static void onnx_limit(const ref_call *call, ref_field slot, ref_limits *limits) {
    if (!ref_is_dynamic_quantize_linear(call))
        narrowed_around_zero(call, slot, limits);
}

#define SYMMETRIC_FOR(types) .fields = REF_BIT(REF_SYMMETRIC), .symmetric_types = (types)
#define NIBBLES (TYPE(I4) | TYPE(U4))
#define OFFLINE_TYPES (TYPE(I8) | TYPE(I16) | TYPE(U16) | NIBBLES)
#define ABSMAX_TYPES (TYPE(I8) | TYPE(I4) | FLOAT8)

static const ref_extras onnx_extras = {SYMMETRIC_FOR(OFFLINE_TYPES | TYPE(U8)),
                                       .types = {TYPE(F32), OFFLINE_TYPES}, .limit = onnx_limit};
static const ref_extras quantizer_extras = {.limit = narrowed_around_zero};
static const ref_extras observer_extras = {SYMMETRIC_FOR(BYTES | NIBBLES),
                                           .limit = narrowed_around_zero};
static const ref_extras tflite_extras = {SYMMETRIC_FOR(TYPE(I8)), .weight_type = REF_I8};
static const ref_extras hybrid_extras = {SYMMETRIC_FOR(TYPE(I8))};
static const ref_extras absmax_extras = {SYMMETRIC_FOR(ABSMAX_TYPES)};

#define OFFLINE                                                                                    \
    "with lo..hi narrowed by out_min and out_max, S = f64(f64(b - a) / (hi - lo)), s = f32(S) "    \
    "and "                                                                                         \
    "z = rne(f64(lo - f64(a / S))); if S < 2^-126, then s = 1 and z = 0; y is as in onnx, and is " \
    "clamped to the type alone"
#define OFFLINE_QUANTIZER "ONNX Runtime 1.32.0, quantization/quant_utils.py"
#define WIDE_SCALE "S = f64(f64(b - a) / (hi - lo)), u = f64(a / S), v = f64(b / S)"

static const ref_variant variants[] = {
    {"onnx",
     {{TYPE(F32), TYPE(U8)}},
     {"for asymmetric u8, s = f32(f32(b - a) / 255) and z = rne(f32(-a / s)); if s is 0, then s = "
      "1 and z = 0. Otherwise as onnx-quantizer; if symmetric, with 2M for b - a, and z = rne((lo "
      "+ hi) / 2)",
      ref_quantize_onnx, ref_choose_onnx},
     &onnx_domain,
     &onnx_extras,
     ONNX ", onnx/reference/ops/op_dynamic_quantize_linear.py; " OFFLINE_QUANTIZER},
    {"pytorch",
     {{TYPE(F32), TYPE(U8)}},
     {WIDE_SCALE "; s = S, a double; with w = f64(255 - v), z = rne(-u) if u < w, else rne(w). "
                 "First, S becomes 0.1 if f32(1 / f32(S)) is infinite. An S below T = f32(6.1e-5) "
                 "becomes T, and the range is stretched: to a width of f32(255 * T) if one end is "
                 "0, and else by f32(T / f32(S)), with each end rounded to f32",
      ref_pytorch_y, ref_choose_pytorch},
     &pytorch_domain,
     NULL,
     PYTORCH "cpu/QuantUtils.h"},
    {"tflite",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {WIDE_SCALE "; s = S, a double; z = rha(f64(lo - u)) if f64(-lo - u) < f64(hi + v), else "
                 "rha(f64(hi - v)); the range (0, 0) gives s = 0 and z = 0. If symmetric, which a "
                 "named layout implies for i8, s = f32(max(M, f32(5e-7)) / 127) and z = 0, and y "
                 "is as in reciprocal-away, held to +-127",
      ref_tflite_y, ref_choose_tflite},
     &tflite_domain,
     &tflite_extras,
     TFLITE "quantization_util.h; the LiteRT converter 0.5.0, quantization_utils.cc"},
    {"one",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {"for u8, S = max(f64(f64(b - a) / 255), 1e-5), s = f32(S), z = rha(f64(-a / S)), and the "
      "nudged limits are f32(f64(-z * S)) and f32(f64((255 - z) * S)); for i8 and i16, "
      "s = f32(f64(max(-a, b) / hi)), for i8 at least f32(1e-5), z = 0, and the limits are "
      "-+f32(hi * s)",
      ref_quantize_one, ref_choose_one},
     &one_domain,
     &ref_one_extras,
     ONE},
    {"onnx-quantizer",
     {{TYPE(F32), TYPE(U8)}},
     {OFFLINE, ref_quantize_onnx, ref_choose_onnx_quantizer},
     &normal_scale,
     &quantizer_extras,
     OFFLINE_QUANTIZER},
    {"tflite-hybrid",
     {{TYPE(F32), TYPE(I8)}},
     {"S = f64(f32(b - a) / 255), s = f32(S), z is as in tflite, and y as in reciprocal-away. If "
      "symmetric, s = f32(M / 127) and y = rha(f32(x * f32(127 / M))), held to +-127. M = 0 gives "
      "s = 1 and z = 0",
      ref_hybrid_y, ref_choose_hybrid},
     &normal_scale,
     &hybrid_extras,
     LITERT "neon_tensor_utils.cc, as it runs on AArch64"},
    {"pytorch-observer",
     {{TYPE(F32), BYTES | NIBBLES}},
     {"with lo..hi narrowed by out_min and out_max, s = max(f32(f32(b - a) / (hi - lo)), 2^-23) "
      "and z = lo - rne(f32(a / s)). If symmetric, 2M takes the place of f32(b - a), and z is 0 if "
      "signed, 128 for 0..255, and else floor((lo + hi) / 2). y is as in pytorch",
      ref_quantize_pytorch, ref_choose_observer},
     &normal_scale,
     &observer_extras,
     "PyTorch 2.13.0, ao/quantization/observer.py"},
    {"absmax",
     {{TYPE(F32), ABSMAX_TYPES}},
     {"s = f32(M / hi) and z = 0. To an integer, s is at least 2^-126, and y is as in pytorch, "
      "held to +-hi. To float8, y is as in onnx, saturating",
      ref_absmax_y, ref_choose_absmax},
     &normal_scale,
     &absmax_extras,
     "torchao 0.18.0, quant_primitives.py"},
    {"one-floored",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {"as one, but for i16 s is at least f32(1e-8)", ref_quantize_one, ref_choose_one_floored},
     &floored_domain,
     &ref_one_extras,
     "Samsung ONE 66d83b46, QuantizationUtils.cpp"},
};

const ref_variant *ref_quantizer_of(const ref_call *call) {
    number (*y)(const operands *) = call->variant->formula.y;
    if (y == ref_pytorch_y)
        y = ref_quantize_pytorch;
    else if (y == ref_tflite_y && !ref_is_symmetric(call))
        y = ref_quantize_tflite;
    else if (y == ref_hybrid_y && !ref_is_symmetric(call))
        y = ref_quantize_reciprocal_away;
    for (size_t i = 0; i < ref_quantize_op.variant_count; i++) {
        const ref_call plain = {REF_QUANTIZE, &ref_quantize_op.variants[i], .in = call->in,
                                .out = call->out};
        if (plain.variant->formula.y == y && ref_takes_types(&plain))
            return plain.variant;
    }
    return NULL;
}

static ref_refusal check_range(const ref_call *call, size_t channel) {
    const bool was_found = ref_op_takes(call->op, REF_X);
    const ref_terms terms = ref_channel_terms(call, channel);
    ref_refusal refusal = {.field = was_found ? REF_X : REF_MIN};
    if (isinf(terms.min) || isinf(terms.max))
        refusal.reason = "holds an infinity, so its range has no scale";
    else if (isinf(choice_for(call, &terms).scale))
        refusal.reason = was_found ? "the scale of its range overflows"
                                   : "the scale of the range from it to max overflows";
    return refusal;
}

/* An upstream leaves the scale of zeros open if its formula gives none, or if its own functions
 * disagree, as torchao's do. */
static bool leaves_zeros_open(const ref_call *call, const ref_terms *terms) {
    chooser *choose = call->variant->formula.parameters;
    return choose == ref_choose_absmax || choice_for(call, terms).scale == 0 ||
           (choose == ref_choose_onnx && ref_is_dynamic_quantize_linear(call));
}

static bool gives_zeros_back(const ref_call *call, size_t channel, const ref_result *theirs) {
    const double s = ref_get(&theirs->scale, channel), z = ref_get(&theirs->zero_point, channel);
    bool is_right =
        s >= 0 && isfinite(s) && ref_contains(ref_limits_of(call, REF_ZERO_POINT).values, z);
    for (size_t i = 0; i < theirs->y.count / ref_channel_count(call); i++)
        is_right &= ref_get(&theirs->y, ref_element_of_channel(call, channel, i)) == z;
    for (ref_field slot = REF_NUDGED_MIN; slot <= REF_NUDGED_MAX; slot++)
        is_right &= !theirs->slots[slot].data || isfinite(ref_get(&theirs->slots[slot], channel));
    return is_right;
}

static void concede(const ref_call *call, size_t channel, const ref_result *ours,
                    const ref_result *theirs) {
    const ref_terms terms = ref_channel_terms(call, channel);
    if (!is_all_zero(&terms) || !leaves_zeros_open(call, &terms) ||
        !gives_zeros_back(call, channel, theirs))
        return;
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ours->slots[slot].data && theirs->slots[slot].data)
            ref_put(&ours->slots[slot], channel, ref_get(&theirs->slots[slot], channel));
    for (size_t i = 0; i < ours->y.count / ref_channel_count(call); i++) {
        const size_t element = ref_element_of_channel(call, channel, i);
        ref_put(&ours->y, element, ref_get(&theirs->y, element));
    }
}

#define GIVES_CHOICE                                                                               \
    [REF_SCALE] = {REF_REQUIRED, REF_EACH_CHANNEL},                                                \
    [REF_ZERO_POINT] = {REF_REQUIRED, REF_EACH_CHANNEL}, NUDGED_LIMITS

const ref_op_info ref_choose_params_op = {
    .name = "choose_params",
    .summary = "Chooses a scale and a zero point for the values from min to max. A zero point is "
               "held to lo..hi before it is rounded.",
    VARIANTS(variants),
    .takes = {[REF_OUT] = {.need = REF_REQUIRED},
              [REF_MIN] = {.need = REF_REQUIRED},
              [REF_MAX] = {.need = REF_REQUIRED},
              [REF_OUT_MIN] = {.need = REF_OPTIONAL},
              [REF_OUT_MAX] = {.need = REF_OPTIONAL},
              [REF_SYMMETRIC] = {.need = REF_EXTRA}},
    .gives = {GIVES_CHOICE},
    .quantizes = true,
    .scale_type = scale_type,
    .check = check_range,
    .concede = concede,
};

const ref_op_info ref_dynamic_quantize_op = {
    .name = "dynamic_quantize",
    .summary = "Finds the range of a tensor or of each channel, chooses parameters for it, and "
               "quantizes in the same dialect with the scale rounded to f32. Where that would be "
               "0, it uses and reports 1.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT, [REF_SYMMETRIC] = {.need = REF_EXTRA}},
    .gives = {GIVES_CHOICE, GIVES_Y},
    .quantizes = true,
    .scale_type = scale_type,
    .reduce = ref_find_range,
    .check = check_range,
    .concede = concede,
};
