/* Choosing parameters. Each range low..high has been widened to hold 0. */
#include "api/choose.h"

#include "isa/fp_mode.h"
#include "plan/dialects.h"
#include "plan/types.h"

static double saturate(double value, double min, double max) {
    return value < min ? min : value > max ? max : value;
}

static int32_t round_even(double value) {
    return (int32_t)((value + 0x1.8p52) - 0x1.8p52);
}

static int32_t round_away(double value) {
    const int32_t whole = (int32_t)value;
    return whole + (int32_t)(2 * (value - whole));
}

static exactq_params choose_onnx(float low, float high) {
    const float scale = (high - low) / 255;
    if (scale == 0)
        return (exactq_params){.scale = 1};
    return (exactq_params){.scale = scale,
                           .zero_point = round_even(saturate(-low / scale, 0, 255))};
}

static exactq_params choose_one_asymmetric(double low, double high) {
    const double scale = saturate((high - low) / 255, 1e-5, DBL_MAX);
    const int32_t zero = round_away(-low / scale);
    return (exactq_params){(float)scale, zero, (float)(-zero * scale),
                           (float)((255 - zero) * scale)};
}

static exactq_params choose_one_symmetric(double low, double high, const type_info *out) {
    const double least_scale = out->bits == 8 ? 1e-5 : 0;
    const float scale =
        (float)saturate((-low > high ? -low : high) / out->max, least_scale, DBL_MAX);
    const float limit = (float)out->max * scale;
    return (exactq_params){scale, 0, -limit, limit};
}

/* Takes the zero point from whichever end of the range gives it with less error. */
static double zero_from_nearer_end(double low, double high, double scale, const type_info *out) {
    const double u = low / scale;
    const double v = high / scale;
    return -out->min - u < out->max + v ? out->min - u : out->max - v;
}

static exactq_params choose_tflite(double low, double high, const type_info *out) {
    const double scale = (high - low) / (out->max - out->min);
    if (scale == 0)
        return (exactq_params){0};
    const double zero = zero_from_nearer_end(low, high, scale, out);
    return (exactq_params){.scale = scale,
                           .zero_point = round_away(saturate(zero, out->min, out->max))};
}

static exactq_params choose_pytorch(float low, float high) {
    const float least_scale = 6.1e-5F;
    double scale = ((double)high - low) / 255;
    if (1 / (float)scale > FLT_MAX)
        scale = 0.1;
    if (scale < least_scale) {
        if (low == 0) {
            high = 255 * least_scale;
        } else if (high == 0) {
            low = -(255 * least_scale);
        } else {
            const float stretch = least_scale / (float)scale;
            low *= stretch;
            high *= stretch;
        }
        scale = least_scale;
    }
    const double u = low / scale;
    const double from_high = 255 - high / scale;
    const double zero = u < from_high ? -u : from_high;
    return (exactq_params){.scale = scale, .zero_point = round_even(saturate(zero, 0, 255))};
}

exactq_status exactq_check_chooser(exactq_dialect dialect, exactq_type out) {
    const bool has_signed = dialect == EXACTQ_ONE || dialect == EXACTQ_TFLITE;
    if (!has_signed && dialect != EXACTQ_ONNX && dialect != EXACTQ_PYTORCH)
        return EXACTQ_ERROR_DIALECT;
    const bool is_signed = out == EXACTQ_I8 || out == EXACTQ_I16;
    return out == EXACTQ_U8 || (has_signed && is_signed) ? EXACTQ_OK : EXACTQ_ERROR_TYPES;
}

/* Never inlined, so that its arithmetic stays between a caller's fp_enter and fp_leave. */
__attribute__((noinline)) exactq_status exactq_choose(exactq_dialect dialect, exactq_type out,
                                                      float min, float max, exactq_params *params) {
    if (!(min >= -FLT_MAX && min <= max && max <= FLT_MAX))
        return EXACTQ_ERROR_MIN_MAX;
    const float low = min < 0 ? min : 0;
    const float high = max > 0 ? max : 0;
    if (dialect == EXACTQ_ONNX && high - low > FLT_MAX)
        return EXACTQ_ERROR_MIN_MAX;

    if (dialect == EXACTQ_ONNX)
        *params = choose_onnx(low, high);
    else if (dialect == EXACTQ_PYTORCH)
        *params = choose_pytorch(low, high);
    else if (dialect == EXACTQ_TFLITE)
        *params = choose_tflite(low, high, exactq_type_info(out));
    else if (out == EXACTQ_U8)
        *params = choose_one_asymmetric(low, high);
    else
        *params = choose_one_symmetric(low, high, exactq_type_info(out));
    return EXACTQ_OK;
}

exactq_status exactq_choose_params(exactq_dialect dialect, exactq_type out, float min, float max,
                                   exactq_params *params) {
    exactq_status status = params ? exactq_check_chooser(dialect, out) : EXACTQ_ERROR_NULL;
    if (status != EXACTQ_OK)
        return status;
    const fp_mode callers = fp_enter();
    status = exactq_choose(dialect, out, min, max, params);
    fp_leave(callers);
    return status;
}

/* Works on the bits alone, so the floating-point mode does not matter. */
exactq_status exactq_split_multiplier(exactq_dialect dialect, double real, int32_t *multiplier,
                                      int32_t *shift) {
    const dialect_info *info = exactq_dialect_info(dialect);
    const uint64_t bits = bits_of_f64(real);
    if (!multiplier || !shift)
        return EXACTQ_ERROR_NULL;
    if (!info->has_split_multiplier)
        return EXACTQ_ERROR_DIALECT;
    if (bits > bits_of_f64(DBL_MAX) && bits != bits_of_f64(-0.0))
        return EXACTQ_ERROR_REAL;
    const fixed_point split = exactq_split(info->split, bits);
    *multiplier = split.multiplier;
    *shift = split.shift;
    return EXACTQ_OK;
}
