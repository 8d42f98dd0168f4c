/* exactq: bit-exact quantize, dequantize, requantize, add, sub, mul and block formats.
 *
 * Every accepted call has one result, the same on every CPU and in every floating-point mode.
 * No call allocates, starts a thread, does I/O or aborts, and all are thread-safe.
 * A refused call returns a status that names the cause, and has written nothing.
 *
 * Tensors are row-major, in the host's byte order, and dense unless a row stride is given. They
 * need no alignment. Types narrower than a byte are packed as in ONNX: the first element takes the
 * lowest bits, dense rows are not padded to a byte, and the spare bits of the last byte are written
 * as 0 and ignored when read.
 */
#ifndef EXACTQ_EXACTQ_H
#define EXACTQ_EXACTQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXACTQ_VERSION "0.1.0"
#define EXACTQ_MAX_RANK 8

#if defined(__GNUC__)
#define EXACTQ_API __attribute__((visibility("default")))
#else
#define EXACTQ_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum exactq_status {
    EXACTQ_OK = 0,
    EXACTQ_ERROR_NULL,
    EXACTQ_ERROR_DESC_SIZE,
    EXACTQ_ERROR_OP,
    EXACTQ_ERROR_DIALECT,
    EXACTQ_ERROR_TYPES,
    EXACTQ_ERROR_RANK,
    EXACTQ_ERROR_SHAPE,
    EXACTQ_ERROR_LAYOUT,
    EXACTQ_ERROR_AXIS,
    EXACTQ_ERROR_BLOCK,
    EXACTQ_ERROR_PARAM_COUNT,
    EXACTQ_ERROR_SCALE,
    EXACTQ_ERROR_OUT_SCALE,
    EXACTQ_ERROR_RATIO,
    EXACTQ_ERROR_MULTIPLIER,
    EXACTQ_ERROR_ZERO_POINT_COUNT,
    EXACTQ_ERROR_ZERO_POINT,
    EXACTQ_ERROR_OUT_ZERO_POINT,
    EXACTQ_ERROR_CLAMP,
    EXACTQ_ERROR_NUDGED,
    EXACTQ_ERROR_REAL,
    EXACTQ_ERROR_MIN_MAX,
    EXACTQ_ERROR_ISA,
    EXACTQ_ERROR_PLAN_MEMORY,
    EXACTQ_ERROR_RANGE,
    EXACTQ_ERROR_OVERLAP,
    EXACTQ_ERROR_SCALE_TYPE,
    EXACTQ_ERROR_PRECISION,
    EXACTQ_ERROR_W_SCALE,
    EXACTQ_ERROR_BIAS,
    EXACTQ_ERROR_SYMMETRIC,
    EXACTQ_ERROR_X_ROW_STRIDE,
    EXACTQ_ERROR_Y_ROW_STRIDE,
    EXACTQ_ERROR_W,
    EXACTQ_ERROR_W_TYPE,
    EXACTQ_ERROR_W_SHAPE,
    EXACTQ_ERROR_W_ZERO_POINT,
    EXACTQ_ERROR_FORMAT,
    EXACTQ_ERROR_COUNT,
    EXACTQ_ERROR_BYTE_COUNT,
    EXACTQ_ERROR_SCALE_COUNT,
    EXACTQ_ERROR_TENSOR_SCALE,
    EXACTQ_ERROR_NEGATIVE_SCALE,
    EXACTQ_ERROR_NOT_SMALL
} exactq_status;

typedef enum exactq_op {
    EXACTQ_QUANTIZE = 1,
    EXACTQ_DEQUANTIZE,
    EXACTQ_RESCALE,    /* integer to integer, by multiplier * 2^(shift - 31) */
    EXACTQ_REQUANTIZE, /* integer to integer, by scale * w_scale / out_scale */
    EXACTQ_ADD,        /* x + w. These three are the binary ops: see exactq_apply_binary */
    EXACTQ_SUB,        /* x - w */
    EXACTQ_MUL         /* x * w */
} exactq_op;

