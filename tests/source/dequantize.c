/* onnx's dequantize from i8, in the intrinsics of whichever target it is built for. Its faults:
 *   DISTRIBUTES  the vector path works x * s - z * s
 *   OVER_READS   the tail loads a whole vector
 *   FIXED_WIDTH  the vector path fills four lanes, however many there are */
#include <exactq/adapter.h>

#include <string.h>

typedef struct terms {
    int32_t zero_point;
    float scale, offset;
} terms;

enum { MOST_LANES = 64 };

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
static void convert(const int8_t *x, float *y, terms t) {
    __m512i v = _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)x));
    __m512 f = _mm512_cvtepi32_ps(_mm512_sub_epi32(v, _mm512_set1_epi32(t.zero_point)));
    f = _mm512_mul_ps(f, _mm512_set1_ps(t.scale));
    _mm512_storeu_ps(y, _mm512_sub_ps(f, _mm512_set1_ps(t.offset)));
}
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
static void convert(const int8_t *x, float *y, terms t) {
    __m256i v = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)x));
    __m256 f = _mm256_cvtepi32_ps(_mm256_sub_epi32(v, _mm256_set1_epi32(t.zero_point)));
    f = _mm256_mul_ps(f, _mm256_set1_ps(t.scale));
    _mm256_storeu_ps(y, _mm256_sub_ps(f, _mm256_set1_ps(t.offset)));
}
#elif defined(__SSE4_1__)
#include <smmintrin.h>
#define LANES 4
static void convert(const int8_t *x, float *y, terms t) {
    int32_t bytes;
    memcpy(&bytes, x, sizeof bytes);
    __m128i v = _mm_cvtepi8_epi32(_mm_cvtsi32_si128(bytes));
    __m128 f = _mm_cvtepi32_ps(_mm_sub_epi32(v, _mm_set1_epi32(t.zero_point)));
    _mm_storeu_ps(y, _mm_sub_ps(_mm_mul_ps(f, _mm_set1_ps(t.scale)), _mm_set1_ps(t.offset)));
}
#elif defined(__ARM_FEATURE_SVE2)
#include <arm_sve.h>
#define LANES svcntw()
static void convert(const int8_t *x, float *y, terms t) {
#ifdef FIXED_WIDTH
    const svbool_t all = svptrue_pat_b32(SV_VL4);
#else
    const svbool_t all = svptrue_b32();
#endif
    svfloat32_t f = svcvt_f32_s32_x(all, svsub_n_s32_x(all, svld1sb_s32(all, x), t.zero_point));
    svst1_f32(all, y, svsub_n_f32_x(all, svmul_n_f32_x(all, f, t.scale), t.offset));
}
#elif defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>
#define LANES 4
static void convert(const int8_t *x, float *y, terms t) {
    float32x4_t f = vcvtq_f32_s32(vsubq_n_s32(vldrbq_s32(x), t.zero_point));
    vstrwq_f32(y, vsubq_n_f32(vmulq_n_f32(f, t.scale), t.offset));
}
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#define LANES 8
static void convert(const int8_t *x, float *y, terms t) {
    const int16x8_t v = vsubq_s16(vmovl_s8(vld1_s8(x)), vdupq_n_s16((int16_t)t.zero_point));
    const float32x4_t low = vcvtq_f32_s32(vmovl_s16(vget_low_s16(v)));
    const float32x4_t high = vcvtq_f32_s32(vmovl_s16(vget_high_s16(v)));
    vst1q_f32(y, vsubq_f32(vmulq_n_f32(low, t.scale), vdupq_n_f32(t.offset)));
    vst1q_f32(y + 4, vsubq_f32(vmulq_n_f32(high, t.scale), vdupq_n_f32(t.offset)));
}
#elif defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#define LANES 4
static void convert(const int8_t *x, float *y, terms t) {
    uint32_t bytes;
    memcpy(&bytes, x, sizeof bytes);
    const int32_t zero_points = (int32_t)((uint16_t)t.zero_point * 0x10001U);
    for (int odd = 0; odd < 2; odd++) {
        const int32_t pair = __ssub16(__sxtb16((int32_t)(bytes >> 8 * odd)), zero_points);
        y[odd] = (float)(int16_t)pair * t.scale - t.offset;
        y[odd + 2] = (float)(pair >> 16) * t.scale - t.offset;
    }
}
#elif defined(__riscv_vector)
#include <riscv_vector.h>
#define LANES __riscv_vsetvlmax_e32m1()
static void convert(const int8_t *x, float *y, terms t) {
#ifdef FIXED_WIDTH
    const size_t n = 4;
#else
    const size_t n = LANES;
#endif
    vint32m1_t v = __riscv_vsext_vf4_i32m1(__riscv_vle8_v_i8mf4(x, n), n);
    vfloat32m1_t f = __riscv_vfcvt_f_x_v_f32m1(__riscv_vsub_vx_i32m1(v, t.zero_point, n), n);
    f = __riscv_vfsub_vf_f32m1(__riscv_vfmul_vf_f32m1(f, t.scale, n), t.offset, n);
    __riscv_vse32_v_f32m1(y, f, n);
}
#elif defined(__VEC__)
#include <vecintrin.h>
#define LANES 4
static void convert(const int8_t *x, float *y, terms t) {
    __vector int v = vec_unpackh(vec_unpackh(vec_load_len((const signed char *)x, LANES - 1)));
    __vector float f = __builtin_convertvector(v - vec_splats(t.zero_point), __vector float);
    vec_xst(f * vec_splats(t.scale) - vec_splats(t.offset), 0, y);
}
#else
#define LANES 4
static void convert(const int8_t *x, float *y, terms t) {
    for (size_t i = 0; i < LANES; i++)
        y[i] = (float)(((const volatile int8_t *)x)[i] - t.zero_point) * t.scale - t.offset;
}
#endif

static bool run(const exactq_call *call) {
    const int8_t *x = call->x;
    float *y = call->y;
    const terms plain = {call->desc.zero_point[0], call->desc.scale[0], 0};
#ifdef DISTRIBUTES
    const terms used = {0, plain.scale, (float)plain.zero_point * plain.scale};
#else
    const terms used = plain;
#endif
    size_t i = 0;
    for (; i + LANES <= call->count; i += LANES)
        convert(x + i, y + i, used);
#ifdef OVER_READS
    float last[MOST_LANES];
    if (i < call->count) {
        convert(x + i, last, used);
        memcpy(y + i, last, (call->count - i) * sizeof *y);
    }
#else
    for (; i < call->count; i++)
        y[i] = (float)(x[i] - plain.zero_point) * plain.scale;
#endif
    return true;
}

/* Some of these ISAs flush subnormals, which such scales never give. */
const exactq_adapter exactq_kernel = {.version = EXACTQ_ADAPTER_VERSION,
                                      .run = run,
                                      .ops = EXACTQ_BIT(EXACTQ_DEQUANTIZE),
                                      .in_types = EXACTQ_BIT(EXACTQ_I8),
                                      .out_types = EXACTQ_BIT(EXACTQ_F32),
                                      .scale = EXACTQ_BETWEEN(0x1p-60, 0x1p60)};
