/* Quantizing to MX and nvfp4, whose elements are packed in order, with their scales apart. A block
 * with a NaN gets a NaN for its factor, and so every quotient is a NaN, whose code is 0. */
#ifndef EXACTQ_BLOCKS_QUANTIZE_MX_H
#define EXACTQ_BLOCKS_QUANTIZE_MX_H

/* Scales. */

/* The factor is 2^e to divide by, or else 2^-e. */
INLINE vi32 derive_mx(const block_call *call, const char *x, group_scales *scales, int32_t largest,
                      int fraction_bits, bool divides) {
    const vi32 a = extremes_of(x, BLOCK_LENGTH, read_magnitude, max_i32);
    const vi32 exponent = mx_exponent(call->rules.exponent, a, largest, fraction_bits);
    const vf32 factor = from_biased(divides ? exponent : GREATEST_E8M0 - exponent);
    keep_scale_bytes(scales, choose_if_rare(is_nan(a), splat(E8M0_NAN), exponent));
    store32(scales->factor, choose_if_rare(is_nan(a), a, as_i32(factor)));
    return a;
}

#define MX_DERIVER(name, f, divides)                                                               \
    INLINE vi32 derive_##name(const block_call *call, const char *x, group_scales *scales) {       \
        return derive_mx(call, x, scales, bits_of_code((f).largest, f), (f).fraction_bits,         \
                         divides);                                                                 \
    }

MX_DERIVER(e2m1, E2M1, false)
MX_DERIVER(e2m1_to_divide, E2M1, true)
MX_DERIVER(e2m3, E2M3, false)
MX_DERIVER(e3m2, E3M2, false)
MX_DERIVER(e4m3, E4M3, false)
MX_DERIVER(e5m2, E5M2, false)

/* Its only rule reads just the exponent of the largest element, 127/64. */
INLINE vi32 derive_mxint8(const block_call *call, const char *x, group_scales *scales) {
    return derive_mx(call, x, scales, POWER_BITS(0), 6, false);
}

/* Rounds nvfp4's scale to E4M3, keeps its byte, and gives its value. */
INLINE vf32 keep_nvfp4_scale(vi32 a, vi32 unrounded, group_scales *scales) {
    const vi32 code = encode_magnitude(unrounded, E4M3, E4M3.largest);
    keep_scale_bytes(scales, choose_if_rare(is_nan(a), splat(E4M3_NAN), code));
    return as_f32(choose_if_rare(is_nan(a), a, as_i32(decode_number(code, E4M3))));
}

INLINE vi32 derive_torchao_nvfp4(const block_call *call, const char *x, group_scales *scales) {
    const vf32 t = splat_f32(call->tensor_scale);
    const vi32 a = extremes_of(x, NVFP4_LENGTH, read_magnitude, max_i32);
    const vi32 u = as_i32(divide_f32(divide_f32(as_f32(a), splat_f32(6)), t));
    const vf32 s = keep_nvfp4_scale(a, max_i32(u, splat(POWER_BITS(-6))), scales);
    store_f32(scales->factor, divide_f32(splat_f32(1 / call->tensor_scale), s));
    return a;
}

INLINE vi32 derive_modelopt_nvfp4(const block_call *call, const char *x, group_scales *scales) {
    const vi32 a = extremes_of(x, NVFP4_LENGTH, read_magnitude, max_i32);
    const vf32 u = divide_f32(as_f32(a), splat_f32(6 * call->tensor_scale));
    const vi32 unrounded = choose(is_less_f32(splat_f32(0), u),
                                  max_i32(as_i32(u), splat(POWER_BITS(-9))), splat(POWER_BITS(0)));
    const vf32 s = keep_nvfp4_scale(a, unrounded, scales);
    store_f32(scales->factor, multiply_f32(s, splat_f32(call->tensor_scale)));
    return a;
}

/* Codes. */

typedef vi32 encode_fn(vi32 quotient);

INLINE vi32 code_each(const batch *in, vf32 (*scale)(vf32, vf32), encode_fn *encode) {
    vi32 codes[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        const vi32 v = as_i32(scale(in->x[r], in->factor[r]));
        codes[r] = choose_if_rare(is_nan(v), splat(0), encode(v));
    }
    return signed_bytes(codes);
}

INLINE vi32 encode_e2m3(vi32 v) {
    return with_sign(encode_on_lines(v & INT32_MAX, E2M3), v, E2M3);
}

INLINE vi32 encode_e3m2(vi32 v) {
    return with_sign(encode_magnitude(v & INT32_MAX, E3M2, E3M2.largest), v, E3M2);
}

INLINE vi32 encode_e4m3(vi32 v) {
    return with_sign(encode_magnitude(v & INT32_MAX, E4M3, E4M3.largest), v, E4M3);
}

INLINE vi32 encode_e5m2(vi32 v) {
    return with_sign(encode_magnitude(v & INT32_MAX, E5M2, E5M2.largest), v, E5M2);
}

