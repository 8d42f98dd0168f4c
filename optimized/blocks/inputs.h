/* The quantizing kernels take whole groups of ordinary blocks of f32. This serves any other input.
 */
#ifndef EXACTQ_BLOCKS_INPUTS_H
#define EXACTQ_BLOCKS_INPUTS_H

/* Blocks that go through a copy do so this many at a time. None of q8_K's ever does. */
enum { COPIED_BLOCKS = 4 * LANES };
/* The others go this many at a time, which bounds the search that one rare block causes. */
enum { DIRECT_BLOCKS = 1024 };

INLINE vi32 read_from_f16(const char *x, size_t i) {
    return as_i32(load_halves(x + 2 * i));
}

INLINE vi32 read_from_bf16(const char *x, size_t i) {
    return load_high16(x + 2 * i);
}

INLINE void widen_values(const block_call *call, float *to, read_fn *read) {
    const char *x = call->values;
    const size_t count = call->blocks * call->layout->length;
    UNROLLED for (size_t i = 0; i < count; i += LANES) {
        store32(to + i, read(x, i));
    }
}

#if VECTOR_BYTES == 4

INLINE void quantize_whole_groups(const block_call *call, quantize_fn *kernel) {
    kernel(call);
}

#else

/* Has the scalar kernels write each rare block again. Under a rare tensor scale, all are rare. */
static void quantize_whole_groups(const block_call *call, quantize_fn *kernel) {
    const vi32 are_all_rare = is_rare(as_i32(splat_f32(call->tensor_scale)));
    if (!kernel(call) && !any_lane(are_all_rare))
        return;
    for (size_t b = 0; b < call->blocks; b++) {
        const block_call one = part_of(call, b, 1);
        const vi32 a = combine_registers(one.values, call->layout->length, read_magnitude, max_i32);
        if (any_lane(is_rare(combine_all(a, max_i32)) | are_all_rare))
            exactq_scalar_block_kernels.quantize(&one);
    }
}

#endif

/* Quantizes a copy in f32, which zeros fill up to whole groups. */
static void quantize_copy(const block_call *call, quantize_fn *kernel) {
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
    quantize_whole_groups(&copy, kernel);
    memcpy(call->bytes, bytes, call->blocks * layout->bytes);
    if (layout->scale_bytes != 0)
        memcpy(call->scales, scales, call->blocks);
}

INLINE block_call next_part(const block_call *call, size_t first, size_t end, size_t most) {
    return part_of(call, first, end - first < most ? end - first : most);
}

static void quantize_in_groups(const block_call *call, quantize_fn *kernel) {
    const size_t spare = call->blocks % group_blocks(call->layout->length);
    const size_t direct = call->type == EXACTQ_F32 ? call->blocks - spare : 0;
    for (size_t done = 0; done < direct; done += DIRECT_BLOCKS) {
        const block_call part = next_part(call, done, direct, DIRECT_BLOCKS);
        quantize_whole_groups(&part, kernel);
    }
    for (size_t done = direct; done < call->blocks; done += COPIED_BLOCKS) {
        const block_call part = next_part(call, done, call->blocks, COPIED_BLOCKS);
        quantize_copy(&part, kernel);
    }
}

/* Adding 1 to the exponent wraps the infinities and NaNs round to negative numbers. Taking a
 * register from each end halves the chain of maxima, and the middle one may be seen twice. */
INLINE float largest_finite_of(const block_call *call, read_fn *read) {
    const size_t count = call->blocks * call->layout->length;
    const vi32 step = splat(1 << 23);
    vi32 largest = step;
    for (size_t i = 0; i < count / 2; i += LANES) {
        const vi32 front = add_wrap(read(call->values, i) & INT32_MAX, step);
        const vi32 back = add_wrap(read(call->values, count - LANES - i) & INT32_MAX, step);
        largest = max_i32(largest, max_i32(front, back));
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
