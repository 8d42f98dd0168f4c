/* Brings any input to what the quantizing kernels take, which is whole groups of f32. */
#ifndef EXACTQ_BLOCKS_WIDEN_H
#define EXACTQ_BLOCKS_WIDEN_H

/* Blocks that go through a copy do so this many at a time. None of q8_K's ever does. */
enum { COPIED_BLOCKS = 4 * LANES };

INLINE vi32 read_from_f16(const char *x, size_t i) {
    return as_i32(load_halves(x + 2 * i));
}

INLINE vi32 read_from_bf16(const char *x, size_t i) {
    return shift_left_by(load_u16(x + 2 * i), 16);
}

INLINE void widen_values(const block_call *call, float *to, read_fn *read) {
    const char *x = call->values;
    const size_t count = call->blocks * call->layout->length;
    UNROLLED for (size_t i = 0; i < count; i += LANES) {
        store32(to + i, read(x, i));
    }
}

/* Quantizes a copy in f32, which zeros fill up to whole groups. */
static void quantize_copy(const block_call *call, block_fn *kernel) {
    float values[COPIED_BLOCKS * BLOCK_LENGTH];
    uint8_t bytes[COPIED_BLOCKS * sizeof(q8_1_block)];
    uint8_t scales[COPIED_BLOCKS];
    const block_layout *layout = call->layout;
    block_call copy = *call;
    copy.type = EXACTQ_F32;
    copy.blocks = (call->blocks + LANES - 1) / LANES * LANES;
    copy.values = (char *)values;
    copy.bytes = bytes;
    copy.scales = scales;

    if (call->type == EXACTQ_BF16)
        widen_values(call, values, read_from_bf16);
    else if (call->type == EXACTQ_F16)
        widen_values(call, values, read_from_f16);
    else
        memcpy(values, call->values, 4 * call->blocks * layout->length);
    memset(values + call->blocks * layout->length, 0,
           4 * (copy.blocks - call->blocks) * layout->length);
    kernel(&copy);
    memcpy(call->bytes, bytes, call->blocks * layout->bytes);
    if (layout->scale_bytes != 0)
        memcpy(call->scales, scales, call->blocks);
}

static void quantize_in_groups(const block_call *call, block_fn *kernel) {
    size_t done = 0;
    if (call->type == EXACTQ_F32) {
        done = call->blocks - call->blocks % group_blocks(call->layout->length);
        const block_call whole = part_of(call, 0, done);
        kernel(&whole);
    }
    for (; done < call->blocks; done += COPIED_BLOCKS) {
        const size_t left = call->blocks - done;
        const block_call part = part_of(call, done, left < COPIED_BLOCKS ? left : COPIED_BLOCKS);
        quantize_copy(&part, kernel);
    }
}

/* Adding 1 to the exponent wraps the infinities and NaNs round to negative numbers. */
INLINE float largest_finite_of(const block_call *call, read_fn *read) {
    const vi32 step = splat(1 << 23);
    vi32 largest = step;
    UNROLLED for (size_t i = 0; i < call->blocks * call->layout->length; i += LANES) {
        largest = max_i32(largest, add_wrap(read(call->values, i) & INT32_MAX, step));
    }
    float found[LANES];
    store32(found, combine_all(largest - step, max_i32));
    return found[0];
}

static float largest_finite(const block_call *call) {
    if (call->type == EXACTQ_BF16)
        return largest_finite_of(call, read_from_bf16);
    if (call->type == EXACTQ_F16)
        return largest_finite_of(call, read_from_f16);
    return largest_finite_of(call, read_bits);
}

#endif
