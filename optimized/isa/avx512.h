/* AVX-512 F, BW, DQ and VL primitives. scalar.h and vector.h say what each means. */
#ifndef EXACTQ_ISA_AVX512_H
#define EXACTQ_ISA_AVX512_H

#define VECTOR_BYTES 64
#define HAS_FMA 1
#define HAS_F16 1
#define HAS_STREAMING 1
#define ROUNDING_SATURATES 0
#define FLUSHES_SUBNORMALS 0
#define SPREADS_A_BATCH 1
#define ROUNDS_WHILE_SHIFTING 0

#include "isa/vector.h"

#include <immintrin.h>

INLINE vi32 load_u8(const void *from) {
    return (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128(from));
}

INLINE vi32 load_of_batch(const char *batch, size_t r, bool is_signed) {
    const char *from = batch + r * LANES;
    return is_signed ? (vi32)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from))
                     : load_u8(from);
}

INLINE vi32 load_u16(const void *from) {
    return (vi32)_mm512_cvtepu16_epi32(_mm256_loadu_si256(from));
}

INLINE vu16 load_bytes_as16(const void *from) {
    return (vu16)_mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}

INLINE void store_low16(void *to, vi32 v) {
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)v));
}

INLINE void store_16_as_bytes(void *to, vu16 v) {
    _mm256_storeu_si256(to, _mm512_cvtepi16_epi8((__m512i)v));
}

INLINE vf32 load_f16(const void *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

INLINE void store_f16(void *to, vf32 v) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

INLINE void store_streaming(void *to, vi32 v) {
    _mm512_stream_si512(to, (__m512i)v);
}

INLINE void finish_streaming(void) {
    _mm_sfence();
}

INLINE vi32 spread(const int32_t *table, vi32 index, bool far) {
    const __m512i entries = _mm512_loadu_si512(table);
    if (!far)
        return (vi32)_mm512_permutexvar_epi32((__m512i)index, entries);
    const __m512i rest = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)(table + LANES)));
    return (vi32)_mm512_permutex2var_epi32(entries, (__m512i)index, rest);
}

INLINE vi16 narrow16(vi32 first, vi32 second) {
    return (vi16)_mm512_packs_epi32((__m512i)first, (__m512i)second);
}

INLINE vu8 narrow8(vi16 first, vi16 second) {
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return (vu8)_mm512_permutexvar_epi32(order,
                                         _mm512_packs_epi16((__m512i)first, (__m512i)second));
}

INLINE vi16 add_saturate16(vi16 a, vi16 b) {
    return (vi16)_mm512_adds_epi16((__m512i)a, (__m512i)b);
}

INLINE vu8 min_i8(vu8 a, vu8 b) {
    return (vu8)_mm512_min_epi8((__m512i)a, (__m512i)b);
}

INLINE vi16 min_i16(vi16 a, vi16 b) {
    return (vi16)_mm512_min_epi16((__m512i)a, (__m512i)b);
}

INLINE vi32 choose(vi32 mask, vi32 if_set, vi32 otherwise) {
    return (vi32)_mm512_ternarylogic_epi32((__m512i)mask, (__m512i)if_set, (__m512i)otherwise,
                                           0xca); /* a ? b : c */
}

INLINE vi32 choose_by_sign(vi32 v, vi32 if_negative, vi32 otherwise) {
    return (vi32)_mm512_mask_blend_epi32(_mm512_movepi32_mask((__m512i)v), (__m512i)otherwise,
                                         (__m512i)if_negative);
}

INLINE vi32 choose_if_less(vi32 a, vi32 b, vi32 if_less, vi32 otherwise) {
    return (vi32)_mm512_mask_blend_epi32(_mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b),
                                         (__m512i)otherwise, (__m512i)if_less);
}

INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm512_min_epi32((__m512i)a, (__m512i)b);
}

INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

INLINE vi32 min_u32(vi32 a, vi32 b) {
    return (vi32)_mm512_min_epu32((__m512i)a, (__m512i)b);
}

INLINE bool any_set(vi16 mask) {
    return _mm512_movepi16_mask((__m512i)mask) != 0;
}

INLINE __m512i odd_lanes(__m512i v) {
    /* From memory, this is only a load. */
    return (__m512i)_mm512_movehdup_ps((__m512)v);
}

INLINE vi32 multiply_high(vi32 a, vi32 b) {
    const __m512i even = _mm512_mul_epi32((__m512i)a, (__m512i)b);
    const __m512i odd = _mm512_mul_epi32(odd_lanes((__m512i)a), odd_lanes((__m512i)b));
    return (vi32)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}