/* One framework's exact formula for an op: every rounding, in order. None is a default. */
typedef enum exactq_dialect {
    EXACTQ_ONNX = 1,
    EXACTQ_PYTORCH,
    EXACTQ_XNNPACK,
    EXACTQ_TFLITE,
    EXACTQ_TVM,
    EXACTQ_ONE,
    EXACTQ_TFLITE_SINGLE,
    EXACTQ_TOSA_DOUBLE,
    EXACTQ_NEON_DOUBLE,
    EXACTQ_TVM_UPWARD,
    EXACTQ_TVM_NEAREST,
    EXACTQ_TVM_UPWARD_F32,
    EXACTQ_TVM_NEAREST_F32,
    EXACTQ_TVM_UPWARD_F64,
    EXACTQ_TVM_NEAREST_F64,
    EXACTQ_XNNPACK_CVT,
    EXACTQ_RECIPROCAL_AWAY,
    EXACTQ_TFLITE_16X8,
    EXACTQ_ONNX_QUANTIZER,
    EXACTQ_TFLITE_HYBRID,
    EXACTQ_PYTORCH_OBSERVER,
    EXACTQ_ABSMAX,
    EXACTQ_ONE_FLOORED,
    EXACTQ_TFLITE_LEGACY,
    EXACTQ_XNNPACK_RNDNU,
    EXACTQ_ONNX_ARM,
    EXACTQ_GGML, /* this one and the rest are for block formats */
    EXACTQ_GGML_FMA,
    EXACTQ_GGML_NEON,
    EXACTQ_GGML_AVX2,
    EXACTQ_OCP,
    EXACTQ_NVIDIA,
    EXACTQ_TORCHAO,
    EXACTQ_TORCHAO_CEIL,
    EXACTQ_TORCHAO_EVEN,
    EXACTQ_TORCHAO_RCEIL,
    EXACTQ_MODELOPT
} exactq_dialect;

typedef enum exactq_type {
    EXACTQ_F64 = 1,
    EXACTQ_F32,
    EXACTQ_F16,
    EXACTQ_BF16,
    EXACTQ_I32,
    EXACTQ_I16,
    EXACTQ_U16,
    EXACTQ_I8,
    EXACTQ_U8,
    EXACTQ_I4,
    EXACTQ_U4,
    EXACTQ_I2,
    EXACTQ_U2,
    EXACTQ_F8E4M3FN,
    EXACTQ_F8E4M3FNUZ,
    EXACTQ_F8E5M2,
    EXACTQ_F8E5M2FNUZ,
    EXACTQ_F4E2M1,
    EXACTQ_I64, /* only as the input of TFLITE_16X8 */
    EXACTQ_E8M0 /* only as `scale_type`: a power of two in 2^-127..2^127 */
} exactq_type;

/* Which elements share parameters. */
typedef enum exactq_layout {
    EXACTQ_PER_TENSOR = 0,
    EXACTQ_PER_AXIS, /* along `axis` */
    EXACTQ_OHWI,     /* convolution and transposed convolution: rank 4, axis 0 */
    EXACTQ_IHWC,     /* depthwise convolution: rank 4, axis 3 */
    EXACTQ_OI        /* fully connected: rank 2, axis 0 */
} exactq_layout;

typedef enum exactq_isa {
    EXACTQ_ISA_BEST = 0,
    EXACTQ_ISA_SCALAR,
    EXACTQ_ISA_SSE41,
    EXACTQ_ISA_AVX2,
    EXACTQ_ISA_AVX512,
    EXACTQ_ISA_NEON,
    EXACTQ_ISA_ARMV7,
    EXACTQ_ISA_Z14,
    EXACTQ_ISA_Z15,
    EXACTQ_ISA_CORTEX_M4, /* Cortex-M with an FPU and DSP, but no Helium: M4, M7, M33 */
    EXACTQ_ISA_HELIUM,    /* with floats: Cortex-M55, M85 */
    EXACTQ_ISA_RVV
} exactq_isa;

/* Describes a job. Zero it, set `size`, then set the fields that the op uses.
 *
 * Later versions only append fields, and 0 always means that a new field is not used. So a program
 * that was built with an older header keeps working. One that was built with a newer header works
 * too, until it sets a field that the library lacks: that is refused. */
