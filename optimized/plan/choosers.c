#include "plan/choosers.h"

#include "isa/inline.h"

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

static exactq_params choose_onnx(float low, float high, const type_info *out) {
    const float scale = (high - low) / (float)out->max;
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = scale,
                           .zero_point = round_even(saturate(-low / scale, 0, out->max))};
}

static exactq_params choose_onnx_offline(float low, float high, const type_info *out) {
    const double scale = ((double)high - low) / (out->max - out->min);
    if (scale < FLT_MIN)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale, .zero_point = round_even(out->min - low / scale)};
}

static exactq_params choose_onnx_symmetric(float low, float high, const type_info *out) {
    const double scale = 2.0 * magnitude_of(low, high) / (out->max - out->min);
    if (scale < FLT_MIN)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale,
                           .zero_point = round_even((out->min + out->max) / 2.0)};
}

static exactq_params choose_one_asymmetric(float low, float high, const type_info *out) {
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

static exactq_params choose_one_symmetric(float low, float high, const type_info *out) {
    return one_symmetric(magnitude_of(low, high), out->bits == 8 ? 1e-5F : 0, out);
}

static exactq_params choose_one_floored(float low, float high, const type_info *out) {
    return one_symmetric(magnitude_of(low, high), 1e-8F, out);
}

/* Takes the zero point from whichever end of the range gives it with less error. */
static int32_t zero_from_nearer_end(double low, double high, double scale, const type_info *out) {
    const double u = low / scale;
    const double v = high / scale;
    const double zero = -out->min - u < out->max + v ? out->min - u : out->max - v;
    return round_away(saturate(zero, out->min, out->max));
}

static exactq_params choose_tflite(float low, float high, const type_info *out) {
    const double scale = ((double)high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){0};
    return (exactq_params){.scale = scale,
                           .zero_point = zero_from_nearer_end(low, high, scale, out)};
}

static exactq_params choose_tflite_symmetric(float low, float high, const type_info *out) {
    return (exactq_params){.scale = at_least(magnitude_of(low, high), 5e-7F) / (float)out->max};
}

static exactq_params choose_hybrid(float low, float high, const type_info *out) {
    const double scale = (double)(high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = (float)scale,
                           .zero_point = zero_from_nearer_end(low, high, scale, out)};
}

static exactq_params choose_hybrid_symmetric(float low, float high, const type_info *out) {
    const float magnitude = magnitude_of(low, high);
    return (exactq_params){.scale = magnitude == 0 ? 1 : magnitude / (float)out->max};
}

static exactq_params choose_pytorch(float low, float high, const type_info *out) {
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

static exactq_params choose_observer(float low, float high, const type_info *out) {
    const float scale = at_least((high - low) / (float)(out->max - out->min), FLT_EPSILON);
    const double zero = out->min - round_even(low / scale);
    return (exactq_params){.scale = scale,
                           .zero_point = (int32_t)saturate(zero, out->min, out->max)};
}

/* The doubled magnitude may not fit an f32. Its f64 quotient rounds to the f32 one, since an f64
 * has more than twice the bits, plus two. */
static exactq_params choose_observer_symmetric(float low, float high, const type_info *out) {
    const double scale = 2.0 * magnitude_of(low, high) / (out->max - out->min);
    const int32_t middle = out->max == UINT8_MAX ? 128 : out->max / 2;
    return (exactq_params){.scale = at_least((float)scale, FLT_EPSILON),
                           .zero_point = out->is_signed ? 0 : middle};
}

static exactq_params choose_absmax(float low, float high, const type_info *out) {
    return (exactq_params){.scale = at_least(magnitude_of(low, high) / (float)out->max, FLT_MIN)};
}

static exactq_params choose_absmax_float8(float low, float high, const type_info *out) {
    const minifloat *f = &out->format;
    const float largest =
        f32_of_bits((f->largest << (23 - f->mantissa_bits)) + ((f->min_exponent - 1) << 23));
    return (exactq_params){.scale = magnitude_of(low, high) / largest};
}

typedef exactq_params formula_fn(float low, float high, const type_info *out);

/* The copy of `out` is one that no store to `params` can change. */
INLINE void choose_each(formula_fn *formula, const float *low, const float *high, size_t count,
                        type_info out, exactq_params *params) {
    for (size_t i = 0; i < count; i++)
        put_params(&params[i], formula(low[i], high[i], &out));
}

#define CHOOSE_EACH(name)                                                                          \
    void exactq_choose_##name(const float *low, const float *high, size_t count,                   \
                              const type_info *out, exactq_params *params) {                       \
        choose_each(choose_##name, low, high, count, *out, params);                                \
    }

CHOOSE_EACH(onnx)
CHOOSE_EACH(onnx_offline)
CHOOSE_EACH(onnx_symmetric)
CHOOSE_EACH(one_asymmetric)
CHOOSE_EACH(one_symmetric)
CHOOSE_EACH(one_floored)
CHOOSE_EACH(tflite)
CHOOSE_EACH(tflite_symmetric)
CHOOSE_EACH(hybrid)
CHOOSE_EACH(hybrid_symmetric)
CHOOSE_EACH(pytorch)
CHOOSE_EACH(observer)
CHOOSE_EACH(observer_symmetric)
CHOOSE_EACH(absmax)
CHOOSE_EACH(absmax_float8)
