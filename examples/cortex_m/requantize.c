/* The Helium path has a fault on purpose, for docs/guide/10-your-cpu.md to find. */
#include "requantize.h"

#if defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>

void requantize_s8(const int32_t *sums, int8_t *out, size_t count, int32_t multiplier,
                   int32_t shift, int32_t zero_point) {
    const int32x4_t shifts = vdupq_n_s32(shift);
    for (size_t i = 0; i < count; i += 4) {
        const mve_pred16_t live = vctp32q(count - i);
        int32x4_t value = vqrdmulhq_n_s32(vldrwq_z_s32(sums + i, live), multiplier);
        value = vrshlq_s32(value, shifts);
        value = vqaddq_n_s32(value, zero_point);
        value = vminq_s32(vmaxq_s32(value, vdupq_n_s32(INT8_MIN)), vdupq_n_s32(INT8_MAX));
        vstrbq_p_s32(out + i, value, live);
    }
}

#else

void requantize_s8(const int32_t *sums, int8_t *out, size_t count, int32_t multiplier,
                   int32_t shift, int32_t zero_point) {
    const int64_t half = (INT64_C(1) << -shift) >> 1;
    for (size_t i = 0; i < count; i++) {
        int64_t value = ((int64_t)sums[i] * multiplier + (1 << 30)) >> 31;
        value = value < 0 ? -((half - value) >> -shift) : (value + half) >> -shift;
        value += zero_point;
        out[i] = (int8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
    }
}

#endif
