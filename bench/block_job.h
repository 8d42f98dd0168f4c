/* A job on a block format, as scripts/bench/blocks.py writes it: 32-bit words, as in job.h. Its
 * scales follow its bytes in one buffer. */
#ifndef BENCH_BLOCK_JOB_H
#define BENCH_BLOCK_JOB_H

#include <exactq/exactq.h>

/* These stand where another job has its op. */
enum { JOB_BLOCK_QUANTIZE = 100, JOB_BLOCK_DEQUANTIZE };

typedef struct block_job {
    int32_t op, format, dialect, in, isa;
    uint32_t count, byte_count, scale_count;
    float tensor_scale;
} block_job;

static inline exactq_status block_job_run(const block_job *work, const void *x, void *y) {
    const exactq_block_desc desc = {.size = sizeof desc,
                                    .format = (exactq_format)work->format,
                                    .dialect = (exactq_dialect)work->dialect,
                                    .in = (exactq_type)work->in,
                                    .count = work->count,
                                    .byte_count = work->byte_count,
                                    .scale_count = work->scale_count,
                                    .tensor_scale = work->tensor_scale,
                                    .isa = (exactq_isa)work->isa};
    if (work->op == JOB_BLOCK_QUANTIZE) {
        return exactq_block_quantize(&desc, x, y, (uint8_t *)y + work->byte_count);
    }
    return exactq_block_dequantize(&desc, x, (const uint8_t *)x + work->byte_count, y);
}

#endif
