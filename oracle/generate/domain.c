/* Where each dialect's upstream promises a result. */
#include "generate/aim.h"

#include <math.h>
#include <stdlib.h>

static bool fits_int32(double value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

static bool is_tvm_float_flow(ref_dialect dialect) {
    return dialect == REF_TVM_UPWARD_F32 || dialect == REF_TVM_NEAREST_F32 ||
           dialect == REF_TVM_UPWARD_F64 || dialect == REF_TVM_NEAREST_F64;
}

static bool is_fixed_point(ref_dialect dialect) {
    return dialect != REF_ONNX && dialect != REF_XNNPACK_CVT && !is_tvm_float_flow(dialect);
}

/* Normal, with a normal reciprocal. */
static interval invertible_range_of(ref_type type) {
    const int exponent = format_of(type).max_exponent - 1;
    return (interval){ldexp(1, -exponent), ldexp(1, exponent)};
}

interval domain_scales(const ref_call *call) {
    const ref_type type = ref_scale_type(call);
    if (call->op == REF_QUANTIZE && call->dialect == REF_ONE)
        return (interval){0x1p-126, 0x1p112}; /* the nudged limits stay finite */
    if (call->op == REF_QUANTIZE && call->dialect != REF_TFLITE)
        return invertible_range_of(type);
    if (call->dialect == REF_XNNPACK || call->dialect == REF_XNNPACK_CVT)
        return (interval){0x1p-126, range_of(type).high};
    if (call->dialect == REF_ONE)
        return (interval){0x1p-149, 0x1p112};
    return positive_range_of(type);
}

interval domain_shifts(ref_dialect dialect) {
    if (dialect == REF_TVM_UPWARD || dialect == REF_TVM_NEAREST)
        return (interval){-32, 31};
    return (interval){-31, dialect == REF_TOSA_DOUBLE ? 29 : 30};
}

double ratio_of(const ref_call *call, const ref_params *params) {
    if (call->op == REF_REQUANTIZE)
        return params->scale / call->out_scale;
    return ldexp(params->multiplier, (int)confine(params->shift, (interval){-900, 900}) - 31);
}

/* A quotient of two f32 is never close enough to a power of two for its multiplier to carry. */
static int shift_of(const ref_call *call, const ref_params *params) {
    if (call->op == REF_RESCALE)
        return params->shift;
    const int shift = ilogb(ratio_of(call, params)) + 1;
    if (call->dialect == REF_TVM_UPWARD || call->dialect == REF_TVM_NEAREST)
        return shift;
    if (shift < -31)
        return 0;
    return call->dialect == REF_TFLITE_SINGLE && shift > 30 ? 30 : shift;
}

/* The limits are the chooser's: they differ from the derived ones by rounding alone. */
static bool has_chosen_limits(const ref_params *params) {
    const double slack = fmax(params->scale * 0x1p-12, 0x1p-140);
    return fabs(params->nudged_min + params->zero_point * params->scale) <= slack &&
           fabs(params->nudged_max - (255 - params->zero_point) * params->scale) <= slack;
}

bool domain_has_params(const ref_call *call, const ref_params *params) {
    if (call->op != REF_RESCALE && !contains(domain_scales(call), params->scale))
        return false;
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE) {
        if (is_fixed_point(call->dialect))
            return contains(domain_shifts(call->dialect), shift_of(call, params));
        return contains(domain_scales(call), call->out_scale) &&
               contains(invertible_range_of(REF_F32), ratio_of(call, params));
    }
    if (call->has_nudged && (call->in == REF_U8 || call->out == REF_U8))
        return has_chosen_limits(params);
    return !(call->op == REF_DEQUANTIZE && call->dialect == REF_ONNX && call->in == REF_I32 &&
             params->zero_point != 0);
}

static double result_in_int32(const ref_call *call, const ref_params *params, double x,
                              int32_t out_zero_point) {
    ref_call wide = *call;
    wide.out = REF_I32;
    wide.has_clamp = false;
    wide.out_zero_point = out_zero_point;
    return ref_element(&wide, params, x, NULL);
}

/* Whether the scaled value, and its sum with the output's zero point, fit int32. */
static bool result_fits(const ref_call *call, const ref_params *params, double x) {
    const double estimate = (x - params->zero_point) * ratio_of(call, params);
    const double operands = (fabs(x) + fabs((double)params->zero_point)) * ratio_of(call, params);
    if (is_tvm_float_flow(call->dialect)) {
        if (operands + fabs((double)call->out_zero_point) < 0x1p30)
            return true;
        return fabs(result_in_int32(call, params, x, call->out_zero_point)) < INT32_MAX;
    }
    if (fabs(estimate) + fabs((double)call->out_zero_point) < 0x1p30)
        return true;
    /* A zero point of 1 towards the middle tells a value at the limit from one clamped to it. */
    const int32_t inwards = estimate > 0 ? -1 : 1;
    const double scaled = result_in_int32(call, params, x, inwards) - inwards;
    return fits_int32(scaled) && fits_int32(scaled + call->out_zero_point);
}

