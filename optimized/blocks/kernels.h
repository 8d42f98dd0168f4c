/* What the calls on block formats and their kernels agree on: layouts, calls and kernel sets. */
#ifndef EXACTQ_BLOCKS_KERNELS_H
#define EXACTQ_BLOCKS_KERNELS_H

#include "exactq/exactq.h"

/* The elements in a block. */
enum { BLOCK_LENGTH = 32, K_LENGTH = 256, NVFP4_LENGTH = 16 };

/* ggml's blocks. They hold only bytes, so they have no padding and need no alignment. `d` is the
 * scale, `m` the minimum or its scale, and `s` the scaled sum: each a little-endian f16, but for
 * q8_K's f32. `low` has the codes' low 4 bits, and `high` their other bits. */
// clang-format off
typedef struct q8_0_block { uint8_t d[2], codes[32]; } q8_0_block;
typedef struct q8_1_block { uint8_t d[2], s[2], codes[32]; } q8_1_block;
typedef struct q4_0_block { uint8_t d[2], low[16]; } q4_0_block;
typedef struct q4_1_block { uint8_t d[2], m[2], low[16]; } q4_1_block;
typedef struct q5_0_block { uint8_t d[2], high[4], low[16]; } q5_0_block;
typedef struct q5_1_block { uint8_t d[2], m[2], high[4], low[16]; } q5_1_block;
typedef struct mxfp4_block { uint8_t e8m0, low[16]; } mxfp4_block;
typedef struct q8_K_block { uint8_t d[4], codes[256], sums[16][2]; } q8_K_block;
typedef struct q4_K_block { uint8_t d[2], m[2], parts[12], low[128]; } q4_K_block;
typedef struct q5_K_block { uint8_t d[2], m[2], parts[12], high[32], low[128]; } q5_K_block;
typedef struct q6_K_block { uint8_t low[128], high[64], parts[16], d[2]; } q6_K_block;
// clang-format on

/* Each layout of bytes has a kernel that dequantizes it. These also have one that quantizes. */
#define EXACTQ_QUANTIZED_LAYOUTS(LAYOUT)                                                           \
    LAYOUT(q8_0)                                                                                   \
    LAYOUT(q8_1)                                                                                   \
    LAYOUT(q4_0)                                                                                   \
    LAYOUT(q4_1)                                                                                   \
    LAYOUT(q5_0)                                                                                   \
    LAYOUT(q5_1)                                                                                   \
    LAYOUT(q8_K)                                                                                   \
    LAYOUT(ggml_mxfp4)                                                                             \
    LAYOUT(mxfp4)                                                                                  \
    LAYOUT(mxfp6_e2m3)                                                                             \
    LAYOUT(mxfp6_e3m2)                                                                             \
    LAYOUT(mxfp8_e4m3)                                                                             \
    LAYOUT(mxfp8_e5m2)                                                                             \
    LAYOUT(mxint8)                                                                                 \
    LAYOUT(nvfp4)
#define EXACTQ_LAYOUTS(LAYOUT)                                                                     \
    EXACTQ_QUANTIZED_LAYOUTS(LAYOUT) LAYOUT(q4_K) LAYOUT(q5_K) LAYOUT(q6_K)

#define LAYOUT_ID(name) LAYOUT_##name,
typedef enum layout_id { EXACTQ_LAYOUTS(LAYOUT_ID) LAYOUT_COUNT } layout_id;

typedef struct block_layout {
    layout_id id;
    size_t length, bytes; /* of one block */
    size_t scale_bytes;   /* that it has in the separate array of scales: 0 or 1 */
} block_layout;

/* How MX takes its exponent from a block's largest magnitude a. L is the largest element, E its
 * exponent, and lg is log2 rounded to f32. */
typedef enum exponent_rule {
    FLOOR_OF_LOG,       /* floor(log2 a) - E */
    CEILING_OF_LOG,     /* ceil(log2 a) - E */
    FLOOR_OF_ROUNDED,   /* floor(log2 a) - E, once a is rounded to an element's bits, ties up */
    CEILING_OF_RATIO,   /* ceil(log2 f32(a / L)) */
    CEILING_OF_RATIO_LG /* ceil(lg f32(a / L)) */
} exponent_rule;

/* Where dialects differ. Each kernel reads only what concerns its layout. */
typedef struct block_rules {
    bool fuses;         /* ggml: the product with the inverse scale is not rounded */
    bool ties_to_even;  /* ggml's q8_0 and q8_1, which otherwise round ties away from zero */
    bool inverts_range; /* those two multiply by 127 / a, and not by 1 / d */
    exponent_rule exponent;
    bool as_modelopt; /* its own ties and zeros in mxfp4, and its own formulas for nvfp4 */
} block_rules;

typedef struct block_call {
    const block_layout *layout;
    block_rules rules;
    exactq_type type; /* of `values`; f32 to dequantize */
    float tensor_scale;
    size_t blocks;
    char *values;
    uint8_t *bytes, *scales;
} block_call;

typedef void block_fn(const block_call *call);

typedef struct block_kernel_set {
    block_fn *quantize, *dequantize;
    float (*largest_finite)(const block_call *call); /* magnitude among `values` */
} block_kernel_set;

/* blocks/isa/NAME.c defines an ISA's set. */
extern const block_kernel_set exactq_scalar_block_kernels, exactq_sse41_block_kernels,
    exactq_avx2_block_kernels, exactq_avx512_block_kernels, exactq_neon_block_kernels,
    exactq_armv7_block_kernels, exactq_z14_block_kernels, exactq_z15_block_kernels,
    exactq_cortex_m4_block_kernels, exactq_helium_block_kernels, exactq_rvv_block_kernels;

/* What each byte stands for as a scale. An E8M0 is given as the bits of an f32. */
extern const int32_t exactq_e8m0_bits[256];
extern const float exactq_e4m3_values[256];

static inline size_t value_bytes(exactq_type type) {
    return type == EXACTQ_F32 ? 4 : 2;
}

#endif
