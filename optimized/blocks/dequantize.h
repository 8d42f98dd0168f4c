/* Dequantizing, a block at a time.
 *
 * In ggml's layouts an f16 scale has 11 significant bits, and the whole numbers that it is
 * multiplied by have at most 13 between them. So every product is exact, and a multiple of 2^-24
 * that is far from overflowing. Only the last addition rounds, and nothing is subnormal. */
#ifndef EXACTQ_BLOCKS_DEQUANTIZE_H
#define EXACTQ_BLOCKS_DEQUANTIZE_H

/* Writes block b of a call to y, and says whether the block is rare. */
typedef bool decode_fn(const block_call *call, size_t b, char *y);

INLINE void dequantize_blocks(const block_call *call, size_t length, decode_fn *decode) {
    const block_call c = *call;
    for (size_t b = 0; b < c.blocks; b++) {
        if (__builtin_expect(decode(&c, b, c.values + 4 * length * b), 0))
            mend_dequantized(call, b);
    }
}

/* Scales. */

INLINE vf32 stored_half(const uint8_t bytes[2]) {
    return splat_half((uint16_t)load_little_endian(bytes, 2));
}

INLINE bool is_special_half(const uint8_t bytes[2]) {
    return (bytes[1] & 0x7c) == 0x7c;
}

INLINE bool is_either_special(const uint8_t d[2], const uint8_t m[2]) {
    return is_special_half(d) || is_special_half(m);
}

INLINE bool is_rare_f32(uint32_t bits) {
    return (bits & INT32_MAX) - LEAST_ORDINARY > GREATEST_ORDINARY - LEAST_ORDINARY;
}

/* No element but 0 is below 2^-16, so none becomes subnormal at a scale of 2^-110 or more. */
INLINE bool is_rare_e8m0(uint32_t byte) {
    const uint32_t least = FLUSHES_SUBNORMALS * (127 - 110);
    return byte - least >= E8M0_NAN - least;
}

/* ggml's layouts of 32 elements. */

INLINE void scale_bytes(char *y, const uint8_t *codes, size_t length, vf32 d) {
    UNROLLED_SIXTEEN for (size_t i = 0; i < length; i += LANES) {
        store_f32(y + 4 * i, multiply_f32(to_f32(load_bytes(codes, i, true)), d));
    }
}

INLINE bool decode_q8_0(const block_call *call, size_t b, char *y) {
    const q8_0_block *block = (const q8_0_block *)call->bytes + b;
    scale_bytes(y, block->codes, BLOCK_LENGTH, stored_half(block->d));
    return is_special_half(block->d);
}

INLINE bool decode_q8_1(const block_call *call, size_t b, char *y) {
    const q8_1_block *block = (const q8_1_block *)call->bytes + b;
    scale_bytes(y, block->codes, BLOCK_LENGTH, stored_half(block->d));
    return is_special_half(block->d);
}

/* What a code stands for. */

INLINE vf32 centred_value(vi32 code, vf32 scale, vf32 centre) {
    return multiply_f32(subtract_f32(to_f32(code), centre), scale);
}

INLINE vf32 offset_value(vi32 code, vf32 scale, vf32 offset) {
    return add_exact_product(to_f32(code), scale, offset);
}

/* Adding a `zero` of +0 makes +0 of code 8, and adding -0 changes nothing. */
INLINE vf32 e2m1_value(vi32 code, vf32 scale, vf32 zero) {
    return multiply_f32(add_f32(decode_e2m1(code), zero), scale);
}

INLINE vf32 doubled_e2m1_value(vi32 code, vf32 scale, vf32 zero) {
    return multiply_f32(add_exact_product(decode_e2m1(code), splat_f32(2), zero), scale);
}

/* Byte j of `low` has codes j and j + 16. */
INLINE void decode_halves(char *y, const uint8_t *low, nibble_fn *value, vf32 scale, vf32 offset) {
    UNROLLED_SIXTEEN for (size_t i = 0; i < 16; i += LANES) {
        const vi32 bytes = load_bytes(low, i, false);
        store_f32(y + 4 * i, map_nibbles(bytes, value, scale, offset));
        store_f32(y + 4 * (i + 16), map_nibbles(shift_down(bytes, 4), value, scale, offset));
    }
}