static bool domain_has_scaled(const ref_call *call, const ref_params *params, double x) {
    const double centered = x - params->zero_point;
    if (is_tvm_float_flow(call->dialect))
        return result_fits(call, params, x);
    if (!fits_int32(centered))
        return false;
    if (!is_fixed_point(call->dialect))
        return call->out != REF_I32 || result_fits(call, params, x);
    const int shift = shift_of(call, params);
    if (call->dialect == REF_TOSA_DOUBLE && !fits_int32(ldexp(centered, shift + 1)))
        return false;
    const bool shifts_first = call->dialect == REF_TFLITE || call->dialect == REF_NEON_DOUBLE;
    if (shifts_first && !fits_int32(ldexp(centered, shift)))
        return false;
    return result_fits(call, params, x);
}

static bool domain_has_float(const ref_call *call, const ref_params *params, double x) {
    if (isnan(x))
        return !ref_type_of(call->out)->is_integer && call->out != REF_F4E2M1;
    if (call->dialect != REF_TFLITE)
        return true;
    const double rounded = round(round_to(REF_F32, x / params->scale));
    return fits_int32(rounded) && fits_int32(rounded + params->zero_point);
}

bool domain_has_element(const ref_call *call, const ref_params *params, double x) {
    switch (call->op) {
    case REF_QUANTIZE:
        return domain_has_params(call, params) && domain_has_float(call, params, x);
    case REF_DEQUANTIZE:
        return domain_has_params(call, params) &&
               (call->in != REF_I32 || fits_int32(x - params->zero_point));
    case REF_RESCALE:
    case REF_REQUANTIZE:
        return domain_has_params(call, params) && domain_has_scaled(call, params, x);
    default:
        return !isnan(x);
    }
}

/* ONE's asymmetric chooser asserts on most ranges whose maximum is not positive, or is lost in the
 * width; its symmetric one on a single point. */
static bool one_takes(ref_type out, interval range) {
    if (out != REF_U8)
        return range.low != range.high;
    return range.high >= -range.low * 0x1p-40;
}

bool domain_has_range(const ref_call *call, interval range) {
    ref_params chosen;
    if (!choose_for(call, range, &chosen))
        return false;
    if (call->dialect == REF_ONE &&
        !(one_takes(call->out, range) && isfinite(chosen.nudged_max - chosen.nudged_min)))
        return false;
    const double width = fmax(range.high, 0) - fmin(range.low, 0);
    if (call->dialect == REF_ONNX && round_to(REF_F32, width / 255) == 0)
        return false;
    if (call->op == REF_DYNAMIC_QUANTIZE)
        return contains(invertible_range_of(REF_F32), chosen.scale);
    return call->dialect != REF_TFLITE || contains(range, 0);
}

static bool domain_has_ranges(const ref_call *call) {
    const ref_call reduction = {.op = REF_MIN_MAX, .in = REF_F32};
    ref_call search = *call;
    search.op = reduction.op;
    search.dialect = reduction.dialect;
    search.out = reduction.out;
    search.has_clamp = false;
    search.out_min = search.out_max = 0;
    ref_result found = result_allocate(&search);
    bool inside = ref_evaluate(&search, &found) == NULL;
    for (size_t i = 0; inside && i < found.param_count; i++)
        inside = domain_has_range(
            call, (interval){found.params[i].nudged_min, found.params[i].nudged_max});
    result_free(&found);
    return inside;
}

bool domain_has_call(const ref_call *call) {
    if (call->op == REF_SPLIT_MULTIPLIER)
        return true;
    if (call->op == REF_CHOOSE_PARAMS)
        return domain_has_range(call, (interval){call->min, call->max});
    for (size_t i = 0; i < call->param_count; i++)
        if (!domain_has_params(call, &call->params[i]))
            return false;
    const size_t count = ref_element_count(call);
    for (size_t i = 0; i < count; i++) {
        const ref_params params =
            call->param_count ? call->params[ref_channel_of(call, i)] : (ref_params){0};
        if (!domain_has_element(call, &params, ref_load(call->in, call->x, i)))
            return false;
    }
    return call->op != REF_DYNAMIC_QUANTIZE || domain_has_ranges(call);
}
