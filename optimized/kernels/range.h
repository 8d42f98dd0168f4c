/* The least and greatest of some floats, as keys. NaNs are skipped. */
#ifndef EXACTQ_KERNELS_RANGE_H
#define EXACTQ_KERNELS_RANGE_H

INLINE vi32 key_of(vi32 bits) {
    return bits ^ ((bits >> 31) & INT32_MAX);
}

INLINE void widen_keys(vi32 bits, vi32 *min, vi32 *max) {
    const vi32 is_nan = is_greater(bits & INT32_MAX, splat(F32_INFINITY));
    *min = min_i32(*min, choose(is_nan, *min, key_of(bits)));
    *max = max_i32(*max, choose(is_nan, *max, key_of(bits)));
}

/* A register of fewer than LANES floats, filled up with NaNs. */
INLINE vi32 load_padded(const char *x, size_t count) {
    int32_t padded[LANES];
    store32(padded, splat(F32_NAN));
    memcpy(padded, x, 4 * count);
    return load32(padded);
}

#if !FLUSHES_SUBNORMALS
/* Float comparisons take fewer instructions than keys, but cannot tell the zeros apart. As
 * integers, -0 is the least signed value and +0 the least unsigned one. Returns the count done. */
INLINE size_t range_of_batches(const char *x, size_t count, vi32 *min_key, vi32 *max_key) {
    vf32 min[BATCH_REGISTERS];
    vf32 max[BATCH_REGISTERS];
    UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
        min[r] = as_f32(splat(F32_INFINITY));
        max[r] = as_f32(splat(F32_INFINITY | INT32_MIN));
    }
    vi32 least_signed = splat(1);
    vi32 least_unsigned = splat(1);
    size_t i = 0;
    for (; i + BATCH <= count; i += BATCH) {
        vi32 v[BATCH_REGISTERS];
        UNROLLED for (size_t r = 0; r < BATCH_REGISTERS; r++) {
            v[r] = load32(x + 4 * (i + r * LANES));
            min[r] = min_f32(as_f32(v[r]), min[r]);
            max[r] = max_f32(as_f32(v[r]), max[r]);
        }
        least_signed = min_i32(least_signed, min_i32(min_i32(v[0], v[1]), min_i32(v[2], v[3])));
        least_unsigned = min_u32(least_unsigned, min_u32(min_u32(v[0], v[1]), min_u32(v[2], v[3])));
    }
    *min_key = key_of(as_i32(min_f32(min_f32(min[0], min[1]), min_f32(min[2], min[3]))));
    *max_key = key_of(as_i32(max_f32(max_f32(max[0], max[1]), max_f32(max[2], max[3]))));
    widen_keys(choose(is_equal(least_signed, splat(INT32_MIN)), least_signed, splat(F32_NAN)),
               min_key, max_key);
    widen_keys(choose(is_equal(least_unsigned, splat(0)), least_unsigned, splat(F32_NAN)), min_key,
               max_key);
    return i;
}
#endif

static void range_of_run(const void *from, size_t count, key_range *range) {
    const char *x = from;
    vi32 min = splat(KEY_INFINITY);
    vi32 max = splat(KEY_MINUS_INFINITY);
    size_t i = 0;
#if !FLUSHES_SUBNORMALS
    if (count >= BATCH)
        i = range_of_batches(x, count, &min, &max);
#endif
    for (; i + LANES < count; i += LANES)
        widen_keys(load32(x + 4 * i), &min, &max);
    /* Seeing an element twice does no harm. */
    widen_keys(count >= LANES ? load32(x + 4 * (count - LANES)) : load_padded(x, count), &min,
               &max);

    int32_t mins[LANES];
    int32_t maxes[LANES];
    store32(mins, min);
    store32(maxes, max);
    key_range found = *range;
    for (size_t lane = 0; lane < LANES; lane++) {
        found.min = mins[lane] < found.min ? mins[lane] : found.min;
        found.max = maxes[lane] > found.max ? maxes[lane] : found.max;
    }
    *range = found;
}

/* As integers, the floats of each sign rise with their magnitude, and end with the NaNs. The
 * positive ones are the greatest if signed, and the negative ones if unsigned. */
INLINE void reach_of_row(const char *x, size_t length, vi32 *low, vi32 *high) {
    /* Seeing an element twice does no harm. */
    const vi32 first = loaded_once_i32(load32(x));
    const vi32 last = loaded_once_i32(load32(x + 4 * (length - LANES)));
    *low = max_u32(first, last);
    *high = max_i32(first, last);
    size_t i = LANES;
    for (; i + 2 * LANES < length; i += 2 * LANES) {
        const vi32 a = loaded_once_i32(load32(x + 4 * i));
        const vi32 b = loaded_once_i32(load32(x + 4 * (i + LANES)));
        *low = max_u32(*low, max_u32(a, b));
        *high = max_i32(*high, max_i32(a, b));
    }
    if (i + LANES < length) {
        *low = max_u32(*low, load32(x + 4 * i));
        *high = max_i32(*high, load32(x + 4 * i));
    }
}

static bool reach_of_rows(const void *from, size_t length, size_t rows, float *low, float *high) {
    const char *x = from;
    vi32 greatest = splat(0);
    /* What an earlier turn leaves in these is within what has been seen. */
    vi32 lows[LANES] = {0};
    vi32 highs[LANES] = {0};
    for (size_t first = 0; first < rows; first += LANES) {
        const size_t count = rows - first <= LANES ? rows - first : LANES;
        UNROLLED for (size_t i = 0; i < count; i++) {
            reach_of_row(x + 4 * (first + i) * length, length, &lows[i], &highs[i]);
        }
        const vi32 below = max_i32(combine_each(lows, max_u32) ^ INT32_MIN, splat(0));
        const vi32 above = max_i32(combine_each(highs, max_i32), splat(0));
        store32(low + first, below | (is_greater(below, splat(0)) & INT32_MIN));
        store32(high + first, above);
        greatest = max_i32(greatest, max_i32(below, above));
    }
    return !any_lane(is_greater(greatest, splat(MODERATE_REACH)));
}

/* `min` and `max` have room for a whole last register. */
static void range_of_columns(const void *from, size_t count, int32_t *min, int32_t *max) {
    const char *x = from;
    for (size_t i = 0; i < count; i += LANES) {
        vi32 low = load32(min + i);
        vi32 high = load32(max + i);
        widen_keys(i + LANES <= count ? load32(x + 4 * i) : load_padded(x + 4 * i, count - i), &low,
                   &high);
        store32(min + i, low);
        store32(max + i, high);
    }
}

#endif
