/* What planning and the kernels agree on: stages, parameter tables, and each ISA's kernel set. */
#ifndef EXACTQ_KERNELS_KERNELS_H
#define EXACTQ_KERNELS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { F32_INFINITY = 0x7f800000, F32_NAN = 0x7fc00000, F16_NAN = 0x7e00 };

/* A batch is what one turn of a kernel's loop computes: four registers, or one in the less used
 * kernels. No ISA's batch has more than MAX_BATCH elements. */
enum { BATCH_REGISTERS = 4, MAX_BATCH = 64, MAX_LANES = MAX_BATCH / BATCH_REGISTERS };

/* A stage is one kernel. A job runs a pipeline of them: a widener to 32-bit lanes, one or two cores
 * that do the arithmetic, and a narrower. A core whose name ends in a width does its own narrowing
 * or widening, and a direct one does both. */
#define EXACTQ_STAGES(STAGE)                                                                       \
    STAGE(unpack2)                                                                                 \
    STAGE(unpack4)                                                                                 \
    STAGE(widen8)                                                                                  \
    STAGE(widen16)                                                                                 \
    STAGE(widen_f16)                                                                               \
    STAGE(widen_bf16)                                                                              \
    STAGE(widen_minifloat)                                                                         \
    STAGE(narrow8)                                                                                 \
    STAGE(narrow16)                                                                                \
    STAGE(narrow_f16)                                                                              \
    STAGE(narrow_bf16)                                                                             \
    STAGE(narrow_minifloat)                                                                        \
    STAGE(pack4)                                                                                   \
    STAGE(pack2)                                                                                   \
    STAGE(fix_nan)                                                                                 \
    STAGE(stream)                                                                                  \
    STAGE(multiply)                                                                                \
    STAGE(divide)                                                                                  \
    STAGE(fma_divide)                                                                              \
    STAGE(nudge_multiply)                                                                          \
    STAGE(divide_f64)                                                                              \
    STAGE(divide_round_f64)                                                                        \
    STAGE(round8)                                                                                  \
    STAGE(round16)                                                                                 \
    STAGE(round32)                                                                                 \
    STAGE(multiply8)                                                                               \
    STAGE(multiply_away8)                                                                          \
    STAGE(divide8)                                                                                 \
    STAGE(fma_divide8)                                                                             \
    STAGE(fma_divide_away8)                                                                        \
    STAGE(dequantize32)                                                                            \
    STAGE(dequantize_i8)                                                                           \
    STAGE(dequantize8)                                                                             \
    STAGE(dequantize16)                                                                            \
    STAGE(dequantize_nudged8)                                                                      \
    STAGE(once_up)                                                                                 \
    STAGE(once_away)                                                                               \
    STAGE(twice_up)                                                                                \
    STAGE(twice_away)                                                                              \
    STAGE(power_of_two)                                                                            \
    STAGE(fixed_point_wide)                                                                        \
    STAGE(fixed_point_biased)                                                                      \
    STAGE(fixed_point64)                                                                           \
    STAGE(subtract_offset)                                                                         \
    STAGE(once_up8)                                                                                \
    STAGE(once_away8)                                                                              \
    STAGE(twice_up8)                                                                               \
    STAGE(twice_away8)                                                                             \
    STAGE(twice_unsigned8)                                                                         \
    STAGE(power_of_two8)                                                                           \
    STAGE(twice_offset8)                                                                           \
    STAGE(twice_magnitude8)                                                                        \
    STAGE(once_magnitude8)                                                                         \
    STAGE(tvm_f32)                                                                                 \
    STAGE(tvm_f64)                                                                                 \
    STAGE(product_biased)                                                                          \
    STAGE(onnx_requantize8)                                                                        \
    STAGE(onnx_offset8)                                                                            \
    STAGE(tvm_up8)                                                                                 \
    STAGE(tvm_away8)                                                                               \
    STAGE(twice_unsigned16)                                                                        \
    STAGE(whole_and_fraction)                                                                      \
    STAGE(look_up)                                                                                 \
    STAGE(look_up_line)                                                                            \
    STAGE(look_up16)                                                                               \
    STAGE(direct_quantize)                                                                         \
    STAGE(direct_minifloat)                                                                        \
    STAGE(direct_float8)                                                                           \
    STAGE(direct_f4)                                                                               \
    STAGE(direct_multiply8)                                                                        \
    STAGE(direct_fma_divide8)                                                                      \
    STAGE(direct_nudge8)                                                                           \
    STAGE(direct_dequantize)                                                                       \
    STAGE(direct_through_f16)                                                                      \
    STAGE(direct_rescale)                                                                          \
    STAGE(direct_requantize)                                                                       \
    STAGE(direct_tvm_f64)

