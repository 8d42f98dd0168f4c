/* What the ops' files share. */
#ifndef REFERENCE_FORMULAS_H
#define REFERENCE_FORMULAS_H

#include "number.h"

#include <math.h>

#define REF_DECLARE_OP(NAME, name) extern const ref_op_info ref_##name##_op;
REF_OPS(REF_DECLARE_OP)

/* What a formula works on: the terms, and the commonest three of them as numbers. */
typedef struct operands {
    const ref_call *call;
    const ref_terms *terms;
    const ref_trace *trace;
    number x, s, z;
} operands;

/* Names one step of a formula for the trace. */
static inline number step(const operands *e, const char *formula, number value) {
    ref_report(e->trace, formula, view(&value));
    return value;
}

/* Whether a vector kernel that takes `size` outputs at a time reaches this one before its tail. */
static inline bool in_whole_group(const operands *e, size_t size) {
    return e->terms->place < e->terms->length / size * size;
}

/* What an element of an i64 tensor has beyond the double nearest to it. */
double ref_rest_of(const ref_tensor *tensor, size_t index);

/* Turns the terms of a layer's previous output, if there is one, into those of this one. */
void ref_next_terms(const ref_call *call, size_t output, ref_terms *terms);

static inline ref_refusal unless(bool is_fine, ref_field field, const char *reason) {
    return (ref_refusal){.reason = is_fine ? NULL : reason, .field = field};
}

/* For the ops' records ----------------------------------------------------------------------- */

#define TYPE(name) REF_BIT(REF_##name)
#define BYTES (TYPE(I8) | TYPE(U8))
#define INTEGERS (BYTES | TYPE(I16) | TYPE(U16) | TYPE(I32))
#define PACKED_INTEGERS (TYPE(I4) | TYPE(U4) | TYPE(I2) | TYPE(U2))
#define FLOAT8 (TYPE(F8E4M3FN) | TYPE(F8E4M3FNUZ) | TYPE(F8E5M2) | TYPE(F8E5M2FNUZ))
#define ONNX_FLOATS (TYPE(F32) | TYPE(F16) | TYPE(BF16))
#define ONNX_QUANTIZED (INTEGERS | PACKED_INTEGERS | FLOAT8 | TYPE(F4E2M1))

#define VARIANTS(table) .variants = (table), .variant_count = sizeof(table) / sizeof *(table)

#define TAKES_TENSOR                                                                               \
    [REF_IN] = {.need = REF_REQUIRED}, [REF_SHAPE] = {.need = REF_REQUIRED},                       \
    [REF_AXIS] = {.need = REF_OPTIONAL}, [REF_LAYOUT] = {.need = REF_OPTIONAL},                    \
    [REF_BLOCK] = {.need = REF_EXTRA}, [REF_X] = {REF_REQUIRED, REF_EACH_ELEMENT}

#define TAKES_OUTPUT                                                                               \
    [REF_OUT] = {.need = REF_REQUIRED}, [REF_OUT_MIN] = {.need = REF_OPTIONAL},                    \
    [REF_OUT_MAX] = {.need = REF_OPTIONAL}, [REF_SATURATE] = {.need = REF_OPTIONAL}

#define TAKES_ZERO_POINT [REF_ZERO_POINT] = {REF_DEFAULTED, REF_EACH_CHANNEL}
#define TAKES_SCALE [REF_SCALE] = {REF_REQUIRED, REF_EACH_CHANNEL}, TAKES_ZERO_POINT
#define TAKES_SCALE_TYPE [REF_SCALE_TYPE] = {.need = REF_OPTIONAL}
#define GIVES_Y [REF_Y] = {REF_REQUIRED, REF_EACH_ELEMENT}

#define NUDGED_LIMITS                                                                              \
    [REF_NUDGED_MIN] = {REF_EXTRA, REF_EACH_CHANNEL}, [REF_NUDGED_MAX] = {REF_EXTRA,               \
                                                                          REF_EACH_CHANNEL}

ref_type ref_scale_is_f32(const ref_call *call);
extern const ref_extras ref_by_position;

/* The revisions that define the dialects. */
#define ONNX "ONNX 1.21.0, opset 25"
#define ONNX_RUNTIME "ONNX Runtime 1.24.2"
#define PYTORCH "PyTorch 2.10.0 with FBGEMM, aten/src/ATen/native/quantized/"
#define XNNPACK "XNNPACK 75db3c093b, src/"
#define TFLITE "TensorFlow Lite 2.19.1, tensorflow/lite/kernels/internal/"
#define LITERT "LiteRT 2.4.1, "
#define TVM "Apache TVM 0.19.0, src/relay/qnn/"
#define ONE "Samsung ONE of 2020, compiler/luci/pass/src/QuantizationUtils.cpp"

/* For domains -------------------------------------------------------------------------------- */

#define ANY_VALUE ((ref_interval){-INFINITY, INFINITY})

ref_interval ref_unbounded(const ref_call *call, ref_field slot);
bool ref_always(const ref_call *call, const ref_terms *terms);
extern const ref_domain ref_whole_domain;

/* The scales that XNNPACK's f16 kernels were run with. */
#define XNNPACK_F16_SCALES ((ref_interval){2e-5, 400})

/* The values that are normal, and have a normal reciprocal. */
ref_interval ref_invertible_range_of(ref_type type);

static inline bool fits_i32(double value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

/* Indexing ----------------------------------------------------------------------------------- */

/* The index in the tensor of a channel's nth element. Not for blocks. */
size_t ref_element_of_channel(const ref_call *call, size_t channel, size_t nth);

#endif
