/* A fused multiply-add, for the ISAs that have no instruction for it. */
#ifndef EXACTQ_KERNELS_FUSED_H
#define EXACTQ_KERNELS_FUSED_H

#if !HAS_FMA

/* a * b + c in f64, rounded to odd: cut toward zero, with the last bit set if anything was lost.
 *
 * The product has 48 bits, so it is exact. Knuth's two-sum then gives the exact error of the sum,
 * since nothing here overflows or underflows an f64. If the error and the sum differ in sign, the
 * sum was rounded away from zero, and the cut value is the one before it. With an infinity or a NaN
 * the error is a NaN, and the sum stays as it is.
 *
 * Doubling and halving b changes nothing, and keeps compilers for s390x from MDEBR, which qemu 7.2
 * gets wrong. */
INLINE vf64 odd_multiply_add(vf32 a, vf32 b, vf32 c, int half) {
    const vf64 product = f64_from_f32(a, half) * (f64_from_f32(b, half) * 2 * 0.5);
    const vf64 addend = f64_from_f32(c, half);
    const vf64 sum = product + addend;
    const vf64 addend_part = sum - product;
    const vf64 error = (product - (sum - addend_part)) + (addend - addend_part);
    const vi64 is_inexact = is_less_f64(splat_f64(0), as_f64(as_i64(error) & INT64_MAX));
    const vi64 went_outward = (as_i64(error) ^ as_i64(sum)) >> 63 & is_inexact;
    return as_f64((as_i64(sum) + went_outward) | (is_inexact & 1));
}

/* Every f32, and every tie between two, is an even f64. So a value that was rounded to odd lies on
 * the same side of each as the exact one does, and narrowing it is the only rounding that shows. */
INLINE vf32 fused_multiply_add(vf32 a, vf32 b, vf32 c) {
    return f32_from_f64(odd_multiply_add(a, b, c, 0), odd_multiply_add(a, b, c, 1));
}

#endif

/* a * b + c, where the product is exact, so that fusing it changes nothing. */
INLINE vf32 add_exact_product(vf32 a, vf32 b, vf32 c) {
#if HAS_FMA
    return fused_multiply_add(a, b, c);
#else
    return add_f32(multiply_f32(a, b), c);
#endif
}

#endif
