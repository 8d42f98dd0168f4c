/* A case's `how`. Only what differs from the plain way is written. */
#include "case/json_values.h"

#include <string.h>

#define MEMBER(name, type, count, max) {#name, offsetof(modifiers, name), type, count, max}

static const modifier_info members[] = {
    MEMBER(guard_before, REF_U8, 1, 1),
    MEMBER(x_offset, REF_U8, 1, UINT8_MAX),
    MEMBER(y_offset, REF_U8, 1, UINT8_MAX),
    MEMBER(in_place, REF_U8, 1, 1),
    MEMBER(one_call, REF_U8, 1, 1),
    MEMBER(splits, REF_U16, MODIFIER_SPLITS, UINT16_MAX),
    MEMBER(reverse_ranges, REF_U8, 1, 1),
    MEMBER(rounding, REF_U8, 1, UINT8_MAX),
    MEMBER(flush_to_zero, REF_U8, 1, 1),
    MEMBER(traps, REF_U8, 1, 1),
    MEMBER(sticky_flags, REF_U8, 1, 1),
    MEMBER(x_row_padding, REF_U8, 1, UINT8_MAX),
    MEMBER(y_row_padding, REF_U8, 1, UINT8_MAX),
};

enum { MEMBER_COUNT = sizeof members / sizeof *members };

const modifier_info *modifier_at(size_t index) {
    return index < MEMBER_COUNT ? &members[index] : NULL;
}

const modifier_info *modifier_named(const char *key) {
    for (size_t m = 0; m < MEMBER_COUNT; m++)
        if (strcmp(members[m].key, key) == 0)
            return &members[m];
    return NULL;
}

/* The last byte of `x`, if its elements fill only the lowest `used` bits of it; else NULL. */
static uint8_t *partial_byte(const ref_call *call, size_t *used) {
    const size_t bits = call->x.count * ref_type_of(call->in)->bits;
    *used = bits % 8;
    return *used ? (uint8_t *)call->x.data + bits / 8 : NULL;
}

json_t *how_to_json(const test_case *item) {
    const modifiers *how = &item->how;
    json_t *object = json_object();
    size_t used = 0;
    const uint8_t *last = partial_byte(&item->call, &used);
    if (last && *last >> used)
        json_object_set_new(object, "spare_bits", json_integer(*last >> used));
    for (size_t m = 0; m < MEMBER_COUNT; m++) {
        json_t *list = json_array();
        bool is_plain = true;
        for (size_t i = 0; i < members[m].count; i++) {
            const json_int_t value = (json_int_t)ref_load_bits(
                members[m].type, (const char *)how + members[m].offset, i);
            json_array_append_new(list, members[m].max == 1 ? json_true() : json_integer(value));
            is_plain &= value == 0;
        }
        if (!is_plain)
            json_object_set(object, members[m].key,
                            members[m].count > 1 ? list : json_array_get(list, 0));
        json_decref(list);
    }
    return object;
}

static bool read_spare_bits(const json_t *object, const ref_call *call, message *error) {
    double bits = 0;
    size_t used = 0;
    uint8_t *last = partial_byte(call, &used);
    if (!read_number(object, "spare_bits", REF_U8, &bits, error))
        return false;
    if (last)
        *last |= (uint8_t)((unsigned)bits << used);
    return true;
}

static bool read_member(const json_t *object, const char *key, test_case *item, message *error) {
    if (strcmp(key, "spare_bits") == 0)
        return read_spare_bits(object, &item->call, error);
    const modifier_info *info = modifier_named(key);
    if (!info)
        return message_fail(error, "%.60s: not a way of calling", key);
    const json_t *value = json_object_get(object, key);
    char *member = (char *)&item->how + info->offset;
    if (info->max == 1) {
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value) || message_fail(error, "%s: must be true or false", key);
    }
    if (list_length(value) > info->count)
        return message_fail(error, "%s: has more values than %zu", key, info->count);
    return read_tensor(object, key, &(ref_tensor){info->type, list_length(value), member}, error);
}

bool how_from_json(const json_t *object, test_case *item, message *error) {
    if (object && !json_is_object(object))
        return message_fail(error, "how: must be an object");
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value) {
        if (!read_member(object, key, item, error))
            return message_fail(error, "how: %s", error->text);
    }
    return true;
}
