/* add, sub and mul: picking a kernel, and its terms. Below, d and e are x and w less their zero
 * points. Their magnitudes are at most 255 for bytes, and 65535 for i16. */
#include "isa/scalar.h"
#include "kernels/fused.h"
#include "plan/forms.h"
#include "plan/pipeline.h"

#include <float.h>

/* Sets what every kernel reads, and the other terms to 0. */
static binary_terms *start(const job *j, pipeline *p) {
    p->binary.swaps = false;
    p->binary.w_elements = j->w_elements;
    p->binary.terms = (binary_terms){.is_i16 = j->desc.in == EXACTQ_I16,
                                     .is_signed = j->desc.in != EXACTQ_U8,
                                     .x_zero_point = zero_point_of(j, 0),
                                     .w_zero_point = w_zero_point_of(j),
                                     .out_zero_point = j->desc.out_zero_point,
                                     .min = p->constants.min,
                                     .max = p->constants.max};
    return &p->binary.terms;
}

static void swap_operands(pipeline *p) {
    binary_terms *t = &p->binary.terms;
    const int32_t x_zero_point = t->x_zero_point;
    t->x_zero_point = t->w_zero_point;
    t->w_zero_point = x_zero_point;
    p->binary.swaps = true;
}

/* For the dialects that add the zero point as a float, before they round. */
static float take_out_zero_point(binary_terms *t) {
    const float zero_point = (float)t->out_zero_point;
    t->out_zero_point = 0;
    return zero_point;
}

static double power_of_two(int32_t exponent) {
    return f64_from_words((exponent + 1023) << 20, 0, 0);
}

/* For a `value` in 0..2^52, or an infinite one. */
static double nearest_even(double value) {
    return (value + 0x1p52) - 0x1p52;
}

/* (d * a + e * b) / 2^shift, rounded once, where the larger of a and b has `multiplier_bits`.
 *
 * With ties upward, a and b are at most 2^21, so the sum is below 2^30 and there is room to add the
 * half. With ties away they are at most 2^22, so the sum fits int32, and the kernel adds the half
 * to its magnitude. The steps on the way may wrap, which does no harm to a result that fits.
 *
 * If the greater ratio is 0 or infinite, so is its weight, whatever the shift. Read from its bits,
 * the shift is then far outside 0..31. */
void exactq_plan_shifted_sum(const job *j, pipeline *p) {
    binary_terms *t = start(j, p);
    const double x_ratio = j->desc.scale[0] / j->desc.out_scale;
    const double w_ratio = j->desc.w_scale[0] / j->desc.out_scale;
    const int32_t exponent =
        (int32_t)(bits_of_f64(x_ratio > w_ratio ? x_ratio : w_ratio) >> 52) - 1022;
    const int32_t shift = clamp(j->variant->multiplier_bits - exponent, -200, 200);
    const double a = nearest_even(x_ratio * power_of_two(shift));
    const double b =
        nearest_even(w_ratio * power_of_two(shift)) * (j->desc.op == EXACTQ_SUB ? -1 : 1);
    if (shift < 0 || shift > 31) {
        t->x_weight = a * power_of_two(-shift);
        t->w_weight = b * power_of_two(-shift);
        t->ties_away = mask_if(j->variant->ties_away);
        p->binary.kernel = BINARY_add_shift_wide;
        return;
    }
    t->x_factor = (int32_t)a;
    t->w_factor = (int32_t)b;
    t->out.right = shift;
    t->bias = (j->variant->ties_away ? 0 : half_unit_of(t->out)) -
              (t->x_zero_point * t->x_factor + t->w_zero_point * t->w_factor);
    p->binary.kernel = j->variant->ties_away ? BINARY_add_shift_away : BINARY_add_shift_up;
}

static fixed_point split_of(const job *j, double ratio) {
    return exactq_split(j->variant->split, bits_of_f64(ratio));
}

/* The greatest magnitude of a value of the type, less this zero point. */
static int32_t reach_of(const job *j, int32_t zero_point) {
    const type_info *type = exactq_type_info(j->desc.in);
    return max_i32(type->max - zero_point, zero_point - type->min);
}

/* Sets the terms that rescale e * 2^k by m / 2^(31 + r), a factor of at most 1/2.
 *
 * The kernels need r >= 1. Only 1/2 and 0 have r = 0. Their products are exact, so they can double
 * m and take r = 1. Let n = 31 - k, and m = high * 2^n + low with |low| <= 2^(n - 1). The first of
 * two roundings is then
 *
 *     floor((e * m + 2^(n - 1)) / 2^n) = e * high + floor((e * low + 2^(n - 1)) / 2^n).
 *
 * One rounding is the same without the 2^(n - 1): the half that the shift by r adds is a whole
 * number, so the fraction that was dropped cannot carry the sum past a multiple of 2^r. */
static void split_w_factor(const job *j, fixed_point f, int32_t k, binary_terms *t) {
    const int64_t m = (int64_t)f.multiplier << (f.shift == 0);
    const int32_t half = 1 << (30 - k);
    t->w.right = max_i32(-f.shift, 1);
    t->w_low_bits = 31 - k;
    t->w_factor = (int32_t)((m + half) >> t->w_low_bits);
    t->w_low_factor = (int32_t)(m - ((int64_t)t->w_factor << t->w_low_bits));
    t->w_low_half = j->variant->rounds_twice ? half : 0;
}

/* Whether the kernels in 32-bit lanes are exact. Let u be the greatest |d| or |e|. No value on the
 * way is beyond (u + 1) * 2^k before a half is added to it. That goes for e * low too, since
 * n - 1 <= k. The last rescaling must shift right, and not left. */
