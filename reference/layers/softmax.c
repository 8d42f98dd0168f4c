/* softmax. Each dialect has its own exponential of u = x - max, and its own sum of a row's. */
#include "layers/gemmlowp.h"

#include <float.h>

typedef number addend(const operands *e);

/* `max` and `sum` are the row's, so they are kept from the previous output if it had the same. */
static void gather_row(const ref_call *call, size_t output, ref_terms *terms, addend *term,
                       ref_type sum_type) {
    const size_t length = call->shape.dims[call->shape.rank - 1], first = output - output % length;
    if (output == first || terms->length == 0) {
        terms->length = length;
        terms->count = (double)length;
        terms->max = -INFINITY;
        for (size_t i = first; i < first + length; i++)
            terms->max = fmax(terms->max, ref_get(&call->x, i));
        operands e = {.call = call, .terms = terms, .s = from_double(terms->scale)};
        number sum = integer(0);
        for (size_t i = first; i < first + length; i++) {
            e.x = from_double(ref_get(&call->x, i));
            sum = round_in(sum_type, add(sum, term(&e)));
        }
        terms->sum = to_double(sum);
    }
    terms->place = output - first;
    terms->x = ref_get(&call->x, output);
}

static number below_max(const operands *e) {
    return step(e, "u = x - max", subtract(e->x, from_double(e->terms->max)));
}

/* tflite ------------------------------------------------------------------------------------- */

static number input_ratio(const ref_terms *terms) {
    const number product = multiply(from_double(terms->beta), from_double(terms->scale));
    return minimum(times_two_to(product, 26), integer(INT32_MAX));
}

static number fixed_exponential(const operands *e) {
    const number r = step(e, "r = min(beta * s * 2^26, 2^31 - 1)", input_ratio(e->terms));
    const fixed_point factor = ref_factor_of(e, ref_split_tflite, r);
    const number u = below_max(e);
    if (less(u, dyadic(-31, 26 - factor.shift)))
        return step(e, "E, since u is too far below 0", integer(0));
    return step(e, "E = EXP(n, 26)", ref_fixed_exp(ref_twice_away(e, u, factor), 26));
}

static number fixed_addend(const operands *e) {
    return rha(times_two_to(fixed_exponential(e), -12));
}

/* A sum of integers is exact in f64. */
static void gather_tflite(const ref_call *call, size_t output, ref_terms *terms) {
    gather_row(call, output, terms, fixed_addend, REF_F64);
}

static number tflite(const operands *e) {
    const ref_type_info *out = ref_type_of(e->call->out);
    const number E = fixed_exponential(e);
    const number T = step(e, "T = sum(rha(E / 2^12))", from_double(e->terms->sum));
    const long b = exponent_of(T);
    const number inverse = ref_fixed_inverse(subtract(times_two_to(T, 32 - b), dyadic(1, 31)));
    const number inverted =
        step(e, "I = sat(2 * INV(T * 2^(32 - b) - 2^31))", held_to_i32(times_two_to(inverse, 1)));
    const number p = step(e, "p = rup(I * E / 2^31)", q31_product(inverted, E));
    const number n =
        step(e, "n = rha(p / 2^(b + 11 - bits))", rha(times_two_to(p, out->bits - 11 - b)));
    return step(e, "n + lo", add(n, from_double(out->min)));
}

/* tflite-optimized and tflite-arm ------------------------------------------------------------ */

static number float_exponential(const operands *e) {
    const number factor =
        step(e, "f32(s * beta)", f32(multiply(e->s, from_double(e->terms->beta))));
    const number t = step(e, "t = f32(f32(s * beta) * u)", f32(multiply(factor, below_max(e))));
    return step(e, "g = f32(exp(t))", f32(exponential(t)));
}

