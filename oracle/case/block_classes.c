/* The classes of a call on a block format. */
#include "case/call.h"
#include "case/classes.h"

#include <math.h>

static uint32_t bit_if(bool present, input_class which) {
    return (uint32_t)present << which;
}

static uint32_t classes_of_values(const ref_tensor *values) {
    uint32_t found = 0;
    for (size_t i = 0; i < values->count; i++) {
        const double v = ref_get(values, i);
        found |= bit_if(isnan(v), CLASS_NAN) | bit_if(isinf(v), CLASS_INFINITY) |
                 bit_if(v != 0 && fabs(v) < ref_normal_range_of(values->type).min, CLASS_SUBNORMAL);
    }
    return found;
}

static ref_interval range_of_block(const ref_call *call, size_t block) {
    const size_t length = ref_block_format_of(call->format)->length;
    ref_interval range = {INFINITY, -INFINITY};
    for (size_t i = block * length; i < (block + 1) * length; i++) {
        const double x = ref_get(&call->x, i);
        range = (ref_interval){fmin(range.min, x), fmax(range.max, x)};
    }
    return range;
}

/* The result for the neighbouring f32 of each element that is not one of its block's extremes. */
static ref_result result_of_neighbours(const ref_call *call, float toward) {
    const size_t length = ref_block_format_of(call->format)->length;
    ref_call moved = call_copy(call);
    for (size_t block = 0; block < ref_channel_count(call); block++) {
        const ref_interval range = range_of_block(call, block);
        for (size_t i = block * length; i < (block + 1) * length; i++) {
            const double x = ref_get(&call->x, i);
            if (x > range.min && x < range.max)
                ref_put(&moved.x, i, nextafterf((float)x, toward));
        }
    }
    const ref_result result = result_of(&moved);
    call_free(&moved);
    return result;
}

/* An element is at a tie if its two neighbours get different codes under the same scale. */
static bool has_tie(const ref_call *call) {
    ref_result below = result_of_neighbours(call, -INFINITY);
    ref_result above = result_of_neighbours(call, INFINITY);
    bool found = false;
    for (size_t block = 0; block < ref_channel_count(call) && !found; block++) {
        ref_block low, high;
        ref_load_block(call, below.slots, block, &low);
        ref_load_block(call, above.slots, block, &high);
        for (size_t i = 0; i < ref_block_format_of(call->format)->length; i++)
            found |= low.scale == high.scale && low.elements[i] != high.elements[i];
    }
    result_free(&below);
    result_free(&above);
    return found;
}

uint32_t classes_of_blocks(const ref_call *call) {
    const size_t blocks = ref_channel_count(call);
    uint32_t found = bit_if(blocks >= LONGEST_GROUP, CLASS_WHOLE_GROUP) |
                     bit_if(blocks % 2 != 0, CLASS_PART_OF_GROUP);
    if (call->op == REF_BLOCK_DEQUANTIZE) {
        ref_result result = result_of(call);
        found |= classes_of_values(&result.y);
        result_free(&result);
        return found;
    }
    for (size_t block = 0; block < blocks; block++) {
        const ref_interval range = range_of_block(call, block);
        found |= bit_if(range.min == -range.max,
                        range.max == 0 ? CLASS_ZERO_BLOCK : CLASS_EQUAL_EXTREMES);
    }
    return found | classes_of_values(&call->x) |
           bit_if(call->in == REF_F32 && has_tie(call), CLASS_TIE);
}
