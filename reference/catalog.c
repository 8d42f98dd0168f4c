/* Which ops, dialects and types go together. */
#include "reference.h"

#define BIT(n) (UINT32_C(1) << (n))

enum {
    ANY_TYPE = BIT(REF_TYPE_COUNT) - 1,
    BYTES = BIT(REF_I8) | BIT(REF_U8),
    BYTES_AND_I16 = BYTES | BIT(REF_I16),
    INTEGERS = BYTES_AND_I16 | BIT(REF_U16) | BIT(REF_I32),
    F32 = BIT(REF_F32),
    ONNX_FLOATS = F32 | BIT(REF_F16) | BIT(REF_BF16),
    ONNX_QUANTIZED = ANY_TYPE & ~(ONNX_FLOATS | BIT(REF_F64))
};

/* Sets of types. They are empty where the op lacks the dialect. */
typedef struct signature {
    uint32_t in, out;
} signature;

static const signature signatures[REF_OP_COUNT][REF_DIALECT_COUNT] = {
    [REF_QUANTIZE][REF_ONNX] = {ONNX_FLOATS | BIT(REF_F64), ONNX_QUANTIZED},
    [REF_QUANTIZE][REF_PYTORCH] = {F32, INTEGERS},
    [REF_QUANTIZE][REF_XNNPACK] = {F32, INTEGERS},
    [REF_QUANTIZE][REF_TFLITE] = {F32, INTEGERS},
    [REF_QUANTIZE][REF_TVM] = {F32 | BIT(REF_F64), INTEGERS},
    [REF_QUANTIZE][REF_ONE] = {F32, BYTES_AND_I16},

    [REF_DEQUANTIZE][REF_ONNX] = {ONNX_QUANTIZED, ONNX_FLOATS},
    [REF_DEQUANTIZE][REF_PYTORCH] = {INTEGERS, F32},
    [REF_DEQUANTIZE][REF_XNNPACK] = {INTEGERS, F32},
    [REF_DEQUANTIZE][REF_TFLITE] = {INTEGERS, F32},
    [REF_DEQUANTIZE][REF_TVM] = {INTEGERS, F32},
    [REF_DEQUANTIZE][REF_ONE] = {BYTES_AND_I16, F32},

    [REF_RESCALE][REF_TFLITE] = {INTEGERS, INTEGERS},
    [REF_RESCALE][REF_TOSA_DOUBLE] = {INTEGERS, INTEGERS},
    [REF_RESCALE][REF_TFLITE_SINGLE] = {INTEGERS, INTEGERS},
    [REF_RESCALE][REF_TVM_UPWARD] = {INTEGERS, INTEGERS},
    [REF_RESCALE][REF_TVM_NEAREST] = {INTEGERS, INTEGERS},
    [REF_RESCALE][REF_NEON_DOUBLE] = {INTEGERS, INTEGERS},

    [REF_REQUANTIZE][REF_TFLITE] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TFLITE_SINGLE] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_NEON_DOUBLE] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_UPWARD] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_NEAREST] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_UPWARD_F32] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_NEAREST_F32] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_UPWARD_F64] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_TVM_NEAREST_F64] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_ONNX] = {INTEGERS, INTEGERS},
    [REF_REQUANTIZE][REF_XNNPACK_CVT] = {BYTES, BYTES},

    [REF_SPLIT_MULTIPLIER][REF_TVM] = {ANY_TYPE, ANY_TYPE},
    [REF_SPLIT_MULTIPLIER][REF_TFLITE] = {ANY_TYPE, ANY_TYPE},
    [REF_SPLIT_MULTIPLIER][REF_TFLITE_SINGLE] = {ANY_TYPE, ANY_TYPE},

    [REF_CHOOSE_PARAMS][REF_ONNX] = {ANY_TYPE, BIT(REF_U8)},
    [REF_CHOOSE_PARAMS][REF_PYTORCH] = {ANY_TYPE, BIT(REF_U8)},
    [REF_CHOOSE_PARAMS][REF_TFLITE] = {ANY_TYPE, BYTES_AND_I16},
    [REF_CHOOSE_PARAMS][REF_ONE] = {ANY_TYPE, BYTES_AND_I16},

    [REF_DYNAMIC_QUANTIZE][REF_ONNX] = {F32, BIT(REF_U8)},
    [REF_DYNAMIC_QUANTIZE][REF_PYTORCH] = {F32, BIT(REF_U8)},
    [REF_DYNAMIC_QUANTIZE][REF_TFLITE] = {F32, BYTES_AND_I16},
    [REF_DYNAMIC_QUANTIZE][REF_ONE] = {F32, BYTES_AND_I16},

    [REF_MIN_MAX][0] = {F32, ANY_TYPE},
};

bool ref_has_dialect(ref_op op, ref_dialect dialect) {
    return signatures[op][dialect].in != 0;
}

bool ref_has_types(ref_op op, ref_dialect dialect, ref_type in, ref_type out) {
    const signature *types = &signatures[op][dialect];
    if (dialect == REF_XNNPACK_CVT && in != out)
        return false;
    return (types->in & BIT(in)) && (types->out & BIT(out));
}

ref_type ref_scale_type(const ref_call *call) {
    switch (call->op) {
    case REF_QUANTIZE:
        return call->in;
    case REF_DEQUANTIZE:
        return call->out;
    case REF_CHOOSE_PARAMS:
    case REF_DYNAMIC_QUANTIZE:
        return call->dialect == REF_TFLITE || call->dialect == REF_PYTORCH ? REF_F64 : REF_F32;
    default:
        return REF_F32;
    }
}

const char *ref_op_name(ref_op op) {
    static const char *const names[REF_OP_COUNT] = {
        [REF_QUANTIZE] = "quantize",
        [REF_DEQUANTIZE] = "dequantize",
        [REF_RESCALE] = "rescale",
        [REF_REQUANTIZE] = "requantize",
        [REF_SPLIT_MULTIPLIER] = "split_multiplier",
        [REF_CHOOSE_PARAMS] = "choose_params",
        [REF_DYNAMIC_QUANTIZE] = "dynamic_quantize",
        [REF_MIN_MAX] = "min_max",
    };
    return names[op];
}

const char *ref_dialect_name(ref_dialect dialect) {
    static const char *const names[REF_DIALECT_COUNT] = {
        [REF_ONNX] = "onnx",
        [REF_PYTORCH] = "pytorch",
        [REF_XNNPACK] = "xnnpack",
        [REF_TFLITE] = "tflite",
        [REF_TVM] = "tvm",
        [REF_ONE] = "one",
        [REF_TFLITE_SINGLE] = "tflite-single",
        [REF_TOSA_DOUBLE] = "tosa-double",
        [REF_NEON_DOUBLE] = "neon-double",
        [REF_TVM_UPWARD] = "tvm-upward",
        [REF_TVM_NEAREST] = "tvm-nearest",
        [REF_TVM_UPWARD_F32] = "tvm-upward-f32",
        [REF_TVM_NEAREST_F32] = "tvm-nearest-f32",
        [REF_TVM_UPWARD_F64] = "tvm-upward-f64",
        [REF_TVM_NEAREST_F64] = "tvm-nearest-f64",
        [REF_XNNPACK_CVT] = "xnnpack-cvt",
    };
    return names[dialect];
}
