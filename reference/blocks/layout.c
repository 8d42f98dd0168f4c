/* How a block lies in a call's slots. ggml's bytes are little-endian, and have no padding. */
#include "blocks/blocks.h"

#include <string.h>

/* Fields of `width` bits, from the byte `at` on. Take `run` bytes at a time, and read their lowest
 * bits, then their next ones, and so on. With width 4 and run 16, byte j has element j low and
 * element j + 16 high. */
typedef struct bit_fields {
    size_t at;
    unsigned width, run;
} bit_fields;

/* Where each part starts. Only d can start at 0, so elsewhere 0 means that the format lacks it. */
typedef struct layout {
    ref_type d_type;
    size_t d, m, s, sums;
    bit_fields low, high; /* a code's lowest bits, and the rest */
    size_t six_bit_scales, i8_scales;
} layout;

static const layout layouts[REF_FORMAT_COUNT] = {
    [REF_Q8_0] = {REF_F16, .low = {2, 8, 1}},
    [REF_Q8_1] = {REF_F16, .s = 2, .low = {4, 8, 1}},
    [REF_Q4_0] = {REF_F16, .low = {2, 4, 16}},
    [REF_Q4_1] = {REF_F16, .m = 2, .low = {4, 4, 16}},
    [REF_Q5_0] = {REF_F16, .high = {2, 1, 1}, .low = {6, 4, 16}},
    [REF_Q5_1] = {REF_F16, .m = 2, .high = {4, 1, 1}, .low = {8, 4, 16}},
    [REF_Q8_K] = {REF_F32, .low = {4, 8, 1}, .sums = 260},
    [REF_Q4_K] = {REF_F16, .m = 2, .six_bit_scales = 4, .low = {16, 4, 32}},
    [REF_Q5_K] = {REF_F16, .m = 2, .six_bit_scales = 4, .high = {16, 1, 32}, .low = {48, 4, 32}},
    [REF_Q6_K] = {REF_F16, .low = {0, 4, 64}, .high = {128, 2, 32}, .i8_scales = 192, .d = 208},
    [REF_MXFP4] = {REF_E8M0, .low = {1, 4, 16}},
};

static size_t byte_of(bit_fields fields, size_t index) {
    return fields.at + index / (fields.run * 8 / fields.width) * fields.run + index % fields.run;
}

static size_t shift_of(bit_fields fields, size_t index) {
    return index / fields.run * fields.width % 8;
}

static unsigned load_field(bit_fields fields, const uint8_t *bytes, size_t index) {
    if (!fields.width)
        return 0;
    return bytes[byte_of(fields, index)] >> shift_of(fields, index) & ((1U << fields.width) - 1);
}

static void store_field(bit_fields fields, uint8_t *bytes, size_t index, unsigned value) {
    if (!fields.width)
        return;
    uint8_t *byte = &bytes[byte_of(fields, index)];
    const size_t shift = shift_of(fields, index);
    const unsigned mask = ((1U << fields.width) - 1) << shift;
    *byte = (uint8_t)((*byte & ~mask) | (value << shift & mask));
}

/* ggml has no NaN scale in mxfp4, so there 255 stands for 2^128. */
static double load_number(ref_type type, const uint8_t *bytes) {
    if (type == REF_E8M0)
        return ldexp(1, *bytes - 127);
    uint64_t bits = 0, stored = 0;
    for (size_t i = 0; i < ref_bytes(type, 1); i++)
        bits |= (uint64_t)bytes[i] << 8 * i;
    ref_store_bits(type, &stored, 0, bits);
    return ref_load(type, &stored, 0);
}

static void store_number(ref_type type, uint8_t *bytes, double value) {
    if (type == REF_E8M0) {
        *bytes = (uint8_t)(ilogb(value) + 127);
        return;
    }
    uint64_t stored = 0;
    ref_put(&(ref_tensor){type, 1, &stored}, 0, value);
    for (size_t i = 0; i < ref_bytes(type, 1); i++)
        bytes[i] = (uint8_t)(ref_load_bits(type, &stored, 0) >> 8 * i);
}

static void load_six_bit_scales(const uint8_t c[12], ref_block *block) {
    for (size_t i = 0; i < 4; i++) {
        block->group_scales[i] = c[i] & 63;
        block->group_mins[i] = c[i + 4] & 63;
        block->group_scales[i + 4] = (c[i + 8] & 15) + 16 * (c[i] >> 6);
        block->group_mins[i + 4] = (c[i + 8] >> 4) + 16 * (c[i + 4] >> 6);
    }
}

