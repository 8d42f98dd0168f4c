/* Three ways from f32 to i8 on z15. They scale and clamp alike, and differ only in how they round
 * and narrow. */
#include "narrowing.h"

#include <string.h>
#include <vecintrin.h>

#define INLINE static inline __attribute__((always_inline))

typedef __vector float f32x4;
typedef __vector int i32x4;
typedef __vector signed char i8x16;
typedef int8_t i8x4 __attribute__((vector_size(4)));

typedef struct constants {
    f32x4 reciprocal, low, high;
    i8x16 zero_point;
} constants;

INLINE constants prepare(const job *work) {
    const int32_t zero_point = job_zero_points(work)[0];
    return (constants){
        vec_splats(1.0F / job_scales(work)[0]),
        vec_splats((float)(INT8_MIN - zero_point)),
        vec_splats((float)(INT8_MAX - zero_point)),
        vec_splats((signed char)zero_point),
    };
}

INLINE f32x4 scale_and_clamp(const constants *k, const float *x) {
    return vec_min(vec_max(vec_xl(0, x) * k->reciprocal, k->low), k->high);
}

/* The clamp has left room for the zero point, so wrapping packs and a wrapping add are exact. */
INLINE void pack_and_store(const constants *k, i32x4 a, i32x4 b, i32x4 c, i32x4 d, int8_t *y) {
    vec_xst(vec_pack(vec_pack(a, b), vec_pack(c, d)) + k->zero_point, 0, y);
}

/* One conversion from floats to bytes: no instruction does that, so the compiler chooses how. */
void narrow_in_one_step(const job *work, const float *x, int8_t *y) {
    const constants k = prepare(work);
    const f32x4 zero_point = vec_splats((float)job_zero_points(work)[0]);
    for (size_t i = 0, count = work->elements; i < count; i += 4) {
        const f32x4 rounded = vec_round(scale_and_clamp(&k, x + i)) + zero_point;
        const i8x4 bytes = __builtin_convertvector(rounded, i8x4);
        memcpy(y + i, &bytes, sizeof bytes);
    }
}

INLINE i32x4 round_then_convert(const constants *k, const float *x) {
    return vec_signed(vec_round(scale_and_clamp(k, x)));
}

void narrow_in_two_steps(const job *work, const float *x, int8_t *y) {
    const constants k = prepare(work);
    for (const float *end = x + work->elements; x < end; x += 16, y += 16) {
        pack_and_store(&k, round_then_convert(&k, x), round_then_convert(&k, x + 4),
                       round_then_convert(&k, x + 8), round_then_convert(&k, x + 12), y);
    }
}

INLINE i32x4 convert_to_nearest(const constants *k, const float *x) {
    i32x4 rounded;
    __asm__("vcfeb %0,%1,0,4" : "=v"(rounded) : "v"(scale_and_clamp(k, x))); /* 4: ties to even */
    return rounded;
}

void narrow_after_vcfeb(const job *work, const float *x, int8_t *y) {
    const constants k = prepare(work);
    for (const float *end = x + work->elements; x < end; x += 16, y += 16) {
        pack_and_store(&k, convert_to_nearest(&k, x), convert_to_nearest(&k, x + 4),
                       convert_to_nearest(&k, x + 8), convert_to_nearest(&k, x + 12), y);
    }
}
