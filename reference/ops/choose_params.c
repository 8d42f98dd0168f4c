/* choose_params, and dynamic_quantize, which finds the range first and quantizes afterwards. The
 * range a..b is the given one widened to hold 0, and lo..hi is that of the output type. */
#include "ops/min_max.h"
#include "ops/one.h"
#include "ops/quantize.h"

static number a_of(const operands *e) {
    return step(e, "a = min(min, 0)", minimum(from_double(e->terms->min), integer(0)));
}

static number b_of(const operands *e) {
    return step(e, "b = max(max, 0)", maximum(from_double(e->terms->max), integer(0)));
}

static range levels_of(const operands *e) {
    const ref_interval levels = ref_range_of(e->call->out);
    return (range){from_double(levels.min), from_double(levels.max)};
}

static number fraction(long numerator, long denominator) {
    return divide(integer(numerator), integer(denominator));
}

static number scale_f64(const operands *e, number a, number b, number steps) {
    const number width = step(e, "w = f64(b - a)", f64(subtract(b, a)));
    return step(e, "S = f64(w / (hi - lo))", f64(divide(width, steps)));
}

/* dynamic_quantize cannot divide by a scale that is 0 as an f32, so it uses and reports 1. */
static ref_terms chosen(const operands *e, number s, number z) {
    const bool is_unusable = ref_op_gives(e->call->op, REF_Y) && is_zero(f32(s));
    ref_terms terms = *e->terms;
    terms.scale = to_double(step(e, "scale", is_unusable ? integer(1) : s));
    terms.zero_point = to_int32(step(e, "zero_point", z));
    return terms;
}

static ref_terms onnx(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    const number width = step(e, "w = f32(b - a)", f32(subtract(b, a)));
    const number s = step(e, "s = f32(w / 255)", f32(divide(width, integer(255))));
    if (is_zero(s))
        return chosen(e, integer(1), integer(0));
    const number t = step(e, "t = f32(-a / s)", f32(divide(negate(a), s)));
    return chosen(e, s, rne(clamp(t, integer(0), integer(255))));
}

static ref_terms tflite(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    const number lo = levels_of(e).min, hi = levels_of(e).max;
    const number s = scale_f64(e, a, b, subtract(hi, lo));
    if (is_zero(s))
        return chosen(e, s, integer(0));
    const number u = step(e, "u = f64(a / S)", f64(divide(a, s)));
    const number v = step(e, "v = f64(b / S)", f64(divide(b, s)));
    const number error_from_min = f64(subtract(negate(lo), u));
    const number error_from_max = f64(add(hi, v));
    const number t = less(error_from_min, error_from_max)
                         ? step(e, "t = f64(lo - u)", f64(subtract(lo, u)))
                         : step(e, "t = f64(hi - v)", f64(subtract(hi, v)));
    return chosen(e, s, rha(clamp(t, lo, hi)));
}

/* Stretches a range whose scale is `s` to one whose scale is `least`. */
static range pytorch_stretch(number a, number b, number s, number least) {
    const number width = f32(multiply(integer(255), least));
    if (is_zero(a))
        return (range){a, width};
    if (is_zero(b))
        return (range){negate(width), b};
    const number narrow_s = f32(s);
    const number k = f32(divide(least, narrow_s));
    const number min = f32(multiply(a, k));
    const number max = f32(multiply(b, k));
    return (range){min, max};
}

static ref_terms pytorch(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    number s = scale_f64(e, a, b, integer(255));
    const number narrow_s = f32(s);
    const number r = f32(divide(integer(1), narrow_s));
    if (is_infinite(r))
        s = f64(fraction(1, 10));
    range values = {a, b};
    const number least = f32(fraction(61, 1000000));
    if (less(s, least)) {
        values = pytorch_stretch(a, b, s, least);
        s = least;
    }
    const number u = step(e, "u = f64(a / S)", f64(divide(values.min, s)));
    const number v = step(e, "v = f64(b / S)", f64(divide(values.max, s)));
    const number w = f64(subtract(integer(255), v));
    const number t = less(u, w) ? negate(u) : w;
    return chosen(e, s, rne(clamp(t, integer(0), integer(255))));
}

static ref_terms one_asymmetric(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    const number least = f64(fraction(1, 100000));
    const number s = maximum(scale_f64(e, a, b, integer(255)), least);
    const number t = step(e, "t = f64(-a / S)", f64(divide(negate(a), s)));
    const int32_t z = to_int32(rha(t));
    const number nmin = f64(multiply(integer(-z), s));
    const number nmax = f64(multiply(integer(255 - z), s));
    ref_terms terms = chosen(e, f32(s), integer(z));
    terms.nudged_min = to_double(f32(nmin));
    terms.nudged_max = to_double(f32(nmax));
    return terms;
}

static ref_terms one_symmetric(const operands *e, number least) {
    const number a = a_of(e), b = b_of(e), hi = levels_of(e).max;
    const number wide_s =
        step(e, "S = f64(max(-a, b) / hi)", f64(divide(maximum(negate(a), b), hi)));
    const number s = maximum(f32(wide_s), least);
    const number nmax = f32(multiply(hi, s));
    ref_terms terms = chosen(e, s, integer(0));
    terms.nudged_min = to_double(negate(nmax));
    terms.nudged_max = to_double(nmax);
    return terms;
}

static ref_terms one(const operands *e) {
    if (e->call->out == REF_U8)
        return one_asymmetric(e);
    return one_symmetric(e, e->call->out == REF_I8 ? f32(fraction(1, 100000)) : integer(0));
}

