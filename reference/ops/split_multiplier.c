/* split_multiplier. */
#include "ops/fixed_point.h"

static ref_terms split_by(const operands *e, splitter *split) {
    const fixed_point factor = split(from_double(e->terms->real));
    step(e, "multiplier", integer(factor.multiplier));
    step(e, "shift", integer(factor.shift));
    return (ref_terms){.multiplier = (double)factor.multiplier, .shift = (double)factor.shift};
}

static ref_terms tflite(const operands *e) {
    return split_by(e, ref_split_tflite);
}

static ref_terms tvm(const operands *e) {
    return split_by(e, ref_split_tvm);
}

static ref_terms tflite_single(const operands *e) {
    return split_by(e, ref_split_tflite_single);
}

static const ref_variant variants[] = {
    {"tflite",
     {{0}},
     {"as tvm, but a shift below -31 gives (0, 0)", NULL, tflite},
     &ref_whole_domain,
     NULL,
     TFLITE "quantization_util.cc"},
    {"tvm",
     {{0}},
     {"with real = q * 2^shift and 1/2 <= q < 1, m = rha(q * 2^31); if that is 2^31, it is halved "
      "and the shift goes up by one; zero gives (0, 0)",
      NULL, tvm},
     &ref_whole_domain,
     NULL,
     TVM "utils.cc"},
    {"tflite-single",
     {{0}},
     {"as tflite, but a shift above 30 gives (2^31 - 1, 30)", NULL, tflite_single},
     &ref_whole_domain,
     NULL,
     TFLITE "quantization_util.cc, with TFLITE_SINGLE_ROUNDING"},
};

const ref_op_info ref_split_multiplier_op = {
    .name = "split_multiplier",
    .summary = "Writes a real number as the multiplier and shift that rescale takes.",
    VARIANTS(variants),
    .takes = {[REF_REAL] = {.need = REF_REQUIRED}},
    .gives = {[REF_MULTIPLIER] = {.need = REF_REQUIRED}, [REF_SHIFT] = {.need = REF_REQUIRED}},
    .scale_type = ref_scale_is_f32,
};
