#include "case/support.h"

#include <math.h>
#include <string.h>

support support_everything(void) {
    support set = {.ops = REF_BIT(REF_OP_COUNT) - 1,
                   .in_types = REF_BIT(REF_TYPE_COUNT) - 1,
                   .out_types = REF_BIT(REF_TYPE_COUNT) - 1,
                   .per_tensor = true,
                   .per_channel = true,
                   .max_elements = SIZE_MAX};
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        set.fields[field].bounds = (ref_interval){-INFINITY, INFINITY};
    return set;
}

void support_exclude(support *set, ref_field field) {
    set->fields[field].is_excluded = set->fields[ref_partner_of(field)].is_excluded = true;
}

void support_bound(support *set, ref_field field, ref_interval bounds) {
    ref_interval *own = &set->fields[field].bounds;
    *own = (ref_interval){fmax(own->min, bounds.min), fmin(own->max, bounds.max)};
}

bool support_allows(const support *set, ref_field field) {
    return !set->fields[field].is_excluded;
}

bool support_has_variant(const support *set, const ref_variant *variant) {
    for (size_t i = 0; variant->dialect && i < set->dialect_count; i++)
        if (strcmp(set->dialects[i], variant->dialect) == 0)
            return true;
    /* No declaration can name a recipe, so one that is asked for is always tried. */
    if (ref_recipe_choices(variant))
        return !set->lists_recipes;
    return !variant->dialect || set->dialect_count == 0;
}

size_t support_channel_count(const support *set) {
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (set->fields[slot].count > 1)
            return set->fields[slot].count;
    return 0;
}

static bool satisfies(const constraint *wanted, const ref_call *call, ref_field field) {
    if (!ref_is_given(call, field))
        return wanted->count == 0 || wanted->values[0] == ref_default(call, field);
    const size_t length = ref_length(call, field);
    if ((wanted->is_excluded && !ref_is_required(call->op, field)) ||
        (wanted->count > 1 && wanted->count != length) || wanted->count > length)
        return false;
    const bool is_free = !wanted->count && isinf(wanted->bounds.min) && isinf(wanted->bounds.max);
    for (size_t i = 0; !is_free && i < length; i++) {
        const double value = ref_value(call, field, i);
        double fixed = wanted->count ? wanted->values[i % wanted->count] : value;
        if (wanted->count && ref_is_slot(field))
            fixed = ref_round_to(call->slots[field].type, fixed);
        if (value != fixed || !ref_contains(wanted->bounds, value))
            return false;
    }
    return true;
}

const char *support_objection(const support *set, const ref_call *call) {
    if (!ref_set_has(set->ops, call->op))
        return "op";
    if (!support_has_variant(set, call->variant))
        return "dialect";
    if (call->in && !ref_set_has(set->in_types, call->in))
        return "in";
    if (call->out && !ref_set_has(set->out_types, call->out))
        return "out";
    if (set->shuns_extra_types && ref_has_extra_types(call))
        return "pair of types";
    if ((ref_op_takes(call->op, REF_AXIS) || ref_has_weights(call->op)) && !call->block &&
        !(ref_is_per_tensor(call) ? set->per_tensor : set->per_channel))
        return "axis";
    if (ref_element_count(call) > set->max_elements)
        return "shape";
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (!satisfies(&set->fields[field], call, field))
            return ref_field_of(field)->name;
    return NULL;
}
