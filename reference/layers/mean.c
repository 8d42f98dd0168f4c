/* mean. S is the sum of n elements of x. */
#include "layers/mean.h"

/* The axes, counted from the front. */
static ref_set axes_of(const ref_call *call) {
    ref_set axes = 0;
    for (size_t i = 0; i < call->axes.count; i++)
        axes |= REF_BIT((call->axes.values[i] + (int)call->shape.rank) % (int)call->shape.rank);
    return axes;
}

static bool is_over_an_image(const ref_call *call) {
    return call->shape.rank == 4 && axes_of(call) == (REF_BIT(1) | REF_BIT(2));
}

static ref_shape mean_shape(const ref_call *call) {
    ref_shape shape = call->shape;
    const ref_set axes = axes_of(call);
    for (unsigned i = 0; i < shape.rank; i++)
        shape.dims[i] = ref_set_has(axes, i) ? 1 : shape.dims[i];
    return shape;
}

static ref_refusal check_axes(const ref_call *call) {
    const int rank = (int)call->shape.rank;
    for (size_t i = 0; i < call->axes.count; i++)
        if (call->axes.values[i] < -rank || call->axes.values[i] >= rank)
            return unless(false, REF_AXES, "each must be in -rank..rank-1");
    if (call->axes.count == 0 || (size_t)__builtin_popcountll(axes_of(call)) < call->axes.count)
        return unless(false, REF_AXES, "must name at least one axis, and none twice");
    const ref_refusal refusal = ref_check_not_empty(&call->shape, REF_SHAPE);
    return refusal.reason ? refusal
                          : ref_check_work(call, (double)ref_element_count(call) /
                                                     (double)ref_output_count(call));
}

/* The index in `x` of the nth element that an output averages. */
static size_t element_of(const ref_shape *shape, ref_set axes, size_t output, size_t nth) {
    size_t element = 0;
    for (size_t i = shape->rank, stride = 1; i-- > 0; stride *= shape->dims[i]) {
        size_t *rest = ref_set_has(axes, (unsigned)i) ? &nth : &output;
        element += *rest % shape->dims[i] * stride;
        *rest /= shape->dims[i];
    }
    return element;
}

static void gather_axes(const ref_call *call, size_t output, ref_terms *terms) {
    const ref_set axes = axes_of(call);
    const ref_shape shape = mean_shape(call);
    const size_t count = call->x.count / ref_shape_size(&shape);
    terms->sum = 0;
    for (size_t nth = 0; nth < count; nth++)
        terms->sum += (double)integer_at(&call->x, element_of(&call->shape, axes, output, nth));
    terms->count = (double)count;
    terms->length = shape.dims[shape.rank - 1];
    terms->place = output % terms->length;
}

static number count_of(const operands *e) {
    return step(e, "n", from_double(e->terms->count));
}

static number sum_of(const operands *e) {
    return step(e, "S", from_double(e->terms->sum));
}

static number centred_sum(const operands *e, number n) {
    return step(e, "d = S - n * z", subtract(sum_of(e), multiply(n, e->z)));
}

static number in_fixed_point(const operands *e, splitter *split, rounding *round_product) {
    const number n = count_of(e);
    const fixed_point factor = ref_factor_of(e, split, ref_ratio_f64(e));
    const long j = (long)to_double(
        step(e, "j", minimum(integer(exponent_of(n) - 1), integer(31 + factor.shift))));
    const number m =
        step(e, "m = floor(m * 2^j / n)", round_down(divide(dyadic(factor.multiplier, j), n)));
    step(e, "shift = shift - j", integer(factor.shift - j));
    return ref_add_out_zero_point(
        e, round_product(e, centred_sum(e, n), (fixed_point){to_int32(m), factor.shift - j}));
}

static number tflite(const operands *e) {
    return in_fixed_point(e, ref_split_tflite, ref_twice_away);
}

static number tflite_single(const operands *e) {
    return in_fixed_point(e, ref_split_tflite_single, ref_once_upward);
}

static number ratio_for_the_sum(const operands *e, number n) {
    const number divisor = step(e, "f32(n * so)", f32(multiply(n, out_scale(e))));
    return step(e, "ratio = f32(s / f32(n * so))", f32(divide(e->s, divisor)));
}

static number tflite_optimized(const operands *e) {
    if (e->call->in == REF_I16 || !is_over_an_image(e->call))
        return tflite(e);
    const number real_zero = step(e, "f32(z * s)", f32(multiply(e->z, e->s)));
    const number v = step(e, "v = f32(f32(z * s) / so)", f32(divide(real_zero, out_scale(e))));
    const number nudged = f32(add(v, less(v, integer(0)) ? negate(half()) : half()));
    const number c = step(e, "c = trunc(f32(v +- 1/2))", round_towards_zero(nudged));
    const number ratio = ratio_for_the_sum(e, count_of(e));
    const number scaled = ref_rescale_in_groups(e, 16, sum_of(e), ratio);
    return step(e, "n + zo - c", subtract(add(scaled, out_zero_point(e)), c));
}

static number xnnpack_ratio(const operands *e, number n) {
    const number share = step(e, "f32(1 / n)", f32(divide(integer(1), n)));
    return step(e, "r = f32(ratio * f32(1 / n))", f32(multiply(ref_ratio_f32(e), share)));
}

