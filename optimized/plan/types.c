#include "plan/types.h"

enum { TYPE_COUNT = EXACTQ_F4E2M1 + 1, ALL = 0x7f800000 };

static const type_info types[TYPE_COUNT] = {
    [EXACTQ_F64] = {.kind = KIND_FLOAT, .bits = 64},
    [EXACTQ_F32] = {.kind = KIND_FLOAT, .bits = 32},
    [EXACTQ_F16] = {.kind = KIND_FLOAT, .bits = 16},
    [EXACTQ_BF16] = {.kind = KIND_FLOAT, .bits = 16},
    [EXACTQ_I32] = {KIND_INTEGER, 32, .min = INT32_MIN, .max = INT32_MAX},
    [EXACTQ_I16] = {KIND_INTEGER, 16, .min = INT16_MIN, .max = INT16_MAX},
    [EXACTQ_U16] = {KIND_INTEGER, 16, .min = 0, .max = UINT16_MAX},
    [EXACTQ_I8] = {KIND_INTEGER, 8, .min = INT8_MIN, .max = INT8_MAX},
    [EXACTQ_U8] = {KIND_INTEGER, 8, .min = 0, .max = UINT8_MAX},
    [EXACTQ_I4] = {KIND_INTEGER, 4, .min = -8, .max = 7},
    [EXACTQ_U4] = {KIND_INTEGER, 4, .min = 0, .max = 15},
    [EXACTQ_I2] = {KIND_INTEGER, 2, .min = -2, .max = 1},
    [EXACTQ_U2] = {KIND_INTEGER, 2, .min = 0, .max = 3},
    /* The fields are those of `minifloat`. The fnuz types have no -0, so a sign starts above half
     * their least value. f4e2m1's formula adds +0, so only -0 itself loses its sign. */
    [EXACTQ_F8E4M3FN] = {KIND_MINIFLOAT, 8, .format = {3, 121, 0x80, 0x7e, -1, 0x7f, 0, ALL}},
    [EXACTQ_F8E4M3FNUZ] = {KIND_MINIFLOAT, 8,
                           .format = {3, 120, 0x80, 0x7f, -1, 0x80, (116 << 23) + 1, ALL}},
    [EXACTQ_F8E5M2] = {KIND_MINIFLOAT, 8, .format = {2, 113, 0x80, 0x7b, 0x7c, 0x7e, 0, ALL}},
    [EXACTQ_F8E5M2FNUZ] = {KIND_MINIFLOAT, 8,
                           .format = {2, 112, 0x80, 0x7f, -1, 0x80, (109 << 23) + 1, ALL}},
    [EXACTQ_F4E2M1] = {KIND_MINIFLOAT, 4, .format = {1, 127, 0x8, 0x7, -1, 0, 1, ALL}},
};

const type_info *exactq_type_info(exactq_type type) {
    return &types[(unsigned)type < TYPE_COUNT ? type : 0];
}

static float round_to_f16(float value) {
    if (value >= 65520)
        return __builtin_inff();
    /* The last bit of `large` is worth an f16's, so the addition does the rounding. */
    const float binade = value < 0x1p-14F ? 0x1p-14F : f32_of_bits(bits_of_f32(value) & 0x7f800000);
    const float large = binade * 0x1p13F;
    return (value + large) - large;
}

static float round_to_bf16(float value) {
    const int32_t bits = bits_of_f32(value);
    return f32_of_bits((bits + 0x7fff + (bits >> 16 & 1)) & ~0xffff);
}

float exactq_round_to_type(exactq_type type, float value) {
    if (type == EXACTQ_F16)
        return round_to_f16(value);
    return type == EXACTQ_BF16 ? round_to_bf16(value) : value;
}
