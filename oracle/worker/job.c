#include "worker/job.h"

#include <stdarg.h>
#include <stdio.h>

size_t packed_bytes(uint32_t bits, size_t count) {
    return (size_t)((((uint64_t)count * bits) + 7) / 8);
}

size_t element_width(uint32_t bits) {
    return bits > 8 ? bits / 8 : 1;
}

bool job_has_blocks(const job *task) {
    return task->kind == JOB_BLOCK_QUANTIZE || task->kind == JOB_BLOCK_DEQUANTIZE;
}

size_t job_element_count(const job *task) {
    size_t count = task->in_bits > 0;
    for (size_t i = 0; i < task->call.desc.rank; i++)
        count *= task->shape[i];
    return count;
}

size_t job_x_bytes(const job *task) {
    if (task->kind == JOB_BLOCK_DEQUANTIZE)
        return task->call.blocks.byte_count;
    return packed_bytes(task->in_bits, job_element_count(task));
}

size_t job_w_bytes(const job *task) {
    size_t count = 1;
    for (size_t i = 0; i < task->call.desc.w_rank; i++)
        count *= task->w_shape[i];
    return packed_bytes(task->w_bits, count);
}

size_t job_y_bytes(const job *task) {
    if (task->kind == JOB_BLOCK_QUANTIZE)
        return task->call.blocks.byte_count + task->call.blocks.scale_count;
    return task->kind == JOB_SWEEP ? 0 : packed_bytes(task->out_bits, task->call.y_count);
}

size_t job_result_count(const job *task) {
    /* A tensor scale that is still to be chosen. */
    if (job_has_blocks(task))
        return task->call.blocks.format == EXACTQ_NVFP4 && task->call.blocks.tensor_scale == 0;
    return task->kind == JOB_TENSOR || task->kind == JOB_SWEEP ? 0 : task->call.desc.param_count;
}

derived derived_from(const exactq_params *params) {
    return (derived){.scale = params->scale,
                     .zero_point = params->zero_point,
                     .nudged_min = params->nudged_min,
                     .nudged_max = params->nudged_max};
}

void answer_set(answer *reply, outcome ending, const char *format, ...) {
    if (reply->outcome != OUTCOME_ANSWERED)
        return;
    reply->outcome = ending;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reply->why, sizeof reply->why, format, arguments);
    va_end(arguments);
}
