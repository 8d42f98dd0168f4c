#include "case/support.h"

#include <math.h>
#include <string.h>

broadcast broadcast_of(const ref_call *call) {
    if (!ref_op_takes(call->op, REF_W) || ref_has_weights(call->op))
        return BROADCAST_NONE;
    const ref_shape *x = &call->shape, *w = &call->w_shape;
    bool is_same = true, is_value = true, is_row = true;
    for (size_t back = 1; back <= REF_MAX_RANK; back++) {
        const size_t of_x = back <= x->rank ? x->dims[x->rank - back] : 1;
        const size_t of_w = back <= w->rank ? w->dims[w->rank - back] : 1;
        is_same &= of_w == of_x;
        is_value &= of_w == 1;
        is_row &= of_w == (back == 1 ? of_x : 1);
    }
    return is_same    ? BROADCAST_NONE
           : is_value ? BROADCAST_VALUE
           : is_row   ? BROADCAST_ROW
                      : BROADCAST_OTHER;
}

support support_everything(void) {
    support set = {.ops = REF_BIT(REF_OP_COUNT) - 1,
                   .in_types = REF_BIT(REF_TYPE_COUNT) - 1,
                   .out_types = REF_BIT(REF_TYPE_COUNT) - 1,
                   .w_types = REF_BIT(REF_TYPE_COUNT) - 1,
                   .formats = REF_BIT(REF_FORMAT_COUNT) - 1,
                   .broadcasts = UINT64_MAX,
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

size_t support_fit_length(const support *set, size_t length) {
    const size_t multiple = set->length_multiple ? set->length_multiple : 1;
    const size_t least = length > set->min_length ? length : set->min_length;
    return (least + multiple - 1) / multiple * multiple;
}

bool support_has_length(const support *set, const ref_shape *shape) {
    const size_t length = shape->rank ? shape->dims[shape->rank - 1] : 1;
    return length == support_fit_length(set, length);
}

void support_shorten(support *set, size_t elements) {
    const size_t few_rows = 4 * support_fit_length(set, 1);
    const size_t most = elements > few_rows ? elements : few_rows;
    if (most < set->max_elements)
        set->max_elements = most;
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

/* A layer's case may spell out a stride of 1 and the like, which asks nothing more of a kernel. */
static bool spells_out_default(const ref_call *call, ref_field field) {
    bool is_default = ref_field_of(field)->role == REF_ROLE_LIST || field == REF_BETA;
    for (size_t i = 0; is_default && i < ref_length(call, field); i++)
        is_default = ref_value(call, field, i) == ref_default(call, field);
    return is_default;
}

static bool satisfies(const constraint *wanted, const ref_call *call, ref_field field) {
    if (!ref_is_given(call, field))
        return wanted->count == 0 || wanted->values[0] == ref_default(call, field);
    const size_t length = ref_length(call, field);
    if ((wanted->is_excluded && !ref_requires(call, field) && !spells_out_default(call, field)) ||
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
    if (ref_has_weights(call->op) && !ref_set_has(set->w_types, call->w_type))
        return "w_type";
    if (call->format && !ref_set_has(set->formats, call->format))
        return "format";
    if (!ref_set_has(set->broadcasts, broadcast_of(call)))
        return "w_shape";
    if (set->shuns_extra_types && ref_has_extra_types(call))
        return "pair of types";
    if ((ref_op_takes(call->op, REF_AXIS) || ref_has_weights(call->op)) && !call->block &&
        !(ref_is_per_tensor(call) ? set->per_tensor : set->per_channel))
        return "axis";
    if (ref_element_count(call) > set->max_elements)
        return "shape";
    if (!support_has_length(set, &call->shape))
        return "last dimension";
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (!satisfies(&set->fields[field], call, field))
            return ref_field_of(field)->name;
    return NULL;
}
