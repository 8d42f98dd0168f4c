/* The calls that have no result. Each check returns its message, or NULL. */
#include "formulas.h"

#include <math.h>

static bool in_range(ref_type type, double value) {
    return value >= ref_type_of(type)->min && value <= ref_type_of(type)->max;
}

static bool is_value_of(ref_type type, double value) {
    return ref_round_to(type, value) == value;
}

static bool is_finite_value_of(ref_type type, double value) {
    return in_range(type, value) && is_value_of(type, value);
}

static bool is_scale(ref_type type, double scale) {
    return scale > 0 && is_finite_value_of(type, scale);
}

static const char *check_names(const ref_call *call) {
    if ((unsigned)call->op >= REF_OP_COUNT)
        return "op: unknown";
    if ((unsigned)call->dialect >= REF_DIALECT_COUNT || !ref_has_dialect(call->op, call->dialect))
        return "dialect: this op does not have it";
    if ((unsigned)call->in >= REF_TYPE_COUNT || (unsigned)call->out >= REF_TYPE_COUNT ||
        !ref_has_types(call->op, call->dialect, call->in, call->out))
        return "in, out: this op and dialect do not take these types";
    return NULL;
}

static const char *check_shape(const ref_call *call) {
    if (call->rank > REF_MAX_RANK)
        return "shape: the rank is above 8";
    for (size_t i = 0; i < call->rank; i++)
        if (call->shape[i] == 0)
            return NULL;
    size_t room = SIZE_MAX / sizeof(double);
    for (size_t i = 0; i < call->rank; i++)
        room /= call->shape[i];
    return room == 0 ? "shape: the element count overflows" : NULL;
}

static const char *check_layout(const ref_call *call) {
    if (call->layout != REF_PER_AXIS && call->axis != 0)
        return "axis: cannot be given with this layout";
    switch (call->layout) {
    case REF_PER_TENSOR:
        return NULL;
    case REF_PER_AXIS:
        if (call->axis < -(int)call->rank || call->axis >= (int)call->rank)
            return "axis: must be in -rank..rank-1";
        return NULL;
    case REF_OHWI:
    case REF_IHWC:
        return call->rank == 4 ? NULL : "layout: OHWI and IHWC need a shape of rank 4";
    case REF_OI:
        return call->rank == 2 ? NULL : "layout: OI needs a shape of rank 2";
    default:
        return "layout: unknown";
    }
}

static const char *check_block(const ref_call *call) {
    if (call->block == 0)
        return NULL;
    if (call->dialect != REF_ONNX || (call->op != REF_QUANTIZE && call->op != REF_DEQUANTIZE))
        return "block: only onnx quantize and dequantize have blocks";
    return call->layout == REF_PER_AXIS ? NULL : "block: needs an axis";
}

static const char *check_clamp(const ref_call *call) {
    if (!call->has_clamp)
        return NULL;
    if (!ref_type_of(call->out)->is_integer)
        return "out_min, out_max: only an integer output can be clamped";
    if (!in_range(call->out, call->out_min))
        return "out_min: outside the output type";
    if (!in_range(call->out, call->out_max))
        return "out_max: outside the output type";
    return call->out_min <= call->out_max ? NULL : "out_min: above out_max";
}

const char *ref_form_refusal(const ref_call *call) {
    static const char *(*const checks[])(const ref_call *) = {
        check_names, check_shape, check_layout, check_block, check_clamp};
    for (size_t i = 0; i < sizeof checks / sizeof checks[0]; i++) {
        const char *refusal = checks[i](call);
        if (refusal)
            return refusal;
    }
    return NULL;
}

static const char *check_zero_point(const ref_call *call, int32_t zero_point) {
    const ref_type type = call->op == REF_QUANTIZE ? call->out : call->in;
    if (zero_point == 0)
        return NULL;
    if (!ref_type_of(type)->is_integer)
        return "zero_point: must be 0 for a float8 or float4 type";
    if (call->dialect == REF_ONE && type != REF_U8)
        return "zero_point: must be 0 for the symmetric types of dialect one";
    return in_range(type, zero_point) ? NULL : "zero_point: outside its type";
}