#define STAGE_ID(name) STAGE_##name,
typedef enum stage { EXACTQ_STAGES(STAGE_ID) STAGE_COUNT } stage;

/* A parameter table has four or five columns of 32-bit entries. The core decides what they hold. */
enum {
    OUT_ZERO = 0,
    LEFT_SHIFT = 0,
    POSITIVE_TERM = 0,
    WHOLE_PART = 0,
    IN_ZERO = 1,
    NUDGED_MAX = 1,
    NEGATIVE_TERM = 1,
    SCALE = 2, /* a scale, reciprocal or ratio; or the high part of one */
    MULTIPLIER = 2,
    SCALE_LOW = 3,
    RIGHT_SHIFT = 3,
    NUDGED_MIN = 3,
    FRACTION = 3,
    OFFSET = 4, /* the input zero point less the bias */
    BIAS = 4,
    COLUMNS = 5
};

enum { AHEAD_LENGTH = 2 * MAX_BATCH };

/* A place in a parameter table. Each entry serves `run` elements, and after `cycle` entries the
 * table starts again. Kernels read up to 2 * MAX_BATCH entries past the last one that they use. */
typedef struct table_position {
    const int32_t *column[COLUMNS];
    size_t cycle; /* at least MAX_BATCH */
    size_t run;   /* never 2: see spread() */
    size_t entry; /* of the first element */
    size_t left;  /* elements that it still serves */
    /* For batches that cross from one run into the next: the quotient of i by min(run, MAX_BATCH)
     * at ahead[i], and the remainder at ahead[AHEAD_LENGTH + i]. */
    const int32_t *ahead;
    bool has_three_entries; /* and a run of 1 */
} table_position;

enum { NO_CODE = -1 };

/* A binary float format of at most 16 bits. `largest` and `infinity` are codes without a sign. */
typedef struct minifloat {
    int32_t mantissa_bits;
    int32_t min_exponent; /* of the smallest normal, with f32's bias */
    int32_t sign_bit;
    int32_t largest;
    int32_t infinity; /* or NO_CODE */
    int32_t nan;      /* what a NaN becomes */
    /* The bits of the least and greatest f32 magnitudes that keep their sign when rounded. */
    int32_t least_signed, greatest_signed;
} minifloat;

/* How elements lie in memory. The first three stand for any other type of that width, and a packed
 * type has been unpacked to bytes. */
typedef enum element_form { FORM_32, FORM_16, FORM_8, FORM_F16, FORM_BF16 } element_form;

typedef enum left_shift_kind { NO_LEFT_SHIFT, WITHIN_32_BITS, MAY_SATURATE } left_shift_kind;

/* What does not vary by channel. Masks are 0 or -1. */
typedef struct constants {
    int32_t min, max; /* of the output */
    int32_t out_zero_point;
    int32_t in_sign_bit;     /* 0 for unsigned input */
    int32_t ties_away;       /* mask: the last rounding takes ties away from zero */
    int32_t first_ties_away; /* mask: so does the fixed-point multiply's first */
    int32_t adds_exactly;    /* mask: the zero point is added to the rounded value as an integer, */
    int32_t adds_as_f32;     /* or as an f32; or neither, where the core has dealt with it */
    int32_t subtracts_min;   /* mask: dialect ONE counts from the nudged minimum */
    int32_t overflow_code;   /* what a value beyond format.largest becomes */
    minifloat format;
    size_t per_nibble;   /* elements in 4 bits of a packed type */
    const void *outputs; /* for a lookup: one for each byte */
    /* For the direct kernels. */
    int32_t dropped_bits; /* of an f32 quotient, by rounding it to the input's type; or 0 */
    uint8_t in_form, out_form;
    uint8_t core;       /* the stage whose arithmetic to do */
    bool rounds_to_f16; /* with its subnormals and its overflow, and not only its significand */
    uint8_t left_shift; /* a left_shift_kind */
    bool stays_small;   /* every result fits int32 before it is clamped */
} constants;

typedef struct stage_call {
    const void *x;
    void *y;
    size_t count; /* elements: a whole number of batches, or of pairs of batches for 2-bit types */
    const constants *constants;
    table_position at;
    bool streams_bytes; /* past the caches, to an aligned `y` */
} stage_call;

/* A binary op is one kernel, which does its own widening and narrowing. */
#define EXACTQ_BINARY_KERNELS(KERNEL)                                                              \
    KERNEL(add_shift_up)                                                                           \
    KERNEL(add_shift_away)                                                                         \
    KERNEL(add_shift_wide)                                                                         \
    KERNEL(add_twice)                                                                              \
    KERNEL(add_once)                                                                               \
    KERNEL(add_wide)                                                                               \
    KERNEL(add_fused)                                                                              \
    KERNEL(mul_twice)                                                                              \
    KERNEL(mul_once)                                                                               \
    KERNEL(mul_wide)                                                                               \
    KERNEL(mul_f32)                                                                                \
    KERNEL(mul_add_f32)                                                                            \
    KERNEL(mul_fused)

