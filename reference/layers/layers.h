/* What the layers' files share. In their formulas e = w - zw, and sw is the scale of w. */
#ifndef REFERENCE_LAYERS_LAYERS_H
#define REFERENCE_LAYERS_LAYERS_H

#include "ops/fixed_point.h"

/* For formulas ------------------------------------------------------------------------------- */

static inline number out_scale(const operands *e) {
    return from_double(e->terms->out_scale);
}

static inline number out_zero_point(const operands *e) {
    return from_double(e->terms->out_zero_point);
}

/* Splits a ratio, which may be infinite, and tells the trace. */
fixed_point ref_factor_of(const operands *e, splitter *split, number ratio);

/* R(n, ratio), as each of TFLite's builds rounds it. */
typedef number rescaler(const operands *e, number n, number ratio);
rescaler ref_rescale_tflite, ref_rescale_single, ref_rescale_neon;

/* neon-double in whole groups of `size` outputs, and tflite for the rest. */
number ref_rescale_in_groups(const operands *e, size_t size, number n, number ratio);

/* An element of a tensor of i8, u8 or i16. A convolution reads two for each product. */
static inline int64_t integer_at(const ref_tensor *tensor, size_t index) {
    if (tensor->type == REF_I8)
        return ((const int8_t *)tensor->data)[index];
    if (tensor->type == REF_U8)
        return ((const uint8_t *)tensor->data)[index];
    return ((const int16_t *)tensor->data)[index];
}

/* For records -------------------------------------------------------------------------------- */

#define SAME_BYTES                                                                                 \
    {                                                                                              \
        {TYPE(I8), TYPE(I8)}, {                                                                    \
            TYPE(U8), TYPE(U8)                                                                     \
        }                                                                                          \
    }
#define SAME_BYTES_OR_I16                                                                          \
    {                                                                                              \
        {TYPE(I8), TYPE(I8)}, {TYPE(U8), TYPE(U8)}, {                                              \
            TYPE(I16), TYPE(I16)                                                                   \
        }                                                                                          \
    }

#define TAKES_ONE_SCALE_EACH_SIDE                                                                  \
    [REF_IN] = {.need = REF_REQUIRED}, [REF_OUT] = {.need = REF_REQUIRED},                         \
    [REF_SHAPE] = {.need = REF_REQUIRED}, [REF_X] = {REF_REQUIRED, REF_EACH_ELEMENT},              \
    [REF_SCALE] = {REF_REQUIRED, REF_LIST_OF_ONE},                                                 \
    [REF_ZERO_POINT] = {REF_DEFAULTED, REF_LIST_OF_ONE},                                           \
    [REF_OUT_SCALE] = {REF_REQUIRED, REF_LIST_OF_ONE},                                             \
    [REF_OUT_ZERO_POINT] = {REF_DEFAULTED, REF_LIST_OF_ONE},                                       \
    [REF_OUT_MIN] = {.need = REF_OPTIONAL}, [REF_OUT_MAX] = {.need = REF_OPTIONAL}

#define TAKES_W(grain)                                                                             \
    [REF_W_TYPE] = {.need = REF_REQUIRED}, [REF_W_SHAPE] = {.need = REF_REQUIRED},                 \
    [REF_W] = {REF_REQUIRED, REF_EACH_WEIGHT}, [REF_W_SCALE] = {REF_REQUIRED, grain},              \
    [REF_W_ZERO_POINT] = {REF_DEFAULTED, grain}

#define TAKES_WINDOWS [REF_STRIDE] = {.need = REF_OPTIONAL}, [REF_PADDING] = {.need = REF_OPTIONAL}

#define LAYER(functions)                                                                           \
    .gives = {[REF_Y] = {REF_REQUIRED, REF_EACH_OUTPUT}}, .scale_type = ref_scale_is_f32,          \
    .layer = &(functions)

#define LITERT_REFERENCE LITERT "its reference kernels"
#define LITERT_OPTIMIZED LITERT "its optimized kernels"
#define LITERT_XNNPACK LITERT "its XNNPACK delegate"
#define ONNX_RUNTIME_LAYERS "ONNX Runtime 1.32.0"
#define TFLITE_LEGACY "TensorFlow Lite 2.14.0, its reference kernels"
#define TFLITE_MICRO "tflite-micro 0.dev20261023"
#define CMSIS_SINGLE "CMSIS-NN 99f736a6, built for single rounding"
#define READ_SINGLE "TensorFlow Lite with TFLITE_SINGLE_ROUNDING; read from its source, and not run"

/* For refusals ------------------------------------------------------------------------------- */

ref_refusal ref_check_not_empty(const ref_shape *shape, ref_field field);

/* Refuses a layer that is too much work if each output reads `terms` elements of `x`. The limits
 * also keep every sum exact in a double. */
ref_refusal ref_check_work(const ref_call *call, double terms);

/* For domains -------------------------------------------------------------------------------- */

#define LAYER_SCALES "each scale is in 2^-60..2^60, and i16 has zero points of 0"

/* The bounds of that text. Products and ratios of two such scales are normal f32. */
ref_interval ref_layer_bounds(const ref_call *call, ref_field slot);

/* Whether R(n, ratio) stays in i32 throughout, in a build that shifts left first or in one that
 * does not. */
bool ref_rescale_fits(const ref_terms *terms, double n, double ratio, bool shifts_first);

/* Whether N = f32(f32(s * sw) / so) is at least `least` and below `beyond`. */
bool ref_ratio_is_within(const ref_terms *terms, double least, double beyond);

#endif
