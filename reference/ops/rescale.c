/* rescale. */
#include "ops/fixed_point.h"

static fixed_point given_factor(const operands *e) {
    return (fixed_point){(long)e->terms->multiplier, (long)e->terms->shift};
}

static number twice_away(const operands *e) {
    return ref_scale_by(e, ref_twice_away, given_factor(e));
}

static number twice_upward(const operands *e) {
    return ref_scale_by(e, ref_twice_upward, given_factor(e));
}

static number once_upward(const operands *e) {
    return ref_scale_by(e, ref_once_upward, given_factor(e));
}

static number once_away(const operands *e) {
    return ref_scale_by(e, ref_once_away, given_factor(e));
}

static number wide_accumulator(const operands *e) {
    return ref_once_with_short_multiplier(e, e->x, given_factor(e));
}

static ref_interval tflite_shifts(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SHIFT ? TFLITE_SHIFTS : ANY_VALUE;
}

/* TOSA allows a zero point only for bytes, and 32768 for u16. */
static ref_interval tosa_bounds(const ref_call *call, ref_field slot) {
    if (ref_field_of(slot)->role != REF_ROLE_ZERO_POINT)
        return slot == REF_SHIFT ? (ref_interval){-31, 29} : ANY_VALUE;
    const ref_type type = ref_zero_point_type(call, slot);
    return ref_set_has(BYTES | TYPE(U16), type) ? ANY_VALUE : (ref_interval){0, 0};
}

static ref_interval wide_shifts(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SHIFT ? (ref_interval){-31, 7} : ANY_VALUE;
}

static ref_interval tvm_shifts(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_SHIFT ? TVM_SHIFTS : ANY_VALUE;
}

static bool product_fits(const ref_call *call, const ref_terms *terms) {
    return ref_scaled_fits(call, terms, 0);
}

static bool shifted_input_fits(const ref_call *call, const ref_terms *terms) {
    return ref_scaled_fits(call, terms, (int)terms->shift);
}

static bool tosa_holds(const ref_call *call, const ref_terms *terms) {
    return (call->in != REF_U16 || fmod(terms->zero_point, 32768) == 0) &&
           (call->out != REF_U16 || fmod(terms->out_zero_point, 32768) == 0) &&
           ref_scaled_fits(call, terms, (int)terms->shift + 1);
}

static bool wide_input_fits(const ref_call *call, const ref_terms *terms) {
    return fabs(terms->x) < 0x1p47 && fabs(ref_y_in_i32(call, terms, 0)) < INT32_MAX;
}

static void no_zero_points(const ref_call *call, ref_field slot, ref_limits *limits) {
    (void)call;
    if (ref_field_of(slot)->role == REF_ROLE_ZERO_POINT)
        *limits = (ref_limits){{0, 0}, "must be 0 in tflite-16x8"};
}

static const ref_extras wide_extras = {.limit = no_zero_points};

#define FIT "d, the rounded product and its sum with zo fit i32"

static const ref_domain double_domain = {"-31 <= shift <= 30; d * 2^L, " FIT, tflite_shifts,
                                         shifted_input_fits};
static const ref_domain single_domain = {"-31 <= shift <= 30; " FIT, tflite_shifts, product_fits};
static const ref_domain tosa_domain = {"-31 <= shift <= 29; d * 2^(shift + 1), " FIT
                                       "; a zero point is 0, but for i8 and u8, and 32768 for u16",
                                       tosa_bounds, tosa_holds};
static const ref_domain wide_domain = {"abs(x) < 2^47, -31 <= shift <= 7, and the result fits i32",
                                       wide_shifts, wide_input_fits};
static const ref_domain tvm_domain = {"-32 <= shift <= 31; " FIT, tvm_shifts, product_fits};

#define TWICE_AWAY {"rha(rup(d * 2^L * m / 2^31) / 2^R) + zo", twice_away, NULL}
#define ONCE_UPWARD {"rup(d * m * 2^(shift - 31)) + zo", once_upward, NULL}

static const ref_variant variants[] = {
    {"tflite",
     {{INTEGERS, INTEGERS}},
     TWICE_AWAY,
     &double_domain,
     NULL,
     TFLITE "common.h; also gemmlowp, tflite-micro 90b983c2b and CMSIS-NN's default"},
    {"tflite-single",
     {{INTEGERS, INTEGERS}},
     ONCE_UPWARD,
     &single_domain,
     NULL,
     TFLITE "common.h, with TFLITE_SINGLE_ROUNDING; also TOSA's single rounding"},
    {"tosa-double",
     {{INTEGERS, INTEGERS}},
     TWICE_AWAY,
     &tosa_domain,
     NULL,
     "TOSA's RESCALE with double rounding, in the reference model of tosa-tools 2026.11.0 and in "
     "MLIR 19.1.7's TosaToArith.cpp; TOSA's own shift is 31 - shift"},
    {"neon-double",
     {{INTEGERS, INTEGERS}},
     {"rup(rup(d * 2^L * m / 2^31) / 2^R) + zo", twice_upward, NULL},
     &double_domain,
     NULL,
     TFLITE "common.h: sqrdmulh and then srshl, as in its vector code"},
    {"tvm-upward", {{INTEGERS, INTEGERS}}, ONCE_UPWARD, &tvm_domain, NULL, TVM "op/requantize.cc"},
    {"tvm-nearest",
     {{INTEGERS, INTEGERS}},
     {"rha(d * m * 2^(shift - 31)) + zo", once_away, NULL},
     &tvm_domain,
     NULL,
     TVM "utils.cc"},
    {"tflite-16x8",
     {{TYPE(I64), TYPE(I16)}},
     {"rup(x * min(rup(m / 2^16), 32767) * 2^(shift - 15))", wide_accumulator, NULL},
     &wide_domain,
     &wide_extras,
     LITERT "internal/common.cc, for 64-bit accumulators"},
};

const ref_op_info ref_rescale_op = {
    .name = "rescale",
    .summary = "Multiplies integers by a fixed-point multiplier and a shift.",
    VARIANTS(variants),
    .takes = {TAKES_TENSOR, TAKES_OUTPUT,
              TAKES_ZERO_POINT, [REF_MULTIPLIER] = {REF_REQUIRED, REF_EACH_CHANNEL},
              [REF_SHIFT] = {REF_REQUIRED, REF_EACH_CHANNEL},
              [REF_OUT_ZERO_POINT] = {.need = REF_DEFAULTED}},
    .gives = {GIVES_Y},
    .scale_type = ref_scale_is_f32,
};
