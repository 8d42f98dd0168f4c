#include "exactq/exactq.h"

static const char *const messages[] = {
    [EXACTQ_OK] = "no error",
    [EXACTQ_ERROR_NULL] = "a pointer that the call needs is NULL",
    [EXACTQ_ERROR_DESC_SIZE] =
        "size must be sizeof(exactq_desc), from this version or an older one",
    [EXACTQ_ERROR_OP] = "op is not an exactq_op",
    [EXACTQ_ERROR_DIALECT] = "dialect is not one that this op has",
    [EXACTQ_ERROR_TYPES] = "in and out are not types that this op takes in this dialect",
    [EXACTQ_ERROR_RANK] = "rank is above 8",
    [EXACTQ_ERROR_SHAPE] = "shape is NULL, or its element count overflows",
    [EXACTQ_ERROR_LAYOUT] = "layout is unknown, or does not fit the rank",
    [EXACTQ_ERROR_AXIS] = "axis is outside -rank..rank-1, or is set without EXACTQ_PER_AXIS",
    [EXACTQ_ERROR_BLOCK] = "block needs EXACTQ_PER_AXIS, and ONNX's quantize or dequantize",
    [EXACTQ_ERROR_PARAM_COUNT] = "param_count does not fit the tensor, the axis or the blocks",
    [EXACTQ_ERROR_SCALE] =
        "scale (scale_f64 for f64) is NULL, or not positive and finite in its type",
    [EXACTQ_ERROR_OUT_SCALE] = "out_scale is not positive and finite",
    [EXACTQ_ERROR_RATIO] = "scale / out_scale is outside 2^-8..2^7, the limits of xnnpack-cvt",
    [EXACTQ_ERROR_MULTIPLIER] = "multiplier is negative, or multiplier or shift is NULL",
    [EXACTQ_ERROR_ZERO_POINT_COUNT] = "zero_point_count is not 0, 1 or param_count",
    [EXACTQ_ERROR_ZERO_POINT] =
        "zero_point is NULL, outside its type, or not 0 for a float or symmetric type",
    [EXACTQ_ERROR_OUT_ZERO_POINT] = "out_zero_point is outside its type, or this op has none",
    [EXACTQ_ERROR_CLAMP] =
        "out_min..out_max is reversed or outside an integer output type, or is set without clamp",
    [EXACTQ_ERROR_NUDGED] =
        "nudged_min and nudged_max must come together, in order, in dialect ONE",
    [EXACTQ_ERROR_REAL] = "real is negative or not finite",
    [EXACTQ_ERROR_MIN_MAX] = "min..max is reversed or not finite, or its scale overflows",
    [EXACTQ_ERROR_ISA] = "isa is not one that this build and this CPU can run",
    [EXACTQ_ERROR_PLAN_MEMORY] = "memory is too small for the plan: see exactq_plan_size",
    [EXACTQ_ERROR_RANGE] = "begin..end is reversed, goes past the tensor, or cuts a byte",
    [EXACTQ_ERROR_OVERLAP] = "x and y overlap, other than exactly in place with types of one width",
};

const char *exactq_status_message(exactq_status status) {
    return (size_t)status < sizeof messages / sizeof *messages ? messages[status]
                                                               : "unknown status";
}

const char *exactq_version(void) {
    return EXACTQ_VERSION;
}
