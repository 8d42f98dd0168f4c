/* AVX2, FMA and F16C primitives. scalar.h and vector.h say what each means. */
#ifndef EXACTQ_ISA_AVX2_H
#define EXACTQ_ISA_AVX2_H

#define VECTOR_BYTES 32
#define HAS_FMA 1
#define HAS_F16 1
#define HAS_STREAMING 1
#define ROUNDING_SATURATES 0
#define FLUSHES_SUBNORMALS 0
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 0

#include "isa/vector.h"

#include <immintrin.h>

INLINE vi32 load_u8(const void *from) {
    return (vi32)_mm256_cvtepu8_epi32(_mm_loadl_epi64(from));
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const char *from = batch + r * LANES;
    return is_signed ? (vi32)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from))
                     : load_u8(from);
}

INLINE vi32 load_u16(const void *from) {
    return (vi32)_mm256_cvtepu16_epi32(_mm_loadu_si128(from));
}

INLINE vu16 load_bytes_as16(const void *from) {
    return (vu16)_mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}

INLINE void store_low16(void *to, vi32 v) {
    const __m256i low = (__m256i)(v & 0xffff);
    _mm_storeu_si128(
        to, _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    _mm_storeu_si128(to, _mm_packus_epi16(_mm256_castsi256_si128((__m256i)v),
                                          _mm256_extracti128_si256((__m256i)v, 1)));
}

INLINE vf32 load_f16(const void *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128(from));
}

INLINE void store_f16(void *to, vf32 v) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void store_streaming(void *to, vi32 v) {
    _mm256_stream_si256(to, (__m256i)v);
}

INLINE void finish_streaming(void) {
    _mm_sfence();
}

INLINE vi32 spread(const int32_t *table, vi32 index, bool far) {
    (void)far;
    /* Eight lanes reach four entries at most, so the cheap permute within halves will do. */
    const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table));
    return (vi32)_mm256_permutevar_ps((__m256)entries, (__m256i)index);
}

INLINE vi16 narrow16(vi32 first, vi32 second) {
    return (vi16)_mm256_packs_epi32((__m256i)first, (__m256i)second);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    return (vu8)_mm256_permutevar8x32_epi32(_mm256_packs_epi16((__m256i)first, (__m256i)second),
                                            order);
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return (vi16)_mm256_adds_epi16((__m256i)a, (__m256i)b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)_mm256_min_epi8((__m256i)a, (__m256i)b);
}

INLINE vi16 min_i16(vi16 a, vi16 b) {
    return (vi16)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return (vi32)_mm256_blendv_ps((__m256)otherwise, (__m256)if_set, (__m256)mask);
}

INLINE vi32 choose_by_sign(vi32 v, vi32 if_negative, vi32 otherwise) {
    return choose(v, if_negative, otherwise); /* which reads only the signs */
}

INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return choose(is_greater(b, a), if_less, otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)_mm256_min_epu32((__m256i)a, (__m256i)b);
}

INLINE bool any_set(vi16 mask) {
    return _mm256_movemask_epi8((__m256i)mask) != 0;
}

INLINE __m256i odd_lanes(__m256i v) {
    /* From memory, this is only a load. */
    return (__m256i)_mm256_movehdup_ps((__m256)v);
}

INLINE vi32 multiply_high(vi32 a, vi32 b) {
    const __m256i even = _mm256_mul_epi32((__m256i)a, (__m256i)b);
    const __m256i odd = _mm256_mul_epi32(odd_lanes((__m256i)a), odd_lanes((__m256i)b));
    return (vi32)_mm256_blend_epi32(odd_lanes(even), odd, 0xaa);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    const __m256i even = _mm256_mul_epi32((__m256i)a, (__m256i)b);
    const __m256i odd = _mm256_mul_epi32(odd_lanes((__m256i)a), odd_lanes((__m256i)b));
    const __m256i even_sum = (__m256i)((vi64)even + (1 << 30));
    const __m256i odd_sum = (__m256i)((vi64)odd + (1 << 30));
    return (vi32)_mm256_blend_epi32(_mm256_srli_epi64(even_sum, 31),
                                    _mm256_add_epi64(odd_sum, odd_sum), 0xaa);
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    const __m256i half = _mm256_set1_epi64x(1LL << 31);
    const __m256i even_sum = _mm256_add_epi64(_mm256_mul_epu32((__m256i)a, (__m256i)b), half);
    const __m256i odd_sum =
        _mm256_add_epi64(_mm256_mul_epu32(odd_lanes((__m256i)a), odd_lanes((__m256i)b)), half);
    return (vi32)_mm256_blend_epi32(odd_lanes(even_sum), odd_sum, 0xaa);
}

