/* min_max and choose_params. The range a..b holds 0; lo..hi is that of the output type.
 * docs/dialects.md cites each upstream. */
#include "formulas.h"

range ref_channel_range(const ref_call *call, size_t channel) {
    range values = {blank(), blank()};
    const size_t count = ref_element_count(call) / ref_channel_count(call);
    for (size_t i = 0; i < count; i++) {
        const size_t index = ref_element_of_channel(call, channel, i);
        const number x = from_double(ref_load(REF_F32, call->x, index));
        values = (range){minimum(values.min, x), maximum(values.max, x)};
    }
    return is_nan(values.min) ? (range){integer(0), integer(0)} : values;
}

static number fraction(long numerator, long denominator) {
    return divide(integer(numerator), integer(denominator));
}

static number scale_f64(number a, number b, number steps) {
    const number width = f64(subtract(b, a));
    return f64(divide(width, steps));
}

static ref_params chosen(number scale, number zero_point) {
    return (ref_params){.scale = to_double(scale), .zero_point = to_int32(zero_point)};
}

static ref_params onnx(number a, number b) {
    const number width = f32(subtract(b, a));
    const number s = f32(divide(width, integer(255)));
    if (is_zero(s))
        return chosen(integer(1), integer(0));
    const number t = f32(divide(negate(a), s));
    return chosen(s, rne(clamp(t, integer(0), integer(255))));
}

static ref_params tflite(number a, number b, number lo, number hi) {
    const number s = scale_f64(a, b, subtract(hi, lo));
    if (is_zero(s))
        return chosen(s, integer(0));
    const number u = f64(divide(a, s));
    const number v = f64(divide(b, s));
    const number error_from_min = f64(subtract(negate(lo), u));
    const number error_from_max = f64(add(hi, v));
    const number t = f64(less(error_from_min, error_from_max) ? subtract(lo, u) : subtract(hi, v));
    return chosen(s, rha(clamp(t, lo, hi)));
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

static ref_params pytorch(number a, number b) {
    number s = scale_f64(a, b, integer(255));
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
    const number u = f64(divide(values.min, s));
    const number v = f64(divide(values.max, s));
    const number w = f64(subtract(integer(255), v));
    const number t = less(u, w) ? negate(u) : w;
    return chosen(s, rne(clamp(t, integer(0), integer(255))));
}

static ref_params one_asymmetric(number a, number b) {
    const number least = f64(fraction(1, 100000));
    const number s = maximum(scale_f64(a, b, integer(255)), least);
    const number t = f64(divide(negate(a), s));
    const int32_t z = to_int32(rha(t));
    const number nmin = f64(multiply(integer(-z), s));
    const number nmax = f64(multiply(integer(255 - z), s));
    ref_params params = chosen(f32(s), integer(z));
    params.nudged_min = to_double(f32(nmin));
    params.nudged_max = to_double(f32(nmax));
    return params;
}

static ref_params one_symmetric(number a, number b, number hi, number least) {
    const number wide_s = f64(divide(maximum(negate(a), b), hi));
    const number s = maximum(f32(wide_s), least);
    const number nmax = f32(multiply(hi, s));
    ref_params params = chosen(s, integer(0));
    params.nudged_min = to_double(negate(nmax));
    params.nudged_max = to_double(nmax);
    return params;
}

ref_params ref_choose(ref_dialect dialect, ref_type out, range values) {
    const number a = minimum(values.min, integer(0));
    const number b = maximum(values.max, integer(0));
    const number lo = from_double(ref_type_of(out)->min);
    const number hi = from_double(ref_type_of(out)->max);
    switch (dialect) {
    case REF_ONNX:
        return onnx(a, b);
    case REF_PYTORCH:
        return pytorch(a, b);
    case REF_TFLITE:
        return tflite(a, b, lo, hi);
    default:
        if (out == REF_U8)
            return one_asymmetric(a, b);
        return one_symmetric(a, b, hi, out == REF_I8 ? f32(fraction(1, 100000)) : integer(0));
    }
}
