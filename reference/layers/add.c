/* add and sub. */
#include "layers/broadcast.h"

static number combine(const operands *e, number a, number b) {
    return e->call->op == REF_SUB ? step(e, "their difference", subtract(a, b))
                                  : step(e, "their sum", add(a, b));
}

/* k, the bits that TFLite shifts both operands left by. */
static int headroom(const ref_call *call) {
    return call->in == REF_I16 ? 15 : 20;
}

static number in_fixed_point(const operands *e, rescaler *inner, rescaler *outer) {
    const int k = headroom(e->call);
    const number sw = from_double(e->terms->w_scale);
    const number t = step(e, "t = 2 * max(s, sw)", times_two_to(maximum(e->s, sw), 1));
    const number d = times_two_to(ref_difference(e), k);
    const number a = inner(e, d, step(e, "f64(s / t)", f64(divide(e->s, t))));
    const number second = times_two_to(second_difference(e), k);
    const number b = inner(e, second, step(e, "f64(sw / t)", f64(divide(sw, t))));
    const number total = combine(e, a, b);
    const number ratio =
        step(e, "f64(t / (2^k * so))", f64(divide(t, times_two_to(out_scale(e), k))));
    return ref_add_out_zero_point(e, outer(e, total, ratio));
}

static number tflite(const operands *e) {
    return in_fixed_point(e, ref_rescale_tflite, ref_rescale_tflite);
}

static number tflite_single(const operands *e) {
    return in_fixed_point(e, ref_rescale_single, ref_rescale_single);
}

static number high_product(number n, fixed_point factor) {
    return rup(multiply(n, dyadic(factor.multiplier, -31)));
}

static number shift_first(const operands *e, number n, number ratio) {
    const fixed_point factor = ref_factor_of(e, ref_split_tflite, ratio);
    const number h =
        step(e, "h = floor(d * 2^(k + shift))", round_down(times_two_to(n, factor.shift)));
    return step(e, "n = rup(h * m / 2^31)", high_product(h, factor));
}

static number shift_last(const operands *e, number n, number ratio) {
    const fixed_point factor = ref_factor_of(e, ref_split_tflite, ratio);
    const number h = step(e, "h = rup(d * 2^k * m / 2^31)", high_product(n, factor));
    return step(e, "n = floor(h * 2^shift)", round_down(times_two_to(h, factor.shift)));
}

/* Merges the axes from `back` on for as long as `a` has the size of `b`, or 1 if it `repeats`. */
static size_t merge_axes(const ref_shape *a, const ref_shape *b, bool repeats, size_t *back) {
    size_t length = 1;
    while (*back <= REF_MAX_RANK &&
           size_from_back(a, *back) == (repeats ? 1 : size_from_back(b, *back)))
        length *= size_from_back(b, (*back)++);
    return length;
}

/* The outputs of one pass of the optimized kernel's innermost loop. */
typedef struct inner_loop {
    size_t length;
    bool repeats_a_value;
} inner_loop;

/* The kernel broadcasts bytes in five nested loops. From the innermost, they take the axes that are
 * alike, that repeat one operand, that are alike, that repeat the other, and that are alike. It
 * leaves any other broadcast to the reference kernel, which is a loop too short for a group. */
static inner_loop inner_loop_of(const ref_call *call) {
    size_t back = 1;
    const size_t alike = merge_axes(&call->shape, &call->w_shape, false, &back);
    if (back > REF_MAX_RANK)
        return (inner_loop){alike, false};
    const bool x_repeats = size_from_back(&call->shape, back) == 1;
    const ref_shape *one = x_repeats ? &call->shape : &call->w_shape;
    const ref_shape *other = x_repeats ? &call->w_shape : &call->shape;
    const size_t repeated = merge_axes(one, other, true, &back);
    merge_axes(one, other, false, &back);
    merge_axes(other, one, true, &back);
    merge_axes(one, other, false, &back);
    if (back <= REF_MAX_RANK || call->in == REF_I16)
        return (inner_loop){1, false};
    return (inner_loop){alike > 1 ? alike : repeated, alike == 1};
}

static void gather_by_loop(const ref_call *call, size_t output, ref_terms *terms) {
    ref_broadcast_layer.gather(call, output, terms);
    terms->length = inner_loop_of(call).length;
    terms->place = output % terms->length;
}