/* Narrowing to a byte saturates at 127. */
INLINE vi32 encode_int8(vi32 v) {
    const vf32 steps = multiply_f32(as_f32(v), splat_f32(64));
    return max_i32(round_even(bound_if_rare(steps, -127, 127, 0)), splat(-127));
}

/* Ties go toward zero, and a quotient of +0 becomes -0: taking 1 from it sets its top bit. */
INLINE vi32 encode_modelopt_mxfp4(vi32 v) {
    return with_sign(encode_on_lines(below_ties(v & INT32_MAX), E2M1),
                     v | subtract_wrap(v, splat(1)), E2M1);
}

/* A quotient of -0 becomes +0: taking 1 from it clears its top bit. */
INLINE vi32 encode_modelopt_nvfp4(vi32 v) {
    return with_sign(encode_on_lines(v & INT32_MAX, E2M1), v & subtract_wrap(v, splat(1)), E2M1);
}

#define CODER(name, scale, encode)                                                                 \
    INLINE vi32 code_##name(const block_call *call, const batch *in) {                             \
        (void)call;                                                                                \
        return code_each(in, scale, encode);                                                       \
    }

CODER(mxfp6_e2m3, multiply_f32, encode_e2m3)
CODER(mxfp6_e3m2, multiply_f32, encode_e3m2)
CODER(mxfp8_e4m3, multiply_f32, encode_e4m3)
CODER(mxfp8_e5m2, multiply_f32, encode_e5m2)
CODER(mxint8, multiply_f32, encode_int8)
CODER(modelopt_mxfp4, divide_f32, encode_modelopt_mxfp4)
CODER(modelopt_nvfp4, divide_f32, encode_modelopt_nvfp4)

INLINE vi32 code_plain_mxfp4(const block_call *call, const batch *in) {
    (void)call;
    return encode_scaled_e2m1(in->x, in->factor);
}

/* The factor is no power of two, and a scale that saturated leaves quotients of any size. */
INLINE vi32 code_torchao_nvfp4(const block_call *call, const batch *in) {
    (void)call;
    return encode_e2m1_products(in->x, in->factor);
}

/* Layouts. Each of these packs `count` codes, a multiple of a batch and of 16. */

typedef void pack_fn(uint8_t *to, const uint8_t *codes, size_t count);

INLINE void pack_4_bits(uint8_t *to, const uint8_t *codes, size_t count) {
    UNROLLED for (size_t i = 0; i < count; i += BATCH) {
        pack_nibbles(to + i / 2, load32(codes + i));
    }
}

INLINE void pack_8_bits(uint8_t *to, const uint8_t *codes, size_t count) {
    UNROLLED for (size_t i = 0; i < count; i += BATCH) {
        store32(to + i, load32(codes + i));
    }
}

INLINE void write_packed(const group *g, size_t bits, code_fn *code, pack_fn *pack) {
    const size_t step = step_blocks(g->length);
    for (size_t b = 0; b < LANES; b += step) {
        uint8_t codes[MAX_BATCH];
        encode_step(g, b, code, codes);
        pack(g->call->bytes + (g->first + b) * (g->length * bits / 8), codes, step * g->length);
    }
    memcpy(g->call->scales + g->first, g->scales->scale_bytes, LANES);
}

/* Kernels. */

#define PACKING_KERNEL(name, length, derive, bits)                                                 \
    INLINE void write_##name(const group *g) {                                                     \
        write_packed(g, bits, code_##name, pack_##bits##_bits);                                    \
    }                                                                                              \
    QUANTIZING_KERNEL(name, length, derive)

PACKING_KERNEL(plain_mxfp4, BLOCK_LENGTH, derive_e2m1, 4)
PACKING_KERNEL(modelopt_mxfp4, BLOCK_LENGTH, derive_e2m1_to_divide, 4)
PACKING_KERNEL(mxfp6_e2m3, BLOCK_LENGTH, derive_e2m3, 6)
PACKING_KERNEL(mxfp6_e3m2, BLOCK_LENGTH, derive_e3m2, 6)
PACKING_KERNEL(mxfp8_e4m3, BLOCK_LENGTH, derive_e4m3, 8)
PACKING_KERNEL(mxfp8_e5m2, BLOCK_LENGTH, derive_e5m2, 8)
PACKING_KERNEL(mxint8, BLOCK_LENGTH, derive_mxint8, 8)
PACKING_KERNEL(torchao_nvfp4, NVFP4_LENGTH, derive_torchao_nvfp4, 4)
PACKING_KERNEL(modelopt_nvfp4, NVFP4_LENGTH, derive_modelopt_nvfp4, 4)

static bool quantize_mxfp4(const block_call *call) {
    return (call->rules.as_modelopt ? quantize_modelopt_mxfp4 : quantize_plain_mxfp4)(call);
}

static bool quantize_nvfp4(const block_call *call) {
    return (call->rules.as_modelopt ? quantize_modelopt_nvfp4 : quantize_torchao_nvfp4)(call);
}

#endif
