#include "plan/direct.h"
#include "plan/reciprocal.h"
#include "plan/table.h"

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

static void set_split_reciprocal(int32_t entry[COLUMNS], float scale) {
    const split_reciprocal reciprocal = split_reciprocal_of(scale);
    entry[SCALE] = bits_of_f32(reciprocal.high);
    entry[SCALE_LOW] = bits_of_f32(reciprocal.low);
}

static void derive_split_reciprocal(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[OUT_ZERO] = zero_point_of(j, index);
    set_split_reciprocal(entry, factor_of(j, index));
}

static void derive_nudged(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const bool symmetric = j->desc.out != EXACTQ_U8;
    const float limit = (float)j->out->max * scale_of(j, index);
    derive_reciprocal(j, index, entry);
    entry[NUDGED_MIN] = bits_of_f32(symmetric ? -limit : nudged_min_of(j, index));
    entry[NUDGED_MAX] = bits_of_f32(symmetric ? limit : nudged_max_of(j, index));
}

static bool has_integer_output(const job *j) {
    return j->out->kind == KIND_INTEGER;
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

/* Sets how a scaled f32 is rounded to the output type. */
static void set_output(const job *j, pipeline *p) {
    /* Where an output of 16 bits or fewer does not saturate, an f32 sum is exact. */
    p->constants.adds_as_f32 = mask_if(j->variant->adds_as_f32 && p->out_bits == 32);
    p->constants.adds_exactly = ~p->constants.adds_as_f32;
    if (!has_integer_output(j))
        set_minifloat_output(&j->desc, &p->constants);
}

static void add_output(const job *j, pipeline *p) {
    set_output(j, p);
    if (has_integer_output(j))
        add_rounding(p);
    else
        add_stage(p, STAGE_narrow_minifloat);
}

/* A way to scale an f32: the stage that does only that, those that also round to a byte, and the
 * direct one from f16 or bf16 to bytes. */
typedef struct scaling {
    derive_fn *derive;
    scale_form by_column;
    stage alone, to_even8, away8, direct8;
} scaling;

static const scaling by_division = {derive_scale,  SCALE_AS_IT_IS, STAGE_divide,
                                    STAGE_divide8, STAGE_divide8,  STAGE_direct_quantize};
static const scaling by_fma = {derive_split_reciprocal, SCALE_SPLIT,
                               STAGE_fma_divide,        STAGE_fma_divide8,
                               STAGE_fma_divide_away8,  STAGE_direct_fma_divide8};
static const scaling by_reciprocal = {derive_reciprocal,    SCALE_INVERTED,
                                      STAGE_multiply,       STAGE_multiply8,
                                      STAGE_multiply_away8, STAGE_direct_multiply8};

static stage direct_minifloat_of(const pipeline *p) {
    const minifloat *f = &p->constants.format;
    if (p->out_bits == 4 && p->kernels->stages[STAGE_direct_f4])
        return STAGE_direct_f4;
    const bool keeps_every_sign = f->greatest_signed - f->least_signed == F32_INFINITY;
    return keeps_every_sign ? STAGE_direct_float8 : STAGE_direct_minifloat;
}

/* No dialect that takes f16 or bf16 rounds ties away, so `direct8` need not. */
static void add_direct_scaling(const job *j, const scaling *how, pipeline *p) {
    const stage to_integers = p->out_bits <= 8 ? how->direct8 : STAGE_direct_quantize;
    p->derive = how->derive;
    exactq_add_direct(j, has_integer_output(j) ? to_integers : direct_minifloat_of(p), how->alone,
                      p);
}

static void add_scaling(const job *j, const scaling *how, pipeline *p) {
    derive_by_column(j, (column_recipe){how->by_column, OUT_ZERO, 0}, p);
    const bool to_bytes = has_integer_output(j) && p->out_bits <= 8;
    const bool is_one_stage = to_bytes && p->in_bits == 32;
    if (has_long_runs(j) && !is_one_stage) {
        set_output(j, p);
        add_direct_scaling(j, how, p);
        return;
    }
    p->derive = how->derive;
    add_half_widener(j->desc.in, p);
    if (to_bytes) {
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
        add_output(j, p);
    }
}

static void add_rounding_to_half(exactq_type type, pipeline *p) {
    add_half_narrower(type, p);
    add_half_widener(type, p);
}

/* Whether all are in the FMA's range, and none ends as its exceptions do. */
static bool are_usual_scales(const job *j, size_t first, size_t count) {
    const float *scales = j->desc.scale + first;
    const key_range range = {bits_of_f32(LEAST_SPLIT_SCALE), bits_of_f32(GREATEST_SPLIT_SCALE)};
    return are_many_within(j, scales, count, -1, range) && has_f32_factors(j) &&
           are_many_within(j, scales, count, 0xffff, (key_range){0, LEAST_EXCEPTION_END - 1});
}

static bool has_split_reciprocals(const job *j, const pipeline *p) {
    /* Not for f4e2m1, which also tells a quotient of -0 from the least negative one. */
    if (!p->kernels->stages[STAGE_fma_divide] || j->desc.out == EXACTQ_F4E2M1)
        return false;
    for (size_t first = 0; first < j->desc.param_count; first += WINDOW) {
        const size_t count = min_size(WINDOW, j->desc.param_count - first);
        const bool are_usual = are_usual_scales(j, first, count);
        for (size_t i = first; !are_usual && i < first + count; i++) {
            if (!reciprocal_is_exact(factor_of(j, i)))
                return false;
        }
    }
    return true;
}

/* A direct kernel mostly rounds a quotient to the bits of the half type's significand, and no more.
 * That is off in two places:
 * - Where the type overflows, it gives 2^16 or more in place of f16's infinity. Only an i32 can
 *   tell, since any other output has overflowed by then, whatever its zero point. A bf16 does
 *   become infinite.
 * - Below the normal range, it keeps too many bits. Those values are 0 in every output but for
 * f16's in the e5m2 types, and f4e2m1 only asks whether they round to zero. An f16 does so up to
 * 2^-25, and a quotient above that is so by more than a part in 2^11, and stays above it. A bf16
 * has f32's subnormals, so the only new tie that matters is the first, which does go to zero. */
static void set_half_rounding(const job *j, constants *k) {
    const exactq_type out = j->desc.out;
    k->dropped_bits = 0xffff;
    if (j->precision == EXACTQ_BF16)
        return;
    k->dropped_bits = 0x1fff;
    k->rounds_to_f16 = out == EXACTQ_I32 || j->out->format.mantissa_bits == 2;
    if (out == EXACTQ_F4E2M1)
        k->format.least_signed = bits_of_f32(0x1p-25F) + 1;
}

/* An f32 has more than twice the bits of either half type, plus two. So rounding the f32 quotient
 * again gives what dividing in the half type would.
 *
 * The FMA serves every output here. x and s have at most 11 significant bits, and a tie t of the
 * half type at most 12. So x - t * s is 0, or more than 2^-23 of t * s. Before its rounding, the
 * FMA is within 2^-45 of x / s, and that rounding moves it by at most 2^-24. So it gives t if x / s
 * is t, and otherwise lies on the same side of t. That holds wherever the quotient is above 2^-60,
 * and any less is 0 in every output. */
static void add_half_division(const job *j, pipeline *p) {
    if (j->desc.in == j->precision && has_long_runs(j)) {
        set_output(j, p);
        set_half_rounding(j, &p->constants);
        add_direct_scaling(j, has_split_reciprocals(j, p) ? &by_fma : &by_division, p);
        return;
    }
    p->derive = derive_scale;
    add_half_widener(j->desc.in, p);
    if (j->desc.in != j->precision)
        add_rounding_to_half(j->precision, p);
    add_stage(p, STAGE_divide);
    add_rounding_to_half(j->precision, p);
    add_output(j, p);
}

/* Scales of 16 bits are seldom divided in f32, and leaving them out saves planning a rounding for
 * each channel. */
static bool can_divide_by_fma(const job *j, const pipeline *p) {
    return p->out_bits <= 8 && j->scale_type == EXACTQ_F32 && has_split_reciprocals(j, p);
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
    if (j->scale_is_inverted) {
        p->derive = derive_scale;
        p->by_column.scale = SCALE_AS_IT_IS;
    }
}

/* A scale in the FMA's range is also valid, and safe on a unit that flushes subnormals. */
stage exactq_plan_short_quantize(const variant *v, const float *scale, const kernel_set *kernels,
                                 int32_t entry[COLUMNS]) {
    const bool divides = v->plan == exactq_plan_division;
    if ((!divides && v->plan != exactq_plan_reciprocal) || !reciprocal_is_exact(*scale))
        return STAGE_COUNT;
    const scaling *how = !divides                            ? &by_reciprocal
                         : kernels->stages[STAGE_fma_divide] ? &by_fma
                                                             : &by_division;
    if (how == &by_fma)
        set_split_reciprocal(entry, *scale);
    else
        entry[SCALE] = bits_of_f32(divides ? *scale : 1 / *scale);
    return v->ties_away ? how->away8 : how->to_even8;
}

/* The zero point is not added: u8 counts from its nudged minimum, and the other types have none. */
void exactq_plan_nudged_quantize(const job *j, pipeline *p) {
    const exactq_type out = j->desc.out;
    constants *k = &p->constants;
    exactq_keep_subnormals(j, scale_of, p);
    k->subtracts_min = mask_if(out == EXACTQ_U8);
    /* The symmetric types stop one short of their least value, unless the clamp allows no other. */
    if (out != EXACTQ_U8 && k->min == j->out->min && k->min < k->max)
        k->min++;
    p->derive = derive_nudged;
    if (has_long_runs(j)) {
        const bool is_bare = p->out_bits == 8 && p->kernels->stages[STAGE_direct_nudge8];
        exactq_add_direct(j, is_bare ? STAGE_direct_nudge8 : STAGE_direct_quantize,
                          STAGE_nudge_multiply, p);
    } else {
        add_stage(p, STAGE_nudge_multiply);
        add_rounding(p);
    }
}
