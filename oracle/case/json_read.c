#include "case/json.h"
#include "case/json_values.h"
#include "case/names.h"

#include <string.h>

/* An empty tensor can name any number of channels in a few bytes, and each has a result. */
enum { MAX_EMPTY_CHANNELS = 1 << 16 };

#define OP(name) (1U << REF_##name)

enum {
    FLOAT_SIDE = OP(QUANTIZE) | OP(DEQUANTIZE),
    INTEGER_SIDE = OP(RESCALE) | OP(REQUANTIZE),
    GIVES_Y = FLOAT_SIDE | INTEGER_SIDE | OP(DYNAMIC_QUANTIZE),
    TAKES_X = GIVES_Y | OP(MIN_MAX),
    EVERY_OP = OP(OP_COUNT) - 1
};

static const struct {
    const char *key;
    unsigned ops;
} keys[] = {
    {"op", EVERY_OP},
    {"dialect", EVERY_OP & ~OP(MIN_MAX)},
    {"in", TAKES_X},
    {"out", GIVES_Y | OP(CHOOSE_PARAMS)},
    {"shape", TAKES_X},
    {"axis", TAKES_X},
    {"layout", TAKES_X},
    {"block", TAKES_X},
    {"x", TAKES_X},
    {"scale", FLOAT_SIDE | OP(REQUANTIZE)},
    {"zero_point", FLOAT_SIDE | INTEGER_SIDE},
    {"multiplier", OP(RESCALE)},
    {"shift", OP(RESCALE)},
    {"nudged_min", FLOAT_SIDE},
    {"nudged_max", FLOAT_SIDE},
    {"out_scale", OP(REQUANTIZE)},
    {"out_zero_point", INTEGER_SIDE},
    {"out_min", GIVES_Y},
    {"out_max", GIVES_Y},
    {"saturate", GIVES_Y},
    {"real", OP(SPLIT_MULTIPLIER)},
    {"min", OP(CHOOSE_PARAMS)},
    {"max", OP(CHOOSE_PARAMS)},
    {"how", EVERY_OP},
    {"expect", EVERY_OP},
    {"source", EVERY_OP},
    {"note", EVERY_OP},
};

static bool op_has_key(ref_op op, const char *key) {
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++)
        if (strcmp(keys[i].key, key) == 0)
            return keys[i].ops & (1U << op);
    return false;
}

static bool has(const json_t *object, const char *key) {
    return json_object_get(object, key) != NULL;
}

static bool unless_refused(const char *refusal, message *error) {
    return !refusal || message_fail(error, "%s", refusal);
}

static bool check_keys(const json_t *object, ref_op op, message *error) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value) {
        if (!op_has_key(op, key))
            return message_fail(error, "%.60s: not a field of %s", key, ref_op_name(op));
    }
    return true;
}

static bool read_type(const json_t *object, const char *key, ref_op op, ref_type *out,
                      message *error) {
    const char *name = NULL;
    return !op_has_key(op, key) ||
           (read_text(object, key, &name, error) && type_from_name(key, name, out, error));
}

/* The reference would refuse these too, but its messages are fixed and name no type. */
static bool check_types(const ref_call *call, message *error) {
    if (ref_has_types(call->op, call->dialect, call->in, call->out))
        return true;
    const char *in = ref_type_of(call->in)->name, *out = ref_type_of(call->out)->name;
    if (call->op == REF_MIN_MAX)
        return message_fail(error, "in: min_max does not take %s", in);
    const char *op = ref_op_name(call->op), *dialect = ref_dialect_name(call->dialect);
    if (call->op == REF_CHOOSE_PARAMS)
        return message_fail(error, "out: %s %s does not take %s", dialect, op, out);
    return message_fail(error, "in, out: %s %s does not take the types %s to %s", dialect, op, in,
                        out);
}

static bool read_names(const json_t *object, ref_call *call, message *error) {
    const char *name = NULL;
    if (!read_text(object, "op", &name, error) || !op_from_name(name, &call->op, error) ||
        !check_keys(object, call->op, error))
        return false;
    if (op_has_key(call->op, "dialect") &&
        !(read_text(object, "dialect", &name, error) &&
          dialect_from_name("dialect", call->op, name, &call->dialect, error)))
        return false;
    return read_type(object, "in", call->op, &call->in, error) &&
           read_type(object, "out", call->op, &call->out, error) && check_types(call, error);
}

