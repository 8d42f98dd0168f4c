#include "case/json.h"
#include "case/json_values.h"
#include "case/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

json_t *value_to_json(ref_type type, double value) {
    if (ref_type_of(type)->is_integer)
        return json_integer((json_int_t)value);
    if (isnan(value))
        return json_string("nan");
    if (isinf(value))
        return json_string(value > 0 ? "inf" : "-inf");
    return json_real(value);
}

/* Many readers of JSON keep only a double, so an integer beyond 2^53 goes in a string. */
static json_t *element_to_json(const ref_tensor *tensor, size_t index) {
    const double value = ref_get(tensor, index);
    if (tensor->type == REF_I64 && fabs(value) >= 0x1p53)
        return json_sprintf("%" PRId64, (int64_t)ref_load_bits(REF_I64, tensor->data, index));
    return value_to_json(tensor->type, value);
}

static json_t *tensor_to_json(const ref_tensor *tensor, bool as_list) {
    if (!as_list)
        return value_to_json(tensor->type, ref_get(tensor, 0));
    json_t *list = json_array();
    for (size_t i = 0; i < tensor->count; i++)
        json_array_append_new(list, element_to_json(tensor, i));
    return list;
}

static json_t *bytes_to_json(const ref_tensor *bytes) {
    static const char digits[] = "0123456789abcdef";
    char *text = allocate(2 * bytes->count + 1, 1);
    for (size_t i = 0; i < bytes->count; i++) {
        text[2 * i] = digits[((const uint8_t *)bytes->data)[i] / 16];
        text[2 * i + 1] = digits[((const uint8_t *)bytes->data)[i] % 16];
    }
    json_t *hex = json_string(text);
    free(text);
    return hex;
}

static void put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_string(text));
}

json_t *attribute_to_json(ref_field attribute, double value) {
    const ref_role role = ref_field_of(attribute)->role;
    if (role == REF_ROLE_TYPE)
        return json_string(ref_type_of((ref_type)value)->name);
    if (role == REF_ROLE_FORMAT)
        return json_string(ref_block_format_of((ref_block_format)value)->name);
    if (role == REF_ROLE_LAYOUT)
        return json_string(layout_name((ref_layout)value));
    return role == REF_ROLE_FLAG || role == REF_ROLE_NEGATED_FLAG ? json_boolean(value != 0)
                                                                  : json_integer((json_int_t)value);
}

static json_t *field_to_json(const ref_call *call, ref_field field) {
    if (ref_must_share(call, field))
        return json_pack("[f]", call->scale.count ? ref_get(&call->scale, 0) : 1);
    if (field == REF_BYTES)
        return bytes_to_json(&call->bytes);
    if (ref_is_slot(field))
        return tensor_to_json(&call->slots[field],
                              ref_op_of(call->op)->takes[field].grain != REF_SINGLE);
    if (!ref_is_list(field))
        return attribute_to_json(field, ref_value(call, field, 0));
    json_t *list = json_array();
    for (size_t i = 0; i < ref_length(call, field); i++)
        json_array_append_new(list, attribute_to_json(field, ref_value(call, field, i)));
    return list;
}

json_t *call_to_json(const ref_call *call) {
    const ref_type_info *out = ref_type_of(call->out);
    const bool may_overflow = ref_takes(call, REF_SATURATE) && !out->is_integer && out->bits == 8;
    json_t *object = json_object();
    put_text(object, "op", ref_op_name(call->op));
    put_text(object, "dialect", call->variant->dialect);
    for (int i = 0; i < REF_FIELD_COUNT; i++) {
        const ref_field field = (REF_SLOT_COUNT + i) % REF_FIELD_COUNT; /* attributes first */
        if (ref_is_given(call, field) || (field == REF_SATURATE && may_overflow))
            json_object_set_new(object, ref_field_of(field)->name, field_to_json(call, field));
    }
    return object;
}

/* "nan" reads as one NaN of the type, so the others get their bits. */
static void spell_out_nans(json_t *list, const ref_tensor *values) {
    uint64_t usual = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!isnan(ref_get(values, i)))
            continue;
        ref_store(values->type, &usual, 0, NAN);
        const uint64_t bits = ref_load_bits(values->type, values->data, i);
        if (bits != ref_load_bits(values->type, &usual, 0))
            json_array_set_new(list, i, json_sprintf("nan:0x%" PRIx64, bits));
    }
}

json_t *case_to_json(const test_case *item) {
    json_t *object = call_to_json(&item->call);
    spell_out_nans(json_object_get(object, "x"), &item->call.x);
    spell_out_nans(json_object_get(object, "scale"), &item->call.scale);
    json_t *how = how_to_json(item);
    if (json_object_size(how))
        json_object_set(object, "how", how);
    json_decref(how);
    if (item->has_expect)
        json_object_set_new(object, "expect", result_to_json(&item->call, &item->expect));
    put_text(object, "note", item->note);
    put_text(object, "source", item->source);
    return object;
}

json_t *result_to_json(const ref_call *call, const ref_result *result) {
    json_t *object = json_object();
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const ref_tensor *values = &result->slots[slot];
        const bool is_list = slot == REF_Y || call->layout != REF_PER_TENSOR ||
                             ref_op_of(call->op)->gives[slot].grain == REF_EACH_BLOCK;
        if (values->data)
            json_object_set_new(object, ref_field_of(slot)->name,
                                slot == REF_BYTES ? bytes_to_json(values)
                                                  : tensor_to_json(values, is_list));
    }
    return object;
}

bool json_write_line(FILE *stream, json_t *value) {
    const bool written = json_dumpf(value, stream, JSON_COMPACT) == 0 &&
                         fputc('\n', stream) != EOF && fflush(stream) == 0;
    json_decref(value);
    return written;
}
