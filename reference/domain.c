/* Holds a call to its dialect's domain. Each op's file says what the domains are. */
#include "blocks/blocks.h"

ref_interval ref_unbounded(const ref_call *call, ref_field slot) {
    (void)call;
    (void)slot;
    return ANY_VALUE;
}

bool ref_always(const ref_call *call, const ref_terms *terms) {
    (void)call;
    (void)terms;
    return true;
}

const ref_domain ref_whole_domain = {"all", ref_unbounded, ref_always};

ref_interval ref_invertible_range_of(ref_type type) {
    const double least_normal = ref_normal_range_of(type).min;
    return (ref_interval){least_normal, 1 / least_normal};
}

ref_interval ref_domain_bounds(const ref_call *call, ref_field slot) {
    const ref_interval accepted = ref_limits_of(call, slot).values;
    const ref_interval promised = call->variant->domain->bounds(call, slot);
    return (ref_interval){fmax(accepted.min, promised.min), fmin(accepted.max, promised.max)};
}

static bool is_lost_nan(const ref_call *call, double x) {
    return isnan(x) && (!ref_op_gives(call->op, REF_Y) || ref_type_of(call->out)->is_integer ||
                        ref_format_of(call->out)->specials == SPECIALS_NONE);
}

static bool is_within_bounds(const ref_call *call, const ref_terms *terms) {
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const double value = slot == REF_SCALE ? fabs(terms->scale) : terms->slots[slot];
        if (call->slots[slot].data &&
            !ref_contains(call->variant->domain->bounds(call, slot), value))
            return false;
    }
    return true;
}

bool ref_element_in_domain(const ref_call *call, const ref_terms *terms) {
    return !is_lost_nan(call, terms->x) && is_within_bounds(call, terms) &&
           call->variant->domain->holds(call, terms);
}

double ref_neutral_input(const ref_call *call, const ref_terms *terms) {
    return ref_op_of(call->op)->quantizes ? 0 : terms->zero_point - terms->bias;
}

bool ref_channel_in_domain(const ref_call *call, const ref_terms *terms) {
    ref_terms neutral = *terms;
    neutral.x = ref_neutral_input(call, terms);
    neutral.w = terms->w_zero_point;
    return ref_element_in_domain(call, &neutral);
}

static bool layer_in_domain(const ref_call *call) {
    const ref_domain *domain = call->variant->domain;
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        const ref_terms terms = ref_channel_terms(call, channel);
        if (!is_within_bounds(call, &terms))
            return false;
    }
    const ref_interval weights = domain->bounds(call, REF_W);
    for (size_t i = 0; i < call->w.count; i++)
        if (!ref_contains(weights, ref_get(&call->w, i)))
            return false;
    ref_terms terms;
    for (size_t i = 0, count = ref_output_count(call); i < count; i++) {
        ref_next_terms(call, i, &terms);
        if (!domain->holds(call, &terms))
            return false;
    }
    return true;
}

/* The neutral input stands in only where a channel has no elements of its own to judge by. */
bool ref_call_in_domain(const ref_call *call) {
    if (ref_is_layer(call->op))
        return layer_in_domain(call);
    if (ref_has_blocks(call->op))
        return ref_blocks_in_domain(call);
    const size_t count = ref_element_count(call);
    const bool by_element = count > 0 && ref_is_elementwise(call->op);
    for (size_t channel = 0; channel < ref_channel_count(call); channel++) {
        const ref_terms terms = ref_channel_terms(call, channel);
        if (!(by_element ? is_within_bounds(call, &terms) : ref_channel_in_domain(call, &terms)))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_lost_nan(call, ref_get(&call->x, i)))
            return false;
        if (!by_element)
            continue;
        const ref_terms terms = ref_element_terms(call, i);
        if (!call->variant->domain->holds(call, &terms))
            return false;
    }
    return true;
}