static const char *check_nudged(const ref_params *params) {
    if (!is_value_of(REF_F32, params->nudged_min))
        return "nudged_min: must be an f32 other than NaN";
    if (!is_value_of(REF_F32, params->nudged_max))
        return "nudged_max: must be an f32 other than NaN";
    return params->nudged_min <= params->nudged_max ? NULL : "nudged_min: above nudged_max";
}

static bool within_cvt_limits(double scale, double out_scale) {
    const number ratio = f32(divide(from_double(scale), from_double(out_scale)));
    return !less(ratio, from_double(0x1p-8)) && !less(from_double(0x1p7), ratio);
}

static const char *check_channel(const ref_call *call, const ref_params *params) {
    if (call->op == REF_RESCALE) {
        if (params->multiplier < 0)
            return "multiplier: must not be negative";
    } else if (!is_scale(ref_scale_type(call), params->scale)) {
        return "scale: must be positive and finite in its type";
    }
    if (call->dialect == REF_XNNPACK_CVT && !within_cvt_limits(params->scale, call->out_scale))
        return "scale, out_scale: xnnpack-cvt needs a ratio from 2^-8 to 2^7";
    const char *refusal = check_zero_point(call, params->zero_point);
    return !refusal && call->has_nudged ? check_nudged(params) : refusal;
}

static const char *check_params(const ref_call *call) {
    if (call->param_count != ref_channel_count(call))
        return call->op == REF_RESCALE ? "multiplier: the count does not fit the axis"
                                       : "scale: the count does not fit the axis or the blocks";
    if (call->has_nudged && call->dialect != REF_ONE)
        return "nudged_min, nudged_max: only dialect one has them";
    if (call->op == REF_REQUANTIZE && !is_scale(REF_F32, call->out_scale))
        return "out_scale: must be positive and finite in f32";
    if (!in_range(call->out, call->out_zero_point))
        return "out_zero_point: outside the output type";
    for (size_t i = 0; i < call->param_count; i++) {
        const char *refusal = check_channel(call, &call->params[i]);
        if (refusal)
            return refusal;
    }
    return NULL;
}

static bool scale_overflows(const ref_call *call, range values) {
    return ref_choose(call->dialect, call->out, values).scale == INFINITY;
}

static const char *check_given_range(const ref_call *call) {
    if (!is_finite_value_of(REF_F32, call->min))
        return "min: must be a finite f32";
    if (!is_finite_value_of(REF_F32, call->max))
        return "max: must be a finite f32";
    if (call->min > call->max)
        return "min: above max";
    if (scale_overflows(call, (range){from_double(call->min), from_double(call->max)}))
        return "min, max: the scale of this range overflows";
    return NULL;
}

static const char *check_found_ranges(const ref_call *call) {
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        const range values = ref_channel_range(call, channel);
        if (is_infinite(values.min) || is_infinite(values.max))
            return "x: holds an infinity, so its range has no scale";
        if (scale_overflows(call, values))
            return "x: the scale of its range overflows";
    }
    return NULL;
}

const char *ref_refusal(const ref_call *call) {
    const char *refusal = ref_form_refusal(call);
    if (refusal)
        return refusal;
    switch (call->op) {
    case REF_SPLIT_MULTIPLIER:
        return call->real >= 0 && call->real < INFINITY ? NULL
                                                        : "real: must be finite and not negative";
    case REF_CHOOSE_PARAMS:
        return check_given_range(call);
    case REF_DYNAMIC_QUANTIZE:
        return check_found_ranges(call);
    case REF_MIN_MAX:
        return NULL;
    default:
        return check_params(call);
    }
}
