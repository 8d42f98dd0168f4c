#include "engine/input.h"

#include <string.h>

/* A stored code is a place in one of these lists, so that it outlives a change to the enumeration.
 * Add to their ends only. */
static const uint8_t ops[] = {REF_QUANTIZE,         REF_DEQUANTIZE,       REF_RESCALE,
                              REF_REQUANTIZE,       REF_SPLIT_MULTIPLIER, REF_CHOOSE_PARAMS,
                              REF_DYNAMIC_QUANTIZE, REF_MIN_MAX};
static const uint8_t dialects[] = {REF_ONNX,
                                   REF_PYTORCH,
                                   REF_XNNPACK,
                                   REF_TFLITE,
                                   REF_TVM,
                                   REF_ONE,
                                   REF_TFLITE_SINGLE,
                                   REF_TOSA_DOUBLE,
                                   REF_NEON_DOUBLE,
                                   REF_TVM_UPWARD,
                                   REF_TVM_NEAREST,
                                   REF_TVM_UPWARD_F32,
                                   REF_TVM_NEAREST_F32,
                                   REF_TVM_UPWARD_F64,
                                   REF_TVM_NEAREST_F64,
                                   REF_XNNPACK_CVT};
static const uint8_t types[] = {REF_F64,    REF_F32,        REF_F16,   REF_BF16,     REF_I32,
                                REF_I16,    REF_U16,        REF_I8,    REF_U8,       REF_I4,
                                REF_U4,     REF_I2,         REF_U2,    REF_F8E4M3FN, REF_F8E4M3FNUZ,
                                REF_F8E5M2, REF_F8E5M2FNUZ, REF_F4E2M1};
static const uint8_t layouts[] = {REF_PER_TENSOR, REF_PER_AXIS, REF_OHWI, REF_IHWC, REF_OI};
_Static_assert(sizeof ops == REF_OP_COUNT && sizeof dialects == REF_DIALECT_COUNT &&
                   sizeof types == REF_TYPE_COUNT,
               "each enumerator needs a code");

/* The layout is written once: each `pass` function stores its value when the byte_stream has a
 * destination, and returns the stored one either way. */
typedef struct byte_stream {
    const uint8_t *source;
    uint8_t *destination;
    size_t size, position;
    bool met_unknown_code;
} byte_stream;

static uint64_t pass(byte_stream *at, size_t width, uint64_t value) {
    uint64_t read = 0;
    for (size_t i = 0; i < width; i++, at->position++) {
        if (at->position >= at->size)
            continue;
        if (at->destination)
            at->destination[at->position] = (uint8_t)(value >> 8 * i);
        if (at->source)
            read |= (uint64_t)at->source[at->position] << 8 * i;
    }
    return at->destination ? value : read;
}

static bool pass_flag(byte_stream *at, bool value) {
    return pass(at, 1, value) & 1;
}

static unsigned pass_code(byte_stream *at, const uint8_t *list, size_t count, unsigned value) {
    const uint8_t *entry = memchr(list, (int)value, count);
    const size_t code = pass(at, 1, entry ? (size_t)(entry - list) : count);
    at->met_unknown_code |= code >= count;
    return code < count ? list[code] : value;
}

static int32_t pass_int32(byte_stream *at, int32_t value) {
    return (int32_t)(uint32_t)pass(at, 4, (uint32_t)value);
}

static double pass_double(byte_stream *at, double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = pass(at, sizeof bits, bits);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static void pass_modifiers(byte_stream *at, modifiers *how) {
    bool *const flags[] = {&how->guard_before,   &how->in_place,      &how->one_call,
                           &how->reverse_ranges, &how->flush_to_zero, &how->traps,
                           &how->sticky_flags};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        *flags[i] = pass_flag(at, *flags[i]);
    how->x_offset = (uint8_t)pass(at, 1, how->x_offset);
    how->y_offset = (uint8_t)pass(at, 1, how->y_offset);
    how->rounding = (uint8_t)pass(at, 1, how->rounding);
    for (size_t i = 0; i < MODIFIER_SPLITS; i++)
        how->splits[i] = (uint16_t)pass(at, 2, how->splits[i]);
}

static void pass_shape(byte_stream *at, ref_call *call) {
    call->rank = pass(at, 1, call->rank) % (REF_MAX_RANK + 1);
    for (size_t i = 0; i < call->rank; i++)
        call->shape[i] = pass(at, 4, call->shape[i]);
    call->layout = (ref_layout)pass_code(at, layouts, sizeof layouts, call->layout);
    call->axis = pass_int32(at, call->axis);
    call->block = pass(at, 4, call->block);
}

static void pass_output(byte_stream *at, ref_call *call) {
    call->has_clamp = pass_flag(at, call->has_clamp);
    if (call->has_clamp) {
        call->out_min = pass_int32(at, call->out_min);
        call->out_max = pass_int32(at, call->out_max);
    }
    if (call->op == REF_QUANTIZE)
        call->no_saturate = pass_flag(at, call->no_saturate);
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE)
        call->out_zero_point = pass_int32(at, call->out_zero_point);
    if (call->op == REF_REQUANTIZE)
        call->out_scale = pass_double(at, call->out_scale);
}

