/* Each dialect with a 32-bit output, as data for sweep/exact.c. */
#include "prove/steps.h"

#include <string.h>

bool needs_model(const ref_call *call) {
    return is_wide(call->in) && is_wide(call->out);
}

static uint64_t double_bits(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Rounding twice is harmless here: a double has more than twice the digits of an f32, plus two. */
static uint64_t f32_quotient(double dividend, double divisor) {
    return double_bits(ref_round_to(REF_F32, dividend / divisor));
}

static void model_quantize(const ref_call *call, exact_model *model) {
    const ref_dialect dialect = call->dialect;
    const bool multiplies = dialect == REF_PYTORCH || dialect == REF_XNNPACK;
    const double scale = call->params->scale;
    model->formula = multiplies ? EXACT_QUANTIZE_MULTIPLY : EXACT_QUANTIZE_DIVIDE;
    model->factor = multiplies ? f32_quotient(1, scale) : double_bits(scale);
    model->ties = dialect == REF_TFLITE || dialect == REF_TVM ? TIES_AWAY : TIES_EVEN;
    model->adds_in_f32 = dialect == REF_PYTORCH || dialect == REF_TVM;
    model->out_zero_point = call->params->zero_point;
}

static void model_rescale(ref_dialect dialect, const ref_params *params, exact_model *model) {
    const bool is_tflite = dialect == REF_TFLITE || dialect == REF_TOSA_DOUBLE;
    const bool twice = is_tflite || dialect == REF_NEON_DOUBLE;
    model->formula = twice ? EXACT_TWO_ROUNDINGS : EXACT_ONE_ROUNDING;
    model->ties = is_tflite || dialect == REF_TVM_NEAREST ? TIES_AWAY : TIES_UP;
    model->multiplier = params->multiplier;
    model->shift = params->shift;
}

static void model_split(ref_dialect dialect, double ratio, exact_model *model) {
    ref_call split = {.op = REF_SPLIT_MULTIPLIER, .dialect = REF_TVM, .real = ratio};
    if (dialect == REF_TFLITE || dialect == REF_NEON_DOUBLE)
        split.dialect = REF_TFLITE;
    else if (dialect == REF_TFLITE_SINGLE)
        split.dialect = REF_TFLITE_SINGLE;
    ref_params params = {0};
    ref_evaluate(&split, &(ref_result){.param_count = 1, .params = &params});
    model_rescale(dialect, &params, model);
}

static void model_requantize(const ref_call *call, exact_model *model) {
    const ref_dialect dialect = call->dialect;
    const double ratio = call->params->scale / call->out_scale;
    const bool nearest = dialect == REF_TVM_NEAREST_F32 || dialect == REF_TVM_NEAREST_F64;
    model->factor = f32_quotient(call->params->scale, call->out_scale);
    model->ties = nearest ? TIES_AWAY : TIES_UP;
    if (dialect == REF_ONNX) {
        model->formula = EXACT_REQUANTIZE;
        model->ties = TIES_EVEN;
    } else if (dialect == REF_TVM_UPWARD_F32 || dialect == REF_TVM_NEAREST_F32) {
        model->formula = EXACT_FLOAT_FLOW_F32;
    } else if (dialect == REF_TVM_UPWARD_F64 || dialect == REF_TVM_NEAREST_F64) {
        model->formula = EXACT_FLOAT_FLOW_F64;
        model->factor = double_bits(ratio);
    } else {
        model_split(dialect, ratio, model);
    }
}

exact_model model_of(const ref_call *call) {
    exact_model model = {.formula = EXACT_DEQUANTIZE,
                         .factor = double_bits(call->params->scale),
                         .zero_point = call->params->zero_point,
                         .out_zero_point = call->out_zero_point,
                         .out_min = call->has_clamp ? call->out_min : INT32_MIN,
                         .out_max = call->has_clamp ? call->out_max : INT32_MAX};
    if (call->op == REF_QUANTIZE)
        model_quantize(call, &model);
    else if (call->op == REF_RESCALE)
        model_rescale(call->dialect, call->params, &model);
    else if (call->op == REF_REQUANTIZE)
        model_requantize(call, &model);
    return model;
}

bool model_matches_mpfr(const ref_call *call, const exact_model *model, key_range keys,
                        uint64_t *compared, message *error) {
    enum { STRIDE = 262139 }; /* a prime, so that it meets every pattern of low bits */
    uint32_t sides[MOST_STEP_SIDES];
    const size_t side_count = find_step_sides(call, keys, sides);
    const size_t count = side_count + range_size(keys) / STRIDE;
    for (size_t i = 0; i < count; i++) {
        const uint32_t key =
            i < side_count ? sides[i] : keys.first + (uint32_t)(i - side_count) * STRIDE;
        if (exact_output(model, key_bits(call->in, key)) != reference_output(call, key))
            return message_fail(error,
                                "the integer model of %s %s differs from MPFR on the input %.10g, "
                                "so nothing can be judged; please report this fault in exactq",
                                ref_op_name(call->op), ref_dialect_name(call->dialect),
                                key_value(call->in, key));
    }
    *compared += count;
    return true;
}