/* The same, with bit j of `high` for the fifth bit of code j. */
INLINE void decode_five_bits(char *y, const uint8_t *low, const uint8_t *high, nibble_fn *value,
                             vf32 scale, vf32 offset) {
    static const int32_t lane_bits[16] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                          0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                          0x1000, 0x2000, 0x4000, 0x8000};
    const vi32 fifths = splat((int32_t)load_little_endian(high, 4));
    UNROLLED_SIXTEEN for (size_t i = 0; i < 16; i += LANES) {
        const vi32 bytes = load_bytes(low, i, false);
        UNROLLED for (size_t half = 0; half < 2; half++) {
            const vi32 bit = shift_left_by(load32(lane_bits + i), 16 * (int)half);
            const vi32 code = (bytes >> (4 * (int)half) & 15) | (is_equal(fifths & bit, bit) & 16);
            store_f32(y + 4 * (i + 16 * half), value(code, scale, offset));
        }
    }
}

INLINE bool decode_q4_0(const block_call *call, size_t b, char *y) {
    const q4_0_block *block = (const q4_0_block *)call->bytes + b;
    decode_halves(y, block->low, centred_value, stored_half(block->d), splat_f32(8));
    return is_special_half(block->d);
}

INLINE bool decode_q5_0(const block_call *call, size_t b, char *y) {
    const q5_0_block *block = (const q5_0_block *)call->bytes + b;
    decode_five_bits(y, block->low, block->high, centred_value, stored_half(block->d),
                     splat_f32(16));
    return is_special_half(block->d);
}

INLINE bool decode_q4_1(const block_call *call, size_t b, char *y) {
    const q4_1_block *block = (const q4_1_block *)call->bytes + b;
    decode_halves(y, block->low, offset_value, stored_half(block->d), stored_half(block->m));
    return is_either_special(block->d, block->m);
}

INLINE bool decode_q5_1(const block_call *call, size_t b, char *y) {
    const q5_1_block *block = (const q5_1_block *)call->bytes + b;
    decode_five_bits(y, block->low, block->high, offset_value, stored_half(block->d),
                     stored_half(block->m));
    return is_either_special(block->d, block->m);
}

/* The byte 255 is 2^128 here, and no NaN. So this takes twice each element, and half the scale,
 * which is subnormal for the bytes 0 and 1. */
INLINE bool decode_ggml_mxfp4(const block_call *call, size_t b, char *y) {
    const mxfp4_block *block = (const mxfp4_block *)call->bytes + b;
    const int32_t byte = block->e8m0;
    vf32 half = as_f32(splat(byte * (1 << 23) - (1 << 23)));
    if (__builtin_expect(byte < 2, 0))
        half = as_f32(splat((byte + 1) << 21));
    decode_halves(y, block->low, doubled_e2m1_value, half, splat_f32(0));
    return is_rare_e8m0((uint32_t)byte);
}

/* ggml's layouts of 256 elements. */

INLINE bool decode_q8_K(const block_call *call, size_t b, char *y) {
    const q8_K_block *block = (const q8_K_block *)call->bytes + b;
    const uint32_t d = (uint32_t)load_little_endian(block->d, 4);
    for (size_t i = 0; i < K_LENGTH; i += BLOCK_LENGTH)
        scale_bytes(y + 4 * i, block->codes + i, BLOCK_LENGTH, as_f32(splat((int32_t)d)));
    return is_rare_f32(d);
}

/* q4_K and q5_K have eight parts of 32 elements. Each has a 6-bit multiple of d for its scale, and
 * one of m to subtract. The first four of each are in the low bits of bytes 0..3 and 4..7. The last
 * four have their low bits in the halves of bytes 8..11, and their top two above the first four.
 * This gives the eight scales, and then the eight values to subtract. */