#define BINARY_ID(name) BINARY_##name,
typedef enum binary_kernel { EXACTQ_BINARY_KERNELS(BINARY_ID) BINARY_COUNT } binary_kernel;

/* A fixed-point factor, as the columns LEFT_SHIFT, MULTIPLIER and RIGHT_SHIFT hold one. */
typedef struct lane_form {
    int32_t left, multiplier, right;
} lane_form;

/* A binary kernel's parameters. Each reads the first three lines, and some of the rest. */
typedef struct binary_terms {
    bool is_i16, is_signed;
    int32_t x_zero_point, w_zero_point, out_zero_point;
    int32_t min, max;
    int32_t x_factor, w_factor, bias;
    int32_t w_low_factor, w_low_half, w_low_bits;
    int32_t negates_w, ties_away; /* masks */
    lane_form w, out;
    float ratio, w_ratio, addend, for_nan;
    double x_weight, w_weight;
} binary_terms;

typedef struct binary_call {
    const char *x, *w;
    char *y;      /* may be either of them */
    size_t count; /* elements: a whole number of batches */
    const binary_terms *terms;
} binary_call;

enum { TABLE_BYTES = 256, ROW_BYTES = 16 }; /* of a lookup */

/* A lookup table that lies along a straight line. A byte's high half is its row and its low half
 * its column. Its place is the byte with `flipped` applied, as an i8. From place `first` to `last`,
 * the output is the row's entry plus the column's, plus that column's bit of the row's carries. */
typedef struct byte_line {
    uint8_t rows[ROW_BYTES], columns[ROW_BYTES];
    uint8_t carries[2][ROW_BYTES]; /* for the first eight columns, and for the rest */
    uint8_t flipped;
    int8_t first, last;
    uint8_t before, after; /* the outputs at the other places */
} byte_line;

typedef struct row_copy {
    char *to;
    const char *from;
    size_t to_stride, from_stride; /* in bytes */
    size_t bytes, rows;
} row_copy;

/* A range of floats as keys: integers that order as the floats do, with -0 below +0. */
typedef struct key_range {
    int32_t min, max;
} key_range;

enum { KEY_INFINITY = 0x7f800000, KEY_MINUS_INFINITY = ~0x7f800000 };

/* The bits of 2^126. No chooser's scale is above twice the larger end of its range, so none refuses
 * a range within this. */
enum { MODERATE_REACH = (127 + 126) << 23 };

/* Each array is as long as `count` rounded up to whole registers. */
typedef struct choice_call {
    const float *low, *high;
    size_t count;
    key_range out; /* the output type's */
    double *scale;
    float *factor; /* the scale as an f32 */
    int32_t *zero_point;
} choice_call;

typedef struct kernel_set {
    size_t batch;
    bool flushes_subnormals;
    /* NULL for those that the ISA cannot do, or has no use for. */
    void (*stages[STAGE_COUNT])(const stage_call *call);
    void (*binary[BINARY_COUNT])(const binary_call *call);
    void (*look_up)(const void *table, const char *x, char *y, size_t count);
    void (*fence)(void); /* orders streaming stores before later ones */
    void (*copy_rows)(const row_copy *copy);
    /* Widens `range` to hold `count` floats. */
    void (*range_of_run)(const void *x, size_t count, key_range *range);
    /* Widens min[i]..max[i] to hold x[i]. */
    void (*range_of_columns)(const void *x, size_t count, int32_t *min, int32_t *max);
    /* Sets low[i]..high[i] to the range of row i and of +0, and fills their last register. Rows are
     * at least a register long. It returns false if it met a NaN or more than MODERATE_REACH. */
    bool (*reach_of_rows)(const void *x, size_t length, size_t rows, float *low, float *high);
    /* Whether each of a register or more of words, under the mask, is within the limits. */
    bool (*are_within)(const void *words, size_t count, int32_t mask, key_range limits);
    /* These two replace whole registers of f32 scales, by 1 / scale or by its high part. */
    void (*invert_scales)(int32_t *scales, size_t count);
    void (*split_reciprocals)(int32_t *scales, int32_t *lows, size_t count);
    void (*choose_tflite)(const choice_call *call);
} kernel_set;

static inline size_t lane_count(const kernel_set *kernels) {
    return kernels->batch / BATCH_REGISTERS;
}

#endif
