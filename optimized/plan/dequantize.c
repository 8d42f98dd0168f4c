#include "plan/direct.h"

#include <float.h>

static void derive_plain(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[SCALE] = bits_of_f32(factor_of(j, index));
}

/* For the cores that read a signed type with its sign bit flipped. */
static void derive_unsigned(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_plain(j, index, entry);
    entry[IN_ZERO] -= j->in->min;
}

static void derive_nudged(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[SCALE] = bits_of_f32(scale_of(j, index));
    entry[NUDGED_MIN] = bits_of_f32(nudged_min_of(j, index));
}

/* An infinity times 0 is a NaN, whose bits differ from one CPU to another. */
static bool can_make_nan(const job *j, const type_info *in) {
    for (size_t i = 0; in->format.infinity != NO_CODE && i < j->desc.param_count; i++) {
        if (scale_of(j, i) == 0)
            return true;
    }
    return false;
}

static bool has_factors_up_to(const job *j, float limit) {
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (__builtin_fabsf(factor_of(j, i)) > limit)
            return false;
    }
    return true;
}

static bool has_i32_zero_point(const job *j) {
    for (size_t i = 0; j->desc.in == EXACTQ_I32 && i < j->desc.zero_point_count; i++) {
        if (zero_point_of(j, i) != 0)
            return true;
    }
    return false;
}

/* An integer needs only one stage to become an f32. A factor that has been rounded to 16 bits may
 * be infinite, and its product with 0 is a NaN, which the direct kernel does not mend. */
static bool goes_direct(const job *j, const type_info *in) {
    return in->kind == KIND_INTEGER && j->desc.out != EXACTQ_F32 && !has_i32_zero_point(j) &&
           has_factors_up_to(j, FLT_MAX);
}

/* The greatest numbers of f8e5m2fnuz have the exponent of f16's infinity, so it is left out. */
static bool goes_through_f16(const job *j, const type_info *in, const pipeline *p) {
    return in->format.min_exponent >= 127 - 14 && p->kernels->stages[STAGE_direct_through_f16] &&
           !can_make_nan(j, in) && has_factors_up_to(j, 0x1p100F);
}

/* The power of two is 1..2^14, so the product is exact. */
static void derive_through_f16(const job *j, size_t index, int32_t entry[COLUMNS]) {
    const int32_t min_exponent = j->in->format.min_exponent;
    entry[SCALE] = bits_of_f32(factor_of(j, index) * f32_of_bits((min_exponent + 14) << 23));
}

void exactq_plan_dequantize(const job *j, pipeline *p) {
    const type_info *in = j->in;
    exactq_keep_subnormals(j, scale_of, p);
    p->derive = derive_plain;
    p->constants.format = in->format;
    if (has_long_runs(j) && goes_direct(j, in)) {
        exactq_add_direct(j, STAGE_direct_dequantize, STAGE_multiply, p);
        return;
    }
    if (has_long_runs(j) && goes_through_f16(j, in, p)) {
        p->derive = derive_through_f16;
        exactq_add_direct(j, STAGE_direct_through_f16, STAGE_multiply, p);
        return;
    }
    derive_by_column(j, (column_recipe){SCALE_AS_IT_IS, IN_ZERO, 0}, p);
    if (in->kind == KIND_MINIFLOAT) {
        add_stage(p, STAGE_widen_minifloat);
        add_stage(p, STAGE_multiply);
        if (can_make_nan(j, in))
            add_stage(p, STAGE_fix_nan);
    } else if (j->desc.in == EXACTQ_I8) {
        add_stage(p, STAGE_dequantize_i8);
    } else if (j->desc.in == EXACTQ_I32) {
        add_stage(p, STAGE_dequantize32);
    } else {
        p->derive = derive_unsigned;
        p->by_column.zero_moved_by = -in->min;
        add_stage(p, in->bits == 16 ? STAGE_dequantize16 : STAGE_dequantize8);
    }
    add_half_narrower(j->desc.out, p);
}

/* Only u8 counts from its nudged minimum. */
void exactq_plan_nudged_dequantize(const job *j, pipeline *p) {
    if (j->desc.in != EXACTQ_U8) {
        exactq_plan_dequantize(j, p);
        return;
    }
    exactq_keep_subnormals(j, scale_of, p);
    p->derive = derive_nudged;
    add_stage(p, STAGE_dequantize_nudged8);
}
