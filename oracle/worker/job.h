/* A call in libexactq's terms, and its answer. This folder needs only libc, so that it can be
 * built for any target; the host runs the same code in its own process. */
#ifndef ORACLE_WORKER_JOB_H
#define ORACLE_WORKER_JOB_H

#include "worker/modifiers.h"
#include "worker/outcome.h"
#include "worker/sweep/sweep.h"

#include <exactq/adapter.h>

typedef enum job_kind {
    JOB_TENSOR, /* the op that `call` names */
    JOB_SWEEP,  /* the same, on the inputs that `sweep` names */
    JOB_SPLIT_MULTIPLIER,
    JOB_CHOOSE_PARAMS,
    JOB_DYNAMIC_QUANTIZE,
    JOB_MIN_MAX,
    JOB_BLOCK_QUANTIZE, /* its answer's `y` has the bytes, and then the scales */
    JOB_BLOCK_DEQUANTIZE
} job_kind;

enum { DIALECT_NAME_SIZE = 128, LOOKUP_TABLE_BYTES = 256 };

typedef struct job {
    job_kind kind;
    modifiers how;
    uint32_t in_bits, w_bits, out_bits; /* of an element of each tensor, or 0 if there is none */
    exactq_call call;
    size_t shape[EXACTQ_MAX_RANK],
        w_shape[EXACTQ_MAX_RANK]; /* these take the place of the call's */
    char dialect[DIALECT_NAME_SIZE];
    const uint8_t *table; /* if libexactq is to do the op as a lookup */
    double real, min, max;
    float usual_tensor_scale; /* for an adapter that does not choose one */
    sweep_request sweep;
} job;

/* The parameters that the library derives for one channel. Each member has the name of its slot. */
#define DERIVED(ROW)                                                                               \
    ROW(scale)                                                                                     \
    ROW(zero_point) ROW(multiplier) ROW(shift) ROW(nudged_min) ROW(nudged_max) ROW(min) ROW(max)
#define DERIVED_MEMBER(name) double name;

typedef struct derived {
    DERIVED(DERIVED_MEMBER)
} derived;

derived derived_from(const exactq_params *params);

enum { ANSWER_WHY_SIZE = 256 };

typedef struct answer {
    outcome outcome;
    char why[ANSWER_WHY_SIZE];
    char kernel[EXACTQ_KERNEL_NAME_SIZE];
    /* The caller provides these, and a sweep's ranges. */
    tally swept;
    void *y;
    derived *params;
} answer;

size_t packed_bytes(uint32_t bits, size_t count);

/* The bytes of an element; 1 for packed types. */
size_t element_width(uint32_t bits);

bool job_has_blocks(const job *task);
size_t job_element_count(const job *task);
size_t job_x_bytes(const job *task);
size_t job_w_bytes(const job *task);
size_t job_y_bytes(const job *task);
size_t job_result_count(const job *task); /* of `params` */

/* Keeps the first outcome other than OUTCOME_ANSWERED, since later ones follow from it. */
void answer_set(answer *reply, outcome ending, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
