/* The requantize dialects that go through a float. */
#include "plan/recipe.h"

static float ratio_of(const exactq_desc *desc, size_t index) {
    if (desc->dialect == EXACTQ_ONNX)
        return desc->scale[index] / desc->out_scale;
    return (float)((double)desc->scale[index] / desc->out_scale);
}

static void derive_f32(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(desc, index);
    entry[OUT_ZERO] = desc->out_zero_point;
    entry[SCALE] = bits_of_f32(ratio_of(desc, index));
}

static void derive_f64(const exactq_desc *desc, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(desc, index);
    set_f64_scale(entry, (double)desc->scale[index] / desc->out_scale);
}

/* The conditions of the fused kernels in kernels/float_requantize.h. */
static bool can_fuse(const exactq_desc *desc, const recipe *r) {
    for (size_t i = 0; i < desc->param_count; i++) {
        if (ratio_of(desc, i) > 0.5F)
            return false;
    }
    return r->in_bits == 32 && r->out_bits == 8 && !has_zero_points(desc);
}

void exactq_plan_float_requantize(const exactq_desc *desc, recipe *r) {
    const dialect_info *dialect = exactq_dialect_info(desc->dialect);
    const bool is_onnx = dialect->requantize == FLOW_ONNX;
    r->constants.ties_away = mask_if(dialect->ties_away);
    r->constants.adds_exactly = mask_if(is_onnx);
    r->derive = derive_f32;

    add_integer_widener(r);
    if (dialect->requantize == FLOW_TVM_F64) {
        r->derive = derive_f64;
        add_stage(r, STAGE_tvm_f64);
        add_integer_narrower(r);
    } else if (can_fuse(desc, r)) {
        add_stage(r, is_onnx              ? STAGE_onnx_requantize8
                     : dialect->ties_away ? STAGE_tvm_away8
                                          : STAGE_tvm_up8);
    } else {
        add_stage(r, is_onnx ? STAGE_dequantize32 : STAGE_tvm_f32);
        add_rounding(r);
    }
}