INLINE void unpack_parts(const uint8_t *d, const uint8_t *m, const uint8_t *packed, float *parts) {
    static const int32_t is_scale[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    uint32_t in[3];
    memcpy(in, packed, sizeof in);
    const uint32_t out[4] = {in[0] & 0x3f3f3f3f, (in[2] & 0x0f0f0f0f) | (in[0] >> 2 & 0x30303030),
                             in[1] & 0x3f3f3f3f,
                             (in[2] >> 4 & 0x0f0f0f0f) | (in[1] >> 2 & 0x30303030)};
    const vf32 negated_m = as_f32(as_i32(stored_half(m)) ^ INT32_MIN);
    UNROLLED_SIXTEEN for (size_t i = 0; i < 16; i += LANES) {
        const vf32 unit = choose_f32(load32(is_scale + i), stored_half(d), negated_m);
        store_f32(parts + i,
                  multiply_f32(to_f32(load_bytes((const uint8_t *)out, i, false)), unit));
    }
}

/* Each 32 bytes of `low` serve two parts, in their low and their high bits. */
INLINE vi32 load_low_bits(const uint8_t *low, size_t part, size_t i) {
    return shift_down(load_bytes(low + part / 2 * 32, i, false), (int)(part % 2 * 4));
}

INLINE bool decode_q4_K(const block_call *call, size_t b, char *y) {
    const q4_K_block *block = (const q4_K_block *)call->bytes + b;
    float parts[16];
    unpack_parts(block->d, block->m, block->parts, parts);
    UNROLLED_SIXTEEN for (size_t p = 0; p < 8; p++) {
        UNROLLED_SIXTEEN for (size_t i = 0; i < 32; i += LANES) {
            store_f32(y + 4 * (32 * p + i),
                      map_nibbles(load_low_bits(block->low, p, i), offset_value,
                                  splat_f32(parts[p]), splat_f32(parts[8 + p])));
        }
    }
    return is_either_special(block->d, block->m);
}

/* Bit p of each byte of `high` serves part p. */
INLINE bool decode_q5_K(const block_call *call, size_t b, char *y) {
    const q5_K_block *block = (const q5_K_block *)call->bytes + b;
    float parts[16];
    unpack_parts(block->d, block->m, block->parts, parts);
    UNROLLED_SIXTEEN for (size_t p = 0; p < 8; p++) {
        UNROLLED_SIXTEEN for (size_t i = 0; i < 32; i += LANES) {
            const vi32 fifth = shift_left_by(load_bytes(block->high, i, false), 4) >> (int)p & 16;
            const vi32 code = (load_low_bits(block->low, p, i) & 15) | fifth;
            store_f32(y + 4 * (32 * p + i),
                      offset_value(code, splat_f32(parts[p]), splat_f32(parts[8 + p])));
        }
    }
    return is_either_special(block->d, block->m);
}

/* Each 16 elements have a signed multiple of d. In each 128, `low` is two runs of 64 fields of 4
 * bits, and `high` is four runs of 32 fields of 2 bits. */
INLINE bool decode_q6_K(const block_call *call, size_t b, char *y) {
    const q6_K_block *block = (const q6_K_block *)call->bytes + b;
    float parts[16];
    scale_bytes((char *)parts, block->parts, 16, stored_half(block->d));
    for (size_t half = 0; half < 2; half++) {
        UNROLLED_SIXTEEN for (size_t first = 0; first < 128; first += 16) {
            const vf32 scale = splat_f32(parts[8 * half + first / 16]);
            UNROLLED_SIXTEEN for (size_t i = 0; i < 16; i += LANES) {
                const vi32 low = load_bytes(block->low + 64 * half + first % 64, i, false);
                const vi32 high = load_bytes(block->high + 32 * half + first % 32, i, false);
                const vi32 code = (low >> (int)(first / 64 * 4) & 15) |
                                  (shift_left_by(high, 4) >> (int)(first / 32 * 2) & 48);
                store_f32(y + 4 * (128 * half + first + i), multiply_f32(to_f32(code - 32), scale));
            }
        }
    }
    return is_special_half(block->d);
}

/* MX and nvfp4. */

/* Gives the register of a block that starts at element i, times the scale. */
typedef vf32 elements_fn(const uint8_t *block, size_t i, vf32 scale);

INLINE vf32 e2m1_elements(const uint8_t *block, size_t i, vf32 scale) {
    return map_nibbles(load_fields(block, i, 4), e2m1_value, scale, splat_f32(-0.0F));
}

INLINE vf32 e2m3_elements(const uint8_t *block, size_t i, vf32 scale) {
    return multiply_f32(decode_number(load_fields(block, i, 6), E2M3), scale);
}

INLINE vf32 e3m2_elements(const uint8_t *block, size_t i, vf32 scale) {
    return multiply_f32(decode_number(load_fields(block, i, 6), E3M2), scale);
}

INLINE vf32 e4m3_elements(const uint8_t *block, size_t i, vf32 scale) {
    return multiply_f32(load_float8(block, i, E4M3), scale);
}

INLINE vf32 e5m2_elements(const uint8_t *block, size_t i, vf32 scale) {
    return multiply_f32(load_float8(block, i, E5M2), scale);
}

INLINE vf32 int8_elements(const uint8_t *block, size_t i, vf32 scale) {
    return multiply_f32(multiply_f32(to_f32(load_bytes(block, i, true)), power_f32(-6)), scale);
}

/* An element that is a NaN already has the one pattern of bits, and a product keeps that. */
INLINE bool decode_mx(const block_call *call, size_t b, char *y, size_t bits,
                      elements_fn *elements) {
    const uint8_t *block = call->bytes + b * (BLOCK_LENGTH * bits / 8);
    const uint8_t byte = call->scales[b];
    const vf32 scale = as_f32(splat(exactq_e8m0_bits[byte]));
    UNROLLED_SIXTEEN for (size_t i = 0; i < BLOCK_LENGTH; i += LANES) {
        store_f32(y + 4 * i, elements(block, i, scale));
    }
    return is_rare_e8m0(byte);
}

#define MX_DECODER(name, bits, elements)                                                           \
    INLINE bool decode_##name(const block_call *call, size_t b, char *y) {                         \
        return decode_mx(call, b, y, bits, elements);                                              \
    }