/* Leaves `out` as it is if the key is missing. */
static bool read_optional_int(const json_t *object, const char *key, int32_t *out, message *error) {
    double value = *out;
    if (has(object, key) && !read_number(object, key, REF_I32, &value, error))
        return false;
    *out = (int32_t)value;
    return true;
}

static bool read_shape(const json_t *object, ref_call *call, message *error) {
    const json_t *shape = json_object_get(object, "shape");
    if (!json_is_array(shape))
        return message_fail(error, "shape: %s", shape ? "must be an array" : "missing");
    call->rank = json_array_size(shape);
    for (size_t i = 0; i < call->rank && i < REF_MAX_RANK; i++)
        if (!read_size(json_array_get(shape, i), "shape", &call->shape[i], error))
            return false;
    return true;
}

static bool read_layout(const json_t *object, ref_call *call, message *error) {
    if (has(object, "block") &&
        !read_size(json_object_get(object, "block"), "block", &call->block, error))
        return false;
    if (has(object, "layout")) {
        const char *name = NULL;
        if (has(object, "axis"))
            return message_fail(error, "layout: takes the place of axis, so give only one");
        return read_text(object, "layout", &name, error) &&
               layout_from_name(name, &call->layout, error);
    }
    call->layout = has(object, "axis") ? REF_PER_AXIS : REF_PER_TENSOR;
    return read_optional_int(object, "axis", &call->axis, error);
}

static bool read_output_params(const json_t *object, ref_call *call, message *error) {
    const json_t *saturate = json_object_get(object, "saturate");
    if (saturate && !json_is_boolean(saturate))
        return message_fail(error, "saturate: must be true or false");
    call->no_saturate = json_is_false(saturate);
    call->has_clamp = has(object, "out_min") || has(object, "out_max");
    if (call->has_clamp && ref_type_of(call->out)->is_integer) {
        call->out_min = (int32_t)ref_type_of(call->out)->min;
        call->out_max = (int32_t)ref_type_of(call->out)->max;
    }
    return read_optional_int(object, "out_min", &call->out_min, error) &&
           read_optional_int(object, "out_max", &call->out_max, error) &&
           read_optional_int(object, "out_zero_point", &call->out_zero_point, error) &&
           (call->op != REF_REQUANTIZE ||
            read_number(object, "out_scale", REF_F32, &call->out_scale, error));
}

static const char *one_for(const ref_call *call) {
    if (call->layout == REF_PER_TENSOR)
        return "there is no axis";
    return call->block > 0 ? "one for each block" : "one for each channel of the axis";
}

bool call_check_length(const ref_call *call, const char *key, size_t length, message *error) {
    const bool serves_all = strcmp(key, "zero_point") == 0 && length == 1;
    return serves_all || check_count(key, length, ref_channel_count(call), one_for(call), error);
}

static bool read_params(const json_t *object, ref_call *call, message *error) {
    call->has_nudged = has(object, "nudged_min") || has(object, "nudged_max");
    const param_fields fields = call_fields(call);
    const size_t count = ref_channel_count(call);
    for (size_t f = 0; f < fields.count; f++) {
        const char *name = fields.items[f].name;
        if (!has(object, name) && strcmp(name, "zero_point") != 0)
            return message_fail(error, "%s: missing", name);
        if (!call_check_length(call, name, list_length(json_object_get(object, name)), error))
            return false;
    }
    call->param_count = count;
    call->params = allocate(count, sizeof(ref_params));
    for (size_t f = 0; f < fields.count; f++)
        if (has(object, fields.items[f].name) &&
            !read_field(object, &fields.items[f], call->params, count, error))
            return false;
    return true;
}

/* The index of the first set of parameters that is refused on its own, or else their count. */
static size_t first_refused(const ref_call *call) {
    ref_call one = *call;
    one.layout = REF_PER_TENSOR;
    one.axis = 0;
    one.block = 0;
    one.param_count = 1;
    while (one.params < call->params + call->param_count && !ref_refusal(&one))
        one.params++;
    return (size_t)(one.params - call->params);
}

