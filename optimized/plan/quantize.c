#include "plan/recipe.h"
#include "plan/reciprocal.h"

static void derive_scale(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(desc, index);
    entry[SCALE] = bits_of_f32(scale_of(desc, index));
}

static void derive_f64_scale(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(desc, index);
    set_f64_scale(entry, desc->scale_f64[index]);
}

static void derive_reciprocal(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(desc, index);
    entry[SCALE] = bits_of_f32(1 / desc->scale[index]);
}

static void derive_split_reciprocal(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    const split_reciprocal reciprocal = split_reciprocal_of(desc->scale[index]);
    entry[OUT_ZERO] = zero_point_of(desc, index);
    entry[SCALE] = bits_of_f32(reciprocal.high);
    entry[SCALE_LOW] = bits_of_f32(reciprocal.low);
}

float exactq_nudged_min(const exactq_desc *desc, size_t index) {
    if (desc->nudged_min)
        return desc->nudged_min[index];
    return (float)-zero_point_of(desc, index) * desc->scale[index];
}

static float nudged_max(const exactq_desc *desc, size_t index) {
    if (desc->nudged_max)
        return desc->nudged_max[index];
    return (float)(255 - zero_point_of(desc, index)) * desc->scale[index];
}

static void derive_nudged(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    const bool symmetric = desc->out != EXACTQ_U8;
    const float limit = (float)exactq_type_info(desc->out)->max * desc->scale[index];
    derive_reciprocal(desc, index, entry);
    entry[NUDGED_MIN] = bits_of_f32(symmetric ? -limit : exactq_nudged_min(desc, index));
    entry[NUDGED_MAX] = bits_of_f32(symmetric ? limit : nudged_max(desc, index));
}

static void plan_nudged(const exactq_desc *desc, recipe *r) {
    constants *k = &r->constants;
    k->adds_exactly = 0;
    k->subtracts_min = mask_if(desc->out == EXACTQ_U8);
    /* The symmetric types stop one short of their least value, unless the clamp allows no other. */
    if (desc->out != EXACTQ_U8 && k->min == exactq_type_info(desc->out)->min && k->min < k->max)
        k->min++;
    r->derive = derive_nudged;
    add_stage(r, STAGE_nudge_multiply);
    add_rounding(r);
}

static void plan_f64(bool to_integer, recipe *r) {
    r->derive = derive_f64_scale;
    add_stage(r, to_integer ? STAGE_divide_round_f64 : STAGE_divide_f64);
    if (to_integer)
        add_integer_narrower(r);
    else
        add_stage(r, STAGE_narrow_minifloat);
}

/* An f32 has more than twice the bits of either half type, plus two. So rounding the f32 quotient
 * again gives what dividing in the half type would. */
static void add_half_division(exactq_type type, recipe *r) {
    const stage widen = type == EXACTQ_F16 ? STAGE_widen_f16 : STAGE_widen_bf16;
    add_stage(r, widen);
    add_stage(r, STAGE_divide);
    add_stage(r, type == EXACTQ_F16 ? STAGE_narrow_f16 : STAGE_narrow_bf16);
    add_stage(r, widen);
}

/* Not for f4e2m1, which also tells a quotient of -0 from the least negative one. */
static bool can_divide_by_fma(const exactq_desc *desc, const recipe *r) {
    if (!r->kernels->stages[STAGE_fma_divide] || r->out_bits > 8 || desc->out == EXACTQ_F4E2M1)
        return false;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!reciprocal_is_exact(desc->scale[i]))
            return false;
    }
    return true;
}

/* A table that outgrows the caches and the tensor costs more to read than dividing does, and
 * dividing needs one column fewer. */
static bool table_is_the_cost(const exactq_desc *desc, const recipe *r) {
    return desc->param_count >= 1 << 15 && r->elements / 2 <= desc->param_count;
}

static stage choose_f32_scaling(const exactq_desc *desc, bool to_bytes, recipe *r) {
    if (exactq_dialect_info(desc->dialect)->quantize == MULTIPLIES) {
        r->derive = derive_reciprocal;
        return to_bytes ? STAGE_multiply8 : STAGE_multiply;
    }
    if (table_is_the_cost(desc, r) || !can_divide_by_fma(desc, r))
        return to_bytes ? STAGE_divide8 : STAGE_divide;
    r->derive = derive_split_reciprocal;
    if (!to_bytes)
        return STAGE_fma_divide;
    return r->constants.ties_away ? STAGE_fma_divide_away8 : STAGE_fma_divide8;
}

static void set_minifloat_output(const exactq_desc *desc, constants *k) {
    k->format = exactq_type_info(desc->out)->format;
    /* In each float8 the code after the largest is its infinity or NaN. */
    k->overflow_code = k->format.largest + (desc->no_saturate && desc->out != EXACTQ_F4E2M1);
    /* What overflows to f8e4m3fn's NaN has no sign. The tie at 464 still rounds down. */
    if (desc->no_saturate && desc->out == EXACTQ_F8E4M3FN)
        k->format.greatest_signed = bits_of_f32(464);
    k->max = UINT8_MAX;
}

void exactq_plan_quantize(const exactq_desc *desc, recipe *r) {
    const dialect_info *dialect = exactq_dialect_info(desc->dialect);
    const bool to_integer = exactq_type_info(desc->out)->kind == KIND_INTEGER;
    /* An f32 sum is exact wherever a 16-bit output does not saturate. */
    r->constants.adds_as_f32 = mask_if(dialect->quantize_adds_as_f32 && r->out_bits == 32);
    r->constants.adds_exactly = ~r->constants.adds_as_f32;
    r->constants.ties_away = mask_if(dialect->quantize_ties_away);
    r->derive = derive_scale;
    if (!to_integer)
        set_minifloat_output(desc, &r->constants);

    if (dialect->quantize == NUDGES) {
        plan_nudged(desc, r);
    } else if (desc->in == EXACTQ_F64) {
        plan_f64(to_integer, r);
    } else if (desc->in == EXACTQ_F32 && to_integer && r->out_bits <= 8) {
        add_stage(r, choose_f32_scaling(desc, true, r));
    } else {
        if (desc->in == EXACTQ_F32)
            add_stage(r, choose_f32_scaling(desc, false, r));
        else
            add_half_division(desc->in, r);
        if (to_integer)
            add_rounding(r);
        else
            add_stage(r, STAGE_narrow_minifloat);
    }
}