static number inverse_of_sum(const operands *e) {
    const number sum = step(e, "T = the row's sum, in f32", f32(from_double(e->terms->sum)));
    const number divisor = step(e, "f32(T * so)", f32(multiply(sum, out_scale(e))));
    return step(e, "r = f32(1 / f32(T * so))", f32(divide(integer(1), divisor)));
}

static void gather_optimized(const ref_call *call, size_t output, ref_terms *terms) {
    gather_row(call, output, terms, float_exponential, REF_F32);
}

static number tflite_optimized(const operands *e) {
    const number g = float_exponential(e);
    const number v = step(e, "v = f32(g * r)", f32(multiply(g, inverse_of_sum(e))));
    if (e->call->out == REF_U8)
        return step(e, "floor(f32(v + 1/2))", round_down(f32(add(v, half()))));
    return ref_add_out_zero_point(e, step(e, "n = rha(v)", rha(v)));
}

static number table_exponential(const operands *e) {
    const number scaled = f32(multiply(float_exponential(e), integer(65535)));
    return step(e, "G = rha(f32(g * 65535))", rha(scaled));
}

static void gather_arm(const ref_call *call, size_t output, ref_terms *terms) {
    gather_row(call, output, terms, table_exponential, REF_F64);
}

static number tflite_arm(const operands *e) {
    const number G = table_exponential(e);
    return ref_add_out_zero_point(e, ref_rescale_in_groups(e, 16, G, inverse_of_sum(e)));
}

/* onnx --------------------------------------------------------------------------------------- */

static number shifted_exponential(const operands *e) {
    const number share = f32(divide(from_double(FLT_MAX), from_double(e->terms->count)));
    const number top = step(e, "l = f32(ln(f32(the largest f32 / length)))", f32(logarithm(share)));
    const number c = step(e, "c = f64((l - 5) / s)", f64(divide(subtract(top, integer(5)), e->s)));
    const number shifted = step(e, "f64(u + c)", f64(add(below_max(e), c)));
    const number t = step(e, "t = f64(f64(u + c) * s)", f64(multiply(shifted, e->s)));
    return step(e, "h = f32(exp(t))", f32(exponential(t)));
}

static void gather_onnx(const ref_call *call, size_t output, ref_terms *terms) {
    gather_row(call, output, terms, shifted_exponential, REF_F32);
}

static number onnx(const operands *e) {
    const number h = shifted_exponential(e);
    const number sum = step(e, "T = the f32 sum of the row's h", from_double(e->terms->sum));
    const number k =
        step(e, "k = floor(f32(1 / so))", round_down(f32(divide(integer(1), out_scale(e)))));
    const number v = step(e, "v = f64(h * k / T)", f64(divide(multiply(h, k), sum)));
    return ref_add_out_zero_point(e, step(e, "n = rne(v)", rne(v)));
}

/* The record --------------------------------------------------------------------------------- */

static ref_interval tflite_bounds(const ref_call *call, ref_field slot) {
    const ref_type_info *out = ref_type_of(call->out);
    if (slot == REF_OUT_SCALE)
        return (ref_interval){ldexp(1, -out->bits), ldexp(1, -out->bits)};
    return slot == REF_OUT_ZERO_POINT ? (ref_interval){out->min, out->min}
                                      : ref_layer_bounds(call, slot);
}

static ref_interval onnx_bounds(const ref_call *call, ref_field slot) {
    if (slot == REF_OUT_SCALE)
        return (ref_interval){0x1p-16, 1};
    return slot == REF_BETA ? (ref_interval){1, 1} : ref_layer_bounds(call, slot);
}

static bool sum_has_28_bits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    return terms->sum < 0x1p28;
}

static bool sum_fits(const ref_call *call, const ref_terms *terms) {
    (void)call;
    return fits_i32(terms->sum);
}

#define FIXED_OUTPUT LAYER_SCALES "; so = 2^-bits and zo = lo"