static number tflite_optimized(const operands *e) {
    const bool shifts_last = e->call->in == REF_U8 || inner_loop_of(e->call).repeats_a_value;
    if (!in_whole_group(e, shifts_last ? 8 : 16))
        return tflite(e);
    return in_fixed_point(e, shifts_last ? shift_last : shift_first, ref_rescale_tflite);
}

static number over_out_scale(const ref_terms *terms, double scale) {
    return f32(divide(from_double(scale), from_double(terms->out_scale)));
}

/* The result before its rounding, where the larger of the two multipliers has `bits` bits. */
static number with_one_shift(const operands *e, long bits) {
    const number A = step(e, "A = f32(s / so)", over_out_scale(e->terms, e->terms->scale));
    const number B = step(e, "B = f32(sw / so)", over_out_scale(e->terms, e->terms->w_scale));
    /* Neither 0 nor an infinity has an exponent. */
    const long j = bits - exponent_of(clamp(maximum(A, B), dyadic(1, -149), dyadic(1, 128)));
    step(e, "j", integer(j));
    const number a = step(e, "rne(A * 2^j)", rne(times_two_to(A, j)));
    const number b = step(e, "rne(B * 2^j)", rne(times_two_to(B, j)));
    const number first = step(e, "d * rne(A * 2^j)", multiply(ref_difference(e), a));
    const number second = step(e, "e * rne(B * 2^j)", multiply(second_difference(e), b));
    return step(e, "v = that / 2^j", times_two_to(combine(e, first, second), -j));
}

static number xnnpack(const operands *e) {
    return ref_add_out_zero_point(e, step(e, "n = rup(v)", rup(with_one_shift(e, 21))));
}

static number onnx_arm(const operands *e) {
    return ref_add_out_zero_point(e, step(e, "n = rha(v)", rha(with_one_shift(e, 22))));
}

/* Whether x has just one value along the last axis on which either operand has more. */
static bool onnx_swaps(const ref_call *call) {
    for (size_t back = 1; back <= REF_MAX_RANK; back++)
        if (size_from_back(&call->shape, back) > 1 || size_from_back(&call->w_shape, back) > 1)
            return size_from_back(&call->shape, back) == 1;
    return true;
}

static number onnx(const operands *e) {
    const ref_terms *t = e->terms;
    const struct operand {
        number value, zero_point, ratio;
    } both[] = {{e->x, e->z, step(e, "A = f32(s / so)", over_out_scale(t, t->scale))},
                {from_double(t->w), from_double(t->w_zero_point), over_out_scale(t, t->w_scale)}};
    step(e, "B = f32(sw / so)", both[1].ratio);
    const bool swaps = onnx_swaps(e->call);
    step(e, "whether the operands swap", integer(swaps));
    const struct operand a = both[swaps], b = both[!swaps];
    const number p = step(e, "p = f32(B * zw)", f32(multiply(b.ratio, b.zero_point)));
    const number q = step(e, "q = fma(A, z, p)", fused(a.ratio, a.zero_point, p));
    const number c = step(e, "c = f32(zo - q)", f32(subtract(out_zero_point(e), q)));
    const number u = step(e, "u = fma(w, B, c)", fused(b.value, b.ratio, c));
    const number v = step(e, "v = fma(x, A, u)", fused(a.value, a.ratio, u));
    return step(e, "rne(v)", rne(v));
}

/* TFLite takes a scale for one if its logarithm is within 0.001 of a whole number. */
static bool is_near_power_of_two(double scale) {
    return ldexp(scale * 1.0007, -ilogb(scale * 1.0007)) < 1.0015;
}

static bool tflite_holds(const ref_call *call, const ref_terms *terms) {
    const bool has_another_mode = call->in == REF_I16 && is_near_power_of_two(terms->scale) &&
                                  is_near_power_of_two(terms->w_scale) &&
                                  is_near_power_of_two(terms->out_scale);
    return !has_another_mode &&
           2 * fmax(terms->scale, terms->w_scale) < ldexp(terms->out_scale, headroom(call));
}

