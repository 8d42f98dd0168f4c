/* Codes of the floats that blocks hold: their elements, and their scales. */
#ifndef EXACTQ_BLOCKS_SMALL_FLOATS_H
#define EXACTQ_BLOCKS_SMALL_FLOATS_H

typedef struct small_float {
    int bits, fraction_bits;
    int least_exponent; /* of a normal number */
    int32_t largest;    /* the code of the largest number */
    int32_t infinity;   /* its code, or NO_CODE. Any other code above `largest` is a NaN */
} small_float;

#define E2M1 ((small_float){4, 1, 0, 0x7, NO_CODE})
#define E2M3 ((small_float){6, 3, 0, 0x1f, NO_CODE})
#define E3M2 ((small_float){6, 2, -2, 0x1f, NO_CODE})
#define E4M3 ((small_float){8, 3, -6, 0x7e, NO_CODE})
#define E5M2 ((small_float){8, 2, -14, 0x7b, 0x7c})
#define E5M10 ((small_float){16, 10, -14, 0x7bff, 0x7c00}) /* f16 */

enum { E4M3_NAN = 0x7f, E8M0_NAN = 0xff };

INLINE int32_t magnitude_mask(small_float f) {
    return (1 << (f.bits - 1)) - 1;
}

/* The f32 bits of a normal number, from its code without a sign. */
INLINE int32_t bits_of_code(int32_t code, small_float f) {
    return (code << (23 - f.fraction_bits)) + POWER_BITS(f.least_exponent - 1);
}

INLINE vf32 power_f32(int exponent) {
    return as_f32(splat(POWER_BITS(exponent)));
}

/* Decoding. Bits above the code are ignored. */

/* Reads an infinity or a NaN as if it were one more number. */
INLINE vf32 decode_number(vi32 code, small_float f) {
    const vi32 magnitude = code & magnitude_mask(f);
    const vi32 normal = shift_left_by(magnitude, 23 - f.fraction_bits) + bits_of_code(0, f);
    const vf32 subnormal =
        multiply_f32(to_f32(magnitude), power_f32(f.least_exponent - f.fraction_bits));
    const vi32 is_normal = is_greater(magnitude, splat((1 << f.fraction_bits) - 1));
    return as_f32(choose(is_normal, normal, as_i32(subnormal)) |
                  (shift_left_by(code, 32 - f.bits) & INT32_MIN));
}

INLINE vf32 decode_any(vi32 code, small_float f) {
    const vi32 magnitude = code & magnitude_mask(f);
    const vi32 number = as_i32(decode_number(code, f));
    const vi32 special = choose(is_equal(magnitude, splat(f.infinity)),
                                (number & INT32_MIN) | F32_INFINITY, splat(F32_NAN));
    return as_f32(choose(is_greater(magnitude, splat(f.largest)), special, number));
}

/* A primitive, because some ISAs can look these up in a register. */
#ifndef decode_e2m1
INLINE vf32 decode_e2m1(vi32 code) {
    return decode_number(code, E2M1);
}
#endif

INLINE vf32 load_halves(const void *from) {
#if HAS_F16
    return load_f16(from);
#else
    return decode_any(load_u16(from), E5M10);
#endif
}

INLINE vf32 splat_half(uint16_t code) {
#if VECTOR_BYTES == 4
    return load_halves(&code);
#elif HAS_F16
    const vi16 codes = splat16((int16_t)code);
    return load_f16(&codes);
#else
    return decode_any(splat(code), E5M10);
#endif
}

/* The register that starts at element i of some E4M3 or E5M2 bytes, which come in runs of 32. */
#if HAS_F16 && VECTOR_BYTES > 4
/* Moved into the fields of an f16, a number is off by the difference of the least exponents. */
INLINE vf32 load_float8(const uint8_t *codes, size_t i, small_float f) {
    const vu16 bytes = load_bytes_as16(codes + i - i % (2 * (size_t)LANES));
    const vu16 magnitude = bytes & 0x7f;
    const vu16 is_special =
        (vu16)((vi16)magnitude > splat16(f.infinity == NO_CODE ? f.largest : f.infinity));
    const vu16 number = magnitude << (10 - f.fraction_bits) | (bytes & 0x80) << 8;
    const vu16 halves = (number & ~is_special) | (is_special & F16_NAN);
    return multiply_f32(load_f16((const char *)&halves + 2 * (i % (2 * (size_t)LANES))),
                        power_f32(f.least_exponent - E5M10.least_exponent));
}
#else
INLINE vf32 load_float8(const uint8_t *codes, size_t i, small_float f) {
    return decode_any(load_bytes(codes, i, false), f);
}
#endif

/* Encoding. Magnitudes are the bits of an f32 that is no NaN, and round to nearest-even. The low
 * bits of a result are the code, and those from bit 16 up may be anything. */