static void load_bytes(ref_block_format format, const uint8_t *bytes, ref_block *block) {
    const layout *parts = &layouts[format];
    block->scale = load_number(parts->d_type, bytes + parts->d);
    block->min = parts->m ? load_number(REF_F16, bytes + parts->m) : 0;
    block->sum = parts->s ? load_number(REF_F16, bytes + parts->s) : 0;
    for (size_t i = 0; parts->sums && i < REF_MOST_GROUPS; i++)
        block->group_sums[i] = load_number(REF_I16, bytes + parts->sums + 2 * i);
    for (size_t i = 0; parts->i8_scales && i < REF_MOST_GROUPS; i++)
        block->group_scales[i] = load_number(REF_I8, bytes + parts->i8_scales + i);
    if (parts->six_bit_scales)
        load_six_bit_scales(bytes + parts->six_bit_scales, block);
    for (size_t i = 0; i < ref_block_format_of(format)->length; i++) {
        const unsigned code =
            load_field(parts->low, bytes, i) + 16 * load_field(parts->high, bytes, i);
        block->elements[i] = format == REF_MXFP4     ? ref_element_value(format, code)
                             : parts->low.width == 8 ? (double)(int8_t)code
                                                     : code;
    }
}

static void store_bytes(ref_block_format format, uint8_t *bytes, const ref_block *block) {
    const layout *parts = &layouts[format];
    store_number(parts->d_type, bytes + parts->d, block->scale);
    if (parts->m)
        store_number(REF_F16, bytes + parts->m, block->min);
    if (parts->s)
        store_number(REF_F16, bytes + parts->s, block->sum);
    for (size_t i = 0; parts->sums && i < REF_MOST_GROUPS; i++)
        store_number(REF_I16, bytes + parts->sums + 2 * i, block->group_sums[i]);
    for (size_t i = 0; i < ref_block_format_of(format)->length; i++) {
        const unsigned code = format == REF_MXFP4 ? ref_element_code(format, block->elements[i])
                                                  : (unsigned)(int)block->elements[i];
        store_field(parts->low, bytes, i, code);
        store_field(parts->high, bytes, i, code / 16);
    }
}

static uint8_t *bytes_of(const ref_call *call, const ref_tensor slots[], size_t index) {
    return (uint8_t *)slots[REF_BYTES].data + index * ref_block_format_of(call->format)->bytes;
}

static const ref_tensor *elements_of(const ref_call *call, const ref_tensor slots[]) {
    return &slots[call->op == REF_BLOCK_QUANTIZE ? REF_Y : REF_X];
}

void ref_load_block(const ref_call *call, const ref_tensor slots[REF_SLOT_COUNT], size_t index,
                    ref_block *block) {
    memset(block, 0, sizeof *block);
    if (slots[REF_BYTES].data) {
        load_bytes(call->format, bytes_of(call, slots, index), block);
        return;
    }
    const size_t length = ref_block_format_of(call->format)->length;
    block->scale = ref_get(&slots[REF_SCALE], index);
    for (size_t i = 0; i < length; i++)
        block->elements[i] = ref_get(elements_of(call, slots), index * length + i);
}

void ref_store_block(const ref_call *call, const ref_tensor slots[REF_SLOT_COUNT], size_t index,
                     const ref_block *block) {
    if (slots[REF_BYTES].data) {
        store_bytes(call->format, bytes_of(call, slots, index), block);
        return;
    }
    const size_t length = ref_block_format_of(call->format)->length;
    ref_put(&slots[REF_SCALE], index, block->scale);
    for (size_t i = 0; i < length; i++)
        ref_store(REF_F32, elements_of(call, slots)->data, index * length + i, block->elements[i]);
}

void ref_concede_stored_nans(const ref_call *call, size_t index, const ref_result *ours,
                             const ref_result *theirs) {
    const layout *parts = &layouts[call->format];
    if (!theirs->bytes.data || parts->d_type != REF_F16)
        return;
    uint8_t *mine = bytes_of(call, ours->slots, index);
    const uint8_t *other = bytes_of(call, theirs->slots, index);
    const size_t starts[] = {parts->d, parts->m, parts->s};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (isnan(load_number(REF_F16, mine + starts[i])) &&
            isnan(load_number(REF_F16, other + starts[i])))
            memcpy(mine + starts[i], other + starts[i], ref_bytes(REF_F16, 1));
}