typedef struct exactq_desc {
    size_t size; /* sizeof(exactq_desc) */
    exactq_op op;
    exactq_dialect dialect;
    exactq_type in, out;

    size_t rank;
    const size_t *shape;
    exactq_layout layout;
    int axis;     /* with EXACTQ_PER_AXIS; negative counts from the end. Otherwise must be 0 */
    size_t block; /* with EXACTQ_PER_AXIS: ONNX's block size, or 0 for one set a channel */

    /* The length of each array below: 1 per tensor, else one a channel or block. */
    size_t param_count;
    const float *scale;        /* positive; ONNX also takes negative ones, and 0 to dequantize */
    const double *scale_f64;   /* takes the place of `scale` for f64 input */
    const int32_t *multiplier; /* rescale */
    const int32_t *shift;      /* rescale; positive is left */
    const float *nudged_min;   /* dialect ONE, u8: both, or neither to derive them */
    const float *nudged_max;

    size_t zero_point_count;   /* 0 for zeros, 1 for one value throughout, or param_count */
    const int32_t *zero_point; /* of the output for quantize, else of the input */

    float out_scale;        /* requantize and the binary ops */
    int32_t out_zero_point; /* those, and rescale */

    int32_t out_min, out_max; /* integer outputs, if `clamp` is set. Otherwise must be 0 */
    bool clamp;
    bool no_saturate; /* float8 outputs: overflow gives NaN or infinity, not the largest value */

    exactq_isa isa; /* forces kernels; an ISA that this CPU lacks is refused */

    /* A convolution's epilogue, for requantize in TFLITE, TFLITE_SINGLE, NEON_DOUBLE, ONNX and
     * XNNPACK. Each count is 0 for none, 1 for one value throughout, or param_count. */
    size_t w_scale_count;
    const float *w_scale; /* the weights' scales. `scale` is then one value: the input's */
    size_t bias_count;
    const int32_t *bias; /* added to the input; the sum never wraps */

    /* For quantize and dequantize, unless the data is f64. */
    exactq_type
        scale_type; /* F32, F16, BF16 or E8M0: scales are rounded to it. 0: the data's type */
    exactq_type precision; /* ONNX's quantize divides in F32, F16 or BF16. 0: the scale's type */

    bool symmetric; /* for exactq_choose and exactq_dynamic_quantize */

    /* Elements from the start of one row of the last dimension to the start of the next, or 0 for
     * dense. Padding is never read or written. Padded rows of a packed type must be whole bytes. */
    size_t x_row_stride, y_row_stride;

    /* The second operand of a binary op. Its scale is `w_scale`, with a `w_scale_count` of 1. */
    exactq_type w_type; /* the same as `in` and `out` */
    size_t w_rank;
    const size_t *w_shape;     /* but for leading 1s: `shape`, its last dimension, or nothing */
    size_t w_zero_point_count; /* 0 for a zero, or 1 */
    const int32_t *w_zero_point;
} exactq_desc;

/* One call ---------------------------------------------------------------------------------- */

/* Runs the described job on a whole tensor. `x` and `y` must not overlap, unless they are the
 * same address, with one row stride and types of one width. */
EXACTQ_API exactq_status exactq_apply(const exactq_desc *desc, const void *x, void *y);

/* exactq_apply with a second operand `w`, which must be NULL unless the op is binary. A `w` of one
 * value or one row is repeated. `y` may be `x`, or a `w` of x's shape, and must not overlap them in
 * any other way.
 *
 *   Dialect                 Ops             Types
 *   TFLITE, TFLITE_SINGLE   add, sub, mul   i8, u8, i16
 *   TFLITE_LEGACY           mul             i8, u8, i16
 *   XNNPACK                 add, sub, mul   i8, u8
 *   XNNPACK_RNDNU           mul             i8, u8
 *   ONNX, ONNX_ARM          add, mul        i8, u8
 *
 * Parameters are per tensor, and rows are dense. */
EXACTQ_API exactq_status exactq_apply_binary(const exactq_desc *desc, const void *x, const void *w,
                                             void *y);

/* Sets y[i] to table[x[i]] for `count` bytes. The table has 256 bytes, and its index is the byte
 * read as unsigned: an i8 of -1 takes the last entry. `y` may be `x`, and must not overlap it in
 * any other way, or the table. `isa` is as in exactq_desc. */
