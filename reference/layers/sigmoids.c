/* logistic and tanh, which work element by element. */
#include "layers/gemmlowp.h"

static bool is_tanh(const ref_call *call) {
    return call->op == REF_TANH;
}

static number real_input(const operands *e) {
    return step(e, "v = f32(d * s)", f32(multiply(ref_difference(e), e->s)));
}

/* The function, with each step rounded to the float type F. */
static number function_in(const operands *e, ref_type F) {
    const number v = real_input(e);
    if (is_tanh(e->call))
        return step(e, "f = F(tanh(v))", round_in(F, hyperbolic_tangent(v)));
    const number g = step(e, "g = F(exp(-v))", round_in(F, exponential(negate(v))));
    const number divisor = step(e, "F(1 + g)", round_in(F, add(integer(1), g)));
    return step(e, "f = F(1 / F(1 + g))", round_in(F, divide(integer(1), divisor)));
}

static number in_output_steps(const operands *e, number f) {
    const number r = step(e, "r = f32(1 / so)", f32(divide(integer(1), out_scale(e))));
    return step(e, "p = f32(f * r)", f32(multiply(f, r)));
}

static number tflite(const operands *e) {
    const number p = in_output_steps(e, function_in(e, REF_F32));
    return ref_add_out_zero_point(e, step(e, "n = rha(p)", rha(p)));
}

static number xnnpack(const operands *e) {
    const number f = step(e, "f = f32(f)", f32(function_in(e, REF_F64)));
    const number q = step(e, "q = f32(p + zo)", f32(add(in_output_steps(e, f), out_zero_point(e))));
    return step(e, "rne(q)", rne(q));
}

/* Horner's rule, from the highest power down. */
static number polynomial(const float *coefficients, size_t count, number at) {
    number result = from_double(coefficients[0]);
    for (size_t i = 1; i < count; i++)
        result = fused(result, at, from_double(coefficients[i]));
    return result;
}

static number onnx(const operands *e) {
    static const float P[] = {4.37031012579801e-11F, 1.15627324459942e-07F, 6.08574864600143e-05F,
                              8.51377133304701e-03F, 2.48287947061529e-01F};
    static const float Q[] = {6.10247389755681e-13F, 5.76102136993427e-09F, 6.29106785017040e-06F,
                              1.70198817374094e-03F, 1.16817656904453e-01F, 9.93151921023180e-01F};
    const number v = step(e, "v = v held to +-18", clamp(real_input(e), integer(-18), integer(18)));
    const number square = step(e, "t = f32(v * v)", f32(multiply(v, v)));
    const number p =
        step(e, "p = f32(P(t) * v)", f32(multiply(polynomial(P, sizeof P / sizeof *P, square), v)));
    const number q =
        step(e, "q = f32(p / Q(t))", f32(divide(p, polynomial(Q, sizeof Q / sizeof *Q, square))));
    const number f = step(e, "f = f32(q + 1/2), held to 0..1",
                          clamp(f32(add(q, half())), integer(0), integer(1)));
    const number steps = step(e, "f32(f / so)", f32(divide(f, out_scale(e))));
    return ref_add_out_zero_point(e, step(e, "n = rne(f32(f / so))", rne(steps)));
}

static number fixed_logistic(const operands *e, number a) {
    const number E = step(e, "E = EXP(-abs(n), 27)", ref_fixed_exp(negate(absolute(a)), 27));
    const number above =
        step(e, "sat(2 * INV(E))", held_to_i32(times_two_to(ref_fixed_inverse(E), 1)));
    const number P = is_zero(a)            ? dyadic(1, 30)
                     : less(a, integer(0)) ? subtract(integer(INT32_MAX), above)
                                           : above;
    return step(e, "rha(P / 2^23) - 128",
                subtract(rha(times_two_to(step(e, "P", P), -23)), integer(128)));
}

static number fixed_tanh(const operands *e, number a) {
    const number E = step(e, "E = EXP(-abs(n), 26)", ref_fixed_exp(negate(absolute(a)), 26));
    const number T =
        step(e, "T = sat(4 * INV(E) - 2^31)",
             held_to_i32(subtract(times_two_to(ref_fixed_inverse(E), 2), dyadic(1, 31))));
    const number sign = clamp(a, integer(-1), integer(1));
    return step(e, "rha(sign(n) * T / 2^24)", rha(times_two_to(multiply(sign, T), -24)));
}

static number tflite_micro(const operands *e) {
    const fixed_point factor = ref_factor_of(e, ref_split_tflite, times_two_to(e->s, 27));
    const number radius =
        step(e, "radius = floor(15 * 2^(27 - shift))", round_down(dyadic(15, 27 - factor.shift)));
    const number d = ref_difference(e);
    if (!less(absolute(d), radius))
        return step(e, "the limit, since d is past the radius",
                    integer(less(integer(0), d) ? INT8_MAX : INT8_MIN));
    return (is_tanh(e->call) ? fixed_tanh : fixed_logistic)(e, ref_twice_away(e, d, factor));
}

