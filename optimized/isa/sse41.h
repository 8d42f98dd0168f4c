/* SSE4.1 primitives. scalar.h and vector.h say what each means. */
#ifndef EXACTQ_ISA_SSE41_H
#define EXACTQ_ISA_SSE41_H

#define VECTOR_BYTES 16
#define HAS_FMA 0
#define HAS_F16 0
#define HAS_STREAMING 1
#define ROUNDING_SATURATES 0
#define FLUSHES_SUBNORMALS 0
#define SPREADS_A_BATCH 0
#define ROUNDS_WHILE_SHIFTING 0

#include "isa/vector.h"

#include <immintrin.h>

INLINE vi32 load_u8(const void *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return (vi32)_mm_cvtepu8_epi32(_mm_cvtsi32_si128(word));
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const char *from = batch + r * LANES;
    int32_t word;
    memcpy(&word, from, sizeof word);
    return is_signed ? (vi32)_mm_cvtepi8_epi32(_mm_cvtsi32_si128(word)) : load_u8(from);
}

INLINE vi32 load_u16(const void *from) {
    return (vi32)_mm_cvtepu16_epi32(_mm_loadl_epi64(from));
}

INLINE vu16 load_bytes_as16(const void *from) {
    return (vu16)_mm_cvtepu8_epi16(_mm_loadl_epi64(from));
}

INLINE void store_low16(void *to, vi32 v) {
    const __m128i low = (__m128i)(v & 0xffff);
    _mm_storel_epi64(to, _mm_packus_epi32(low, low));
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    _mm_storel_epi64(to, _mm_packus_epi16((__m128i)v, (__m128i)v));
}

INLINE void store_streaming(void *to, vi32 v) {
    _mm_stream_si128(to, (__m128i)v);
}

INLINE void finish_streaming(void) {
    _mm_sfence();
}

INLINE vi16 narrow16(vi32 first, vi32 second) {
    return (vi16)_mm_packs_epi32((__m128i)first, (__m128i)second);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    return (vu8)_mm_packs_epi16((__m128i)first, (__m128i)second);
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return (vi16)_mm_adds_epi16((__m128i)a, (__m128i)b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)_mm_min_epi8((__m128i)a, (__m128i)b);
}

INLINE vi16 min_i16(vi16 a, vi16 b) {
    return (vi16)_mm_min_epi16((__m128i)a, (__m128i)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return (vi32)_mm_blendv_ps((__m128)otherwise, (__m128)if_set, (__m128)mask);
}

INLINE vi32 choose_by_sign(vi32 v, vi32 if_negative, vi32 otherwise) {
    return choose(v, if_negative, otherwise); /* which reads only the signs */
}

INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return choose(is_greater(b, a), if_less, otherwise);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm_min_epi32((__m128i)a, (__m128i)b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm_max_epi32((__m128i)a, (__m128i)b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)_mm_min_epu32((__m128i)a, (__m128i)b);
}

INLINE bool any_set(vi16 mask) {
    return _mm_movemask_epi8((__m128i)mask) != 0;
}

INLINE __m128i odd_lanes(__m128i v) {
    return _mm_shuffle_epi32(v, _MM_SHUFFLE(3, 3, 1, 1));
}

INLINE vi32 multiply_high(vi32 a, vi32 b) {
    const __m128i even = _mm_mul_epi32((__m128i)a, (__m128i)b);
    const __m128i odd = _mm_mul_epi32(odd_lanes((__m128i)a), odd_lanes((__m128i)b));
    return (vi32)_mm_blend_epi16(odd_lanes(even), odd, 0xcc);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    const __m128i even = _mm_mul_epi32((__m128i)a, (__m128i)b);
    const __m128i odd = _mm_mul_epi32(odd_lanes((__m128i)a), odd_lanes((__m128i)b));
    const __m128i even_sum = (__m128i)((vi64)even + (1 << 30));
    const __m128i odd_sum = (__m128i)((vi64)odd + (1 << 30));
    return (vi32)_mm_blend_epi16(_mm_srli_epi64(even_sum, 31), _mm_add_epi64(odd_sum, odd_sum),
                                 0xcc);
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    const __m128i half = _mm_set1_epi64x(1LL << 31);
    const __m128i even_sum = _mm_add_epi64(_mm_mul_epu32((__m128i)a, (__m128i)b), half);
    const __m128i odd_sum =
        _mm_add_epi64(_mm_mul_epu32(odd_lanes((__m128i)a), odd_lanes((__m128i)b)), half);
    return (vi32)_mm_blend_epi16(odd_lanes(even_sum), odd_sum, 0xcc);
}

/* SSE shifts all lanes by one count, so unequal counts take a shift each. */
INLINE __m128i count_of(vi32 count, int lane) {
    return _mm_cvtsi32_si128(count[lane]);
}

INLINE vi32 lane_of_each(__m128i a, __m128i b, __m128i c, __m128i d) {
    return (vi32)_mm_blend_epi16(_mm_blend_epi16(a, b, 0x0c), _mm_blend_epi16(c, d, 0xc0), 0xf0);
}

INLINE vi32 shift_left(vi32 v, vi32 count, bool same) {
    if (same)
        return (vi32)_mm_sll_epi32((__m128i)v, count_of(count, 0));
    /* -2^count converts for every count, where 2^31 would overflow. */
    const vf32 negative_power = as_f32(add_wrap(shift_left_by(count, 23), as_i32(_mm_set1_ps(-1))));
    return multiply_low(subtract_wrap(splat(0), v), (vi32)_mm_cvttps_epi32(negative_power));
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    if (same)
        return (vi32)_mm_sra_epi32((__m128i)v, count_of(count, 0));
    return lane_of_each(_mm_sra_epi32((__m128i)v, count_of(count, 0)),
                        _mm_sra_epi32((__m128i)v, count_of(count, 1)),
                        _mm_sra_epi32((__m128i)v, count_of(count, 2)),
                        _mm_sra_epi32((__m128i)v, count_of(count, 3)));
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    if (same)
        return (vi32)_mm_srl_epi32((__m128i)v, count_of(count, 0));
    return lane_of_each(_mm_srl_epi32((__m128i)v, count_of(count, 0)),
                        _mm_srl_epi32((__m128i)v, count_of(count, 1)),
                        _mm_srl_epi32((__m128i)v, count_of(count, 2)),
                        _mm_srl_epi32((__m128i)v, count_of(count, 3)));
}

INLINE vi32 shift_magnitude(vi32 v, vi32 term, vi32 count, bool same) {
    const vi32 sum = add_wrap((vi32)_mm_abs_epi32((__m128i)v), term);
    return (vi32)_mm_sign_epi32((__m128i)shift_right_unsigned(sum, count, same), (__m128i)v);
}

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return _mm_min_ps(a, b);
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return _mm_max_ps(a, b);
}

