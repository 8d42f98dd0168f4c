/* AVX-512's own forms of some primitives. blocks/primitives.h and blocks/small_floats.h say what
 * each means. */
#ifndef EXACTQ_BLOCKS_ISA_AVX512_H
#define EXACTQ_BLOCKS_ISA_AVX512_H

#include "isa/avx512.h"

#include "blocks/isa/x86.h"

#define LANE_NUMBERS ((vi32){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

#define load_fields load_fields
INLINE vi32 load_fields(const uint8_t *packed, size_t first, size_t bits) {
    const uint8_t *from = packed + first * bits / 8;
    /* A copy of a byte that is 28 bits up has its high half at the start of the next lane. */
    if (bits == 4)
        return (vi32)_mm512_mul_epu32(_mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)from)),
                                      _mm512_set1_epi64(1 + (1 << 28)));
    const vi32 place = LANE_NUMBERS * 6;
    const __m512i bytes =
        _mm512_mask_set1_epi32(_mm512_set1_epi64((int64_t)load_little_endian(from, 8)), 0x4444,
                               (int32_t)load_little_endian(from + 8, 4));
    const __m512i pairs = _mm512_shuffle_epi8(bytes, (__m512i)byte_pairs(place));
    return (vi32)_mm512_srlv_epi32(pairs, (__m512i)(place & 7));
}

/* A register holds the values of all 16 codes. Registers of one block share it. */
#define map_nibbles map_nibbles
INLINE vf32 map_nibbles(vi32 codes, vf32 (*value)(vi32, vf32, vf32), vf32 scale, vf32 offset) {
    return _mm512_permutexvar_ps((__m512i)codes, value(LANE_NUMBERS, scale, offset));
}

#define decode_e2m1 decode_e2m1
INLINE vf32 decode_e2m1(vi32 code) {
    const vf32 values = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6, -0.0F, -0.5F, -1, -1.5F, -2, -3, -4, -6};
    return _mm512_permutexvar_ps((__m512i)code, values);
}

/* The low or the high 16 bits of each lane of a, and then of b. */
INLINE __m512i halves_of_lanes(vf32 a, vf32 b, int high) {
    const vi32 index = LANE_NUMBERS * 0x40004 + 0x20000 + high * 0x10001;
    return _mm512_permutex2var_epi16((__m512i)a, (__m512i)index, (__m512i)b);
}

/* 16-bit lanes that count from `first`. */
INLINE vi16 counting_from(int32_t first) {
    return (vi16)(LANE_NUMBERS * 0x20002 + 0x10000) + splat16(first);
}

/* Narrowing interleaves its two registers in runs of 8 bytes. This undoes that. */
INLINE vi32 in_memory_order(__m512i narrowed) {
    return (vi32)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), narrowed);
}

/* The last bit of a sum with this is worth 1/4, so the sum's low 16 bits count quarters. Every tie
 * of E2M1 is a whole number of those. */
#define IN_QUARTERS _mm512_set1_ps(0x1.8p21F)
enum {
    DOWNWARD = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC,
    UPWARD = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC
};

/* The codes of 32 magnitudes, in eighths. A comparison gives -1. */
INLINE __m512i codes_of_eighths(vi16 n) {
    const vi16 codes =
        -((n > 2) + (n >= 6) + (n > 10) + (n >= 14) + (n > 20) + (n >= 28) + (n > 40));
    return (__m512i)codes;
}

/* The low 16 bits of `eighths` are floor(4 * v) + ceil(4 * v). That is 8 * v if v is a whole number
 * of quarters, and otherwise the odd number between the two nearest such counts. So it lies on the
 * same side of each tie as v does, or on it, and it decides the code. Its magnitude is below 64, so
 * a table in two registers has every code. Only `signs` can tell -0 from +0. */
