#include "case/json.h"
#include "case/json_values.h"
#include "case/names.h"

#include <stdlib.h>
#include <string.h>

/* An empty tensor can name any number of channels in a few bytes, and each has a result. */
enum { MAX_EMPTY_CHANNELS = 1 << 16 };

static bool has(const json_t *object, const char *key) {
    return json_object_get(object, key) != NULL;
}

static bool is_key_of(ref_op op, const char *key) {
    static const char *const of_any_case[] = {"op", "how", "expect", "source", "note"};
    for (size_t i = 0; i < sizeof of_any_case / sizeof *of_any_case; i++)
        if (strcmp(key, of_any_case[i]) == 0)
            return true;
    const ref_field field = field_named(key);
    return field < REF_FIELD_COUNT ? ref_op_takes(op, field)
                                   : ref_has_dialects(op) && strcmp(key, "dialect") == 0;
}

static bool read_op_and_dialect(const json_t *object, ref_call *call, message *error) {
    const char *name = NULL;
    if (!json_is_object(object))
        return message_fail(error, "a case must be a JSON object");
    if (!read_text(object, "op", &name, error) || !op_from_name(name, &call->op, error))
        return false;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, name, value) {
        if (!is_key_of(call->op, name))
            return message_fail(error, "%.60s: not a field of %s", name, ref_op_name(call->op));
    }
    call->variant = ref_op_of(call->op)->variants;
    return !ref_has_dialects(call->op) ||
           (read_text(object, "dialect", &name, error) &&
            dialect_from_name("dialect", call->op, name, &call->variant, error));
}

static bool read_shape(const json_t *list, ref_field field, ref_call *call, message *error) {
    const char *key = ref_field_of(field)->name;
    if (!json_is_array(list))
        return message_fail(error, "%s: must be an array", key);
    if (json_array_size(list) > REF_MAX_RANK)
        return message_fail(error, "%s: the rank is above %d", key, REF_MAX_RANK);
    for (size_t i = 0; i < json_array_size(list); i++) {
        size_t size = 0;
        if (!read_size(json_array_get(list, i), key, &size, error))
            return false;
        ref_assign(call, field, i, (double)size);
    }
    return true;
}

static bool read_list(const json_t *object, ref_field field, ref_call *call, message *error) {
    const char *key = ref_field_of(field)->name;
    const size_t length = json_array_size(json_object_get(object, key));
    int32_t values[REF_MAX_RANK];
    if (length == 0 || length > REF_MAX_RANK)
        return message_fail(error, "%s: must be an array of 1 to %d integers", key, REF_MAX_RANK);
    if (!read_tensor(object, key, &(ref_tensor){REF_I32, length, values}, error))
        return false;
    for (size_t i = 0; i < length; i++)
        ref_assign(call, field, i, values[i]);
    return true;
}

static bool read_attribute(const json_t *object, ref_field field, ref_call *call, message *error) {
    const char *key = ref_field_of(field)->name, *name = NULL;
    const ref_role role = ref_field_of(field)->role;
    const json_t *given = json_object_get(object, key);
    if (!given)
        return !ref_is_required(call->op, field) || message_fail(error, "%s: missing", key);
    if (role == REF_ROLE_SHAPE)
        return read_shape(given, field, call, error);
    if (role == REF_ROLE_LIST)
        return read_list(object, field, call, error);
    if (role == REF_ROLE_LAYOUT && has(object, "axis"))
        return message_fail(error, "layout: takes the place of axis, so give only one");
    if (role == REF_ROLE_LAYOUT)
        return read_text(object, key, &name, error) && layout_from_name(name, &call->layout, error);
    if (role == REF_ROLE_FORMAT)
        return read_text(object, key, &name, error) &&
               format_from_name(key, name, &call->format, error);
    double value = json_is_true(given);
    bool valid = false;
    if (role == REF_ROLE_TYPE) {
        ref_type type = REF_NO_TYPE;
        valid = read_text(object, key, &name, error) && type_from_name(key, name, &type, error);
        value = type;
    } else if (role == REF_ROLE_SIZE) {
        size_t size = 0;
        valid = read_size(given, key, &size, error);
        value = (double)size;
    } else if (role == REF_ROLE_AXIS) {
        valid = read_number(object, key, REF_I32, &value, error);
    } else {
        valid = json_is_boolean(given) || message_fail(error, "%s: must be true or false", key);
    }
    if (valid)
        ref_assign(call, field, 0, value);
    return valid;
}