INLINE vf32 to_f32(vi32 v) {
    return _mm_cvtepi32_ps((__m128i)v);
}

INLINE vi32 round_even(vf32 v) {
    return (vi32)_mm_cvtps_epi32(v);
}

INLINE vi32 round_away(vf32 v) {
    return round_even(as_f32(as_i32(v) | 1));
}

INLINE vi32 round_down(vf32 v) {
    return round_even(_mm_floor_ps(v));
}

INLINE __m128i half_of(vi32 v, int half) {
    return half ? _mm_unpackhi_epi64((__m128i)v, (__m128i)v) : (__m128i)v;
}

INLINE vi32 join_halves(__m128i first, __m128i second) {
    return (vi32)_mm_unpacklo_epi64(first, second);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    const __m128i upper = _mm_slli_epi64(_mm_cvtepu32_epi64(half_of(high, half)), 32);
    return (vf64)(upper | _mm_cvtepu32_epi64(half_of(low, half)));
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return _mm_cvtepi32_pd(half_of(v, half));
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return _mm_cvtps_pd((__m128)half_of(as_i32(v), half));
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return join_halves(_mm_cvttpd_epi32(first), _mm_cvttpd_epi32(second));
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return as_f32(join_halves((__m128i)_mm_cvtpd_ps(first), (__m128i)_mm_cvtpd_ps(second)));
}

INLINE vu8 load_row(const void *from) {
    return (vu8)load32(from);
}

INLINE vu8 shuffle_bytes(vu8 row, vu8 index) {
    return (vu8)_mm_shuffle_epi8((__m128i)row, (__m128i)index);
}

INLINE vu8 choose_bytes_by_sign(vu8 v, vu8 if_negative, vu8 otherwise) {
    return (vu8)_mm_blendv_epi8((__m128i)otherwise, (__m128i)if_negative, (__m128i)v);
}

#include "isa/shuffled_lookup.h"

/* kernels/optional.h says what these mean. */

#define max_u32 max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return (vi32)_mm_max_epu32((__m128i)a, (__m128i)b);
}

#define store_low16_pair store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    _mm_storeu_si128(to, _mm_packus_epi32((__m128i)(first & 0xffff), (__m128i)(second & 0xffff)));
}

#define whole_f32 whole_f32
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    if (!ties_away)
        return _mm_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    /* The f32 just below 1/2, with v's sign. The sum reaches the next whole number from a tie on.
     */
    const vf32 almost_half = as_f32((as_i32(v) & INT32_MIN) | 0x3effffff);
    return _mm_round_ps(v + almost_half, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

#define floor_f32 floor_f32
INLINE vf32 floor_f32(vf32 v) {
    return _mm_round_ps(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#define clamp_f64 clamp_f64
INLINE vf64 clamp_f64(vf64 v, double min, double max) {
    return _mm_min_pd(_mm_max_pd(v, splat_f64(min)), splat_f64(max));
}

#define floor_f64 floor_f64
INLINE vf64 floor_f64(vf64 v) {
    return _mm_round_pd(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#endif
