/* The range a..b is the given one widened to hold 0, M is max(-a, b), and lo..hi is the range of
 * the output. */
#include "ops/choosers.h"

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

static ref_terms onnx_asymmetric(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    const number width = step(e, "w = f32(b - a)", f32(subtract(b, a)));
    const number s = step(e, "s = f32(w / 255)", f32(divide(width, integer(255))));
    if (is_zero(s))
        return chosen(e, integer(1), integer(0));
    const number t = step(e, "t = f32(-a / s)", f32(divide(negate(a), s)));
    return chosen(e, s, rne(clamp(t, integer(0), integer(255))));
}

static number tflite_zero_point(const operands *e, number a, number b, number s) {
    const number lo = levels_of(e).min, hi = levels_of(e).max;
    const number u = step(e, "u = f64(a / S)", f64(divide(a, s)));
    const number v = step(e, "v = f64(b / S)", f64(divide(b, s)));
    const number error_from_min = f64(subtract(negate(lo), u));
    const number error_from_max = f64(add(hi, v));
    const number t = less(error_from_min, error_from_max)
                         ? step(e, "t = f64(lo - u)", f64(subtract(lo, u)))
                         : step(e, "t = f64(hi - v)", f64(subtract(hi, v)));
    return rha(clamp(t, lo, hi));
}

