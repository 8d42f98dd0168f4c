#include "case/call.h"

#include <stdlib.h>
#include <string.h>

const char *dialect_name(const ref_variant *variant) {
    return variant->dialect ? variant->dialect : "none";
}

static ref_tensor tensor_for(const ref_call *call, ref_field slot, ref_use use) {
    const ref_type type = ref_slot_type(call, slot);
    const size_t count = ref_grain_count(call, use.grain);
    return (ref_tensor){type, count, allocate(ref_bytes(type, count), 1)};
}

static void add_values(ref_call *call, ref_field slot, bool is_shared) {
    ref_tensor *tensor = &call->slots[slot];
    ref_use use = ref_op_of(call->op)->takes[slot];
    if (is_shared && use.grain == REF_ONE_OR_EACH_CHANNEL)
        use.grain = REF_SINGLE;
    *tensor = tensor_for(call, slot, use);
    const double value = ref_default(call, slot);
    for (size_t i = 0; value != 0 && i < tensor->count; i++)
        ref_put(tensor, i, value);
}

static void add_one(ref_call *call, ref_field slot) {
    add_values(call, slot, true);
}

void call_allocate(ref_call *call) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (ref_requires(call, slot))
            add_one(call, slot);
}

void call_add(ref_call *call, ref_field slot) {
    add_one(call, slot);
    if (!ref_is_given(call, ref_partner_of(slot)))
        add_one(call, ref_partner_of(slot));
}

static void tensor_free(ref_tensor *tensor) {
    free(tensor->data);
    *tensor = (ref_tensor){0};
}

void call_resize(ref_call *call, ref_field slot, bool is_shared) {
    tensor_free(&call->slots[slot]);
    add_values(call, slot, is_shared);
}

void call_remove(ref_call *call, ref_field slot) {
    tensor_free(&call->slots[slot]);
    tensor_free(&call->slots[ref_partner_of(slot)]);
}

static void copy_data(ref_tensor slots[REF_SLOT_COUNT]) {
    for (ref_tensor *tensor = slots; tensor < slots + REF_SLOT_COUNT; tensor++) {
        const size_t bytes = ref_bytes(tensor->type, tensor->count);
        if (tensor->data)
            tensor->data = memcpy(allocate(bytes, 1), tensor->data, bytes);
    }
}

ref_call call_copy(const ref_call *call) {
    ref_call copy = *call;
    copy_data(copy.slots);
    return copy;
}

ref_call call_like(const ref_call *pattern) {
    ref_call copy = *pattern;
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const ref_tensor *old = &pattern->slots[slot];
        if (!old->data && !ref_requires(pattern, slot))
            continue;
        add_values(&copy, slot, old->count <= 1);
        for (size_t i = 0; slot != REF_X && old->count > 0 && i < copy.slots[slot].count; i++)
            ref_put(&copy.slots[slot], i, ref_get(old, i % old->count));
    }
    return copy;
}

ref_call call_with_terms(const ref_call *pattern, const ref_terms *terms, size_t count) {
    ref_call vector = *pattern;
    vector.shape = (ref_shape){1, {count}};
    vector.layout = REF_PER_TENSOR;
    vector.axis = 0;
    vector.block = 0;
    vector = call_like(&vector);
    call_put_channel(&vector, 0, terms);
    return vector;
}

void call_put_channel(ref_call *call, size_t channel, const ref_terms *terms) {
    const ref_use *uses = ref_op_of(call->op)->takes;
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_is_given(call, slot) &&
            (uses[slot].grain == REF_EACH_CHANNEL || call->slots[slot].count > 1))
            ref_put(&call->slots[slot], channel, terms->slots[slot]);
}

static void copy_bits(ref_tensor *to, size_t index, const ref_tensor *from, size_t source) {
    ref_store_bits(to->type, to->data, index, ref_load_bits(from->type, from->data, source));
}

void call_copy_channel(ref_call *to, size_t channel, const ref_call *from, size_t source) {
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (from->slots[slot].count > 1)
            copy_bits(&to->slots[slot], channel, &from->slots[slot], source);
}

void call_copy_element(ref_call *to, size_t element, const ref_call *from, size_t source) {
    copy_bits(&to->x, element, &from->x, source);
    call_copy_channel(to, ref_channel_of(to, element), from, ref_channel_of(from, source));
}

