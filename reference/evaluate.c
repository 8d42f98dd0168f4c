/* Runs the formulas over a call, and brings their values into the output type. */
#include "formulas.h"
#include "types.h"

#include <math.h>

static range range_of(ref_type type) {
    const ref_type_info *info = ref_type_of(type);
    if (info->is_integer) /* the quicker conversion */
        return (range){integer((long)info->min), integer((long)info->max)};
    const number largest = from_double(info->max);
    return (range){negate(largest), largest};
}

static range output_range(const ref_call *call) {
    if (call->has_clamp)
        return (range){integer(call->out_min), integer(call->out_max)};
    return range_of(call->out);
}

static bool outside(number value, range limits) {
    return less(value, limits.min) || less(limits.max, value);
}

static double to_integer(number value, int32_t if_nan, range limits) {
    return to_int32(clamp(is_nan(value) ? integer(if_nan) : value, limits.min, limits.max));
}

static double to_float(ref_type type, number value, bool saturate) {
    const special_values specials = ref_format_of(type)->specials;
    if (is_nan(value))
        return specials == SPECIALS_NONE ? 0 : NAN;
    const number rounded = round_unbounded_in(type, value);
    if (is_zero(rounded) && specials == SPECIALS_FNUZ)
        return 0;
    const range limits = range_of(type);
    if (!outside(rounded, limits))
        return to_double(rounded);
    if (saturate || specials == SPECIALS_NONE)
        return to_double(clamp(rounded, limits.min, limits.max));
    return specials == SPECIALS_IEEE ? to_double(round_in(type, rounded)) : NAN;
}

double ref_round_to(ref_type type, double value) {
    if (ref_type_of(type)->is_integer)
        return to_integer(rne(from_double(value)), 0, range_of(type));
    return to_float(type, from_double(value), ref_format_of(type)->specials != SPECIALS_IEEE);
}

static number formula(const operands *e) {
    switch (e->call->op) {
    case REF_QUANTIZE:
        return ref_quantize(e);
    case REF_DEQUANTIZE:
        return ref_dequantize(e);
    case REF_RESCALE:
        return ref_rescale(e);
    default:
        return ref_requantize(e);
    }
}

static double to_output(const operands *e, number value) {
    const ref_call *call = e->call;
    const ref_type_info *out = ref_type_of(call->out);
    const bool quantizing = call->op == REF_QUANTIZE;
    if (!out->is_integer)
        return to_float(call->out, value, quantizing && !call->no_saturate);
    const int32_t zero_point = quantizing ? e->params->zero_point : call->out_zero_point;
    return to_integer(value, zero_point, output_range(call));
}

static operands operands_of(const ref_call *call, const ref_params *params, double x,
                            const ref_trace *trace) {
    return (operands){.call = call,
                      .params = params,
                      .trace = trace,
                      .x = from_double(x),
                      .s = from_double(params->scale),
                      .z = integer(params->zero_point)};
}

double ref_element(const ref_call *call, const ref_params *params, double x,
                   const ref_trace *trace) {
    const operands e = operands_of(call, params, x, trace);
    const double y = to_output(&e, formula(&e));
    if (trace)
        step(&e, "y, in the output's type and range", from_double(y));
    return y;
}

bool ref_saturates(const ref_call *call, const ref_params *params, double x) {
    const operands e = operands_of(call, params, x, NULL);
    const number value = formula(&e);
    if (!ref_type_of(call->out)->is_integer)
        return outside(round_unbounded_in(call->out, value), range_of(call->out));
    if (call->dialect == REF_ONE && outside(e.x, ref_nudged_limits(&e, call->out)))
        return true;
    return outside(value, output_range(call));
}

static void evaluate_element(const ref_call *call, const ref_params *params, size_t index,
                             void *y) {
    const double x = ref_load(call->in, call->x, index);
    ref_store(call->out, y, index, ref_element(call, params, x, NULL));
}

static void evaluate_elements(const ref_call *call, ref_result *result) {
    const size_t count = ref_element_count(call);
    for (size_t i = 0; i < count; i++)
        evaluate_element(call, &call->params[ref_channel_of(call, i)], i, result->y);
}

static void min_max(const ref_call *call, ref_result *result) {
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        const range values = ref_channel_range(call, channel);
        result->params[channel].nudged_min = to_double(values.min);
        result->params[channel].nudged_max = to_double(values.max);
    }
}

static void dynamic_quantize(const ref_call *call, ref_result *result) {
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        ref_params *params = &result->params[channel];
        *params = ref_choose(call->dialect, call->out, ref_channel_range(call, channel));
        if (is_zero(f32(from_double(params->scale))))
            params->scale = 1;
    }
    ref_call quantize = *call;
    quantize.op = REF_QUANTIZE;
    quantize.has_nudged = call->dialect == REF_ONE;
    const size_t count = ref_element_count(call);
    for (size_t i = 0; i < count; i++) {
        ref_params params = result->params[ref_channel_of(call, i)];
        params.scale = to_double(f32(from_double(params.scale)));
        evaluate_element(&quantize, &params, i, result->y);
    }
}

const char *ref_evaluate(const ref_call *call, ref_result *result) {
    const char *refusal = ref_refusal(call);
    if (refusal)
        return refusal;
    switch (call->op) {
    case REF_SPLIT_MULTIPLIER:
        result->params[0] = ref_split(call->dialect, from_double(call->real));
        break;
    case REF_CHOOSE_PARAMS:
        result->params[0] = ref_choose(call->dialect, call->out,
                                       (range){from_double(call->min), from_double(call->max)});
        break;
    case REF_MIN_MAX:
        min_max(call, result);
        break;
    case REF_DYNAMIC_QUANTIZE:
        dynamic_quantize(call, result);
        break;
    default:
        evaluate_elements(call, result);
    }
    return NULL;
}