INLINE vi32 shift_left(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm256_sllv_epi32((__m256i)v, (__m256i)count);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm256_srav_epi32((__m256i)v, (__m256i)count);
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm256_srlv_epi32((__m256i)v, (__m256i)count);
}

INLINE vi32 shift_magnitude(vi32 v, vi32 term, vi32 count, bool same) {
    (void)same;
    const __m256i sum = _mm256_add_epi32(_mm256_abs_epi32((__m256i)v), (__m256i)term);
    const __m256i magnitude = _mm256_srlv_epi32(sum, (__m256i)count);
    return (vi32)_mm256_sign_epi32(magnitude, (__m256i)v);
}

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return _mm256_min_ps(a, b);
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return _mm256_max_ps(a, b);
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE vf32 to_f32(vi32 v) {
    return _mm256_cvtepi32_ps((__m256i)v);
}

INLINE vi32 round_even(vf32 v) {
    return (vi32)_mm256_cvtps_epi32(v);
}

INLINE vi32 round_away(vf32 v) {
    return round_even(as_f32(as_i32(v) | 1));
}

INLINE vi32 round_down(vf32 v) {
    return round_even(_mm256_floor_ps(v));
}

INLINE __m128i half_of(vi32 v, int half) {
    return half ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v);
}

INLINE vi32 join_halves(__m128i first, __m128i second) {
    return (vi32)_mm256_set_m128i(second, first);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    const __m256i upper = _mm256_slli_epi64(_mm256_cvtepu32_epi64(half_of(high, half)), 32);
    return (vf64)(upper | _mm256_cvtepu32_epi64(half_of(low, half)));
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return _mm256_cvtepi32_pd(half_of(v, half));
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return _mm256_cvtps_pd((__m128)half_of(as_i32(v), half));
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return join_halves(_mm256_cvttpd_epi32(first), _mm256_cvttpd_epi32(second));
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return as_f32(join_halves((__m128i)_mm256_cvtpd_ps(first), (__m128i)_mm256_cvtpd_ps(second)));
}

INLINE vu8 load_row(const void *from) {
    return (vu8)_mm256_broadcastsi128_si256(_mm_loadu_si128(from));
}

INLINE vu8 shuffle_bytes(vu8 row, vu8 index) {
    return (vu8)_mm256_shuffle_epi8((__m256i)row, (__m256i)index);
}

INLINE vu8 choose_bytes_by_sign(vu8 v, vu8 if_negative, vu8 otherwise) {
    return (vu8)_mm256_blendv_epi8((__m256i)otherwise, (__m256i)if_negative, (__m256i)v);
}

#include "isa/shuffled_lookup.h"

/* kernels/optional.h says what these mean. */

#define any_lane any_lane
INLINE bool any_lane(vi32 mask) {
    return any_set((vi16)mask);
}

#define max_u32 max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

#define load_high16 load_high16
INLINE vi32 load_high16(const void *from) {
    /* A negative index gives 0. */
    const vi32 lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    return (vi32)shuffle_bytes(load_row(from), (vu8)(lanes * 0x02020000 + 0x0100ffff));
}

#define store_low16_pair store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    const __m256i packed =
        _mm256_packus_epi32((__m256i)(first & 0xffff), (__m256i)(second & 0xffff));
    _mm256_storeu_si256(to, _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
}

#define whole_f32 whole_f32
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    if (!ties_away)
        return _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    /* The f32 just below 1/2, with v's sign. The sum reaches the next whole number from a tie on.
     */
    const vf32 almost_half = as_f32((as_i32(v) & INT32_MIN) | 0x3effffff);
    return _mm256_round_ps(v + almost_half, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

#define floor_f32 floor_f32
INLINE vf32 floor_f32(vf32 v) {
    return _mm256_round_ps(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#define clamp_f64 clamp_f64
INLINE vf64 clamp_f64(vf64 v, double min, double max) {
    return _mm256_min_pd(_mm256_max_pd(v, splat_f64(min)), splat_f64(max));
}

#define floor_f64 floor_f64
INLINE vf64 floor_f64(vf64 v) {
    return _mm256_round_pd(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#endif
