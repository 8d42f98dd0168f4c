#include "layers/layers.h"

fixed_point ref_factor_of(const operands *e, splitter *split, number ratio) {
    /* An infinity has no split. Like it, 2^500 saturates every product that is not 0. */
    const fixed_point factor = split(minimum(ratio, dyadic(1, 500)));
    step(e, "m", integer(factor.multiplier));
    step(e, "shift", integer(factor.shift));
    return factor;
}

static number rescale(const operands *e, rounding *round_product, number n, fixed_point factor) {
    return (e->call->bias_type == REF_I64 ? ref_once_with_short_multiplier : round_product)(e, n,
                                                                                            factor);
}

number ref_rescale_tflite(const operands *e, number n, number ratio) {
    return rescale(e, ref_twice_away, n, ref_factor_of(e, ref_split_tflite, ratio));
}

number ref_rescale_single(const operands *e, number n, number ratio) {
    return rescale(e, ref_once_upward, n, ref_factor_of(e, ref_split_tflite_single, ratio));
}

number ref_rescale_neon(const operands *e, number n, number ratio) {
    return rescale(e, ref_twice_upward, n, ref_factor_of(e, ref_split_tflite, ratio));
}

number ref_rescale_in_groups(const operands *e, size_t size, number n, number ratio) {
    return (in_whole_group(e, size) ? ref_rescale_neon : ref_rescale_tflite)(e, n, ratio);
}

ref_refusal ref_check_not_empty(const ref_shape *shape, ref_field field) {
    return unless(ref_shape_size(shape) > 0, field, "this op takes no dimension of 0");
}

ref_refusal ref_check_work(const ref_call *call, double terms) {
    const ref_shape shape = ref_output_shape(call);
    double outputs = 1;
    for (size_t i = 0; i < shape.rank; i++)
        outputs *= (double)shape.dims[i];
    return unless(
        fmax(outputs, terms) <= 0x1p24 && outputs * terms <= 0x1p30, REF_SHAPE,
        "too much work: a layer may have 2^24 outputs, 2^24 terms for each, and 2^30 terms in all");
}

ref_interval ref_layer_bounds(const ref_call *call, ref_field slot) {
    const ref_role role = ref_field_of(slot)->role;
    if (role == REF_ROLE_SCALE)
        return (ref_interval){0x1p-60, 0x1p60};
    if (role == REF_ROLE_ZERO_POINT && call->in == REF_I16)
        return (ref_interval){0, 0};
    return ANY_VALUE;
}

/* The margins cover the dialects' ways of rounding the ratio, and the product. */
bool ref_rescale_fits(const ref_terms *terms, double n, double ratio, bool shifts_first) {
    const double most = ratio * (1 + 0x1p-22);
    const int shift = ilogb(most) + 1;
    return shift <= TFLITE_SHIFTS.max && fits_i32(n) &&
           (!shifts_first || fits_i32(ldexp(n, shift))) &&
           fits_i32(fabs(n) * most + fabs(terms->out_zero_point) + 1);
}

bool ref_ratio_is_within(const ref_terms *terms, double least, double beyond) {
    const number product = f32(multiply(from_double(terms->scale), from_double(terms->w_scale)));
    const double ratio = to_double(f32(divide(product, from_double(terms->out_scale))));
    return ratio >= least && ratio < beyond;
}
