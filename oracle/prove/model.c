/* Each op and dialect that takes and gives 32 bits, as data for worker/sweep/exact.c. */
#include "prove/steps.h"

#include <string.h>

static const struct model_row {
    ref_op op;
    const char *dialect;
    exact_formula formula;
    exact_ties ties;
    bool adds_in_f32;
    const char *split; /* the dialect that splits the ratio into a multiplier and a shift */
} rows[] = {
    {REF_QUANTIZE, "onnx", EXACT_QUANTIZE_DIVIDE, TIES_EVEN, false, NULL},
    {REF_QUANTIZE, "pytorch", EXACT_QUANTIZE_MULTIPLY, TIES_EVEN, true, NULL},
    {REF_QUANTIZE, "xnnpack", EXACT_QUANTIZE_MULTIPLY, TIES_EVEN, false, NULL},
    {REF_QUANTIZE, "tflite", EXACT_QUANTIZE_DIVIDE, TIES_AWAY, false, NULL},
    {REF_QUANTIZE, "tvm", EXACT_QUANTIZE_DIVIDE, TIES_AWAY, true, NULL},
    {REF_QUANTIZE, "reciprocal-away", EXACT_QUANTIZE_MULTIPLY, TIES_AWAY, false, NULL},
    {REF_DEQUANTIZE, "onnx", EXACT_DEQUANTIZE, TIES_EVEN, false, NULL},
    {REF_DEQUANTIZE, "pytorch", EXACT_DEQUANTIZE, TIES_EVEN, false, NULL},
    {REF_DEQUANTIZE, "xnnpack", EXACT_DEQUANTIZE, TIES_EVEN, false, NULL},
    {REF_DEQUANTIZE, "tflite", EXACT_DEQUANTIZE, TIES_EVEN, false, NULL},
    {REF_DEQUANTIZE, "tvm", EXACT_DEQUANTIZE, TIES_EVEN, false, NULL},
    {REF_RESCALE, "tflite", EXACT_TWO_ROUNDINGS, TIES_AWAY, false, NULL},
    {REF_RESCALE, "tflite-single", EXACT_ONE_ROUNDING, TIES_UP, false, NULL},
    {REF_RESCALE, "tosa-double", EXACT_TWO_ROUNDINGS, TIES_AWAY, false, NULL},
    {REF_RESCALE, "neon-double", EXACT_TWO_ROUNDINGS, TIES_UP, false, NULL},
    {REF_RESCALE, "tvm-upward", EXACT_ONE_ROUNDING, TIES_UP, false, NULL},
    {REF_RESCALE, "tvm-nearest", EXACT_ONE_ROUNDING, TIES_AWAY, false, NULL},
    {REF_REQUANTIZE, "onnx", EXACT_REQUANTIZE, TIES_EVEN, false, NULL},
    {REF_REQUANTIZE, "xnnpack", EXACT_REQUANTIZE, TIES_EVEN, false, NULL},
    {REF_REQUANTIZE, "tflite", EXACT_TWO_ROUNDINGS, TIES_AWAY, false, "tflite"},
    {REF_REQUANTIZE, "tflite-single", EXACT_ONE_ROUNDING, TIES_UP, false, "tflite-single"},
    {REF_REQUANTIZE, "neon-double", EXACT_TWO_ROUNDINGS, TIES_UP, false, "tflite"},
    {REF_REQUANTIZE, "tvm-upward", EXACT_ONE_ROUNDING, TIES_UP, false, "tvm"},
    {REF_REQUANTIZE, "tvm-nearest", EXACT_ONE_ROUNDING, TIES_AWAY, false, "tvm"},
    {REF_REQUANTIZE, "tvm-upward-f32", EXACT_FLOAT_FLOW_F32, TIES_UP, false, NULL},
    {REF_REQUANTIZE, "tvm-nearest-f32", EXACT_FLOAT_FLOW_F32, TIES_AWAY, false, NULL},
    {REF_REQUANTIZE, "tvm-upward-f64", EXACT_FLOAT_FLOW_F64, TIES_UP, false, NULL},
    {REF_REQUANTIZE, "tvm-nearest-f64", EXACT_FLOAT_FLOW_F64, TIES_AWAY, false, NULL},
};