static const char *what_counts(const ref_call *call, ref_grain grain) {
    if (grain == REF_EACH_ELEMENT)
        return "flat, to fill the shape";
    if (grain == REF_EACH_WEIGHT)
        return "flat, to fill w_shape";
    if (grain == REF_EACH_OUTPUT)
        return "flat, to fill the output";
    if (grain == REF_EACH_BLOCK || grain == REF_EACH_BYTE)
        return grain == REF_EACH_BLOCK ? "one for each block" : "whole blocks, to fill the shape";
    if (grain <= REF_LIST_OF_ONE)
        return "one for the whole tensor";
    if (ref_has_weights(call->op))
        return "one for each output channel";
    if (call->layout == REF_PER_TENSOR)
        return "there is no axis";
    return call->block > 0 ? "one for each block" : "one for each channel of the axis";
}

static bool check_length(const ref_call *call, ref_field slot, ref_use use, size_t length,
                         message *error) {
    const size_t count = ref_grain_count(call, use.grain);
    return length == count ||
           message_fail(error, "%s: needs %zu %s%s (%s), but has %zu", ref_field_of(slot)->name,
                        count, slot == REF_BYTES ? "byte" : "value", count == 1 ? "" : "s",
                        what_counts(call, use.grain), length);
}

bool call_check_length(const ref_call *call, ref_field slot, size_t length, message *error) {
    if (length != 1 && ref_must_share(call, slot))
        return message_fail(error, "%s: must be one value when there is a w_scale, but has %zu",
                            ref_field_of(slot)->name, length);
    return (length == 1 && ref_may_share(call, slot)) ||
           check_length(call, slot, ref_op_of(call->op)->takes[slot], length, error);
}

static bool is_hex(ref_field slot, const json_t *list) {
    return slot == REF_BYTES && json_is_string(list);
}

static bool count_values(ref_field slot, const json_t *list, size_t *count, message *error) {
    *count = list_length(list);
    return !is_hex(slot, list) || read_hex(ref_field_of(slot)->name, list, NULL, count, error);
}

static bool read_values(const json_t *object, ref_field slot, const ref_tensor *values,
                        message *error) {
    const char *key = ref_field_of(slot)->name;
    const json_t *list = json_object_get(object, key);
    return is_hex(slot, list) ? read_hex(key, list, values->data, &(size_t){0}, error)
                              : read_tensor(object, key, values, error);
}

/* A key that belongs to another way of holding blocks says more than the one that is then missing.
 */
static bool check_block_keys(const json_t *object, const ref_call *call, message *error) {
    for (ref_field slot = 0; ref_has_blocks(call->op) && slot < REF_SLOT_COUNT; slot++)
        if (has(object, ref_field_of(slot)->name) && !ref_takes(call, slot))
            return message_fail(error, "%s: not a field of %s in dialect %s",
                                ref_field_of(slot)->name, ref_block_format_of(call->format)->name,
                                call->variant->dialect);
    return true;
}

/* It checks the list's length before it allocates, since a shape may ask for any amount. */
static bool read_slot(const json_t *object, ref_field slot, ref_call *call, message *error) {
    const ref_field_info *field = ref_field_of(slot);
    const ref_need need = ref_op_of(call->op)->takes[slot].need;
    const json_t *list = json_object_get(object, field->name);
    const bool has_partner = has(object, ref_field_of(ref_partner_of(slot))->name);
    if (!list && ((ref_requires(call, slot) && need != REF_DEFAULTED) ||
                  (has_partner && field->role != REF_ROLE_CLAMP)))
        return message_fail(error, "%s: missing", field->name);
    size_t length = 0;
    if (list &&
        !(count_values(slot, list, &length, error) && call_check_length(call, slot, length, error)))
        return false;
    if ((list || need == REF_DEFAULTED) && !ref_is_given(call, slot))
        call_add(call, slot);
    if (length > 1 && call->slots[slot].count == 1)
        call_resize(call, slot, false);
    return !list || read_values(object, slot, &call->slots[slot], error);
}

