/* Each type's widener and narrower: the stages that have no parameters. */
#ifndef EXACTQ_KERNELS_TYPES_H
#define EXACTQ_KERNELS_TYPES_H

typedef vi32 widen_fn(const char *x, size_t i, const constants *k);
typedef void narrow_fn(char *y, size_t i, const vi32 *v, const constants *k);

INLINE void widen_all(const stage_call *call, widen_fn *widen) {
    const stage_call c = *call;
    const constants k = *c.constants;
    for (size_t i = 0; i < c.count; i += LANES)
        store32((char *)c.y + 4 * i, widen(c.x, i, &k));
}

INLINE void narrow_all(const stage_call *call, size_t registers, narrow_fn *narrow) {
    const stage_call c = *call;
    const constants k = *c.constants;
    for (size_t i = 0; i < c.count; i += registers * LANES) {
        vi32 v[BATCH_REGISTERS];
        UNROLLED for (size_t r = 0; r < registers; r++) {
            v[r] = load32((const char *)c.x + 4 * (i + r * LANES));
        }
        narrow(c.y, i, v, &k);
    }
}

/* Integers. */

INLINE vi32 extend_sign(vi32 v, const constants *k) {
    return (v ^ k->in_sign_bit) - k->in_sign_bit;
}

INLINE vi32 read8(const char *x, size_t i, const constants *k) {
    return extend_sign(load_u8(x + i), k);
}

INLINE vi32 read16(const char *x, size_t i, const constants *k) {
    return extend_sign(load_u16(x + 2 * i), k);
}

INLINE void write8(char *y, size_t i, const vi32 *v, const constants *k) {
    store32(y + i, offset_bytes(v, 0, k));
}

INLINE void write16(char *y, size_t i, const vi32 *v, const constants *k) {
    (void)k;
    store_low16(y + 2 * i, v[0]);
}

static void stage_widen8(const stage_call *call) {
    widen_all(call, read8);
}

static void stage_widen16(const stage_call *call) {
    widen_all(call, read16);
}

static void stage_narrow8(const stage_call *call) {
    narrow_all(call, BATCH_REGISTERS, write8);
}

static void stage_narrow16(const stage_call *call) {
    narrow_all(call, 1, write16);
}

/* Packed types. 2-bit ones take two passes: bytes, pairs of 2 bits, pairs of those. */

INLINE void pack_all(const stage_call *call, size_t bytes, int bits) {
    const stage_call c = *call;
    for (size_t i = 0; i < bytes / 2; i += BATCH / 2)
        pack_pairs((char *)c.y + i, (const char *)c.x + 2 * i, bits);
}

INLINE void unpack_all(const stage_call *call, size_t bytes, int bits) {
    const stage_call c = *call;
    for (size_t i = 0; i < bytes / 2; i += BATCH / 2)
        unpack_pairs((char *)c.y + 2 * i, (const char *)c.x + i, bits);
}

static void stage_pack4(const stage_call *call) {
    pack_all(call, call->count / call->constants->per_nibble, 4);
}

static void stage_unpack4(const stage_call *call) {
    unpack_all(call, call->count / call->constants->per_nibble, 4);
}

static void stage_pack2(const stage_call *call) {
    pack_all(call, call->count, 2);
}

static void stage_unpack2(const stage_call *call) {
    unpack_all(call, call->count, 2);
}

/* Small floats. */

/* A code is a NaN if its magnitude is above this one's, */
INLINE int32_t greatest_number(const minifloat *f) {
    return f->infinity == NO_CODE ? f->largest : f->infinity;
}

/* or if it is this one: formats with no negative zero use its code for the NaN. */
INLINE int32_t lone_nan(const minifloat *f) {
    return f->nan == f->sign_bit ? f->nan : NO_CODE;
}

INLINE vi32 decode_minifloat(vi32 code, const minifloat *f) {
    const vi32 magnitude = code & (f->sign_bit - 1);
    const vi32 normal =
        shift_left_by(magnitude, 23 - f->mantissa_bits) + ((f->min_exponent - 1) << 23);
    const vf32 unit = as_f32(splat((f->min_exponent - f->mantissa_bits) << 23));
    const vi32 subnormal = as_i32(multiply_f32(to_f32(magnitude), unit));
    const vi32 finite = choose_if_less(magnitude, splat(1 << f->mantissa_bits), subnormal, normal);
    const vi32 number = choose_if_less(splat(f->largest), magnitude, splat(F32_INFINITY), finite);
    const vi32 bits = choose_if_less(magnitude, code, number | INT32_MIN, number);

    const vi32 is_nan =
        is_greater(magnitude, splat(greatest_number(f))) | is_equal(code, splat(lone_nan(f)));
    return choose(is_nan, splat(F32_NAN), bits);
}

