#include "plan/pipeline.h"
#include "plan/reciprocal.h"

static void derive_scale(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(j, index);
    entry[SCALE] = bits_of_f32(factor_of(j, index));
}

static void derive_f64_scale(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(j, index);
    set_f64_scale(entry, j->desc.scale_f64[index]);
}

static void derive_reciprocal(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(j, index);
    entry[SCALE] = bits_of_f32(round_to_type(j->precision, 1 / scale_of(j, index)));
}

static void derive_split_reciprocal(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const split_reciprocal reciprocal = split_reciprocal_of(j->desc.scale[index]);
    entry[OUT_ZERO] = zero_point_of(j, index);
    entry[SCALE] = bits_of_f32(reciprocal.high);
    entry[SCALE_LOW] = bits_of_f32(reciprocal.low);
}

static void derive_nudged(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const bool symmetric = j->desc.out != EXACTQ_U8;
    const float limit = (float)exactq_type_info(j->desc.out)->max * scale_of(j, index);
    derive_reciprocal(j, index, entry);
    entry[NUDGED_MIN] = bits_of_f32(symmetric ? -limit : nudged_min_of(j, index));
    entry[NUDGED_MAX] = bits_of_f32(symmetric ? limit : nudged_max_of(j, index));
}

static bool has_integer_output(const job *j) {
    return exactq_type_info(j->desc.out)->kind == KIND_INTEGER;
}

static void add_minifloat_narrower(const exactq_desc *desc, pipeline *p) {
    constants *k = &p->constants;
    k->format = exactq_type_info(desc->out)->format;
    /* In each float8 the code after the largest is its infinity or NaN. */
    k->overflow_code = k->format.largest + (desc->no_saturate && desc->out != EXACTQ_F4E2M1);
    /* What overflows to f8e4m3fn's NaN has no sign. The tie at 464 still rounds down. */
    if (desc->no_saturate && desc->out == EXACTQ_F8E4M3FN)
        k->format.greatest_signed = bits_of_f32(464);
    k->max = UINT8_MAX;
    add_stage(p, STAGE_narrow_minifloat);
}

/* Rounds a scaled f32 to the output type. */
static void add_output(const job *j, pipeline *p) {
    /* Where an output of 16 bits or fewer does not saturate, an f32 sum is exact. */
    p->constants.adds_as_f32 = mask_if(j->variant->adds_as_f32 && p->out_bits == 32);
    p->constants.adds_exactly = ~p->constants.adds_as_f32;
    if (has_integer_output(j))
        add_rounding(p);
    else
        add_minifloat_narrower(&j->desc, p);
}

/* A way to scale an f32: the stage that does only that, and those that also round to a byte. */
typedef struct scaling {
    derive_fn *derive;
    stage alone, to_even8, away8;
} scaling;

static const scaling by_division = {derive_scale, STAGE_divide, STAGE_divide8, STAGE_divide8};
static const scaling by_fma = {derive_split_reciprocal, STAGE_fma_divide, STAGE_fma_divide8,
                               STAGE_fma_divide_away8};
static const scaling by_reciprocal = {derive_reciprocal, STAGE_multiply, STAGE_multiply8,
                                      STAGE_multiply_away8};

static void add_scaling(const job *j, const scaling *how, pipeline *p) {
    p->derive = how->derive;
    add_half_widener(j->desc.in, p);
    if (has_integer_output(j) && p->out_bits <= 8) {
        add_stage(p, j->variant->ties_away ? how->away8 : how->to_even8);
    } else {
        add_stage(p, how->alone);
        add_output(j, p);
    }
}

static void add_f64_division(const job *j, pipeline *p) {
    p->derive = derive_f64_scale;
    if (has_integer_output(j)) {
        add_stage(p, STAGE_divide_round_f64);
        add_integer_narrower(p);
    } else {
        add_stage(p, STAGE_divide_f64);
        add_minifloat_narrower(&j->desc, p);
    }
}

static void add_rounding_to_half(exactq_type type, pipeline *p) {
    add_half_narrower(type, p);
    add_half_widener(type, p);
}

/* An f32 has more than twice the bits of either half type, plus two. So rounding the f32 quotient
 * again gives what dividing in the half type would. */
static void add_half_division(const job *j, pipeline *p) {
    p->derive = derive_scale;
    add_half_widener(j->desc.in, p);
    if (j->desc.in != j->precision)
        add_rounding_to_half(j->precision, p);
    add_stage(p, STAGE_divide);
    add_rounding_to_half(j->precision, p);
    add_output(j, p);
}

/* Not for f4e2m1, which also tells a quotient of -0 from the least negative one. Scales of
 * 16 bits are seldom divided in f32, and leaving them out saves planning a test for each channel.
 */
static bool can_divide_by_fma(const job *j, const pipeline *p) {
    if (!p->kernels->stages[STAGE_fma_divide] || p->out_bits > 8 || j->desc.out == EXACTQ_F4E2M1 ||
        j->scale_type != EXACTQ_F32)
        return false;
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (!reciprocal_is_exact(j->desc.scale[i]))
            return false;
    }
    return true;
}

/* A table that is larger than both the caches and the tensor takes longer to read than dividing
 * does. Dividing then wins, because it reads one column fewer. */
static bool table_is_the_cost(const job *j) {
    return j->desc.param_count >= 1 << 15 && j->shape.elements / 2 <= j->desc.param_count;
}

void exactq_plan_division(const job *j, pipeline *p) {
    if (j->desc.in == EXACTQ_F64) {
        add_f64_division(j, p);
        return;
    }
    exactq_keep_subnormals(j, scale_of, p);
    if (j->precision != EXACTQ_F32)
        add_half_division(j, p);
    else if (table_is_the_cost(j) || !can_divide_by_fma(j, p))
        add_scaling(j, &by_division, p);
    else
        add_scaling(j, &by_fma, p);
}

void exactq_plan_reciprocal(const job *j, pipeline *p) {
    exactq_keep_subnormals(j, scale_of, p);
    add_scaling(j, &by_reciprocal, p);
    if (j->scale_is_inverted)
        p->derive = derive_scale;
}

/* The zero point is not added: u8 counts from its nudged minimum, and the other types have none. */
void exactq_plan_nudged_quantize(const job *j, pipeline *p) {
    const exactq_type out = j->desc.out;
    constants *k = &p->constants;
    exactq_keep_subnormals(j, scale_of, p);
    k->subtracts_min = mask_if(out == EXACTQ_U8);
    /* The symmetric types stop one short of their least value, unless the clamp allows no other. */
    if (out != EXACTQ_U8 && k->min == exactq_type_info(out)->min && k->min < k->max)
        k->min++;
    p->derive = derive_nudged;
    add_stage(p, STAGE_nudge_multiply);
    add_rounding(p);
}