static ref_interval tflite_bounds(const ref_call *call, ref_field slot) {
    const double scale = is_tanh(call) ? 0x1p-7 : 0x1p-8;
    const double zero_point = ref_type_of(call->out)->min + (is_tanh(call) ? 128 : 0);
    if (slot == REF_OUT_SCALE)
        return (ref_interval){scale, scale};
    return slot == REF_OUT_ZERO_POINT ? (ref_interval){zero_point, zero_point}
                                      : ref_layer_bounds(call, slot);
}

static ref_interval micro_bounds(const ref_call *call, ref_field slot) {
    return slot == REF_SCALE ? (ref_interval){0x1p-27, 0x1.fffffep2} : tflite_bounds(call, slot);
}

static ref_interval any_output(const ref_call *call, ref_field slot) {
    return slot == REF_OUT_SCALE ? (ref_interval){0x1p-16, 1} : ref_layer_bounds(call, slot);
}

static const ref_domain logistic_domain = {LAYER_SCALES "; so = 1/256 and zo = lo", tflite_bounds,
                                           ref_always};
static const ref_domain tanh_domain = {LAYER_SCALES "; so = 1/128 and zo = lo + 128", tflite_bounds,
                                       ref_always};
static const ref_domain micro_domain = {"that of tflite, and 2^-27 <= s < 8", micro_bounds,
                                        ref_always};
static const ref_domain usual_domain = {LAYER_SCALES "; 2^-16 <= so <= 1", any_output, ref_always};

#define TFLITE_TABLE(f) {"rha(f32(f * f32(1 / so))) + zo, where f = " f, tflite, NULL}
#define ROW_XNNPACK                                                                                \
    {"xnnpack",                                                                                    \
     SAME_BYTES,                                                                                   \
     {"rne(f32(f32(f * f32(1 / so)) + zo)), where f is the function of v in f64, rounded to f32",  \
      xnnpack, NULL},                                                                              \
     &usual_domain,                                                                                \
     NULL,                                                                                         \
     LITERT_XNNPACK}
#define ROW_MICRO(text)                                                                            \
    {"tflite-micro",                                                                               \
     {{TYPE(I8), TYPE(I8)}},                                                                       \
     {text "; a = R(d, s * 2^27), and y saturates if abs(d) >= floor(15 * 2^(27 - shift))",        \
      tflite_micro, NULL},                                                                         \
     &micro_domain,                                                                                \
     NULL,                                                                                         \
     TFLITE_MICRO}

static const ref_variant logistic_variants[] = {
    {"tflite", SAME_BYTES, TFLITE_TABLE("f32(1 / f32(1 + f32(exp(-v))))"), &logistic_domain, NULL,
     LITERT_REFERENCE},
    ROW_MICRO("rha(P / 2^23) - 128, where P is sat(2 * INV(EXP(-abs(a), 27))), or 2^31 - 1 less "
              "that if a < 0, or 2^30 if a = 0"),
    ROW_XNNPACK,
    {"onnx",
     SAME_BYTES,
     {"rne(f32(f / so)) + zo, where f is P(v^2) * v / Q(v^2) + 1/2 in f32, held to 0..1; v is held "
      "to +-18, and P and Q are MLAS's polynomials, by Horner's rule with fma",
      onnx, NULL},
     &usual_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearSigmoid"},
};

static const ref_variant tanh_variants[] = {
    {"tflite", SAME_BYTES, TFLITE_TABLE("f32(tanh(v))"), &tanh_domain, NULL,
     LITERT_REFERENCE ", with a C library whose tanhf is correctly rounded"},
    ROW_MICRO("rha(sign(a) * sat(4 * INV(EXP(-abs(a), 26)) - 2^31) / 2^24)"),
    ROW_XNNPACK,
};

#define SIGMOID                                                                                    \
    .takes = {TAKES_ONE_SCALE_EACH_SIDE}, .gives = {GIVES_Y}, .scale_type = ref_scale_is_f32

const ref_op_info ref_logistic_op = {
    .name = "logistic",
    .summary = "Gives 1 / (1 + exp(-v)) of each element, where v = f32(d * s).",
    VARIANTS(logistic_variants),
    SIGMOID,
};

const ref_op_info ref_tanh_op = {
    .name = "tanh",
    .summary = "Gives tanh(v) of each element, where v = f32(d * s).",
    VARIANTS(tanh_variants),
    SIGMOID,
};
