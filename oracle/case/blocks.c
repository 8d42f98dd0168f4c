#include "case/blocks.h"

#include <string.h>

ref_call call_of_blocks(const ref_call *pattern, size_t count) {
    ref_call vector = *pattern;
    vector.shape = (ref_shape){1, {count * ref_block_format_of(pattern->format)->length}};
    vector.x = vector.bytes = vector.scale = (ref_tensor){0};
    return call_like(&vector);
}

void call_copy_block(ref_call *to, size_t block, const ref_call *from, size_t source) {
    static const ref_field slots[] = {REF_X, REF_BYTES, REF_SCALE};
    for (size_t i = 0; i < sizeof slots / sizeof *slots; i++) {
        const ref_tensor *values = &from->slots[slots[i]];
        if (!values->data)
            continue;
        const size_t size = ref_bytes(values->type, values->count / ref_channel_count(from));
        memcpy((char *)to->slots[slots[i]].data + block * size,
               (const char *)values->data + source * size, size);
    }
}

bool same_block(const ref_call *call, const ref_result *a, const ref_result *b, size_t block) {
    const ref_block_format_info *format = ref_block_format_of(call->format);
    if (a->bytes.data && b->bytes.data)
        return memcmp((const char *)a->bytes.data + block * format->bytes,
                      (const char *)b->bytes.data + block * format->bytes, format->bytes) == 0;
    ref_block of_a, of_b;
    ref_load_block(call, a->slots, block, &of_a);
    ref_load_block(call, b->slots, block, &of_b);
    const bool counts_signs = !a->bytes.data && !b->bytes.data;
    bool is_same = same_value(of_a.scale, of_b.scale);
    for (size_t i = 0; i < format->length; i++)
        is_same &= counts_signs ? same_value(of_a.elements[i], of_b.elements[i])
                                : of_a.elements[i] == of_b.elements[i];
    return is_same;
}
