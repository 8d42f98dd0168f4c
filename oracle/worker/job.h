/* A call in libexactq's terms, and its answer. This folder needs only libc, so that it can be
 * built for any target; the host runs the same code in its own process. */
#ifndef ORACLE_WORKER_JOB_H
#define ORACLE_WORKER_JOB_H

#include "prove/sweep/sweep.h"
#include "target/modifiers.h"
#include "target/outcome.h"

#include <exactq/exactq.h>

typedef enum job_kind {
    JOB_TENSOR, /* the op that `desc` names */
    JOB_SWEEP,  /* the same, on the inputs that `sweep` names */
    JOB_SPLIT_MULTIPLIER,
    JOB_CHOOSE_PARAMS,
    JOB_DYNAMIC_QUANTIZE,
    JOB_MIN_MAX
} job_kind;

typedef struct job {
    job_kind kind;
    modifiers how;
    exactq_desc desc; /* its `shape` is the array below */
    size_t shape[EXACTQ_MAX_RANK];
    const void *x;
    double real;
    float min, max;
    sweep_request sweep;
} job;

enum { ANSWER_WHY_SIZE = 256 };

typedef struct answer {
    outcome outcome;
    char why[ANSWER_WHY_SIZE];
    char kernel[EXACTQ_KERNEL_NAME_SIZE];
    int32_t multiplier, shift;
    /* The caller provides these, and a sweep's ranges. min_max answers in the nudged limits. */
    tally swept;
    void *y;
    exactq_params *params;
} answer;

size_t type_bits(exactq_type type);
size_t type_bytes(exactq_type type, size_t count);

/* The bytes of an element; 1 for packed types. */
size_t type_width(exactq_type type);

size_t job_element_count(const job *task);
size_t job_y_bytes(const job *task);
size_t job_result_count(const job *task); /* of `params` */

/* Keeps the first outcome other than OUTCOME_ANSWERED, since later ones follow from it. */
void answer_set(answer *reply, outcome ending, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
