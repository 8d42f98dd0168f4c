/* One request of a sweep: which inputs to try, and what each must give. */
#ifndef ORACLE_PROVE_SWEEP_JOB_H
#define ORACLE_PROVE_SWEEP_JOB_H

#include "prove/sweep/exact.h"
#include "prove/sweep/sweep.h"
#include "prove/sweep/tally.h"

enum { SWEEP_MAX_BATCH = 4096, SWEEP_REPLY_RANGES = 500 };

/* `count` keys, `stride` apart. */
typedef struct span {
    uint32_t first, count, stride;
} span;

/* The bits of the output for every key after the step before, up to `last`. */
typedef struct step {
    uint32_t last, output;
} step;

typedef struct sweep_job {
    uint32_t in_bits, out_bits;
    uint32_t batch; /* the elements in the kernel's call */
    uint32_t flip;  /* an input's bits are key ^ flip */
    /* Outputs for which (bits & nan_mask) > nan_above are all alike. Zeros turn this off. */
    uint32_t nan_mask, nan_above;
    uint32_t span_count; /* ascending and disjoint */
    span *spans;
    uint32_t step_count; /* if there are none, `model` gives the outputs */
    step *steps;
    exact_model model;
} sweep_job;

/* Adds to `total`. With `stop_early` it ends on the first batch that differs, which is then still
 * in the kernel's buffers. False if the kernel gave up. */
bool sweep_run(const sweep_job *job, const sweep_kernel *kernel, bool stop_early, tally *total);

/* Returns the request's size; with NULL, only that. */
size_t job_encode(const sweep_job *job, uint8_t *request);
/* `total` has room for SWEEP_REPLY_RANGES. */
bool reply_decode(const uint8_t *reply, tally *total);

#endif