static void pass_head(byte_stream *at, fuzz_input *input) {
    ref_call *call = &input->call;
    call->op = (ref_op)pass_code(at, ops, sizeof ops, call->op);
    call->dialect = (ref_dialect)pass_code(at, dialects, sizeof dialects, call->dialect);
    call->in = (ref_type)pass_code(at, types, sizeof types, call->in);
    call->out = (ref_type)pass_code(at, types, sizeof types, call->out);
    pass_modifiers(at, &input->how);
    if (op_takes_tensor(call->op))
        pass_shape(at, call);
    if (op_gives_tensor(call->op))
        pass_output(at, call);
    if (call->op == REF_QUANTIZE || call->op == REF_DEQUANTIZE)
        call->has_nudged = pass_flag(at, call->has_nudged);
    if (call->op == REF_SPLIT_MULTIPLIER)
        call->real = pass_double(at, call->real);
    if (call->op == REF_CHOOSE_PARAMS) {
        call->min = pass_double(at, call->min);
        call->max = pass_double(at, call->max);
    }
}

static void pass_channel(byte_stream *at, const ref_call *call, ref_params *params) {
    if (call->op == REF_RESCALE) {
        params->multiplier = pass_int32(at, params->multiplier);
        params->shift = pass_int32(at, params->shift);
    } else {
        params->scale = pass_double(at, params->scale);
    }
    params->zero_point = pass_int32(at, params->zero_point);
    if (call->has_nudged) {
        params->nudged_min = pass_double(at, params->nudged_min);
        params->nudged_max = pass_double(at, params->nudged_max);
    }
}

static void pass_body(byte_stream *at, ref_call *call) {
    for (size_t i = 0; i < call->param_count; i++)
        pass_channel(at, call, &call->params[i]);
    if (!op_takes_tensor(call->op))
        return;
    /* Packed types pass as whole bytes, which keeps their spare bits. */
    const ref_type unit = ref_type_of(call->in)->bits < 8 ? REF_U8 : call->in;
    const size_t width = ref_bytes(unit, 1);
    const size_t count = ref_bytes(call->in, ref_element_count(call)) / width;
    for (size_t i = 0; i < count; i++)
        ref_store_bits(unit, call->x, i, pass(at, width, ref_load_bits(unit, call->x, i)));
}

/* An empty tensor can still have any number of channels, so a 0 counts as 1. */
static bool is_small(const ref_call *call) {
    size_t room = INPUT_MAX_ELEMENTS;
    for (size_t i = 0; i < call->rank; i++)
        room /= call->shape[i] ? call->shape[i] : 1;
    return room > 0;
}

bool input_decode(const uint8_t *bytes, size_t size, fuzz_input *input) {
    byte_stream at = {.source = bytes, .size = size};
    *input = (fuzz_input){0};
    if (pass(&at, 1, 0) != INPUT_VERSION)
        return false;
    pass_head(&at, input);
    if (at.position > size || at.met_unknown_code || !is_small(&input->call) ||
        ref_form_refusal(&input->call))
        return false;
    call_allocate(&input->call);
    pass_body(&at, &input->call);
    if (!ref_refusal(&input->call))
        return true;
    call_free(&input->call);
    return false;
}

message input_refusal(const uint8_t *bytes, size_t size) {
    message why = {"it does not hold a valid call"};
    if (size > 0 && bytes[0] != INPUT_VERSION)
        message_set(&why, "its encoding is version %d, and this exactq reads version %d", bytes[0],
                    INPUT_VERSION);
    return why;
}

size_t input_encode(const fuzz_input *input, uint8_t *bytes, size_t capacity) {
    byte_stream at = {.size = capacity};
    at.destination = bytes;
    fuzz_input same = *input;
    pass(&at, 1, INPUT_VERSION);
    pass_head(&at, &same);
    pass_body(&at, &same.call);
    return at.position <= capacity ? at.position : 0;
}
