#include "plan/dialects.h"

#include "plan/rows.h"

#define TYPES(...) ((const exactq_type[]){__VA_ARGS__, 0})
#define BYTES EXACTQ_I8, EXACTQ_U8
#define INTEGERS BYTES, EXACTQ_I16, EXACTQ_U16, EXACTQ_I32
#define PACKED EXACTQ_I4, EXACTQ_U4, EXACTQ_I2, EXACTQ_U2
#define FLOAT8 EXACTQ_F8E4M3FN, EXACTQ_F8E4M3FNUZ, EXACTQ_F8E5M2, EXACTQ_F8E5M2FNUZ
#define HALVES EXACTQ_F16, EXACTQ_BF16

static const exactq_type f32[] = {EXACTQ_F32, 0};
static const exactq_type f16[] = {EXACTQ_F16, 0};
static const exactq_type halves[] = {HALVES, 0};
static const exactq_type i16[] = {EXACTQ_I16, 0};
static const exactq_type bytes[] = {BYTES, 0};
static const exactq_type i8[] = {EXACTQ_I8, 0};
static const exactq_type u8[] = {EXACTQ_U8, 0};
static const exactq_type integers[] = {INTEGERS, 0};
static const exactq_type one_types[] = {BYTES, EXACTQ_I16, 0};
static const exactq_type onnx_types[] = {INTEGERS, PACKED, FLOAT8, EXACTQ_F4E2M1, 0};

static const signature f32_to_integers[] = {{f32, integers}, {0}};
static const signature integers_to_f32[] = {{integers, f32}, {0}};
static const signature integers_to_integers[] = {{integers, integers}, {0}};
static const signature same_bytes[] = {{i8, i8}, {u8, u8}, {0}};
static const signature same_bytes_or_i16[] = {{i8, i8}, {u8, u8}, {i16, i16}, {0}};
static const signature to_onnx[] = {{TYPES(EXACTQ_F32, HALVES, EXACTQ_F64), onnx_types}, {0}};
static const signature from_onnx[] = {{onnx_types, TYPES(EXACTQ_F32, HALVES)}, {0}};
static const signature to_tvm[] = {{TYPES(EXACTQ_F32, EXACTQ_F64), integers}, {0}};
static const signature to_one[] = {{f32, one_types}, {0}};
static const signature from_one[] = {{one_types, f32}, {0}};
static const signature to_pytorch[] = {{f32, integers}, {halves, bytes}, {0}};
static const signature from_pytorch[] = {{integers, f32}, {bytes, halves}, {0}};
static const signature to_xnnpack[] = {{f32, integers}, {f16, i8}, {0}};
static const signature from_xnnpack[] = {{integers, f32}, {i8, f16}, {0}};
static const signature i64_to_i16[] = {{TYPES(EXACTQ_I64), i16}, {0}};

/* A chooser gives its types, its symmetry, its formula and the dialect that it quantizes in, and
 * then any options. The first in a list that fits a call is taken. */
