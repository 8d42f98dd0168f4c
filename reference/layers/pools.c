/* average_pool2d and max_pool2d. */
#include "layers/mean.h"
#include "layers/windows.h"

static ref_refusal check_pool(const ref_call *call) {
    return ref_check_windows(call, 1);
}

/* The elements of a window are numbered row by row. */
static double element_of(const ref_call *call, const window *at, size_t nth) {
    const size_t pixel = pixel_of(call, at, nth / at->columns.count, nth % at->columns.count);
    return (double)integer_at(&call->x, pixel + at->channel);
}

/* `x` becomes the largest element. */
static void gather_window(const ref_call *call, size_t output, ref_terms *terms) {
    const window at = ref_window_of(call, output);
    const size_t count = at.rows.count * at.columns.count;
    terms->count = (double)count;
    terms->sum = 0;
    terms->x = -INFINITY;
    for (size_t nth = 0; nth < count; nth++) {
        const double x = element_of(call, &at, nth);
        terms->sum += x;
        terms->x = fmax(terms->x, x);
    }
}

static bool is_global(const ref_call *call) {
    for (size_t i = 0; i < call->padding.count; i++)
        if (call->padding.values[i] != 0)
            return false;
    return (size_t)call->window.values[0] == call->shape.dims[1] &&
           (size_t)call->window.values[1] == call->shape.dims[2];
}

static void gather_in_f32(const ref_call *call, size_t output, ref_terms *terms) {
    gather_window(call, output, terms);
    if (is_global(call))
        return;
    const window at = ref_window_of(call, output);
    number sum = integer(0);
    for (size_t nth = 0; nth < (size_t)terms->count; nth++) {
        const number d = from_double(element_of(call, &at, nth) - terms->zero_point);
        const number real = f32(multiply(d, from_double(terms->scale)));
        sum = f32(add(sum, real));
    }
    terms->sum = to_double(sum);
}

static number tflite(const operands *e) {
    const number n = step(e, "n", from_double(e->terms->count));
    const number sum = step(e, "S", from_double(e->terms->sum));
    return step(e, "rha(S / n)", rha(divide(sum, n)));
}

static number onnx(const operands *e) {
    if (is_global(e->call))
        return ref_mean_onnx(e);
    const number n = step(e, "n", from_double(e->terms->count));
    const number sum = step(e, "T = the f32 sum of f32(d * s)", from_double(e->terms->sum));
    const number average = step(e, "a = f32(T / n)", f32(divide(sum, n)));
    const number u = step(e, "u = f32(a / so)", f32(divide(average, out_scale(e))));
    const number v = step(e, "v = f32(u + zo)", f32(add(u, out_zero_point(e))));
    return step(e, "rne(v)", rne(v));
}

static number largest(const operands *e) {
    return step(e, "the largest x", e->x);
}

static bool keeps_its_scale(const ref_call *call, const ref_terms *terms) {
    (void)call;
    return terms->scale == terms->out_scale && terms->zero_point == terms->out_zero_point;
}

static bool tflite_holds(const ref_call *call, const ref_terms *terms) {
    return keeps_its_scale(call, terms) && fits_i32(fabs(terms->sum) + terms->count);
}

/* An average of d is at most 255, so below this ratio the result fits i32. */
static bool onnx_holds(const ref_call *call, const ref_terms *terms) {
    return is_global(call) ? ref_mean_onnx_holds(call, terms)
                           : ref_ratio_is_within(terms, 0, 0x1p22);
}

#define SAME_SCALE LAYER_SCALES "; so = s and zo = z"

static const ref_domain max_domain = {SAME_SCALE, ref_layer_bounds, keeps_its_scale};
static const ref_domain tflite_domain = {SAME_SCALE "; abs(S) + n fits i32", ref_layer_bounds,
                                         tflite_holds};
static const ref_domain onnx_domain = {
    LAYER_SCALES "; s / so < 2^22, but a window that is a mean has its limits", ref_layer_bounds,
    onnx_holds};
static const ref_extras onnx_extras = {.gather = gather_in_f32};

static const ref_variant average_variants[] = {
    {"tflite",
     SAME_BYTES_OR_I16,
     {"rha(S / n), whatever the scales", tflite, NULL},
     &tflite_domain,
     NULL,
     LITERT_REFERENCE},
    {"onnx",
     SAME_BYTES,
     {"rne(f32(f32(f32(T / n) / so) + zo)), where T sums f32(d * s) in f32, row by row; an "
      "unpadded window of the whole image is a mean",
      onnx, NULL},
     &onnx_domain,
     &onnx_extras,
     ONNX_RUNTIME_LAYERS ", QLinearAveragePool"},
};

#define LARGEST {"the largest x, whatever the scales", largest, NULL}

static const ref_variant max_variants[] = {
    {"tflite", SAME_BYTES_OR_I16, LARGEST, &max_domain, NULL, LITERT_REFERENCE},
    {"xnnpack", SAME_BYTES, LARGEST, &max_domain, NULL, LITERT_XNNPACK},
    {"onnx", SAME_BYTES, LARGEST, &max_domain, NULL, ONNX_RUNTIME_LAYERS ", MaxPool"},
};

static const ref_layer layer = {check_pool, ref_windows_shape, gather_window};

#define POOL                                                                                       \
    .takes = {TAKES_ONE_SCALE_EACH_SIDE, TAKES_WINDOWS, [REF_WINDOW] = {.need = REF_REQUIRED}},    \
    LAYER(layer)

const ref_op_info ref_average_pool2d_op = {
    .name = "average_pool2d",
    .summary =
        "Averages each window of an NHWC input. S is the sum of its n elements, without padding.",
    VARIANTS(average_variants),
    POOL,
};

const ref_op_info ref_max_pool2d_op = {
    .name = "max_pool2d",
    .summary = "Takes the largest element of each window of an NHWC input, without padding.",
    VARIANTS(max_variants),
    POOL,
};