/* Saturates at the code `limit`.
 *
 * `large` is a float whose last bit has the weight of the format's last bit in this binade. Adding
 * it rounds the magnitude to the format, and leaves the rounded significand in the low bits. The
 * low bits of `large` hold the code less that significand, so those of the sum hold the code. They
 * are even, so ties still go to an even code. */
INLINE vi32 encode_magnitude(vi32 magnitude, small_float f, int32_t limit) {
    const int dropped = 23 - f.fraction_bits;
    const int32_t least = POWER_BITS(f.least_exponent);
    const vi32 bounded = min_i32(magnitude, splat(bits_of_code(limit, f)));
    const vi32 binade = max_i32(bounded & F32_INFINITY, splat(least));
    const vi32 large = binade + (binade >> dropped) + ((dropped << 23) - (least >> dropped));
    return as_i32(add_f32(as_f32(bounded), as_f32(large)));
}

/* The same in fewer steps for E2M1 and E2M3, which saturate at their largest number.
 *
 * With n = 2^fraction_bits, the code of a number v is n * v up to 2, then n * v / 2 + n up to 4,
 * and then n * v / 4 + 2 * n. The slopes fall, so at every v the line that applies is the lowest of
 * the three. Rounding keeps order, so the code is the least of the three rounded lines. Adding 2^23
 * rounds a line to a whole number in the low bits, with ties to an even code. */
INLINE vi32 encode_on_lines(vi32 magnitude, small_float f) {
    const int32_t whole = POWER_BITS(23);
    vi32 code = splat(whole + f.largest);
    UNROLLED for (int line = 0; line < 3; line++) {
        const vf32 start = as_f32(splat(whole + (line << f.fraction_bits)));
        const vf32 slope = power_f32(f.fraction_bits - line);
        code = min_i32(code, as_i32(add_exact_product(as_f32(magnitude), slope, start)));
    }
    return code;
}

/* Makes a magnitude round its ties toward zero. A tie has few significant bits, so it is even, and
 * this takes it one down. Any other even magnitude goes one down too, to an odd one, which is no
 * tie and has no tie between it and the first. An odd magnitude stays. */
INLINE vi32 below_ties(vi32 magnitude) {
    return (max_i32(magnitude, splat(1)) - 1) | 1;
}

/* The whole code, from that of the magnitude and the top bit of `sign`. A code of 8 bits is a
 * signed byte, and a shorter one has zeros above it. */
INLINE vi32 with_sign(vi32 code, vi32 sign, small_float f) {
    const vi32 top = f.bits == 8 ? sign >> 24 : shift_down(sign, 32 - f.bits);
    return (code & magnitude_mask(f)) | (top & ~magnitude_mask(f));
}

/* A register of E2M1 codes, each in a byte. It saturates. */
#ifndef encode_e2m1
INLINE vi32 encode_e2m1(const vf32 v[BATCH_REGISTERS]) {
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vi32 bits = as_i32(number_if_rare(v[r]));
        codes[r] = with_sign(encode_on_lines(bits & INT32_MAX, E2M1), bits, E2M1);
    }
    return signed_bytes(codes);
}
#endif

/* The same for f32(x * factor). */
INLINE vi32 encode_e2m1_products(const vf32 x[BATCH_REGISTERS],
                                 const vf32 factor[BATCH_REGISTERS]) {
    vf32 v[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        v[r] = multiply_f32(x[r], factor[r]);
    }
    return encode_e2m1(v);
}

/* The same in MX, where each factor is a power of two, and the products of an ordinary block have
 * magnitudes below 8. */
#ifndef encode_scaled_e2m1
#define encode_scaled_e2m1 encode_e2m1_products
#endif

/* As that, but ggml sends ties toward zero, and has no -0. Only a magnitude above 1/4 keeps its
 * sign, and only then does taking away the bits of the next float after 1/4 leave the top bit set.
 */
#ifndef encode_ggml_e2m1
INLINE vi32 encode_ggml_e2m1(const vf32 x[BATCH_REGISTERS], const vf32 factor[BATCH_REGISTERS]) {
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vi32 v = as_i32(number_if_rare(multiply_f32(x[r], factor[r])));
        const vi32 sign = v & subtract_wrap(v, splat(POWER_BITS(-2) + 1));
        codes[r] = with_sign(encode_on_lines(below_ties(v & INT32_MAX), E2M1), sign, E2M1);
    }
    return signed_bytes(codes);
}
#endif

/* Rounds to f16, in the host's byte order. */
INLINE void store_halves(uint16_t to[LANES], vf32 v) {
#if HAS_F16
    store_f16(to, with_fixed_nan(v));
#else
    const vi32 magnitude = as_i32(v) & INT32_MAX;
    const vi32 code = with_sign(encode_magnitude(magnitude, E5M10, 0x7c00), as_i32(v), E5M10);
    store_low16(to, choose(is_greater(magnitude, splat(F32_INFINITY)), splat(F16_NAN), code));
#endif
}

#endif
