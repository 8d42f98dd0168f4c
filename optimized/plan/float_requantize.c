/* The requantize dialects that go through a float. */
#include "plan/direct.h"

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

static bool goes_direct(const job *j) {
    return has_long_runs(j) && !j->has_wide_difference;
}

static void start_f32_pipeline(const job *j, pipeline *p) {
    exactq_keep_subnormals(j, ratio_f32_of, p);
    p->derive = derive_f32;
}

static void add_f32_core(const job *j, stage core, pipeline *p) {
    if (goes_direct(j)) {
        exactq_add_direct(j, STAGE_direct_requantize, core, p);
        return;
    }
    add_integer_widener(p);
    add_stage(p, core);
    add_rounding(p);
}

void exactq_plan_f32_product(const job *j, pipeline *p) {
    start_f32_pipeline(j, p);
    p->constants.adds_exactly = mask_if(true);
    if (!offsets_fit(j)) {
        p->derive = derive_biased;
        add_f32_core(j, STAGE_product_biased, p);
    } else if (can_fuse(j, p)) {
        add_stage(p, j->has_wide_difference ? STAGE_onnx_offset8 : STAGE_onnx_requantize8);
    } else {
        add_f32_core(j, STAGE_dequantize32, p);
    }
}

void exactq_plan_tvm_f32(const job *j, pipeline *p) {
    start_f32_pipeline(j, p);
    if (!j->has_wide_difference && can_fuse(j, p))
        add_stage(p, j->variant->ties_away ? STAGE_tvm_away8 : STAGE_tvm_up8);
    else
        add_f32_core(j, STAGE_tvm_f32, p);
}

/* The product is then at most 2^30 in magnitude, and the zero point below 2^16. */
static bool stays_small(const job *j, const pipeline *p) {
    const double limit = p->in_bits == 32 ? 0.5 : 0x1p14;
    for (size_t i = 0; i < j->desc.param_count; i++) {
        if (ratio_f64_of(j, i) > limit)
            return false;
    }
    return p->out_bits <= 16;
}

void exactq_plan_tvm_f64(const job *j, pipeline *p) {
    p->derive = derive_f64;
    if (goes_direct(j)) {
        p->constants.stays_small = stays_small(j, p);
        exactq_add_direct(j, STAGE_direct_tvm_f64, STAGE_tvm_f64, p);
        return;
    }
    add_integer_widener(p);
    add_stage(p, STAGE_tvm_f64);
    add_integer_narrower(p);
}
