#include "exactq/exactq.h"
#include "plan/dialects.h"

// NOLINTNEXTLINE(readability-function-size): a table, in which a missing row is a build error
const char *exactq_status_message(exactq_status status) {
    switch (status) {
    case EXACTQ_OK:
        return "no error";
    case EXACTQ_ERROR_NULL:
        return "a pointer that the call needs is NULL";
    case EXACTQ_ERROR_DESC_SIZE:
        return "size is not sizeof(exactq_desc), or a field that this version lacks is set";
    case EXACTQ_ERROR_OP:
        return "op is not an exactq_op";
    case EXACTQ_ERROR_DIALECT:
        return "dialect is not one that this op has";
    case EXACTQ_ERROR_TYPES:
        return "in and out are not types that this op takes in this dialect";
    case EXACTQ_ERROR_RANK:
        return "rank is above 8";
    case EXACTQ_ERROR_SHAPE:
        return "shape is NULL, or its element count overflows";
    case EXACTQ_ERROR_LAYOUT:
        return "layout is unknown, does not fit the rank, or is not per tensor in add, sub or mul";
    case EXACTQ_ERROR_AXIS:
        return "axis is outside -rank..rank-1, or is set without EXACTQ_PER_AXIS";
    case EXACTQ_ERROR_BLOCK:
        return "block needs EXACTQ_PER_AXIS, and ONNX's quantize or dequantize";
    case EXACTQ_ERROR_PARAM_COUNT:
        return "param_count does not fit the tensor, the axis or the blocks";
    case EXACTQ_ERROR_SCALE:
        return "scale (scale_f64 for f64) is NULL or not finite in its type, is 0 or negative "
               "where this op and dialect forbid that, or is not a power of two that e8m0 holds";
    case EXACTQ_ERROR_OUT_SCALE:
        return "out_scale is not positive and finite";
    case EXACTQ_ERROR_RATIO:
        return "scale / out_scale is outside 2^-8..2^7, the limits of xnnpack-cvt";
    case EXACTQ_ERROR_MULTIPLIER:
        return "multiplier is negative, or multiplier or shift is NULL";
    case EXACTQ_ERROR_ZERO_POINT_COUNT:
        return "zero_point_count is not 0, 1 or param_count";
    case EXACTQ_ERROR_ZERO_POINT:
        return "zero_point is NULL, outside its type, or not 0 for a float or symmetric type";
    case EXACTQ_ERROR_OUT_ZERO_POINT:
        return "out_zero_point is outside its type, or this op or dialect has none";
    case EXACTQ_ERROR_CLAMP:
        return "out_min..out_max is reversed or outside an integer output type, is set without "
               "clamp, or narrows a chooser's range without out_min <= 0 < out_max";
    case EXACTQ_ERROR_NUDGED:
        return "nudged_min and nudged_max must come together, in order, in dialect ONE";
    case EXACTQ_ERROR_REAL:
        return "real is negative or not finite";
    case EXACTQ_ERROR_MIN_MAX:
        return "min..max is reversed or not finite, or its scale overflows";
    case EXACTQ_ERROR_ISA:
        return "isa is not one that this build and this CPU can run";
    case EXACTQ_ERROR_PLAN_MEMORY:
        return "memory is too small for the plan: see exactq_plan_size";
    case EXACTQ_ERROR_RANGE:
        return "begin..end is reversed, goes past the tensor, or cuts a byte";
    case EXACTQ_ERROR_OVERLAP:
        return "x and y overlap, or y and w or a table do, other than exactly in place with one "
               "shape, one row stride and types of one width";
    case EXACTQ_ERROR_SCALE_TYPE:
        return "scale_type must be f32, f16, bf16 or e8m0, in a quantize or dequantize whose data "
               "is not f64";
    case EXACTQ_ERROR_PRECISION:
        return "precision must be f32, f16 or bf16, in ONNX's quantize of data that is not f64";
    case EXACTQ_ERROR_W_SCALE:
        return "w_scale needs add, sub, mul or a requantize dialect that takes it, a w_scale_count "
               "of 1 or param_count, and positive finite values; those three ops must have it";
    case EXACTQ_ERROR_BIAS:
        return "bias needs a requantize dialect that takes it, a bias_count of 1 or param_count, "
               "and that many values";
    case EXACTQ_ERROR_SYMMETRIC:
        return "symmetric is not a choice that this call has for this dialect and type";
    case EXACTQ_ERROR_X_ROW_STRIDE:
        return "x_row_stride is shorter than a row, is too large, pads packed rows that are not "
               "whole bytes, or pads the rows of add, sub or mul";
    case EXACTQ_ERROR_Y_ROW_STRIDE:
        return "y_row_stride is shorter than a row, is too large, pads packed rows that are not "
               "whole bytes, or pads the rows of add, sub or mul";
    case EXACTQ_ERROR_W:
        return "w must be given to add, sub and mul, through the calls named _binary, and to no "
               "other op";
    case EXACTQ_ERROR_W_TYPE:
        return "w_type must be the same as in for add, sub and mul, and 0 for other ops";
    case EXACTQ_ERROR_W_SHAPE:
        return "w_shape must be x's shape, one row of its last dimension or one value, of rank 8 "
               "at most, in add, sub or mul";
    case EXACTQ_ERROR_W_ZERO_POINT:
        return "w_zero_point needs add, sub or mul, a w_zero_point_count of 1, and a value within "
               "w_type";
    case EXACTQ_ERROR_FORMAT:
        return "format is unknown, is not one that this dialect has, or only dequantizes";
    case EXACTQ_ERROR_COUNT:
        return "count is not a multiple of the format's block length, or is too large";
    case EXACTQ_ERROR_BYTE_COUNT:
        return "byte_count is not the size of count elements in this format and dialect";
    case EXACTQ_ERROR_SCALE_COUNT:
        return "scale_count is not the number of blocks, or 0 in the GGML dialects";
    case EXACTQ_ERROR_TENSOR_SCALE:
        return "tensor_scale is not positive and finite, or the format is not nvfp4";
    case EXACTQ_ERROR_NEGATIVE_SCALE:
        return "scales holds a negative E4M3, which nvfp4 does not have";
    case EXACTQ_ERROR_NOT_SMALL:
        return "op, dialect, in, out, scale or an optional field is not one that this small call "
               "takes: see its comment, or use exactq_apply";
    }
    return "unknown status";
}

const char *exactq_dialect_name(exactq_dialect dialect) {
    return exactq_dialect_info(dialect)->name;
}

const char *exactq_version(void) {
    return EXACTQ_VERSION;
}
