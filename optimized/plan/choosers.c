#include "plan/choosers.h"

#include <float.h>

static double saturate(double value, double min, double max) {
    return value < min ? min : value > max ? max : value;
}

static float at_least(float value, float least) {
    return value < least ? least : value;
}

static int32_t round_even(double value) {
    return (int32_t)((value + 0x1.8p52) - 0x1.8p52);
}

static int32_t round_away(double value) {
    const int32_t whole = (int32_t)value;
    return whole + (int32_t)(2 * (value - whole));
}

exactq_params exactq_choose_onnx(float low, float high, const type_info *out) {
    const float scale = (high - low) / (float)out->max;
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = scale,
                           .zero_point = round_even(saturate(-low / scale, 0, out->max))};
}

exactq_params exactq_choose_onnx_offline(float low, float high, const type_info *out) {
    const double scale = ((double)high - low) / (out->max - out->min);
    if (scale < FLT_MIN)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale, .zero_point = round_even(out->min - low / scale)};
}

exactq_params exactq_choose_onnx_symmetric(float low, float high, const type_info *out) {
    const double scale = 2.0 * magnitude_of(low, high) / (out->max - out->min);
    if (scale < FLT_MIN)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale,
                           .zero_point = round_even((out->min + out->max) / 2.0)};
}

exactq_params exactq_choose_one_asymmetric(float low, float high, const type_info *out) {
    const double scale = saturate(((double)high - low) / out->max, 1e-5, DBL_MAX);
    const int32_t zero = round_away(-low / scale);
    return (exactq_params){(float)scale, zero, (float)(-zero * scale),
                           (float)((out->max - zero) * scale)};
}

static exactq_params one_symmetric(float magnitude, float least_scale, const type_info *out) {
    const float scale = at_least(magnitude / (float)out->max, least_scale);
    const float limit = (float)out->max * scale;
    return (exactq_params){scale, 0, -limit, limit};
}

exactq_params exactq_choose_one_symmetric(float low, float high, const type_info *out) {
    return one_symmetric(magnitude_of(low, high), out->bits == 8 ? 1e-5F : 0, out);
}

exactq_params exactq_choose_one_floored(float low, float high, const type_info *out) {
    return one_symmetric(magnitude_of(low, high), 1e-8F, out);
}

/* Takes the zero point from whichever end of the range gives it with less error. */
static int32_t zero_from_nearer_end(double low, double high, double scale, const type_info *out) {
    const double u = low / scale;
    const double v = high / scale;
    const double zero = -out->min - u < out->max + v ? out->min - u : out->max - v;
    return round_away(saturate(zero, out->min, out->max));
}

exactq_params exactq_choose_tflite(float low, float high, const type_info *out) {
    const double scale = ((double)high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){0};
    return (exactq_params){.scale = scale,
                           .zero_point = zero_from_nearer_end(low, high, scale, out)};
}

exactq_params exactq_choose_tflite_symmetric(float low, float high, const type_info *out) {
    return (exactq_params){.scale = at_least(magnitude_of(low, high), 5e-7F) / (float)out->max};
}

exactq_params exactq_choose_hybrid(float low, float high, const type_info *out) {
    const double scale = (double)(high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale,
                           .zero_point = zero_from_nearer_end(low, high, scale, out)};
}

exactq_params exactq_choose_hybrid_symmetric(float low, float high, const type_info *out) {
    const float magnitude = magnitude_of(low, high);
    return (exactq_params){.scale = magnitude == 0 ? 1 : magnitude / (float)out->max};
}

exactq_params exactq_choose_pytorch(float low, float high, const type_info *out) {
    const float least_scale = 6.1e-5F;
    double scale = ((double)high - low) / out->max;
    if (1 / (float)scale > FLT_MAX)
        scale = 0.1;
    if (scale < least_scale) {
        if (low == 0) {
            high = (float)out->max * least_scale;
        } else if (high == 0) {
            low = -((float)out->max * least_scale);
        } else {
            const float stretch = least_scale / (float)scale;
            low *= stretch;
            high *= stretch;
        }
        scale = least_scale;
    }
    const double u = low / scale;
    const double from_high = out->max - high / scale;
    const double zero = u < from_high ? -u : from_high;
    return (exactq_params){.scale = scale, .zero_point = round_even(saturate(zero, 0, out->max))};
}

exactq_params exactq_choose_observer(float low, float high, const type_info *out) {
    const float scale = at_least((high - low) / (float)(out->max - out->min), FLT_EPSILON);
    const double zero = out->min - round_even(low / scale);
    return (exactq_params){.scale = scale,
                           .zero_point = (int32_t)saturate(zero, out->min, out->max)};
}

/* The doubled magnitude may not fit an f32. Its f64 quotient rounds to the f32 one, since an f64
 * has more than twice the bits, plus two. */
exactq_params exactq_choose_observer_symmetric(float low, float high, const type_info *out) {
    const double scale = 2.0 * magnitude_of(low, high) / (out->max - out->min);
    const int32_t middle = out->max == UINT8_MAX ? 128 : out->max / 2;
    return (exactq_params){.scale = at_least((float)scale, FLT_EPSILON),
                           .zero_point = out->is_signed ? 0 : middle};
}

exactq_params exactq_choose_absmax(float low, float high, const type_info *out) {
    return (exactq_params){.scale = at_least(magnitude_of(low, high) / (float)out->max, FLT_MIN)};
}

exactq_params exactq_choose_absmax_float8(float low, float high, const type_info *out) {
    const minifloat *f = &out->format;
    const float largest =
        f32_of_bits((f->largest << (23 - f->mantissa_bits)) + ((f->min_exponent - 1) << 23));
    return (exactq_params){.scale = magnitude_of(low, high) / largest};
}
