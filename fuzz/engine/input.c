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

static void pass_modifiers(byte_stream *at, modifiers *how) {
    bool *const flags[] = {&how->guard_before,   &how->in_place,      &how->one_call,
                           &how->reverse_ranges, &how->flush_to_zero, &how->traps,
                           &how->sticky_flags};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        *flags[i] = pass(at, 1, *flags[i]) & 1;
    how->x_offset = (uint8_t)pass(at, 1, how->x_offset);
    how->y_offset = (uint8_t)pass(at, 1, how->y_offset);
    how->rounding = (uint8_t)pass(at, 1, how->rounding);
    for (size_t i = 0; i < MODIFIER_SPLITS; i++)
        how->splits[i] = (uint16_t)pass(at, 2, how->splits[i]);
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

size_t input_encode(const ref_call *call, modifiers how, uint8_t *bytes, size_t capacity) {
    byte_stream at = {.size = capacity};
    at.destination = bytes;
    pass(&at, 1, INPUT_VERSION);
    pass_modifiers(&at, &how);
    pass_text(&at, ref_op_name(call->op));
    pass_text(&at, dialect_name(call->variant));
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        if (!ref_is_given(call, field))
            continue;
        double room[REF_MAX_RANK];
        const ref_tensor values = as_tensor(call, field, room);
        pass_text(&at, ref_field_of(field)->name);
        pass_text(&at, ref_type_of(values.type)->name);
        pass(&at, 4, values.count);
        pass_values(&at, values);
    }
    pass_text(&at, "");
    return at.position <= capacity ? at.position : 0;
}

static bool read_attribute(byte_stream *at, ref_call *call, ref_field field, ref_tensor values) {
    const ref_role role = ref_field_of(field)->role;
    if (role == REF_ROLE_TYPE) {
        ref_assign(call, field, 0, values.type);
        return values.count == 0;
    }
    if (values.count > (role == REF_ROLE_SHAPE ? REF_MAX_RANK : 1))
        return false;
    double room[REF_MAX_RANK] = {0};
    values.data = room;
    pass_values(at, values);
    const ref_interval fitting = {role == REF_ROLE_AXIS ? INT32_MIN : 0,
                                  role == REF_ROLE_SIZE ? UINT32_MAX : INT32_MAX};
    size_t i = 0;
    for (; i < values.count && ref_contains(fitting, ref_get(&values, i)); i++)
        ref_assign(call, field, i, ref_get(&values, i));
    return i == values.count;
}

static bool read_field(byte_stream *at, ref_call *call, ref_field field) {
    const char *type = pass_text(at, "");
    ref_tensor values = {REF_FIRST_TYPE, pass(at, 4, 0), NULL};
    while (values.type < REF_TYPE_COUNT && strcmp(ref_type_of(values.type)->name, type) != 0)
        values.type++;
    if (field == REF_FIELD_COUNT || values.type == REF_TYPE_COUNT)
        return false;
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
    pass_modifiers(&at, &input->how);
    const char *op = pass_text(&at, ""), *dialect = pass_text(&at, "");
    while (strcmp(ref_op_name(call->op), op) != 0)
        if (++call->op == REF_OP_COUNT)
            return false;
    call->variant = ref_has_dialects(call->op) ? ref_variant_named(call->op, dialect)
                                               : ref_op_of(call->op)->variants;
    for (const char *name = pass_text(&at, ""); *name; name = pass_text(&at, ""))
        if (!read_field(&at, call, field_named(name)))
            return false;
    return at.position <= size && call->variant &&
           strcmp(dialect_name(call->variant), dialect) == 0 && input_takes_attributes(call);
}

/* An empty tensor can still have any number of channels, so a 0 counts as 1. */
bool input_takes_attributes(const ref_call *call) {
    size_t room = INPUT_MAX_ELEMENTS;
    for (size_t i = 0; i < call->shape.rank; i++)
        room /= call->shape.dims[i] ? call->shape.dims[i] : 1;
    return room > 0 && !ref_check_attributes(call).reason;
}

/* An input may be older than a slot that has a default. */
static bool complete_slots(ref_call *call) {
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++) {
        const ref_use use = ref_op_of(call->op)->takes[slot];
        const ref_tensor *values = &call->slots[slot];
        if (!values->data && use.need == REF_DEFAULTED)
            call_add(call, slot);
        if (values->data ? values->type != ref_slot_type(call, slot) ||
                               values->count != ref_grain_count(call, use.grain)
                         : use.need == REF_REQUIRED)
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