static number xnnpack(const operands *e) {
    const number n = count_of(e);
    const number r = xnnpack_ratio(e, n);
    const number zeros = step(e, "f32(n * z)", f32(multiply(n, e->z)));
    const number p = step(e, "p = f32(f32(n * z) * r)", f32(multiply(zeros, r)));
    const number c = step(e, "c = f32(zo - p)", f32(subtract(out_zero_point(e), p)));
    const number sum = f32(sum_of(e));
    const number u = step(e, "u = f32(f32(S) * r)", f32(multiply(sum, r)));
    const number v = step(e, "v = f32(u + c)", f32(add(u, c)));
    return step(e, "rne(v)", rne(v));
}

static number xnnpack_arm(const operands *e) {
    const number n = count_of(e);
    const number r = xnnpack_ratio(e, n);
    const number zeros = step(e, "f32(n * z)", f32(multiply(n, e->z)));
    const number c =
        step(e, "c = fma(-f32(n * z), r, zo)", fused(negate(zeros), r, out_zero_point(e)));
    const number sum = f32(sum_of(e));
    const number v = step(e, "v = fma(f32(S), r, c)", fused(sum, r, c));
    return step(e, "rne(v)", rne(v));
}

number ref_mean_onnx(const operands *e) {
    const number n = count_of(e);
    const number d = step(e, "f32(d)", f32(centred_sum(e, n)));
    const number v = step(e, "v = f32(f32(d) * ratio)", f32(multiply(d, ratio_for_the_sum(e, n))));
    return ref_add_out_zero_point(e, step(e, "n = rne(v)", rne(v)));
}

/* It bounds S and S - n * z alike. */
static bool sums_fit(const ref_call *call, const ref_terms *terms) {
    const double most = fabs(terms->sum) + terms->count * fabs(terms->zero_point);
    return ref_rescale_fits(terms, most, ref_rough_ratio(call, terms) / fmax(terms->count / 2, 1),
                            true);
}

bool ref_mean_onnx_holds(const ref_call *call, const ref_terms *terms) {
    const number n = from_double(fmax(terms->count, 1));
    ref_terms for_the_sum = *terms;
    for_the_sum.out_scale = to_double(f32(multiply(n, from_double(terms->out_scale))));
    return ref_ratio_is_within(&for_the_sum, 0x1p-32, 256) && sums_fit(call, terms);
}

static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    return is_over_an_image(call) && ref_mean_onnx_holds(call, terms);
}

#define SUMS_FIT                                                                                   \
    LAYER_SCALES "; abs(S) + n * abs(z) fits i32, also when it is shifted left and rescaled"

static const ref_domain tflite_domain = {SUMS_FIT, ref_layer_bounds, sums_fit};
static const ref_domain onnx_domain = {
    "that of tflite; the axes are 1 and 2 of four, and 2^-32 <= f32(s / f32(n * so)) < 256",
    ref_layer_bounds, onnx_holds};

#define IN_FIXED_POINT                                                                             \
    "its rescale of S - n * z by floor(m * 2^j / n) and shift - j, plus zo, where m and shift "    \
    "are the split of f64(s / so), and j = min(floor(log2(n)), 31 + shift)"

static const ref_variant variants[] = {
    {"tflite",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT, tflite, NULL},
     &tflite_domain,
     NULL,
     LITERT_REFERENCE},
    {"tflite-single",
     SAME_BYTES_OR_I16,
     {IN_FIXED_POINT, tflite_single, NULL},
     &tflite_domain,
     NULL,
     READ_SINGLE},
    {"tflite-optimized",
     SAME_BYTES_OR_I16,
     {"for bytes over axes 1 and 2 of four, R16(S, f32(s / f32(n * so))) + zo - trunc(f32(v +- "
      "1/2)), with v = f32(f32(z * s) / so) and its sign; otherwise tflite",
      tflite_optimized, NULL},
     &tflite_domain,
     &ref_by_position,
     LITERT_OPTIMIZED ", with one thread and the axes kept"},
    {"xnnpack",
     SAME_BYTES,
     {"rne(f32(f32(f32(S) * r) + f32(zo - f32(f32(n * z) * r)))), where r = f32(f32(s / so) * "
      "f32(1 / n))",
      xnnpack, NULL},
     &tflite_domain,
     NULL,
     LITERT_XNNPACK " on x86-64"},
    {"xnnpack-arm",
     SAME_BYTES,
     {"rne(fma(f32(S), r, fma(-f32(n * z), r, zo))), with xnnpack's r", xnnpack_arm, NULL},
     &tflite_domain,
     NULL,
     LITERT_XNNPACK " on Arm"},
    {"onnx",
     SAME_BYTES,
     {"rne(f32(f32(S - n * z) * f32(s / f32(n * so)))) + zo", ref_mean_onnx, NULL},
     &onnx_domain,
     NULL,
     ONNX_RUNTIME_LAYERS ", QLinearGlobalAveragePool"},
};

static const ref_layer layer = {check_axes, mean_shape, gather_axes};

const ref_op_info ref_mean_op = {
    .name = "mean",
    .summary = "Averages over some axes, which the output keeps with a size of 1. S is the sum of "
               "the n elements.",
    VARIANTS(variants),
    .takes = {TAKES_ONE_SCALE_EACH_SIDE, [REF_AXES] = {.need = REF_REQUIRED}},
    LAYER(layer),
};