/* Reads the slots before `end`. */
static bool read_call(const json_t *object, ref_field end, ref_call *call, message *error) {
    bool valid = read_op_and_dialect(object, call, error);
    for (ref_field field = REF_SLOT_COUNT; valid && field < REF_FIELD_COUNT; field++)
        valid = read_attribute(object, field, call, error);
    valid = valid && call_check_attributes(call, error) && check_block_keys(object, call, error);
    if (valid && !ref_is_layer(call->op) &&
        (ref_op_of(call->op)->reduce || has(object, "w_scale")) && ref_element_count(call) == 0 &&
        ref_channel_count(call) > MAX_EMPTY_CHANNELS)
        return message_fail(error, "shape: an empty tensor may have at most %d channels",
                            MAX_EMPTY_CHANNELS);
    /* The length of `x` bounds what one value for all channels may grow to, and `w_scale` says how
     * many values `scale` has. */
    const json_t *x = end > REF_X ? json_object_get(object, "x") : NULL;
    valid = valid && (!x || call_check_length(call, REF_X, list_length(x), error)) &&
            (!has(object, "w_scale") || read_slot(object, REF_W_SCALE, call, error));
    for (ref_field slot = 0; valid && slot < end; slot++)
        valid = !ref_op_takes(call->op, slot) || read_slot(object, slot, call, error);
    return valid && call_check(call, 0, error);
}

bool call_from_json(const json_t *object, ref_call *out, message *error) {
    *out = (ref_call){0};
    if (read_call(object, REF_X, out, error))
        return true;
    call_free(out);
    return false;
}

bool result_from_json(const ref_call *call, const json_t *object, ref_result *out, message *error) {
    if (!json_is_object(object))
        return message_fail(error, "a result must be a JSON object");
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const char *key = ref_field_of(slot)->name;
        if (!ref_gives(call, slot))
            continue;
        if (!has(object, key))
            return message_fail(error, "%s: missing", key);
        size_t length = 0;
        if (!count_values(slot, json_object_get(object, key), &length, error) ||
            !check_length(call, slot, ref_op_of(call->op)->gives[slot], length, error) ||
            !read_values(object, slot, &out->slots[slot], error))
            return false;
    }
    return true;
}

bool result_is_exact(const ref_call *call, const json_t *object, message *why) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (ref_gives(call, slot) &&
            !list_is_exact(object, ref_field_of(slot)->name, ref_slot_type(call, slot), why))
            return false;
    return true;
}

static bool read_expect(const json_t *object, test_case *item, message *error) {
    json_t *expect = json_object_get(object, "expect");
    if (!expect)
        return true;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(expect, key, value) {
        if (!ref_is_slot(field_named(key)) || !ref_gives(&item->call, field_named(key)))
            return message_fail(error, "expect: %.60s: not a field of this result", key);
    }
    if (!result_is_exact(&item->call, expect, error))
        item->expect_flaw = copy_text(error->text);
    item->expect = result_allocate(&item->call);
    item->has_expect = result_from_json(&item->call, expect, &item->expect, error);
    return item->has_expect || message_fail(error, "expect: %s", error->text);
}

static bool read_free_text(const json_t *object, const char *key, char **out, message *error) {
    const char *text = NULL;
    if (!has(object, key) || json_is_null(json_object_get(object, key)))
        return true;
    if (!read_text(object, key, &text, error))
        return false;
    *out = copy_text(text);
    return true;
}

void case_free(test_case *item) {
    call_free(&item->call);
    result_free(&item->expect);
    free(item->expect_flaw);
    free(item->source);
    free(item->note);
    *item = (test_case){0};
}

static bool case_from_json(const json_t *object, test_case *out, message *error) {
    *out = (test_case){0};
    if (read_call(object, REF_SLOT_COUNT, &out->call, error) &&
        how_from_json(json_object_get(object, "how"), out, error) &&
        read_expect(object, out, error) && read_free_text(object, "source", &out->source, error) &&
        read_free_text(object, "note", &out->note, error))
        return true;
    case_free(out);
    return false;
}

bool case_from_text(const char *text, size_t length, test_case *out, message *error) {
    *out = (test_case){0};
    json_t *object = json_from_text(text, length, error);
    const bool read = object && case_from_json(object, out, error);
    json_decref(object);
    return read;
}
