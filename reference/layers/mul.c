/* mul. */
#include "layers/broadcast.h"

static number product(const operands *e) {
    const number d = ref_difference(e);
    return step(e, "d * e", multiply(d, second_difference(e)));
}

static number in_fixed_point(const operands *e, rescaler *R, number ratio) {
    return ref_add_out_zero_point(e, R(e, product(e), ratio));
}

static number tflite(const operands *e) {
    return in_fixed_point(e, ref_rescale_tflite, ref_ratio_f64(e));
}

static number tflite_single(const operands *e) {
    return in_fixed_point(e, ref_rescale_single, ref_ratio_f64(e));
}

static number tflite_legacy(const operands *e) {
    return in_fixed_point(e, ref_rescale_tflite, ref_ratio_f32(e));
}

static number scaled_product(const operands *e) {
    const number ratio = ref_ratio_f32(e);
    return step(e, "p = d * e * ratio", multiply(product(e), ratio));
}

static number xnnpack(const operands *e) {
    const number v = step(e, "v = f32(p)", f32(scaled_product(e)));
    return ref_add_out_zero_point(e, step(e, "n = rne(v)", rne(v)));
}

static number rndnu(const operands *e) {
    return ref_add_out_zero_point(e, step(e, "n = rup(p)", rup(scaled_product(e))));
}

static number onnx(const operands *e) {
    const number u = step(e, "u = f32(p)", f32(scaled_product(e)));
    const number v = step(e, "v = f32(u + zo)", f32(add(u, out_zero_point(e))));
    return step(e, "rne(v)", rne(v));
}

static number onnx_arm(const operands *e) {
    const number v = step(e, "v = f32(p + zo)", f32(add(scaled_product(e), out_zero_point(e))));
    return step(e, "rne(v)", rne(v));
}

static bool product_fits(const ref_call *call, const ref_terms *terms, bool shifts_first) {
    const double n = (terms->x - terms->zero_point) * (terms->w - terms->w_zero_point);
    return ref_rescale_fits(terms, n, ref_rough_ratio(call, terms), shifts_first);
}

static bool double_holds(const ref_call *call, const ref_terms *terms) {
    return product_fits(call, terms, true);
}

static bool single_holds(const ref_call *call, const ref_terms *terms) {
    return product_fits(call, terms, false);
}

static bool xnnpack_holds(const ref_call *call, const ref_terms *terms) {
    (void)call;
    return ref_ratio_is_within(terms, 0x1p-16, 256);
}

static const ref_domain double_domain = {LAYER_SCALES
                                         "; shift <= 30, and d * e * 2^L and the result fit i32",
                                         ref_layer_bounds, double_holds};
static const ref_domain single_domain = {LAYER_SCALES
                                         "; the ratio is below 2^30, and the result fits i32",
                                         ref_layer_bounds, single_holds};
static const ref_domain xnnpack_domain = {LAYER_SCALES "; 2^-16 <= N < 256", ref_layer_bounds,
                                          xnnpack_holds};

static const ref_variant variants[] = {
    {"tflite",
     SAME_BYTES_OR_I16,
     {"R(d * e, W) + zo", tflite, NULL},
     &double_domain,
     NULL,
     LITERT_REFERENCE},
    {"tflite-single",
     SAME_BYTES_OR_I16,
     {"R(d * e, W) + zo", tflite_single, NULL},
     &single_domain,
     NULL,
     CMSIS_SINGLE},
    {"tflite-legacy",
     SAME_BYTES_OR_I16,
     {"R(d * e, N) + zo", tflite_legacy, NULL},
     &double_domain,
     NULL,
     TFLITE_LEGACY},
    {"xnnpack",
     SAME_BYTES,
     {"rne(f32(d * e * N)) + zo", xnnpack, NULL},
     &xnnpack_domain,
     NULL,
     LITERT_XNNPACK " on x86-64"},
    {"xnnpack-rndnu",
     SAME_BYTES,
     {"rup(d * e * N) + zo", rndnu, NULL},
     &xnnpack_domain,
     NULL,
     LITERT_XNNPACK " on Arm"},
    {"onnx",
     SAME_BYTES,
     {"rne(f32(f32(d * e * N) + zo))", onnx, NULL},
     &single_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearMul on x86-64"},
    {"onnx-arm",
     SAME_BYTES,
     {"rne(fma(d * e, N, zo))", onnx_arm, NULL},
     &single_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearMul on Arm"},
};

const ref_op_info ref_mul_op = {
    .name = "mul",
    .summary = "Multiplies x by w, with broadcasting.",
    VARIANTS(variants),
    TWO_OPERANDS,
};
