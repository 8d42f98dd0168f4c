#include "plan/pipeline.h"

static void derive_plain(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[SCALE] = bits_of_f32(factor_of(j, index));
}

/* For the cores that read a signed type with its sign bit flipped. */
static void derive_unsigned(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_plain(j, index, entry);
    entry[IN_ZERO] -= exactq_type_info(j->desc.in)->min;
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

void exactq_plan_dequantize(const job *j, pipeline *p) {
    const type_info *in = exactq_type_info(j->desc.in);
    exactq_keep_subnormals(j, scale_of, p);
    p->derive = derive_plain;
    if (in->kind == KIND_MINIFLOAT) {
        p->constants.format = in->format;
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
