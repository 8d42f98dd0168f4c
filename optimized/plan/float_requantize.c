/* The requantize dialects that go through a float. */
#include "plan/pipeline.h"

/* TVM's f32 flow divides in f64 and rounds again. An f64 has more than twice the bits of an f32,
 * plus two, so that gives the f32 quotient too. */
static void derive_f32(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[OUT_ZERO] = j->desc.out_zero_point;
    entry[SCALE] = bits_of_f32(ratio_f32_of(j, index));
}

static void derive_f64(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    set_f64_scale(entry, ratio_f64_of(j, index));
}

/* The conditions of the fused kernels in kernels/float_requantize.h. */
static bool can_fuse(const job *j, const pipeline *p) {
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (ratio_f32_of(j, i) > 0.5F)
            return false;
    }
    return p->in_bits == 32 && p->out_bits == 8 && !has_zero_points(j);
}

static void add_f32_core(const job *j, stage general, stage fused, pipeline *p) {
    exactq_keep_subnormals(j, ratio_f32_of, p);
    p->derive = derive_f32;
    add_integer_widener(p);
    if (can_fuse(j, p)) {
        add_stage(p, fused);
    } else {
        add_stage(p, general);
        add_rounding(p);
    }
}

void exactq_plan_f32_product(const job *j, pipeline *p) {
    p->constants.adds_exactly = mask_if(true);
    add_f32_core(j, STAGE_dequantize32, STAGE_onnx_requantize8, p);
}

void exactq_plan_tvm_f32(const job *j, pipeline *p) {
    add_f32_core(j, STAGE_tvm_f32, j->variant->ties_away ? STAGE_tvm_away8 : STAGE_tvm_up8, p);
}

void exactq_plan_tvm_f64(const job *j, pipeline *p) {
    (void)j;
    p->derive = derive_f64;
    add_integer_widener(p);
    add_stage(p, STAGE_tvm_f64);
    add_integer_narrower(p);
}