static bool ratios_fit(const ref_call *call, const ref_terms *terms) {
    (void)call;
    const number least = over_out_scale(terms, fmin(terms->scale, terms->w_scale));
    const number most = over_out_scale(terms, fmax(terms->scale, terms->w_scale));
    return !less(least, dyadic(1, -10)) && less(most, integer(256));
}

static bool result_fits(const ref_call *call, const ref_terms *terms) {
    return fabs(ref_y_in_i32(call, terms, terms->out_zero_point)) < INT32_MAX;
}

#define TFLITE_LIMITS                                                                              \
    LAYER_SCALES "; t < 2^k * so; for i16, the scales are not all within 0.07% of powers of two"

static const ref_domain tflite_domain = {TFLITE_LIMITS, ref_layer_bounds, tflite_holds};
static const ref_domain ratio_domain = {LAYER_SCALES "; 2^-10 <= A, B < 256", ref_layer_bounds,
                                        ratios_fit};
static const ref_domain onnx_domain = {LAYER_SCALES "; the result fits i32", ref_layer_bounds,
                                       result_fits};

static const ref_extras by_loop = {.depends_on_position = true, .gather = gather_by_loop};

#define IN_FIXED_POINT(sign)                                                                       \
    "R(R(d * 2^k, f64(s / t)) " sign " R(e * 2^k, f64(sw / t)), f64(t / (2^k * so))) + zo, where " \
    "t = 2 * max(s, sw), and k is 20, or 15 for i16"
#define WITH_ONE_SHIFT(round, sign, bits)                                                          \
    round "((d * rne(A * 2^j) " sign " e * rne(B * 2^j)) / 2^j) + zo, where j = " bits             \
          " - p and 2^(p - 1) <= max(A, B) < 2^p"

static const ref_variant add_variants[] = {
    {"tflite",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT("+"), tflite, NULL},
     &tflite_domain,
     NULL,
     LITERT_REFERENCE},
    {"tflite-single",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT("+"), tflite_single, NULL},
     &tflite_domain,
     NULL,
     CMSIS_SINGLE},
    {"tflite-optimized",
     SAME_BYTES_OR_I16,
     {"tflite, but in whole groups of 16 elements an inner R is rup(floor(d * 2^(k + shift)) * m / "
      "2^31); for u8, or along a repeated value, in groups of 8, floor(rup(d * 2^k * m / 2^31) * "
      "2^shift). A broadcast of bytes that fits five nested loops has groups in the innermost, "
      "and any other has none",
      tflite_optimized, NULL},
     &tflite_domain,
     &by_loop,
     LITERT_OPTIMIZED},
    {"xnnpack",
     SAME_BYTES,
     {WITH_ONE_SHIFT("rup", "+", "21"), xnnpack, NULL},
     &ratio_domain,
     NULL,
     LITERT_XNNPACK},
    {"onnx",
     SAME_BYTES,
     {"rne(fma(x, A, fma(w, B, f32(zo - fma(A, z, f32(B * zw)))))); the operands swap if x is "
      "broadcast along the output's last axis longer than 1, or there is no such axis",
      onnx, NULL},
     &onnx_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearAdd on x86-64"},
    {"onnx-arm",
     SAME_BYTES,
     {WITH_ONE_SHIFT("rha", "+", "22"), onnx_arm, NULL},
     &ratio_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearAdd on Arm"},
};

static const ref_variant sub_variants[] = {
    {"tflite",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT("-"), tflite, NULL},
     &tflite_domain,
     NULL,
     LITERT_REFERENCE},
    {"tflite-single",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT("-"), tflite_single, NULL},
     &tflite_domain,
     NULL,
     READ_SINGLE},
    {"xnnpack",
     SAME_BYTES,
     {WITH_ONE_SHIFT("rup", "-", "21"), xnnpack, NULL},
     &ratio_domain,
     NULL,
     LITERT_XNNPACK},
};

const ref_op_info ref_add_op = {
    .name = "add",
    .summary = "Adds w to x, with broadcasting. A = f32(s / so) and B = f32(sw / so).",
    VARIANTS(add_variants),
    TWO_OPERANDS,
};

const ref_op_info ref_sub_op = {
    .name = "sub",
    .summary = "Subtracts w from x, with broadcasting. A = f32(s / so) and B = f32(sw / so).",
    VARIANTS(sub_variants),
    TWO_OPERANDS,
};