/* These two dialects choose a double, and quantize with the nearest f32. */
static operands with_f32_scale(const operands *e) {
    operands narrowed = *e;
    narrowed.s = step(e, "s = f32(scale)", f32(e->s));
    return narrowed;
}

static number pytorch_y(const operands *e) {
    const operands narrowed = with_f32_scale(e);
    return ref_quantize_pytorch(&narrowed);
}

static number tflite_y(const operands *e) {
    const operands narrowed = with_f32_scale(e);
    return ref_quantize_tflite(&narrowed);
}

static ref_type scale_type(const ref_call *call) {
    const ref_formula *formula = &call->variant->formula;
    return formula->y == pytorch_y || formula->y == tflite_y ? REF_F64 : REF_F32;
}

/* What choose_params would give, which may be a scale of 0. */
static ref_terms choice_for(const ref_call *call, const ref_terms *terms) {
    ref_call choice = *call;
    choice.op = REF_CHOOSE_PARAMS;
    return ref_parameters(&choice, terms, NULL);
}

static bool scale_is_usable(const ref_call *call, const ref_terms *terms) {
    return call->op == REF_CHOOSE_PARAMS ||
           ref_contains(ref_invertible_range_of(REF_F32), choice_for(call, terms).scale);
}

static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    const double width = fmax(terms->max, 0) - fmin(terms->min, 0);
    return (float)(width / 255) != 0 && scale_is_usable(call, terms);
}

static bool tflite_holds(const ref_call *call, const ref_terms *terms) {
    if (call->op == REF_CHOOSE_PARAMS)
        return terms->min <= 0 && terms->max >= 0;
    return scale_is_usable(call, terms);
}

/* ONE's asymmetric chooser asserts on most ranges whose maximum is not positive, or is lost in the
 * width; its symmetric one on a single point. */
static bool one_holds(const ref_call *call, const ref_terms *terms) {
    const ref_terms choice = choice_for(call, terms);
    const bool asserts =
        call->out == REF_U8 ? terms->max < -terms->min * 0x1p-40 : terms->min == terms->max;
    return !asserts && isfinite(choice.nudged_max - choice.nudged_min) &&
           scale_is_usable(call, terms);
}

#define USABLE "to quantize, s and 1 / s are normal f32"

static const ref_domain onnx_domain = {"the scale is not 0; " USABLE, ref_unbounded, onnx_holds};
static const ref_domain pytorch_domain = {USABLE, ref_unbounded, scale_is_usable};
static const ref_domain tflite_domain = {"a given range holds 0; " USABLE, ref_unbounded,
                                         tflite_holds};
static const ref_domain one_domain = {
    "for u8, max >= -min * 2^-40; for i8 and i16, min < max; the limits are finite; " USABLE,
    ref_unbounded, one_holds};

#define WIDE_SCALE "S = f64(f64(b - a) / (hi - lo)), u = f64(a / S), v = f64(b / S)"

static const ref_variant variants[] = {
    {"onnx",
     {{TYPE(F32), TYPE(U8)}},
     {"s = f32(f32(b - a) / 255), z = rne(f32(-a / s)); if s is 0, then s = 1 and z = 0",
      ref_quantize_onnx, onnx},
     &onnx_domain,
     NULL,
     ONNX ", onnx/reference/ops/op_dynamic_quantize_linear.py"},
    {"pytorch",
     {{TYPE(F32), TYPE(U8)}},
     {WIDE_SCALE "; s = S, a double; with w = f64(255 - v), z = rne(-u) if u < w, else rne(w). "
                 "First, S becomes 0.1 if f32(1 / f32(S)) is infinite. An S below T = f32(6.1e-5) "
                 "becomes T, and the range is stretched: to a width of f32(255 * T) if one end is "
                 "0, and else by f32(T / f32(S)), with each end rounded to f32",
      pytorch_y, pytorch},
     &pytorch_domain,
     NULL,
     PYTORCH "cpu/QuantUtils.h"},
    {"tflite",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {WIDE_SCALE "; s = S, a double; z = rha(f64(lo - u)) if f64(-lo - u) < f64(hi + v), else "
                 "rha(f64(hi - v)); the range (0, 0) gives s = 0 and z = 0",
      tflite_y, tflite},
     &tflite_domain,
     NULL,
     TFLITE "quantization_util.h"},
    {"one",
     {{TYPE(F32), BYTES | TYPE(I16)}},
     {"for u8, S = max(f64(f64(b - a) / 255), 1e-5), s = f32(S), z = rha(f64(-a / S)), and the "
      "nudged limits are f32(f64(-z * S)) and f32(f64((255 - z) * S)); for i8 and i16, "
      "s = f32(f64(max(-a, b) / hi)), for i8 at least f32(1e-5), z = 0, and the limits are "
      "-+f32(hi * s)",
      ref_quantize_one, one},
     &one_domain,
     &ref_one_extras,
     ONE},
};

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
              [REF_MAX] = {.need = REF_REQUIRED}},
    .gives = {GIVES_CHOICE},
    .quantizes = true,
    .scale_type = scale_type,
    .check = check_range,
};

const ref_op_info ref_dynamic_quantize_op = {
    .name = "dynamic_quantize",
    .summary = "Finds the range of a tensor or of each channel, chooses parameters for it, and "
               "quantizes in the same dialect with the scale rounded to f32. Where that would be "
               "0, it uses and reports 1.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT},
    .gives = {GIVES_CHOICE, GIVES_Y},
    .quantizes = true,
    .scale_type = scale_type,
    .reduce = ref_find_range,
    .check = check_range,
};
