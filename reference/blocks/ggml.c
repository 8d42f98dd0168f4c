/* ggml's formats. They quantize with the f32 d; only the stored copy is rounded to f16. */
#include "blocks/blocks.h"

/* N, the number of codes. */
static long levels_of(const block_terms *b) {
    return 1L << ref_block_format_of(b->format)->element_bits;
}

static void invert_scale(block_terms *b) {
    const number inverse = is_zero(b->scale) ? integer(0) : f32(divide(integer(1), b->scale));
    b->factor = block_step(b, "r = inv(d)", inverse);
}

static number saturate(number code, long if_nan, long least, long greatest) {
    return is_nan(code) ? integer(if_nan) : clamp(code, integer(least), integer(greatest));
}

/* q8_0, q8_1 and q8_K ---------------------------------------------------------------------------
 */

static void q8_scale(block_terms *b) {
    b->scale = block_step(b, "d = f32(a / 127)", f32(divide(b->a, integer(127))));
    invert_scale(b);
}

static void q8_scale_avx2(block_terms *b) {
    b->scale = block_step(b, "d = f32(a / 127)", f32(divide(b->a, integer(127))));
    b->factor = block_step(b, "r = f32(127 / a), or 0",
                           is_zero(b->a) ? b->a : f32(divide(integer(127), b->a)));
}

static void q8_k_scale(block_terms *b) {
    if (is_zero(b->a)) {
        b->scale = b->factor = block_step(b, "d = r, for a zero block", b->a);
        return;
    }
    b->factor = block_step(b, "r = f32(-127 / p)", f32(divide(integer(-127), b->p)));
    b->scale = block_step(b, "d = f32(1 / r)", f32(divide(integer(1), b->factor)));
}

static number rounded_product(const block_terms *b, number x) {
    return block_step(b, "v = f32(x * r)", f32(multiply(x, b->factor)));
}

static number exact_product(const block_terms *b, number x) {
    return block_step(b, "v = x * r", multiply(x, b->factor));
}

static number q8_away(const block_terms *b, number x) {
    return saturate(block_step(b, "rha(v)", rha(rounded_product(b, x))), 0, -128, 127);
}

static number q8_even(const block_terms *b, number x) {
    return saturate(block_step(b, "rne(v)", rne(rounded_product(b, x))), 0, -128, 127);
}

static number q8_fused(const block_terms *b, number x) {
    return saturate(block_step(b, "rne(v)", rne(exact_product(b, x))), 0, -128, 127);
}

static bool has_tame_peak(const block_terms *b) {
    return is_zero(b->a) || !less(b->a, dyadic(1, -120));
}

static number q8_value(const block_terms *b, const ref_block *stored, size_t index) {
    return block_step(b, "d * q",
                      multiply(from_double(stored->scale), from_double(stored->elements[index])));
}

/* q4_0 and q5_0 ---------------------------------------------------------------------------------
 */

static void centred_scale(block_terms *b) {
    b->scale =
        block_step(b, "d = f32(p / (-N / 2))", f32(divide(b->p, integer(-levels_of(b) / 2))));
    invert_scale(b);
}

static number centred_code(const block_terms *b, number v) {
    const long n = levels_of(b);
    const number w = block_step(b, "w = f32(v + (N + 1) / 2)", f32(add(v, dyadic(n + 1, -1))));
    return saturate(block_step(b, "trunc(w)", round_towards_zero(w)), n / 2, 0, n - 1);
}

static number centred(const block_terms *b, number x) {
    return centred_code(b, rounded_product(b, x));
}

static number centred_fused(const block_terms *b, number x) {
    return centred_code(b, exact_product(b, x));
}

static number less_half_the_levels(const block_terms *b, const ref_block *stored, size_t index) {
    return integer((long)stored->elements[index] - levels_of(b) / 2);
}

static number centred_value(const block_terms *b, const ref_block *stored, size_t index) {
    return block_step(b, "d * (q - N / 2)",
                      multiply(from_double(stored->scale), less_half_the_levels(b, stored, index)));
}

/* q4_1 and q5_1 ---------------------------------------------------------------------------------
 */

static number width_of(const block_terms *b) {
    return f32(subtract(b->max, b->min));
}

static void offset_scale(block_terms *b) {
    block_step(b, "m = min", b->min);
    const number width = block_step(b, "u = f32(max - m)", width_of(b));
    b->scale = block_step(b, "d = f32(u / (N - 1))", f32(divide(width, integer(levels_of(b) - 1))));
    invert_scale(b);
}

static number above_min(const block_terms *b, number x) {
    return block_step(b, "x = f32(x - m)", f32(subtract(x, b->min)));
}

static number offset_code(const block_terms *b, number v) {
    const number w = block_step(b, "w = f32(v + 1/2)", f32(add(v, half())));
    return saturate(block_step(b, "trunc(w)", round_towards_zero(w)), 0, 0, levels_of(b) - 1);
}

