/* The table of ops, and the questions that its records answer. */
#include "blocks/blocks.h"

#include <string.h>

#define RECORD(NAME, name) &ref_##name##_op,
static const ref_op_info *const ops[] = {REF_OPS(RECORD)};

const ref_op_info *ref_op_of(ref_op op) {
    return ops[op];
}

const char *ref_op_name(ref_op op) {
    return ops[op]->name;
}

bool ref_has_dialects(ref_op op) {
    return ops[op]->variants->dialect != NULL;
}

const ref_variant *ref_variant_named(ref_op op, const char *dialect) {
    for (size_t i = 0; ref_has_dialects(op) && i < ops[op]->variant_count; i++)
        if (strcmp(ops[op]->variants[i].dialect, dialect) == 0)
            return &ops[op]->variants[i];
    return NULL;
}

bool ref_is_elementwise(ref_op op) {
    return ref_op_gives(op, REF_Y) && !ops[op]->reduce && !ops[op]->layer && !ref_has_blocks(op);
}

static bool is_used(const ref_call *call, ref_field field, ref_use use) {
    const ref_extras *extras = call->variant->extras;
    if (ref_has_blocks(call->op) && !ref_format_has(call, field))
        return false;
    return use.need == REF_EXTRA ? extras && ref_set_has(extras->fields, field)
                                 : use.need != REF_UNUSED;
}

bool ref_takes(const ref_call *call, ref_field field) {
    return is_used(call, field, ops[call->op]->takes[field]);
}

bool ref_requires(const ref_call *call, ref_field field) {
    return ops[call->op]->takes[field].need == REF_BY_FORMAT ? ref_takes(call, field)
                                                             : ref_is_required(call->op, field);
}

bool ref_gives(const ref_call *call, ref_field slot) {
    return is_used(call, slot, ops[call->op]->gives[slot]);
}

static bool fits(const ref_call *call, ref_signature types) {
    return (ref_op_takes(call->op, REF_IN) ? ref_set_has(types.in, call->in) : !call->in) &&
           (ref_op_takes(call->op, REF_OUT) ? ref_set_has(types.out, call->out) : !call->out);
}

bool ref_has_extra_types(const ref_call *call) {
    return call->variant->extras && !ref_has_blocks(call->op) &&
           fits(call, call->variant->extras->types);
}

bool ref_takes_types(const ref_call *call) {
    const ref_signature *types = call->variant->types;
    for (size_t i = 0; i < sizeof call->variant->types / sizeof *types; i++)
        if (fits(call, types[i]))
            return true;
    return ref_has_extra_types(call);
}

bool ref_has_signed_scales(const ref_call *call) {
    return call->variant->extras && call->variant->extras->has_signed_scales;
}

bool ref_is_symmetric(const ref_call *call) {
    const ref_extras *extras = call->variant->extras;
    return call->symmetric ||
           (extras && call->out == extras->weight_type && ref_is_given(call, REF_LAYOUT));
}

bool ref_must_share(const ref_call *call, ref_field slot) {
    return slot == REF_SCALE && ref_is_given(call, REF_W_SCALE) && !ref_is_layer(call->op);
}

bool ref_may_share(const ref_call *call, ref_field slot) {
    return slot == REF_ZERO_POINT || slot == REF_W_SCALE || slot == REF_W_ZERO_POINT ||
           slot == REF_BIAS || ref_must_share(call, slot);
}

size_t ref_grain_count(const ref_call *call, ref_grain grain) {
    if (grain == REF_SINGLE || grain == REF_LIST_OF_ONE)
        return 1;
    if (grain == REF_EACH_CHANNEL || grain == REF_ONE_OR_EACH_CHANNEL || grain == REF_EACH_BLOCK)
        return ref_channel_count(call);
    if (grain == REF_EACH_BYTE)
        return ref_channel_count(call) * ref_block_format_of(call->format)->bytes;
    if (grain == REF_EACH_WEIGHT)
        return ref_shape_size(&call->w_shape);
    return grain == REF_EACH_OUTPUT ? ref_output_count(call) : ref_element_count(call);
}

ref_type ref_scale_is_f32(const ref_call *call) {
    (void)call;
    return REF_F32;
}

const ref_extras ref_by_position = {.depends_on_position = true};
