#include "case/json_values.h"

#include "case/json.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse(const json_t *value, double *out) {
    *out = json_number_value(value);
    return json_is_number(value) ||
           (json_is_string(value) &&
            non_finite_from_text(json_string_value(value), json_string_length(value), out));
}

static const json_t *list_item(const json_t *list, size_t index) {
    return json_is_array(list) ? json_array_get(list, index) : list;
}

static double with_digits(double value, int digits) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

/* Whether `given` is how the f32 `value` is printed: in the fewest digits that read back as it, or
 * in the nine that C programs use for every f32. */
static bool is_decimal_of(double given, double value) {
    int digits = 1;
    while (digits < FLT_DECIMAL_DIG && (float)with_digits(value, digits) != value)
        digits++;
    return value != 0 && isfinite(value) &&
           (given == with_digits(given, digits) || given == with_digits(value, FLT_DECIMAL_DIG));
}

static bool is_value_of(ref_type type, double given) {
    const ref_type_info *info = ref_type_of(type);
    if (info->is_integer)
        return given >= info->min && given <= info->max && given == floor(given);
    const double value = ref_round_to(type, given);
    if (isnan(given))
        return isnan(value);
    return (value == given && !signbit(value) == !signbit(given)) ||
           (type == REF_F32 && is_decimal_of(given, value));
}

bool list_is_exact(const json_t *object, const char *key, ref_type type, message *why) {
    const json_t *list = json_object_get(object, key);
    double given = 0;
    for (size_t i = 0; i < list_length(list); i++)
        if (parse(list_item(list, i), &given) && !is_value_of(type, given))
            return message_fail(why, "%s[%zu] is %.17g, which is not a value of %s", key, i, given,
                                ref_type_of(type)->name);
    return true;
}

/* A float is rounded to its type, but nothing is saturated, and no integer is rounded. */
static bool read_value(const json_t *value, ref_type type, double *out, message *why) {
    const ref_type_info *info = ref_type_of(type);
    double given = 0;
    if (!parse(value, &given))
        return message_fail(why, "must be a number%s",
                            info->is_integer ? "" : ", \"nan\", \"inf\" or \"-inf\"");
    const bool inside = given >= info->min && given <= info->max;
    if (info->is_integer) {
        if (!is_value_of(type, given))
            return message_fail(why, "%.17g is not a value of %s", given, info->name);
        if (fabs(given) >= 0x1p53)
            return message_fail(why, "write an integer of 2^53 or more as a string of digits");
        *out = given + 0.0;
        return true;
    }
    *out = ref_round_to(type, given);
    if (!inside && isfinite(*out) && isfinite(ref_round_to(type, INFINITY)))
        return message_fail(why, "%.17g is not a value of %s", given, info->name);
    return true;
}

static const json_t *require(const json_t *object, const char *key, message *error) {
    const json_t *value = json_object_get(object, key);
    if (!value)
        message_set(error, "%s: missing", key);
    return value;
}

bool read_text(const json_t *object, const char *key, const char **out, message *error) {
    const json_t *value = require(object, key, error);
    if (!value)
        return false;
    *out = json_string_value(value);
    return *out || message_fail(error, "%s: must be a string", key);
}

bool read_number(const json_t *object, const char *key, ref_type type, double *out,
                 message *error) {
    const json_t *value = require(object, key, error);
    if (json_array_size(value) == 1)
        value = json_array_get(value, 0);
    return value &&
           (read_value(value, type, out, error) || message_fail(error, "%s: %s", key, error->text));
}

size_t list_length(const json_t *list) {
    return json_is_array(list) ? json_array_size(list) : 1;
}

static bool read_item(const json_t *list, const char *key, size_t index, ref_type type, double *out,
                      message *error) {
    return read_value(list_item(list, index), type, out, error) ||
           message_fail(error, "%s[%zu]: %s", key, index, error->text);
}

/* Stores an item such as "nan:0x7fa00001". False if it is not the bits of a NaN of this type. */
static bool read_nan_bits(const json_t *item, ref_type type, void *tensor, size_t index) {
    const char *text = json_string_value(item);
    if (!text || strncmp(text, "nan:0x", 6) != 0)
        return false;
    char *end = NULL;
    const uint64_t bits = strtoull(text + 4, &end, 16);
    ref_store_bits(type, tensor, index, bits);
    return *end == '\0' && ref_load_bits(type, tensor, index) == bits &&
           isnan(ref_load(type, tensor, index));
}

static bool read_long_integer(const json_t *item, const ref_tensor *tensor, size_t index) {
    const char *text = json_string_value(item);
    if (!text || tensor->type != REF_I64)
        return false;
    char *end = NULL;
    errno = 0;
    ref_store_bits(REF_I64, tensor->data, index, (uint64_t)strtoll(text, &end, 10));
    return end != text && *end == '\0' && errno == 0;
}

bool read_tensor(const json_t *object, const char *key, const ref_tensor *tensor, message *error) {
    const json_t *list = json_object_get(object, key);
    const size_t length = list_length(list);
    for (size_t i = 0; i < (length == 1 ? tensor->count : length); i++) {
        double value = 0;
        if (read_nan_bits(list_item(list, i % length), tensor->type, tensor->data, i) ||
            read_long_integer(list_item(list, i % length), tensor, i))
            continue;
        if (!read_item(list, key, i % length, tensor->type, &value, error))
            return false;
        ref_store(tensor->type, tensor->data, i, value);
    }
    return true;
}

bool read_hex(const char *key, const json_t *text, uint8_t *bytes, size_t *count, message *error) {
    const char *start = json_string_value(text), *end = start + json_string_length(text);
    *count = 0;
    for (const char *at = start; at < end; at++) {
        if (isspace((unsigned char)*at))
            continue;
        if (!isxdigit((unsigned char)at[0]) || !isxdigit((unsigned char)at[1]))
            return message_fail(error,
                                "%s: must be pairs of hex digits, but has none at character %td",
                                key, at - start + 1);
        if (bytes)
            bytes[*count] = (uint8_t)strtoul((const char[]){at[0], at[1], '\0'}, NULL, 16);
        ++*count;
        at++;
    }
    return true;
}

bool read_size(const json_t *value, const char *key, size_t *out, message *error) {
    const double size = json_is_number(value) ? json_number_value(value) : -1;
    if (size < 0 || size >= 0x1p53 || size != floor(size))
        return message_fail(error, "%s: takes whole numbers from 0 to 2^53 - 1", key);
    *out = (size_t)size;
    return true;
}
