#include "engine/input.h"

#include "case/names.h"

#include <string.h>

/* Each `pass` function writes its value if the stream has a destination, and otherwise reads it. */
typedef struct byte_stream {
    const uint8_t *source;
    uint8_t *destination;
    size_t size, position;
} byte_stream;

static uint64_t pass(byte_stream *at, size_t width, uint64_t value) {
    const size_t start = at->position;
    at->position += width;
    uint64_t read = 0;
    for (size_t i = 0; i < width && at->position <= at->size; i++) {
        if (at->destination)
            at->destination[start + i] = (uint8_t)(value >> 8 * i);
        else if (at->source)
            read |= (uint64_t)at->source[start + i] << 8 * i;
    }
    return at->destination ? value : read;
}

static const char *pass_text(byte_stream *at, const char *text) {
    const size_t start = at->position;
    while (pass(at, 1, at->destination ? (uint8_t)text[at->position - start] : 0) != 0) {
    }
    return at->source && at->position <= at->size ? (const char *)at->source + start : "";
}

/* Packed types pass as whole bytes, which keeps their spare bits. */
static void pass_values(byte_stream *at, ref_tensor values) {
    const ref_type unit = ref_type_of(values.type)->bits < 8 ? REF_U8 : values.type;
    const size_t width = ref_bytes(unit, 1), count = ref_bytes(values.type, values.count) / width;
    for (size_t i = 0; i < count; i++) {
        if (at->destination)
            pass(at, width, ref_load_bits(unit, values.data, i));
        else
            ref_store_bits(unit, values.data, i, pass(at, width, 0));
    }
}

/* An attribute is stored as a list of f64, or, if it is a type, as an empty list of that type. */
static ref_tensor as_tensor(const ref_call *call, ref_field field, double room[REF_MAX_RANK]) {
    if (ref_is_slot(field))
        return call->slots[field];
    if (ref_field_of(field)->role == REF_ROLE_TYPE)
        return (ref_tensor){(ref_type)ref_value(call, field, 0), 0, room};
    for (size_t i = 0; i < ref_length(call, field); i++)
        room[i] = ref_value(call, field, i);
    return (ref_tensor){REF_F64, ref_length(call, field), room};
}

static void write_list(byte_stream *at, const char *name, ref_tensor values) {
    pass_text(at, name);
    pass_text(at, ref_type_of(values.type)->name);
    pass(at, 4, values.count);
    pass_values(at, values);
}

static void write_modifiers(byte_stream *at, modifiers how) {
    static const modifiers plain;
    const modifier_info *info = NULL;
    for (size_t i = 0; (info = modifier_at(i)); i++) {
        const ref_tensor values = {info->type, info->count, (char *)&how + info->offset};
        if (memcmp(values.data, &plain, ref_bytes(values.type, values.count)) != 0)
            write_list(at, info->key, values);
    }
}

size_t input_encode(const ref_call *call, modifiers how, uint8_t *bytes, size_t capacity) {
    byte_stream at = {.size = capacity};
    at.destination = bytes;
    pass(&at, 1, INPUT_VERSION);
    pass_text(&at, ref_op_name(call->op));
    pass_text(&at, dialect_name(call->variant));
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        double room[REF_MAX_RANK];
        if (ref_is_given(call, field))
            write_list(&at, ref_field_of(field)->name, as_tensor(call, field, room));
    }
    write_modifiers(&at, how);
    pass_text(&at, "");
    return at.position <= capacity ? at.position : 0;
}

static bool read_attribute(byte_stream *at, ref_call *call, ref_field field, ref_tensor values) {
    const ref_role role = ref_field_of(field)->role;
    if (role == REF_ROLE_TYPE) {
        ref_assign(call, field, 0, values.type);
        return values.count == 0;
    }
    if (values.type == REF_E8M0 || values.count > (ref_is_list(field) ? REF_MAX_RANK : 1))
        return false;
    double room[REF_MAX_RANK] = {0};
    values.data = room;
    pass_values(at, values);
    const ref_interval fitting = {role == REF_ROLE_AXIS || role == REF_ROLE_LIST ? INT32_MIN : 0,
                                  role == REF_ROLE_SIZE ? UINT32_MAX : INT32_MAX};
    size_t i = 0;
    for (; i < values.count && ref_contains(fitting, ref_get(&values, i)); i++)
        ref_assign(call, field, i, ref_get(&values, i));
    return i == values.count;
}