static ref_terms tflite_asymmetric(const operands *e) {
    const number a = a_of(e), b = b_of(e);
    const number s = scale_f64(e, a, b, subtract(levels_of(e).max, levels_of(e).min));
    return chosen(e, s, is_zero(s) ? integer(0) : tflite_zero_point(e, a, b, s));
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

ref_terms ref_choose_pytorch(const operands *e) {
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

ref_terms ref_choose_one(const operands *e) {
    if (e->call->out == REF_U8)
        return one_asymmetric(e);
    return one_symmetric(e, e->call->out == REF_I8 ? f32(fraction(1, 100000)) : integer(0));
}

ref_terms ref_choose_one_floored(const operands *e) {
    return e->call->out == REF_I16 ? one_symmetric(e, f32(fraction(1, 100000000)))
                                   : ref_choose_one(e);
}

static number magnitude_of(const operands *e) {
    const number below = negate(from_double(e->terms->min));
    const number largest = maximum(maximum(below, from_double(e->terms->max)), integer(0));
    return step(e, "M = max(-a, b)", largest);
}

/* Here the clamp takes the place of the type's range. */
static range narrowed_levels_of(const operands *e) {
    return (range){from_double(e->terms->out_min), from_double(e->terms->out_max)};
}

ref_terms ref_choose_onnx_quantizer(const operands *e) {
    const number lo = narrowed_levels_of(e).min, hi = narrowed_levels_of(e).max;
    const number a = a_of(e), b = e->call->symmetric ? magnitude_of(e) : b_of(e);
    const number s = scale_f64(e, e->call->symmetric ? negate(b) : a, b, subtract(hi, lo));
    const number t =
        e->call->symmetric ? times_two_to(add(lo, hi), -1) : f64(subtract(lo, f64(divide(a, s))));
    ref_terms terms =
        less(s, dyadic(1, -126)) ? chosen(e, integer(1), integer(0)) : chosen(e, f32(s), rne(t));
    /* It then quantizes to the type's whole range. */
    terms.out_min = ref_type_of(e->call->out)->min;
    terms.out_max = ref_type_of(e->call->out)->max;
    return terms;
}

bool ref_is_dynamic_quantize_linear(const ref_call *call) {
    return call->out == REF_U8 && !call->symmetric;
}

ref_terms ref_choose_onnx(const operands *e) {
    return ref_is_dynamic_quantize_linear(e->call) ? onnx_asymmetric(e)
                                                   : ref_choose_onnx_quantizer(e);
}

static number observer_centre(const operands *e) {
    if (ref_type_of(e->call->out)->min < 0)
        return integer(0);
    const number sum = add(narrowed_levels_of(e).min, narrowed_levels_of(e).max);
    return e->terms->out_max == 255 ? integer(128) : round_down(times_two_to(sum, -1));
}

ref_terms ref_choose_observer(const operands *e) {
    const number lo = narrowed_levels_of(e).min, hi = narrowed_levels_of(e).max;
    const number a = a_of(e);
    const number width = e->call->symmetric ? times_two_to(magnitude_of(e), 1)
                                            : step(e, "w = f32(b - a)", f32(subtract(b_of(e), a)));
    const number s = maximum(f32(divide(width, subtract(hi, lo))), dyadic(1, -23));
    if (e->call->symmetric)
        return chosen(e, s, observer_centre(e));
    const number u = step(e, "u = f32(a / s)", f32(divide(a, s)));
    return chosen(e, s, clamp(subtract(lo, rne(u)), lo, hi));
}

ref_terms ref_choose_tflite(const operands *e) {
    if (!ref_is_symmetric(e->call))
        return tflite_asymmetric(e);
    const number m = maximum(magnitude_of(e), f32(fraction(5, 10000000)));
    return chosen(e, f32(divide(m, integer(127))), integer(0));
}

ref_terms ref_choose_hybrid(const operands *e) {
    const number m = magnitude_of(e);
    if (is_zero(m))
        return chosen(e, integer(1), integer(0));
    if (e->call->symmetric)
        return chosen(e, f32(divide(m, integer(127))), integer(0));
    const number a = a_of(e), b = b_of(e);
    const number width = step(e, "w = f32(b - a)", f32(subtract(b, a)));
    const number s = step(e, "S = f64(w / 255)", f64(divide(width, integer(255))));
    return chosen(e, f32(s), tflite_zero_point(e, a, b, s));
}

ref_terms ref_choose_absmax(const operands *e) {
    const number s = f32(divide(magnitude_of(e), levels_of(e).max));
    const bool is_integer = ref_type_of(e->call->out)->is_integer;
    return chosen(e, is_integer ? maximum(s, dyadic(1, -126)) : s, integer(0));
}

/* Quantizing with the chosen parameters ------------------------------------------------------ */

static number held_to_hi(const operands *e, number n) {
    const number hi = levels_of(e).max;
    return step(e, "held to +-hi", is_nan(n) ? n : clamp(n, negate(hi), hi));
}

/* pytorch and tflite choose a double, and quantize with the nearest f32. */
static operands with_f32_scale(const operands *e) {
    operands narrowed = *e;
    narrowed.s = step(e, "s = f32(scale)", f32(e->s));
    return narrowed;
}

number ref_pytorch_y(const operands *e) {
    const operands narrowed = with_f32_scale(e);
    return ref_quantize_pytorch(&narrowed);
}

number ref_tflite_y(const operands *e) {
    if (ref_is_symmetric(e->call))
        return held_to_hi(e, ref_quantize_reciprocal_away(e));
    const operands narrowed = with_f32_scale(e);
    return ref_quantize_tflite(&narrowed);
}

number ref_hybrid_y(const operands *e) {
    if (!e->call->symmetric)
        return ref_quantize_reciprocal_away(e);
    const number m = magnitude_of(e);
    const bool has_scale = !is_zero(f32(divide(m, integer(127))));
    const number r =
        step(e, "r = f32(127 / M)", has_scale ? f32(divide(integer(127), m)) : integer(1));
    const number v = step(e, "v = f32(x * r)", f32(multiply(e->x, r)));
    return held_to_hi(e, step(e, "n = rha(v)", rha(v)));
}

/* Holding a float8 to its largest value is the same as saturating it. */
number ref_absmax_y(const operands *e) {
    const bool is_integer = ref_type_of(e->call->out)->is_integer;
    return held_to_hi(e, is_integer ? ref_quantize_pytorch(e) : ref_quantize_onnx(e));
}
