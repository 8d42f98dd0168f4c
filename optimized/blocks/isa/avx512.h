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
    const vi32 place = LANE_NUMBERS * (int)bits;
    __m512i bytes = _mm512_set1_epi64((int64_t)load_little_endian(from, 8));
    if (bits == 6)
        bytes = _mm512_mask_set1_epi32(bytes, 0x4444, (int32_t)load_little_endian(from + 8, 4));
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

/* The low 16 bits are floor(4 * v) + ceil(4 * v), for the exact v = x * factor. The last bit of
 * the sums is worth 1/4, so one rounds v down to a quarter, and the other up. */
INLINE vf32 count_eighths(vf32 x, vf32 factor) {
    const vf32 down = _mm512_fmadd_round_ps(x, factor, _mm512_set1_ps(0x1.8p21F),
                                            _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    return _mm512_fmadd_round_ps(x, factor, down, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}

/* The magnitudes' codes for 32 counts of eighths, from `first`. A comparison gives -1. */
INLINE __m512i codes_of_eighths(int32_t first, bool as_ggml) {
    const vi16 n = (vi16)(LANE_NUMBERS * 0x20002 + 0x10000 + first * 0x10001);
    const vi16 to_even = n + splat16(!as_ggml);
    return (__m512i) - ((n > 2) + (to_even > 6) + (n > 10) + (to_even > 14) + (n > 20) +
                        (to_even > 28) + (n > 40));
}

/* count_eighths gives 8 * v if v is a whole number of quarters, and otherwise the odd number
 * between the two nearest such counts. Every tie of E2M1 is a whole number of quarters. So the
 * count lies on the same side of each tie as v does, or on it, and it decides the code. Its
 * magnitude is below 64, so a table in two registers has every code. */
#define encode_e2m1 encode_e2m1
INLINE vi32 encode_e2m1(const vf32 x[BATCH_REGISTERS], const vf32 factor[BATCH_REGISTERS],
                        bool as_ggml) {
    __m512i codes[2];
    __m512i signs[2];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r += 2) {
        const __m512i eighths = halves_of_lanes(count_eighths(x[r], factor[r]),
                                                count_eighths(x[r + 1], factor[r + 1]), 0);
        codes[r / 2] = _mm512_permutex2var_epi16(
            codes_of_eighths(0, as_ggml), _mm512_abs_epi16(eighths), codes_of_eighths(32, as_ggml));
        signs[r / 2] = as_ggml ? eighths : halves_of_lanes(x[r], x[r + 1], 1);
    }
    const __m512i magnitudes = _mm512_packs_epi16(codes[0], codes[1]);
    const __mmask64 is_negative = _mm512_cmplt_epi8_mask(_mm512_packs_epi16(signs[0], signs[1]),
                                                         (__m512i)splat8(as_ggml ? -2 : 0));
    const __m512i bytes =
        _mm512_mask_add_epi8(magnitudes, is_negative, magnitudes, (__m512i)splat8(8));
    return (vi32)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), bytes);
}

/* It picks the operand of the lesser magnitude, and gives it v's sign. */
#define limit_magnitude limit_magnitude
INLINE vf32 limit_magnitude(vf32 v, float limit) {
    return _mm512_range_ps(v, _mm512_set1_ps(limit), 2);
}

#define pack_nibbles pack_nibbles
INLINE void pack_nibbles(uint8_t *to, vi32 bytes) {
    store_16_as_bytes(to, (vu16)_mm512_maddubs_epi16((__m512i)bytes, (__m512i)splat16(0x1001)));
}

#endif
