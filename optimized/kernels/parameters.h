/* What planning does to many parameter sets at once. A call without a plan, on short blocks or
 * rows, would otherwise spend most of its time there. */
#ifndef EXACTQ_KERNELS_PARAMETERS_H
#define EXACTQ_KERNELS_PARAMETERS_H

static bool are_within(const void *words, size_t count, int32_t mask, key_range limits) {
    const char *x = words;
    /* Seeing a word twice does no harm. */
    vi32 min = load32(x + 4 * (count - LANES)) & mask;
    vi32 max = min;
    UNROLLED for (size_t i = 0; i < count - LANES; i += LANES) {
        min = min_i32(min, load32(x + 4 * i) & mask);
        max = max_i32(max, load32(x + 4 * i) & mask);
    }
    return !any_lane(is_greater(splat(limits.min), min) | is_greater(max, splat(limits.max)));
}

static void invert_scales(int32_t *scales, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        store32(scales + i, as_i32(divide_f32(splat_f32(1), as_f32(load32(scales + i)))));
}

#if HAS_FMA
/* As split_reciprocal_of in plan/reciprocal.h. Both remainders are exact: each is a multiple of the
 * product of its factors' last bits, and at most 2^24 such. */
static void split_reciprocals(int32_t *scales, int32_t *lows, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        const vf32 scale = as_f32(load32(scales + i));
        const vf32 minus_scale = as_f32(as_i32(scale) ^ INT32_MIN);
        const vf32 nearest = divide_f32(splat_f32(1), scale);
        const vi32 left_over = as_i32(fused_multiply_add(nearest, minus_scale, splat_f32(1)));
        const vi32 high = as_i32(nearest) + is_greater(splat(1), left_over);
        store32(scales + i, high);
        store32(lows + i, as_i32(divide_f32(
                              fused_multiply_add(as_f32(high), minus_scale, splat_f32(1)), scale)));
    }
}
#define SPLIT_RECIPROCALS split_reciprocals
#else
#define SPLIT_RECIPROCALS NULL
#endif

/* As exactq_choose_tflite in plan/choosers.c, whose three divisions are a short row's main cost. */
INLINE vf64 tflite_zero(vf64 low, vf64 high, vf64 scale, key_range out) {
    const vf64 u = low / scale;
    const vf64 v = high / scale;
    const vi64 from_low = is_less_f64((double)-out.min - u, (double)out.max + v);
    const vf64 zero = choose_f64(from_low, (double)out.min - u, (double)out.max - v);
    const vf64 rounded = nearest_f64(clamp_f64(zero, out.min, out.max), -1);
    return choose_f64(is_less_f64(splat_f64(0), scale), rounded, splat_f64(0));
}

static void choose_tflite(const choice_call *call) {
    const choice_call c = *call;
    for (size_t i = 0; i < c.count; i += LANES) {
        vf64 scale[2];
        vf64 zero[2];
        UNROLLED for (int half = 0; half < 2; half++) {
            const vf64 low = f64_from_f32(as_f32(load32(c.low + i)), half);
            const vf64 high = f64_from_f32(as_f32(load32(c.high + i)), half);
            scale[half] = (high - low) / (double)(c.out.max - c.out.min);
            memcpy(c.scale + i + half * LANES / 2, &scale[half], sizeof scale[half]);
            zero[half] = tflite_zero(low, high, scale[half], c.out);
        }
        store32(c.factor + i, as_i32(f32_from_f64(scale[0], scale[1])));
        store32(c.zero_point + i, i32_from_f64(zero[0], zero[1]));
    }
}

#endif
