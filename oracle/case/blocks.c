#include "case/blocks.h"

#include <string.h>

ref_call call_of_blocks(const ref_call *pattern, size_t count) {
    ref_call vector = *pattern;
    vector.shape = (ref_shape){1, {count * ref_block_format_of(pattern->format)->length}};
    vector.x = vector.bytes = vector.scale = (ref_tensor){0};
    return call_like(&vector);
}

static const ref_field slots_of_blocks[] = {REF_X, REF_Y, REF_BYTES, REF_SCALE};
enum { SLOTS_OF_BLOCKS = sizeof slots_of_blocks / sizeof *slots_of_blocks };

static ref_tensor part_of(const ref_call *call, ref_tensor values, size_t block) {
    if (!values.data)
        return values;
    values.count /= ref_channel_count(call);
    values.data = (char *)values.data + block * ref_bytes(values.type, values.count);
    return values;
}

void call_copy_block(ref_call *to, size_t block, const ref_call *from, size_t source) {
    for (size_t i = 0; i < SLOTS_OF_BLOCKS; i++) {
        const ref_tensor part = part_of(from, from->slots[slots_of_blocks[i]], source);
        const ref_tensor room = part_of(to, to->slots[slots_of_blocks[i]], block);
        if (part.data && room.data)
            memcpy(room.data, part.data, ref_bytes(part.type, part.count));
    }
}

ref_result result_block(const ref_call *call, const ref_result *result, size_t block) {
    ref_result view = *result;
    for (size_t i = 0; i < SLOTS_OF_BLOCKS; i++)
        view.slots[slots_of_blocks[i]] = part_of(call, result->slots[slots_of_blocks[i]], block);
    return view;
}

bool same_mixed_block(const ref_call *call, const ref_result *a, const ref_result *b,
                      size_t block) {
    ref_block of_a, of_b;
    ref_load_block(call, a->slots, block, &of_a);
    ref_load_block(call, b->slots, block, &of_b);
    bool is_same = of_a.scale == of_b.scale;
    for (size_t i = 0; i < ref_block_format_of(call->format)->length; i++)
        is_same &= of_a.elements[i] == of_b.elements[i];
    return is_same;
}
