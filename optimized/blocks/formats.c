#include "blocks/formats.h"

#include "plan/rows.h"

#define IN_GGML(layout, type, elements) .in_ggml = {LAYOUT_##layout, elements, sizeof(type), 0}
#define APART(layout, elements, bits)                                                              \
    .with_scales_apart = {LAYOUT_##layout, elements, (elements) * (bits) / 8, 1}
#define FORMAT(key, text, elements, ...)                                                           \
    ROW(format_info, EXACTQ_##key, .name = #text, .length = elements, __VA_ARGS__)
#define GGML_FORMAT(key, text, elements, reads_only)                                               \
    FORMAT(key, text, elements, IN_GGML(text, text##_block, elements),                             \
           .only_dequantizes = (reads_only))
#define PACKED_FORMAT(key, text, elements, bits)                                                   \
    FORMAT(key, text, elements, APART(text, elements, bits))

const format_info *exactq_format_info(exactq_format format) {
    // clang-format off
    switch (format) {
    GGML_FORMAT(Q8_0, q8_0, BLOCK_LENGTH, false)
    GGML_FORMAT(Q8_1, q8_1, BLOCK_LENGTH, false)
    GGML_FORMAT(Q4_0, q4_0, BLOCK_LENGTH, false)
    GGML_FORMAT(Q4_1, q4_1, BLOCK_LENGTH, false)
    GGML_FORMAT(Q5_0, q5_0, BLOCK_LENGTH, false)
    GGML_FORMAT(Q5_1, q5_1, BLOCK_LENGTH, false)
    GGML_FORMAT(Q8_K, q8_K, K_LENGTH, false)
    GGML_FORMAT(Q4_K, q4_K, K_LENGTH, true)
    GGML_FORMAT(Q5_K, q5_K, K_LENGTH, true)
    GGML_FORMAT(Q6_K, q6_K, K_LENGTH, true)
    FORMAT(MXFP4, mxfp4, BLOCK_LENGTH,
           IN_GGML(ggml_mxfp4, mxfp4_block, BLOCK_LENGTH), APART(mxfp4, BLOCK_LENGTH, 4))
    PACKED_FORMAT(MXFP6_E2M3, mxfp6_e2m3, BLOCK_LENGTH, 6)
    PACKED_FORMAT(MXFP6_E3M2, mxfp6_e3m2, BLOCK_LENGTH, 6)
    PACKED_FORMAT(MXFP8_E4M3, mxfp8_e4m3, BLOCK_LENGTH, 8)
    PACKED_FORMAT(MXFP8_E5M2, mxfp8_e5m2, BLOCK_LENGTH, 8)
    PACKED_FORMAT(MXINT8, mxint8, BLOCK_LENGTH, 8)
    PACKED_FORMAT(NVFP4, nvfp4, NVFP4_LENGTH, 4)
    }
    // clang-format on
    static const format_info unknown;
    return &unknown;
}

#define ONE(name) (1U << EXACTQ_##name)
#define Q8 (ONE(Q8_0) | ONE(Q8_1))
#define FUSABLE (ONE(Q4_0) | ONE(Q4_1) | ONE(Q5_0) | ONE(Q5_1) | ONE(Q8_K))
#define MX_FLOATS                                                                                  \
    (ONE(MXFP4) | ONE(MXFP6_E2M3) | ONE(MXFP6_E3M2) | ONE(MXFP8_E4M3) | ONE(MXFP8_E5M2))
#define TORCHAO_TYPES (ONE(F32) | ONE(BF16))
#define ALL_TYPES (TORCHAO_TYPES | ONE(F16))

#define GGML(key, formats, ...)                                                                    \
    ROW(block_dialect, EXACTQ_##key, formats, ONE(F32), true, {__VA_ARGS__})
#define MX(key, formats, types, ...)                                                               \
    ROW(block_dialect, EXACTQ_##key, formats, types, false, {.exponent = __VA_ARGS__})

const block_dialect *exactq_block_dialect(exactq_dialect dialect) {
    static const block_dialect unknown;
    // clang-format off
    switch (dialect) {
    GGML(GGML, Q8 | FUSABLE | ONE(Q4_K) | ONE(Q5_K) | ONE(Q6_K) | ONE(MXFP4), .fuses = false)
    GGML(GGML_FMA, FUSABLE, .fuses = true)
    GGML(GGML_NEON, Q8, .ties_to_even = true)
    GGML(GGML_AVX2, Q8, .ties_to_even = true, .inverts_range = true)
    MX(OCP, MX_FLOATS | ONE(MXINT8), ALL_TYPES, FLOOR_OF_LOG)
    MX(NVIDIA, MX_FLOATS, ALL_TYPES, CEILING_OF_RATIO)
    MX(TORCHAO, MX_FLOATS | ONE(NVFP4), TORCHAO_TYPES, FLOOR_OF_LOG)
    MX(TORCHAO_CEIL, MX_FLOATS, TORCHAO_TYPES, CEILING_OF_LOG)
    MX(TORCHAO_EVEN, MX_FLOATS, TORCHAO_TYPES, FLOOR_OF_ROUNDED)
    MX(TORCHAO_RCEIL, MX_FLOATS, TORCHAO_TYPES, CEILING_OF_RATIO_LG)
    MX(MODELOPT, ONE(MXFP4) | ONE(MXFP8_E4M3) | ONE(NVFP4), ALL_TYPES, CEILING_OF_RATIO_LG,
       .as_modelopt = true)
    default:
        return &unknown;
    }
    // clang-format on
}

const char *exactq_format_name(exactq_format format) {
    return exactq_format_info(format)->name;
}

size_t exactq_block_length(exactq_format format) {
    return exactq_format_info(format)->length;
}

/* Tables of the scales that are one byte. Dequantizing a block takes so few instructions that
 * working its scale out would show. */

#define FOUR(F, b) F(b), F((b) + 1), F((b) + 2), F((b) + 3)
#define SIXTEEN(F, b) FOUR(F, b), FOUR(F, (b) + 4), FOUR(F, (b) + 8), FOUR(F, (b) + 12)
#define SIXTY_FOUR(F, b)                                                                           \
    SIXTEEN(F, b), SIXTEEN(F, (b) + 16), SIXTEEN(F, (b) + 32), SIXTEEN(F, (b) + 48)
#define EVERY_BYTE(F) SIXTY_FOUR(F, 0), SIXTY_FOUR(F, 64), SIXTY_FOUR(F, 128), SIXTY_FOUR(F, 192)

/* The top bit of the fraction is 2^-127 by itself, and beside the greatest exponent a NaN. */
#define E8M0(byte) ((byte) << 23 | ((byte) % 255 == 0) << 22)

/* A subnormal has no leading 1, and the exponent of the least normal number. */
#define E4M3_NUMBER(code) ((code) < 8 ? 2 * (code) : (8 + (code) % 8) << (code) / 8)
#define E4M3_MAGNITUDE(code) ((code) == 0x7f ? __builtin_nanf("") : E4M3_NUMBER(code) * 0x1p-10F)
#define E4M3(byte) (((byte) < 128 ? 1 : -1) * E4M3_MAGNITUDE((byte) % 128))

const int32_t exactq_e8m0_bits[256] = {EVERY_BYTE(E8M0)};
const float exactq_e4m3_values[256] = {EVERY_BYTE(E4M3)};
