#include "plan/recipe.h"

static void derive_plain(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(desc, index);
    entry[SCALE] = bits_of_f32(scale_of(desc, index));
}

/* For the cores that read a signed type with its sign bit flipped. */
static void derive_unsigned(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    derive_plain(desc, index, entry);
    entry[IN_ZERO] -= exactq_type_info(desc->in)->min;
}

static void derive_nudged(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[SCALE] = bits_of_f32(desc->scale[index]);
    entry[NUDGED_MIN] = bits_of_f32(exactq_nudged_min(desc, index));
}

void exactq_plan_dequantize(const exactq_desc *desc, recipe *r) {
    const type_info *in = exactq_type_info(desc->in);
    r->derive = derive_plain;
    if (in->kind == KIND_MINIFLOAT) {
        r->constants.format = in->format;
        add_stage(r, STAGE_widen_minifloat);
        add_stage(r, STAGE_multiply);
    } else if (desc->dialect == EXACTQ_ONE && desc->in == EXACTQ_U8) {
        r->derive = derive_nudged;
        add_stage(r, STAGE_dequantize_nudged8);
    } else if (desc->in == EXACTQ_I8) {
        add_stage(r, STAGE_dequantize_i8);
    } else if (desc->in == EXACTQ_I32) {
        add_stage(r, STAGE_dequantize32);
    } else {
        r->derive = derive_unsigned;
        add_stage(r, in->bits == 16 ? STAGE_dequantize16 : STAGE_dequantize8);
    }
    if (desc->out != EXACTQ_F32)
        add_stage(r, desc->out == EXACTQ_F16 ? STAGE_narrow_f16 : STAGE_narrow_bf16);
}