EXACTQ_API exactq_status exactq_lookup(exactq_isa isa, const void *table, const void *x,
                                       size_t count, void *y);

/* Quantizes `count` floats to `out`, with one scale and zero point. */
EXACTQ_API exactq_status exactq_quantize(exactq_dialect dialect, const float *x, size_t count,
                                         float scale, int32_t zero_point, exactq_type out, void *y);

/* Dequantizes `count` values of type `in` to floats, with one scale and zero point. */
EXACTQ_API exactq_status exactq_dequantize(exactq_dialect dialect, exactq_type in, const void *x,
                                           size_t count, float scale, int32_t zero_point, float *y);

/* Small to link ----------------------------------------------------------------------------- */

/* Each of these does what exactq_apply does, for one op between 32 and 8 bits. A program that calls
 * only these, and is linked with --gc-sections, takes a few kilobytes of the library and little
 * stack. They take EXACTQ_PER_TENSOR, EXACTQ_PER_AXIS without blocks, and a clamp. They refuse a
 * row stride, a `scale_type`, a `precision` and whatever is not listed, with
 * EXACTQ_ERROR_NOT_SMALL.
 */

/* From i32 with no zero point to i8 or u8, in TFLITE, TFLITE_SINGLE, TOSA_DOUBLE, NEON_DOUBLE or
 * TVM_UPWARD. */
EXACTQ_API exactq_status exactq_small_rescale(const exactq_desc *desc, const int32_t *x, void *y);

/* From f32 to i8 or u8 with positive scales, in any dialect but ONE. */
EXACTQ_API exactq_status exactq_small_quantize(const exactq_desc *desc, const float *x, void *y);

/* From i8 or u8 to f32 with positive scales, in any dialect but ONE. */
EXACTQ_API exactq_status exactq_small_dequantize(const exactq_desc *desc, const void *x, float *y);

/* Plan once, run often ---------------------------------------------------------------------- */

typedef struct exactq_plan exactq_plan;

/* Gives the bytes that a plan of this job needs. They are linear in `param_count`. */
EXACTQ_API exactq_status exactq_plan_size(const exactq_desc *desc, size_t *bytes);

/* Builds a plan inside `memory`, which needs no alignment. The plan keeps no pointer to `desc` or
 * its arrays. It is valid while `memory` stays in place, and needs no clean-up. */
EXACTQ_API exactq_status exactq_plan_init(const exactq_desc *desc, void *memory, size_t bytes,
                                          const exactq_plan **plan);

/* Runs a plan on the whole tensor. Buffers are as for exactq_apply. */
EXACTQ_API exactq_status exactq_run(const exactq_plan *plan, const void *x, void *y);

/* Runs a plan on elements begin..end-1; `x` and `y` still point at element 0. Threads may run
 * disjoint ranges at once, and every split gives the same bytes. `begin` and `end` must each be a
 * multiple of exactq_plan_granule or the element count, so that ranges never share a byte.
 * Padding is not counted. */
EXACTQ_API exactq_status exactq_run_range(const exactq_plan *plan, const void *x, void *y,
                                          size_t begin, size_t end);

/* exactq_run, with `w` as for exactq_apply_binary. */
EXACTQ_API exactq_status exactq_run_binary(const exactq_plan *plan, const void *x, const void *w,
                                           void *y);

/* exactq_run_range, with `w` as for exactq_apply_binary. It too points at its element 0. */
EXACTQ_API exactq_status exactq_run_binary_range(const exactq_plan *plan, const void *x,
                                                 const void *w, void *y, size_t begin, size_t end);

/* The elements in a byte of the narrower type: 1, or 2 or 4 for packed types. 1 for NULL. */
EXACTQ_API size_t exactq_plan_granule(const exactq_plan *plan);

/* The ISA that the plan was made for. It is EXACTQ_ISA_BEST only for NULL. */
EXACTQ_API exactq_isa exactq_plan_isa(const exactq_plan *plan);

/* Writes the name of the chosen kernel, such as "avx2/multiply+round16", cut to fit `capacity`
 * with its terminator, and returns `name`. EXACTQ_KERNEL_NAME_SIZE holds any name. A NULL plan's
 * name is empty, and nothing is written if `name` is NULL. */
