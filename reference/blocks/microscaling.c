/* MX, whose scales are powers of two, and NVFP4, whose scales are E4M3 under a tensor's own. */
#include "blocks/blocks.h"

static void scale_by_nan(block_terms *b) {
    b->scale = b->factor = block_step(b, "the scale of a block with a NaN", blank());
}

/* MX: the scale ---------------------------------------------------------------------------------
 */

void ref_scale_by_power(block_terms *b, number e) {
    const number held = block_step(b, "e", clamp(e, integer(-127), integer(127)));
    b->scale = dyadic(1, to_int32(held));
    b->factor = dyadic(1, -to_int32(held));
}

/* These two are exact. They give -infinity for 0, and infinity for an infinity. */
static number floor_log2(number v) {
    if (is_zero(v) || is_infinite(v))
        return lg(v);
    return integer(exponent_of(v) - 1);
}

static number ceil_log2(number v) {
    return subtract(integer(0), floor_log2(divide(integer(1), v)));
}

static number largest_of(const block_terms *b) {
    return from_double(ref_element_type_of(b->format)->largest);
}

static void mx_scale(block_terms *b, const char *formula, number e) {
    if (b->has_nan)
        scale_by_nan(b);
    else
        ref_scale_by_power(b, block_step(b, formula, e));
}

static number less_largest_exponent(const block_terms *b, number e) {
    return subtract(e, floor_log2(largest_of(b)));
}

static void floor_scale(block_terms *b) {
    mx_scale(b, "floor(log2 a) - E", less_largest_exponent(b, floor_log2(b->a)));
}

static void ceil_scale(block_terms *b) {
    mx_scale(b, "ceil(log2 a) - E", less_largest_exponent(b, ceil_log2(b->a)));
}

static void even_scale(block_terms *b) {
    number a = b->a;
    if (!is_zero(a) && !is_infinite(a)) {
        const long last_bit =
            exponent_of(a) - 1 - ref_element_type_of(b->format)->format.fraction_bits;
        a = times_two_to(rup(times_two_to(a, -last_bit)), last_bit);
    }
    block_step(b, "u = a, rounded to the elements' precision with ties up", a);
    mx_scale(b, "floor(log2 u) - E", less_largest_exponent(b, floor_log2(a)));
}

static number peak_over_largest(const block_terms *b) {
    return block_step(b, "u = f32(a / L)", f32(divide(b->a, largest_of(b))));
}

static void nvidia_scale(block_terms *b) {
    mx_scale(b, "ceil(log2 u)", ceil_log2(peak_over_largest(b)));
}

static void rceil_scale(block_terms *b) {
    const number power = block_step(b, "lg(u)", lg(peak_over_largest(b)));
    mx_scale(b, "ceil(lg(u))", without_negative_zero(round_up(power)));
}

/* MX: the elements ------------------------------------------------------------------------------
 */

static number nearest_even(const block_terms *b, number v) {
    return block_step(b, "v in the elements' type", ref_round_element(b->format, rne, v));
}

static number mx_quotient(const block_terms *b, number x) {
    return block_step(b, "v = f32(x / 2^e)", f32(multiply(x, b->factor)));
}

static number mx_element(const block_terms *b, number x) {
    return nearest_even(b, mx_quotient(b, x));
}

static number mxint8_element(const block_terms *b, number x) {
    return without_negative_zero(mx_element(b, x));
}

static number modelopt_mxfp4_element(const block_terms *b, number x) {
    const number v = mx_quotient(b, x);
    const number q =
        is_zero(v) ? negate(integer(0)) : ref_round_element(b->format, ties_towards_zero, v);
    return block_step(b, "v in E2M1, with ties towards 0, and -0 if v is 0", q);
}

static number mx_value(const block_terms *b, const ref_block *stored, size_t index) {
    return block_step(b, "q * 2^e",
                      multiply(from_double(stored->elements[index]), from_double(stored->scale)));
}

static bool any_block(const block_terms *b) {
    (void)b;
    return true;
}

static bool is_above_least_scale(const block_terms *b) {
    return is_zero(b->a) || less(dyadic(1, -127), b->scale);
}

static bool has_no_nan_scale(const block_terms *b, const ref_block *stored) {
    (void)b;
    return !isnan(stored->scale);
}

/* NVFP4 -----------------------------------------------------------------------------------------
 */

static number e4m3_scale(const block_terms *b, number v) {
    return block_step(b, "s = v in E4M3", ref_round_element(REF_MXFP8_E4M3, rne, v));
}

