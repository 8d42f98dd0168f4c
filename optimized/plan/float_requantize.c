/* The requantize dialects that go through a float. */
#include "plan/pipeline.h"

/* TVM's f32 flow divides in f64 and rounds again. An f64 has more than twice the bits of an f32,
 * plus two, so that gives the f32 quotient too. */
static void derive_f32(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = (int32_t)offset_of(j, index);
    entry[OUT_ZERO] = j->desc.out_zero_point;
    entry[SCALE] = bits_of_f32(ratio_f32_of(j, index));
}

static void derive_biased(const job *j, size_t index, int32_t entry[COLUMNS]) {
    derive_f32(j, index, entry);
    entry[IN_ZERO] = zero_point_of(j, index);
    entry[BIAS] = bias_of(j, index);
}

static void derive_f64(const job *j, size_t index, int32_t entry[COLUMNS]) {
    entry[IN_ZERO] = zero_point_of(j, index);
    set_f64_scale(entry, ratio_f64_of(j, index));
}

/* The fused kernels go from i32 to bytes, and need a ratio that keeps the product within 2^30. */
static bool can_fuse(const job *j, const pipeline *p) {
    const float limit = j->has_wide_difference ? 0.25F : 0.5F;
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (ratio_f32_of(j, i) > limit)
            return false;
    }
    return p->in_bits == 32 && p->out_bits == 8;
}

static void start_f32_pipeline(const job *j, pipeline *p) {
    exactq_keep_subnormals(j, ratio_f32_of, p);
    p->derive = derive_f32;
    add_integer_widener(p);
}

void exactq_plan_f32_product(const job *j, pipeline *p) {
    start_f32_pipeline(j, p);
    p->constants.adds_exactly = mask_if(true);
    if (!offsets_fit(j)) {
        p->derive = derive_biased;
        add_stage(p, STAGE_product_biased);
        add_rounding(p);
    } else if (can_fuse(j, p)) {
        add_stage(p, j->has_wide_difference ? STAGE_onnx_offset8 : STAGE_onnx_requantize8);
    } else {
        add_stage(p, STAGE_dequantize32);
        add_rounding(p);
    }
}

void exactq_plan_tvm_f32(const job *j, pipeline *p) {
    start_f32_pipeline(j, p);
    if (!j->has_wide_difference && can_fuse(j, p)) {
        add_stage(p, j->variant->ties_away ? STAGE_tvm_away8 : STAGE_tvm_up8);
    } else {
        add_stage(p, STAGE_tvm_f32);
        add_rounding(p);
    }
}

void exactq_plan_tvm_f64(const job *j, pipeline *p) {
    (void)j;
    p->derive = derive_f64;
    add_integer_widener(p);
    add_stage(p, STAGE_tvm_f64);
    add_integer_narrower(p);
}