INLINE vi32 multiply_high_round(vi32 a, vi32 b) {
    const __m512i even = _mm512_mul_epi32((__m512i)a, (__m512i)b);
    const __m512i odd = _mm512_mul_epi32(odd_lanes((__m512i)a), odd_lanes((__m512i)b));
    const __m512i even_sum = (__m512i)((vi64)even + (1 << 30));
    const __m512i odd_sum = (__m512i)((vi64)odd + (1 << 30));
    return (vi32)_mm512_mask_blend_epi32(0xaaaa, _mm512_srli_epi64(even_sum, 31),
                                         _mm512_add_epi64(odd_sum, odd_sum));
}

INLINE vi32 multiply_round_unsigned(vi32 a, vi32 b) {
    const __m512i half = _mm512_set1_epi64(1LL << 31);
    const __m512i even_sum = _mm512_add_epi64(_mm512_mul_epu32((__m512i)a, (__m512i)b), half);
    const __m512i odd_sum =
        _mm512_add_epi64(_mm512_mul_epu32(odd_lanes((__m512i)a), odd_lanes((__m512i)b)), half);
    return (vi32)_mm512_mask_shuffle_epi32(odd_sum, 0x5555, even_sum, _MM_PERM_DDBB);
}

INLINE vi32 shift_left(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm512_sllv_epi32((__m512i)v, (__m512i)count);
}

INLINE vi32 shift_right(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm512_srav_epi32((__m512i)v, (__m512i)count);
}

INLINE vi32 shift_right_unsigned(vi32 v, vi32 count, bool same) {
    (void)same;
    return (vi32)_mm512_srlv_epi32((__m512i)v, (__m512i)count);
}

INLINE vi32 shift_magnitude(vi32 v, vi32 term, vi32 count, bool same) {
    (void)same;
    const __m512i sum = _mm512_add_epi32(_mm512_abs_epi32((__m512i)v), (__m512i)term);
    const __m512i magnitude = _mm512_srlv_epi32(sum, (__m512i)count);
    return (vi32)_mm512_mask_sub_epi32(magnitude, _mm512_movepi32_mask((__m512i)v),
                                       _mm512_setzero_si512(), magnitude);
}

INLINE vf32 min_f32(vf32 a, vf32 b) {
    return _mm512_min_ps(a, b);
}

INLINE vf32 max_f32(vf32 a, vf32 b) {
    return _mm512_max_ps(a, b);
}

INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE vf32 to_f32(vi32 v) {
    return _mm512_cvtepi32_ps((__m512i)v);
}

INLINE vi32 round_even(vf32 v) {
    return (vi32)_mm512_cvtps_epi32(v);
}

INLINE vi32 round_away(vf32 v) {
    return round_even(as_f32(as_i32(v) | 1));
}

INLINE vi32 round_down(vf32 v) {
    return (vi32)_mm512_cvt_roundps_epi32(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

INLINE __m256i half_of(vi32 v, int half) {
    return half ? _mm512_extracti64x4_epi64((__m512i)v, 1) : _mm512_castsi512_si256((__m512i)v);
}

INLINE vi32 join_halves(__m256i first, __m256i second) {
    return (vi32)_mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1);
}

INLINE vf64 f64_from_words(vi32 high, vi32 low, int half) {
    const __m512i upper = _mm512_slli_epi64(_mm512_cvtepu32_epi64(half_of(high, half)), 32);
    return (vf64)(upper | _mm512_cvtepu32_epi64(half_of(low, half)));
}

INLINE vf64 f64_from_i32(vi32 v, int half) {
    return _mm512_cvtepi32_pd(half_of(v, half));
}

INLINE vf64 f64_from_f32(vf32 v, int half) {
    return _mm512_cvtps_pd((__m256)half_of(as_i32(v), half));
}

INLINE vi32 i32_from_f64(vf64 first, vf64 second) {
    return join_halves(_mm512_cvttpd_epi32(first), _mm512_cvttpd_epi32(second));
}

INLINE vf32 f32_from_f64(vf64 first, vf64 second) {
    return as_f32(join_halves((__m256i)_mm512_cvtpd_ps(first), (__m256i)_mm512_cvtpd_ps(second)));
}

/* Takes the table as 128 pairs of bytes. Bits 1..7 of each 16-bit lane pick its pair. */
INLINE __m512i look_up_pairs(const uint8_t table[TABLE_BYTES], vu16 lanes) {
    const __m512i index = (__m512i)(lanes >> 1);
    const __m512i low =
        _mm512_permutex2var_epi16(_mm512_loadu_si512(table), index, _mm512_loadu_si512(table + 64));
    const __m512i high = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128), index,
                                                   _mm512_loadu_si512(table + 192));
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask((__m512i)lanes, (__m512i)splat16(0x80)),
                                   low, high);
}

