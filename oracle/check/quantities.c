#include "check/quantities.h"

#include <math.h>

bool same_value(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

const char *quantity_name(quantity which) {
    static const char *const names[QUANTITY_COUNT] = {
        "scale",      "multiplier", "shift",     "zero_point",
        "nudged_min", "nudged_max", "out_scale", "out_zero_point",
        "out_min",    "out_max",    "real",      "min",
        "max",        "x"};
    return names[which];
}

ref_type quantity_type(const ref_call *call, quantity which) {
    switch (which) {
    case QUANTITY_X:
        return call->in;
    case QUANTITY_SCALE:
        return ref_scale_type(call);
    case QUANTITY_REAL:
        return REF_F64;
    case QUANTITY_NUDGED_MIN:
    case QUANTITY_NUDGED_MAX:
    case QUANTITY_OUT_SCALE:
    case QUANTITY_MIN:
    case QUANTITY_MAX:
        return REF_F32;
    default:
        return REF_I32;
    }
}

size_t quantity_length(const ref_call *call, quantity which) {
    switch (which) {
    case QUANTITY_SCALE:
        return call->op == REF_RESCALE ? 0 : call->param_count;
    case QUANTITY_MULTIPLIER:
    case QUANTITY_SHIFT:
        return call->op == REF_RESCALE ? call->param_count : 0;
    case QUANTITY_ZERO_POINT:
        return call->param_count;
    case QUANTITY_NUDGED_MIN:
    case QUANTITY_NUDGED_MAX:
        return call->has_nudged ? call->param_count : 0;
    case QUANTITY_OUT_SCALE:
        return call->op == REF_REQUANTIZE;
    case QUANTITY_OUT_ZERO_POINT:
        return call->op == REF_REQUANTIZE || call->op == REF_RESCALE;
    case QUANTITY_OUT_MIN:
    case QUANTITY_OUT_MAX:
        return call->has_clamp;
    case QUANTITY_REAL:
        return call->op == REF_SPLIT_MULTIPLIER;
    case QUANTITY_MIN:
    case QUANTITY_MAX:
        return call->op == REF_CHOOSE_PARAMS;
    default:
        return op_takes_tensor(call->op) ? ref_element_count(call) : 0;
    }
}

/* Where a quantity other than `x` is kept: an int32_t if its type is i32, else a double. */
static void *place_of(ref_call *call, quantity which, size_t index) {
    if (which >= QUANTITY_OUT_SCALE) {
        void *const places[] = {&call->out_scale, &call->out_zero_point, &call->out_min,
                                &call->out_max,   &call->real,           &call->min,
                                &call->max};
        return places[which - QUANTITY_OUT_SCALE];
    }
    ref_params *params = &call->params[index];
    void *const places[] = {&params->scale,      &params->multiplier, &params->shift,
                            &params->zero_point, &params->nudged_min, &params->nudged_max};
    return places[which];
}

double quantity_get(const ref_call *call, quantity which, size_t index) {
    if (which == QUANTITY_X)
        return ref_load(call->in, call->x, index);
    const void *place = place_of((ref_call *)call, which, index);
    return quantity_type(call, which) == REF_I32 ? *(const int32_t *)place : *(const double *)place;
}

double quantity_nearest(const ref_call *call, quantity which, double value) {
    return ref_round_to(quantity_type(call, which), value);
}

void quantity_set(ref_call *call, quantity which, size_t index, double value) {
    const double nearest = quantity_nearest(call, which, value);
    if (which == QUANTITY_X)
        ref_store(call->in, call->x, index, nearest);
    else if (quantity_type(call, which) == REF_I32)
        *(int32_t *)place_of(call, which, index) = (int32_t)nearest;
    else
        *(double *)place_of(call, which, index) = nearest;
}

fixed_list quantity_fixed(const fixed_params *fixed, quantity which) {
    const fixed_list lists[QUANTITY_COUNT] = {
        [QUANTITY_SCALE] = fixed->scale,         [QUANTITY_MULTIPLIER] = fixed->multiplier,
        [QUANTITY_SHIFT] = fixed->shift,         [QUANTITY_ZERO_POINT] = fixed->zero_point,
        [QUANTITY_OUT_SCALE] = fixed->out_scale, [QUANTITY_OUT_ZERO_POINT] = fixed->out_zero_point,
        [QUANTITY_OUT_MIN] = fixed->out_min,     [QUANTITY_OUT_MAX] = fixed->out_max};
    return lists[which];
}
