/* A job as the benchmark writes it. It has no padding, so one layout serves every target. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <exactq/exactq.h>

enum { JOB_DYNAMIC = -2, JOB_LOOKUP = -1, JOB_MIN_MAX = 0, JOB_MAX_RANK = 3 };

/* `param_count` scales follow it in memory, then as many zero points, then the biases. */
typedef struct job {
    /* An exactq_op; JOB_MIN_MAX, which gives two floats; JOB_LOOKUP, of logistic; or JOB_DYNAMIC,
     * for exactq_dynamic_quantize. */
    int32_t op;
    int32_t dialect, in, out, isa, layout, axis;
    uint32_t block, rank, shape[JOB_MAX_RANK];
    uint32_t elements, x_bytes, y_bytes, param_count, bias_count, x_row_stride;
    float out_scale;
    int32_t out_zero_point;
    float w_scale;
    int32_t w_zero_point;
    int32_t multiplier, shift;
    uint32_t in_bits, out_bits;
    uint32_t is_unplanned, is_symmetric;
    double scale_f64;
} job;

static inline bool job_has_plan(const job *work) {
    return work->op >= EXACTQ_QUANTIZE;
}

/* A second operand has the shape of x, and follows it in memory. NULL if the op has none. */
static inline const void *job_w(const job *work, const void *x) {
    return work->op >= EXACTQ_ADD ? (const char *)x + (work->x_bytes / 2) : NULL;
}

static inline const float *job_scales(const job *work) {
    return (const float *)(work + 1);
}

static inline const int32_t *job_zero_points(const job *work) {
    return (const int32_t *)(work + 1) + work->param_count;
}

static inline const int32_t *job_biases(const job *work) {
    return job_zero_points(work) + work->param_count;
}

/* The descriptor points into `work` and `shape`. */
exactq_desc job_describe(const job *work, size_t shape[JOB_MAX_RANK]);

#endif