/* Permutes of bytes need VBMI, so this finds the pair for each even byte and for each odd one. A
 * shuffle within each 16-bit lane then takes the byte of the pair that bit 0 asks for. */
INLINE vi32 look_up(const uint8_t table[TABLE_BYTES], vi32 bytes) {
    const __m512i lane_starts = _mm512_set4_epi32(0x0e0e0c0c, 0x0a0a0808, 0x06060404, 0x02020000);
    const __m512i places = (__m512i)((vu8)bytes & 1) | lane_starts;
    const __m512i even = _mm512_shuffle_epi8(look_up_pairs(table, (vu16)bytes), places);
    return (vi32)_mm512_mask_shuffle_epi8(even, 0xaaaaaaaaaaaaaaaa,
                                          look_up_pairs(table, (vu16)bytes >> 8), places);
}

/* kernels/optional.h says what these mean. */

#define any_lane any_lane
INLINE bool any_lane(vi32 mask) {
    return any_set((vi16)mask);
}

#define max_u32 max_u32
INLINE vi32 max_u32(vi32 a, vi32 b) {
    return (vi32)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

#define load_high16 load_high16
INLINE vi32 load_high16(const void *from) {
    const vi32 lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vi32)_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, (__m512i)(lanes << 16),
                                                _mm512_castsi256_si512(_mm256_loadu_si256(from)));
}

#define store_low16_pair store_low16_pair
INLINE void store_low16_pair(void *to, vi32 first, vi32 second) {
    static const int16_t even[2 * LANES] = {0,  2,  4,  6,  8,  10, 12, 14, 16, 18, 20,
                                            22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42,
                                            44, 46, 48, 50, 52, 54, 56, 58, 60, 62};
    _mm512_storeu_si512(
        to, _mm512_permutex2var_epi16((__m512i)first, _mm512_loadu_si512(even), (__m512i)second));
}

#define whole_f32 whole_f32
INLINE vf32 whole_f32(vf32 v, int32_t ties_away) {
    if (!ties_away)
        return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    /* The f32 just below 1/2, with v's sign. The sum reaches the next whole number from a tie on.
     */
    const vf32 almost_half = as_f32((as_i32(v) & INT32_MIN) | 0x3effffff);
    return _mm512_roundscale_ps(v + almost_half, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

#define floor_f32 floor_f32
INLINE vf32 floor_f32(vf32 v) {
    return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#define clamp_f64 clamp_f64
INLINE vf64 clamp_f64(vf64 v, double min, double max) {
    return _mm512_min_pd(_mm512_max_pd(v, splat_f64(min)), splat_f64(max));
}

#define floor_f64 floor_f64
INLINE vf64 floor_f64(vf64 v) {
    return _mm512_roundscale_pd(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

#define choose_by_nan choose_by_nan
INLINE vi32 choose_by_nan(vf32 v, vi32 if_nan, vi32 otherwise) {
    return (vi32)_mm512_mask_blend_epi32(_mm512_cmp_ps_mask(v, v, _CMP_UNORD_Q), (__m512i)otherwise,
                                         (__m512i)if_nan);
}

INLINE __m512i look_up_quarter(const uint16_t *quarter, __m512i index) {
    return _mm512_permutex2var_epi16(_mm512_loadu_si512(quarter), index,
                                     _mm512_loadu_si512(quarter + 32));
}

#define look_up16 look_up16
INLINE vi32 look_up16(const uint16_t table[TABLE_BYTES], const void *bytes) {
    const __m512i index = (__m512i)load_bytes_as16(bytes);
    const __mmask32 odd = _mm512_test_epi16_mask(index, (__m512i)splat16(0x40));
    const __m512i low = _mm512_mask_blend_epi16(odd, look_up_quarter(table, index),
                                                look_up_quarter(table + 64, index));
    const __m512i high = _mm512_mask_blend_epi16(odd, look_up_quarter(table + 128, index),
                                                 look_up_quarter(table + 192, index));
    return (vi32)_mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, (__m512i)splat16(0x80)), low,
                                         high);
}

#endif
