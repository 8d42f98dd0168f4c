/* The block formats, from the reference's terms to libexactq's and back. Outside ggml's dialects
 * the reference holds the values of elements and scales, and kernels hold their packed codes. */
#ifndef ORACLE_TARGET_TRANSLATE_BLOCKS_H
#define ORACLE_TARGET_TRANSLATE_BLOCKS_H

#include "reference.h"
#include "worker/job.h"

/* Describes the blocks of a call that the reference accepts. Its sizes are the reference's. */
exactq_block_desc describe_blocks(const ref_call *call, exactq_isa isa);

/* Adds the blocks to a job, and gives room for its answer's `y`. block_job_free frees that, and
 * what the job has gained. */
uint8_t *block_job_begin(const ref_call *call, job *task);
void block_job_free(job *task, uint8_t *y);

void block_job_result(const ref_call *call, const job *task, const uint8_t *y, ref_result *result);

#endif