ref_call call_in_dialect(const ref_call *call, const ref_variant *variant) {
    ref_call view = *call;
    view.variant = variant;
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_field_of(slot)->role == REF_ROLE_LIMIT && !ref_takes(&view, slot))
            view.slots[slot] = (ref_tensor){0};
    return view;
}

void call_free(ref_call *call) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        tensor_free(&call->slots[slot]);
}

static bool refuse_types(const ref_call *call, message *error) {
    const char *in = ref_type_of(call->in)->name, *out = ref_type_of(call->out)->name;
    const char *op = ref_op_name(call->op), *dialect = dialect_name(call->variant);
    if (ref_has_blocks(call->op))
        return message_fail(error, "in: %s %s does not take %s", dialect, op, in);
    if (!ref_op_takes(call->op, REF_OUT))
        return message_fail(error, "in: %s does not take %s", op, in);
    if (!ref_op_takes(call->op, REF_IN))
        return message_fail(error, "out: %s %s does not take %s", dialect, op, out);
    return message_fail(error, "in, out: %s %s does not take the types %s to %s", dialect, op, in,
                        out);
}

static bool refuse_format(const ref_call *call, message *error) {
    message_set(error, "format: %s %s takes only", call->variant->dialect, ref_op_name(call->op));
    const char *separator = " ";
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++) {
        if (!ref_set_has(ref_formats_of(call->op, call->variant), format))
            continue;
        message_set(error, "%s%s%s", error->text, separator, ref_block_format_of(format)->name);
        separator = ", ";
    }
    if (call->format && call->format < REF_FORMAT_COUNT)
        message_set(error, "%s, and not %s", error->text, ref_block_format_of(call->format)->name);
    return false;
}

static bool unless_refused(const ref_call *call, ref_refusal refusal, size_t first,
                           message *error) {
    if (!refusal.reason)
        return true;
    if (refusal.field == REF_IN || refusal.field == REF_OUT)
        return refuse_types(call, error);
    if (refusal.field == REF_FORMAT && ref_has_blocks(call->op))
        return refuse_format(call, error);
    const ref_field_info *field = ref_field_of(refusal.field);
    message_set(error, "%s: %s", field->name, refusal.reason);
    if (refusal.field == REF_SHAPE && call->format && call->format < REF_FORMAT_COUNT)
        message_set(error, "%s; a block of %s has %zu elements", error->text,
                    ref_block_format_of(call->format)->name,
                    ref_block_format_of(call->format)->length);
    if (!refusal.blames_value)
        return false;
    const ref_tensor *values = &call->slots[refusal.field];
    const bool is_list = ref_op_of(call->op)->takes[refusal.field].grain != REF_SINGLE;
    message place = {""};
    if (is_list)
        message_set(
            &place, "[%zu]",
            first * (refusal.field == REF_X ? ref_block_format_of(call->format)->length : 1) +
                refusal.index);
    message_set(error, "%s; %s%s is %.10g", error->text, field->name, place.text,
                ref_get(values, refusal.index));
    if (field->role == REF_ROLE_ZERO_POINT)
        return message_fail(error, "%s, for %s", error->text,
                            ref_type_of(ref_zero_point_type(call, refusal.field))->name);
    if (!ref_type_of(values->type)->is_integer)
        message_set(error, "%s in %s", error->text, ref_type_of(values->type)->name);
    return false;
}

bool call_check(const ref_call *call, size_t first_channel, message *error) {
    return unless_refused(call, ref_check(call), first_channel, error);
}

bool call_check_attributes(const ref_call *call, message *error) {
    return unless_refused(call, ref_check_attributes(call), 0, error);
}

ref_result result_allocate(const ref_call *call) {
    ref_result result = {0};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (ref_gives(call, slot))
            result.slots[slot] = tensor_for(call, slot, ref_op_of(call->op)->gives[slot]);
    return result;
}

ref_result result_of(const ref_call *call) {
    const ref_result result = result_allocate(call);
    ref_evaluate(call, &result);
    return result;
}

ref_result result_copy(const ref_result *result) {
    ref_result copy = *result;
    copy_data(copy.slots);
    return copy;
}

void result_free(ref_result *result) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        tensor_free(&result->slots[slot]);
}
