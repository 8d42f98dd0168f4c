/* Reads inputs of version 1, which nothing writes. Their layout is fixed, and so is this file. */
#include "engine/damage.h"
#include "engine/input.h"

enum { OP_CODES = 8, DIALECT_CODES = 16, TYPE_CODES = 18, LAYOUT_CODES = 5, FIXED_BYTES = 21 };

static const ref_op ops[OP_CODES] = {REF_QUANTIZE,         REF_DEQUANTIZE,       REF_RESCALE,
                                     REF_REQUANTIZE,       REF_SPLIT_MULTIPLIER, REF_CHOOSE_PARAMS,
                                     REF_DYNAMIC_QUANTIZE, REF_MIN_MAX};
// clang-format off
static const char *const dialects[DIALECT_CODES] = {
    "onnx", "pytorch", "xnnpack", "tflite", "tvm", "one", "tflite-single", "tosa-double",
    "neon-double", "tvm-upward", "tvm-nearest", "tvm-upward-f32", "tvm-nearest-f32",
    "tvm-upward-f64", "tvm-nearest-f64", "xnnpack-cvt"};
// clang-format on

typedef struct reader {
    const uint8_t *bytes;
    size_t size, position;
    ref_call *call;
    bool had_to_round;
} reader;

/* Bytes beyond the end read as 0. */
static uint64_t take(reader *at, size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++, at->position++)
        value |= (uint64_t)(at->position < at->size ? at->bytes[at->position] : 0) << 8 * i;
    return value;
}

/* Reads an i32 or an f64, if the call has the slot. */
static void take_value(reader *at, ref_field slot, size_t index) {
    const ref_tensor *values = &at->call->slots[slot];
    if (!values->data)
        return;
    const uint64_t bits = take(at, values->type == REF_I32 ? 4 : 8);
    const double value = values->type == REF_I32 ? (int32_t)bits : ref_load(REF_F64, &bits, 0);
    ref_put(values, index, value);
    at->had_to_round |= ref_get(values, index) != value;
}

static bool take_attributes(reader *at, ref_call *call) {
    const uint8_t *codes = at->bytes + 1;
    if (codes[0] >= OP_CODES || codes[1] >= DIALECT_CODES || codes[2] >= TYPE_CODES ||
        codes[3] >= TYPE_CODES)
        return false;
    call->op = ops[codes[0]];
    call->variant = call->op == REF_MIN_MAX && codes[1] == 0
                        ? ref_op_of(call->op)->variants
                        : ref_variant_named(call->op, dialects[codes[1]]);
    call->in = ref_op_takes(call->op, REF_IN) ? REF_FIRST_TYPE + codes[2] : REF_NO_TYPE;
    call->out = ref_op_takes(call->op, REF_OUT) ? REF_FIRST_TYPE + codes[3] : REF_NO_TYPE;
    if (call->in) {
        call->shape.rank = take(at, 1) % 9;
        for (size_t i = 0; i < call->shape.rank; i++)
            call->shape.dims[i] = take(at, 4);
        call->layout = (ref_layout)take(at, 1);
        call->axis = (int32_t)take(at, 4);
        call->block = take(at, 4);
    }
    return call->variant && (int)call->layout < LAYOUT_CODES && input_takes_attributes(call);
}

bool input_read_version_1(const uint8_t *bytes, size_t size, test_case *input) {
    static const ref_field singles[] = {REF_OUT_ZERO_POINT, REF_OUT_SCALE, REF_REAL, REF_MIN,
                                        REF_MAX};
    static const ref_field of_channel[] = {REF_SCALE,      REF_MULTIPLIER, REF_SHIFT,
                                           REF_ZERO_POINT, REF_NUDGED_MIN, REF_NUDGED_MAX};
    ref_call *call = &input->call;
    reader at = {bytes, size, FIXED_BYTES, call, false};
    if (size < FIXED_BYTES || !take_attributes(&at, call))
        return false;
    modifiers *how = &input->how;
    *how = (modifiers){.x_offset = bytes[12], .y_offset = bytes[13], .rounding = bytes[14]};
    bool *const flags[] = {&how->guard_before,   &how->in_place,      &how->one_call,
                           &how->reverse_ranges, &how->flush_to_zero, &how->traps,
                           &how->sticky_flags};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        *flags[i] = bytes[5 + i] & 1;
    for (size_t i = 0; i < 3; i++)
        how->splits[i] = (uint16_t)(bytes[15 + 2 * i] | bytes[16 + 2 * i] << 8);
    call_allocate(call);
    if (call->in && call->out && take(&at, 1) & 1)
        call_add(call, REF_OUT_MIN);
    take_value(&at, REF_OUT_MIN, 0);
    take_value(&at, REF_OUT_MAX, 0);
    call->no_saturate = call->op == REF_QUANTIZE && take(&at, 1) & 1;
    if ((call->op == REF_QUANTIZE || call->op == REF_DEQUANTIZE) && take(&at, 1) & 1)
        call_add(call, REF_NUDGED_MIN);
    for (size_t i = 0; i < sizeof singles / sizeof *singles; i++)
        take_value(&at, singles[i], 0);
    if (at.position > size) /* only channels and elements may be missing */
        return false;
    for (size_t channel = 0; channel < call->zero_point.count; channel++)
        for (size_t i = 0; i < sizeof of_channel / sizeof *of_channel; i++)
            take_value(&at, of_channel[i], channel);
    const ref_type unit = ref_type_of(call->in)->bits < 8 ? REF_U8 : call->in;
    for (size_t i = 0; ref_bytes(unit, i) < ref_bytes(call->in, call->x.count); i++)
        ref_store_bits(unit, call->x.data, i, take(&at, ref_bytes(unit, 1)));
    return !at.had_to_round;
}

damage damage_from_version_1(damage old, const ref_call *call) {
    enum { DIALECT = 0, OUT = 2, DIMENSION = 4, FACTOR = 9, ELEMENT = 13, CODES = 20 };
    const bool is_odd = old.index % 2;
    const char *factor = call->op != REF_RESCALE ? "scale" : is_odd ? "shift" : "multiplier";
    // clang-format off
    const char *const names[CODES] = {
        "dialect", "in", "out", "rank", "shape", "layout", "axis", "block",
        is_odd ? "out_max" : "out_min", factor, "zero_point", is_odd ? "nudged_max" : "nudged_min",
        is_odd && call->op == REF_REQUANTIZE ? "out_scale" : "out_zero_point",
        call->op == REF_DYNAMIC_QUANTIZE && old.index % 4U < call->x.count ? "x" : ""};
    // clang-format on
    const int code = old.code % CODES;
    const char *name = names[code] ? names[code] : "";
    if (code >= FACTOR && code <= ELEMENT && !call->in)
        name = call->op == REF_SPLIT_MULTIPLIER ? "real" : is_odd ? "max" : "min";
    damage change = {.index = code == ELEMENT ? old.index % 4 : old.index / 2, .value = old.value};
    if (code == DIMENSION)
        change.index = (uint8_t)rng_below(&(rng){old.index}, call->shape.rank);
    if (code <= OUT)
        change.value %= code == DIALECT ? DIALECT_CODES : TYPE_CODES;
    snprintf(change.field, sizeof change.field, "%s", name);
    return change;
}
