/* quantize and dequantize. F is the op's float type. docs/dialects.md cites each upstream. */
#include "formulas.h"

static number quotient(const operands *e) {
    static const char *const formulas[] = {[REF_F64] = "v = f64(x / s)",
                                           [REF_F32] = "v = f32(x / s)",
                                           [REF_F16] = "v = f16(x / s)",
                                           [REF_BF16] = "v = bf16(x / s)"};
    return step(e, formulas[e->call->in], round_in(e->call->in, divide(e->x, e->s)));
}

static number reciprocal(const operands *e) {
    return step(e, "r = f32(1 / s)", f32(divide(integer(1), e->s)));
}

static number product_with_reciprocal(const operands *e) {
    const number r = reciprocal(e);
    return step(e, "v = f32(x * r)", f32(multiply(e->x, r)));
}

static number onnx_to_integer(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

static number onnx_to_float(const operands *e) {
    const number v = quotient(e);
    /* Only f4e2m1 adds its zero point. That is 0, so the sum is exact, but it turns -0 into +0. */
    return e->call->out == REF_F4E2M1 ? step(e, "v + z", add(v, e->z)) : v;
}

static number pytorch(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rne(v)", rne(v));
    const number z = step(e, "z' = f32(z)", f32(e->z));
    return step(e, "f32(n + z')", f32(add(n, z)));
}

static number xnnpack(const operands *e) {
    const number v = product_with_reciprocal(e);
    const number n = step(e, "n = rne(v)", rne(v));
    return step(e, "n + z", add(n, e->z));
}

static number tflite(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "n + z", add(n, e->z));
}

static number tvm(const operands *e) {
    const number v = quotient(e);
    const number n = step(e, "n = rha(v)", rha(v));
    const number z = step(e, "z' = F(z)", round_in(e->call->in, e->z));
    return step(e, "F(n + z')", round_in(e->call->in, add(n, z)));
}

range ref_nudged_limits(const operands *e, ref_type type) {
    const number hi = from_double(ref_type_of(type)->max);
    if (type != REF_U8) {
        const number nmax = step(e, "nmax = f32(hi * s)", f32(multiply(hi, e->s)));
        return (range){negate(nmax), nmax};
    }
    if (e->call->has_nudged)
        return (range){from_double(e->params->nudged_min), from_double(e->params->nudged_max)};
    const number below = subtract(integer(0), e->z);
    const number above = subtract(hi, e->z);
    const number nmin = step(e, "nmin = f32(-z * s)", f32(multiply(below, e->s)));
    const number nmax = step(e, "nmax = f32((255 - z) * s)", f32(multiply(above, e->s)));
    return (range){nmin, nmax};
}

static number clamp_keeping_nan(number value, range limits) {
    return is_nan(value) ? value : clamp(value, limits.min, limits.max);
}

static number one_asymmetric(const operands *e) {
    const range nudged = ref_nudged_limits(e, REF_U8);
    const number r = reciprocal(e);
    const number c = step(e, "c = clamp(x, nmin, nmax)", clamp_keeping_nan(e->x, nudged));
    const number d = step(e, "d = f32(c - nmin)", f32(subtract(c, nudged.min)));
    const number v = step(e, "v = f32(d * r)", f32(multiply(d, r)));
    return step(e, "rha(v)", rha(v));
}

static number one_symmetric(const operands *e) {
    const number hi = from_double(ref_type_of(e->call->out)->max);
    const range nudged = ref_nudged_limits(e, e->call->out);
    const number r = reciprocal(e);
    const number c = step(e, "c = clamp(x, -nmax, nmax)", clamp_keeping_nan(e->x, nudged));
    const number v = step(e, "v = f32(c * r)", f32(multiply(c, r)));
    const number n = step(e, "n = rha(v)", rha(v));
    return step(e, "clamp(n, -hi, hi)", clamp_keeping_nan(n, (range){negate(hi), hi}));
}

number ref_quantize(const operands *e) {
    switch (e->call->dialect) {
    case REF_ONNX:
        return ref_type_of(e->call->out)->is_integer ? onnx_to_integer(e) : onnx_to_float(e);
    case REF_PYTORCH:
        return pytorch(e);
    case REF_XNNPACK:
        return xnnpack(e);
    case REF_TFLITE:
        return tflite(e);
    case REF_TVM:
        return tvm(e);
    default:
        return e->call->out == REF_U8 ? one_asymmetric(e) : one_symmetric(e);
    }
}

static number dequantize_one_asymmetric(const operands *e) {
    const number nmin = ref_nudged_limits(e, REF_U8).min;
    const number v = step(e, "v = f32(x * s)", f32(multiply(e->x, e->s)));
    return step(e, "f32(v + nmin)", f32(add(v, nmin)));
}

number ref_dequantize(const operands *e) {
    if (e->call->dialect == REF_ONE && e->call->in == REF_U8)
        return dequantize_one_asymmetric(e);
    const number d = step(e, "d = f32(x - z)", f32(subtract(e->x, e->z)));
    return step(e, "f32(d * s)", f32(multiply(d, e->s)));
}
