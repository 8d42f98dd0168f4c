#include "target/translate_blocks.h"

#include "target/translate.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-redundant-casting): gcc warns of comparing two enumerations. */
static_assert(EXACTQ_NVFP4 == (int)REF_NVFP4, "both sides number the formats alike");

exactq_block_desc describe_blocks(const ref_call *call, exactq_isa isa) {
    const ref_block_format_info *format = ref_block_format_of(call->format);
    const size_t blocks = ref_channel_count(call);
    const bool has_bytes = ref_has_bytes(call->variant);
    const size_t packed = packed_bytes((uint32_t)format->element_bits, format->length);
    const bool has_tensor_scale = ref_is_given(call, REF_TENSOR_SCALE);
    return (exactq_block_desc){.size = sizeof(exactq_block_desc),
                               .format = (exactq_format)call->format,
                               .dialect = library_dialect(call->variant),
                               .in = (exactq_type)call->in,
                               .count = ref_element_count(call),
                               .byte_count = blocks * (has_bytes ? format->bytes : packed),
                               .scale_count = has_bytes ? 0 : blocks,
                               .tensor_scale = has_tensor_scale ? (float)ref_tensor_scale(call) : 0,
                               .isa = isa};
}

static void pack_input(const ref_call *call, exactq_call *bound) {
    uint8_t *bytes = allocate(bound->blocks.byte_count, 1);
    bound->x = bytes;
    if (ref_has_bytes(call->variant)) {
        memcpy(bytes, call->bytes.data, bound->blocks.byte_count);
        return;
    }
    bound->scales = allocate(bound->blocks.scale_count, 1);
    ref_pack_elements(call->format, &call->x, bytes);
    ref_pack_scales(call->format, &call->scale, bound->scales);
}

uint8_t *block_job_begin(const ref_call *call, job *task) {
    exactq_call *bound = &task->call;
    bound->blocks = describe_blocks(call, bound->desc.isa);
    task->how.in_place = false;
    if (task->kind == JOB_BLOCK_QUANTIZE) {
        task->out_bits = 8;
        bound->y_count = bound->blocks.byte_count;
    } else {
        task->in_bits = 8;
        task->out_bits = 32;
        bound->y_count = bound->blocks.count;
        pack_input(call, bound);
    }
    return allocate(job_y_bytes(task), 1);
}

void block_job_free(job *task, uint8_t *y) {
    if (task->kind == JOB_BLOCK_DEQUANTIZE) {
        free((void *)task->call.x);
        free(task->call.scales);
    }
    free(y);
}

void block_job_result(const ref_call *call, const job *task, const uint8_t *y, ref_result *result) {
    if (task->kind == JOB_BLOCK_DEQUANTIZE) {
        memcpy(result->y.data, y, job_y_bytes(task));
    } else if (ref_has_bytes(call->variant)) {
        memcpy(result->bytes.data, y, job_y_bytes(task));
    } else {
        ref_unpack_elements(call->format, y, &result->y);
        ref_unpack_scales(call->format, y + task->call.blocks.byte_count, &result->scale);
    }
}
