/* A call's slots and attributes, by name. */
#include "reference.h"

#include <math.h>

#define SLOT(NAME, name, role, meaning) {#name, REF_ROLE_##role, meaning},
#define ATTRIBUTE(NAME, name, role, meaning, member) SLOT(NAME, name, role, meaning)
static const ref_field_info fields[] = {REF_SLOTS(SLOT) REF_ATTRIBUTES(ATTRIBUTE)};

#define OFFSET(NAME, name, role, meaning, member) [REF_##NAME] = offsetof(ref_call, member),
static const size_t offsets[] = {REF_ATTRIBUTES(OFFSET)};

const ref_field_info *ref_field_of(ref_field field) {
    return &fields[field];
}

ref_field ref_partner_of(ref_field slot) {
    static const ref_field pairs[][2] = {
        {REF_NUDGED_MIN, REF_NUDGED_MAX}, {REF_OUT_MIN, REF_OUT_MAX}, {REF_MIN, REF_MAX}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (slot == pairs[i][0] || slot == pairs[i][1])
            return pairs[i][slot == pairs[i][0]];
    return slot;
}

ref_type ref_slot_type(const ref_call *call, ref_field slot) {
    const ref_role role = fields[slot].role;
    if (slot == REF_BYTES)
        return REF_U8;
    if (role == REF_ROLE_DATA && ref_has_blocks(call->op))
        return slot == REF_X && call->op == REF_BLOCK_QUANTIZE ? call->in : REF_F32;
    if (role == REF_ROLE_DATA)
        return slot == REF_X ? call->in : slot == REF_W ? call->w_type : call->out;
    if (slot == REF_BIAS && call->bias_type)
        return call->bias_type;
    if (slot == REF_SCALE && call->scale_type)
        return call->scale_type == REF_E8M0 ? REF_F32 : call->scale_type;
    if (slot == REF_SCALE)
        return ref_op_of(call->op)->scale_type(call);
    if (role == REF_ROLE_SCALE || role == REF_ROLE_LIMIT || role == REF_ROLE_EXTREME)
        return REF_F32;
    return role == REF_ROLE_REAL ? REF_F64 : REF_I32;
}

ref_type ref_zero_point_type(const ref_call *call, ref_field slot) {
    if (slot == REF_W_ZERO_POINT)
        return call->w_type;
    return slot == REF_OUT_ZERO_POINT || ref_op_of(call->op)->quantizes ? call->out : call->in;
}

static inline double default_of(const ref_call *call, ref_field field) {
    const ref_role role = fields[field].role;
    if (role == REF_ROLE_CLAMP)
        return field == REF_OUT_MIN ? ref_type_of(call->out)->min : ref_type_of(call->out)->max;
    if (role == REF_ROLE_AXIS)
        return NAN; /* no axis means the same as leaving it out */
    return role == REF_ROLE_SCALE || role == REF_ROLE_NEGATED_FLAG || field == REF_STRIDE ||
           field == REF_DILATION;
}

double ref_default(const ref_call *call, ref_field field) {
    return default_of(call, field);
}

ref_terms ref_channel_terms(const ref_call *call, size_t channel) {
    const ref_op_info *op = ref_op_of(call->op);
    ref_terms terms = {0};
    /* This may run once an element. Unrolled, most of the defaults become constants. */
#pragma GCC unroll 64
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const ref_tensor *given = &call->slots[slot];
        terms.slots[slot] = given->data ? ref_get(given, channel) : default_of(call, slot);
    }
    if (op->reduce)
        op->reduce(call, channel, &terms);
    return terms;
}

static void *member_of(const ref_call *call, ref_field attribute) {
    return (char *)call + offsets[attribute];
}

double ref_value(const ref_call *call, ref_field field, size_t index) {
    if (ref_is_slot(field))
        return ref_get(&call->slots[field], index);
    const void *member = member_of(call, field);
    const ref_role role = fields[field].role;
    if (role == REF_ROLE_SHAPE)
        return (double)((const ref_shape *)member)->dims[index];
    if (role == REF_ROLE_LIST)
        return ((const ref_list *)member)->values[index];
    if (role == REF_ROLE_SIZE)
        return (double)*(const size_t *)member;
    if (role == REF_ROLE_FLAG || role == REF_ROLE_NEGATED_FLAG)
        return *(const bool *)member == (role == REF_ROLE_FLAG);
    return *(const int *)member;
}

void ref_assign(ref_call *call, ref_field field, size_t index, double value) {
    if (ref_is_slot(field)) {
        ref_put(&call->slots[field], index, value);
        return;
    }
    void *member = member_of(call, field);
    const ref_role role = fields[field].role;
    if (role == REF_ROLE_SHAPE) {
        ref_shape *shape = member;
        shape->dims[index] = (size_t)value;
        shape->rank = index < shape->rank ? shape->rank : index + 1;
    } else if (role == REF_ROLE_LIST) {
        ref_list *list = member;
        list->values[index] = (int)value;
        list->count = index < list->count ? list->count : index + 1;
    } else if (role == REF_ROLE_SIZE) {
        *(size_t *)member = (size_t)value;
    } else if (role == REF_ROLE_FLAG || role == REF_ROLE_NEGATED_FLAG) {
        *(bool *)member = (value != 0) == (role == REF_ROLE_FLAG);
    } else {
        *(int *)member = (int)value;
    }
    if (role == REF_ROLE_AXIS && call->layout == REF_PER_TENSOR)
        call->layout = REF_PER_AXIS;
}

bool ref_is_given(const ref_call *call, ref_field field) {
    const ref_role role = fields[field].role;
    if (ref_is_slot(field))
        return call->slots[field].data != NULL;
    if (role == REF_ROLE_SHAPE)
        return ref_op_takes(call->op, field);
    if (role == REF_ROLE_LIST)
        return ((const ref_list *)member_of(call, field))->count > 0;
    if (role == REF_ROLE_AXIS)
        return call->layout == REF_PER_AXIS;
    if (role == REF_ROLE_LAYOUT)
        return call->layout > REF_PER_AXIS;
    return ref_value(call, field, 0) != ref_default(call, field);
}

size_t ref_length(const ref_call *call, ref_field field) {
    if (!ref_is_given(call, field))
        return 0;
    if (ref_is_slot(field))
        return call->slots[field].count;
    if (fields[field].role == REF_ROLE_LIST)
        return ((const ref_list *)member_of(call, field))->count;
    const ref_shape *shape = member_of(call, field);
    return fields[field].role == REF_ROLE_SHAPE ? shape->rank : 1;
}