#define EXACTQ_KERNEL_NAME_SIZE 160
EXACTQ_API const char *exactq_plan_kernel(const exactq_plan *plan, char *name, size_t capacity);

/* Choosing parameters ----------------------------------------------------------------------- */

/* Splits `real` into multiplier * 2^(shift - 31). Dialects: TVM, TFLITE and TFLITE_SINGLE. */
EXACTQ_API exactq_status exactq_split_multiplier(exactq_dialect dialect, double real,
                                                 int32_t *multiplier, int32_t *shift);

/* Finds the least and greatest value of an f32 tensor, or of each channel. Reads `in`, the shape,
 * `x_row_stride`, the layout, `param_count` (the length of `min` and `max`) and `isa`. NaNs are
 * skipped, -0 is below +0, and a range with no number in it is (0, 0). Infinities are reported as
 * they are. */
EXACTQ_API exactq_status exactq_min_max(const exactq_desc *desc, const float *x, float *min,
                                        float *max);

typedef struct exactq_params {
    double scale; /* an f32 value, except in PYTORCH and asymmetric TFLITE, which choose a double */
    int32_t zero_point;
    float nudged_min, nudged_max; /* ONE and ONE_FLOORED; otherwise 0 */
} exactq_params;

/* Chooses parameters for values in min..max. Reads `dialect`, `out`, `symmetric`, the clamp and
 * `layout`.
 *
 *   Dialect            Types                       With `symmetric`
 *   ONNX               u8, i8, u16, i16, u4, i4    the same
 *   ONNX_QUANTIZER     u8
 *   PYTORCH            u8
 *   PYTORCH_OBSERVER   u8, i8, u4, i4              the same
 *   TFLITE             u8, i8, i16                 i8; OHWI, IHWC and OI imply it for i8
 *   TFLITE_HYBRID      i8                          i8
 *   ABSMAX             i8, i4, float8              the same, and it is always symmetric
 *   ONE, ONE_FLOORED   u8, i8, i16                 i8 and i16, which are always symmetric
 *
 * ONNX, ONNX_QUANTIZER and PYTORCH_OBSERVER spread the values over the clamp in place of the type's
 * range, and need out_min <= 0 < out_max. The exception is ONNX's asymmetric u8, which is
 * DynamicQuantizeLinear. There, as in the other dialects, a clamp changes no parameter. */
EXACTQ_API exactq_status exactq_choose(const exactq_desc *desc, float min, float max,
                                       exactq_params *params);

/* exactq_choose, with no clamp and without `symmetric`. */
EXACTQ_API exactq_status exactq_choose_params(exactq_dialect dialect, exactq_type out, float min,
                                              float max, exactq_params *params);

/* Takes f32 weights to quantized weights `y` and their parameters, one set for the tensor or for
 * each channel. Reads what exactq_min_max and exactq_choose do, and `y_row_stride`; `param_count`
 * is the length of `params`. It quantizes with the scale rounded to f32; where that would be 0, it
 * uses and reports 1. ONNX's offline quantizer clamps `y` to its type, and not to a narrowed range,
 * and so does this call. */
EXACTQ_API exactq_status exactq_dynamic_quantize(const exactq_desc *desc, const float *x, void *y,
                                                 exactq_params *params);

/* Block formats ----------------------------------------------------------------------------- */

/* Each block of consecutive elements has a scale, which comes from the block itself. */
typedef enum exactq_format {
    EXACTQ_Q8_0 = 1,
    EXACTQ_Q8_1,
    EXACTQ_Q4_0,
    EXACTQ_Q4_1,
    EXACTQ_Q5_0,
    EXACTQ_Q5_1,
    EXACTQ_Q8_K,
    EXACTQ_Q4_K, /* these three only dequantize */
    EXACTQ_Q5_K,
    EXACTQ_Q6_K,
    EXACTQ_MXFP4,
    EXACTQ_MXFP8_E4M3,
    EXACTQ_MXFP8_E5M2,
    EXACTQ_MXFP6_E2M3,
    EXACTQ_MXFP6_E3M2,
    EXACTQ_MXINT8,
    EXACTQ_NVFP4
} exactq_format;