#define CHOOSER(list, kind, formula, ...)                                                          \
    {.types = (list),                                                                              \
     .symmetry = (kind),                                                                           \
     .choose = exactq_choose_##formula,                                                            \
     .quantizes_as = EXACTQ_##__VA_ARGS__}
#define ONNX_OFFLINE(list, kind, formula)                                                          \
    CHOOSER(list, kind, formula, ONNX, .narrows = true, .ignores_clamp = true)
#define OFFLINE_TYPES EXACTQ_I8, EXACTQ_I16, EXACTQ_U16, EXACTQ_I4, EXACTQ_U4

static const exactq_type observer_types[] = {BYTES, EXACTQ_I4, EXACTQ_U4, 0};

static const chooser onnx_choosers[] = {
    CHOOSER(u8, ASYMMETRIC, onnx, ONNX),
    ONNX_OFFLINE(TYPES(OFFLINE_TYPES), ASYMMETRIC, onnx_offline),
    ONNX_OFFLINE(TYPES(OFFLINE_TYPES, EXACTQ_U8), SYMMETRIC, onnx_symmetric),
    {0},
};
static const chooser onnx_quantizer_choosers[] = {ONNX_OFFLINE(u8, ASYMMETRIC, onnx_offline), {0}};
static const chooser pytorch_choosers[] = {CHOOSER(u8, ASYMMETRIC, pytorch, PYTORCH), {0}};
static const chooser observer_choosers[] = {
    CHOOSER(observer_types, ASYMMETRIC, observer, PYTORCH, .narrows = true),
    CHOOSER(observer_types, SYMMETRIC, observer_symmetric, PYTORCH, .narrows = true),
    {0},
};
static const chooser tflite_choosers[] = {
    CHOOSER(i8, SYMMETRIC, tflite_symmetric, RECIPROCAL_AWAY, .omits_least = true,
            .for_weights = true),
    CHOOSER(TYPES(BYTES, EXACTQ_I16), ASYMMETRIC, tflite, TFLITE),
    {0},
};
static const chooser hybrid_choosers[] = {
    CHOOSER(i8, ASYMMETRIC, hybrid, RECIPROCAL_AWAY),
    CHOOSER(i8, SYMMETRIC, hybrid_symmetric, RECIPROCAL_AWAY, .omits_least = true,
            .inverts_range = true),
    {0},
};
static const chooser absmax_choosers[] = {
    CHOOSER(TYPES(EXACTQ_I8, EXACTQ_I4), EITHER, absmax, PYTORCH, .omits_least = true),
    CHOOSER(TYPES(FLOAT8), EITHER, absmax_float8, ONNX),
    {0},
};
static const chooser one_choosers[] = {
    CHOOSER(u8, ASYMMETRIC, one_asymmetric, ONE),
    CHOOSER(TYPES(EXACTQ_I8, EXACTQ_I16), EITHER, one_symmetric, ONE),
    {0},
};
static const chooser one_floored_choosers[] = {
    CHOOSER(u8, ASYMMETRIC, one_asymmetric, ONE),
    CHOOSER(i8, EITHER, one_symmetric, ONE),
    CHOOSER(i16, EITHER, one_floored, ONE),
    {0},
};

/* The parts of a row. A part gives the op's types, its planner and its rounding, and then any
 * options of `variant`. A rounding that is left out, or that the op's kernels lack, has no
 * definition here and does not compile. */
#define FLOAT_TIES_EVEN .ties_away = false
#define FLOAT_TIES_AWAY .ties_away = true
#define FIXED_ONCE_UP .rounds_twice = false, .ties_away = false
#define FIXED_ONCE_AWAY .rounds_twice = false, .ties_away = true
#define FIXED_TWICE_UP .rounds_twice = true, .ties_away = false
#define FIXED_TWICE_AWAY .rounds_twice = true, .ties_away = true
#define TVM_TIES_UP .ties_away = false
#define TVM_TIES_AWAY .ties_away = true

#define VARIANT(op, signatures, ...)                                                               \
    .ops[EXACTQ_##op] = {.types = (signatures), .plan = exactq_plan_##__VA_ARGS__}
#define QUANTIZE(signatures, planner, ...)                                                         \
    VARIANT(QUANTIZE, signatures, planner, FLOAT_##__VA_ARGS__)
#define DEQUANTIZE(signatures, ...) VARIANT(DEQUANTIZE, signatures, __VA_ARGS__)
#define RESCALE(rounding)                                                                          \
    VARIANT(RESCALE, integers_to_integers, fixed_point, .factor = exactq_given_factor,             \
            FIXED_##rounding)
#define REQUANTIZE_BY_SPLIT(how, ...)                                                              \
    VARIANT(REQUANTIZE, integers_to_integers, fixed_point, .factor = exactq_split_ratio,           \
            .split = (how), FIXED_##__VA_ARGS__)
#define REQUANTIZE_AS_TVM(planner, ties)                                                           \
    VARIANT(REQUANTIZE, integers_to_integers, planner, TVM_##ties)
#define RESCALED_SUM(op, how, rounding)                                                            \
    VARIANT(op, same_bytes_or_i16, rescaled_sum, .split = (how), FIXED_##rounding)
#define SHIFTED_SUM(op, bits, rounding)                                                            \
    VARIANT(op, same_bytes, shifted_sum, .multiplier_bits = (bits), FIXED_##rounding)
#define RESCALED_PRODUCT(signatures, ratio, how, rounding)                                         \
    VARIANT(MUL, signatures, rescaled_product, .factor = exactq_split_##ratio, .split = (how),     \
            FIXED_##rounding)
#define DIALECT(NAME, ...) ROW(dialect_info, EXACTQ_##NAME, .name = #NAME, __VA_ARGS__)

// NOLINTNEXTLINE(readability-function-size): a table, in which a missing row is a build error
const dialect_info *exactq_dialect_info(exactq_dialect dialect) {
    // clang-format off
    switch (dialect) {
    DIALECT(ONNX,
            QUANTIZE(to_onnx, division, TIES_EVEN,
                     .takes_blocks = true, .takes_negative_scale = true, .takes_precision = true),
            DEQUANTIZE(from_onnx, dequantize,
                       .takes_blocks = true, .takes_negative_scale = true, .takes_zero_scale = true),
            VARIANT(REQUANTIZE, integers_to_integers, f32_product, .takes_epilogue = true),
            VARIANT(ADD, same_bytes, fused_sum),
            VARIANT(MUL, same_bytes, rounded_product, .adds_as_f32 = true),
            .choosers = onnx_choosers)
    DIALECT(PYTORCH,
            QUANTIZE(to_pytorch, reciprocal, TIES_EVEN, .adds_as_f32 = true),
            DEQUANTIZE(from_pytorch, dequantize),
            .choosers = pytorch_choosers)
    DIALECT(XNNPACK,
            QUANTIZE(to_xnnpack, reciprocal, TIES_EVEN, .factor_in_data_type = true),
            DEQUANTIZE(from_xnnpack, dequantize, .factor_in_data_type = true),
            VARIANT(REQUANTIZE, integers_to_integers, f32_product, .takes_epilogue = true),
            SHIFTED_SUM(ADD, 21, ONCE_UP),
            SHIFTED_SUM(SUB, 21, ONCE_UP),
            VARIANT(MUL, same_bytes, rounded_product))
    DIALECT(TFLITE,
            QUANTIZE(f32_to_integers, division, TIES_AWAY),
            DEQUANTIZE(integers_to_f32, dequantize),
            RESCALE(TWICE_AWAY),
            REQUANTIZE_BY_SPLIT(SPLIT_FLUSHING, TWICE_AWAY, .takes_epilogue = true),
            RESCALED_SUM(ADD, SPLIT_FLUSHING, TWICE_AWAY),
            RESCALED_SUM(SUB, SPLIT_FLUSHING, TWICE_AWAY),
            RESCALED_PRODUCT(same_bytes_or_i16, ratio, SPLIT_FLUSHING, TWICE_AWAY),
            .split_multiplier = SPLIT_FLUSHING,
            .choosers = tflite_choosers)
    DIALECT(TVM,
            QUANTIZE(to_tvm, division, TIES_AWAY, .adds_as_f32 = true),
            DEQUANTIZE(integers_to_f32, dequantize),
            .split_multiplier = SPLIT_PLAIN)
    DIALECT(ONE,
            QUANTIZE(to_one, nudged_quantize, TIES_AWAY,
                     .takes_nudged_limits = true, .signed_is_symmetric = true),
            DEQUANTIZE(from_one, nudged_dequantize,
                       .takes_nudged_limits = true, .signed_is_symmetric = true),
            .choosers = one_choosers)
    DIALECT(TFLITE_SINGLE,
            RESCALE(ONCE_UP),
            REQUANTIZE_BY_SPLIT(SPLIT_FLUSHING_AND_CAPPED, ONCE_UP, .takes_epilogue = true),
            RESCALED_SUM(ADD, SPLIT_FLUSHING_AND_CAPPED, ONCE_UP),
            RESCALED_SUM(SUB, SPLIT_FLUSHING_AND_CAPPED, ONCE_UP),
            RESCALED_PRODUCT(same_bytes_or_i16, ratio, SPLIT_FLUSHING_AND_CAPPED, ONCE_UP),
            .split_multiplier = SPLIT_FLUSHING_AND_CAPPED)
    DIALECT(TOSA_DOUBLE, RESCALE(TWICE_AWAY))
    DIALECT(NEON_DOUBLE,
            RESCALE(TWICE_UP),
            REQUANTIZE_BY_SPLIT(SPLIT_FLUSHING, TWICE_UP, .takes_epilogue = true))
    DIALECT(TVM_UPWARD, RESCALE(ONCE_UP), REQUANTIZE_BY_SPLIT(SPLIT_PLAIN, ONCE_UP))
    DIALECT(TVM_NEAREST, RESCALE(ONCE_AWAY), REQUANTIZE_BY_SPLIT(SPLIT_PLAIN, ONCE_AWAY))
    DIALECT(TVM_UPWARD_F32, REQUANTIZE_AS_TVM(tvm_f32, TIES_UP))
    DIALECT(TVM_NEAREST_F32, REQUANTIZE_AS_TVM(tvm_f32, TIES_AWAY))
    DIALECT(TVM_UPWARD_F64, REQUANTIZE_AS_TVM(tvm_f64, TIES_UP))
    DIALECT(TVM_NEAREST_F64, REQUANTIZE_AS_TVM(tvm_f64, TIES_AWAY))
    DIALECT(XNNPACK_CVT,
            VARIANT(REQUANTIZE, same_bytes, fixed_point, .factor = exactq_ratio_in_256ths,
                    FIXED_ONCE_UP, .limits_ratio = true))
    DIALECT(RECIPROCAL_AWAY, QUANTIZE(f32_to_integers, reciprocal, TIES_AWAY))
    DIALECT(TFLITE_16X8, VARIANT(RESCALE, i64_to_i16, fixed_point64, .signed_is_symmetric = true))
    DIALECT(ONNX_QUANTIZER, .choosers = onnx_quantizer_choosers)
    DIALECT(TFLITE_HYBRID, .choosers = hybrid_choosers)
    DIALECT(PYTORCH_OBSERVER, .choosers = observer_choosers)
    DIALECT(ABSMAX, .choosers = absmax_choosers)
    DIALECT(ONE_FLOORED, .choosers = one_floored_choosers)
    DIALECT(TFLITE_LEGACY,
            RESCALED_PRODUCT(same_bytes_or_i16, f32_ratio, SPLIT_FLUSHING, TWICE_AWAY))
    /* An f32 has fewer bits than a multiplier, so its split is exact. */
    DIALECT(XNNPACK_RNDNU, RESCALED_PRODUCT(same_bytes, f32_ratio, SPLIT_PLAIN, ONCE_UP))
    DIALECT(ONNX_ARM,
            SHIFTED_SUM(ADD, 22, ONCE_AWAY),
            VARIANT(MUL, same_bytes, fused_product, .adds_as_f32 = true))
    /* blocks/formats.c describes the rest. */
    DIALECT(GGML, .choosers = NULL)
    DIALECT(GGML_FMA, .choosers = NULL)
    DIALECT(GGML_NEON, .choosers = NULL)
    DIALECT(GGML_AVX2, .choosers = NULL)
    DIALECT(OCP, .choosers = NULL)
    DIALECT(NVIDIA, .choosers = NULL)
    DIALECT(TORCHAO, .choosers = NULL)
    DIALECT(TORCHAO_CEIL, .choosers = NULL)
    DIALECT(TORCHAO_EVEN, .choosers = NULL)
    DIALECT(TORCHAO_RCEIL, .choosers = NULL)
    DIALECT(MODELOPT, .choosers = NULL)
    }
    // clang-format on
    static const dialect_info unknown;
    return &unknown;
}
