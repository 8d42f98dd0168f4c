#include "formulas.h"

#define OP(name) REF_BIT(REF_##name)
#define PRODUCTS (OP(FULLY_CONNECTED) | OP(CONV2D))
#define SIGMOIDS (OP(LOGISTIC) | OP(TANH))
#define CONVERSIONS (OP(QUANTIZE) | OP(DEQUANTIZE))
#define LAYERS                                                                                     \
    (PRODUCTS | OP(DEPTHWISE_CONV2D) | OP(ADD) | OP(SUB) | OP(MUL) | OP(AVERAGE_POOL2D) |          \
     OP(MAX_POOL2D) | OP(MEAN) | OP(SOFTMAX) | SIGMOIDS)
#define MODEL_OPS (LAYERS | CONVERSIONS | OP(REQUANTIZE))
#define FIXED_POINT (OP(RESCALE) | OP(SPLIT_MULTIPLIER))
#define RULES(...)                                                                                 \
    (const ref_rule[]) {                                                                           \
        __VA_ARGS__, {0}                                                                           \
    }

static bool has_i64_bias(const ref_call *call) {
    return call->bias_type == REF_I64;
}

static bool has_u8_weights(const ref_call *call) {
    return (call->w_type ? call->w_type : call->in) == REF_U8;
}

static bool is_bytes_per_tensor(const ref_call *call) {
    return call->layout == REF_PER_TENSOR && call->in != REF_I16 && call->out != REF_I16;
}

static const ref_runtime tflite_micro = {
    "tflite-micro", "tflite-micro's own kernels",
    RULES({SIGMOIDS, "tflite-micro", NULL}, {MODEL_OPS | FIXED_POINT, "tflite", NULL}), NULL};

static const ref_runtime cmsis_nn = {"cmsis-nn", "CMSIS-NN, as it is usually built",
                                     RULES({MODEL_OPS | FIXED_POINT, "tflite", NULL}), NULL};

static const ref_runtime cmsis_nn_single = {
    "cmsis-nn-single", "CMSIS-NN, built for single rounding",
    RULES({MODEL_OPS | FIXED_POINT, "tflite-single", NULL}), &cmsis_nn};

static const ref_runtime litert_reference = {
    "litert-reference", "LiteRT's reference kernels",
    RULES({OP(FULLY_CONNECTED), "tflite-f64", NULL}, {MODEL_OPS | FIXED_POINT, "tflite", NULL}),
    NULL};

static const ref_runtime litert_optimized = {
    "litert-optimized", "LiteRT's optimized kernels, on x86-64",
    RULES({OP(FULLY_CONNECTED), "tflite-f64", has_i64_bias}, {PRODUCTS, "neon-double", NULL},
          {MODEL_OPS, "tflite-optimized", NULL}, {MODEL_OPS, "tflite", NULL}),
    NULL};

static const ref_runtime litert_optimized_arm = {
    "litert-optimized-arm", "LiteRT's optimized kernels, on AArch64",
    RULES({OP(FULLY_CONNECTED), "tflite-f64", has_i64_bias}, {PRODUCTS, "tflite-single", NULL},
          {OP(SOFTMAX) | OP(DEQUANTIZE), "tflite-arm", NULL}),
    &litert_optimized};

#define DELEGATED                                                                                  \
    {LAYERS, "xnnpack", NULL}, {CONVERSIONS, "xnnpack", is_bytes_per_tensor}, {                    \
        OP(REQUANTIZE), "xnnpack-cvt", NULL                                                        \
    }

static const ref_runtime litert_xnnpack = {
    "litert-xnnpack", "LiteRT with its XNNPACK delegate, as by default, on x86-64",
    RULES(DELEGATED), &litert_optimized};

static const ref_runtime litert_xnnpack_arm = {
    "litert-xnnpack-arm", "LiteRT with its XNNPACK delegate, as by default, on AArch64",
    RULES({PRODUCTS | OP(DEPTHWISE_CONV2D), "xnnpack-rndnu", has_u8_weights},
          {OP(MUL), "xnnpack-rndnu", NULL}, {OP(MEAN), "xnnpack-arm", NULL}, DELEGATED),
    &litert_optimized_arm};

static const ref_runtime onnxruntime = {
    "onnxruntime", "ONNX Runtime, on x86-64. It has no quantized sub or tanh, so tflite stands in",
    RULES({MODEL_OPS | OP(CHOOSE_PARAMS) | OP(DYNAMIC_QUANTIZE), "onnx", NULL},
          {OP(SUB) | OP(TANH), "tflite", NULL}),
    NULL};

static const ref_runtime onnxruntime_arm = {"onnxruntime-arm", "ONNX Runtime, on AArch64",
                                            RULES({OP(ADD) | OP(MUL), "onnx-arm", NULL}),
                                            &onnxruntime};

const ref_runtime *ref_runtime_at(size_t index) {
    static const ref_runtime *const runtimes[] = {&tflite_micro,     &cmsis_nn,
                                                  &cmsis_nn_single,  &litert_reference,
                                                  &litert_optimized, &litert_optimized_arm,
                                                  &litert_xnnpack,   &litert_xnnpack_arm,
                                                  &onnxruntime,      &onnxruntime_arm};
    return index < sizeof runtimes / sizeof *runtimes ? runtimes[index] : NULL;
}

/* A side whose type is left out may have any. */
static bool may_take_types(const ref_call *call, const ref_variant *variant) {
    ref_call typed = {.op = call->op, .variant = variant};
    for (ref_type any = 0; any < REF_TYPE_COUNT; any++) {
        typed.in = call->in ? call->in : any;
        typed.out = call->out ? call->out : any;
        if (ref_takes_types(&typed))
            return true;
    }
    return !call->in && !call->out;
}

static const ref_variant *variant_by(const ref_rule *rule, const ref_call *call) {
    if (!ref_set_has(rule->ops, call->op) || (rule->condition && !rule->condition(call)))
        return NULL;
    const ref_variant *variant = ref_variant_named(call->op, rule->dialect);
    return variant && may_take_types(call, variant) ? variant : NULL;
}

const ref_variant *ref_runtime_variant(const ref_runtime *runtime, const ref_call *call) {
    const ref_variant *variant = NULL;
    for (; runtime; runtime = runtime->otherwise)
        for (const ref_rule *rule = runtime->rules; rule->ops && !variant; rule++)
            variant = variant_by(rule, call);
    return variant;
}
