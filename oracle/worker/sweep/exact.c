#include "worker/sweep/soft_float.h"
#include "worker/sweep/sweep.h"

/* A magnitude that saturates an int32 whatever zero point is added. */
enum { SATURATED_BITS = 40 };
static const uint64_t SATURATED = UINT64_C(1) << SATURATED_BITS;

static inline int64_t with_sign(bool negative, uint64_t magnitude) {
    return negative ? -(int64_t)magnitude : (int64_t)magnitude;
}

/* Rounds +-digits * 2^exponent to an integer, which is exact up to SATURATED. */
static inline int64_t to_integer(bool negative, uint64_t digits, int64_t exponent,
                                 exact_ties ties) {
    if (digits == 0 || exponent < -64)
        return 0;
    if (bit_length(digits) + exponent > SATURATED_BITS)
        return with_sign(negative, SATURATED);
    if (exponent >= 0)
        return with_sign(negative, digits << exponent);
    if (ties == TIES_EVEN)
        return with_sign(negative, shift_to_even(digits, (int)-exponent));
    return with_sign(negative, shift_rounding(digits, -exponent, ties == TIES_AWAY || !negative));
}

/* Rounds value * factor * 2^exponent. The product's magnitude must fit 64 bits. */
static inline int64_t scale_integer(int64_t value, uint32_t factor, int64_t exponent,
                                    exact_ties ties) {
    const uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return to_integer(value < 0, magnitude * factor, exponent, ties);
}

static inline int64_t round_soft(soft value, exact_ties ties) {
    if (value.kind == SOFT_INFINITE)
        return with_sign(value.negative, SATURATED);
    return to_integer(value.negative, value.digits, value.exponent, ties);
}

static inline int64_t floor_soft(soft value) {
    if (value.kind == SOFT_INFINITE || value.exponent >= 0)
        return round_soft(value, TIES_EVEN);
    const int count = value.exponent > -63 ? -value.exponent : 63;
    const uint64_t whole = value.digits >> count;
    return with_sign(value.negative, whole + (value.negative && whole << count != value.digits));
}

static inline uint32_t clamp(const exact_model *model, int64_t value) {
    if (value < model->out_min)
        return (uint32_t)model->out_min;
    return (uint32_t)(value > model->out_max ? model->out_max : value);
}

/* Rounds to an integer, adds the output's zero point, and clamps. */
static inline uint32_t finish(const exact_model *model, soft value) {
    const int64_t rounded = value.kind == SOFT_NAN ? 0 : round_soft(value, model->ties);
    if (!model->adds_in_f32 || value.kind == SOFT_NAN)
        return clamp(model, rounded + model->out_zero_point);
    const soft zero_point = soft_from_integer(SOFT_F32, model->out_zero_point);
    const soft sum = soft_add(SOFT_F32, soft_from_integer(SOFT_F32, rounded), zero_point);
    return clamp(model, round_soft(sum, TIES_EVEN));
}

static inline int64_t float_flow(const exact_model *model, soft_format format, soft ratio,
                                 int32_t x) {
    soft value = soft_add(format, soft_from_integer(format, x),
                          soft_from_integer(format, -(int64_t)model->zero_point));
    value = soft_multiply(format, value, ratio);
    value = soft_add(format, value, soft_from_integer(format, model->out_zero_point));
    if (value.kind == SOFT_NAN)
        return model->out_zero_point;
    if (model->ties == TIES_AWAY)
        return round_soft(value, TIES_AWAY);
    return floor_soft(soft_add(format, value, (soft){.digits = 1, .exponent = -1}));
}

static inline int64_t fixed_point(const exact_model *model, int64_t difference) {
    const uint32_t m = (uint32_t)model->multiplier; /* 31 bits; the difference has 33 and a sign */
    const int64_t shift = model->shift;
    if (model->formula == EXACT_ONE_ROUNDING)
        return scale_integer(difference, m, shift - 31, model->ties);
    const int64_t high = scale_integer(difference, m, (shift > 0 ? shift : 0) - 31, TIES_UP);
    return scale_integer(high, 1, shift < 0 ? shift : 0, model->ties);
}

uint32_t exact_output(const exact_model *model, uint32_t input) {
    const int64_t d = (int64_t)(int32_t)input + model->bias - model->zero_point;
    const soft factor = soft_from_bits(SOFT_F64, model->factor);
    switch (model->formula) {
    case EXACT_QUANTIZE_DIVIDE:
        return finish(model, soft_divide(SOFT_F32, soft_from_bits(SOFT_F32, input), factor));
    case EXACT_QUANTIZE_DIVIDE_F16:
        return finish(model, soft_divide(SOFT_F16, soft_from_bits(SOFT_F32, input), factor));
    case EXACT_QUANTIZE_DIVIDE_BF16:
        return finish(model, soft_divide(SOFT_BF16, soft_from_bits(SOFT_F32, input), factor));
    case EXACT_QUANTIZE_MULTIPLY:
        return finish(model, soft_multiply(SOFT_F32, soft_from_bits(SOFT_F32, input), factor));
    case EXACT_DEQUANTIZE:
        return soft_to_f32_bits(soft_multiply(SOFT_F32, soft_from_integer(SOFT_F32, d), factor));
    case EXACT_REQUANTIZE:
        return finish(model, soft_multiply(SOFT_F32, soft_from_integer(SOFT_F32, d), factor));
    case EXACT_FLOAT_FLOW_F32:
        return clamp(model, float_flow(model, SOFT_F32, factor, (int32_t)input));
    case EXACT_FLOAT_FLOW_F64:
        return clamp(model, float_flow(model, SOFT_F64, factor, (int32_t)input));
    case EXACT_ONE_ROUNDING:
    case EXACT_TWO_ROUNDINGS:
        break;
    }
    return clamp(model, fixed_point(model, d) + model->out_zero_point);
}

/* Works from coarse to fine, since an input between two with equal outputs needs no arithmetic. */
void exact_outputs(const exact_model *model, const uint32_t *inputs, size_t count,
                   uint32_t *outputs) {
    const size_t last = count - 1;
    const uint32_t first_output = exact_output(model, inputs[0]);
    outputs[last] = exact_output(model, inputs[last]);
    if (first_output == outputs[last]) {
        for (size_t i = 0; i < last; i++)
            outputs[i] = first_output;
        return;
    }
    outputs[0] = first_output;
    for (size_t gap = (size_t)1 << bit_length(last); gap > 0; gap /= 2) {
        for (size_t i = gap; i < last; i += 2 * gap) {
            const uint32_t above = outputs[i + gap < last ? i + gap : last];
            outputs[i] = outputs[i - gap] == above ? above : exact_output(model, inputs[i]);
        }
    }
}