static number offset(const block_terms *b, number x) {
    return offset_code(b, rounded_product(b, above_min(b, x)));
}

static number offset_fused(const block_terms *b, number x) {
    return offset_code(b, exact_product(b, above_min(b, x)));
}

static bool has_tame_width(const block_terms *b) {
    const number width = width_of(b);
    return is_zero(width) || (!is_infinite(width) && !less(width, dyadic(1, -120)));
}

static number offset_value(const block_terms *b, const ref_block *stored, size_t index) {
    return block_step(b, "d * q + m", add(q8_value(b, stored, index), from_double(stored->min)));
}

/* q4_K, q5_K and q6_K ---------------------------------------------------------------------------
 */

static number group_scale(const block_terms *b, const ref_block *stored, size_t group) {
    const number s = block_step(b, "S", from_double(stored->group_scales[group]));
    return multiply(from_double(stored->scale), s);
}

static number k_value(const block_terms *b, const ref_block *stored, size_t index) {
    const number scaled =
        multiply(group_scale(b, stored, index / 32), from_double(stored->elements[index]));
    const number m = block_step(b, "M", from_double(stored->group_mins[index / 32]));
    return block_step(b, "(d * S) * q - m * M",
                      subtract(scaled, multiply(from_double(stored->min), m)));
}

static number q6_k_value(const block_terms *b, const ref_block *stored, size_t index) {
    const number scale = group_scale(b, stored, index / 16);
    return block_step(b, "(d * S) * (q - 32)",
                      multiply(scale, less_half_the_levels(b, stored, index)));
}

/* mxfp4 -----------------------------------------------------------------------------------------
 */

static void mxfp4_scale(block_terms *b) {
    const number power = block_step(b, "lg(a)", lg(b->a));
    ref_scale_by_power(b,
                       block_step(b, "floor(lg(a)) - 2", subtract(round_down(power), integer(2))));
}

static number mxfp4_element(const block_terms *b, number x) {
    const number v = block_step(b, "v = x / 2^e", multiply(x, b->factor));
    const number q = ref_round_element(b->format, ties_towards_zero, v);
    return block_step(b, "v in E2M1, with ties towards 0 and no -0", without_negative_zero(q));
}

static bool has_mxfp4_peak(const block_terms *b) {
    return is_zero(b->a) || (!less(b->a, dyadic(1, -125)) && less(b->a, dyadic(1, 127)));
}

static number mxfp4_value(const block_terms *b, const ref_block *stored, size_t index) {
    const number q = without_negative_zero(from_double(stored->elements[index]));
    return block_step(b, "2^e * q", multiply(from_double(stored->scale), q));
}

static bool has_mxfp4_scale(const block_terms *b, const ref_block *stored) {
    (void)b;
    return stored->scale < 0x1p128;
}

/* The dialects ----------------------------------------------------------------------------------
 */

#define Q8(scale, element) {scale, element, has_tame_peak, q8_value, ref_any_stored_block}
#define CENTRED(element)                                                                           \
    {centred_scale, element, has_tame_peak, centred_value, ref_any_stored_block}
#define OFFSET(element) {offset_scale, element, has_tame_width, offset_value, ref_any_stored_block}
#define ONLY_DEQUANTIZES(value) {NULL, NULL, NULL, value, ref_any_stored_block}

const ref_block_dialect ref_ggml = {
    true,
    {[REF_Q8_0] = Q8(q8_scale, q8_away),
     [REF_Q8_1] = Q8(q8_scale, q8_away),
     [REF_Q4_0] = CENTRED(centred),
     [REF_Q4_1] = OFFSET(offset),
     [REF_Q5_0] = CENTRED(centred),
     [REF_Q5_1] = OFFSET(offset),
     [REF_Q8_K] = Q8(q8_k_scale, q8_even),
     [REF_Q4_K] = ONLY_DEQUANTIZES(k_value),
     [REF_Q5_K] = ONLY_DEQUANTIZES(k_value),
     [REF_Q6_K] = ONLY_DEQUANTIZES(q6_k_value),
     [REF_MXFP4] = {mxfp4_scale, mxfp4_element, has_mxfp4_peak, mxfp4_value, has_mxfp4_scale}}};

const ref_block_dialect ref_ggml_fma = {true,
                                        {[REF_Q4_0] = CENTRED(centred_fused),
                                         [REF_Q4_1] = OFFSET(offset_fused),
                                         [REF_Q5_0] = CENTRED(centred_fused),
                                         [REF_Q5_1] = OFFSET(offset_fused),
                                         [REF_Q8_K] = Q8(q8_k_scale, q8_fused)}};

const ref_block_dialect ref_ggml_neon = {
    true, {[REF_Q8_0] = Q8(q8_scale, q8_even), [REF_Q8_1] = Q8(q8_scale, q8_even)}};

const ref_block_dialect ref_ggml_avx2 = {
    true, {[REF_Q8_0] = Q8(q8_scale_avx2, q8_even), [REF_Q8_1] = Q8(q8_scale_avx2, q8_even)}};
