/* split_multiplier, rescale and requantize. docs/dialects.md cites each upstream. */
#include "formulas.h"

ref_params ref_split(ref_dialect dialect, number real) {
    if (is_zero(real))
        return (ref_params){0};
    long shift = exponent_of(real);
    number m = rha(times_two_to(real, 31 - shift));
    if (less(integer(INT32_MAX), m)) {
        m = times_two_to(m, -1);
        shift++;
    }
    if (dialect != REF_TVM && shift < -31)
        return (ref_params){0};
    if (dialect == REF_TFLITE_SINGLE && shift > 30)
        return (ref_params){.multiplier = INT32_MAX, .shift = 30};
    return (ref_params){.multiplier = to_int32(m), .shift = (int32_t)shift};
}

static number difference(const operands *e) {
    return step(e, "d = x - z", subtract(e->x, e->z));
}

static number add_out_zero_point(const operands *e, number n) {
    return step(e, "n + zo", add(n, integer(e->call->out_zero_point)));
}

/* The value that the dialects with one rounding round. */
static number exact_product(const operands *e, number d, number m, long shift) {
    return step(e, "v = d * m * 2^(shift - 31)", times_two_to(multiply(d, m), shift - 31));
}

/* The value that the dialects with two roundings round last. */
static number rounded_product(const operands *e, number d, number m, long shift) {
    const long left = shift > 0 ? shift : 0;
    const long right = left - shift;
    const number p = step(e, "p = d * 2^L * m / 2^31", times_two_to(multiply(d, m), left - 31));
    const number h = step(e, "h = rup(p)", rup(p));
    return step(e, "v = h / 2^R", times_two_to(h, -right));
}

static number fixed_point_multiply(const operands *e, number d, number m, long shift) {
    switch (e->call->dialect) {
    case REF_TFLITE:
    case REF_TOSA_DOUBLE:
        return step(e, "n = rha(v)", rha(rounded_product(e, d, m, shift)));
    case REF_NEON_DOUBLE:
        return step(e, "n = rup(v)", rup(rounded_product(e, d, m, shift)));
    case REF_TVM_NEAREST:
        return step(e, "n = rha(v)", rha(exact_product(e, d, m, shift)));
    default: /* tflite-single and tvm-upward */
        return step(e, "n = rup(v)", rup(exact_product(e, d, m, shift)));
    }
}

number ref_rescale(const operands *e) {
    const number d = difference(e);
    const number n = fixed_point_multiply(e, d, integer(e->params->multiplier), e->params->shift);
    return add_out_zero_point(e, n);
}

static number ratio_f32(const operands *e) {
    return step(e, "ratio = f32(s / so)", f32(divide(e->s, from_double(e->call->out_scale))));
}

static number ratio_f64(const operands *e) {
    return step(e, "ratio = f64(s / so)", f64(divide(e->s, from_double(e->call->out_scale))));
}

static number fixed_point(const operands *e, ref_dialect splitter) {
    const ref_params split = ref_split(splitter, ratio_f64(e));
    const number m = step(e, "m", integer(split.multiplier));
    step(e, "shift", integer(split.shift));
    const number d = difference(e);
    const number n = fixed_point_multiply(e, d, m, split.shift);
    return add_out_zero_point(e, n);
}

static number onnx(const operands *e) {
    const number ratio = ratio_f32(e);
    const number d = step(e, "d = f32(x - z)", f32(subtract(e->x, e->z)));
    const number v = step(e, "v = f32(d * ratio)", f32(multiply(d, ratio)));
    const number n = step(e, "n = rne(v)", rne(v));
    return add_out_zero_point(e, n);
}

static number xnnpack_cvt(const operands *e) {
    const number ratio = ratio_f32(e);
    const number m = step(e, "m = rne(256 * ratio)", rne(times_two_to(ratio, 8)));
    const number d = difference(e);
    const number v = step(e, "v = d * m / 256", times_two_to(multiply(d, m), -8));
    const number n = step(e, "n = rup(v)", rup(v));
    return add_out_zero_point(e, n);
}

/* The value that TVM's float flows round, in the float type F. */
static number tvm_float_value(const operands *e, ref_type F) {
    const number ratio = step(e, "ratio' = F(ratio)", round_in(F, ratio_f64(e)));
    const number x = step(e, "x' = F(x)", round_in(F, e->x));
    const number z = step(e, "z' = F(z)", round_in(F, e->z));
    const number zo = step(e, "zo' = F(zo)", round_in(F, integer(e->call->out_zero_point)));
    const number d = step(e, "d = F(x' - z')", round_in(F, subtract(x, z)));
    const number p = step(e, "p = F(d * ratio')", round_in(F, multiply(d, ratio)));
    return step(e, "v = F(p + zo')", round_in(F, add(p, zo)));
}

static number tvm_float_upward(const operands *e, ref_type F) {
    const number v = tvm_float_value(e, F);
    const number w = step(e, "w = F(v + 1/2)", round_in(F, add(v, half())));
    return step(e, "floor(w)", round_down(w));
}

static number tvm_float_nearest(const operands *e, ref_type F) {
    const number v = tvm_float_value(e, F);
    return step(e, "rha(v)", rha(v));
}

number ref_requantize(const operands *e) {
    switch (e->call->dialect) {
    case REF_TFLITE:
    case REF_NEON_DOUBLE:
        return fixed_point(e, REF_TFLITE);
    case REF_TFLITE_SINGLE:
        return fixed_point(e, REF_TFLITE_SINGLE);
    case REF_TVM_UPWARD:
    case REF_TVM_NEAREST:
        return fixed_point(e, REF_TVM);
    case REF_TVM_UPWARD_F32:
        return tvm_float_upward(e, REF_F32);
    case REF_TVM_UPWARD_F64:
        return tvm_float_upward(e, REF_F64);
    case REF_TVM_NEAREST_F32:
        return tvm_float_nearest(e, REF_F32);
    case REF_TVM_NEAREST_F64:
        return tvm_float_nearest(e, REF_F64);
    case REF_XNNPACK_CVT:
        return xnnpack_cvt(e);
    default:
        return onnx(e);
    }
}