/* The product of two scales is exact in a double, and rounding twice is harmless here: a double has
 * more than twice the digits of an f32, plus two. */
static double factor_of(exact_formula formula, const ref_terms *terms) {
    if (formula == EXACT_QUANTIZE_DIVIDE || formula == EXACT_DEQUANTIZE)
        return terms->scale;
    const double scale = ref_round_to(REF_F32, terms->scale * terms->w_scale);
    const double factor = formula == EXACT_QUANTIZE_MULTIPLY ? 1 / scale : scale / terms->out_scale;
    return formula == EXACT_FLOAT_FLOW_F64 ? factor : ref_round_to(REF_F32, factor);
}

static exact_formula formula_of(const struct model_row *row, const ref_call *call) {
    const ref_type precision = ref_takes(call, REF_PRECISION) ? ref_division_type(call) : REF_F32;
    if (precision == REF_F32)
        return row->formula;
    return precision == REF_F16 ? EXACT_QUANTIZE_DIVIDE_F16 : EXACT_QUANTIZE_DIVIDE_BF16;
}

static exact_model model_from(const struct model_row *row, const ref_call *call,
                              const ref_terms *terms) {
    ref_terms fixed = *terms;
    if (row->split) {
        const ref_call split = {.op = REF_SPLIT_MULTIPLIER,
                                .variant = ref_variant_named(REF_SPLIT_MULTIPLIER, row->split)};
        const double ratio = terms->scale * terms->w_scale / terms->out_scale;
        fixed = ref_parameters(&split, &(ref_terms){.real = ratio}, NULL);
    }
    const bool quantizes = ref_op_of(row->op)->quantizes;
    exact_model model = {.formula = formula_of(row, call),
                         .ties = row->ties,
                         .adds_in_f32 = row->adds_in_f32,
                         .multiplier = (int32_t)fixed.multiplier,
                         .shift = (int32_t)fixed.shift,
                         .bias = (int32_t)terms->bias,
                         .zero_point = (int32_t)terms->zero_point,
                         .out_zero_point =
                             (int32_t)(quantizes ? terms->zero_point : terms->out_zero_point),
                         .out_min = (int32_t)ref_round_to(REF_I32, terms->out_min),
                         .out_max = (int32_t)ref_round_to(REF_I32, terms->out_max)};
    memcpy(&model.factor, &(double){factor_of(row->formula, terms)}, sizeof model.factor);
    return model;
}

bool set_prepare(parameter_set *set, message *error) {
    const char *dialect = dialect_name(set->call.variant);
    set->terms = ref_channel_terms(&set->call, set->channel);
    if (!needs_model(set))
        return true;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].op == set->call.op && strcmp(rows[i].dialect, dialect) == 0) {
            set->model = model_from(&rows[i], &set->call, &set->terms);
            return true;
        }
    }
    return message_fail(error,
                        "%s %s has no integer model, so it cannot be swept from 32 bits to 32; "
                        "name a narrower --in or --out, or let `exactq check` sample it",
                        ref_op_name(set->call.op), dialect);
}

bool model_matches_mpfr(const parameter_set *set, key_range keys, uint64_t *compared,
                        message *error) {
    enum { STRIDE = 262139 }; /* a prime, so that it meets every pattern of low bits */
    uint32_t sides[MOST_STEP_SIDES];
    const size_t side_count = find_step_sides(set, keys, sides);
    const size_t count = side_count + range_size(keys) / STRIDE;
    for (size_t i = 0; i < count; i++) {
        const uint32_t key =
            i < side_count ? sides[i] : keys.first + (uint32_t)(i - side_count) * STRIDE;
        if (exact_output(&set->model, key_bits(set->call.in, key)) != reference_output(set, key))
            return message_fail(error,
                                "the integer model of %s %s differs from MPFR on the input %.10g, "
                                "so nothing can be judged; please report this fault in exactq",
                                ref_op_name(set->call.op), dialect_name(set->call.variant),
                                key_value(set->call.in, key));
    }
    *compared += count;
    return true;
}
