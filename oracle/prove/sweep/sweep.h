/* The part of a proof that runs beside the kernel, so that no input crosses a pipe. This folder
 * needs only libc, and is linked into every worker. */
#ifndef ORACLE_PROVE_SWEEP_SWEEP_H
#define ORACLE_PROVE_SWEEP_SWEEP_H

#include "prove/sweep/exact.h"
#include "prove/sweep/tally.h"

#include <stdbool.h>

enum { SWEEP_BATCH = 4096, SWEEP_REPLY_RANGES = 500 };

/* `count` keys, `stride` apart. */
typedef struct span {
    uint32_t first, count, stride;
} span;

/* The bits of the output for every key after the plateau before, up to `last`. */
typedef struct plateau {
    uint32_t last, output;
} plateau;

typedef struct known_answer {
    uint32_t input, output; /* bits */
} known_answer;

/* Calls whose inputs move through a table, which has a row for each channel. The elements of a
 * channel take successive entries of its row, wrapping round. Each call starts `stride` further. */
typedef struct rotation {
    uint32_t calls, start, stride;
    uint32_t row_count, row_length;
    const known_answer *table;
    const uint32_t *row_of; /* for each element */
} rotation;

/* Which inputs to try, and what each must give: either spans or a rotation. */
typedef struct sweep_request {
    uint32_t in_bits, out_bits;
    uint32_t batch; /* the elements in the kernel's call */
    /* Outputs for which (bits & nan_mask) > nan_above are all alike. Zeros turn this off. */
    uint32_t nan_mask, nan_above;
    uint32_t flip;       /* an input's bits are key ^ flip */
    uint32_t span_count; /* ascending and disjoint */
    span *spans;
    uint32_t plateau_count; /* if there are none, `model` gives the outputs */
    plateau *plateaus;
    exact_model model;
    rotation rotation;
} sweep_request;

/* One prepared call. `run` takes `x` to `y`, which may be the same, or returns false. */
typedef struct sweep_kernel {
    void *x, *y;
    bool (*run)(void *context);
    void *context;
} sweep_kernel;

typedef enum sweep_end { SWEEP_DONE, SWEEP_GAVE_UP, SWEEP_CHANGED_INPUT } sweep_end;

/* Adds to `total`. With `stop_early` it ends on the first call that differs, which is then still in
 * the kernel's buffers. A rotation always does, and gives a place in its table for a key. */
sweep_end sweep_run(const sweep_request *request, const sweep_kernel *kernel, bool stop_early,
                    tally *total);

#endif