static bool sum_fits_lanes(const job *j, int32_t k, const binary_terms *t) {
    const int64_t u = max_i32(reach_of(j, t->x_zero_point), reach_of(j, t->w_zero_point));
    const int32_t half = max_i32(half_unit_of(t->w), half_unit_of(t->out));
    return t->out.left == 0 && t->out.right != 0 && ((u + 1) << k) + half <= INT32_MAX;
}

/* TFLite shifts d and e left by k bits, rescales each by its scale over twice the greater scale,
 * and rescales their sum. For the operand with the greater scale that ratio is exactly 1/2, and
 * nothing is rounded. That operand is made x. To subtract w, the kernel complements its result, and
 * the bias adds the 1. */
void exactq_plan_rescaled_sum(const job *j, pipeline *p) {
    binary_terms *t = start(j, p);
    const bool swaps = j->desc.w_scale[0] > j->desc.scale[0];
    if (swaps)
        swap_operands(p);
    const double twice_greater = 2.0 * (swaps ? j->desc.w_scale : j->desc.scale)[0];
    const int32_t k = t->is_i16 ? 15 : 20;
    const fixed_point inner =
        split_of(j, (swaps ? j->desc.scale : j->desc.w_scale)[0] / twice_greater);
    const fixed_point outer = split_of(j, twice_greater / (power_of_two(k) * j->desc.out_scale));

    const bool subtracts = j->desc.op == EXACTQ_SUB;
    t->x_factor = (subtracts && swaps ? -1 : 1) * (1 << (k - 1));
    t->negates_w = mask_if(subtracts && !swaps);
    t->bias = -t->x_zero_point * t->x_factor - t->negates_w;
    t->out = lane_form_of(j, outer);
    split_w_factor(j, inner, k, t);
    p->binary.kernel = j->variant->rounds_twice ? BINARY_add_twice : BINARY_add_once;
    if (!sum_fits_lanes(j, k, t)) {
        t->w_factor = 1 << k;
        t->w = wide_form_of(j, inner);
        t->out = wide_form_of(j, outer);
        p->binary.kernel = BINARY_add_wide;
    }
}

static float x_ratio_of(const job *j, size_t index) {
    return j->desc.scale[index] / j->desc.out_scale;
}

static float w_ratio_of(const job *j, size_t index) {
    return j->desc.w_scale[index] / j->desc.out_scale;
}

/* ONNX Runtime takes x for the repeated operand when neither has more than one element. */
void exactq_plan_fused_sum(const job *j, pipeline *p) {
    binary_terms *t = start(j, p);
    const bool swaps = j->shape.elements == 1;
    if (swaps)
        swap_operands(p);
    /* Ratios of 2^-100 or more are multiples of 2^-123, and so is every sum: it is 0 or normal. */
    exactq_keep_subnormals(j, x_ratio_of, p);
    exactq_keep_subnormals(j, w_ratio_of, p);
    t->ratio = swaps ? w_ratio_of(j, 0) : x_ratio_of(j, 0);
    t->w_ratio = swaps ? x_ratio_of(j, 0) : w_ratio_of(j, 0);
    t->for_nan = take_out_zero_point(t);
    t->addend = t->for_nan - fused_multiply_add(t->ratio, (float)t->x_zero_point,
                                                t->w_ratio * (float)t->w_zero_point);
    p->binary.kernel = BINARY_add_fused;
}

/* An infinite ratio saturates every product but 0, and so does the greatest finite one. */
fixed_point exactq_split_f32_ratio(const job *j, size_t index) {
    return split_of(j, min_f32(ratio_f32_of(j, index), FLT_MAX));
}

/* The kernels in 32-bit lanes need d * e, shifted left, to fit int32. A form cuts its left shift at
 * 31, but no such shift passes that test. */
void exactq_plan_rescaled_product(const job *j, pipeline *p) {
    binary_terms *t = start(j, p);
    const fixed_point factor = j->variant->factor(j, 0);
    t->out = lane_form_of(j, factor);
    p->binary.kernel = j->variant->rounds_twice ? BINARY_mul_twice : BINARY_mul_once;
    if ((int64_t)reach_of(j, t->x_zero_point) * reach_of(j, t->w_zero_point) > INT32_MAX >>
        t->out.left) {
        t->out = wide_form_of(j, factor);
        p->binary.kernel = BINARY_mul_wide;
    }
}

/* |d * e| is below 2^16, so it is exact as a float. From a ratio of 2^10 up, every product but 0
 * saturates, and 0 gives the zero point, as its NaN with an infinite ratio does. From 2^-20 down,
 * every product is below 1/16, and gives the zero point. So holding the ratio to that range changes
 * no result, and leaves no subnormal, no NaN, and no value beyond int32. */
static void start_f32_product(const job *j, pipeline *p) {
    binary_terms *t = start(j, p);
    t->ratio = min_f32(max_f32(ratio_f32_of(j, 0), 0x1p-20F), 0x1p10F);
    if (j->variant->adds_as_f32)
        t->addend = take_out_zero_point(t);
}

void exactq_plan_rounded_product(const job *j, pipeline *p) {
    start_f32_product(j, p);
    p->binary.kernel = j->variant->adds_as_f32 ? BINARY_mul_add_f32 : BINARY_mul_f32;
}

void exactq_plan_fused_product(const job *j, pipeline *p) {
    start_f32_product(j, p);
    p->binary.kernel = BINARY_mul_fused;
}
