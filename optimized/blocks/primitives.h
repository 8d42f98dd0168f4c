/* The primitives that only the block kernels need. Each has a form that works on any ISA, from
 * the primitives of isa/ and the compiler's vector extensions. An ISA that has a faster one
 * defines it first, in blocks/isa/, with a macro of the same name. */
#ifndef EXACTQ_BLOCKS_PRIMITIVES_H
#define EXACTQ_BLOCKS_PRIMITIVES_H

#include "blocks/little_endian.h"

/* For the loops over a block or a group. With one lane, unrolling them would double the code. */
#if defined(IS_SPECIALISED) && VECTOR_BYTES > 4
#define UNROLLED_SIXTEEN _Pragma("GCC unroll 16")
#else
#define UNROLLED_SIXTEEN
#endif

/* The bits of the f32 2^exponent. */
#define POWER_BITS(exponent) ((127 + (exponent)) << 23)

#if VECTOR_BYTES == 4

/* A register of the bytes clamp(v, -128, 127), in memory's order. */
INLINE vi32 signed_bytes(const vi32 v[BATCH_REGISTERS]) {
    static const vi32 zeros[BATCH_REGISTERS];
    return to_bytes(v, zeros, INT8_MIN, INT8_MAX);
}

/* The least of each byte and `limit`. All are below 128. */
INLINE vi32 limit_bytes(vi32 bytes, int32_t limit) {
    vi32 limited = 0;
    UNROLLED for (int bit = 0; bit < 32; bit += 8) {
        limited |= min_i32(bytes >> bit & 0xff, limit) << bit;
    }
    return limited;
}

/* A shift that brings in zeros. */
INLINE vi32 shift_down(vi32 v, int count) {
    return (vi32)((uint32_t)v >> count);
}

#else

INLINE vi32 signed_bytes(const vi32 v[BATCH_REGISTERS]) {
    return (vi32)narrow8(narrow16(v[0], v[1]), narrow16(v[2], v[3]));
}

INLINE vi32 limit_bytes(vi32 bytes, int32_t limit) {
    return (vi32)min_i8((vu8)bytes, splat8(limit));
}

INLINE vi32 shift_down(vi32 v, int count) {
    return (vi32)((vu32)v >> count);
}

#endif

/* Gives what a code of 4 bits stands for in a block with this scale and offset. */
typedef vf32 nibble_fn(vi32 code, vf32 scale, vf32 offset);

/* The value of the low 4 bits of each lane. Every lane has the same scale and offset. */
#ifndef map_nibbles
INLINE vf32 map_nibbles(vi32 codes, nibble_fn *value, vf32 scale, vf32 offset) {
    return value(codes & 15, scale, offset);
}
#endif

/* Packing and unpacking. The first field takes the lowest bits. */

/* The register that starts at byte i of some bytes, which come in whole runs of 16. */
INLINE vi32 load_bytes(const uint8_t *bytes, size_t i, bool is_signed) {
    return load_of_batch((const char *)bytes + i / 16 * 16, i % 16 / LANES, is_signed);
}

/* Stores a register of bytes that are below 16, in half the room. */
#ifndef pack_nibbles
INLINE void pack_nibbles(uint8_t *to, vi32 bytes) {
    pack_pairs(to, &bytes, 4);
}
#endif

/* Packs `count` bytes that are below 64: a batch, or 32 if that is more. It closes the gaps within
 * each two, then within each four, and then within the eight. */
#ifndef pack_6_bits
INLINE void pack_6_bits(uint8_t *to, const uint8_t *codes, size_t count) {
    UNROLLED_EIGHT for (size_t i = 0; i < count / 8; i++) {
        uint64_t v = load_little_endian(codes + 8 * i, 8);
        v = (v & 0x003f003f003f003f) | (v >> 2 & 0x0fc00fc00fc00fc0);
        v = (v & 0x00000fff00000fff) | (v >> 4 & 0x00fff00000fff000);
        store_little_endian(to + 6 * i, v | v >> 32 << 24, 4);
        store_little_endian(to + 6 * i + 4, v >> 40, 2);
    }
}
#endif

/* Bit j is bit 4 of byte j. The multiplier has bits 56 - 7 * k, for k = 0..7, so it copies bit
 * 8 * k to bit 56 + k. No two copies fall on one bit, so nothing carries. */
#ifndef fifth_bits
INLINE uint32_t fifth_bits(const uint8_t bytes[16]) {
    uint32_t gathered = 0;
    UNROLLED for (size_t i = 0; i < 16; i += 8) {
        const uint64_t bits = load_little_endian(bytes + i, 8) >> 4 & 0x0101010101010101;
        gathered |= (uint32_t)(bits * 0x0102040810204080 >> 56) << i;
    }
    return gathered;
}
#endif

/* The low bits of lane i are field `first` + i of some fields of 4 or 6 bits, and its other bits
 * may be anything. `first` is a multiple of LANES. It reads only the groups of four that hold
 * those fields, each of which is 2 or 3 bytes. */
#ifndef load_fields
INLINE int32_t load_four_fields(const uint8_t *packed, size_t field, size_t bits) {
    const uint8_t *from = packed + field / 4 * bits / 2;
    return (int32_t)load_little_endian(from, 2) | from[bits / 2 - 1] << 16;
}

INLINE vi32 load_fields(const uint8_t *packed, size_t first, size_t bits) {
#if VECTOR_BYTES == 4
    return load_four_fields(packed, first, bits) >> (first % 4 * bits);
#else
    /* Unlike a shift, a multiply can differ from lane to lane on every ISA. */
    vi32 fours = {0};
    vi32 to_top = {0};
    UNROLLED_SIXTEEN for (size_t i = 0; i < LANES; i++) {
        fours[i] = load_four_fields(packed, first + i, bits);
        to_top[i] = 1 << (32 - bits * (i % 4 + 1));
    }
    return shift_down(multiply_low(fours, to_top), 32 - (int)bits);
#endif
}
#endif

#endif
