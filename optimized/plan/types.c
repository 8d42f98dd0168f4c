#include "plan/types.h"

#include "plan/rows.h"

#include <float.h>

/* The bits of the f32 2^exponent. */
#define POWER_OF_TWO(exponent) ((127 + (exponent)) << 23)

#define FLOAT(name, width) ROW(type_info, EXACTQ_##name, .kind = KIND_FLOAT, .bits = (width))
#define INTEGER(name, width, least, greatest)                                                      \
    ROW(type_info, EXACTQ_##name, .kind = KIND_INTEGER, .bits = (width), .min = (least),           \
        .max = (greatest), .is_signed = (least) < 0)
#define MINIFLOAT(name, width, ...)                                                                \
    ROW(type_info, EXACTQ_##name, .kind = KIND_MINIFLOAT, .bits = (width),                         \
        .format = {.sign_bit = 1 << ((width) - 1), .greatest_signed = F32_INFINITY, __VA_ARGS__})

/* The fnuz types have no -0. A negative value keeps its sign only if it is above half their least
 * subnormal, which is 2^-10 or 2^-17, since any other rounds to 0. The formula for f4e2m1 adds +0
 * before it rounds, so only -0 itself loses its sign. */
const type_info *exactq_type_info(exactq_type type) {
    // clang-format off
    switch (type) {
    FLOAT(F64, 64)
    FLOAT(F32, 32)
    FLOAT(F16, 16)
    FLOAT(BF16, 16)
    INTEGER(I32, 32, INT32_MIN, INT32_MAX)
    INTEGER(I16, 16, INT16_MIN, INT16_MAX)
    INTEGER(U16, 16, 0, UINT16_MAX)
    INTEGER(I8, 8, INT8_MIN, INT8_MAX)
    INTEGER(U8, 8, 0, UINT8_MAX)
    INTEGER(I4, 4, -8, 7)
    INTEGER(U4, 4, 0, 15)
    INTEGER(I2, 2, -2, 1)
    INTEGER(U2, 2, 0, 3)
    MINIFLOAT(F8E4M3FN, 8, .mantissa_bits = 3, .min_exponent = 127 - 6,
              .largest = 0x7e, .infinity = NO_CODE, .nan = 0x7f, .least_signed = 0)
    MINIFLOAT(F8E4M3FNUZ, 8, .mantissa_bits = 3, .min_exponent = 127 - 7,
              .largest = 0x7f, .infinity = NO_CODE, .nan = 0x80,
              .least_signed = POWER_OF_TWO(-11) + 1)
    MINIFLOAT(F8E5M2, 8, .mantissa_bits = 2, .min_exponent = 127 - 14,
              .largest = 0x7b, .infinity = 0x7c, .nan = 0x7e, .least_signed = 0)
    MINIFLOAT(F8E5M2FNUZ, 8, .mantissa_bits = 2, .min_exponent = 127 - 15,
              .largest = 0x7f, .infinity = NO_CODE, .nan = 0x80,
              .least_signed = POWER_OF_TWO(-18) + 1)
    MINIFLOAT(F4E2M1, 4, .mantissa_bits = 1, .min_exponent = 127,
              .largest = 0x7, .infinity = NO_CODE, .nan = 0, .least_signed = 1)
    INTEGER(I64, 64, INT32_MIN, INT32_MAX) /* the limits of a zero point */
    FLOAT(E8M0, 8)
    }
    // clang-format on
    static const type_info unknown = {.kind = KIND_NONE};
    return &unknown;
}

const constants exactq_no_constants;

static float round_to_f16(float value) {
    if (value >= 65520)
        return __builtin_inff();
    /* The last bit of `large` has the weight of an f16's last bit, so the addition rounds to f16.
     */
    const float binade =
        value < 0x1p-14F ? 0x1p-14F : f32_of_bits(bits_of_f32(value) & F32_INFINITY);
    const float large = binade * 0x1p13F;
    return (value + large) - large;
}

static float round_to_bf16(float value) {
    const int32_t bits = bits_of_f32(value);
    return f32_of_bits((bits + 0x7fff + (bits >> 16 & 1)) & ~0xffff);
}

float exactq_round_to_half(exactq_type type, float value) {
    const float magnitude = __builtin_fabsf(value);
    if (!(magnitude <= FLT_MAX))
        return value;
    return __builtin_copysignf(
        type == EXACTQ_F16 ? round_to_f16(magnitude) : round_to_bf16(magnitude), value);
}