static const ref_domain tflite_domain = {FIXED_OUTPUT "; b <= 28", tflite_bounds, sum_has_28_bits};
static const ref_domain optimized_domain = {FIXED_OUTPUT, tflite_bounds, ref_always};
static const ref_domain arm_domain = {FIXED_OUTPUT "; sum(G) fits i32", tflite_bounds, sum_fits};
static const ref_domain onnx_domain = {LAYER_SCALES "; beta = 1, and 2^-16 <= so <= 1", onnx_bounds,
                                       ref_always};

static const ref_extras optimized_extras = {.gather = gather_optimized};
static const ref_extras arm_extras = {.depends_on_position = true, .gather = gather_arm};
static const ref_extras onnx_extras = {.gather = gather_onnx};

#define TFLITE_TYPES                                                                               \
    {                                                                                              \
        {TYPE(I8), TYPE(I8) | TYPE(I16)}, {                                                        \
            TYPE(U8), TYPE(U8)                                                                     \
        }                                                                                          \
    }

static const ref_variant variants[] = {
    {"tflite",
     TFLITE_TYPES,
     {"rha(rup(sat(2 * INV(T * 2^(32 - b) - 2^31)) * E / 2^31) / 2^(b + 11 - bits)) + lo, where r "
      "= min(beta * s * 2^26, 2^31 - 1), E = EXP(R(u, r), 26) or 0 if -u > 31 * 2^(26 - shift), "
      "and T = sum(rha(E / 2^12)) has b bits; r <= 1 is refused",
      tflite, NULL},
     &tflite_domain,
     NULL,
     LITERT_REFERENCE},
    {"tflite-optimized",
     TFLITE_TYPES,
     {"rha(v) + zo, or floor(f32(v + 1/2)) for u8, where v = f32(g * f32(1 / f32(T * so))), g = "
      "f32(exp(f32(f32(s * beta) * u))), and T sums g in f32",
      tflite_optimized, NULL},
     &optimized_domain,
     &optimized_extras,
     LITERT_OPTIMIZED " on x86-64"},
    {"tflite-arm",
     SAME_BYTES,
     {"R16(G, f32(1 / f32(f32(sum(G)) * so))) + zo, where G = rha(f32(g * 65535)) with "
      "tflite-optimized's g",
      tflite_arm, NULL},
     &arm_domain,
     &arm_extras,
     LITERT_OPTIMIZED " on Arm"},
    {"onnx",
     SAME_BYTES,
     {"rne(f64(h * floor(f32(1 / so)) / T)) + zo, where h = f32(exp(f64(f64(u + c) * s))), c = "
      "f64((f32(ln(f32(the largest f32 / length))) - 5) / s), and T sums h in f32",
      onnx, NULL},
     &onnx_domain,
     &onnx_extras,
     ONNX_RUNTIME_LAYERS ", QLinearSoftmax; its f64 step is inferred from outputs"},
};

static ref_refusal check_rows(const ref_call *call) {
    if (call->shape.rank == 0)
        return unless(false, REF_SHAPE, "needs at least one dimension");
    return ref_check_work(call, 1);
}

static ref_shape same_shape(const ref_call *call) {
    return call->shape;
}

static ref_refusal check_ratio(const ref_call *call, size_t channel) {
    const ref_terms terms = ref_channel_terms(call, channel);
    const bool is_fine =
        call->variant->formula.y != tflite || less(integer(1), input_ratio(&terms));
    return (ref_refusal){is_fine ? NULL : "tflite's softmax needs beta * scale above 2^-26",
                         REF_SCALE, 0, true};
}

static const ref_layer layer = {check_rows, same_shape, gather_tflite};

const ref_op_info ref_softmax_op = {
    .name = "softmax",
    .summary = "Turns each row along the last axis into probabilities. u = x - the row's largest, "
               "and float sums go from first to last.",
    VARIANTS(variants),
    .takes = {TAKES_ONE_SCALE_EACH_SIDE, [REF_BETA] = {.need = REF_OPTIONAL}},
    LAYER(layer),
    .check = check_ratio,
};
