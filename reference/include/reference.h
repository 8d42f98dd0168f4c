/* Each op and dialect in GNU MPFR. Shares no code, table or index arithmetic with libexactq. */
#ifndef EXACTQ_REFERENCE_H
#define EXACTQ_REFERENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REF_MAX_RANK 8

typedef enum ref_op {
    REF_QUANTIZE,
    REF_DEQUANTIZE,
    REF_RESCALE,
    REF_REQUANTIZE,
    REF_SPLIT_MULTIPLIER,
    REF_CHOOSE_PARAMS,
    REF_DYNAMIC_QUANTIZE,
    REF_MIN_MAX, /* has no dialect */
    REF_OP_COUNT
} ref_op;

typedef enum ref_dialect {
    REF_ONNX,
    REF_PYTORCH,
    REF_XNNPACK,
    REF_TFLITE,
    REF_TVM,
    REF_ONE,
    REF_TFLITE_SINGLE,
    REF_TOSA_DOUBLE,
    REF_NEON_DOUBLE,
    REF_TVM_UPWARD,
    REF_TVM_NEAREST,
    REF_TVM_UPWARD_F32,
    REF_TVM_NEAREST_F32,
    REF_TVM_UPWARD_F64,
    REF_TVM_NEAREST_F64,
    REF_XNNPACK_CVT,
    REF_DIALECT_COUNT
} ref_dialect;

typedef enum ref_type {
    REF_F64,
    REF_F32,
    REF_F16,
    REF_BF16,
    REF_I32,
    REF_I16,
    REF_U16,
    REF_I8,
    REF_U8,
    REF_I4,
    REF_U4,
    REF_I2,
    REF_U2,
    REF_F8E4M3FN,
    REF_F8E4M3FNUZ,
    REF_F8E5M2,
    REF_F8E5M2FNUZ,
    REF_F4E2M1,
    REF_TYPE_COUNT
} ref_type;

typedef enum ref_layout { REF_PER_TENSOR, REF_PER_AXIS, REF_OHWI, REF_IHWC, REF_OI } ref_layout;

typedef struct ref_type_info {
    const char *name;
    int bits;
    bool is_integer;
    double min, max; /* the finite range */
} ref_type_info;

/* The parameters of one channel or block. A double only carries a value: it is never computed
 * with. Each holds a value of the field's own type. */
typedef struct ref_params {
    double scale;
    int32_t zero_point;
    int32_t multiplier, shift;
    double nudged_min, nudged_max;
} ref_params;

/* One call. Fields that the op does not use are 0. */
typedef struct ref_call {
    ref_op op;
    ref_dialect dialect;
    ref_type in, out;
    size_t rank;
    size_t shape[REF_MAX_RANK];
    ref_layout layout;
    int axis;
    size_t block;
    size_t param_count; /* 0 for the ops that take no per-channel parameters */
    ref_params *params;
    bool has_nudged;
    double out_scale;
    int32_t out_zero_point;
    bool has_clamp;
    int32_t out_min, out_max;
    bool no_saturate;
    double real;     /* split_multiplier */
    double min, max; /* choose_params */
    void *x;         /* as stored in memory: host byte order, narrow types packed */
} ref_call;

/* What a call gives. */
typedef struct ref_result {
    void *y; /* stored as `x` is */
    /* split_multiplier and choose_params give one set; dynamic_quantize and min_max one a channel.
     * min_max puts its answer in nudged_min and nudged_max. Unused fields are 0. */
    size_t param_count;
    ref_params *params;
} ref_result;

/* Names and types. min_max has only dialect 0, its unused field. A type that an op does not use
 * may be any. */
const char *ref_op_name(ref_op op);
const char *ref_dialect_name(ref_dialect dialect);
const ref_type_info *ref_type_of(ref_type type);
bool ref_has_dialect(ref_op op, ref_dialect dialect);
bool ref_has_types(ref_op op, ref_dialect dialect, ref_type in, ref_type out);
ref_type ref_scale_type(const ref_call *call); /* of the scales that it takes or gives */

/* Storage. ref_store takes a value of the type, and ref_round_to gives one: it rounds to
 * nearest-even, saturates if the type has no infinity, and turns NaN into 0 if it has no NaN. */
size_t ref_bytes(ref_type type, size_t count);
double ref_load(ref_type type, const void *tensor, size_t index);
void ref_store(ref_type type, void *tensor, size_t index, double value);
uint64_t ref_load_bits(ref_type type, const void *tensor, size_t index);
void ref_store_bits(ref_type type, void *tensor, size_t index, uint64_t bits);
double ref_round_to(ref_type type, double value);

/* Indexing, for a call whose shape and layout are valid. */
size_t ref_element_count(const ref_call *call);
size_t ref_channel_count(const ref_call *call); /* parameter sets: 1, channels or blocks */
size_t ref_channel_of(const ref_call *call, size_t element);
size_t ref_axis_of(const ref_call *call); /* from 0; for any layout but REF_PER_TENSOR */

/* Why the call is refused, starting with the field's name; or NULL. */
const char *ref_refusal(const ref_call *call);

/* The same for the names, shape, layout and clamp alone. It reads neither `params` nor `x`. */
const char *ref_form_refusal(const ref_call *call);

/* Evaluates a call, or returns why it is refused. `result` comes zeroed, with room for the op. */
const char *ref_evaluate(const ref_call *call, ref_result *result);

/* Told each rounding of a formula in turn, with the value that it gave, exactly, as text. */
typedef struct ref_trace {
    void (*step)(void *context, const char *formula, const char *value);
    void *context;
} ref_trace;

/* One element of quantize, dequantize, rescale or requantize. `trace` may be NULL. */
double ref_element(const ref_call *call, const ref_params *params, double x,
                   const ref_trace *trace);

/* Whether that element lies beyond the output's range or clamp, or dialect one's nudged limits. */
bool ref_saturates(const ref_call *call, const ref_params *params, double x);

#endif