/* The reference's messages are fixed, so this adds the entry at fault and its rounded value. */
bool call_check_params(const ref_call *call, size_t first, message *error) {
    if (unless_refused(ref_refusal(call), error))
        return true;
    const size_t index = first_refused(call);
    const param_fields fields = call_fields(call);
    for (size_t f = 0; f < fields.count && index < call->param_count; f++) {
        const param_field *field = &fields.items[f];
        if (strncmp(error->text, field->name, strlen(field->name)) != 0)
            continue;
        message_set(error, "%s; %s[%zu] is %.10g", error->text, field->name, first + index,
                    field_get(field, &call->params[index]));
        if (field->type != REF_I32)
            message_set(error, "%s in %s", error->text, ref_type_of(field->type)->name);
        if (strcmp(field->name, "zero_point") == 0)
            message_set(error, "%s, for %s", error->text,
                        ref_type_of(call->op == REF_QUANTIZE ? call->out : call->in)->name);
    }
    return false;
}

static bool read_tensor_call(const json_t *object, ref_call *call, message *error) {
    if (!read_shape(object, call, error) || !read_layout(object, call, error) ||
        !read_output_params(object, call, error) || !unless_refused(ref_form_refusal(call), error))
        return false;
    if (op_takes_params(call->op))
        return read_params(object, call, error) && call_check_params(call, 0, error);
    if (ref_element_count(call) == 0 && ref_channel_count(call) > MAX_EMPTY_CHANNELS)
        return message_fail(error, "shape: an empty tensor may have at most %d channels",
                            MAX_EMPTY_CHANNELS);
    return true;
}

static bool read_call(const json_t *object, ref_call *call, message *error) {
    if (!json_is_object(object))
        return message_fail(error, "a case must be a JSON object");
    if (!read_names(object, call, error))
        return false;
    switch (call->op) {
    case REF_SPLIT_MULTIPLIER:
        return read_number(object, "real", REF_F64, &call->real, error) &&
               unless_refused(ref_refusal(call), error);
    case REF_CHOOSE_PARAMS:
        return read_number(object, "min", REF_F32, &call->min, error) &&
               read_number(object, "max", REF_F32, &call->max, error) &&
               unless_refused(ref_refusal(call), error);
    default:
        return read_tensor_call(object, call, error);
    }
}

bool call_from_json(const json_t *object, ref_call *out, message *error) {
    *out = (ref_call){0};
    if (read_call(object, out, error))
        return true;
    call_free(out);
    return false;
}

static bool check_tensor_length(const json_t *object, const char *key, const ref_call *call,
                                message *error) {
    return check_length(object, key, ref_element_count(call), "flat, to fill the shape", error);
}

static bool read_x(const json_t *object, ref_call *call, message *error) {
    if (!op_takes_tensor(call->op))
        return true;
    if (!check_tensor_length(object, "x", call, error))
        return false;
    call->x = allocate(ref_bytes(call->in, ref_element_count(call)), 1);
    return read_tensor(object, "x", call->in, call->x, error) &&
           (op_takes_params(call->op) || unless_refused(ref_refusal(call), error));
}

bool result_from_json(const ref_call *call, const json_t *object, ref_result *out, message *error) {
    if (!json_is_object(object))
        return message_fail(error, "a result must be a JSON object");
    if (op_gives_tensor(call->op) && !(check_tensor_length(object, "y", call, error) &&
                                       read_tensor(object, "y", call->out, out->y, error)))
        return false;
    const param_fields fields = result_fields(call);
    for (size_t f = 0; f < fields.count; f++)
        if (!check_length(object, fields.items[f].name, out->param_count, one_for(call), error) ||
            !read_field(object, &fields.items[f], out->params, out->param_count, error))
            return false;
    return true;
}

bool result_is_exact(const ref_call *call, const json_t *object, message *why) {
    const param_fields fields = result_fields(call);
    for (size_t f = 0; f < fields.count; f++)
        if (!list_is_exact(object, fields.items[f].name, fields.items[f].type, why))
            return false;
    return !op_gives_tensor(call->op) || list_is_exact(object, "y", call->out, why);
}

static bool result_has_key(const ref_call *call, const char *key) {
    const param_fields fields = result_fields(call);
    for (size_t f = 0; f < fields.count; f++)
        if (strcmp(fields.items[f].name, key) == 0)
            return true;
    return op_gives_tensor(call->op) && strcmp(key, "y") == 0;
}

static bool read_expect(const json_t *object, test_case *item, message *error) {
    json_t *expect = json_object_get(object, "expect");
    if (!expect)
        return true;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(expect, key, value) {
        if (!result_has_key(&item->call, key))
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

static bool case_from_json(const json_t *object, test_case *out, message *error) {
    *out = (test_case){0};
    if (read_call(object, &out->call, error) && read_x(object, &out->call, error) &&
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
