/* Runs one job between two marks that the benchmark looks for in qemu's log. Standard input holds
 * the job and then its data; the result goes to standard output. */
#include "block_job.h"
#include "job.h"

#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 1 << 20 };

static _Alignas(64) unsigned char input[CAPACITY], output[CAPACITY], plan_memory[CAPACITY];

__attribute__((noinline)) static void trace_mark(void) {
    __asm__ volatile("" ::: "memory");
}

static exactq_status call_unplanned(const job *work, const exactq_desc *desc, const void *x,
                                    void *y) {
    static exactq_params params[CAPACITY / 1024];
    float *range = y;
    if (work->op == JOB_MIN_MAX) {
        return exactq_min_max(desc, x, &range[0], &range[1]);
    }
    if (work->op == JOB_DYNAMIC) {
        return desc->param_count <= sizeof params / sizeof *params
                   ? exactq_dynamic_quantize(desc, x, y, params)
                   : EXACTQ_ERROR_PARAM_COUNT;
    }
    return exactq_apply(desc, x, y);
}

static exactq_status trace_library(const job *work, const void *x, void *y) {
    size_t shape[JOB_MAX_RANK];
    const exactq_desc desc = job_describe(work, shape);
    const exactq_plan *plan = NULL;
    exactq_status status = EXACTQ_OK;
    if (job_has_plan(work) && !work->is_unplanned) {
        status = exactq_plan_init(&desc, plan_memory, sizeof plan_memory, &plan);
    }
    if (status == EXACTQ_OK) {
        trace_mark();
        status = plan ? exactq_run_binary(plan, x, job_w(work, x), y)
                      : call_unplanned(work, &desc, x, y);
        trace_mark();
    }
    return status;
}

static int fail(const char *problem) {
    fprintf(stderr, "bench_guest: %s\n", problem);
    return 2;
}

static int trace_blocks(const block_job *work) {
    trace_mark();
    const exactq_status status = block_job_run(work, work + 1, output);
    trace_mark();
    if (status != EXACTQ_OK) {
        return fail(exactq_status_message(status));
    }
    const size_t bytes = work->op == JOB_BLOCK_QUANTIZE ? work->byte_count + work->scale_count
                                                        : work->count * sizeof(float);
    return fwrite(output, 1, bytes, stdout) == bytes ? 0 : fail("cannot write");
}

int main(void) {
    const size_t size = fread(input, 1, sizeof input, stdin);
    const job *work = (const job *)input;
    if (work->op >= JOB_BLOCK_QUANTIZE) {
        return trace_blocks((const block_job *)input);
    }
    const void *x = job_biases(work) + work->bias_count;
    if ((const unsigned char *)x + work->x_bytes != input + size || work->y_bytes > sizeof output) {
        return fail("the job is cut short or too large");
    }
    const exactq_status status = trace_library(work, x, output);
    if (status != EXACTQ_OK) {
        return fail(exactq_status_message(status));
    }
    return fwrite(output, 1, work->y_bytes, stdout) == work->y_bytes ? 0 : fail("cannot write");
}