/* Describes a tensor in a block format. Zero it, and set `size`, as for exactq_desc.
 *
 *   Dialect                Formats                        Quantizes from
 *   GGML                   Q8_0 to Q6_K, MXFP4            f32
 *   GGML_FMA               Q4_0, Q4_1, Q5_0, Q5_1, Q8_K   f32
 *   GGML_NEON, GGML_AVX2   Q8_0, Q8_1                     f32
 *   OCP                    MXFP4, 6 and 8, MXINT8         f32, bf16, f16
 *   NVIDIA                 MXFP4, 6 and 8                 f32, bf16, f16
 *   TORCHAO                MXFP4, 6 and 8, NVFP4          f32, bf16
 *   The other TORCHAOs     MXFP4, 6 and 8                 f32, bf16
 *   MODELOPT               MXFP4, MXFP8_E4M3, NVFP4       f32, bf16, f16
 *
 * In the GGML dialects, `bytes` holds ggml's own blocks, little-endian on every CPU, and there are
 * no `scales`. In the others, `bytes` holds the elements, packed with the first in the lowest bits,
 * and `scales` has a byte for each block: an E8M0, or in NVFP4 an E4M3. */
typedef struct exactq_block_desc {
    size_t size; /* sizeof(exactq_block_desc) */
    exactq_format format;
    exactq_dialect dialect;
    exactq_type in; /* of `x`; dequantizing does not read it */
    size_t count;   /* of elements: a multiple of exactq_block_length */

    size_t byte_count, scale_count; /* the buffers' lengths, as exactq_block_sizes gives them */
    float tensor_scale;             /* in NVFP4, positive and finite. Otherwise must be 0 */
    exactq_isa isa;                 /* as in exactq_desc */
} exactq_block_desc;

/* Gives the lengths of `bytes` and `scales` for the format, the dialect and `count`. */
EXACTQ_API exactq_status exactq_block_sizes(const exactq_block_desc *desc, size_t *byte_count,
                                            size_t *scale_count);

/* Quantizes `x`. `scales` may be NULL if there are none. No two buffers may overlap. Blocks are
 * independent, so threads may each take a run of them, and every split gives the same bytes. */
EXACTQ_API exactq_status exactq_block_quantize(const exactq_block_desc *desc, const void *x,
                                               void *bytes, uint8_t *scales);

/* Dequantizes to f32. The buffers are as for exactq_block_quantize. */
EXACTQ_API exactq_status exactq_block_dequantize(const exactq_block_desc *desc, const void *bytes,
                                                 const uint8_t *scales, float *y);

/* Gives the usual `tensor_scale` for quantizing `x` to NVFP4: its largest finite magnitude over
 * 2688, or 1 if that is 0. It reads neither that field nor the buffers' lengths. */
EXACTQ_API exactq_status exactq_block_tensor_scale(const exactq_block_desc *desc, const void *x,
                                                   float *tensor_scale);

/* The elements in a block: 32, 256 in the K formats, 16 in NVFP4, or 0 for no format. */
EXACTQ_API size_t exactq_block_length(exactq_format format);

/* A format's name, such as "q4_K", or NULL if there is no such format. The string is static. */
EXACTQ_API const char *exactq_format_name(exactq_format format);

/* Information ------------------------------------------------------------------------------- */

/* A sentence that names the field at fault. The string is static. */
EXACTQ_API const char *exactq_status_message(exactq_status status);

/* The ISA that EXACTQ_ISA_BEST stands for on this CPU. */
EXACTQ_API exactq_isa exactq_best_isa(void);

/* Whether this build and this CPU can run an ISA's kernels. */
EXACTQ_API bool exactq_isa_available(exactq_isa isa);

/* An ISA's name, such as "avx2", or NULL past the last one. The string is static. */
EXACTQ_API const char *exactq_isa_name(exactq_isa isa);

/* A dialect's enumerator without its prefix, such as "TFLITE_SINGLE", or NULL if there is no such
 * dialect. The string is static. */
EXACTQ_API const char *exactq_dialect_name(exactq_dialect dialect);

/* The EXACTQ_VERSION of the library that is linked. */
EXACTQ_API const char *exactq_version(void);

#ifdef __cplusplus
}
#endif

#endif