static bool read_modifier(byte_stream *at, modifiers *how, const modifier_info *info,
                          ref_tensor values) {
    if (!info || values.type != info->type || values.count > info->count)
        return false;
    for (size_t i = 0; i < values.count; i++)
        ref_store_bits(info->type, (char *)how + info->offset, i,
                       pass(at, ref_bytes(info->type, 1), 0) % (info->max + 1));
    return true;
}

static bool read_list(byte_stream *at, test_case *input, const char *name) {
    ref_call *call = &input->call;
    const ref_field field = field_named(name);
    const char *type = pass_text(at, "");
    ref_tensor values = {REF_FIRST_TYPE, pass(at, 4, 0), NULL};
    while (strcmp(ref_type_of(values.type)->name, type) != 0)
        if (values.type++ == REF_E8M0)
            return false;
    if (field == REF_FIELD_COUNT)
        return read_modifier(at, &input->how, modifier_named(name), values);
    if (!ref_is_slot(field))
        return read_attribute(at, call, field, values);
    if (ref_is_given(call, field) || values.count > INPUT_MAX_ELEMENTS)
        return false;
    values.data = allocate(ref_bytes(values.type, values.count), 1);
    call->slots[field] = values;
    pass_values(at, values);
    return true;
}

static bool read_version_2(const uint8_t *bytes, size_t size, test_case *input) {
    byte_stream at = {.source = bytes, .size = size, .position = 1};
    ref_call *call = &input->call;
    const char *op = pass_text(&at, ""), *dialect = pass_text(&at, "");
    while (strcmp(ref_op_name(call->op), op) != 0)
        if (++call->op == REF_OP_COUNT)
            return false;
    call->variant = ref_has_dialects(call->op) ? ref_variant_named(call->op, dialect)
                                               : ref_op_of(call->op)->variants;
    message ignored;
    if (!call->variant && !dialect_from_name("", call->op, dialect, &call->variant, &ignored))
        return false;
    for (const char *name = pass_text(&at, ""); *name; name = pass_text(&at, ""))
        if (!read_list(&at, input, name))
            return false;
    return at.position <= size && strcmp(dialect_name(call->variant), dialect) == 0 &&
           input_takes_attributes(call);
}

/* An empty tensor can still have any number of channels, so a 0 counts as 1. */
bool input_takes_attributes(const ref_call *call) {
    size_t room = INPUT_MAX_ELEMENTS;
    for (size_t i = 0; i < call->shape.rank; i++)
        room /= call->shape.dims[i] ? call->shape.dims[i] : 1;
    return room > 0 && !ref_check_attributes(call).reason &&
           ref_output_count(call) <= INPUT_MAX_ELEMENTS;
}

/* An input may be older than a slot that has a default. */
static bool complete_slots(ref_call *call) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const ref_use use = ref_op_of(call->op)->takes[slot];
        const ref_tensor *values = &call->slots[slot];
        if (!values->data && use.need == REF_DEFAULTED)
            call_add(call, slot);
        if (values->data ? values->type != ref_slot_type(call, slot) ||
                               !ref_count_fits(call, use.grain, values->count)
                         : ref_requires(call, slot))
            return false;
    }
    return true;
}

bool input_decode(const uint8_t *bytes, size_t size, test_case *input, message *error) {
    *input = (test_case){0};
    const int version = size ? bytes[0] : INPUT_VERSION;
    const bool is_read = (version == 1 && input_read_version_1(bytes, size, input)) ||
                         (version == 2 && read_version_2(bytes, size, input));
    if (is_read && complete_slots(&input->call) && ref_accepts(&input->call))
        return true;
    call_free(&input->call);
    if (version == 1 || version == 2)
        return message_fail(error, "it does not hold a valid call");
    return message_fail(error, "its encoding is version %d, and this exactq reads 1 and 2",
                        version);
}
