/* Calls each NEON instruction that the library's proofs have a meaning for. */
#include <stdint.h>

#ifdef __aarch64__
#include <arm_neon.h>

int64_t instruction(int32_t first, int32_t second, int32_t which) {
    const int32x4_t a = {0, 1, first, 3};
    const int32x4_t b = {0, 1, second, 3};
    const uint32x4_t unsigned_a = (uint32x4_t)a;
    const uint64x2_t product = vmull_u32(vget_high_u32(unsigned_a), vget_high_u32((uint32x4_t)b));
    const int16x8_t narrow = vcombine_s16(vqmovn_s32(a), vqmovn_s32(b));
    switch (which) {
    case 0:
        return vminq_s32(a, b)[2];
    case 1:
        return vmaxq_s32(a, b)[2];
    case 2:
        return vminq_u32(unsigned_a, (uint32x4_t)b)[2];
    case 3:
        return vqaddq_s16(narrow, vdupq_n_s16((int16_t)second))[2];
    case 4:
        return vqsubq_s32(a, b)[2];
    case 5:
        return vqmovn_s16(narrow)[6];
    case 6:
        return vshlq_s32(a, b)[2];
    case 7:
        return vshlq_u32(unsigned_a, b)[2];
    case 8:
        return vrshlq_s32(a, b)[2];
    case 9:
        return vqshlq_s32(a, b)[2];
    case 10:
        return vrshrn_n_u64(product, 32)[0];
    case 11:
        return vqdmulhq_s32(a, b)[2];
    case 12:
        return vqrdmulhq_s32(a, b)[2];
    default:
        return vbslq_s32(unsigned_a, vsraq_n_s32(a, b, 31), b)[2];
    }
}
#endif
