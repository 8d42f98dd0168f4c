#include "ops/fixed_point.h"

fixed_point ref_split_tvm(number real) {
    if (is_zero(real))
        return (fixed_point){0};
    long shift = exponent_of(real);
    number m = rha(times_two_to(real, 31 - shift));
    if (less(integer(INT32_MAX), m)) {
        m = times_two_to(m, -1);
        shift++;
    }
    return (fixed_point){to_int32(m), shift};
}

fixed_point ref_split_tflite(number real) {
    const fixed_point split = ref_split_tvm(real);
    return split.shift < -31 ? (fixed_point){0} : split;
}

fixed_point ref_split_tflite_single(number real) {
    const fixed_point split = ref_split_tflite(real);
    return split.shift > 30 ? (fixed_point){INT32_MAX, 30} : split;
}

/* The value that the dialects with one rounding round. */
static number exact_product(const operands *e, number d, fixed_point factor) {
    const number product = multiply(d, integer(factor.multiplier));
    return step(e, "v = d * m * 2^(shift - 31)", times_two_to(product, factor.shift - 31));
}

/* The value that the dialects with two roundings round last. */
static number rounded_product(const operands *e, number d, fixed_point factor) {
    const long left = factor.shift > 0 ? factor.shift : 0;
    const long right = left - factor.shift;
    const number product = multiply(d, integer(factor.multiplier));
    const number p = step(e, "p = d * 2^L * m / 2^31", times_two_to(product, left - 31));
    const number h = step(e, "h = rup(p)", rup(p));
    return step(e, "v = h / 2^R", times_two_to(h, -right));
}

number ref_twice_away(const operands *e, number d, fixed_point factor) {
    return step(e, "n = rha(v)", rha(rounded_product(e, d, factor)));
}

number ref_twice_upward(const operands *e, number d, fixed_point factor) {
    return step(e, "n = rup(v)", rup(rounded_product(e, d, factor)));
}

number ref_once_upward(const operands *e, number d, fixed_point factor) {
    return step(e, "n = rup(v)", rup(exact_product(e, d, factor)));
}

number ref_once_away(const operands *e, number d, fixed_point factor) {
    return step(e, "n = rha(v)", rha(exact_product(e, d, factor)));
}

number ref_once_with_short_multiplier(const operands *e, number d, fixed_point factor) {
    const number rounded = rup(times_two_to(integer(factor.multiplier), -16));
    const number m = step(e, "m' = min(rup(m / 2^16), 32767)", minimum(rounded, integer(32767)));
    const number v =
        step(e, "v = d * m' * 2^(shift - 15)", times_two_to(multiply(d, m), factor.shift - 15));
    return step(e, "n = rup(v)", rup(v));
}

static number both_scales(const operands *e) {
    return multiply(e->s, from_double(e->terms->w_scale));
}

number ref_ratio_f32(const operands *e) {
    const number s =
        e->terms->w_scale == 1 ? e->s : step(e, "s = f32(s * sw)", f32(both_scales(e)));
    return step(e, "ratio = f32(s / so)", f32(divide(s, from_double(e->terms->out_scale))));
}

number ref_ratio_f64(const operands *e) {
    return step(e, e->terms->w_scale == 1 ? "ratio = f64(s / so)" : "ratio = f64(s * sw / so)",
                f64(divide(both_scales(e), from_double(e->terms->out_scale))));
}

number ref_difference(const operands *e) {
    const number d = subtract(e->x, e->z);
    if (e->terms->bias == 0)
        return step(e, "d = x - z", d);
    return step(e, "d = x + bias - z", add(d, from_double(e->terms->bias)));
}

number ref_add_out_zero_point(const operands *e, number n) {
    return step(e, "n + zo", add(n, integer((long)e->terms->out_zero_point)));
}

number ref_scale_by(const operands *e, rounding *round_product, fixed_point factor) {
    const number d = ref_difference(e);
    const number n = round_product(e, d, factor);
    return ref_add_out_zero_point(e, n);
}

double ref_rough_ratio(const ref_call *call, const ref_terms *terms) {
    /* A 64-bit accumulator's multiplier is cut to 16 bits. */
    const double m = call->in == REF_I64
                         ? 65536 * fmin(floor(terms->multiplier / 65536 + 0.5), 32767)
                         : terms->multiplier;
    if (ref_op_takes(call->op, REF_MULTIPLIER))
        return ldexp(m, (int)fmin(fmax(terms->shift, -900), 900) - 31);
    const double s = terms->scale * terms->w_scale;
    return ref_multiplies_by_scale(call->variant) ? s * terms->out_scale : s / terms->out_scale;
}

double ref_y_in_i32(const ref_call *call, const ref_terms *terms, double out_zero_point) {
    ref_terms wide = *terms;
    wide.out_min = INT32_MIN;
    wide.out_max = INT32_MAX;
    wide.out_zero_point = out_zero_point;
    return ref_y(call, &wide, NULL);
}

bool ref_scaled_fits(const ref_call *call, const ref_terms *terms, int left_shift) {
    const double d = terms->x - ref_neutral_input(call, terms);
    if (!fits_i32(d) || !fits_i32(ldexp(d, left_shift)))
        return false;
    const double estimate = d * ref_rough_ratio(call, terms);
    if (fabs(estimate) + fabs(terms->out_zero_point) < 0x1p30)
        return true;
    /* A zero point of 1 towards the middle tells a value at the limit from one clamped to it. */
    const double inwards = estimate > 0 ? -1 : 1;
    const double n = ref_y_in_i32(call, terms, inwards) - inwards;
    return fits_i32(n) && fits_i32(n + terms->out_zero_point);
}
