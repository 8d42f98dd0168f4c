#include "target/support.h"

#include <math.h>

support support_everything(void) {
    return (support){
        .ops = (UINT32_C(1) << REF_OP_COUNT) - 1,
        .dialects = (UINT32_C(1) << REF_DIALECT_COUNT) - 1,
        .in_types = (UINT32_C(1) << REF_TYPE_COUNT) - 1,
        .out_types = (UINT32_C(1) << REF_TYPE_COUNT) - 1,
        .per_tensor = true,
        .per_channel = true,
        .blocks = true,
        .clamps = true,
        .max_elements = SIZE_MAX,
        .min_scale = 0,
        .max_scale = INFINITY,
        .min_zero_point = INT32_MIN,
        .max_zero_point = INT32_MAX,
        .min_out_zero_point = INT32_MIN,
        .max_out_zero_point = INT32_MAX,
        .min_multiplier = 0,
        .max_multiplier = INT32_MAX,
        .min_shift = INT32_MIN,
        .max_shift = INT32_MAX,
    };
}

static bool has(uint32_t set, unsigned member) {
    return (set >> member) & 1;
}

static bool within(double value, double min, double max) {
    return value >= min && value <= max;
}

static bool includes_layout(const support *set, const ref_call *call) {
    if (call->block)
        return set->blocks;
    return call->layout == REF_PER_TENSOR ? set->per_tensor : set->per_channel;
}

static bool includes_channel(const support *set, ref_op op, const ref_params *params) {
    if (!within(params->zero_point, set->min_zero_point, set->max_zero_point))
        return false;
    if (op != REF_RESCALE)
        return within(params->scale, set->min_scale, set->max_scale);
    return within(params->multiplier, set->min_multiplier, set->max_multiplier) &&
           within(params->shift, set->min_shift, set->max_shift);
}

static bool includes_params(const support *set, const ref_call *call) {
    if (call->op == REF_REQUANTIZE && !within(call->out_scale, set->min_scale, set->max_scale))
        return false;
    if ((call->op == REF_REQUANTIZE || call->op == REF_RESCALE) &&
        !within(call->out_zero_point, set->min_out_zero_point, set->max_out_zero_point))
        return false;
    for (size_t i = 0; i < call->param_count; i++)
        if (!includes_channel(set, call->op, &call->params[i]))
            return false;
    return true;
}

bool support_includes(const support *set, const ref_call *call) {
    if (!has(set->ops, call->op))
        return false;
    if (call->op != REF_MIN_MAX && !has(set->dialects, call->dialect))
        return false;
    if (call->op == REF_SPLIT_MULTIPLIER)
        return true;
    if (call->op != REF_MIN_MAX && !has(set->out_types, call->out))
        return false;
    if (call->op == REF_CHOOSE_PARAMS)
        return true;
    return has(set->in_types, call->in) && includes_layout(set, call) &&
           (set->clamps || !call->has_clamp) && ref_element_count(call) <= set->max_elements &&
           includes_params(set, call);
}
