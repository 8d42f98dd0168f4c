#include "worker/job.h"

#include <stdarg.h>
#include <stdio.h>

size_t type_bits(exactq_type type) {
    switch (type) {
    case EXACTQ_F64:
        return 64;
    case EXACTQ_F32:
    case EXACTQ_I32:
        return 32;
    case EXACTQ_F16:
    case EXACTQ_BF16:
    case EXACTQ_I16:
    case EXACTQ_U16:
        return 16;
    case EXACTQ_I4:
    case EXACTQ_U4:
    case EXACTQ_F4E2M1:
        return 4;
    case EXACTQ_I2:
    case EXACTQ_U2:
        return 2;
    default:
        return 8;
    }
}

size_t type_bytes(exactq_type type, size_t count) {
    return (size_t)((((uint64_t)count * type_bits(type)) + 7) / 8);
}

size_t type_width(exactq_type type) {
    return type_bytes(type, 1);
}

size_t job_element_count(const job *task) {
    if (task->kind == JOB_SPLIT_MULTIPLIER || task->kind == JOB_CHOOSE_PARAMS)
        return 0;
    size_t count = 1;
    for (size_t i = 0; i < task->desc.rank; i++)
        count *= task->shape[i];
    return count;
}

size_t job_y_bytes(const job *task) {
    const bool gives_y = task->kind != JOB_MIN_MAX && task->kind != JOB_SWEEP;
    return gives_y ? type_bytes(task->desc.out, job_element_count(task)) : 0;
}

size_t job_result_count(const job *task) {
    if (task->kind == JOB_DYNAMIC_QUANTIZE || task->kind == JOB_MIN_MAX)
        return task->desc.param_count;
    return task->kind == JOB_CHOOSE_PARAMS;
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
