/* AVX2's own forms of some primitives. blocks/primitives.h says what each means. */
#ifndef EXACTQ_BLOCKS_ISA_AVX2_H
#define EXACTQ_BLOCKS_ISA_AVX2_H

#include "isa/avx2.h"

#include "blocks/isa/x86.h"

#define load_fields load_fields
INLINE vi32 load_fields(const uint8_t *packed, size_t first, size_t bits) {
    const uint8_t *from = packed + first * bits / 8;
    const vi32 place = (vi32){0, 1, 2, 3, 4, 5, 6, 7} * (int)bits;
    if (bits == 4)
        return (vi32)((vu32)splat((int32_t)load_little_endian(from, 4)) >> (vu32)place);
    const uint64_t bytes = load_little_endian(from, 4) | load_little_endian(from + 4, 2) << 32;
    const __m256i pairs =
        _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)bytes), (__m256i)byte_pairs(place));
    return (vi32)_mm256_srlv_epi32(pairs, (__m256i)(place & 7));
}

#define pack_6_bits pack_6_bits
INLINE void pack_6_bits(uint8_t *to, const uint8_t *codes, size_t count) {
    (void)count;
    const __m256i runs = _mm256_shuffle_epi8((__m256i)join_fours(load32(codes)),
                                             _mm256_broadcastsi128_si256(WITHOUT_TOP_BYTES));
    const __m256i packed =
        _mm256_permutevar8x32_epi32(runs, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128(packed));
    _mm_storel_epi64((void *)(to + 16), _mm256_extracti128_si256(packed, 1));
}

#define decode_e2m1 decode_e2m1
INLINE vf32 decode_e2m1(vi32 code) {
    const vf32 values = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
    return as_f32(as_i32(_mm256_permutevar8x32_ps(values, (__m256i)code)) |
                  (shift_left_by(code, 28) & INT32_MIN));
}

#endif