/* The low 16 bits of the result are the code of a magnitude that is not a NaN. */
INLINE vi32 encode_magnitude(vi32 magnitude, const minifloat *f, int32_t overflow_code) {
    const int dropped = 23 - f->mantissa_bits;
    const int32_t overflow = (overflow_code << dropped) + ((f->min_exponent - 1) << 23);
    const vi32 bounded = min_i32(magnitude, splat(overflow));
    const vi32 exponent = max_i32(bounded & F32_INFINITY, splat(f->min_exponent << 23));

    /* `large` is a float whose last bit has the weight of the format's last bit in this binade, so
     * adding it rounds `bounded` to the format and leaves the rounded significand in the low bits.
     * The low bits of `large` hold the code less that significand, so the sum's hold the code. They
     * are even, so ties still go to an even code. */
    const vi32 large = exponent + shift_right(exponent, splat(dropped), true) +
                       ((dropped << 23) - (f->min_exponent << f->mantissa_bits));
    return as_i32(add_f32(as_f32(bounded), as_f32(large)));
}

INLINE vi32 encode_minifloat(vi32 bits, const minifloat *f, int32_t overflow_code) {
    const vi32 magnitude = bits & INT32_MAX;
    const vi32 code = encode_magnitude(magnitude, f, overflow_code) & 0xffff;
    /* As int32, the negative floats rise from INT32_MIN in order of magnitude. So one comparison
     * finds those whose magnitude is in least_signed..greatest_signed. */
    const vi32 with_sign = choose_if_less(
        subtract_wrap(bits, splat(f->least_signed)),
        splat(INT32_MIN + (f->greatest_signed - f->least_signed + 1)), code | f->sign_bit, code);
    return choose_by_nan(as_f32(bits), splat(f->nan), with_sign);
}

INLINE vi32 read_minifloat(const char *x, size_t i, const constants *k) {
    return decode_minifloat(load_u8(x + i), &k->format);
}

INLINE void write_minifloat(char *y, size_t i, const vi32 *v, const constants *k) {
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        codes[r] = encode_minifloat(v[r], &k->format, k->overflow_code);
    }
    write8(y, i, codes, k);
}

#if !HAS_F16
static const minifloat f16_format = {.mantissa_bits = 10,
                                     .min_exponent = 127 - 14,
                                     .sign_bit = 0x8000,
                                     .largest = 0x7bff,
                                     .infinity = 0x7c00,
                                     .nan = F16_NAN,
                                     .least_signed = 0,
                                     .greatest_signed = F32_INFINITY};

INLINE vf32 load_f16(const void *from) {
    return as_f32(decode_minifloat(load_u16(from), &f16_format));
}

INLINE void store_f16(void *to, vf32 v) {
    store_low16(to, encode_minifloat(as_i32(v), &f16_format, f16_format.infinity));
}
#endif

INLINE vi32 read_f16(const char *x, size_t i, const constants *k) {
    (void)k;
    return as_i32(load_f16(x + 2 * i));
}

INLINE void write_f16(char *y, size_t i, const vi32 *v, const constants *k) {
    (void)k;
    store_f16(y + 2 * i, with_fixed_nan(as_f32(v[0])));
}

INLINE vi32 read_bf16(const char *x, size_t i, const constants *k) {
    (void)k;
    return load_high16(x + 2 * i);
}

/* The only NaN that this keeps is F32_NAN. */
INLINE vi32 bf16_of(vi32 bits) {
    return add_wrap(bits, (bits >> 16 & 1) + 0x7fff) >> 16;
}

INLINE void write_bf16(char *y, size_t i, const vi32 *v, const constants *k) {
    (void)k;
    store_low16(y + 2 * i, bf16_of(as_i32(with_fixed_nan(as_f32(v[0])))));
}

INLINE vi32 read_f32(const char *x, size_t i, const constants *k) {
    (void)k;
    return as_i32(with_fixed_nan(as_f32(load32(x + 4 * i))));
}

static void stage_fix_nan(const stage_call *call) {
    widen_all(call, read_f32);
}

static void stage_widen_minifloat(const stage_call *call) {
    widen_all(call, read_minifloat);
}

static void stage_widen_f16(const stage_call *call) {
    widen_all(call, read_f16);
}

static void stage_widen_bf16(const stage_call *call) {
    widen_all(call, read_bf16);
}

static void stage_narrow_minifloat(const stage_call *call) {
    narrow_all(call, BATCH_REGISTERS, write_minifloat);
}

static void stage_narrow_f16(const stage_call *call) {
    narrow_all(call, 1, write_f16);
}

static void stage_narrow_bf16(const stage_call *call) {
    narrow_all(call, 1, write_bf16);
}

#if HAS_STREAMING
/* Copies 32-bit results to memory without reading it into the caches first. */
static void stage_stream(const stage_call *call) {
    const stage_call c = *call;
    if ((uintptr_t)c.y % sizeof(vi32) != 0) {
        memcpy(c.y, c.x, 4 * c.count);
        return;
    }
    for (size_t i = 0; i < c.count; i += LANES)
        store_streaming((char *)c.y + 4 * i, load32((const char *)c.x + 4 * i));
}
#else
#define stage_stream NULL
#define finish_streaming NULL
#endif

#endif
