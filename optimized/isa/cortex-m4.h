/* The primitives of a Cortex-M with an FPU and the DSP extension: those of scalar.h, which says
 * what each means, and its own for clamping, rounding, f16 and the fused multiply-add. A Cortex-M4
 * does f64 in software. */
#ifndef EXACTQ_ISA_CORTEX_M4_H
#define EXACTQ_ISA_CORTEX_M4_H

#define HAS_FMA 1
#define HAS_F16 1
#define HAS_ROUND_EVEN 1

#include "isa/scalar.h"

#include <arm_acle.h>

/* With `min` moved to 0, saturating to a byte does the lower clamp. With `max` then moved to 255,
 * a saturating sum of bytes does the upper one. */
#define store_as_bytes store_as_bytes
INLINE void store_as_bytes(void *to, vi32 v, vi32 offset, int32_t min, int32_t max) {
    uint32_t above_min;
    __asm__("usat %0, #8, %1" : "=r"(above_min) : "r"(__qadd(v, offset - min)) : "cc");
    *(uint8_t *)to = (uint8_t)(__uqadd8(above_min, UINT8_MAX - (max - min)) + (max - UINT8_MAX));
}

/* The instruction rounds as the mode says, saturates, and takes a NaN to 0. */
INLINE vi32 round_even(vf32 v) {
    __asm__("vcvtr.s32.f32 %0, %0" : "+t"(v));
    return as_i32(v);
}

/* An unoptimized build would call libm for the built-in function. */
INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    __asm__("vfma.f32 %0, %1, %2" : "+t"(c) : "t"(a), "t"(b));
    return c;
}

INLINE vf32 load_f16(const void *from) {
    vf32 v = as_f32(load_u16(from));
    __asm__("vcvtb.f32.f16 %0, %0" : "+t"(v));
    return v;
}

INLINE void store_f16(void *to, vf32 v) {
    __asm__("vcvtb.f16.f32 %0, %0" : "+t"(v));
    store_low16(to, as_i32(v));
}

#endif