static void torchao_nvfp4_scale(block_terms *b) {
    if (b->has_nan) {
        scale_by_nan(b);
        return;
    }
    const number sixth = block_step(b, "u = f32(a / 6)", f32(divide(b->a, integer(6))));
    const number ratio = f32(divide(sixth, b->t));
    b->scale =
        e4m3_scale(b, block_step(b, "v = max(f32(u / t), 2^-6)", maximum(ratio, dyadic(1, -6))));
    const number inverse = block_step(b, "w = f32(1 / t)", f32(divide(integer(1), b->t)));
    b->factor = block_step(b, "r = f32(w / s)", f32(divide(inverse, b->scale)));
}

static number torchao_nvfp4_element(const block_terms *b, number x) {
    return nearest_even(b, block_step(b, "v = f32(x * r)", f32(multiply(x, b->factor))));
}

static void modelopt_nvfp4_scale(block_terms *b) {
    if (b->has_nan) {
        scale_by_nan(b);
        return;
    }
    const number six_t = block_step(b, "w = f32(6 * t)", f32(multiply(integer(6), b->t)));
    const number u = block_step(b, "u = f32(a / w)", f32(divide(b->a, six_t)));
    const number v = less(integer(0), u) ? maximum(u, dyadic(1, -9)) : integer(1);
    b->scale = e4m3_scale(b, block_step(b, "v = max(u, 2^-9), or 1 unless u > 0", v));
    b->factor = block_step(b, "c = f32(s * t)", f32(multiply(b->scale, b->t)));
}

static number modelopt_nvfp4_element(const block_terms *b, number x) {
    const number v = without_negative_zero(f32(divide(x, b->factor)));
    return nearest_even(b, block_step(b, "v = f32(x / c), with no -0", v));
}

static number scaled_twice(const block_terms *b, const ref_block *stored, number q) {
    const number c =
        block_step(b, "c = f32(s * t)", f32(multiply(from_double(stored->scale), b->t)));
    return block_step(b, "q * c", multiply(q, c));
}

static number torchao_nvfp4_value(const block_terms *b, const ref_block *stored, size_t index) {
    return scaled_twice(b, stored, from_double(stored->elements[index]));
}

static number modelopt_nvfp4_value(const block_terms *b, const ref_block *stored, size_t index) {
    return scaled_twice(b, stored, without_negative_zero(from_double(stored->elements[index])));
}

static bool has_tame_tensor_scale(const block_terms *b) {
    return !less(b->t, dyadic(1, -120));
}

static bool is_under_tame_tensor_scale(const block_terms *b, const ref_block *stored) {
    (void)stored;
    return has_tame_tensor_scale(b);
}

/* The dialects ----------------------------------------------------------------------------------
 */

#define MX(scale, holds) {scale, mx_element, holds, mx_value, ref_any_stored_block}
#define MX_FLOATS(scale, holds)                                                                    \
    [REF_MXFP4] = MX(scale, holds), [REF_MXFP8_E4M3] = MX(scale, holds),                           \
    [REF_MXFP8_E5M2] = MX(scale, holds), [REF_MXFP6_E2M3] = MX(scale, holds),                      \
    [REF_MXFP6_E3M2] = MX(scale, holds)
#define NVFP4(dialect)                                                                             \
    [REF_NVFP4] = {dialect##_nvfp4_scale, dialect##_nvfp4_element, has_tame_tensor_scale,          \
                   dialect##_nvfp4_value, is_under_tame_tensor_scale}

const ref_block_dialect ref_ocp = {
    false,
    {MX_FLOATS(floor_scale, any_block), [REF_MXINT8] = {floor_scale, mxint8_element, any_block,
                                                        mx_value, ref_any_stored_block}}};

const ref_block_dialect ref_nvidia = {false, {MX_FLOATS(nvidia_scale, any_block)}};

const ref_block_dialect ref_torchao = {
    false, {MX_FLOATS(floor_scale, is_above_least_scale), NVFP4(torchao)}};
const ref_block_dialect ref_torchao_ceil = {false, {MX_FLOATS(ceil_scale, is_above_least_scale)}};
const ref_block_dialect ref_torchao_even = {false, {MX_FLOATS(even_scale, is_above_least_scale)}};
const ref_block_dialect ref_torchao_rceil = {false, {MX_FLOATS(rceil_scale, is_above_least_scale)}};

const ref_block_dialect ref_modelopt = {
    false,
    {[REF_MXFP4] = {rceil_scale, modelopt_mxfp4_element, any_block, mx_value, has_no_nan_scale},
     [REF_MXFP8_E4M3] = {rceil_scale, mx_element, any_block, mx_value, has_no_nan_scale},
     NVFP4(modelopt)}};