MX_DECODER(mxfp4, 4, e2m1_elements)
MX_DECODER(mxfp6_e2m3, 6, e2m3_elements)
MX_DECODER(mxfp6_e3m2, 6, e3m2_elements)
MX_DECODER(mxfp8_e4m3, 8, e4m3_elements)
MX_DECODER(mxfp8_e5m2, 8, e5m2_elements)
MX_DECODER(mxint8, 8, int8_elements)

/* modelopt reads -0 as +0. */
INLINE bool decode_nvfp4(const block_call *call, size_t b, char *y) {
    const uint8_t byte = call->scales[b];
    const vf32 scale =
        multiply_f32(splat_f32(exactq_e4m3_values[byte]), splat_f32(call->tensor_scale));
    const vf32 zero = as_f32(splat(call->rules.as_modelopt ? 0 : INT32_MIN));
    UNROLLED_SIXTEEN for (size_t i = 0; i < NVFP4_LENGTH; i += LANES) {
        const vi32 codes = load_fields(call->bytes + b * (NVFP4_LENGTH / 2), i, 4);
        store_f32(y + 4 * i, map_nibbles(codes, e2m1_value, scale, zero));
    }
    uint32_t t;
    memcpy(&t, &call->tensor_scale, sizeof t);
    return (byte & E4M3_NAN) == E4M3_NAN || is_rare_f32(t);
}

/* Kernels. */

#define DEQUANTIZING_KERNEL(name, length)                                                          \
    static void dequantize_##name(const block_call *call) {                                        \
        dequantize_blocks(call, length, decode_##name);                                            \
    }

DEQUANTIZING_KERNEL(q8_0, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q8_1, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q4_0, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q4_1, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q5_0, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q5_1, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(ggml_mxfp4, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(q8_K, K_LENGTH)
DEQUANTIZING_KERNEL(q4_K, K_LENGTH)
DEQUANTIZING_KERNEL(q5_K, K_LENGTH)
DEQUANTIZING_KERNEL(q6_K, K_LENGTH)
DEQUANTIZING_KERNEL(mxfp4, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(mxfp6_e2m3, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(mxfp6_e3m2, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(mxfp8_e4m3, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(mxfp8_e5m2, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(mxint8, BLOCK_LENGTH)
DEQUANTIZING_KERNEL(nvfp4, NVFP4_LENGTH)

#endif