INLINE vi32 encode_eighths(const vf32 eighths[BATCH_REGISTERS], const vf32 signs[BATCH_REGISTERS]) {
    __m512i codes[2];
    UNROLLED for (size_t i = 0; i < 2; i++) {
        const __m512i n = _mm512_abs_epi16(halves_of_lanes(eighths[2 * i], eighths[2 * i + 1], 0));
        codes[i] = _mm512_permutex2var_epi16(codes_of_eighths(counting_from(0)), n,
                                             codes_of_eighths(counting_from(32)));
    }
    const __m512i magnitudes = _mm512_packs_epi16(codes[0], codes[1]);
    const __m512i tops = _mm512_packs_epi16(halves_of_lanes(signs[0], signs[1], 1),
                                            halves_of_lanes(signs[2], signs[3], 1));
    return in_memory_order(magnitudes | (_mm512_srli_epi16(tops, 4) & (__m512i)splat8(8)));
}

/* The range instruction picks the lesser magnitude, and keeps the first operand's sign. */
#define encode_e2m1 encode_e2m1
INLINE vi32 encode_e2m1(const vf32 v[BATCH_REGISTERS]) {
    vf32 eighths[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vf32 held = _mm512_range_ps(v[r], _mm512_set1_ps(6), 2);
        eighths[r] =
            _mm512_add_round_ps(held, _mm512_add_round_ps(held, IN_QUARTERS, DOWNWARD), UPWARD);
    }
    return encode_eighths(eighths, v);
}

#define encode_scaled_e2m1 encode_scaled_e2m1
INLINE vi32 encode_scaled_e2m1(const vf32 x[BATCH_REGISTERS], const vf32 factor[BATCH_REGISTERS]) {
    vf32 eighths[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        eighths[r] = _mm512_fmadd_round_ps(x[r], factor[r], IN_QUARTERS, DOWNWARD);
    }
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        eighths[r] = _mm512_fmadd_round_ps(x[r], factor[r], eighths[r], UPWARD);
    }
    return encode_eighths(eighths, x);
}

/* ggml's codes of 32 magnitudes, each of which is above n quarters and at most n + 1. */
INLINE __m512i codes_of_quarters(vi16 n, int32_t sign) {
    const vi16 codes =
        -((n >= 1) + (n >= 3) + (n >= 5) + (n >= 7) + (n >= 10) + (n >= 14) + (n >= 20));
    return (__m512i)(codes | ((n >= 1) & splat16(sign)));
}

/* With the float just below the factor, the exact product is v * (1 - 2^-24). That is nearer to 0
 * than v is, but not nearer than the next float. So if |v| is above n quarters and at most n + 1,
 * rounding the product down gives n quarters for a positive v, and -n - 1 for a negative one. The
 * low 6 bits of that pick the whole code from a table in two registers. */
#define encode_ggml_e2m1 encode_ggml_e2m1
INLINE vi32 encode_ggml_e2m1(const vf32 x[BATCH_REGISTERS], const vf32 factor[BATCH_REGISTERS]) {
    vf32 quarters[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        quarters[r] =
            _mm512_fmadd_round_ps(x[r], as_f32(as_i32(factor[r]) - 1), IN_QUARTERS, DOWNWARD);
    }
    __m512i codes[2];
    UNROLLED for (size_t i = 0; i < 2; i++) {
        codes[i] =
            _mm512_permutex2var_epi16(codes_of_quarters(counting_from(0), 0),
                                      halves_of_lanes(quarters[2 * i], quarters[2 * i + 1], 0),
                                      codes_of_quarters(~counting_from(-32), 8));
    }
    return in_memory_order(_mm512_packs_epi16(codes[0], codes[1]));
}

#define pack_6_bits pack_6_bits
INLINE void pack_6_bits(uint8_t *to, const uint8_t *codes, size_t count) {
    (void)count;
    const __m512i runs = _mm512_shuffle_epi8((__m512i)join_fours(load32(codes)),
                                             _mm512_broadcast_i32x4(WITHOUT_TOP_BYTES));
    const __m512i packed = _mm512_maskz_compress_epi32(0x7777, runs);
    _mm256_storeu_si256((void *)to, _mm512_castsi512_si256(packed));
    _mm_storeu_si128((void *)(to + 32), _mm512_extracti32x4_epi32(packed, 2));
}

#define pack_nibbles pack_nibbles
INLINE void pack_nibbles(uint8_t *to, vi32 bytes) {
    store_16_as_bytes(to, (vu16)_mm512_maddubs_epi16((__m512i)bytes, (__m512i)splat16(0x1001)));
}

#endif
